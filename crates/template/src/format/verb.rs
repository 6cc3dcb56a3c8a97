//! One verb, such as `%-8.3q`, applied to one value.

use std::io::Write;

use go::text;
use value::limits::LimitError;
use value::{Data, IntType, ListType, Map, MapType, Struct, Value, limits};

use super::integer_name;

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Verb {
    pub letter: char,
    pub width: usize,
    pub precision: Option<usize>,
    pub plus: bool,
    pub minus: bool,
    pub sharp: bool,
    pub space: bool,
    pub zero: bool,
    /// `%#v`
    pub go_syntax: bool,
    /// `%+v`
    pub field_names: bool,
}

type Written = Result<(), LimitError>;

impl Verb {
    pub fn new(letter: char) -> Self {
        Self { letter, ..Self::default() }
    }

    pub fn write(mut self, value: Value, out: &mut Vec<u8>) -> Written {
        if self.letter == 'v' {
            self.go_syntax = std::mem::take(&mut self.sharp);
            self.field_names = std::mem::take(&mut self.plus);
        }
        match self.letter {
            'T' if value.is_nil() => self.pad(b"<nil>", out),
            'T' => self.pad(self.cut(value.type_name().as_bytes()), out),
            'v' if value.is_nil() => self.pad(b"<nil>", out),
            letter if value.is_nil() => drop(write!(out, "%!{letter}(<nil>)")),
            'p' | 'w' => self.mismatch(value, 0, out)?,
            _ => self.value(value, 0, out)?,
        }
        Ok(())
    }

    fn value(self, value: Value, depth: usize, out: &mut Vec<u8>) -> Written {
        limits::check_depth(depth)?;
        limits::check_bytes(out.len())?;
        let takes_text = matches!(self.letter, 'v' | 's' | 'q' | 'x' | 'X');
        let uses_name = takes_text && !self.go_syntax;
        let mut fits = true;
        match value.data {
            Data::Missing | Data::Nil if self.go_syntax => out.extend(b"interface {}(nil)"),
            Data::Missing | Data::Nil => out.extend(b"<nil>"),
            Data::Bool(flag) if matches!(self.letter, 'v' | 't') => {
                self.pad(if flag { b"true" } else { b"false" }, out);
            }
            Data::Int(number, int_type) => match integer_name(number, int_type) {
                Some(name) if uses_name => self.string(name.as_bytes(), out),
                _ => fits = self.integer(number, int_type, out),
            },
            Data::Float(number) => fits = self.float(number, out),
            Data::Str(text) if takes_text => self.string(text, out),
            Data::Bool(_) | Data::Str(_) => fits = false,
            Data::List(items, ListType::Bytes) if takes_text && self.letter != 'v' => {
                self.string(&value::bytes_of(items), out);
            }
            _ if self.go_syntax && value.is_null() => {
                drop(write!(out, "{}(nil)", value.type_name()))
            }
            Data::List(items, _) => self.list(value.type_name(), items, depth, out)?,
            Data::Map(map) => self.map(map, depth, out)?,
            Data::Struct(Struct { text: Some(text), .. }) if uses_name => self.string(text, out),
            Data::Struct(object) => self.fields(object, depth, out)?,
        }
        if fits { Ok(()) } else { self.mismatch(value, depth, out) }
    }

    fn mismatch(self, value: Value, depth: usize, out: &mut Vec<u8>) -> Written {
        let _ = write!(out, "%!{}({}=", self.letter, value.type_name());
        let as_value = Self { letter: 'v', ..self };
        match value.data {
            // Go calls no `String` method while it reports an error.
            Data::Int(number, int_type) => drop(as_value.integer(number, int_type, out)),
            _ => as_value.value(value, depth, out)?,
        }
        out.push(b')');
        Ok(())
    }

    fn separate(self, index: usize, out: &mut Vec<u8>) {
        if index > 0 {
            out.extend_from_slice(if self.go_syntax { b", " } else { b" " });
        }
    }

    fn list(self, type_name: &str, items: &[Value], depth: usize, out: &mut Vec<u8>) -> Written {
        let _ = if self.go_syntax { write!(out, "{type_name}{{") } else { write!(out, "[") };
        for (index, item) in items.iter().enumerate() {
            self.separate(index, out);
            self.value(*item, depth + 1, out)?;
        }
        out.push(if self.go_syntax { b'}' } else { b']' });
        Ok(())
    }

