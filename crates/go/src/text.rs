//! Go's view of a string: bytes, in which each one that is not UTF-8 reads as U+FFFD.

use std::borrow::Cow;
use std::io::Write;

use unicode_general_category::{GeneralCategory as Category, get_general_category as category};

/// Each character, with the bytes that it was read from.
pub fn characters(mut text: &[u8]) -> impl Iterator<Item = (char, &[u8])> + Clone {
    std::iter::from_fn(move || {
        let (character, length) = match bstr::decode_utf8(text) {
            (Some(character), length) => (character, length),
            (None, 0) => return None,
            (None, _) => (char::REPLACEMENT_CHARACTER, 1),
        };
        Some((character, text.split_off(..length)?))
    })
}

pub fn runes(text: &[u8]) -> impl Iterator<Item = char> + Clone {
    characters(text).map(|(character, _)| character)
}

pub fn lossy(text: &[u8]) -> Cow<'_, str> {
    std::str::from_utf8(text).map_or_else(|_| runes(text).collect(), Cow::Borrowed)
}

pub fn push(out: &mut Vec<u8>, character: char) {
    out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
}

pub fn is_upper(character: char) -> bool {
    category(character) == Category::UppercaseLetter
}

pub fn is_lower(character: char) -> bool {
    category(character) == Category::LowercaseLetter
}

fn is_in_class(character: char, class: char) -> bool {
    category(character).abbreviation().starts_with(class)
}

pub fn is_letter(character: char) -> bool {
    character.is_ascii_alphabetic() || !character.is_ascii() && is_in_class(character, 'L')
}

pub fn is_punctuation(character: char) -> bool {
    is_in_class(character, 'P')
}

pub fn is_printable(character: char) -> bool {
    matches!(character, ' '..='~') || !is_in_class(character, 'C') && !is_in_class(character, 'Z')
}

/// Go maps one character to one, so `ß` stays as it is.
pub fn to_upper(character: char) -> char {
    let mut upper = character.to_uppercase();
    if upper.len() == 1 { upper.next().unwrap_or(character) } else { character }
}

pub fn to_lower(character: char) -> char {
    character.to_lowercase().next().unwrap_or(character)
}

/// `strconv.Quote` and its kin: `quote` is `"` or `'`.
pub fn write_quoted(out: &mut Vec<u8>, text: &[u8], quote: u8, ascii_only: bool) {
    out.push(quote);
    let is_simple = |byte: &u8| matches!(byte, b' '..=b'~') && *byte != quote && *byte != b'\\';
    let (simple, rest) = text.split_at(text.iter().take_while(|byte| is_simple(byte)).count());
    out.extend_from_slice(simple);
    for (character, bytes) in characters(rest) {
        let code = u32::from(character);
        let _ = match bytes {
            [byte] if is_simple(byte) => out.write_all(bytes),
            [byte @ b' '..=b'~'] => out.write_all(&[b'\\', *byte]),
            [byte @ 7..=13] => out.write_all(&[b'\\', b"abtnvfr"[usize::from(byte - 7)]]),
            [byte] => write!(out, "\\x{byte:02x}"),
            _ if !ascii_only && is_printable(character) => out.write_all(bytes),
            _ if code > 0xffff => write!(out, "\\U{code:08x}"),
            _ => write!(out, "\\u{code:04x}"),
        };
    }
    out.push(quote);
}
