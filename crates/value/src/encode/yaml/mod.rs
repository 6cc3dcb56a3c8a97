//! YAML in block style, as go-yaml writes it.

mod order;
mod scalar;
mod style;

use std::borrow::Cow;
use std::io::Write;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use go::{duration, number, text};

use super::{OnWritten, json};
use crate::encode::EncodeError;
use crate::{Data, IntType, ListType, MapType, Struct, Value, bytes_of, limits};

/// A longer key is written after `?`.
const MAX_SIMPLE_KEY: usize = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum YamlStyle {
    /// `toYaml`: through JSON, then go-yaml v2. Long lines fold, and lists are not indented.
    Compact,
    /// `toYamlPretty`: go-yaml v3.
    Pretty,
}

/// The text ends with a newline.
pub fn yaml<'a>(
    value: Value<'a>,
    style: YamlStyle,
    mark: OnWritten<'_, 'a>,
) -> Result<Vec<u8>, EncodeError> {
    let mut writer = Writer { out: Vec::with_capacity(256), line_start: 0, depth: 0, style, mark };
    writer.node(value, Slot::Root, 0)?;
    writer.new_line(0);
    Ok(writer.out)
}

/// What stands before a node.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Slot {
    Root,
    /// `-`, or the `:` of a long key. A collection starts on the same line.
    Indicator,
    /// `key:`. A collection starts on the next line.
    Key,
}

struct Entry<'a> {
    key: Cow<'a, [u8]>,
    value: Value<'a>,
}

struct Writer<'m, 'a> {
    out: Vec<u8>,
    line_start: usize,
    depth: usize,
    style: YamlStyle,
    mark: OnWritten<'m, 'a>,
}

