//! Go's own escaping functions.

use std::io::Write;

use go::text;
use value::CallError;

use super::builtin::sprint;
use go::url::{Part, escape};

use crate::function::Param::Any;
use crate::function::{Call, Function, Outcome};

pub static FUNCTIONS: &[Function] = &[
    Function::new("html", &[], html).variadic(Any),
    Function::new("js", &[], js).variadic(Any),
    Function::new("urlquery", &[], |call| call.string(escape(&printed(call)?, Part::Query)))
        .variadic(Any),
];

fn printed(call: &Call) -> Result<Vec<u8>, CallError> {
    let operands = call.arguments.iter();
    let shown = operands.map(|value| if value.is_nil() { "<no value>".into() } else { *value });
    sprint(&shown.collect::<Vec<_>>())
}

fn html<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    let mut out = Vec::new();
    for byte in printed(call)? {
        match byte {
            0 => text::push(&mut out, char::REPLACEMENT_CHARACTER),
            b'"' => out.extend(b"&#34;"),
            b'\'' => out.extend(b"&#39;"),
            b'&' => out.extend(b"&amp;"),
            b'<' => out.extend(b"&lt;"),
            b'>' => out.extend(b"&gt;"),
            _ => out.push(byte),
        }
    }
    call.string(out)
}

fn js<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    let mut out = Vec::new();
    for (character, bytes) in text::characters(&printed(call)?) {
        let is_safe = character == '\u{7f}' || text::is_printable(character);
        let _ = match character {
            '\\' | '\'' | '"' => write!(out, "\\{character}"),
            _ if is_safe && !"<>&=".contains(character) => out.write_all(bytes),
            _ => write!(out, "\\u{:04X}", u32::from(character)),
        };
    }
    call.string(out)
}
