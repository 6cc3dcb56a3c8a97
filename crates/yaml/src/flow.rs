//! Nodes that need no indentation: `[a, b]`, `{a: b}`, aliases and inline scalars.

use super::block::MAX_KEY_LENGTH;
use super::document::{Id, Kind};
use super::parser::{Parser, Properties, Result};

impl Parser<'_> {
    /// Reads the node that starts here, whose `properties` were read already.
    pub(super) fn inline_node(
        &mut self,
        indent: Option<usize>,
        properties: Properties,
    ) -> Result<Id> {
        self.check_token_start()?;
        let first = self.peek();
        let id = match first {
            b'[' => self.flow_collection(Kind::List, b']', indent)?,
            b'{' => self.flow_collection(Kind::Map, b'}', indent)?,
            b'"' | b'\'' => self.quoted_scalar()?,
            b'*' if properties.is_empty() => self.alias()?,
            b'-' | b'?' | b':' if self.ends_word(self.at + 1) => return Err(self.misplaced(first)),
            b'?' | b':' if self.flow_depth > 0 => return Err(self.misplaced(first)),
            b',' | b']' | b'}' | b'*' | b'&' | b'!' | b'|' | b'>' => {
                return Err(self.misplaced(first));
            }
            _ => return self.plain_scalar(indent),
        };
        self.block_may_start = false;
        Ok(id)
    }

    fn misplaced(&self, indicator: u8) -> super::Error {
        match indicator {
            b':' => self.error("this `:` has no key before it"),
            _ => self.error(format!("`{}` cannot start a value here", indicator as char)),
        }
    }

    fn flow_collection(&mut self, kind: Kind, closer: u8, indent: Option<usize>) -> Result<Id> {
        let (start, first, gaps) = (self.at, self.open()?, self.gaps.len());
        self.at += 1;
        self.flow_depth += 1;
        loop {
            self.skip_to_token();
            if self.peek() != closer && !self.at_document_end() {
                self.flow_entry(kind, indent)?;
            }
            match self.peek() {
                b',' => self.at += 1,
                byte if byte == closer => break,
                _ => {
                    return Err(self.error_within(
                        start,
                        format!("`,` or `{}` is expected here", closer as char),
                    ));
                }
            }
        }
        self.at += 1;
        self.flow_depth -= 1;
        let id = self.close(kind, start..self.at, first)?;
        self.stored(id).unknown |= self.gaps.len() > gaps;
        Ok(id)
    }

    fn flow_entry(&mut self, collection: Kind, indent: Option<usize>) -> Result<()> {
        let (start, line) = (self.at, self.line_start);
        let explicit = self.peek() == b'?';
        self.at += usize::from(explicit);
        let key = self.flow_node(indent, explicit)?;
        let within_reach = self.line_start == line && self.at - start <= MAX_KEY_LENGTH;
        let has_value = self.peek() == b':' && (explicit || within_reach);
        if collection == Kind::List && !has_value && !explicit {
            self.pending.push(key);
            return Ok(());
        }
        self.at += usize::from(has_value);
        let value = if has_value { self.flow_node(indent, true)? } else { self.empty(self.at) };
        if collection == Kind::Map {
            return self.push_entry(key, value);
        }
        let first = self.open()?;
        self.push_entry(key, value)?;
        let end = self.stored(value).extent.end as usize;
        let pair = self.close(Kind::Map, start..end, first)?;
        self.pending.push(pair);
        Ok(())
    }

    /// Reads a node, and moves on to the token after it.
    fn flow_node(&mut self, indent: Option<usize>, may_be_empty: bool) -> Result<Id> {
        let mut properties = Properties::default();
        self.skip_to_token();
        while self.property(&mut properties)? {
            self.skip_to_token();
        }
        let ends = matches!(self.peek(), b',' | b']' | b'}' | b':');
        let id = if self.at_document_end() || (ends && (may_be_empty || !properties.is_empty())) {
            self.empty(self.at)
        } else {
            self.inline_node(indent, properties)?
        };
        self.skip_to_token();
        self.apply(properties, id)
    }
}
