//! TOML as BurntSushi/toml writes it.

use std::io::Write;

use go::{duration, number};

use crate::encode::EncodeError;
use crate::{Data, IntType, Struct, Value, limits};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TomlStyle {
    /// Version 1.5 of the library, in Helm 3, writes a million as `1000000.0`.
    Decimal,
    /// Version 1.6, in Helm 4, writes it as `1e+06`.
    Exponent,
}

/// An error's text is the library's own, as `toToml` prints it in place of the result.
pub fn toml(value: Value, style: TomlStyle) -> Result<Vec<u8>, EncodeError> {
    let mut writer = Writer { out: Vec::new(), style, path: Vec::new() };
    writer.entry(value)?;
    Ok(writer.out)
}

type Entry<'a> = (&'a [u8], Value<'a>);

struct Writer<'a> {
    out: Vec<u8>,
    style: TomlStyle,
    path: Vec<&'a [u8]>,
}

fn is_table(value: Value) -> bool {
    match value.data {
        Data::Map(_) => !value.is_null(),
        Data::Struct(object) => object.field(Struct::MARSHALLED).is_none(),
        _ => false,
    }
}

fn as_tables<'a>(value: Value<'a>) -> Option<&'a [Value<'a>]> {
    value.as_list().filter(|items| !items.is_empty() && items.iter().copied().all(is_table))
}

/// A table's entries, those that are tables themselves last.
fn entries(table: Value) -> Vec<Entry> {
    let mut entries: Vec<Entry> = match table.data {
        Data::Map(map) => map.iter().collect(),
        Data::Struct(object) => {
            object.fields.iter().map(|field| (field.name.as_bytes(), field.value)).collect()
        }
        _ => Vec::new(),
    };
    entries.sort_by_key(|(_, value)| is_table(*value) || as_tables(*value).is_some());
    entries
}

impl<'a> Writer<'a> {
    /// Writes the value at `path`.
    fn entry(&mut self, value: Value<'a>) -> Result<(), EncodeError> {
        limits::check_depth(self.path.len())?;
        if is_table(value) {
            if self.path.len() == 1 {
                self.blank_line();
            }
            self.header("[", "]");
            return self.table(value);
        }
        if let Some(tables) = as_tables(value) {
            if self.path.is_empty() {
                return Err(EncodeError::TomlWithoutTable);
            }
            return tables.iter().try_for_each(|table| {
                self.blank_line();
                self.header("[[", "]]");
                self.table(*table)
            });
        }
        let Some(&key) = self.path.last() else {
            return if value.as_map().is_some() { Ok(()) } else { self.inline(value, 0) };
        };
        self.indent();
        self.assignment((key, value), 0)?;
        self.out.push(b'\n');
        Ok(())
    }

    fn table(&mut self, table: Value<'a>) -> Result<(), EncodeError> {
        limits::check_bytes(self.out.len())?;
        for (key, value) in entries(table).into_iter().filter(|entry| !entry.1.is_null()) {
            self.path.push(key);
            self.entry(value)?;
            self.path.pop();
        }
        Ok(())
    }

    fn blank_line(&mut self) {
        if !self.out.is_empty() {
            self.out.push(b'\n');
        }
    }

    fn indent(&mut self) {
        self.out.resize(self.out.len() + 2 * self.path.len().saturating_sub(1), b' ');
    }

    fn header(&mut self, open: &str, close: &str) {
        if self.path.is_empty() {
            return;
        }
        self.indent();
        for index in 0..self.path.len() {
            self.out.extend(if index == 0 { open } else { "." }.bytes());
            self.key(self.path[index]);
        }
        let _ = writeln!(self.out, "{close}");
    }

    fn key(&mut self, key: &[u8]) {
        let is_bare = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-".contains(byte);
        if !key.is_empty() && key.iter().all(is_bare) {
            self.out.extend_from_slice(key);
        } else {
            self.string(key);
        }
    }

    fn assignment(&mut self, (key, value): Entry<'a>, depth: usize) -> Result<(), EncodeError> {
        self.key(key);
        self.out.extend(b" = ");
        self.inline(value, depth)
    }

    fn inline(&mut self, value: Value<'a>, depth: usize) -> Result<(), EncodeError> {
        limits::check_depth(depth)?;
        limits::check_bytes(self.out.len())?;
        match value.data {
            Data::Missing | Data::Nil => {}
            Data::Bool(flag) => drop(write!(self.out, "{flag}")),
            Data::Int(number, IntType::Duration) => self.string(duration::format(number).as_ref()),
            Data::Int(number, int_type) => {
                super::json::write_integer(&mut self.out, number, int_type)
            }
            Data::Float(number) => self.float(number),
            Data::Str(content) => self.string(content),
            Data::List(items, _) => {
                self.out.push(b'[');
                for (index, item) in items.iter().enumerate() {
                    if item.is_null() {
                        return Err(EncodeError::NilInTomlArray);
                    }
                    self.out.extend(if index == 0 { "" } else { ", " }.bytes());
                    self.inline(*item, depth + 1)?;
                }
                self.out.push(b']');
            }
            Data::Struct(object) if !is_table(value) => {
                let whole = object.field(Struct::MARSHALLED).and_then(Value::as_bytes);
                match object.type_name {
                    "time.Time" => self.out.extend_from_slice(whole.unwrap_or_default()),
                    _ => self.string(whole.unwrap_or_default()),
                }
            }
            Data::Map(_) | Data::Struct(_) => {
                self.out.push(b'{');
                let entries = entries(value);
                for (index, entry) in entries.iter().enumerate().filter(|(_, e)| !e.1.is_null()) {
                    self.assignment(*entry, depth + 1)?;
                    self.out.extend(if index + 1 == entries.len() { "" } else { ", " }.bytes());
                }
                self.out.push(b'}');
            }
        }
        Ok(())
    }

    fn float(&mut self, number: f64) {
        let digits = match self.style {
            _ if number.is_nan() => "nan".to_owned(),
            TomlStyle::Exponent if number.is_finite() => number::general(number, None),
            _ => number::fixed(number, None),
        };
        let point = if digits.contains(['.', 'e', 'n']) { "" } else { ".0" };
        let _ = write!(self.out, "{digits}{point}");
    }

    fn string(&mut self, content: &[u8]) {
        let out = &mut self.out;
        out.push(b'"');
        for &byte in content {
            match byte {
                b'"' | b'\\' => out.extend([b'\\', byte]),
                8..=10 | 12 | 13 => out.extend([b'\\', b"btn fr"[usize::from(byte - 8)]]),
                0..32 | 127 => drop(write!(out, "\\u{byte:04x}")),
                _ => out.push(byte),
            }
        }
        out.push(b'"');
    }
}
