//! The text of plain, quoted and block scalars.

use std::ops::Range;

use source::UNKNOWN;

use super::document::{Id, Kind};
use super::parser::{Parser, Result};

/// The bytes at which a plain scalar's word might end.
const MAY_END_WORD: [bool; 256] = {
    let (mut table, stops, mut index) = ([false; 256], b"\0 \t\r\n:,?[]{}\xC2\xE2", 0);
    while index < stops.len() {
        table[stops[index] as usize] = true;
        index += 1;
    }
    table
};

impl Parser<'_> {
    pub(super) fn empty(&mut self, at: usize) -> Id {
        self.add(Kind::Null, at..at, 0..0)
    }

    fn string(&mut self, written: Range<usize>, content: Range<usize>) -> Id {
        let id = self.add(Kind::String, written, content);
        if self.document.has_unknown {
            self.stored(id).unknown = self.content(id).contains(UNKNOWN);
        }
        id
    }

    /// Passes the rest of a plain scalar's line, and gives the end of its last word.
    fn plain_line(&mut self) -> usize {
        let mut end = self.at;
        loop {
            let word = self.at;
            loop {
                while !MAY_END_WORD[self.peek() as usize] {
                    self.at += 1;
                }
                let flow_sign = self.flow_depth > 0 && b",?[]{}".contains(&self.peek());
                if flow_sign || self.ends_word(self.at) || self.at_indicator(b':') {
                    break;
                }
                self.at += 1;
            }
            if self.at == word {
                return end;
            }
            end = self.at;
            self.skip_blanks();
            if self.peek() == b'#' {
                return end;
            }
        }
    }

    /// Passes line breaks and indentation, and adds what they fold into to `decoded`.
    /// Gives the first tab that indents.
    fn fold(&mut self) -> Option<(usize, usize)> {
        let first = self.take_break()?;
        let (before, mut tab) = (self.decoded.len(), None);
        if first != "\n" {
            self.decoded.push_str(first);
        }
        loop {
            while self.peek() == b' ' {
                self.at += 1;
            }
            if self.peek() == b'\t' {
                tab = tab.or(Some((self.at, self.column())));
                self.skip_blanks();
            }
            let Some(line_break) = self.take_break() else { break };
            self.decoded.push_str(line_break);
        }
        if self.decoded.len() == before {
            self.decoded.push(' ');
        }
        tab
    }

    pub(super) fn plain_scalar(&mut self, indent: Option<usize>) -> Result<Id> {
        let (start, decoded_start) = (self.at, self.decoded.len());
        let first_end = self.plain_line();
        let mut end = first_end;
        self.block_may_start = false;
        while self.break_length(self.at) > 0 {
            let kept = self.decoded.len();
            if let Some((offset, _)) = self.fold().filter(|&(_, column)| Some(column) <= indent) {
                return Err(self.error_at(offset, "a tab cannot be used to indent"));
            }
            let line = self.at;
            let outside = self.flow_depth == 0 && Some(self.column()) <= indent;
            let ends = outside || self.peek() == b'#' || self.at_document_end() || self.at_gap();
            let line_end = if ends { line } else { self.plain_line() };
            if line_end == line {
                self.decoded.truncate(kept);
                self.block_may_start = true;
                break;
            }
            self.decoded.push_str(&self.text[line..line_end]);
            end = line_end;
        }
        let mut content = start..end;
        if end > first_end {
            self.decoded.insert_str(decoded_start, &self.text[start..first_end]);
            content = self.text.len() + decoded_start..self.decoded_end();
        }
        let id = self.string(start..end, content);
        self.resolve(id)
    }

    pub(super) fn quoted_scalar(&mut self) -> Result<Id> {
        let (start, quote) = (self.at, self.peek());
        self.at += 1;
        let rest = &self.text.as_bytes()[self.at..];
        let length = rest
            .iter()
            .position(|&byte| byte == quote || matches!(byte, b'\\' | b'\n' | b'\r' | 0xC2 | 0xE2));
        if let Some(length) =
            length.filter(|&at| rest[at] == quote && rest.get(at + 1) != Some(&b'\''))
        {
            self.at += length + 1;
            return Ok(self.string(start..self.at, start + 1..self.at - 1));
        }
        let content = self.decoded_end();
        loop {
            match self.peek() {
                _ if self.at_document_end() => {
                    return Err(self.error_at(start, "this quote is never closed"));
                }
                b'\'' if quote == b'\'' && self.byte(self.at + 1) == b'\'' => {
                    self.decoded.push('\'');
                    self.at += 2;
                }
                byte if byte == quote => break,
                b'\\' if quote == b'"' => self.escape()?,
                _ if self.ends_word(self.at) => {
                    let blanks = self.at;
                    self.skip_blanks();
                    if self.ends_line(self.at) {
                        self.fold();
                    } else {
                        self.decoded.push_str(&self.text[blanks..self.at]);
                    }
                }
                _ => {
                    let character = self.text[self.at..].chars().next().unwrap_or_default();
                    self.decoded.push(character);
                    self.at += character.len_utf8();
                }
            }
        }
        self.at += 1;
        Ok(self.string(start..self.at, content..self.decoded_end()))
    }

    fn escape(&mut self) -> Result<()> {
        let start = self.at;
        self.at += 1;
        if self.take_break().is_some() {
            self.skip_blanks();
            while let Some(line_break) = self.take_break() {
                self.decoded.push_str(line_break);
                self.skip_blanks();
            }
            return Ok(());
        }
        let letter = self.peek();
        self.at += 1;
        let character = match letter {
            b'x' => self.code_point(2),
            b'/' if self.is_json => Some('/'),
            b'u' if self.is_json => self.utf16_character(),
            b'u' => self.code_point(4),
            b'U' => self.code_point(8),
            b' ' | b'\t' | b'"' | b'\'' | b'\\' => Some(letter as char),
            _ => {
                let meanings = "\0\x07\x08\t\n\x0B\x0C\r\x1B\u{85}\u{A0}\u{2028}\u{2029}";
                b"0abtnvfreN_LP"
                    .iter()
                    .zip(meanings.chars())
                    .find(|(name, _)| **name == letter)
                    .map(|(_, meaning)| meaning)
            }
        };
        let message = "this escape is not known: in double quotes, write a backslash as `\\\\`";
        let character = character.ok_or_else(|| self.error_at(start, message))?;
        self.decoded.push(character);
        Ok(())
    }

    fn code_point(&mut self, length: usize) -> Option<char> {
        char::from_u32(self.hexadecimal(length)?)
    }

    /// JSON's `\u`, two of which may be a surrogate pair. Go reads half a pair as U+FFFD.
    fn utf16_character(&mut self) -> Option<char> {
        let mut units = vec![self.hexadecimal(4)? as u16];
        let after_first = self.at;
        if self.text[self.at..].starts_with("\\u") {
            self.at += 2;
            units.push(self.hexadecimal(4)? as u16);
        }
        let character = char::decode_utf16(units).next()?.unwrap_or(char::REPLACEMENT_CHARACTER);
        if character.len_utf16() == 1 {
            self.at = after_first;
        }
        Some(character)
    }

    fn hexadecimal(&mut self, length: usize) -> Option<u32> {
        let digits =
            self.text.get(self.at..self.at + length).filter(|digits| !digits.starts_with('+'))?;
        self.at += length;
        u32::from_str_radix(digits, 16).ok()
    }

    /// Reads `|` or `>` with its options: the chomping sign, and the indentation if it is given.
    fn block_header(&mut self) -> Result<(Option<u8>, Option<usize>)> {
        let (mut chomping, mut step) = (None, None);
        loop {
            self.at += 1;
            match self.peek() {
                sign @ (b'+' | b'-') if chomping.is_none() => chomping = Some(sign),
                digit @ b'1'..=b'9' if step.is_none() => step = Some(usize::from(digit - b'0')),
                _ => break,
            }
        }
        self.skip_blanks();
        if self.peek() == b'#' {
            self.skip_line();
        }
        if !self.ends_line(self.at) {
            return Err(self.error("the text of a `|` or `>` block must start on the next line"));
        }
        self.take_break();
        Ok((chomping, step))
    }

    /// Passes empty lines and the next line's indentation, and gives the widest seen.
    fn block_breaks(&mut self, indent: Option<usize>, breaks: &mut String) -> Result<usize> {
        let mut widest = 0;
        loop {
            let limit = indent.map_or(usize::MAX, |indent| self.line_start + indent);
            while self.at < limit && self.peek() == b' ' {
                self.at += 1;
            }
            widest = widest.max(self.column());
            if self.at < limit && self.peek() == b'\t' {
                return Err(self.error("a tab cannot be used to indent"));
            }
            let Some(line_break) = self.take_break() else { return Ok(widest) };
            breaks.push_str(line_break);
        }
    }

    pub(super) fn block_scalar(&mut self, parent: Option<usize>) -> Result<Id> {
        let (start, folds, content) = (self.at, self.peek() == b'>', self.decoded_end());
        let (chomping, step) = self.block_header()?;
        let given = step.map(|step| parent.unwrap_or(0) + step);
        let (mut breaks, mut line_break, mut was_indented) = (String::new(), "", false);
        let widest = self.block_breaks(given, &mut breaks)?;
        let indent = given.unwrap_or(widest.max(parent.unwrap_or(0) + 1));
        let mut end = start + 1;
        while self.column() == indent && self.peek() != 0 {
            let is_indented = matches!(self.peek(), b' ' | b'\t');
            if !folds || line_break != "\n" || was_indented || is_indented {
                self.decoded.push_str(line_break);
            } else if breaks.is_empty() {
                self.decoded.push(' ');
            }
            self.decoded.push_str(&breaks);
            breaks.clear();
            was_indented = is_indented;
            let line = self.at;
            self.skip_line();
            end = self.at;
            self.decoded.push_str(&self.text[line..end]);
            line_break = self.take_break().unwrap_or_default();
            self.block_breaks(Some(indent), &mut breaks)?;
        }
        match chomping {
            None => self.decoded.push_str(line_break),
            Some(b'+') => self.decoded.extend([line_break, &breaks]),
            Some(_) => {}
        }
        self.block_may_start = true;
        Ok(self.string(start..end, content..self.decoded_end()))
    }
}
