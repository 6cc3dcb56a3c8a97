//! Cutting, joining and quoting strings, which are bytes.

use bstr::ByteSlice;
use go::text;
use value::{CallError, ListType, Map, MapType, Value, limits};

use super::cast::{as_strings, to_text};
use crate::format;
use crate::function::Param::{Any, Int, Str};
use crate::function::{Call, Function, Outcome};

pub static FUNCTIONS: &[Function] = &[
    Function::new("hello", &[], |_| Ok("Hello!".into())),
    Function::new("trim", &[Str], |call| Ok(call.bytes(0).trim_with(char::is_whitespace).into())),
    Function::new("trimAll", &[Str, Str], trim_all),
    Function::new("trimall", &[Str, Str], trim_all),
    Function::new("trimPrefix", &[Str, Str], |call| {
        Ok(call.bytes(1).strip_prefix(call.bytes(0)).unwrap_or(call.bytes(1)).into())
    }),
    Function::new("trimSuffix", &[Str, Str], |call| {
        Ok(call.bytes(1).strip_suffix(call.bytes(0)).unwrap_or(call.bytes(1)).into())
    }),
    Function::new("trunc", &[Int, Str], trunc),
    Function::new("substr", &[Int, Int, Str], substr),
    Function::new("repeat", &[Int, Str], repeat),
    Function::new("contains", &[Str, Str], |call| {
        Ok(call.bytes(1).contains_str(call.bytes(0)).into())
    }),
    Function::new("hasPrefix", &[Str, Str], |call| {
        Ok(call.bytes(1).starts_with(call.bytes(0)).into())
    }),
    Function::new("hasSuffix", &[Str, Str], |call| {
        Ok(call.bytes(1).ends_with(call.bytes(0)).into())
    }),
    Function::new("quote", &[], quote).variadic(Any),
    Function::new("squote", &[], squote).variadic(Any),
    Function::new("cat", &[], |call| spaced(call, |value, out| Ok(format::print(value, out)?)))
        .variadic(Any),
    Function::new("indent", &[Int, Str], |call| indent(call, b"")),
    Function::new("nindent", &[Int, Str], |call| indent(call, b"\n")),
    Function::new("replace", &[Str, Str, Str], replace),
    Function::new("plural", &[Str, Str, Int], |call| {
        Ok(call.any(if call.int(2) == 1 { 0 } else { 1 }))
    }),
    Function::new("join", &[Str, Any], |call| {
        let items = as_strings(call.arena, call.any(1))?;
        joined(call, items.iter().filter_map(|item| item.as_bytes()), call.bytes(0))
    }),
    Function::new("splitList", &[Str, Str], |call| {
        let parts = split(call.bytes(1), call.bytes(0), -1)?;
        call.list(ListType::Strings, parts.into_iter().map(Value::from))
    }),
    Function::new("split", &[Str, Str], |call| {
        Ok(numbered(call, split(call.bytes(1), call.bytes(0), -1)?))
    }),
    Function::new("splitn", &[Str, Int, Str], |call| {
        Ok(numbered(call, split(call.bytes(2), call.bytes(0), call.int(1))?))
    }),
];

fn trim_all<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    let unwanted = call.text(0);
    Ok(call.bytes(1).trim_with(|character| unwanted.contains(character)).into())
}

fn trunc<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    let (count, content) = (call.int(0), call.bytes(1));
    let kept = content.len().min(count.unsigned_abs() as usize);
    Ok(if count < 0 { &content[content.len() - kept..] } else { &content[..kept] }.into())
}

fn substr<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    let (start, end, content) = (call.int(0), call.int(1), call.bytes(2));
    let part = match start {
        ..0 => content.get(..end as usize),
        _ => content.get(start as usize..content.len().min(end as usize)),
    };
    let length = content.len();
    part.map(Value::from).ok_or_else(|| {
        CallError::Argument(format!("{start}:{end} is out of range for {length} bytes"))
    })
}

