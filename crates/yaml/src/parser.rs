//! The parser's state, its way from token to token, and documents.
//!
//! Where the YAML specification and go-yaml differ, go-yaml wins.

use std::ops::Range;

use rustc_hash::FxHashMap;
use source::{Extent, UNKNOWN, encoding_fault};

use super::document::{Child, Digest, Document, Id, Kind, Stored};
use super::resolve::has_simple_keys;

/// How many keys, values and collections one document may have.
pub(super) const MAX_NODES: usize = 2_000_000;

const MAX_DEPTH: u16 = 500;
/// How many nodes aliases may add to a document.
const MAX_ALIAS_NODES: u32 = 1_000_000;

#[derive(Debug, Clone)]
pub struct Error {
    pub message: String,
    pub offset: usize,
    /// Where the construct began that the text at `offset` does not fit.
    pub context: Option<usize>,
}

pub(super) type Result<T> = std::result::Result<T, Error>;

/// Reads the first document and, like Helm, does not look further.
pub fn parse_first(bytes: &[u8]) -> Result<Document> {
    parse(bytes, false)
}

pub(super) fn parse(bytes: &[u8], is_json: bool) -> Result<Document> {
    let mut parser = Parser { is_json, ..Parser::new(printable(bytes)?) };
    parser.document()?;
    Ok(parser.finish())
}

pub(super) fn too_many_nodes() -> String {
    format!("there are more keys and values than the limit of {MAX_NODES}")
}

fn printable(bytes: &[u8]) -> Result<&str> {
    let error = |message: String, offset| Error { message, offset, context: None };
    let text = std::str::from_utf8(bytes)
        .map_err(|invalid| error(encoding_fault(bytes).into(), invalid.valid_up_to()))?;
    // Without an early exit this loop is vectorised.
    let unusual = bytes
        .iter()
        .fold(false, |seen, &byte| seen | (byte >= 0x7F) | (byte < b' ' && byte != b'\n'));
    let allowed = |c| matches!(c, '\t' | '\n' | '\r' | ' '..='~' | '\u{85}' | '\u{A0}'..='\u{FFFD}' | '\u{10000}'..);
    match unusual.then(|| text.char_indices().find(|&(_, c)| !allowed(c))).flatten() {
        Some((offset, c)) => {
            Err(error(format!("control character U+{:04X} is not allowed", c as u32), offset))
        }
        None => Ok(text),
    }
}

/// An anchor and a tag, which stand before a node.
#[derive(Clone, Copy, Default)]
pub(super) struct Properties<'t> {
    pub anchor: Option<&'t str>,
    pub tag: Option<&'t str>,
}

impl Properties<'_> {
    pub fn is_empty(&self) -> bool {
        self.anchor.is_none() && self.tag.is_none()
    }
}

pub(super) struct Parser<'t> {
    pub text: &'t str,
    pub at: usize,
    pub line_start: usize,
    /// Whether a block collection may start here: first on a line, or after `-` or `?`.
    pub block_may_start: bool,
    pub flow_depth: usize,
    /// kubectl reads a file that starts with `{` as JSON, which has escapes that go-yaml lacks.
    pub is_json: bool,
    pub document: Document,
    /// Scalars that differ from the way they are written.
    pub decoded: String,
    /// The children of the collections that are still open.
    pub pending: Vec<Id>,
    /// The columns of the lines that held only unknown text.
    pub gaps: Vec<usize>,
    anchors: FxHashMap<&'t str, Id>,
    alias_nodes: u32,
    depth: u16,
}

impl<'t> Parser<'t> {
    fn new(text: &'t str) -> Self {
        let at = if text.starts_with('\u{FEFF}') { 3 } else { 0 };
        let estimate = (text.len() / 12).min(4096);
        let document = Document {
            nodes: Vec::with_capacity(estimate),
            children: Vec::with_capacity(estimate / 2),
            has_unknown: !text.is_ascii() && text.contains(UNKNOWN),
            ..Document::default()
        };
        Self {
            text,
            at,
            line_start: at,
            block_may_start: true,
            flow_depth: 0,
            is_json: false,
            document,
            decoded: String::new(),
            pending: Vec::with_capacity(64),
            gaps: Vec::new(),
            anchors: FxHashMap::default(),
            alias_nodes: 0,
            depth: 0,
        }
    }

