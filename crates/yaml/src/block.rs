//! Collections whose shape is given by indentation.

use super::document::{Id, Kind};
use super::parser::{Parser, Properties, Result};

/// go-yaml looks no further for the `:` of a key.
pub(super) const MAX_KEY_LENGTH: usize = 1024;

/// A node that starts and may be a key.
struct Candidate<'t> {
    id: Id,
    properties: Properties<'t>,
    is_key: bool,
}

impl<'t> Parser<'t> {
    /// Reads the node inside the collection at column `indent`. A map's value may be a list at
    /// the map's own column.
    pub(super) fn block_node(&mut self, indent: Option<usize>, is_value: bool) -> Result<Id> {
        let (empty_at, gaps) = (self.at, self.gaps.len());
        let mut outer = Properties::default();
        let id = loop {
            self.skip_to_token();
            let column = self.column();
            let level = indent == Some(column);
            if self.at_indicator(b'-') && (indent < Some(column) || (level && is_value)) {
                break self.block_list(level, gaps)?;
            }
            if matches!(self.peek(), b'|' | b'>') && indent <= Some(column) {
                break self.block_scalar(indent)?;
            }
            if self.at_document_end() || indent >= Some(column) {
                let id = self.empty(empty_at);
                self.stored(id).unknown = self.gaps.len() > gaps;
                break id;
            }
            if self.at_indicator(b'?') {
                self.check_block_start()?;
                break self.block_map(self.at, column, None, gaps)?;
            }
            if self.outer_properties(&mut outer)? {
                continue;
            }
            let (start, may_be_key) = (self.at, self.block_may_start);
            let Candidate { id, is_key, properties } = self.candidate(indent)?;
            if !is_key
                && (properties.anchor.and(outer.anchor).or(properties.tag.and(outer.tag))).is_some()
            {
                return Err(self.error_at(start, "a value can have only one anchor and one tag"));
            }
            if !is_key {
                break id;
            }
            if !may_be_key {
                return Err(self.error_within(start, "a key cannot start here: it needs a line of its own, or the value needs quotes"));
            }
            break self.block_map(start, column, Some(id), gaps)?;
        };
        self.apply(outer, id)
    }

    /// Takes an anchor or tag that cannot belong to a key, as no key follows on its line.
    fn outer_properties(&mut self, outer: &mut Properties<'t>) -> Result<bool> {
        let before = (self.at, self.block_may_start, *outer);
        while self.property(outer)? {
            self.skip_blanks();
        }
        if self.at > before.0
            && (self.ends_line(self.at) || matches!(self.peek(), b'#' | b'|' | b'>'))
        {
            return Ok(true);
        }
        (self.at, self.block_may_start, *outer) = before;
        Ok(false)
    }

