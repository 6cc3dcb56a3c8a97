//! Shortening and wrapping text. These come from goutils, which takes each byte for a character.

use value::limits;

use crate::function::Param::{Int, Str};
use crate::function::{Call, Function, Outcome};

pub static FUNCTIONS: &[Function] = &[
    Function::new("abbrev", &[Int, Str], |call| {
        call.string(abbreviated(call.bytes(1), 0, call.int(0)))
    }),
    Function::new("abbrevboth", &[Int, Int, Str], |call| {
        call.string(abbreviated(call.bytes(2), call.int(0), call.int(1)))
    }),
    Function::new("initials", &[Str], |call| {
        let words = call.bytes(0).split(|byte| is_space(*byte));
        call.string(
            words.filter_map(|word| word.first().copied().map(char::from)).collect::<String>(),
        )
    }),
    Function::new("nospace", &[Str], no_space),
    Function::new("wrap", &[Int, Str], |call| wrap(call, call.bytes(1), b"\n", false)),
    Function::new("wrapWith", &[Int, Str, Str], |call| {
        let separator = if call.bytes(1).is_empty() { b"\n" } else { call.bytes(1) };
        wrap(call, call.bytes(2), separator, true)
    }),
];

fn is_space(byte: u8) -> bool {
    char::from(byte).is_whitespace()
}

fn no_space<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    let bytes = call.bytes(0).iter().copied();
    if !bytes.clone().any(is_space) {
        return Ok(call.bytes(0).into());
    }
    call.string(bytes.filter(|byte| !is_space(*byte)).map(char::from).collect::<String>())
}

/// At most `width` bytes around `offset`, with dots for what is left out.
fn abbreviated(content: &[u8], offset: i64, width: i64) -> Vec<u8> {
    if width < 4 || offset > 0 && width < 7 || content.len() as i64 <= width {
        return content.to_vec();
    }
    let kept = width as usize - 3;
    match (offset.max(0) as usize).min(content.len() - kept) {
        ..=4 => [&content[..kept], b"..."].concat(),
        start if start + kept < content.len() => {
            [b"...", &content[start..start + kept - 3], b"..."].concat()
        }
        start => [b"...", &content[start..]].concat(),
    }
}

fn wrap<'a>(
    call: &Call<'a, '_>,
    mut rest: &[u8],
    separator: &[u8],
    cuts_words: bool,
) -> Outcome<'a> {
    let width = call.int(0).max(1) as usize;
    let mut out = Vec::new();
    while rest.len() > width {
        if rest[0] == b' ' {
            rest = &rest[1..];
            continue;
        }
        let (end, next) = match memchr::memrchr(b' ', &rest[..=width]) {
            Some(space) => (space, space + 1),
            None if cuts_words => (width, width),
            None => match memchr::memchr(b' ', rest) {
                Some(space) => (space, space + 1),
                None => break,
            },
        };
        out.extend_from_slice(&rest[..end]);
        out.extend_from_slice(separator);
        limits::check_bytes(out.len())?;
        rest = &rest[next..];
    }
    out.extend_from_slice(rest);
    call.string(out)
}
