//! Making, reading and changing maps.

use value::{CallError, Cause, ListType, Map, MapType, Origin, Step, Value};

use super::cast::to_text;
use crate::function::Param::{Any, Map as Dict, Str};
use crate::function::{Call, Function, Outcome};

pub static FUNCTIONS: &[Function] = &[
    Function::new("dict", &[], dict).variadic(Any),
    Function::new("get", &[Dict, Str], |call| {
        let (map, key) = (call.map(0), call.bytes(1));
        let absent = || Value::from("").with_origin(map.get_or_nil(call.arena, key).origin);
        Ok(map.get(key).unwrap_or_else(absent))
    }),
    Function::new("set", &[Dict, Str, Any], set),
    Function::new("unset", &[Dict, Str], |call| {
        call.map(0).remove(call.bytes(1));
        Ok(as_plain_map(call, 0))
    }),
    Function::new("hasKey", &[Dict, Str], |call| {
        Ok(call.map(0).get(call.bytes(1)).is_some().into())
    }),
    Function::new("pluck", &[Str], |call| {
        let maps = call.arguments[1..].iter().filter_map(|map| map.as_map());
        call.list(ListType::Any, maps.filter_map(|map| map.get(call.bytes(0))))
    })
    .variadic(Dict),
    Function::new("keys", &[], keys).variadic(Dict),
    Function::new("values", &[Dict], |call| {
        call.list(ListType::Any, call.map(0).iter().map(|(_, value)| value))
    }),
    Function::new("pick", &[Dict], |call| Ok(filtered(call, true))).variadic(Str),
    Function::new("omit", &[Dict], |call| Ok(filtered(call, false))).variadic(Str),
    Function::new("dig", &[], dig).variadic(Any),
];

fn dict<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    let mut failure = None;
    let entries = call.arguments.chunks(2).map(|pair| {
        // A chart's dot as a key is a slip, and its text holds every file as a list of numbers.
        let is_dot = pair[0].as_map().is_some_and(|map| {
            map.get("Files").is_some() && matches!(map.map_type, MapType::Values(_))
        });
        let key = if is_dot && !call.environment.fresh { "map[]".into() } else { pair[0] };
        let key = to_text(call.arena, key).map_err(|error| failure = Some(error));
        (key.unwrap_or_default(), pair.get(1).copied().unwrap_or("".into()))
    });
    let map = Map::of(call.arena, MapType::Any, None, entries);
    failure.map_or(Ok(map.into()), Err)
}

/// A map argument, as the function gives it back.
pub(super) fn as_plain_map<'a>(call: &Call<'a, '_>, index: usize) -> Value<'a> {
    let map = match call.map(index) {
        map if matches!(map.map_type, MapType::Values(_)) => {
            map.viewed_as(call.arena, MapType::Any)
        }
        map => map,
    };
    Value::from(map).with_origin(call.any(index).origin)
}

fn set<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    let map = call.map(0);
    if map.map_type == MapType::Nil {
        return Err(CallError::argument("cannot set a key in a nil map"));
    }
    map.insert(call.bytes(1), call.any(2));
    Ok(as_plain_map(call, 0))
}

/// Helm's order is random, so any is right.
fn keys<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    let entries = call.arguments.iter().filter_map(|map| map.as_map()).flat_map(Map::iter);
    let keys = entries.map(|(key, value)| {
        let origin = value.origin.map(|origin| Origin::new(call.arena, Cause::KeyOf(origin)));
        Value::from(key).with_origin(origin)
    });
    call.list(ListType::Strings, keys)
}

fn filtered<'a>(call: &Call<'a, '_>, keep_named: bool) -> Value<'a> {
    let (map, names) = (call.map(0), &call.arguments[1..]);
    let is_named = |key: &[u8]| names.iter().any(|name| name.as_bytes() == Some(key));
    let kept = map.iter().filter(|(key, _)| is_named(key) == keep_named);
    Map::of(call.arena, MapType::Any, map.origin, kept).into()
}

fn dig<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    let [path @ .., default, start] = call.arguments else { return Err(too_few()) };
    if path.is_empty() {
        return Err(too_few());
    }
    if let Some(key) = path.iter().find(|key| key.as_bytes().is_none()) {
        return Err(CallError::Argument(format!(
            "a key must be a string, but got {}",
            key.type_name()
        )));
    }
    let mut keys = path.iter().filter_map(|key| key.as_bytes());
    let mut current = *start;
    while let Some(key) = keys.next() {
        let map =
            current.as_map().filter(|map| matches!(map.map_type, MapType::Any | MapType::Nil));
        let map = map.ok_or_else(|| {
            CallError::Argument(format!(
                "expected {}, but got {}",
                MapType::Any.name(),
                current.type_name()
            ))
        })?;
        let Some(next) = map.get(key) else {
            let step = |parent, key| Origin::absent(call.arena, parent, Step::Key(key));
            let absent = keys.fold(step(map.origin, key), step);
            return Ok(default.with_origin(absent.or(default.origin)));
        };
        current = next;
    }
    Ok(current)
}

fn too_few() -> CallError {
    CallError::argument("it needs a key, a default and a map")
}
