//! Values that a user may well give, and that a careless template does not survive.
//!
//! No guard asks for them. They follow from how a render printed a setting.

use bstr::ByteSlice;
use helm::{Key, KeyPath, blame, to_json};
use kube::formats::schedule;
use rustc_hash::FxHashSet;
use serde_json::Value as Json;
use source::line_around;
use template::Decision;
use template::ast::{self, Keyword, Node};
use value::{Cause, Data, Place, Setting, Unit, Value};

use super::samples::last_name;
use crate::evaluate::{Knob, Scenario};
use crate::knowledge::words::{VOCABULARY, Words};

pub const LONG_NAME: &str = "production-europe-west-primary";
pub const TWO_LINES: &str = "first line\nsecond line";
/// Without quotes, YAML reads it as a number.
const DIGITS: &str = "8080";
/// Without quotes, YAML reads it as an alias.
const STARRED_SCHEDULE: &str = "*/30 * * * *";

/// How far into helpers and functions the output is followed.
const MAX_DEPTH: usize = 8;

pub fn has_long_name(scenario: &Scenario) -> bool {
    scenario.get(&Knob::ReleaseName).is_some_and(|name| name == LONG_NAME)
}

/// What to try for a setting.
pub enum Awkward<'a> {
    Text(&'static str),
    Field(&'a str, Json),
    /// A list or a map like this one, whose YAML has several lines.
    Longer(Json),
    /// The only entry of this list or map, once more. A loop makes an object of each.
    Twice(Json),
}

/// What to try on one template, from its output and the decisions that it made.
pub fn find<'a>(
    output: Value<'a>,
    decisions: &[Decision<'a>],
) -> Vec<(&'a Setting<'a>, Awkward<'a>)> {
    let loops = decisions.iter().filter(|it| it.taken && it.control.keyword == Keyword::Range);
    let looped = loops.clone().filter_map(|it| blame::setting_of(it.value));
    let found = loops.filter(|it| lacks_separator(it)).filter_map(|it| {
        Some((blame::setting_of(it.value)?, Awkward::Twice(twice(to_json(it.value))?)))
    });
    let mut printed =
        Printed { looped: looped.map(|it| it.steps().into()).collect(), found: found.collect() };
    printed.visit(output, 0);
    printed.found
}

/// Whether a loop writes an object, and no `---`.
fn lacks_separator(decision: &Decision) -> bool {
    let Unit::File(file) = decision.place.unit else { return false };
    let has = |part: &str| {
        let mut is_found = false;
        ast::walk(&decision.control.then, &mut |node| {
            is_found |=
                matches!(node, Node::Text(text) if file.bytes[text.range()].contains_str(part));
        });
        is_found
    };
    has("\nkind:") && !has("---")
}

fn twice(mut collection: Json) -> Option<Json> {
    match &mut collection {
        Json::Array(items) if items.len() == 1 => items.push(items[0].clone()),
        Json::Object(entries) if entries.len() == 1 => {
            let (key, value) = entries.iter().next()?;
            entries.insert(format!("{key}-2"), value.clone());
        }
        _ => return None,
    }
    Some(collection)
}

struct Printed<'a> {
    /// The collections that the template loops over, whose entries are the user's to choose.
    looped: FxHashSet<KeyPath>,
    found: Vec<(&'a Setting<'a>, Awkward<'a>)>,
}

impl<'a> Printed<'a> {
    fn visit(&mut self, value: Value<'a>, depth: usize) {
        let (Some(text), Some(origin)) = (value.as_bytes(), value.origin) else { return };
        match origin.cause {
            _ if depth > MAX_DEPTH => {}
            Cause::Output { pieces, .. } => {
                let mut start = 0;
                for piece in pieces {
                    let (before, after) = (&text[..start], &text[piece.end as usize..]);
                    if let Some(&value) = piece.value {
                        self.weigh(
                            value,
                            piece.place,
                            before,
                            &text[start..piece.end as usize],
                            after,
                        );
                        self.visit(value, depth + 1);
                    }
                    start = piece.end as usize;
                }
            }
            Cause::Call { passed: Some(passed), .. } => {
                self.visit(value.with_origin(Some(passed)), depth + 1)
            }
            Cause::Call { arguments: &[.., last], .. } => self.visit(last, depth + 1),
            _ => {}
        }
    }

    fn weigh(
        &mut self,
        value: Value<'a>,
        action: Place,
        before: &'a [u8],
        own: &[u8],
        after: &[u8],
    ) {
        if !matches!(after.iter().find(|it| **it != b' '), None | Some(b'\n' | b'\r')) {
            return;
        }
        if let Some(setting) = blame::setting_of(value) {
            let text = value.as_str().filter(|it| it.parse::<f64>().is_err());
            let text = text.and_then(|it| self.text_for(setting, it, action, before));
            self.found.extend(text.map(|it| (setting, Awkward::Text(it))));
        } else if let Some(Block { setting, source, starts_line }) = Block::of(value) {
            if !starts_line && before.last().is_some_and(|it| *it != b'\n') {
                // What stands before it moves its first line alone.
                self.found.push((setting, Awkward::Longer(to_json(source))));
            } else if source.as_map().is_some() {
                let field = fixed_field(last_name(&setting.steps().into()), before, own);
                self.found.extend(field.map(|(name, it)| (setting, Awkward::Field(name, it))));
            }
        }
    }

    /// For a string that is printed as it is.
    fn text_for(
        &self,
        setting: &Setting,
        text: &str,
        action: Place,
        before: &[u8],
    ) -> Option<&'static str> {
        let line = line_around(before, before.trim_ascii_end().len());
        let (is_on_own_line, lead_in) = (line.end < before.len(), before[line].trim_ascii());
        let is_entry = || {
            let path = KeyPath::from(setting.steps());
            let is_looped = |holder: &[Key]| self.looped.contains(&KeyPath(holder.to_vec()));
            match &path.0[..] {
                [list @ .., Key::Index(_), Key::Name(name)] => name == "value" && is_looped(list),
                [map @ .., Key::Name(name)] => is_looped(map) && !names_key(action, name),
                _ => false,
            }
        };
        if !is_on_own_line {
            return match text {
                _ if !lead_in.ends_with(b":") => None,
                _ if is_entry() => Some(DIGITS),
                _ if text.contains('*') && schedule(text).is_ok() => Some(STARRED_SCHEDULE),
                _ => None,
            };
        }
        let key =
            [&b": |"[..], b": |-", b": |+"].iter().find_map(|it| lead_in.strip_suffix(*it))?;
        // A key with a dot is a file's name. What a loop prints under one key are its lines.
        let is_file = match KeyPath::from(setting.steps()).0.last() {
            Some(Key::Index(_)) => false,
            Some(Key::Name(name)) if is_entry() && name != "value" => key.contains_str(name),
            _ => key.contains(&b'.') || is_entry(),
        };
        (is_file && !is_in_secret_data(before)).then_some(TWO_LINES)
    }
}