    fn candidate(&mut self, indent: Option<usize>) -> Result<Candidate<'t>> {
        let (start, line) = (self.at, self.line_start);
        let mut properties = Properties::default();
        while self.property(&mut properties)? {
            self.skip_blanks();
        }
        let id = if !properties.is_empty() && self.at_indicator(b':') {
            self.empty(self.at)
        } else {
            self.inline_node(indent, properties)?
        };
        self.apply(properties, id)?;
        if !self.block_may_start {
            self.skip_blanks();
        }
        let is_key = self.at_indicator(b':') && !self.block_may_start;
        if is_key && self.line_start != line && indent.is_none() {
            let message =
                "this text stands before the document's first key: a `: ` or a `#` is missing";
            return Err(self.error_at(start, message));
        }
        if is_key && self.line_start != line {
            return Err(self.error_within(start, "this key continues the value before it: it is indented too far, or a `:` is missing"));
        }
        let is_long = is_key && self.at - start > MAX_KEY_LENGTH;
        if is_long && self.text[start..self.at].chars().count() > MAX_KEY_LENGTH {
            return Err(
                self.error_at(start, format!("a key may have at most {MAX_KEY_LENGTH} characters"))
            );
        }
        Ok(Candidate { id, properties, is_key })
    }

    fn check_block_start(&self) -> Result<()> {
        if self.block_may_start {
            return Ok(());
        }
        Err(self.error(format!(
            "`{}` cannot start an entry here: it needs a line of its own",
            self.peek() as char
        )))
    }

    /// Passes a `-`, `?` or lone `:`, after which a collection may start on the same line.
    fn entry_indicator(&mut self) {
        self.at += 1;
        self.block_may_start = true;
    }

    /// `is_level` says that the list stands at the column of its map, whose next key ends it.
    fn block_list(&mut self, is_level: bool, gaps: usize) -> Result<Id> {
        self.check_block_start()?;
        let (start, column, first) = (self.at, self.column(), self.open()?);
        loop {
            self.entry_indicator();
            let item = self.block_node(Some(column), false)?;
            self.pending.push(item);
            let continues = self.continues(start, column, "list")?;
            if continues && self.at_indicator(b'-') {
                continue;
            }
            if continues && !is_level {
                return Err(self.error_within(
                    start,
                    "this line stands among the items of a list, but has no `- `",
                ));
            }
            return self.close_block(Kind::List, start, column, first, gaps);
        }
    }

    fn block_map(
        &mut self,
        start: usize,
        column: usize,
        mut key: Option<Id>,
        gaps: usize,
    ) -> Result<Id> {
        let first = self.open()?;
        loop {
            if key.is_none() && self.at_indicator(b'?') {
                self.explicit_entry(column)?;
            } else {
                let key = match key.take() {
                    Some(key) => key,
                    None => self.later_key(start, column)?,
                };
                self.at += 1;
                let value = self.block_node(Some(column), true)?;
                self.push_entry(key, value)?;
            }
            if !self.continues(start, column, "map")? {
                return self.close_block(Kind::Map, start, column, first, gaps);
            }
        }
    }

    fn later_key(&mut self, map_start: usize, column: usize) -> Result<Id> {
        if self.at_indicator(b'-') {
            return Err(self.error_within(map_start, "a list item stands among the keys of a map"));
        }
        let start = self.at;
        match self.candidate(Some(column))? {
            Candidate { id, is_key: true, .. } => Ok(id),
            _ => Err(self.error_at(start, "a key is expected here, but no `: ` follows")),
        }
    }

    fn explicit_entry(&mut self, column: usize) -> Result<()> {
        self.entry_indicator();
        let key = self.block_node(Some(column), true)?;
        self.skip_to_token();
        let value = if self.column() == column && self.at_indicator(b':') {
            self.entry_indicator();
            self.block_node(Some(column), true)?
        } else {
            self.empty(self.at)
        };
        self.push_entry(key, value)
    }

    /// Moves to the next token, and says whether it is at the collection's column.
    fn continues(&mut self, start: usize, column: usize, collection: &str) -> Result<bool> {
        self.skip_to_token();
        if self.peek() == b'\t' {
            self.check_token_start()?;
        }
        if self.at_document_end() || self.column() < column {
            return Ok(false);
        }
        if self.column() == column {
            return Ok(true);
        }
        let message = if self.text[self.line_start..self.at].trim().is_empty() {
            format!("this line's indentation does not match the {collection} that it is in")
        } else {
            "more text follows a value that has ended".to_owned()
        };
        Err(self.error_within(start, message))
    }

    fn close_block(
        &mut self,
        kind: Kind,
        start: usize,
        column: usize,
        first: usize,
        gaps: usize,
    ) -> Result<Id> {
        let last = self.pending[self.pending.len() - 1];
        let end = self.stored(last).extent.end as usize;
        let id = self.close(kind, start..end, first)?;
        // Unknown text can only add entries at or right of its own column.
        let open = self.gaps[gaps..].iter().any(|&gap| gap <= column);
        self.stored(id).unknown |= open;
        Ok(id)
    }
}
