//! Which of YAML's ways to write a string go-yaml takes.

use std::borrow::Cow;

use go::text;
use yaml::{Plain, resolve_plain};

use super::YamlStyle;
use crate::encode::EncodeError;
use crate::encode::{JsonStyle, json};

/// The longest key that go-yaml reads in the JSON that `toYaml` goes through, with its quotes.
const MAX_JSON_KEY: usize = 1024;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Quoting {
    Plain,
    Single,
    Double,
    Literal,
}

pub(super) fn is_break(character: char) -> bool {
    matches!(character, '\n' | '\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

pub(super) fn is_printable(character: char) -> bool {
    matches!(character, '\n' | ' '..='~' | '\u{a0}'..='\u{fffd}') && character != '\u{feff}'
}

/// Whether this is a word such as `nginx:1.2` or `/var/run`, as most strings are.
pub(super) fn is_plain_word(content: &[u8]) -> bool {
    let is_harmless = |byte: &u8| byte.is_ascii_graphic();
    matches!(content, [b'a'..=b'z' | b'A'..=b'Z' | b'/' | b'_', ..])
        && content.last() != Some(&b':')
        && content.iter().all(is_harmless)
        && (content.len() > 5 || resolve_plain(&text::lossy(content)) == Plain::String)
}

pub(super) fn choose(content: &str, style: YamlStyle) -> Quoting {
    let (mut needs_escapes, mut has_tab, mut has_break, mut is_syntax) =
        (false, false, false, false);
    let mut indents_a_line = false;
    let mut previous = '\0';
    for character in content.chars() {
        match character {
            ' ' => {
                is_syntax |= previous == ':';
                indents_a_line |= is_break(previous);
            }
            '#' => is_syntax |= previous == ' ',
            '!'..='~' => {}
            '\t' if style == YamlStyle::Pretty => has_tab = true,
            _ if is_break(character) => {
                has_break = true;
                needs_escapes |= previous == ' ' || !is_printable(character);
            }
            _ => needs_escapes |= !is_printable(character),
        }
        previous = character;
    }
    if has_break && content.contains('\n') {
        return if needs_escapes || previous == ' ' { Quoting::Double } else { Quoting::Literal };
    }
    if needs_escapes || has_tab || indents_a_line || reads_as_another_type(content) {
        Quoting::Double
    } else if is_syntax || has_break || matches!(previous, ' ' | ':') || starts_as_syntax(content) {
        Quoting::Single
    } else {
        Quoting::Plain
    }
}

fn starts_as_syntax(content: &str) -> bool {
    match content.as_bytes() {
        [b'-', b'-', b'-', ..] | [b'.', b'.', b'.', ..] => true,
        [b'-' | b'?'] | [b'-' | b'?', b' ', ..] => true,
        [first, ..] => b" #,[]{}&*!|>'\"%@`".contains(first),
        [] => false,
    }
}

fn reads_as_another_type(content: &str) -> bool {
    resolve_plain(content) != Plain::String || is_sexagesimal(content) || is_timestamp(content)
}

fn is_number(part: &str, lengths: std::ops::RangeInclusive<usize>, most: u32) -> bool {
    lengths.contains(&part.len())
        && part.bytes().all(|byte| byte.is_ascii_digit())
        && part.parse().is_ok_and(|number: u32| number <= most)
}

/// YAML 1.1's `1:30`, which go-yaml quotes although it does not read it.
fn is_sexagesimal(content: &str) -> bool {
    let is_digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit() || byte == b'_');
    let unsigned = content.strip_prefix(['+', '-']).unwrap_or(content);
    if !unsigned.starts_with(|first: char| first.is_ascii_digit()) {
        return false;
    }
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    whole.split_once(':').is_some_and(|(first, rest)| {
        is_digits(first)
            && is_digits(fraction)
            && rest.split(':').all(|part| is_number(part, 1..=2, 59))
    })
}

fn is_timestamp(content: &str) -> bool {
    if content.as_bytes().get(4) != Some(&b'-') {
        return false;
    }
    let (date, rest) = content.split_at(content.find(['T', 't', ' ']).unwrap_or(content.len()));
    let is_date = match date.split('-').collect::<Vec<_>>()[..] {
        [year, month, day] => {
            let number = |part: &str| part.parse().unwrap_or(0);
            is_number(year, 4..=4, 9999)
                && is_number(month, 1..=2, 12)
                && is_number(day, 1..=2, 31)
                && jiff::civil::Date::new(number(year), number(month) as i8, number(day) as i8)
                    .is_ok()
        }
        _ => false,
    };
    is_date
        && match rest.strip_prefix(['T', 't']) {
            Some(time) => without_zone(time).is_some_and(is_time),
            None => rest.is_empty() || is_time(rest.trim_start_matches(' ')),
        }
}

fn without_zone(time: &str) -> Option<&str> {
    time.strip_suffix('Z').or_else(|| {
        let (time, zone) = time.split_once(['+', '-'])?;
        let (hours, minutes) = zone.split_once(':')?;
        (is_number(hours, 2..=2, 24) && is_number(minutes, 2..=2, 60)).then_some(time)
    })
}

fn is_time(time: &str) -> bool {
    let (clock, fraction) = time.split_once(['.', ',']).unwrap_or((time, "0"));
    let parts: Vec<_> = clock.split(':').collect();
    parts.len() == 3
        && parts.iter().zip([23, 59, 59]).all(|(part, most)| is_number(part, 1..=2, most))
        && !fraction.is_empty()
        && fraction.bytes().all(|byte| byte.is_ascii_digit())
}

/// What is left of a string once it was written as JSON and read back as YAML.
pub(super) fn through_json(content: &[u8]) -> Result<Cow<'_, str>, EncodeError> {
    let content = text::lossy(content);
    if content.bytes().all(|byte| byte < 0x7f) {
        return Ok(content);
    }
    let is_refused =
        |c| matches!(c, '\u{7f}'..='\u{9f}' | '\u{fffe}' | '\u{ffff}') && c != '\u{85}';
    if content.contains(is_refused) {
        return Err(EncodeError::ControlCharacter);
    }
    if !content.contains('\u{85}') {
        return Ok(content);
    }
    // JSON leaves U+0085 as it is, and YAML folds it as a line break.
    let (mut folded, mut rest) = (String::new(), &*content);
    while let Some(at) = rest.find('\u{85}') {
        folded.push_str(rest[..at].trim_end_matches(' '));
        let after = rest[at..].trim_start_matches([' ', '\u{85}']);
        match rest[at..rest.len() - after.len()].matches('\u{85}').count() {
            1 => folded.push(' '),
            breaks => folded.push_str(&"\n".repeat(breaks - 1)),
        }
        rest = after;
    }
    Ok((folded + rest).into())
}

pub(super) fn check_json_key(key: &[u8]) -> Result<(), EncodeError> {
    let written = json(key.into(), JsonStyle::Compact, &mut |_, _, _| {})?;
    if text::runes(&written).count() > MAX_JSON_KEY || text::runes(key).any(|c| c == '\u{85}') {
        return Err(EncodeError::ComplexKey);
    }
    Ok(())
}