fn count(call: &Call) -> Result<usize, CallError> {
    usize::try_from(call.int(0))
        .map_err(|_| CallError::Argument(format!("the count {} is negative", call.int(0))))
}

fn repeat<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    let (count, content) = (count(call)?, call.bytes(1));
    limits::check_bytes(count.saturating_mul(content.len()))?;
    call.string(content.repeat(count))
}

/// Writes each argument but nil, with spaces between.
fn spaced<'a>(
    call: &Call<'a, '_>,
    write: impl Fn(Value<'a>, &mut Vec<u8>) -> Result<(), CallError>,
) -> Outcome<'a> {
    let mut out = Vec::with_capacity(64);
    for value in call.arguments.iter().filter(|value| !value.is_nil()) {
        write(*value, &mut out)?;
        out.push(b' ');
    }
    out.pop();
    call.string(out)
}

fn quote<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    spaced(call, |value, out| {
        text::write_quoted(out, to_text(call.arena, value)?, b'"', false);
        Ok(())
    })
}

fn squote<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    spaced(call, |value, out| {
        out.push(b'\'');
        format::print(value, out)?;
        out.push(b'\'');
        Ok(())
    })
}

fn indent<'a>(call: &Call<'a, '_>, lead: &[u8]) -> Outcome<'a> {
    let (width, content) = (count(call)?, call.bytes(1));
    let breaks = || memchr::memchr_iter(b'\n', content);
    let length =
        width.saturating_mul(breaks().count() + 1).saturating_add(lead.len() + content.len());
    limits::check_bytes(length)?;
    let out = call.arena.alloc_slice_fill_copy(length, b' ');
    out[..lead.len()].copy_from_slice(lead);
    let (mut start, mut shift) = (0, lead.len());
    for end in breaks().map(|at| at + 1).chain([content.len()]) {
        shift += width;
        out[start + shift..end + shift].copy_from_slice(&content[start..end]);
        start = end;
    }
    Ok((&*out).into())
}

fn joined<'a, 'p>(
    call: &Call<'a, '_>,
    parts: impl Iterator<Item = &'p [u8]>,
    separator: &[u8],
) -> Outcome<'a> {
    let mut out = Vec::new();
    for (index, part) in parts.enumerate() {
        out.extend_from_slice(if index > 0 { separator } else { b"" });
        out.extend_from_slice(part);
        limits::check_bytes(out.len())?;
    }
    call.string(out)
}

fn replace<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    let (old, new, content) = (call.bytes(0), call.bytes(1), call.bytes(2));
    if old.is_empty() {
        let characters = text::characters(content).map(|(_, bytes)| bytes);
        return joined(call, [old].into_iter().chain(characters).chain([old]), new);
    }
    if !content.contains_str(old) {
        return Ok(content.into());
    }
    joined(call, content.split_str(old), new)
}

/// Go's `SplitN`. An empty separator splits between characters, and a negative limit is none.
fn split<'a>(content: &'a [u8], separator: &[u8], limit: i64) -> Result<Vec<&'a [u8]>, CallError> {
    let limit = (limit as usize).min(limits::MAX_LIST_ITEMS + 1);
    let mut parts = Vec::new();
    if separator.is_empty() {
        let mut rest = content;
        for (_, bytes) in text::characters(content).take(limit) {
            parts.push(if parts.len() + 1 == limit { rest } else { bytes });
            rest = &rest[bytes.len()..];
        }
    } else {
        parts.extend(content.splitn_str(limit, separator));
    }
    limits::check_items(parts.len())?;
    Ok(parts)
}

fn numbered<'a>(call: &Call<'a, '_>, parts: Vec<&'a [u8]>) -> Value<'a> {
    let entries = parts.into_iter().enumerate().map(|(index, part)| {
        (&*call.arena.alloc_slice_copy(format!("_{index}").as_bytes()), part.into())
    });
    Map::of(call.arena, MapType::Strings, None, entries).into()
}