    fn map(self, map: &Map, depth: usize, out: &mut Vec<u8>) -> Written {
        let type_name = map.map_type.name();
        let _ = if self.go_syntax { write!(out, "{type_name}{{") } else { write!(out, "map[") };
        for (index, (key, value)) in map.iter().enumerate() {
            self.separate(index, out);
            self.value(key.into(), depth + 1, out)?;
            out.push(b':');
            match value.as_bytes() {
                Some(content) if map.map_type == MapType::Files => {
                    self.file(content, depth + 1, out)?
                }
                _ => self.value(value, depth + 1, out)?,
            }
        }
        out.push(if self.go_syntax { b'}' } else { b']' });
        Ok(())
    }

    /// A file's `[]byte`. A chart that prints its whole dot by mistake prints megabytes of these.
    fn file(self, content: &[u8], depth: usize, out: &mut Vec<u8>) -> Written {
        if matches!(self.letter, 's' | 'q' | 'x' | 'X') {
            self.string(content, out);
        } else if self == Self::new('v') {
            out.push(b'[');
            for &byte in content {
                let digits = [b'0' + byte / 100, b'0' + byte / 10 % 10, b'0' + byte % 10, b' '];
                out.extend_from_slice(&digits[usize::from(byte < 100) + usize::from(byte < 10)..]);
            }
            out.pop_if(|last| *last == b' ');
            out.push(b']');
        } else {
            let byte = |byte: &u8| Value::new(Data::Int((*byte).into(), IntType::Uint8));
            self.list("[]uint8", &content.iter().map(byte).collect::<Vec<_>>(), depth, out)?;
        }
        Ok(())
    }

    fn fields(self, object: &Struct, depth: usize, out: &mut Vec<u8>) -> Written {
        if object.type_name.starts_with('*') {
            out.push(b'&');
        }
        if self.go_syntax {
            out.extend(object.type_name.trim_start_matches('*').bytes());
        }
        out.push(b'{');
        let shown = object.fields.iter().filter(|field| field.name != Struct::MARSHALLED);
        for (index, field) in shown.enumerate() {
            self.separate(index, out);
            if self.go_syntax || self.field_names {
                let _ = write!(out, "{}:", field.name);
            }
            self.value(field.value, depth + 1, out)?;
        }
        out.push(b'}');
        Ok(())
    }

    fn string(self, content: &[u8], out: &mut Vec<u8>) {
        match self.letter {
            'x' | 'X' => self.hexadecimal(content, out),
            'q' => self.quoted(self.cut(content), out),
            _ if self.go_syntax => self.quoted(self.cut(content), out),
            _ => self.pad(self.cut(content), out),
        }
    }

    /// As many characters as the precision allows.
    fn cut(self, content: &[u8]) -> &[u8] {
        let Some(count) = self.precision else { return content };
        &content[..text::characters(content).take(count).map(|(_, bytes)| bytes.len()).sum()]
    }

    fn quoted(self, content: &[u8], out: &mut Vec<u8>) {
        let breaks_backquotes =
            |c: char| c == '`' || c == '\u{feff}' || c.is_ascii_control() && c != '\t';
        if self.sharp && str::from_utf8(content).is_ok_and(|text| !text.contains(breaks_backquotes))
        {
            return self.pad(&[b"`", content, b"`"].concat(), out);
        }
        let mut quoted = Vec::with_capacity(content.len() + 2);
        text::write_quoted(&mut quoted, content, b'"', self.plus);
        self.pad(&quoted, out);
    }

    fn hexadecimal(self, content: &[u8], out: &mut Vec<u8>) {
        let mut digits = Vec::new();
        for (index, byte) in content.iter().take(self.precision.unwrap_or(usize::MAX)).enumerate() {
            if self.space && index > 0 {
                digits.push(b' ');
            }
            let prefix = if self.sharp && (self.space || index == 0) { "0x" } else { "" };
            let _ = write!(digits, "{prefix}{byte:02x}");
        }
        if self.letter == 'X' {
            digits.make_ascii_uppercase();
        }
        self.pad(&digits, out);
    }

    pub(super) fn pad(self, content: &[u8], out: &mut Vec<u8>) {
        let missing = self.width - text::runes(content).take(self.width).count();
        if !self.minus {
            out.resize(out.len() + missing, if self.zero { b'0' } else { b' ' });
        }
        out.extend_from_slice(content);
        if self.minus {
            out.resize(out.len() + missing, b' ');
        }
    }
}
