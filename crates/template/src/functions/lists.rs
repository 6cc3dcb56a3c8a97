//! Lists. Each `must` form differs from its twin only in the wording of Go's error.

use rustc_hash::FxHashSet;
use value::{CallError, Data, ListType, Value};

use super::cast::{as_strings, to_int};
use super::types::Walk;
use crate::function::Param::{Any, Int};
use crate::function::{Call, Function, Outcome};

pub static FUNCTIONS: &[Function] = &[
    Function::new("list", &[], list).variadic(Any),
    Function::new("tuple", &[], list).variadic(Any),
    Function::new("append", &[Any, Any], append),
    Function::new("mustAppend", &[Any, Any], append),
    Function::new("push", &[Any, Any], append),
    Function::new("mustPush", &[Any, Any], append),
    Function::new("prepend", &[Any, Any], prepend),
    Function::new("mustPrepend", &[Any, Any], prepend),
    Function::new("first", &[Any], first),
    Function::new("mustFirst", &[Any], first),
    Function::new("last", &[Any], last),
    Function::new("mustLast", &[Any], last),
    Function::new("rest", &[Any], rest),
    Function::new("mustRest", &[Any], rest),
    Function::new("initial", &[Any], initial),
    Function::new("mustInitial", &[Any], initial),
    Function::new("reverse", &[Any], reverse),
    Function::new("mustReverse", &[Any], reverse),
    Function::new("compact", &[Any], compact),
    Function::new("mustCompact", &[Any], compact),
    Function::new("uniq", &[Any], uniq),
    Function::new("mustUniq", &[Any], uniq),
    Function::new("without", &[Any], without).variadic(Any),
    Function::new("mustWithout", &[Any], without).variadic(Any),
    Function::new("has", &[Any, Any], has),
    Function::new("mustHas", &[Any, Any], has),
    Function::new("slice", &[Any], slice).variadic(Any),
    Function::new("mustSlice", &[Any], slice).variadic(Any),
    Function::new("chunk", &[Int, Any], chunk),
    Function::new("mustChunk", &[Int, Any], chunk),
    Function::new("concat", &[], concat).variadic(Any),
    Function::new("sortAlpha", &[Any], sort_alpha),
];

fn list<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    call.list(ListType::Any, call.arguments.iter().copied())
}

fn append<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    call.list(ListType::Any, call.items(0)?.iter().copied().chain([call.any(1)]))
}

fn prepend<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    call.list(ListType::Any, [call.any(1)].into_iter().chain(call.items(0)?.iter().copied()))
}

fn first<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    Ok(call.items(0)?.first().copied().unwrap_or(Value::NIL))
}

fn last<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    Ok(call.items(0)?.last().copied().unwrap_or(Value::NIL))
}

fn list_or_nil<'a>(items: Option<&'a [Value<'a>]>) -> Value<'a> {
    Value::new(
        items.map_or(Data::List(&[], ListType::Nil), |items| Data::List(items, ListType::Any)),
    )
}

fn rest<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    Ok(list_or_nil(call.items(0)?.split_first().map(|(_, rest)| rest)))
}

fn initial<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    Ok(list_or_nil(call.items(0)?.split_last().map(|(_, initial)| initial)))
}

fn reverse<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    call.list(ListType::Any, call.items(0)?.iter().rev().copied())
}

fn compact<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    call.list(ListType::Any, call.items(0)?.iter().copied().filter(|item| item.is_true()))
}

fn uniq<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    let (mut strings, mut integers) = (FxHashSet::default(), FxHashSet::default());
    let (mut kept, mut walk) = (Vec::new(), Walk::default());
    for &item in call.items(0)? {
        let is_new = match item.data {
            Data::Str(text) => strings.insert(text),
            Data::Int(number, int_type) => integers.insert((number, int_type as u8)),
            _ => walk
                .enter(0, kept.len())
                .and_then(|()| walk.contains(&kept, item))
                .map(|found| !found)?,
        };
        kept.extend(is_new.then_some(item));
    }
    call.list(ListType::Any, kept)
}

fn without<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    let (mut kept, mut walk) = (Vec::new(), Walk::default());
    for &item in call.items(0)? {
        kept.extend((!walk.contains(&call.arguments[1..], item)?).then_some(item));
    }
    call.list(ListType::Any, kept)
}

fn has<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    Ok((!call.any(1).is_nil() && Walk::default().contains(call.items(1)?, call.any(0))?).into())
}

fn slice<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    let items = call.items(0)?;
    let Data::List([_, ..], list_type) = call.any(0).data else { return Ok(Value::NIL) };
    let bound = |index: usize| call.arguments.get(index).copied().map(to_int);
    let (start, end) = (bound(1).unwrap_or(0), bound(2).unwrap_or(items.len() as i64));
    let part = items.get(start as usize..end as usize);
    let part = part.ok_or_else(|| {
        CallError::Argument(format!("{start}:{end} is out of range for {} items", items.len()))
    })?;
    Ok(Value::new(Data::List(part, list_type)))
}

fn chunk<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    let (size, items) = (call.int(0), call.items(1)?);
    if size < 1 {
        return Err(CallError::Argument(format!("a chunk cannot have {size} items")));
    }
    call.list(ListType::Lists, items.chunks(size as usize).map(|chunk| list_or_nil(Some(chunk))))
}

fn concat<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    let lists = (0..call.arguments.len()).map(|index| call.items(index));
    let lists = lists.collect::<Result<Vec<_>, _>>()?;
    let is_empty = lists.iter().all(|list| list.is_empty());
    call.list(
        if is_empty { ListType::Nil } else { ListType::Any },
        lists.into_iter().flatten().copied(),
    )
}

fn sort_alpha<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    let list = if call.any(0).is_nil() { "<nil>".into() } else { call.any(0) };
    let mut items = as_strings(call.arena, list)?;
    items.sort_by_key(|item| item.as_bytes());
    call.list(ListType::Strings, items)
}
