//! Go's constants: numbers, characters and strings.

use go::number::{parse_float, parse_int};
use source::Extent;

use super::ast::Term;

#[derive(Debug, thiserror::Error)]
pub enum ConstantError {
    #[error("single quotes hold one character: a string needs double quotes")]
    LongCharacter,
    #[error("this raw string is never closed")]
    OpenRawString,
    #[error("this quote is not closed on its line")]
    OpenQuote,
    #[error("`\\{0}` is not a valid escape: write a backslash as `\\\\`")]
    Escape(char),
    #[error("`-` is not a number: `{{{{-` and `-}}}}` need a space on their inner side")]
    LoneMinus,
    #[error("`{0}` is not a number")]
    Number(String),
}

/// The constant that `text[start..]` begins with, and its end.
pub fn constant(text: &[u8], start: usize) -> Result<(Term, usize), ConstantError> {
    match text[start] {
        b'`' => raw_string(text, start),
        b'"' => {
            let end = closing_quote(text, start)?;
            let content = &text[start + 1..end - 1];
            if !content.contains(&b'\\') {
                return Ok((Term::Verbatim(Extent::new(start + 1..end - 1)), end));
            }
            Ok((Term::Escaped(unescape(content, b'"')?.into()), end))
        }
        b'\'' => {
            let end = closing_quote(text, start)?;
            let content = unescape(&text[start + 1..end - 1], b'\'')?;
            match (
                &content[..],
                String::from_utf8_lossy(&content).chars().collect::<Vec<_>>().as_slice(),
            ) {
                (&[byte], _) => Ok((Term::Int(byte.into()), end)),
                (_, &[character]) => Ok((Term::Int(character as i64), end)),
                _ => Err(ConstantError::LongCharacter),
            }
        }
        _ => number(text, start),
    }
}

fn raw_string(text: &[u8], start: usize) -> Result<(Term, usize), ConstantError> {
    let length = memchr::memchr(b'`', &text[start + 1..]).ok_or(ConstantError::OpenRawString)?;
    let content = start + 1..start + 1 + length;
    let term = match &text[content.clone()] {
        bytes if bytes.contains(&b'\r') => {
            Term::Escaped(bytes.iter().copied().filter(|&byte| byte != b'\r').collect())
        }
        _ => Term::Verbatim(Extent::new(content.clone())),
    };
    Ok((term, content.end + 1))
}

fn closing_quote(text: &[u8], start: usize) -> Result<usize, ConstantError> {
    let mut at = start + 1;
    loop {
        match text.get(at) {
            None | Some(b'\n') => return Err(ConstantError::OpenQuote),
            Some(b'\\') if text.get(at + 1) != Some(&b'\n') => at += 2,
            Some(&byte) if byte == text[start] => return Ok(at + 1),
            Some(_) => at += 1,
        }
    }
}

fn unescape(mut rest: &[u8], quote: u8) -> Result<Vec<u8>, ConstantError> {
    let mut bytes = Vec::with_capacity(rest.len());
    while let Some(at) = memchr::memchr(b'\\', rest) {
        bytes.extend(&rest[..at]);
        let letter = rest.get(at + 1).copied().unwrap_or_default();
        let invalid = || ConstantError::Escape(letter.into());
        let (skipped, length, radix) = match letter {
            b'x' => (2, 2, 16),
            b'u' => (2, 4, 16),
            b'U' => (2, 8, 16),
            b'0'..=b'7' => (1, 3, 8),
            _ => {
                let simple = b"abfnrtv\\"
                    .iter()
                    .position(|&name| name == letter)
                    .map(|index| b"\x07\x08\x0C\n\r\t\x0B\\"[index]);
                bytes.push(simple.or((letter == quote).then_some(quote)).ok_or_else(invalid)?);
                rest = &rest[at + 2..];
                continue;
            }
        };
        let (digits, after) = rest[at + skipped..].split_at_checked(length).ok_or_else(invalid)?;
        let code = digits
            .iter()
            .try_fold(0, |code, &digit| Some(code * radix + (digit as char).to_digit(radix)?))
            .ok_or_else(invalid)?;
        if length < 4 {
            bytes.push(u8::try_from(code).map_err(|_| invalid())?);
        } else {
            bytes
                .extend(char::from_u32(code).ok_or_else(invalid)?.encode_utf8(&mut [0; 4]).bytes());
        }
        rest = after;
    }
    bytes.extend(rest);
    Ok(bytes)
}

fn number(text: &[u8], start: usize) -> Result<(Term, usize), ConstantError> {
    let mut end = start + 1;
    while text.get(end).is_some_and(|&byte| {
        byte.is_ascii_alphanumeric()
            || matches!(byte, b'_' | b'.')
            || (matches!(byte, b'+' | b'-') && b"eEpP".contains(&text[end - 1]))
    }) {
        end += 1;
    }
    let written = String::from_utf8_lossy(&text[start..end]);
    let term = match parse_int(&written) {
        // Go takes the `e` of `-0x1e` for an exponent.
        Some(number) if written.starts_with(['+', '-']) && written.contains(['e', 'E']) => {
            Some(Term::Float(number as f64))
        }
        Some(number) => Some(Term::Int(number)),
        None if written.contains(['.', 'e', 'E', 'p', 'P']) => {
            parse_float(&written).map(Term::Float)
        }
        None => None,
    };
    match term {
        Some(term) => Ok((term, end)),
        None if written == "-" => Err(ConstantError::LoneMinus),
        None => Err(ConstantError::Number(written.into_owned())),
    }
}
