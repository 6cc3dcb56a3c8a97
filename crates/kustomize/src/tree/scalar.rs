//! Scalars as go-yaml v3 holds them: text, a tag and a style, which can change apart.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex_lite::Regex;
use yaml::{Plain, resolve_plain};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tag {
    Null,
    Bool,
    Int,
    Float,
    String,
    /// Whatever its text reads as.
    Open,
}

impl Tag {
    pub fn name(self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Bool => "a boolean",
            Self::Int => "an integer",
            Self::Float => "a number",
            Self::String | Self::Open => "a string",
        }
    }

    /// The tag of text without quotes. Here `yes` and `on` are strings, as in YAML 1.2.
    pub fn of_plain(text: &str) -> Self {
        match resolve_plain(text) {
            Plain::Null => Self::Null,
            Plain::Bool(_) if text.len() > "yes".len() => Self::Bool,
            Plain::Int(_) => Self::Int,
            Plain::Float(_) => Self::Float,
            _ if timestamp(text).is_some() => Self::Open,
            _ => Self::String,
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Scalar {
    pub text: String,
    pub tag: Tag,
    pub style: Style,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Style {
    Plain,
    /// In quotes, or after `|`.
    Quoted,
    /// After `>`.
    Folded,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Meaning<'a> {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    String(Cow<'a, str>),
}

impl Scalar {
    pub fn meaning(&self) -> Meaning<'_> {
        let text = self.text.as_str();
        if self.style == Style::Folded {
            return Meaning::String(refolded(text));
        } else if self.tag == Tag::String || self.style == Style::Quoted {
            return Meaning::String(text.into());
        }
        match resolve_plain(text) {
            Plain::Null => Meaning::Null,
            Plain::Bool(flag) if Tag::of_plain(text) == Tag::Bool => Meaning::Bool(flag),
            Plain::Int(number) => Meaning::Int(number),
            Plain::Float(number) => Meaning::Float(number),
            _ => Meaning::String(timestamp(text).map_or(text.into(), Cow::Owned)),
        }
    }

    /// False once a replacement has put text of another type here.
    pub fn fits_tag(&self) -> bool {
        matches!(self.tag, Tag::String | Tag::Open)
            || match Tag::of_plain(&self.text) {
                Tag::Int => matches!(self.tag, Tag::Int | Tag::Float),
                read => read == self.tag,
            }
    }

    /// What is left of it after a trip through JSON.
    pub fn normalize(&mut self) {
        let (text, tag) = match self.meaning() {
            Meaning::Null => (Some("null".to_owned()), Tag::Null),
            Meaning::Bool(flag) => (Some(flag.to_string()), Tag::Bool),
            Meaning::Int(number) => (Some(number.to_string()), Tag::Int),
            Meaning::Float(number) if number.fract() == 0.0 => (Some(number.to_string()), Tag::Int),
            Meaning::Float(_) => (None, Tag::Float),
            Meaning::String(Cow::Owned(text)) => (Some(text), Tag::String),
            Meaning::String(_) => (None, Tag::String),
        };
        if let Some(text) = text {
            self.text = text;
        }
        self.tag = tag;
        let is_quoted = tag == Tag::String
            && (self.text.contains('\n') || resolve_plain(&self.text) != Plain::String);
        self.style = if is_quoted { Style::Quoted } else { Style::Plain };
    }
}

/// kustomize writes a folded block and reads it again. go-yaml decides whether a line break needs
/// doubling by the block's first line in place of the next, so the text can change.
fn refolded(text: &str) -> Cow<'_, str> {
    let is_flush = |line: &str| !line.is_empty() && !line.starts_with([' ', '\t']);
    let is_unprintable = |c: char| (c.is_control() && !"\n\t".contains(c)) || c > '\u{FFFF}';
    if text.contains(" \n") || text.ends_with(' ') || text.contains(is_unprintable) {
        return text.into();
    }
    let doubles = is_flush(text.trim_start_matches('\n'));
    let (mut result, mut rest) = (String::new(), text);
    while let Some((line, tail)) = rest.split_once('\n') {
        rest = tail.trim_start_matches('\n');
        let mut breaks = 1 + tail.len() - rest.len();
        if is_flush(line) {
            let is_clipped = rest.is_empty() && breaks == 1;
            breaks += usize::from(doubles && !is_clipped);
            breaks -= usize::from(is_flush(rest));
        }
        result.extend([line, &if breaks == 0 { " ".to_owned() } else { "\n".repeat(breaks) }]);
    }
    (result + rest).into()
}

/// A date or a time without quotes, as Go writes it to JSON.
fn timestamp(text: &str) -> Option<String> {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
        let date = r"(\d{4})-(\d\d?)-(\d\d?)";
        let time = r"([Tt]| +)(\d\d?):(\d\d?):(\d\d?)(?:[.,](\d+))?(Z|[+-]\d\d:\d\d)?";
        Regex::new(&format!("^{date}(?:{time})?$")).expect("the pattern is valid")
    });
    if !matches!(text.as_bytes(), [b'0'..=b'9', _, _, _, b'-', ..]) {
        return None;
    }
    let parts = PATTERN.captures(text)?;
    let part = |index| parts.get(index).map_or("", |part| part.as_str());
    let [month, day, hour, minute, second] =
        [2, 3, 5, 6, 7].map(|at| part(at).parse().unwrap_or(0));
    let time =
        jiff::civil::DateTime::new(part(1).parse().ok()?, month, day, hour, minute, second, 0);
    let fraction = part(8).get(..9).unwrap_or(part(8)).trim_end_matches('0');
    let point = if fraction.is_empty() { "" } else { "." };
    let zone = if matches!(part(9), "" | "+00:00" | "-00:00") { "Z" } else { part(9) };
    let needs_zone = matches!(part(4), "T" | "t");
    let time = time.ok().filter(|_| needs_zone != part(9).is_empty())?;
    Some(format!("{time}{point}{fraction}{zone}"))
}