/// An entry that a template asks for by its name has a meaning, and is no text of the user's choice.
fn names_key(action: Place, name: &str) -> bool {
    let Unit::File(file) = action.unit else { return false };
    let mut operands = file.bytes[action.range()].split(|it| b" |(){}".contains(it));
    operands.any(|it| it.ends_with(format!(".{name}").as_bytes()))
}

/// What stands there is encoded, and so on one line.
fn is_in_secret_data(before: &[u8]) -> bool {
    let lines = before.rsplit(|it| *it == b'\n').map(<[u8]>::trim_ascii_end);
    let mut top = lines.filter(|it| it.first().is_some_and(u8::is_ascii_alphabetic));
    top.next().is_some_and(|it| it.starts_with(b"data:"))
        && top.find(|it| it.starts_with(b"kind:")) == Some(b"kind: Secret")
}

/// A list or a map of the values that `toYaml`, and perhaps an indent, made a text from.
struct Block<'a> {
    setting: &'a Setting<'a>,
    source: Value<'a>,
    starts_line: bool,
}

impl<'a> Block<'a> {
    fn of(text: Value<'a>) -> Option<Self> {
        match text.origin?.cause {
            Cause::Call { name: "toYaml", arguments: &[source], .. } => {
                let is_collection = matches!(source.data, Data::Map(_) | Data::List(..));
                let setting = blame::setting_of(source).filter(|_| is_collection)?;
                Some(Self { setting, source, starts_line: false })
            }
            Cause::Call { name: "indent", arguments: &[_, inner], .. } => Self::of(inner),
            Cause::Call { name: "nindent", arguments: &[_, inner], .. } => {
                Some(Self { starts_line: true, ..Self::of(inner)? })
            }
            _ => None,
        }
    }
}

/// The switch or number that a template writes itself into an object, right before it prints a
/// setting that is named as that whole object.
fn fixed_field<'a>(setting: &str, before: &'a [u8], own: &[u8]) -> Option<(&'a str, Json)> {
    let indent = |line: &[u8]| line.len() - line.trim_ascii_start().len();
    let is_filled = |line: &&[u8]| !line.trim_ascii().is_empty();
    let depth = indent(own.split(|it| *it == b'\n').find(is_filled)?);
    let mut lines = before.rsplit(|it| *it == b'\n').filter(is_filled);
    let field = lines.next().filter(|it| indent(it) == depth)?;
    let holder = lines.find(|it| indent(it) < depth)?.trim_ascii().strip_suffix(b":")?;
    let holder = Words::of(std::str::from_utf8(holder).ok()?).into_phrase();
    let (name, value) = std::str::from_utf8(field).ok()?.trim().split_once(": ")?;
    let value =
        serde_json::from_str(value).ok().filter(|it: &Json| it.is_boolean() || it.is_number())?;
    let words = Words::of(setting);
    let is_field = name.bytes().all(|it| it.is_ascii_alphanumeric());
    (is_field && words.ends_with(&[holder]) && !words.has(&VOCABULARY.additions))
        .then_some((name, value))
}
