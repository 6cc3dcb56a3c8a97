//! Changing the case of letters and the style of names.

use go::text::{self, is_letter, is_lower, is_upper, to_lower, to_upper};

use crate::function::Param::Str;
use crate::function::{Call, Function, Outcome};

pub static FUNCTIONS: &[Function] =
    &[
        Function::new("upper", &[Str], |call| mapped(call, |_, character| to_upper(character))),
        Function::new("lower", &[Str], |call| mapped(call, |_, character| to_lower(character))),
        Function::new("title", &[Str], |call| {
            mapped(
                call,
                |before, character| if ends_word(before) { to_upper(character) } else { character },
            )
        }),
        Function::new("untitle", &[Str], |call| {
            mapped(
                call,
                |before, character| {
                    if before.is_whitespace() { to_lower(character) } else { character }
                },
            )
        }),
        Function::new("swapcase", &[Str], |call| {
            mapped(call, |_, character| {
                if is_lower(character) { to_upper(character) } else { to_lower(character) }
            })
        }),
        Function::new("camelcase", &[Str], |call| call.string(pascal_case(&call.text(0)))),
        Function::new("snakecase", &[Str], |call| call.string(separated(&call.text(0), '_'))),
        Function::new("kebabcase", &[Str], |call| call.string(separated(&call.text(0), '-'))),
    ];

/// Changes each character, given the one before it.
fn mapped<'a>(call: &Call<'a, '_>, change: impl Fn(char, char) -> char) -> Outcome<'a> {
    let mut before = ' ';
    let changed = text::runes(call.bytes(0))
        .map(|character| change(std::mem::replace(&mut before, character), character));
    call.string(changed.collect::<String>())
}

fn ends_word(character: char) -> bool {
    match character.is_ascii() {
        true => !character.is_ascii_alphanumeric() && character != '_',
        false => character.is_whitespace(),
    }
}

fn is_connector(character: char) -> bool {
    matches!(character, '-' | '_') || character.is_whitespace()
}

/// Between words one connector goes. Those at either end stay. `GO_PATH` becomes `GoPath`.
fn pascal_case(name: &str) -> String {
    let body = name.trim_start_matches(is_connector);
    let mut out = name[..name.len() - body.len()].to_owned();
    if body.is_empty() {
        // xstrings writes the last character twice.
        out.extend(name.chars().next_back());
    }
    let mut characters = body.chars().peekable();
    let (mut starts_word, mut in_capitals) = (true, false);
    while let Some(character) = characters.next() {
        in_capitals = is_upper(character) && (starts_word || in_capitals);
        if is_connector(character) {
            let next = characters.peek();
            out.extend(next.is_none_or(|next| is_connector(*next)).then_some(character));
        } else if starts_word {
            out.push(to_upper(character));
        } else {
            out.push(if in_capitals { to_lower(character) } else { character });
        }
        starts_word = is_connector(character);
    }
    out
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Word {
    Connectors,
    Punctuation,
    Capitalised,
    Lower,
    Number,
    Other,
}

fn class(character: char) -> Word {
    let is_ideograph = matches!(character, '\u{3400}'..='\u{4d85}' | '\u{4e00}'..='\u{9fcc}' | '\u{20000}'..='\u{2b81d}');
    match character {
        _ if is_connector(character) => Word::Connectors,
        _ if text::is_punctuation(character) => Word::Punctuation,
        _ if is_upper(character) => Word::Capitalised,
        _ if is_letter(character) && !is_ideograph => Word::Lower,
        _ if character.is_numeric() => Word::Number,
        _ => Word::Other,
    }
}

fn words(mut rest: &str) -> Vec<(Word, &str)> {
    let mut words = Vec::new();
    while let Some(first) = rest.chars().next() {
        let kind = class(first);
        let mut tail = match kind {
            Word::Punctuation => rest.trim_start_matches(text::is_punctuation),
            _ => rest.trim_start_matches(|character| class(character) == kind),
        };
        let is_small = |character| class(character) == Word::Lower;
        if kind == Word::Capitalised && tail.starts_with(is_small) {
            // The last capital of `HTTPServer` starts the next word.
            tail = match rest[..rest.len() - tail.len()].char_indices().next_back() {
                Some((last @ 1.., _)) => &rest[last..],
                _ => tail.trim_start_matches(is_small),
            };
        }
        words.push((kind, &rest[..rest.len() - tail.len()]));
        rest = tail;
    }
    words
}

/// `HTTP2xx` becomes `http_2xx`, and `Bld4Floor` becomes `bld4_floor`.
fn separated(name: &str, connector: char) -> String {
    let words = words(name);
    let kind_at = |index: usize| words.get(index).map(|word| word.0);
    let mut out = String::new();
    // Whether the word so far began with a number, and so takes in letters and more numbers.
    let mut is_numeric = false;
    for (index, &(kind, word)) in words.iter().enumerate() {
        let is_mark = |kind| matches!(kind, Word::Connectors | Word::Punctuation);
        let is_first = index == 0 || is_mark(words[index - 1].0);
        let starts_word = match kind {
            _ if is_first || is_mark(kind) => false,
            Word::Lower | Word::Number if is_numeric => false,
            Word::Number => kind_at(index + 1) == Some(Word::Lower),
            _ => true,
        };
        is_numeric = kind == Word::Number || is_numeric && kind == Word::Lower;
        out.extend(starts_word.then_some(connector));
        out.extend(word.chars().map(|character| match kind {
            Word::Connectors => connector,
            Word::Capitalised => to_lower(character),
            _ => character,
        }));
    }
    out
}