    fn finish(mut self) -> Document {
        self.document.source_length = self.text.len();
        self.document.text = [self.text, &self.decoded].concat();
        self.document
    }

    fn document(&mut self) -> Result<()> {
        self.skip_to_token();
        let directives = self.peek() == b'%';
        while self.peek() == b'%' && self.column() == 0 {
            self.directive()?;
            self.skip_to_token();
        }
        if self.at_marker("---") {
            self.at += 3;
            self.block_may_start = false;
        } else if directives || self.at_marker("...") {
            return Err(self.error("`---` must start the document here"));
        }
        self.document.root = self.block_node(None, false)?;
        self.skip_to_token();
        if !self.at_document_end() {
            self.check_token_start()?;
            self.document.ignored_from = Some(self.at);
        }
        Ok(())
    }

    fn directive(&mut self) -> Result<()> {
        let start = self.at;
        self.skip_line();
        let line = self.text[start..self.at].split('#').next().unwrap_or_default();
        let words: Vec<&str> = line.split_whitespace().collect();
        match words[..] {
            ["%YAML", "1.1"] | ["%TAG", _, _] => Ok(()),
            ["%YAML", ..] => Err(self.error_at(start, "only YAML 1.1 is supported")),
            _ => Err(self.error_at(start, "unknown directive")),
        }
    }

    pub fn error(&self, message: impl Into<String>) -> Error {
        self.error_at(self.at, message)
    }

    pub fn error_at(&self, offset: usize, message: impl Into<String>) -> Error {
        Error { message: message.into(), offset, context: None }
    }

    pub fn error_within(&self, start: usize, message: impl Into<String>) -> Error {
        Error { context: Some(start), ..self.error(message) }
    }

    /// The text holds no NUL, so that stands for its end.
    pub fn byte(&self, offset: usize) -> u8 {
        self.text.as_bytes().get(offset).copied().unwrap_or(0)
    }

    pub fn peek(&self) -> u8 {
        self.byte(self.at)
    }

    pub fn column(&self) -> usize {
        self.at - self.line_start
    }

    /// The length of the line break at `offset`, or 0. YAML 1.1 has three beyond ASCII.
    pub fn break_length(&self, offset: usize) -> usize {
        match self.byte(offset) {
            b'\n' => 1,
            b'\r' => 1 + usize::from(self.byte(offset + 1) == b'\n'),
            0xC2 if self.byte(offset + 1) == 0x85 => 2,
            0xE2 if self.byte(offset + 1) == 0x80
                && matches!(self.byte(offset + 2), 0xA8 | 0xA9) =>
            {
                3
            }
            _ => 0,
        }
    }

    pub fn ends_line(&self, offset: usize) -> bool {
        self.byte(offset) == 0 || self.break_length(offset) > 0
    }

    pub fn ends_word(&self, offset: usize) -> bool {
        matches!(self.byte(offset), b' ' | b'\t') || self.ends_line(offset)
    }

    /// Whether `indicator` stands here as a word of its own.
    pub fn at_indicator(&self, indicator: u8) -> bool {
        self.peek() == indicator && self.ends_word(self.at + 1)
    }

    pub fn at_marker(&self, marker: &str) -> bool {
        self.column() == 0
            && self.text.as_bytes()[self.at..].starts_with(marker.as_bytes())
            && self.ends_word(self.at + 3)
    }

    pub fn at_document_end(&self) -> bool {
        match self.peek() {
            b'-' => self.at_marker("---"),
            b'.' => self.at_marker("..."),
            byte => byte == 0,
        }
    }