impl<'a> Writer<'_, 'a> {
    /// `outer` is the indent of the collection that holds the node.
    fn node(&mut self, value: Value<'a>, slot: Slot, outer: usize) -> Result<(), EncodeError> {
        limits::check_bytes(self.out.len())?;
        let is_compact = self.style == YamlStyle::Compact;
        let indent = if slot == Slot::Root { 0 } else { outer + 2 };
        let entry = |(key, value): (&'a [u8], _)| Entry { key: key.into(), value };
        match value.data {
            Data::List(_, ListType::Bytes) if is_compact => {}
            Data::List(items @ [_, ..], _) => {
                let indent = if is_compact && slot == Slot::Key { outer } else { indent };
                return self.list(items, slot, indent);
            }
            Data::Map(map) if !map.is_empty() => {
                let entries = order::sorted(map.iter().map(entry), self.style);
                return self.map(&entries, map.map_type == MapType::Files, slot, indent);
            }
            Data::Struct(object) if object.field(Struct::MARSHALLED).is_none() => {
                let entries = match self.style {
                    YamlStyle::Compact => {
                        order::sorted(json::fields(object).map(entry), self.style)
                    }
                    YamlStyle::Pretty => lower_case_fields(object),
                };
                if !entries.is_empty() {
                    return self.map(&entries, false, slot, indent);
                }
            }
            _ => {}
        }
        if slot != Slot::Root {
            self.out.push(b' ');
        }
        let start = self.out.len();
        self.leaf(value, outer + 2)?;
        (self.mark)(start..self.out.len(), value, false);
        Ok(())
    }

    fn leaf(&mut self, value: Value<'a>, indent: usize) -> Result<(), EncodeError> {
        let is_compact = self.style == YamlStyle::Compact;
        match value.data {
            Data::Missing | Data::Nil => self.out.extend(b"null"),
            Data::Bool(flag) => self.out.extend_from_slice(if flag { b"true" } else { b"false" }),
            Data::Int(number, IntType::Duration) if !is_compact => {
                self.out.extend(duration::format(number).bytes());
            }
            Data::Int(number, int_type) => json::write_integer(&mut self.out, number, int_type),
            Data::Float(number) => self.float(number)?,
            Data::Str(content) => self.string(content, Some(indent))?,
            Data::List(items, ListType::Bytes) if is_compact => {
                self.string(STANDARD.encode(bytes_of(items)).as_bytes(), Some(indent))?;
            }
            _ if is_compact && value.is_null() => self.out.extend(b"null"),
            Data::List(..) => self.out.extend(b"[]"),
            Data::Map(_) => self.out.extend(b"{}"),
            Data::Struct(object) => {
                match object.field(Struct::MARSHALLED).and_then(Value::as_bytes) {
                    Some(time) if !is_compact && object.type_name == "time.Time" => {
                        self.out.extend_from_slice(time);
                    }
                    Some(whole) => self.string(whole, Some(indent))?,
                    None => self.out.extend(b"{}"),
                }
            }
        }
        Ok(())
    }

    fn float(&mut self, number: f64) -> Result<(), EncodeError> {
        // JSON writes a whole number without an exponent, and YAML then reads an integer.
        let is_integer =
            number.fract() == 0.0 && number > -(2f64.powi(63)) && number < 2f64.powi(64);
        if self.style == YamlStyle::Compact && (is_integer || !number.is_finite()) {
            return json::write_float(&mut self.out, number + 0.0);
        }
        match number {
            f64::INFINITY => self.out.extend(b".inf"),
            f64::NEG_INFINITY => self.out.extend(b"-.inf"),
            _ if number.is_nan() => self.out.extend(b".nan"),
            _ => number::write_float(&mut self.out, number),
        }
        Ok(())
    }

    fn list(&mut self, items: &[Value<'a>], slot: Slot, indent: usize) -> Result<(), EncodeError> {
        self.depth += 1;
        limits::check_depth(self.depth)?;
        for (index, item) in items.iter().enumerate() {
            self.start_entry(index, slot, indent);
            self.out.push(b'-');
            self.node(*item, Slot::Indicator, indent)?;
        }
        self.depth -= 1;
        Ok(())
    }

    fn map(
        &mut self,
        entries: &[Entry<'a>],
        holds_files: bool,
        slot: Slot,
        indent: usize,
    ) -> Result<(), EncodeError> {
        self.depth += 1;
        limits::check_depth(self.depth)?;
        for (index, entry) in entries.iter().enumerate() {
            self.start_entry(index, slot, indent);
            let slot = self.key(entry, indent)?;
            match entry.value.as_bytes() {
                Some(content) if holds_files => {
                    self.out.push(b' ');
                    let start = self.out.len();
                    self.string(STANDARD.encode(content).as_bytes(), Some(indent + 2))?;
                    (self.mark)(start..self.out.len(), entry.value, false);
                }
                _ => self.node(entry.value, slot, indent)?,
            }
        }
        self.depth -= 1;
        Ok(())
    }

    /// Writes a key and its colon.
    fn key(&mut self, entry: &Entry<'a>, indent: usize) -> Result<Slot, EncodeError> {
        let key = &*entry.key;
        let has_break = match key.is_ascii() {
            true => key.iter().any(|byte| matches!(byte, b'\n' | b'\r')),
            false => text::runes(key).any(style::is_break),
        };
        let is_simple = key.len() <= MAX_SIMPLE_KEY && !has_break;
        if !is_simple {
            if self.style == YamlStyle::Compact {
                style::check_json_key(key)?;
            }
            let _ = write!(self.out, "? ");
        }
        let start = self.out.len();
        self.string(key, (!is_simple).then_some(indent + 2))?;
        (self.mark)(start..self.out.len(), entry.value, true);
        if !is_simple {
            self.new_line(indent);
        }
        self.out.push(b':');
        Ok(if is_simple { Slot::Key } else { Slot::Indicator })
    }

    fn start_entry(&mut self, index: usize, slot: Slot, indent: usize) {
        if index == 0 && slot == Slot::Indicator {
            self.out.push(b' ');
        } else {
            self.new_line(indent);
        }
    }

    /// Ends the line, unless it is empty, and indents the next.
    fn new_line(&mut self, indent: usize) {
        if self.out.len() > self.line_start {
            self.out.push(b'\n');
            self.line_start = self.out.len();
        }
        self.out.resize(self.out.len() + indent, b' ');
    }
}

/// go-yaml v3 ignores a struct's JSON names.
fn lower_case_fields<'a>(object: &Struct<'a>) -> Vec<Entry<'a>> {
    let fields = object.fields.iter();
    fields
        .map(|field| Entry {
            key: field.name.to_lowercase().into_bytes().into(),
            value: field.value,
        })
        .collect()
}
