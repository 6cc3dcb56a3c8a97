//! Writes nodes as Go does.

use value::encode::{self, YamlStyle};
use value::{Arena, ListType, Map, MapType, Value};

use super::{Data, Meaning, Node, Style, Tag};
use crate::problem::{ProblemKind, Result};

impl Node {
    /// Between braces or brackets go-yaml writes a blank as `''`, and a folded block in quotes.
    pub(crate) fn quote_in_flow(&mut self, is_in_flow: bool) {
        let is_in_flow = is_in_flow || matches!(self.span.text().first(), Some(b'{' | b'['));
        match &mut self.data {
            Data::Scalar(it) if is_in_flow && (it.text.is_empty() || it.style == Style::Folded) => {
                (it.tag, it.style) = (Tag::String, Style::Quoted);
            }
            Data::Scalar(_) => {}
            Data::List(items) => items.iter_mut().for_each(|it| it.quote_in_flow(is_in_flow)),
            Data::Map(all) => all.iter_mut().for_each(|it| it.value.quote_in_flow(is_in_flow)),
        }
    }

    fn to_value<'a>(&'a self, arena: &'a Arena) -> Value<'a> {
        match &self.data {
            Data::Scalar(scalar) => match scalar.meaning() {
                Meaning::Null => Value::NIL,
                Meaning::Bool(flag) => flag.into(),
                Meaning::Int(number) => Value::int(number),
                Meaning::Float(number) => number.into(),
                Meaning::String(std::borrow::Cow::Borrowed(text)) => text.into(),
                Meaning::String(text) => Value::copied(arena, &*text),
            },
            Data::List(items) => {
                Value::list(arena, ListType::Any, items.iter().map(|item| item.to_value(arena)))
            }
            Data::Map(entries) => {
                let entries =
                    entries.iter().map(|it| (it.key.as_bytes(), it.value.to_value(arena)));
                Map::of(arena, MapType::Any, None, entries).into()
            }
        }
    }

    /// With sorted keys, as sigs.k8s.io/yaml writes it.
    pub(crate) fn to_yaml(&self) -> Result<String> {
        let arena = Arena::new();
        encode::yaml(self.to_value(&arena), YamlStyle::Compact, &mut |_, _, _| {})
            .map(|text| String::from_utf8_lossy(&text).into_owned())
            .map_err(|error| ProblemKind::Object.at(&self.span, error.to_string()))
    }

    /// With sorted keys.
    pub(crate) fn to_json(&self) -> serde_json::Value {
        match &self.data {
            Data::Scalar(scalar) => match scalar.meaning() {
                Meaning::Null => serde_json::Value::Null,
                Meaning::Bool(flag) => flag.into(),
                Meaning::Int(number) => number.into(),
                Meaning::Float(whole) if whole == whole as i64 as f64 => (whole as i64).into(),
                Meaning::Float(number) => number.into(),
                Meaning::String(text) => text.into(),
            },
            Data::List(items) => items.iter().map(Self::to_json).collect(),
            Data::Map(entries) => {
                let mut map: serde_json::Map<_, _> =
                    entries.iter().map(|it| (it.key.clone(), it.value.to_json())).collect();
                map.sort_keys();
                map.into()
            }
        }
    }

    /// As encoding/json writes it, which escapes what HTML might misread.
    pub(crate) fn to_json_text(&self, is_indented: bool) -> String {
        let json = self.to_json();
        let text = if is_indented { format!("{json:#}") } else { json.to_string() };
        ['<', '>', '&', '\u{2028}', '\u{2029}'].into_iter().fold(text, |text, character| {
            text.replace(character, &format!("\\u{:04x}", u32::from(character)))
        })
    }
}
