//! What stands inside an action: pipelines, commands and operands.

use source::Extent;
use source::suggest::nearest;

use super::ast::{Command, Operand, Pipeline, Slot, SyntaxError, Term};
use super::lexer;
use super::parser::{Parser, Result, is_space};

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

impl<'t> Parser<'t> {
    pub(super) fn unexpected(&self) -> Box<SyntaxError> {
        let rest = String::from_utf8_lossy(&self.text[self.at..self.text.len().min(self.at + 4)]);
        let Some(found) = rest.chars().next() else {
            return self.error(self.action_start..self.action_start + 2, "this action has no `}}`");
        };
        let mut error = self.error(
            self.at..self.at + found.len_utf8(),
            format!("unexpected `{}` in this action", found.escape_debug()).replace("\\\"", "\""),
        );
        error.help = match found {
            '-' if !self.looks_at("-}}") => Some(
                "read a key that has a dash with `index`, as in `index .Values \"my-key\"`".into(),
            ),
            '-' => Some("write a space before `-}}`".into()),
            '/' if self.looks_at("/*") => Some("a comment starts with `{{/*` or `{{- /*`".into()),
            '{' => Some(
                "actions do not nest: use parentheses, or close the one before with `}}`".into(),
            ),
            _ => None,
        };
        error
    }

