//! Conversions. Those to numbers follow spf13/cast, and give zero where they cannot convert.

use go::{number, text};
use value::{Arena, CallError, Data, IntType, ListType, Value, bytes_of};

use crate::format;
use crate::function::Param::{Any, Str};
use crate::function::{Call, Function, Outcome};

pub static FUNCTIONS: &[Function] = &[
    Function::new("toString", &[Any], |call| as_string(call.arena, call.any(0))),
    Function::new("toStrings", &[Any], |call| {
        call.list(ListType::Strings, as_strings(call.arena, call.any(0))?)
    }),
    Function::new("int", &[Any], |call| Ok(Value::int(to_int(call.any(0))))),
    Function::new("int64", &[Any], |call| Ok(Value::int64(to_int(call.any(0))))),
    Function::new("float64", &[Any], |call| Ok(to_float(call.any(0)).into())),
    Function::new("atoi", &[Str], |call| Ok(Value::int(saturating_decimal(&call.text(0))))),
    Function::new("toDecimal", &[Any], from_octal),
];

/// Sprig's text for any value: a `[]byte` gives its content, and the rest is `%v`.
pub(super) fn to_text<'a>(arena: &'a Arena, value: Value<'a>) -> Result<&'a [u8], CallError> {
    let mut out = Vec::new();
    match value.data {
        Data::Str(text) => return Ok(text),
        Data::List(items, ListType::Bytes) => out = bytes_of(items),
        _ => format::print(value, &mut out)?,
    }
    Ok(arena.alloc_slice_copy(&out))
}

fn as_string<'a>(arena: &'a Arena, value: Value<'a>) -> Outcome<'a> {
    if value.as_bytes().is_some() { Ok(value) } else { Ok(to_text(arena, value)?.into()) }
}

/// The text of each item but nil. A value that is no list counts as a list of one.
pub(super) fn as_strings<'a>(
    arena: &'a Arena,
    value: Value<'a>,
) -> Result<Vec<Value<'a>>, CallError> {
    let items = value.as_list().unwrap_or(std::slice::from_ref(&value));
    let present = items.iter().filter(|item| !item.is_nil());
    present.map(|item| Ok(as_string(arena, *item)?.with_origin(item.origin))).collect()
}

pub(super) fn to_int(value: Value) -> i64 {
    match value.data {
        Data::Int(_, IntType::Duration) => 0,
        Data::Int(number, _) => number,
        Data::Float(number) => number::truncate(number),
        Data::Bool(flag) => flag.into(),
        Data::Str(content) => {
            let content = text::lossy(content);
            let whole = content.trim_end_matches('0').strip_suffix('.');
            number::parse_int(whole.filter(|_| content.ends_with('0')).unwrap_or(&content))
                .unwrap_or(0)
        }
        _ => 0,
    }
}

pub(super) fn to_float(value: Value) -> f64 {
    match value.data {
        Data::Float(number) => number,
        Data::Int(number, IntType::Uint64) => number as u64 as f64,
        Data::Str(content) => number::parse_float(&text::lossy(content)).unwrap_or(0.0),
        _ => to_int(value) as f64,
    }
}

/// Go's `Atoi` with its error ignored.
pub(super) fn saturating_decimal(text: &str) -> i64 {
    text.parse().unwrap_or_else(|error: std::num::ParseIntError| match error.kind() {
        std::num::IntErrorKind::PosOverflow => i64::MAX,
        std::num::IntErrorKind::NegOverflow => i64::MIN,
        _ => 0,
    })
}

fn from_octal<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    let digits = text::lossy(to_text(call.arena, call.any(0))?);
    Ok(Value::int64(i64::from_str_radix(&digits, 8).unwrap_or(0)))
}
