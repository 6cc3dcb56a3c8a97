//! Reads nodes from a file, or from YAML that a string holds.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use source::{SourceFile, Span};
use yaml::Kind;

use super::{Data, Entry, KeyFlaw, Node, Scalar, Style, Tag};
use crate::problem::{ProblemKind, Result};

/// Past this length, a string that is no literal block is one place, as aligning it is quadratic.
const MAX_ALIGNED: usize = 16 << 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dialect {
    /// Objects and strategic-merge patches: go-yaml v3, in which `yes` is a string.
    Object,
    /// Kustomizations and JSON patches: YAML 1.1, turned into JSON.
    Json,
}

/// Text, and the way from its offsets to places in a file.
pub(crate) struct Text<'t> {
    bytes: &'t [u8],
    whole: Span,
    mapping: Mapping,
}

enum Mapping {
    Same,
    /// Where each line ends in the text, and in the file.
    Lines(Vec<(usize, usize)>),
    Aligned,
    Whole,
}

impl<'t> Text<'t> {
    pub fn of_file(file: &'t Arc<SourceFile>) -> Self {
        let whole = Span::new(file, 0..file.bytes.len());
        Self { bytes: &file.bytes, whole, mapping: Mapping::Same }
    }

    /// Text that no file holds, all of which is put down to one place.
    pub fn made(bytes: &'t [u8], cause: &Span) -> Self {
        Self { bytes, whole: cause.clone(), mapping: Mapping::Whole }
    }

    pub fn of_string(node: &'t Node) -> Self {
        let (bytes, written) = (node.text().as_bytes(), node.span.text());
        let mapping = if written.starts_with(b"|") {
            let in_file = line_ends(written).skip(1).map(|end| node.span.range.start + end);
            Mapping::Lines(line_ends(bytes).zip(in_file).collect())
        } else if written.len() <= MAX_ALIGNED {
            Mapping::Aligned
        } else {
            Mapping::Whole
        };
        Self { bytes, whole: node.span.clone(), mapping }
    }

    pub fn lossy(&self) -> std::borrow::Cow<'t, str> {
        String::from_utf8_lossy(self.bytes)
    }

    pub fn span(&self, range: Range<usize>) -> Span {
        let range = match &self.mapping {
            Mapping::Same => range,
            Mapping::Whole => return self.whole.clone(),
            Mapping::Aligned => {
                let found = yaml::align(self.whole.text(), self.bytes, range);
                self.whole.range.start + found.start..self.whole.range.start + found.end
            }
            Mapping::Lines(ends) => {
                let place = |at: usize| match ends.get(ends.partition_point(|end| end.0 < at)) {
                    Some((in_text, in_file)) => in_file.saturating_sub(in_text - at),
                    None => self.whole.range.end,
                };
                place(range.start)..place(range.end)
            }
        };
        Span::new(&self.whole.file, range)
    }

    /// Each document that is not empty. A broken one does not hide the next.
    pub fn documents(&self, dialect: Dialect) -> impl Iterator<Item = Result<Node>> {
        let documents = yaml::parse_all(self.bytes).map(move |(offset, parsed)| {
            let locate = |range: Range<usize>| self.span(offset + range.start..offset + range.end);
            let refuse = |at: usize, message: &str| {
                let end = source::line_around(&self.bytes[offset..], at).end;
                ProblemKind::Yaml.at(&locate(at..end), message)
            };
            let document = parsed.map_err(|error| refuse(error.offset, &error.message))?;
            if let Some(at) = document.ignored_from().filter(|_| document.root().is_list()) {
                return Err(refuse(at, "this does not continue the list before it"));
            }
            Ok(TreeBuilder::new(&document, dialect, &locate).node(document.root()))
        });
        documents.filter(|document| !document.as_ref().is_ok_and(Node::is_null))
    }

    /// The operations of a JSON patch. Text that starts with `[` must be JSON, escapes and all.
    pub fn operations(&self) -> Result<Node> {
        if !self.bytes.starts_with(b"[") {
            return self.first(Dialect::Json);
        }
        let refuse = |cause: &dyn std::fmt::Display| {
            let message = format!("a patch that starts with `[` must be JSON: {cause}");
            ProblemKind::Patch.at(&self.whole, message)
        };
        serde_json::from_slice::<serde_json::Value>(self.bytes).map_err(|error| refuse(&error))?;
        // The YAML reader takes JSON's escapes only in a map.
        let opening = br#"{"":"#;
        let wrapped = [opening, self.bytes, b"}"].concat();
        let parsed = yaml::parse_all(&wrapped).next().map(|(_, parsed)| parsed);
        let document = parsed.ok_or_else(|| refuse(&"it is empty"))?;
        let document = document.map_err(|error| refuse(&error.message))?;
        let locate = |at: Range<usize>| self.span(at.start - opening.len()..at.end - opening.len());
        Ok(Node::from_yaml(document.root().get(""), &locate))
    }

    /// The first document, which is null if there is none.
    pub fn first(&self, dialect: Dialect) -> Result<Node> {
        let null = || Ok(Node::scalar("", Tag::Null, &self.whole));
        self.documents(dialect).next().unwrap_or_else(null)
    }
}

