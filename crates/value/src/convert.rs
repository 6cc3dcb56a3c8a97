//! Values from parsed YAML and JSON. Every number becomes a `float64`, as in Helm.

use yaml::{Kind, Node};

use super::{Arena, Cause, Data, ListType, Map, MapType, Origin, Setting, Step, Value, Written};

pub fn from_yaml<'a>(arena: &'a Arena, node: Node) -> Value<'a> {
    let text = |text: &str| &*arena.alloc_slice_copy(text.as_bytes());
    match node.kind() {
        Kind::String => text(node.text()).into(),
        Kind::List => {
            Value::list(arena, ListType::Any, node.items().map(|item| from_yaml(arena, item)))
        }
        Kind::Map => {
            let entries = node.entries().map(|(key, value)| (text(key), from_yaml(arena, value)));
            Map::of(arena, MapType::Any, None, entries).into()
        }
        kind => number_or_flag(kind),
    }
}

fn number_or_flag<'a>(kind: Kind) -> Value<'a> {
    match kind {
        Kind::Bool(value) => value.into(),
        Kind::Int(number) => (number as f64).into(),
        Kind::Float(number) => number.into(),
        _ => Value::NIL,
    }
}

pub fn from_json<'a>(arena: &'a Arena, json: &serde_json::Value) -> Value<'a> {
    use serde_json::Value as Json;
    match json {
        Json::Null => Value::NIL,
        Json::Bool(value) => (*value).into(),
        Json::Number(number) => number.as_f64().unwrap_or_default().into(),
        Json::String(text) => Value::copied(arena, text),
        Json::Array(items) => {
            Value::list(arena, ListType::Any, items.iter().map(|item| from_json(arena, item)))
        }
        Json::Object(entries) => {
            let entries = entries.iter().map(|(key, value)| {
                (&*arena.alloc_slice_copy(key.as_bytes()), from_json(arena, value))
            });
            Map::of(arena, MapType::Any, None, entries).into()
        }
    }
}

/// Turns one source of settings into values that know their name and their place in it.
#[derive(Clone, Copy)]
pub struct Importer<'a> {
    pub arena: &'a Arena,
    pub written: &'a Written<'a>,
}

impl<'a> Importer<'a> {
    pub fn origin(
        self,
        parent: Option<(&'a Origin<'a>, Step<'a>)>,
        node: Option<Node<'a>>,
    ) -> &'a Origin<'a> {
        Origin::new(
            self.arena,
            Cause::Setting(Setting { parent, written: Some((self.written, node)) }),
        )
    }

    pub fn yaml(self, parent: Option<(&'a Origin<'a>, Step<'a>)>, node: Node<'a>) -> Value<'a> {
        let origin = self.origin(parent, Some(node));
        let value = match node.kind() {
            Kind::String => node.text().into(),
            Kind::List => {
                let items = node
                    .items()
                    .enumerate()
                    .map(|(index, item)| self.yaml(Some((origin, Step::Index(index))), item));
                Value::list(self.arena, ListType::Any, items)
            }
            Kind::Map => Map::deferred(self.arena, origin).into(),
            kind => number_or_flag(kind),
        };
        value.with_origin(Some(origin))
    }
}

/// The content of a `[]byte`.
pub fn bytes_of(items: &[Value]) -> Vec<u8> {
    let byte = |item: &Value| if let Data::Int(byte, _) = item.data { byte as u8 } else { 0 };
    items.iter().map(byte).collect()
}
