//! What scalars, tags and keys mean, once a document has become JSON.

use base64::Engine;
use rustc_hash::FxHashMap;
use source::Extent;

use super::document::{Child, Digest, Id, Kind};
use super::parser::{Parser, Result};

/// Up to this many keys, comparing them all is faster than hashing them.
const SMALL_MAP: usize = 48;

/// The type that text has when it is written without quotes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Plain {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    String,
}

pub fn resolve_plain(text: &str) -> Plain {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Plain::Null,
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => {
            Plain::Bool(true)
        }
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False" | "FALSE" => {
            Plain::Bool(false)
        }
        _ if text.starts_with(|c| matches!(c, '0'..='9' | '+' | '-' | '.')) => {
            number(text).unwrap_or(Plain::String)
        }
        _ => Plain::String,
    }
}

fn number(text: &str) -> Option<Plain> {
    match text {
        ".nan" | ".NaN" | ".NAN" => return Some(Plain::Float(f64::NAN)),
        ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => {
            return Some(Plain::Float(f64::INFINITY));
        }
        "-.inf" | "-.Inf" | "-.INF" => return Some(Plain::Float(f64::NEG_INFINITY)),
        _ if text.starts_with('.') => return go::number::parse_float(text).map(Plain::Float),
        _ if text.contains('_') => {
            return integer_or_float(&text.replace('_', ""));
        }
        _ => {}
    }
    integer_or_float(text)
}

fn integer_or_float(text: &str) -> Option<Plain> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0', _, ..] => (8, &unsigned[1..]),
        _ => (10, unsigned),
    };
    if let Some(magnitude) =
        u64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))
    {
        let signed =
            if text.starts_with('-') { -i128::from(magnitude) } else { i128::from(magnitude) };
        return Some(i64::try_from(signed).map_or(Plain::Float(signed as f64), Plain::Int));
    }
    // Rust also reads `inf` and `nan`, which are not finite.
    text.parse().ok().filter(|number: &f64| number.is_finite()).map(Plain::Float)
}

/// Whether it is plain to see that a map has no `<<`, and no key twice.
pub(super) fn has_simple_keys(entries: &[Child]) -> bool {
    let is_new = |(index, entry): (usize, &Child)| {
        entries[..index].iter().all(|earlier| earlier.digest != entry.digest)
    };
    entries.len() <= SMALL_MAP
        && entries.iter().all(|entry| entry.digest != Digest::of("<<"))
        && entries.iter().enumerate().all(is_new)
}