fn line_ends(text: &[u8]) -> impl Iterator<Item = usize> {
    text.split(|byte| *byte == b'\n').scan(0, |start, line| {
        let end = *start + line.strip_suffix(b"\r").unwrap_or(line).len();
        *start += line.len() + 1;
        Some(end)
    })
}

impl Node {
    /// A copy of parsed YAML. `locate` gives the place of a range of its document's source.
    pub fn from_yaml(node: yaml::Node, locate: &dyn Fn(Range<usize>) -> Span) -> Self {
        TreeBuilder::new(node.document(), Dialect::Json, locate).node(node)
    }

    /// The map that a string holds as YAML, with the places of its lines in that string.
    pub fn embedded_map(&self) -> Option<Self> {
        Text::of_string(self).first(Dialect::Json).ok().filter(Self::is_map)
    }
}

struct TreeBuilder<'r> {
    dialect: Dialect,
    locate: &'r dyn Fn(Range<usize>) -> Span,
    /// The value that a key hides, by where that key starts.
    hidden: FxHashMap<usize, yaml::Node<'r>>,
}

impl<'r> TreeBuilder<'r> {
    fn new(
        document: &'r yaml::Document,
        dialect: Dialect,
        locate: &'r dyn Fn(Range<usize>) -> Span,
    ) -> Self {
        let duplicates = document.duplicates().filter(|_| dialect == Dialect::Object);
        let hidden = duplicates.map(|(lost, kept)| (kept.key().range().start, lost)).collect();
        Self { dialect, locate, hidden }
    }

    fn node(&self, node: yaml::Node<'r>) -> Node {
        let data = match node.kind() {
            Kind::List => Data::List(node.items().map(|item| self.node(item)).collect()),
            Kind::Map => {
                let mut entries = Vec::with_capacity(node.len());
                node.entries().for_each(|(_, value)| self.add(&mut entries, value));
                Data::Map(entries)
            }
            _ => Data::Scalar(self.scalar(node)),
        };
        Node { data, span: (self.locate)(node.range()) }
    }

    /// Adds an entry, after those that the YAML reader took for the same key, as `y` for `on`.
    fn add(&self, entries: &mut Vec<Entry>, value: yaml::Node<'r>) {
        let first = entries.len();
        let hidden = |it: &yaml::Node| self.hidden.get(&it.key().range().start).copied();
        entries.extend(std::iter::successors(Some(value), hidden).map(|value| self.entry(value)));
        entries[first..].reverse();
        for index in first + 1..entries.len() {
            if entries[index - 1].key == entries[index].key {
                entries[index].flaw = Some(KeyFlaw::Repeated);
            }
        }
    }

    fn entry(&self, value: yaml::Node<'r>) -> Entry {
        let (key, mut name, mut flaw) = (value.key(), value.name(), None);
        let may_be_retyped = name.starts_with(|c| matches!(c, '-' | '0'..='9' | 't' | 'f'));
        if self.dialect == Dialect::Object && may_be_retyped && key.is_plain() {
            name = Some(written(key)).filter(|it| !it.starts_with(['*', '&'])).unwrap_or(name);
            flaw = (Tag::of_plain(name) != Tag::String).then_some(KeyFlaw::NotText);
        }
        let span = (self.locate)(key.range());
        Entry { key: name.to_owned(), span, value: self.node(value), flaw }
    }

    fn scalar(&self, node: yaml::Node) -> Scalar {
        let is_unknown = || node.is_unknown() || node.parent().is_some_and(yaml::Node::is_unknown);
        let (text, tag) = match (node.kind(), self.dialect) {
            (Kind::Null, _) if is_unknown() => (crate::UNKNOWN_WORD, Tag::String),
            (Kind::Null | Kind::Absent, Dialect::Object) if written(node).is_empty() => {
                ("", Tag::Null)
            }
            (Kind::Null, Dialect::Object) if written(node) == "~" => ("~", Tag::Null),
            (Kind::Null | Kind::Absent, _) => ("null", Tag::Null),
            (Kind::Bool(flag), Dialect::Json) => (if flag { "true" } else { "false" }, Tag::Bool),
            (Kind::String, Dialect::Json) => (node.text(), Tag::String),
            (Kind::String, _) if !node.is_plain() => (node.text(), Tag::String),
            _ => (node.text(), Tag::of_plain(node.text())),
        };
        let style = if tag != Tag::String || node.is_plain() {
            Style::Plain
        } else if self.dialect == Dialect::Object && written(node).starts_with('>') {
            Style::Folded
        } else {
            Style::Quoted
        };
        Scalar { text: text.to_owned(), tag, style }
    }
}

fn written(node: yaml::Node<'_>) -> &str {
    &node.document().source()[node.range()]
}
