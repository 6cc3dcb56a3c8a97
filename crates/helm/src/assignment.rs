//! One value that a flag sets, and its way into `.Values`.

use std::borrow::Cow;
use std::fmt;

use serde_json::Value as Json;
use value::{Data, Importer, ListType, Map, MapType, Origin, Step, Value};

use super::SetKind;
use super::error::FlagError;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Key {
    Name(String),
    Index(usize),
}

/// The way from the top of `.Values` to a setting.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct KeyPath(pub Vec<Key>);

impl From<Vec<Step<'_>>> for KeyPath {
    fn from(steps: Vec<Step>) -> Self {
        let key = |step| match step {
            Step::Key(name) => Key::Name(String::from_utf8_lossy(name).into_owned()),
            Step::Index(index) => Key::Index(index),
        };
        Self(steps.into_iter().map(key).collect())
    }
}

impl KeyPath {
    pub fn of_names<'n>(names: impl IntoIterator<Item = &'n str>) -> Self {
        Self(names.into_iter().map(|name| Key::Name(name.to_owned())).collect())
    }
}

/// As `--set` reads it.
impl fmt::Display for KeyPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (position, key) in self.0.iter().enumerate() {
            match key {
                Key::Name(name) => write!(
                    f,
                    "{}{}",
                    if position == 0 { "" } else { "." },
                    escape(name, &['.', ',', '=', '[', '{', '\\'])
                )?,
                Key::Index(index) => write!(f, "[{index}]")?,
            }
        }
        Ok(())
    }
}

pub fn escape<'t>(text: &'t str, special: &[char]) -> Cow<'t, str> {
    if !text.contains(special) {
        return text.into();
    }
    text.chars().flat_map(|c| special.contains(&c).then_some('\\').into_iter().chain([c])).collect()
}

#[derive(Clone, Debug, PartialEq)]
pub struct Assignment {
    /// Numbers of `--set-json` become `float64`, and those of `--set` become `int64`.
    pub kind: SetKind,
    pub path: KeyPath,
    pub value: Json,
}

type Parent<'a> = Option<(&'a Origin<'a>, Step<'a>)>;

impl Assignment {
    pub fn apply<'a>(
        &'a self,
        values: &'a Map<'a>,
        importer: Importer<'a>,
    ) -> Result<(), FlagError> {
        self.put(Some(values.into()), &self.path.0, None, importer).map(drop)
    }

    /// What stands at `parent` once the value is put at `rest` below it.
    fn put<'a>(
        &'a self,
        present: Option<Value<'a>>,
        rest: &'a [Key],
        parent: Parent<'a>,
        importer: Importer<'a>,
    ) -> Result<Value<'a>, FlagError> {
        let Some((key, rest)) = rest.split_first() else {
            return Ok(self.import(&self.value, parent, importer));
        };
        let in_list = matches!(parent, Some((_, Step::Index(_))));
        let present = present
            .filter(|value| !in_list || value.as_list().is_some() || value.as_map().is_some());
        let origin =
            present.and_then(|value| value.origin).unwrap_or_else(|| importer.origin(parent, None));
        let clash = || FlagError::Clash(self.path.clone());
        match key {
            Key::Name(name) => {
                let map = present
                    .map_or(
                        Some(Map::of(importer.arena, MapType::Any, Some(origin), [])),
                        Value::as_map,
                    )
                    .ok_or_else(clash)?;
                let name = name.as_bytes();
                map.insert(
                    name,
                    self.put(map.get(name), rest, Some((origin, Step::Key(name))), importer)?,
                );
                Ok(map.into())
            }
            &Key::Index(index) => {
                let mut items =
                    present.map_or(Some(&[][..]), Value::as_list).ok_or_else(clash)?.to_vec();
                items.resize(items.len().max(index + 1), Value::NIL);
                items[index] = self.put(
                    Some(items[index]),
                    rest,
                    Some((origin, Step::Index(index))),
                    importer,
                )?;
                Ok(Value::list(importer.arena, ListType::Any, items).with_origin(Some(origin)))
            }
        }
    }

    fn import<'a>(&self, json: &'a Json, parent: Parent<'a>, importer: Importer<'a>) -> Value<'a> {
        let origin = importer.origin(parent, None);
        let below = |step, json| self.import(json, Some((origin, step)), importer);
        let value = match json {
            Json::Null => Value::NIL,
            Json::Bool(value) => (*value).into(),
            Json::Number(number) => match number.as_i64().filter(|_| self.kind != SetKind::Json) {
                Some(integer) => Value::int64(integer),
                None => Value::new(Data::Float(number.as_f64().unwrap_or_default())),
            },
            Json::String(text) => text.as_str().into(),
            Json::Array(items) => Value::list(
                importer.arena,
                ListType::Any,
                items.iter().enumerate().map(|(index, item)| below(Step::Index(index), item)),
            ),
            Json::Object(entries) => {
                let entries = entries
                    .iter()
                    .map(|(key, value)| (key.as_bytes(), below(Step::Key(key.as_bytes()), value)));
                Map::of(importer.arena, MapType::Any, Some(origin), entries).into()
            }
        };
        value.with_origin(Some(origin))
    }
}