    /// Passes a line break, and gives what it adds to a scalar.
    pub fn take_break(&mut self) -> Option<&'t str> {
        let length = self.break_length(self.at);
        if length == 0 {
            return None;
        }
        self.at += length;
        self.line_start = self.at;
        Some(if length == 3 { &self.text[self.at - 3..self.at] } else { "\n" })
    }

    pub fn skip_blanks(&mut self) {
        while matches!(self.peek(), b' ' | b'\t') {
            self.at += 1;
        }
    }

    pub fn skip_line(&mut self) {
        let rest = &self.text.as_bytes()[self.at..];
        let length = memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
        if rest[..length].is_ascii() {
            self.at += length;
        }
        while !self.ends_line(self.at) {
            self.at += 1;
        }
    }

    /// Whether only unknown text is left on this line.
    pub fn at_gap(&self) -> bool {
        self.document.has_unknown && self.text[self.at..].starts_with(UNKNOWN) && {
            let line = self.text[self.at..].lines().next().unwrap_or_default();
            line.split(UNKNOWN).all(|rest| rest.trim().is_empty())
        }
    }

    pub fn skip_to_token(&mut self) {
        loop {
            match self.peek() {
                b' ' => self.at += 1,
                // A tab may separate, but never indent.
                b'\t' if self.flow_depth > 0 || !self.block_may_start => self.at += 1,
                b'#' => self.skip_line(),
                0xEF if self.at_gap() => {
                    self.gaps.push(self.column());
                    self.skip_line();
                }
                _ if self.take_break().is_some() => self.block_may_start = true,
                _ => return,
            }
        }
    }

    pub fn check_token_start(&self) -> Result<()> {
        match self.peek() {
            b'\t' => Err(self.error("a tab cannot be used to indent")),
            c @ (b'@' | b'`' | b'%') => {
                Err(self.error(format!("a value that starts with `{}` needs quotes", c as char)))
            }
            _ => Ok(()),
        }
    }

    /// Reads the anchor or the tag that stands here, if `properties` has room for it.
    pub fn property(&mut self, properties: &mut Properties<'t>) -> Result<bool> {
        match self.peek() {
            b'&' if properties.anchor.is_none() => properties.anchor = Some(self.anchor_name()?),
            b'!' if properties.tag.is_none() => properties.tag = Some(self.tag()?),
            _ => return Ok(false),
        }
        self.block_may_start = false;
        Ok(true)
    }

    fn anchor_name(&mut self) -> Result<&'t str> {
        let start = self.at;
        self.at += 1;
        while self.peek().is_ascii_alphanumeric() || matches!(self.peek(), b'_' | b'-') {
            self.at += 1;
        }
        if self.at == start + 1 || !(self.ends_word(self.at) || b"?:,]}%@`".contains(&self.peek()))
        {
            let sign = self.byte(start) as char;
            return Err(self.error_at(
                start,
                format!(
                    "a value that starts with `{sign}` needs quotes, unless it names an anchor"
                ),
            ));
        }
        Ok(&self.text[start + 1..self.at])
    }

    fn tag(&mut self) -> Result<&'t str> {
        let start = self.at;
        let verbatim = self.byte(start + 1) == b'<';
        self.at += 1 + usize::from(verbatim);
        while self.peek().is_ascii_alphanumeric()
            || b"_-;/?:@&=+$,.!~*'()[]%".contains(&self.peek())
        {
            self.at += 1;
        }
        self.at += usize::from(verbatim && self.peek() == b'>');
        let tag = &self.text[start..self.at];
        if !self.ends_word(self.at) || tag == "!!" || verbatim != tag.ends_with('>') {
            return Err(self
                .error_at(start, "a value that starts with `!` needs quotes, unless it is a tag"));
        }
        Ok(tag)
    }

    pub fn alias(&mut self) -> Result<Id> {
        let start = self.at;
        let name = self.anchor_name()?;
        let Some(&target) = self.anchors.get(name) else {
            return Err(
                self.error_at(start, format!("no anchor `&{name}` is defined before this alias"))
            );
        };
        let target = *self.stored(target);
        self.alias_nodes += target.weight;
        if self.alias_nodes > MAX_ALIAS_NODES {
            return Err(self.error_at(
                start,
                format!("aliases expand past the limit of {MAX_ALIAS_NODES} nodes"),
            ));
        }
        if target.depth + self.depth > MAX_DEPTH {
            return Err(self.too_deep());
        }
        Ok(self.store(Stored { extent: Extent::new(start..self.at), key: None, ..target }))
    }

    pub fn stored(&mut self, id: Id) -> &mut Stored {
        &mut self.document.nodes[id as usize]
    }

    pub fn store(&mut self, node: Stored) -> Id {
        self.document.nodes.push(node);
        (self.document.nodes.len() - 1) as Id
    }

    pub fn add(&mut self, kind: Kind, written: Range<usize>, content: Range<usize>) -> Id {
        let (extent, content) = (Extent::new(written), Extent::new(content));
        self.store(Stored {
            kind,
            extent,
            content,
            parent: None,
            key: None,
            weight: 1,
            depth: 0,
            plain: false,
            unknown: false,
        })
    }

    /// A scalar's text, which lies in the source or, past its end, in `decoded`.
    pub fn content(&self, id: Id) -> &str {
        let Range { start, end } = self.document.nodes[id as usize].content.range();
        match start.checked_sub(self.text.len()) {
            Some(start) => &self.decoded[start..end - self.text.len()],
            None => &self.text[start..end],
        }
    }

    /// The offset at which the next decoded text will lie.
    pub fn decoded_end(&self) -> usize {
        self.text.len() + self.decoded.len()
    }

    fn check_size(&self) -> Result<()> {
        if self.document.nodes.len() > MAX_NODES {
            Err(self.error(too_many_nodes()))
        } else {
            Ok(())
        }
    }

    pub fn apply(&mut self, properties: Properties<'t>, id: Id) -> Result<Id> {
        self.check_size()?;
        if let Some(tag) = properties.tag {
            self.apply_tag(tag, id)?;
        }
        if let Some(anchor) = properties.anchor {
            // A copy, because the node changes if it turns out to be a key.
            let copy = *self.stored(id);
            let copy = self.store(copy);
            self.anchors.insert(anchor, copy);
        }
        Ok(id)
    }

    fn too_deep(&self) -> Error {
        self.error(format!("collections nest past the limit of {MAX_DEPTH} levels"))
    }

    /// Starts a collection, whose children will follow the returned length of `pending`.
    pub fn open(&mut self) -> Result<usize> {
        self.check_size()?;
        self.depth += 1;
        if self.depth > MAX_DEPTH { Err(self.too_deep()) } else { Ok(self.pending.len()) }
    }

    pub fn close(&mut self, kind: Kind, written: Range<usize>, first: usize) -> Result<Id> {
        self.depth -= 1;
        let start = self.document.children.len();
        self.add_children(kind, first);
        if kind == Kind::Map && !has_simple_keys(&self.document.children[start..]) {
            self.document.children.truncate(start);
            self.settle_keys(first)?;
            self.add_children(kind, first);
        }
        let id = self.add(kind, written, start..self.document.children.len());
        let nodes = &mut self.document.nodes;
        for child in self.pending.drain(first..) {
            nodes[child as usize].parent = Some(id);
            let Stored { key, weight, depth, .. } = nodes[child as usize];
            if let Some(key) = key {
                nodes[key as usize].parent = Some(id);
                nodes[id as usize].unknown |= nodes[key as usize].unknown;
            }
            let collection = &mut nodes[id as usize];
            collection.weight += weight;
            collection.depth = collection.depth.max(depth + 1);
        }
        Ok(id)
    }

    fn add_children(&mut self, kind: Kind, first: usize) {
        for &id in &self.pending[first..] {
            let digest =
                if kind == Kind::Map { Digest::of(self.key_of(id)) } else { Digest::default() };
            self.document.children.push(Child { id, digest });
        }
    }
}
