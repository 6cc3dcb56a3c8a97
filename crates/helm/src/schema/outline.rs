//! The parts of the values that a schema speaks of. Many describe only a few, and only their types.

use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashMap, FxHasher};
use serde_json::Value as Json;
use value::{Data, Map, Value};

use super::to_json;

/// The keywords that look at no more than a value's type and its entries.
const PLAIN: [&str; 8] =
    ["$schema", "title", "description", "default", "form", "type", "required", "properties"];

/// The hashes of the defaults that nothing was merged into. They hold for one loaded chart.
#[derive(Default)]
pub struct DefaultHashes(FxHashMap<(usize, u64), u64>);

pub enum Outline {
    Whole,
    /// Only that the entry is there.
    Presence,
    /// Its type, and these entries.
    Entries(Vec<(String, Outline)>),
}

impl Outline {
    pub fn of(schema: &Json) -> Self {
        if !schema.as_object().is_some_and(|it| it.keys().all(|key| PLAIN.contains(&&**key))) {
            return Self::Whole;
        }
        let required = schema["required"].as_array().into_iter().flatten().filter_map(Json::as_str);
        let required = required.map(|key| (key.to_owned(), Self::Presence));
        let properties = schema["properties"].as_object().into_iter().flatten();
        let properties = properties.map(|(key, part)| (key.clone(), Self::of(part)));
        Self::Entries(required.chain(properties).collect())
    }

    /// The values, without the entries that the schema says nothing of.
    pub fn cut(&self, value: Value) -> Json {
        match (self, value.as_map()) {
            (Self::Presence, _) => Json::Null,
            (Self::Entries(entries), Some(map)) => {
                let entries = entries.iter();
                entries.filter_map(|(key, part)| Some((key, part.cut(map.get(key)?)))).collect()
            }
            _ => to_json(value),
        }
    }

    /// Values that give one hash all pass the schema, or all fail it.
    pub fn hash(&self, value: Value, known: &mut DefaultHashes) -> u64 {
        let Some(source) = value.as_map().and_then(Map::source_hash) else {
            return self.hash_content(value, known);
        };
        let key = (std::ptr::from_ref(self).addr(), source);
        known.0.get(&key).copied().unwrap_or_else(|| {
            let hash = self.hash_content(value, known);
            *known.0.entry(key).or_insert(hash)
        })
    }

    fn hash_content(&self, value: Value, known: &mut DefaultHashes) -> u64 {
        let hasher = &mut FxHasher::with_seed(1);
        std::mem::discriminant(&value.data).hash(hasher);
        match (self, value.data) {
            (Self::Entries(entries), Data::Map(map)) => {
                for (key, part) in entries {
                    map.get(key).map(|entry| part.hash(entry, known)).hash(hasher);
                }
            }
            (Self::Entries(_), Data::Float(_)) => to_json(value).is_i64().hash(hasher),
            (Self::Entries(_) | Self::Presence, _) => {}
            (Self::Whole, Data::Missing | Data::Nil | Data::Struct(_)) => {}
            (Self::Whole, Data::Bool(flag)) => flag.hash(hasher),
            (Self::Whole, Data::Int(number, _)) => number.hash(hasher),
            (Self::Whole, Data::Float(number)) => number.to_bits().hash(hasher),
            (Self::Whole, Data::Str(text)) => text.hash(hasher),
            (Self::Whole, Data::List(items, _)) => {
                items.iter().for_each(|&item| self.hash(item, known).hash(hasher));
            }
            (Self::Whole, Data::Map(map)) => {
                map.iter().for_each(|(key, entry)| (key, self.hash(entry, known)).hash(hasher));
            }
        }
        hasher.finish()
    }
}

#[test]
fn only_what_the_schema_speaks_of_tells_values_apart() {
    use serde_json::json;

    let outline = Outline::of(&json!({
        "required": ["name"],
        "properties": {"port": {"type": "integer"}, "mode": {"enum": ["a", "b"]}},
    }));
    let hash = |values: Json| {
        outline.hash(value::from_json(&value::Arena::new(), &values), &mut DefaultHashes::default())
    };
    let usual = hash(json!({"name": "x", "port": 80, "mode": "a"}));
    assert_eq!(usual, hash(json!({"name": "y", "port": 81, "mode": "a", "other": 1})));
    for other in [
        json!({"port": 80, "mode": "a"}),
        json!({"name": "x", "port": "80", "mode": "a"}),
        json!({"name": "x", "port": 0.5, "mode": "a"}),
        json!({"name": "x", "port": 80, "mode": "c"}),
    ] {
        assert_ne!(usual, hash(other));
    }
}
