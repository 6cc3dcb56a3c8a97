//! Go's `encoding/json`.

use std::io::Write;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use go::{number, text};

use super::OnWritten;
use crate::encode::EncodeError;
use crate::{Data, IntType, ListType, MapType, Struct, Value, bytes_of, limits};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JsonStyle {
    /// `toJson`
    Compact,
    /// `toRawJson`, which leaves `<`, `>` and `&` as they are.
    Raw,
    /// `toPrettyJson`
    Pretty,
}

pub fn json<'a>(
    value: Value<'a>,
    style: JsonStyle,
    mark: OnWritten<'_, 'a>,
) -> Result<Vec<u8>, EncodeError> {
    let mut writer = Writer { out: Vec::new(), style, mark };
    writer.value(value, false, 0)?;
    Ok(writer.out)
}

/// The fields of a struct that JSON holds.
pub(super) fn fields<'a>(object: &Struct<'a>) -> impl Iterator<Item = (&'a [u8], Value<'a>)> {
    object.fields.iter().filter_map(|field| Some((field.json_name?.as_bytes(), field.value)))
}

pub(super) fn write_float(out: &mut Vec<u8>, number: f64) -> Result<(), EncodeError> {
    let _ = match number.abs() {
        magnitude if !magnitude.is_finite() => return Err(EncodeError::NotFinite(number)),
        1.0..1e15 if number.fract() == 0.0 => write!(out, "{}", number as i64),
        0.0 | 1e-6..1e21 => write!(out, "{}", number::fixed(number, None)),
        1e21.. => write!(out, "{}", number::scientific(number, None)),
        _ => write!(out, "{number:e}"),
    };
    Ok(())
}

pub(super) fn write_integer(out: &mut Vec<u8>, number: i64, int_type: IntType) {
    match int_type {
        IntType::Uint64 => drop(write!(out, "{}", number as u64)),
        _ => number::write_int(out, number),
    }
}

struct Writer<'m, 'a> {
    out: Vec<u8>,
    style: JsonStyle,
    mark: OnWritten<'m, 'a>,
}

impl<'a> Writer<'_, 'a> {
    fn value(&mut self, value: Value<'a>, is_file: bool, depth: usize) -> Result<(), EncodeError> {
        limits::check_depth(depth)?;
        limits::check_bytes(self.out.len())?;
        let start = self.out.len();
        match value.data {
            Data::Missing | Data::Nil => self.out.extend(b"null"),
            _ if value.is_null() => self.out.extend(b"null"),
            Data::Bool(flag) => drop(write!(self.out, "{flag}")),
            Data::Int(number, int_type) => write_integer(&mut self.out, number, int_type),
            Data::Float(number) => write_float(&mut self.out, number)?,
            Data::Str(content) if is_file => self.string(STANDARD.encode(content).as_bytes()),
            Data::Str(content) => self.string(content),
            Data::List(items, ListType::Bytes) => {
                self.string(STANDARD.encode(bytes_of(items)).as_bytes());
            }
            Data::List([], _) => self.out.extend(b"[]"),
            Data::List(items, _) => return self.list(items, depth),
            Data::Map(map) if map.is_empty() => self.out.extend(b"{}"),
            Data::Map(map) => return self.map(map.iter(), map.map_type == MapType::Files, depth),
            Data::Struct(object) => match object.field(Struct::MARSHALLED) {
                Some(whole) => self.string(whole.as_bytes().unwrap_or_default()),
                None if fields(object).next().is_none() => self.out.extend(b"{}"),
                None => return self.map(fields(object), false, depth),
            },
        }
        (self.mark)(start..self.out.len(), value, false);
        Ok(())
    }

    fn list(&mut self, items: &[Value<'a>], depth: usize) -> Result<(), EncodeError> {
        for (index, item) in items.iter().enumerate() {
            self.out.push(if index == 0 { b'[' } else { b',' });
            self.new_line(depth + 1);
            self.value(*item, false, depth + 1)?;
        }
        self.new_line(depth);
        self.out.push(b']');
        Ok(())
    }

    fn map(
        &mut self,
        entries: impl Iterator<Item = (&'a [u8], Value<'a>)>,
        holds_files: bool,
        depth: usize,
    ) -> Result<(), EncodeError> {
        for (index, (key, value)) in entries.enumerate() {
            self.out.push(if index == 0 { b'{' } else { b',' });
            self.new_line(depth + 1);
            let start = self.out.len();
            self.string(key);
            (self.mark)(start..self.out.len(), value, true);
            self.out.extend_from_slice(if self.style == JsonStyle::Pretty { b": " } else { b":" });
            self.value(value, holds_files, depth + 1)?;
        }
        self.new_line(depth);
        self.out.push(b'}');
        Ok(())
    }

    fn new_line(&mut self, depth: usize) {
        if self.style == JsonStyle::Pretty {
            self.out.push(b'\n');
            self.out.resize(self.out.len() + 2 * depth, b' ');
        }
    }

    fn string(&mut self, content: &[u8]) {
        let out = &mut self.out;
        out.push(b'"');
        let is_plain = |byte: &&u8| matches!(byte, b' '..=b'~') && !b"\"\\<>&".contains(byte);
        let simple = content.iter().take_while(is_plain).count();
        out.extend_from_slice(&content[..simple]);
        for (character, bytes) in text::characters(&content[simple..]) {
            let _ = match character {
                '"' | '\\' => write!(out, "\\{character}"),
                '\u{8}' | '\t' | '\n' | '\u{c}' | '\r' => {
                    out.write_all(&[b'\\', b"btn fr"[usize::from(bytes[0] - 8)]])
                }
                '<' | '>' | '&' if self.style == JsonStyle::Raw => out.write_all(bytes),
                '\0'..' ' | '<' | '>' | '&' | '\u{2028}' | '\u{2029}' => {
                    write!(out, "\\u{:04x}", u32::from(character))
                }
                char::REPLACEMENT_CHARACTER if bytes.len() == 1 => out.write_all(b"\\ufffd"),
                _ => out.write_all(bytes),
            };
        }
        out.push(b'"');
    }
}