impl Parser<'_> {
    fn start_of(&mut self, id: Id) -> usize {
        self.stored(id).extent.start as usize
    }

    fn set_text(&mut self, id: Id, text: &str) {
        let start = self.decoded_end();
        self.decoded.push_str(text);
        let content = Extent::new(start..self.decoded_end());
        let node = self.stored(id);
        (node.kind, node.content) = (Kind::String, content);
    }

    /// Types a plain scalar.
    pub(super) fn resolve(&mut self, id: Id) -> Result<Id> {
        let kind = match resolve_plain(self.content(id)) {
            Plain::Null => Kind::Null,
            Plain::Bool(value) => Kind::Bool(value),
            Plain::Int(number) => Kind::Int(number),
            Plain::Float(number) if number.is_finite() => Kind::Float(number),
            Plain::Float(_) => {
                let start = self.start_of(id);
                return Err(self.error_at(
                    start,
                    format!("`{}` is a number that JSON cannot hold", self.content(id)),
                ));
            }
            Plain::String => Kind::String,
        };
        let node = self.stored(id);
        (node.kind, node.plain) = (kind, true);
        Ok(id)
    }

    pub(super) fn apply_tag(&mut self, tag: &str, id: Id) -> Result<()> {
        if matches!(self.stored(id).kind, Kind::List | Kind::Map) {
            return Ok(());
        }
        let long = || tag.strip_prefix("!<tag:yaml.org,2002:")?.strip_suffix('>');
        let name = tag.strip_prefix("!!").or_else(long).unwrap_or_default();
        let fits = match name {
            "null" | "bool" | "int" | "float" => {
                self.resolve(id)?;
                matches!(
                    (name, self.stored(id).kind),
                    ("null", Kind::Null)
                        | ("bool", Kind::Bool(_))
                        | ("int" | "float", Kind::Int(_))
                        | ("float", Kind::Float(_))
                )
            }
            "binary" => {
                let encoded = self.content(id).replace(['\r', '\n'], "");
                let bytes = base64::engine::general_purpose::STANDARD.decode(encoded);
                bytes.map(|bytes| self.set_text(id, &String::from_utf8_lossy(&bytes))).is_ok()
            }
            _ => {
                let node = self.stored(id);
                // Of all tags, only this one leaves `<<` its meaning.
                (node.kind, node.plain) = (Kind::String, name == "merge");
                true
            }
        };
        let start = self.start_of(id);
        if fits {
            Ok(())
        } else {
            Err(self.error_at(start, format!("this value cannot be read as `{tag}`")))
        }
    }

    /// Adds an entry to the open map. JSON's keys are strings, so `on` becomes `"true"`.
    pub(super) fn push_entry(&mut self, key: Id, value: Id) -> Result<()> {
        let start = self.start_of(key);
        match self.stored(key).kind {
            Kind::String => {}
            Kind::Bool(value) => self.set_text(key, &value.to_string()),
            Kind::Int(number) => self.set_text(key, &number.to_string()),
            Kind::Float(number) => self.set_text(key, &go::number::narrowed(number)),
            Kind::Null | Kind::Absent => return Err(self.error_at(start, "a key cannot be null")),
            Kind::List | Kind::Map => {
                return Err(self.error_at(start, "a key cannot be a map or a list"));
            }
        }
        self.stored(value).key = Some(key);
        self.pending.push(value);
        Ok(())
    }

    pub(super) fn key_of(&self, value: Id) -> &str {
        self.document.nodes[value as usize].key.map_or("", |key| self.content(key))
    }

    fn is_merge(&self, value: Id) -> bool {
        let nodes = &self.document.nodes;
        nodes[value as usize]
            .key
            .is_some_and(|key| nodes[key as usize].plain && self.content(key) == "<<")
    }

    /// Expands `<<` among the open map's entries, and leaves each key once.
    pub(super) fn settle_keys(&mut self, first: usize) -> Result<()> {
        let mut entries = Vec::new();
        for value in self.pending.split_off(first) {
            if self.is_merge(value) {
                entries.extend(self.merged(value)?.into_iter().map(|entry| (entry, false)));
            } else {
                entries.push((value, true));
            }
        }
        let mut places: FxHashMap<&str, usize> = FxHashMap::default();
        let (mut kept, mut duplicates) = (Vec::new(), Vec::new());
        for (value, is_written) in entries {
            let place = *places.entry(self.key_of(value)).or_insert(kept.len());
            if place == kept.len() {
                kept.push((value, is_written));
            } else if let (lost, true) = std::mem::replace(&mut kept[place], (value, is_written))
                && is_written
            {
                duplicates.push((lost, value));
            }
        }
        self.document.duplicates.extend(duplicates);
        self.pending.extend(kept.into_iter().map(|(value, _)| value));
        Ok(())
    }

    /// Copies of the entries that `<<` brings, the winning ones last.
    fn merged(&mut self, value: Id) -> Result<Vec<Id>> {
        let node = *self.stored(value);
        let maps = match node.kind {
            Kind::List => {
                self.document.children[node.content.range()].iter().map(|it| it.id).collect()
            }
            _ => vec![value],
        };
        let mut entries = Vec::new();
        for map in maps.into_iter().rev() {
            let map = *self.stored(map);
            if map.kind != Kind::Map {
                return Err(
                    self.error_at(node.extent.start as usize, "`<<` needs a map or a list of maps")
                );
            }
            for index in map.content.range() {
                let entry = *self.stored(self.document.children[index].id);
                entries.push(self.store(entry));
            }
        }
        Ok(entries)
    }
}