    /// Reads a name, which may be empty.
    pub(super) fn word(&mut self) -> Result<&'t [u8]> {
        let start = self.at;
        while is_word(self.peek()) {
            self.at += 1;
        }
        let word = &self.text[start..self.at];
        if !word.is_ascii() {
            let text = word.utf8_chunks().next().map_or("", |chunk| chunk.valid());
            self.at =
                start + text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len());
        }
        let ends = is_space(self.peek()) || b".,|:()".contains(&self.peek()) || self.looks_at("}}");
        if ends || word.is_empty() { Ok(word) } else { Err(self.unexpected()) }
    }

    fn variable_name(&mut self) -> Result<&'t [u8]> {
        let start = self.at;
        self.at += 1;
        self.word()?;
        Ok(&self.text[start..self.at])
    }

    fn slot(&self, name: &[u8]) -> Option<Slot> {
        self.scope.visible.iter().rev().find(|(visible, _)| *visible == name).map(|&(_, slot)| slot)
    }

    /// Reads `$a :=`, `$a =` or `$a, $b :=` if that comes next. True where it declares.
    fn assignment(&mut self, most: usize) -> Result<(Vec<&'t [u8]>, bool)> {
        let (start, mut names) = (self.at, Vec::new());
        while self.peek() == b'$' && names.len() < most {
            let name = self.variable_name()?;
            self.skip_space();
            let declares = self.eat(":=");
            let assigns = declares || self.eat("=");
            if !assigns && !self.eat(",") {
                break;
            }
            names.push(name);
            self.skip_space();
            if assigns {
                return Ok((names, declares));
            }
        }
        self.at = start;
        Ok((Vec::new(), false))
    }

    /// Reads a pipeline that sets at most `most` variables, up to its `}}` or `)`.
    pub(super) fn pipeline(&mut self, most: usize) -> Result<Pipeline> {
        self.skip_space();
        let (names, declares) = self.assignment(most)?;
        let (start, mut commands) = (self.at, Vec::with_capacity(1));
        while !self.at_action_end() && self.peek() != b')' {
            let command = self.command()?;
            let is_constant = !matches!(
                command.head.term,
                Term::Function(_) | Term::Variable(_) | Term::LapsedVariable | Term::Group(_)
            );
            if !commands.is_empty() && is_constant && command.head.fields.is_empty() {
                return Err(self.error(
                    command.extent.range(),
                    "a value is piped into something that is not a function",
                ));
            }
            commands.push(command);
            self.eat("|");
            self.skip_space();
        }
        let Some(last) = commands.last() else {
            return Err(
                self.error(self.action_start..self.at + 2, "a value is missing in this action")
            );
        };
        let extent = Extent::new(start..last.extent.end as usize);
        let variables = names
            .into_iter()
            .map(|name| if declares { Some(self.declare(name)) } else { self.slot(name) })
            .collect();
        Ok(Pipeline { variables, commands, extent })
    }

    fn declare(&mut self, name: &'t [u8]) -> Slot {
        self.scope.visible.push((name, self.scope.slots));
        self.scope.slots += 1;
        self.scope.slots - 1
    }

    fn command(&mut self) -> Result<Command> {
        let head = self.operand()?;
        let (mut extent, mut arguments) = (head.extent, Vec::new());
        loop {
            let is_separate = self.skip_space();
            if self.at_action_end() || matches!(self.peek(), b')' | b'|') {
                return Ok(Command { head, arguments, extent });
            }
            if !is_separate {
                return Err(self.unexpected());
            }
            let argument = self.operand()?;
            extent.end = argument.extent.end;
            arguments.push(argument);
        }
    }

    fn at_field(&self) -> bool {
        self.peek() == b'.'
            && self
                .text
                .get(self.at + 1)
                .is_some_and(|&byte| is_word(byte) && !byte.is_ascii_digit())
    }

    pub(super) fn operand(&mut self) -> Result<Operand> {
        let start = self.at;
        self.count_part()?;
        let term = if self.at_field() { Term::Dot } else { self.term()? };
        let has_fields = self.at == start
            || matches!(
                term,
                Term::Variable(_) | Term::LapsedVariable | Term::Group(_) | Term::Function(_)
            );
        let mut fields = Vec::new();
        while has_fields && self.at_field() {
            self.count_part()?;
            self.at += 1;
            let name = self.at;
            self.word()?;
            fields.push(Extent::new(name..self.at));
        }
        Ok(Operand { term, fields, extent: Extent::new(start..self.at) })
    }

    fn term(&mut self) -> Result<Term> {
        let start = self.at;
        match self.peek() {
            b'.' if !self.text.get(start + 1).is_some_and(u8::is_ascii_digit) => {
                self.at += 1;
                Ok(Term::Dot)
            }
            b'"' | b'`' | b'\'' | b'.' | b'+' | b'-' | b'0'..=b'9' => {
                let (term, end) = lexer::constant(self.text, start)
                    .map_err(|error| self.error(start..start + 1, error.to_string()))?;
                self.at = end;
                Ok(term)
            }
            b'(' => {
                self.at += 1;
                let pipeline = self.nested(|parser| parser.pipeline(1))?;
                if !self.eat(")") {
                    return Err(self.error(start..start + 1, "this `(` is never closed"));
                }
                Ok(Term::Group(Box::new(pipeline)))
            }
            b'$' => {
                let name = self.variable_name()?;
                let visible =
                    self.scope.visible.iter().flat_map(|(name, _)| std::str::from_utf8(name));
                self.slot(name)
                    .map(Term::Variable)
                    .or_else(|| self.scope.lapsed.contains(&name).then_some(Term::LapsedVariable))
                    .ok_or_else(|| self.undefined("variable", start, visible))
            }
            _ => match self.word()? {
                b"" => Err(self.unexpected()),
                b"nil" => Ok(Term::Nil),
                b"true" => Ok(Term::Bool(true)),
                b"false" => Ok(Term::Bool(false)),
                name => self
                    .library
                    .get(name)
                    .map(Term::Function)
                    .ok_or_else(|| self.undefined("function", start, self.library.names())),
            },
        }
    }

    fn undefined<'n>(
        &self,
        what: &str,
        start: usize,
        known: impl Iterator<Item = &'n str>,
    ) -> Box<SyntaxError> {
        let name = String::from_utf8_lossy(&self.text[start..self.at]);
        let mut error = self.error(start..self.at, format!("{what} `{name}` is not defined"));
        let field = name.starts_with(char::is_uppercase).then(|| format!(".{name}"));
        error.help = field
            .or(nearest(&name, known).map(str::to_owned))
            .map(|near| format!("did you mean `{near}`?"));
        error
    }
}
