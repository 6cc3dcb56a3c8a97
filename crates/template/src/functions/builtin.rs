//! Go's own functions: comparing, indexing and printing.

use std::cmp::Ordering;

use value::{Arena, CallError, Data, IntType, ListType, MapType, Value};

use crate::format;
use crate::function::Param::{Any, Str};
use crate::function::{Call, Function, Outcome};

pub static FUNCTIONS: &[Function] = &[
    Function::new("not", &[Any], |call| Ok((!call.any(0).is_true()).into())),
    Function::new("eq", &[Any], eq).variadic(Any),
    Function::new("ne", &[Any, Any], |call| Ok((!equals(call.any(0), call.any(1))?).into())),
    // `gt` and `ge` are the negations of `le` and `lt`, which shows with NaN.
    Function::new("lt", &[Any, Any], |call| Ok(order(call)?.is_some_and(Ordering::is_lt).into())),
    Function::new("le", &[Any, Any], |call| Ok(order(call)?.is_some_and(Ordering::is_le).into())),
    Function::new("gt", &[Any, Any], |call| Ok(order(call)?.is_none_or(Ordering::is_gt).into())),
    Function::new("ge", &[Any, Any], |call| Ok(order(call)?.is_none_or(Ordering::is_ge).into())),
    Function::new("len", &[Any], len),
    Function::new("index", &[Any], index).variadic(Any),
    Function::new("print", &[], |call| call.string(sprint(call.arguments)?)).variadic(Any),
    Function::new("println", &[], println).variadic(Any),
    Function::new("printf", &[Str], printf).variadic(Any),
    Function::new("call", &[Any], |call| {
        Err(CallError::Argument(format!("{} is not a function", call.any(0).type_name())))
    })
    .variadic(Any),
];

fn eq<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    if call.arguments.len() < 2 {
        return Err(CallError::argument("there is nothing to compare with"));
    }
    for other in &call.arguments[1..] {
        if equals(call.any(0), *other)? {
            return Ok(true.into());
        }
    }
    Ok(false.into())
}

fn incomparable(left: Value, right: Value) -> CallError {
    CallError::Incomparable(left.type_name(), right.type_name())
}

fn equals(left: Value, right: Value) -> Result<bool, CallError> {
    match (left.data, right.data) {
        (Data::Str(left), Data::Str(right)) => Ok(left == right),
        (Data::Bool(left), Data::Bool(right)) => Ok(left == right),
        (Data::Int(..), Data::Int(..)) => Ok(widened(left) == widened(right)),
        (Data::Float(left), Data::Float(right)) => Ok(left == right),
        _ if left.is_nil() || right.is_nil() => Ok(left.is_null() && right.is_null()),
        (Data::Map(_), Data::Map(_)) | (Data::List(..), Data::List(..))
            if left.is_null() || right.is_null() =>
        {
            Ok(left.is_null() && right.is_null())
        }
        (Data::Struct(first), Data::Struct(second)) => {
            match (first.type_name.starts_with('*'), second.type_name.starts_with('*')) {
                (true, true) => Ok(std::ptr::addr_eq(first, second)),
                (false, false) => super::types::deep_equal(left, right),
                _ => Err(incomparable(left, right)),
            }
        }
        _ => Err(incomparable(left, right)),
    }
}

fn widened(value: Value) -> i128 {
    match value.data {
        Data::Int(number, IntType::Uint64) => (number as u64).into(),
        Data::Int(number, _) => number.into(),
        _ => 0,
    }
}

fn order(call: &Call) -> Result<Option<Ordering>, CallError> {
    let (left, right) = (call.any(0), call.any(1));
    match (left.data, right.data) {
        (Data::Int(..), Data::Int(..)) => Ok(Some(widened(left).cmp(&widened(right)))),
        (Data::Float(left), Data::Float(right)) => Ok(left.partial_cmp(&right)),
        (Data::Str(left), Data::Str(right)) => Ok(Some(left.cmp(right))),
        _ => Err(incomparable(left, right)),
    }
}

fn len<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    let length = match call.any(0).data {
        Data::Str(text) => text.len(),
        Data::List(items, _) => items.len(),
        Data::Map(map) => map.len(),
        _ => return Err(CallError::Argument(format!("{} has no length", call.any(0).type_name()))),
    };
    Ok(Value::int(length as i64))
}

fn index<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    if call.any(0).is_nil() {
        return Err(CallError::argument("cannot index nil"));
    }
    call.arguments[1..].iter().try_fold(call.any(0), |whole, key| element(call.arena, whole, *key))
}

fn element<'a>(arena: &'a Arena, whole: Value<'a>, key: Value<'a>) -> Outcome<'a> {
    let byte = |byte: &u8| Value::new(Data::Int((*byte).into(), IntType::Uint8));
    let beyond = |at, length| {
        CallError::Argument(format!("index {at} is out of range for a length of {length}"))
    };
    match (whole.data, key.data) {
        (Data::Map(map), Data::Str(key)) => {
            let found = map.get_or_nil(arena, key);
            let content = found.as_bytes().unwrap_or_default();
            let typed = match map.map_type {
                strings if strings.holds_strings() => content.into(),
                MapType::Files => Value::list(arena, ListType::Bytes, content.iter().map(byte)),
                _ => found,
            };
            Ok(typed.with_origin(found.origin))
        }
        (Data::List(items, _), Data::Int(at, _)) => {
            items.get(at as usize).copied().ok_or_else(|| beyond(at, items.len()))
        }
        (Data::Str(text), Data::Int(at, _)) => {
            text.get(at as usize).map(byte).ok_or_else(|| beyond(at, text.len()))
        }
        (Data::Missing | Data::Nil, _) => Err(CallError::argument("cannot index nil")),
        _ => Err(CallError::Argument(format!(
            "cannot index {} with {}",
            whole.type_name(),
            key.type_name()
        ))),
    }
}

/// Go's `Sprint`, which puts a space between two operands where neither is a string.
pub(super) fn sprint(operands: &[Value]) -> Result<Vec<u8>, CallError> {
    let mut out = Vec::new();
    for (index, operand) in operands.iter().enumerate() {
        if index > 0 && operand.as_bytes().is_none() && operands[index - 1].as_bytes().is_none() {
            out.push(b' ');
        }
        format::print(*operand, &mut out)?;
    }
    Ok(out)
}

fn println<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    let mut out = Vec::new();
    for operand in call.arguments {
        format::print(*operand, &mut out)?;
        out.push(b' ');
    }
    out.pop();
    out.push(b'\n');
    call.string(out)
}

fn printf<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    let mut out = Vec::with_capacity(64);
    format::printf(call.bytes(0), &call.arguments[1..], &mut out, &mut |_, _, _| {})?;
    call.string(out)
}
