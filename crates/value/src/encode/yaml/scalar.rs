//! Writing strings: plain, quoted and folded, or as a literal block.

use std::io::Write;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use go::text;

use super::style::{self, Quoting, is_break};
use super::{Writer, YamlStyle};
use crate::encode::EncodeError;

/// A line folds at the first space past this column.
const WIDTH: usize = 80;
const BINARY_WIDTH: usize = 70;

impl Writer<'_, '_> {
    /// `indent` is that of further lines. A simple key has none, and stays on one line.
    pub(super) fn string(
        &mut self,
        content: &[u8],
        indent: Option<usize>,
    ) -> Result<(), EncodeError> {
        if style::is_plain_word(content) {
            self.out.extend_from_slice(content);
            return Ok(());
        }
        let content = match (self.style, str::from_utf8(content)) {
            (YamlStyle::Compact, _) => style::through_json(content)?,
            (YamlStyle::Pretty, Ok(content)) => content.into(),
            (YamlStyle::Pretty, Err(_)) => {
                self.binary(content, indent.unwrap_or(0));
                return Ok(());
            }
        };
        match style::choose(&content, self.style) {
            Quoting::Literal => self.literal(&content, indent.unwrap_or(0)),
            quoting => self.flow(&content, quoting, indent),
        }
        Ok(())
    }

    fn binary(&mut self, content: &[u8], indent: usize) {
        self.out.extend(b"!!binary ");
        let encoded = STANDARD.encode(content);
        if encoded.len() < BINARY_WIDTH {
            return self.out.extend(encoded.bytes());
        }
        let lines = encoded.as_bytes().chunks(BINARY_WIDTH);
        self.literal(&lines.map(|line| text::lossy(line) + "\n").collect::<String>(), indent);
    }

    fn literal(&mut self, content: &str, indent: usize) {
        self.out.push(b'|');
        if content.starts_with(|first| first == ' ' || is_break(first)) {
            self.out.push(b'2');
        }
        match content.strip_suffix(is_break) {
            None => self.out.push(b'-'),
            Some(rest) if rest.is_empty() || rest.ends_with(is_break) => self.out.push(b'+'),
            Some(_) => {}
        }
        self.new_line(0);
        for line in content.split_inclusive(is_break) {
            if !line.starts_with(is_break) {
                self.new_line(indent);
            }
            self.out.extend_from_slice(line.as_bytes());
            if line.ends_with(is_break) {
                self.line_start = self.out.len();
            }
        }
    }

    fn flow(&mut self, content: &str, quoting: Quoting, indent: Option<usize>) {
        let quote: &[u8] = match quoting {
            Quoting::Single => b"'",
            Quoting::Double => b"\"",
            _ => b"",
        };
        self.out.extend_from_slice(quote);
        let fold_to = indent.filter(|_| self.style == YamlStyle::Compact);
        // go-yaml looks for a byte order mark at the start, whichever character it is writing.
        let escapes_all = content.starts_with('\u{feff}');
        let mut previous = '\0';
        for (at, character) in content.char_indices() {
            let next = content.as_bytes().get(at + 1);
            let may_fold = character == ' ' && previous != ' ' && at > 0 && next.is_some();
            match (quoting, fold_to) {
                (Quoting::Double, _) if escapes_all || needs_escape(character) => {
                    self.escape(character);
                }
                (Quoting::Double, Some(indent)) if may_fold && self.is_past_width() => {
                    self.new_line(indent);
                    self.out.extend((next == Some(&b' ')).then_some(b'\\'));
                }
                (_, Some(indent)) if may_fold && next != Some(&b' ') && self.is_past_width() => {
                    self.new_line(indent);
                }
                (Quoting::Single, _) => self.single_quoted(character, previous, indent),
                _ => text::push(&mut self.out, character),
            }
            previous = character;
        }
        self.out.extend_from_slice(quote);
    }

    fn single_quoted(&mut self, character: char, previous: char, indent: Option<usize>) {
        if is_break(previous) && !is_break(character) {
            self.new_line(indent.unwrap_or(0));
        }
        if character == '\'' {
            self.out.push(b'\'');
        }
        text::push(&mut self.out, character);
        if is_break(character) {
            self.line_start = self.out.len();
        }
    }

    fn is_past_width(&self) -> bool {
        let line = &self.out[self.line_start..];
        line.len() > WIDTH && line.iter().filter(|byte| *byte & 0xc0 != 0x80).nth(WIDTH).is_some()
    }

    fn escape(&mut self, character: char) {
        let (out, code) = (&mut self.out, u32::from(character));
        let _ = match character {
            '\0' => write!(out, "\\0"),
            '\u{7}'..='\r' => out.write_all(&[b'\\', b"abtnvfr"[code as usize - 7]]),
            '\u{1b}' => write!(out, "\\e"),
            '"' | '\\' => write!(out, "\\{character}"),
            '\u{85}' => write!(out, "\\N"),
            '\u{a0}' => write!(out, "\\_"),
            '\u{2028}' => write!(out, "\\L"),
            '\u{2029}' => write!(out, "\\P"),
            ..='\u{ff}' => write!(out, "\\x{code:02X}"),
            '\u{100}'..='\u{ffff}' => write!(out, "\\u{code:04X}"),
            _ => write!(out, "\\U{code:08X}"),
        };
    }
}

fn needs_escape(character: char) -> bool {
    matches!(character, '"' | '\\') || is_break(character) || !style::is_printable(character)
}
