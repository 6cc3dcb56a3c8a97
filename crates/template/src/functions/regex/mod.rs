//! The regular expression functions.

mod dialect;
mod pattern;

use pattern::Groups;
pub use pattern::Pattern;
use value::{CallError, ListType, Value, limits};

use crate::function::Param::{Int, Str};
use crate::function::{Call, Function, Outcome};

pub static FUNCTIONS: &[Function] = &[
    Function::new("regexMatch", &[Str, Str], |call| is_match(call).or(Ok(false.into()))),
    Function::new("mustRegexMatch", &[Str, Str], is_match),
    Function::new("regexFind", &[Str, Str], find),
    Function::new("mustRegexFind", &[Str, Str], find),
    Function::new("regexFindAll", &[Str, Str, Int], find_all),
    Function::new("mustRegexFindAll", &[Str, Str, Int], find_all),
    Function::new("regexReplaceAll", &[Str, Str, Str], |call| replace(call, true)),
    Function::new("mustRegexReplaceAll", &[Str, Str, Str], |call| replace(call, true)),
    Function::new("regexReplaceAllLiteral", &[Str, Str, Str], |call| replace(call, false)),
    Function::new("mustRegexReplaceAllLiteral", &[Str, Str, Str], |call| replace(call, false)),
    Function::new("regexSplit", &[Str, Str, Int], split),
    Function::new("mustRegexSplit", &[Str, Str, Int], split),
    Function::new("regexQuoteMeta", &[Str], |call| {
        let escaped = call.bytes(0).iter().flat_map(|byte| {
            br"\.+*?()|[]{}^$".contains(byte).then_some(b'\\').into_iter().chain([*byte])
        });
        call.string(escaped.collect::<Vec<_>>())
    }),
];

/// The first matches of the first argument in the second. A negative limit is none.
fn matches(call: &Call, limit: i64) -> Result<Vec<std::ops::Range<usize>>, CallError> {
    let (pattern, text) =
        (Pattern::cached(call.bytes(0), call.bytes(1))?, pattern::searchable(call.bytes(1)));
    let limit = (limit as usize).min(limits::MAX_LIST_ITEMS + 1);
    let found: Vec<_> = pattern.find_all(&text).take(limit).collect();
    limits::check_items(found.len())?;
    Ok(found)
}

fn is_match<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    Ok((!matches(call, 1)?.is_empty()).into())
}

fn find<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    Ok(call.bytes(1)[matches(call, 1)?.pop().unwrap_or_default()].into())
}

fn find_all<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    let found = matches(call, call.int(2))?;
    let list_type = if found.is_empty() { ListType::NilStrings } else { ListType::Strings };
    call.list(list_type, found.into_iter().map(|range| call.bytes(1)[range].into()))
}

fn split<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    let (content, limit) = (call.bytes(1), call.int(2));
    let found = matches(call, limit)?;
    if limit == 0 {
        return call.list(ListType::NilStrings, []);
    }
    let mut parts: Vec<Value> = Vec::new();
    let (mut start, mut last_match) = (0, 0);
    for range in found {
        if parts.len() as i64 + 1 == limit {
            break;
        }
        parts.extend((range.end > 0).then(|| Value::from(&content[start..range.start])));
        (start, last_match) = (range.end, range.start);
    }
    if last_match != content.len() || content.is_empty() && !call.bytes(0).is_empty() {
        parts.push(content[start..].into());
    }
    call.list(ListType::Strings, parts)
}

fn replace<'a>(call: &Call<'a, '_>, expands: bool) -> Outcome<'a> {
    let (content, replacement) = (call.bytes(1), call.bytes(2));
    let (pattern, text) = (Pattern::cached(call.bytes(0), content)?, pattern::searchable(content));
    let (mut out, mut copied) = (Vec::new(), 0);
    for range in pattern.find_all(&text) {
        out.extend_from_slice(&content[copied..range.start]);
        if expands && replacement.contains(&b'$') {
            expand(
                replacement,
                &pattern,
                &pattern.groups_at(&text, range.start),
                content,
                &mut out,
            )?;
        } else {
            out.extend_from_slice(replacement);
        }
        limits::check_bytes(out.len())?;
        copied = range.end;
    }
    out.extend_from_slice(&content[copied..]);
    call.string(out)
}

/// Fills in `$1`, `$name` and `${name}`. A name is as long as can be, so `$1x` is the group `1x`.
fn expand(
    mut template: &[u8],
    pattern: &Pattern,
    groups: &Groups,
    content: &[u8],
    out: &mut Vec<u8>,
) -> Result<(), CallError> {
    while let Some(dollar) = memchr::memchr(b'$', template) {
        out.extend_from_slice(&template[..dollar]);
        template = &template[dollar + 1..];
        let Some((name, rest)) = reference(template) else {
            out.push(b'$');
            template = template.strip_prefix(b"$").unwrap_or(template);
            continue;
        };
        let range = pattern.group_index(name).and_then(|index| groups.get(index)?.clone());
        out.extend_from_slice(&content[range.unwrap_or_default()]);
        limits::check_bytes(out.len())?;
        template = rest;
    }
    out.extend_from_slice(template);
    Ok(())
}

/// The name after a `$`, and what follows it.
fn reference(template: &[u8]) -> Option<(&str, &[u8])> {
    let inner = template.strip_prefix(b"{").unwrap_or(template);
    let letters = go::text::runes(inner).take_while(|c| c.is_alphanumeric() || *c == '_');
    let (name, rest) = inner.split_at(letters.map(char::len_utf8).sum());
    let rest = if inner.len() < template.len() { rest.strip_prefix(b"}")? } else { rest };
    Some((str::from_utf8(name).ok().filter(|name| !name.is_empty())?, rest))
}
