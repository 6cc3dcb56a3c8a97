//! Reads one word: its quotes, escapes and expansions.

use super::parser::Parser;
use super::syntax::{Part, Token};

/// What ends a run of parts.
#[derive(Clone, Copy, PartialEq)]
enum Until {
    Blank,
    Quote,
    Brace,
}

impl Until {
    /// Whether a byte is no plain text here.
    fn stops_at(self, byte: u8) -> bool {
        match byte {
            b'\\' | b'$' | b'`' | b'"' => true,
            b'\'' => self != Self::Quote,
            b'}' => self == Self::Brace,
            _ => self == Self::Blank && ends_word(byte),
        }
    }
}

pub fn ends_word(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r' | b'\n' | b';' | b'&' | b'|' | b'<' | b'>' | b'(' | b')')
}

pub fn name_length(text: &str) -> usize {
    text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count()
}

impl<'s> Parser<'s> {
    /// The word that starts here, if one does.
    pub fn token(&mut self) -> Option<Token<'s>> {
        let (start, mut parts) = (self.at, Vec::new());
        if self.eat("<(") || self.eat(">(") {
            parts.push(Part::Substitution(self.subshell()));
        }
        self.parts(Until::Blank, &mut parts);
        (self.at > start).then_some(Token { parts, range: start..self.at })
    }

    fn parts(&mut self, until: Until, parts: &mut Vec<Part<'s>>) {
        loop {
            let length = self.rest().bytes().take_while(|&byte| !until.stops_at(byte)).count();
            if length > 0 {
                parts.push(Part::Text(self.take(length)));
            }
            if self.eat("\\") {
                self.escape(until, parts);
            } else if self.eat("$") {
                self.nested(|parser| parser.expansion(until, parts));
            } else if self.eat("`") {
                parts.push(Part::Substitution(self.backquoted()));
            } else if until != Until::Quote && self.eat("\"") {
                self.parts(Until::Quote, parts);
                self.eat("\"");
            } else if until != Until::Quote && self.eat("'") {
                parts.push(Part::Text(self.take_through("'")));
            } else {
                return;
            }
        }
    }

    fn escape(&mut self, until: Until, parts: &mut Vec<Part<'s>>) {
        match self.rest().chars().next() {
            Some('\n') => self.at += 1,
            Some(letter) if until != Until::Quote || "\\$`\"".contains(letter) => {
                parts.push(Part::Text(self.take(letter.len_utf8())));
            }
            _ => parts.push(Part::Text("\\")),
        }
    }

    /// What follows a `$`.
    fn expansion(&mut self, until: Until, parts: &mut Vec<Part<'s>>) {
        let length = name_length(self.rest());
        parts.push(if length > 0 {
            Part::Variable { name: self.take(length), default: None }
        } else if self.rest().starts_with("((") {
            self.skip_parentheses();
            Part::Unknown
        } else if self.eat("(") {
            Part::Substitution(self.subshell())
        } else if self.eat("{") {
            self.braced()
        } else if until != Until::Quote && self.eat("'") {
            self.take_unescaped_through(b'\'');
            Part::Unknown
        } else if self.rest().starts_with(['@', '*', '#', '?', '$', '!', '-']) {
            self.at += 1;
            Part::Unknown
        } else {
            Part::Text("$")
        });
    }

    fn braced(&mut self) -> Part<'s> {
        let name = self.take(name_length(self.rest()));
        let _ = self.eat("[@]") || self.eat("[*]");
        let has_default = [":-", ":=", "-", "="].iter().any(|operator| self.eat(operator));
        let keeps_value = self.rest().starts_with(['}', '?']) || self.rest().starts_with(":?");
        let mut operand = Vec::new();
        self.parts(Until::Brace, &mut operand);
        self.eat("}");
        match has_default || keeps_value {
            true => Part::Variable { name, default: has_default.then_some(operand) },
            false => Part::Unknown,
        }
    }
}
