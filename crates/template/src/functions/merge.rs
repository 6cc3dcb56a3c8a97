//! Merging maps as mergo does, and copying values.

use value::{Arena, CallError, Data, Map, MapType, Value};

use super::dicts::as_plain_map;
use super::types::Walk;
use crate::function::Param::{Any, Map as Dict};
use crate::function::{Call, Function, Outcome};

pub static FUNCTIONS: &[Function] = &[
    Function::new("merge", &[Dict], |call| merge(call, false)).variadic(Dict),
    Function::new("mustMerge", &[Dict], |call| merge(call, false)).variadic(Dict),
    Function::new("mergeOverwrite", &[Dict], |call| merge(call, true)).variadic(Dict),
    Function::new("mustMergeOverwrite", &[Dict], |call| merge(call, true)).variadic(Dict),
    Function::new("deepCopy", &[Any], deep_copy),
    Function::new("mustDeepCopy", &[Any], deep_copy),
];

fn merge<'a>(call: &Call<'a, '_>, overwrite: bool) -> Outcome<'a> {
    let mut merger = Merger { overwrite, walk: Walk::default() };
    let mut target = call.map(0);
    let sources = call.arguments[1..].iter().filter_map(|source| source.as_map());
    for source in sources.filter(|source| source.map_type != MapType::Nil) {
        if target.map_type == MapType::Nil {
            target = Map::new(call.arena);
        }
        merger.merge(target, source, 0)?;
    }
    Ok(if std::ptr::eq(target, call.map(0)) { as_plain_map(call, 0) } else { target.into() })
}

struct Merger {
    overwrite: bool,
    walk: Walk,
}

impl Merger {
    fn merge<'a>(
        &mut self,
        target: &Map<'a>,
        source: &Map<'a>,
        depth: usize,
    ) -> Result<(), CallError> {
        if target.is(source) || target.map_type == MapType::Nil {
            return Ok(());
        }
        self.walk.enter(depth, source.len())?;
        for (key, new) in source.iter() {
            let old = target.get(key).unwrap_or(Value::NIL);
            let replaces = match (old.data, new.data) {
                (_, Data::Missing | Data::Nil) => self.overwrite,
                (Data::Map(old), Data::Map(new)) => {
                    self.merge(old, new, depth + 1)?;
                    old.is_empty()
                }
                _ => self.overwrite || !old.is_true(),
            };
            if !replaces {
                continue;
            }
            if target.map_type == MapType::Strings && new.as_bytes().is_none() {
                return Err(CallError::Argument(format!(
                    "a map of strings cannot hold {}",
                    new.type_name()
                )));
            }
            target.insert(key, new);
        }
        Ok(())
    }
}

fn deep_copy<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    if call.any(0).is_nil() {
        return Err(CallError::argument("cannot copy nil"));
    }
    copy(call.arena, call.any(0), &mut Walk::default(), 0)
}

fn copy<'a>(arena: &'a Arena, value: Value<'a>, walk: &mut Walk, depth: usize) -> Outcome<'a> {
    let is_collection = |item: &Value| matches!(item.data, Data::List(..) | Data::Map(_));
    let data = match value.data {
        // Lists never change, so only one that leads to a map needs a copy.
        Data::List(items, list_type) if items.iter().any(is_collection) => {
            walk.enter(depth, items.len())?;
            let items = arena.alloc_slice_copy(items);
            for item in items.iter_mut() {
                *item = copy(arena, *item, walk, depth + 1)?;
            }
            Data::List(items, list_type)
        }
        Data::Map(map) => {
            walk.enter(depth, map.len())?;
            let twin = Map::of(arena, map.map_type, map.origin, map.iter());
            for (key, inner) in map.iter().filter(|entry| is_collection(&entry.1)) {
                twin.insert(key, copy(arena, inner, walk, depth + 1)?);
            }
            Data::Map(twin)
        }
        data => data,
    };
    Ok(Value { data, ..value })
}
