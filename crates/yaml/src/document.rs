//! A parsed document, and cheap handles to its nodes.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::OnceLock;

use source::Extent;

pub(super) type Id = u32;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// What [`Node::get`] gives for a key that is not there.
    Absent,
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    String,
    List,
    Map,
}

#[derive(Clone, Copy)]
pub(super) struct Stored {
    pub kind: Kind,
    /// Where the node is written.
    pub extent: Extent,
    /// A scalar's text in `Document::text`, or a collection's part of `Document::children`.
    pub content: Extent,
    pub parent: Option<Id>,
    pub key: Option<Id>,
    /// How many nodes this one stands for, with aliases expanded.
    pub weight: u32,
    pub depth: u16,
    pub plain: bool,
    /// A scalar with unknown text, or a collection that may have more entries.
    pub unknown: bool,
}

/// An item of a list, or a value of a map.
#[derive(Clone, Copy)]
pub(super) struct Child {
    pub id: Id,
    pub digest: Digest,
}

/// A key's length and the bytes at its ends, with which most lookups need not read the key itself.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Digest([u32; 3]);

impl Digest {
    /// A key of up to this length is all in its digest.
    const WHOLE: usize = 11;

    /// The parts may overlap. To copy just as many bytes as there are would take a call.
    #[inline]
    pub fn of(key: impl AsRef<[u8]>) -> Self {
        let (key, length) = (key.as_ref(), key.as_ref().len());
        let word = |at: usize| u32::from_le_bytes([key[at], key[at + 1], key[at + 2], key[at + 3]]);
        let size = (length.min(255) as u32) << 24;
        Self(match length {
            0 => [0; 3],
            1..4 => [u32::from_le_bytes([key[0], key[length / 2], key[length - 1], 0]), 0, size],
            4..8 => [word(0), word(length - 4), size],
            _ => [word(0), word(4), word(length - 4) >> 8 | size],
        })
    }
}

#[derive(Default)]
pub struct Document {
    /// The source, followed by the text of the scalars that needed unescaping or folding.
    pub(super) text: String,
    pub(super) source_length: usize,
    pub(super) nodes: Vec<Stored>,
    pub(super) children: Vec<Child>,
    /// The same, with each map's in the order of their keys.
    pub(super) sorted_children: OnceLock<Vec<Id>>,
    pub(super) root: Id,
    pub(super) duplicates: Vec<(Id, Id)>,
    pub(super) ignored_from: Option<usize>,
    pub(super) has_unknown: bool,
}

impl Document {
    pub fn root(&self) -> Node<'_> {
        self.node(self.root)
    }

    /// How many nodes it stands for, with aliases expanded.
    pub fn size(&self) -> usize {
        self.nodes.len().max(self.root().weight())
    }

    /// The text that the offsets of nodes refer to.
    pub fn source(&self) -> &str {
        &self.text[..self.source_length]
    }

    /// The values of keys that one map has twice: the one that is lost, and the one that wins.
    pub fn duplicates(&self) -> impl Iterator<Item = (Node<'_>, Node<'_>)> + Clone {
        self.duplicates.iter().map(|&(lost, kept)| (self.node(lost), self.node(kept)))
    }

    /// Where text follows the end of the top-level node. Helm and kubectl skip it silently.
    pub fn ignored_from(&self) -> Option<usize> {
        self.ignored_from
    }

    /// Whether any part could not be rendered.
    pub fn has_unknown(&self) -> bool {
        self.has_unknown
    }

    fn sort_children(&self) -> Vec<Id> {
        let mut sorted: Vec<Id> = self.children.iter().map(|child| child.id).collect();
        for map in self.nodes.iter().filter(|node| node.kind == Kind::Map) {
            sorted[map.content.range()].sort_by_key(|&id| self.node(id).name());
        }
        sorted
    }

    fn node(&self, id: Id) -> Node<'_> {
        Node { document: self, place: id }
    }
}

/// A node of a document, or the lack of one: lookups chain without `Option`, and an absent node
/// is located at the nearest node that is there.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    document: &'a Document,
    /// Its id, and the bit `ABSENT`. Two fields go in registers, which a third would not.
    place: u32,
}

/// A document's limits keep its ids far below this.
const ABSENT: u32 = 1 << 31;

impl<'a> Node<'a> {
    #[inline]
    fn id(self) -> Id {
        self.place & !ABSENT
    }

    #[inline]
    fn stored(self) -> &'a Stored {
        &self.document.nodes[self.id() as usize]
    }

    /// Tells it from the other nodes of its document, and is the same each time that is parsed.
    pub fn place(self) -> u32 {
        self.place
    }

    pub fn document(self) -> &'a Document {
        self.document
    }

    #[inline]
    pub fn kind(self) -> Kind {
        if self.is_absent() { Kind::Absent } else { self.stored().kind }
    }

    /// Present, and not null. Kubernetes treats a null field as one that was left out.
    #[inline]
    pub fn is_set(self) -> bool {
        !matches!(self.kind(), Kind::Absent | Kind::Null)
    }

    #[inline]
    pub fn is_absent(self) -> bool {
        self.place & ABSENT != 0
    }

    pub fn is_map(self) -> bool {
        self.kind() == Kind::Map
    }

    pub fn is_list(self) -> bool {
        self.kind() == Kind::List
    }

    /// Whether a failed action hides something here: the text of a scalar, further entries of a
    /// collection, or the very node that is absent.
    pub fn is_unknown(self) -> bool {
        self.stored().unknown
    }

    /// Whether this is a scalar written without quotes.
    pub fn is_plain(self) -> bool {
        !self.is_absent() && self.stored().plain
    }

    pub fn as_str(self) -> Option<&'a str> {
        (self.kind() == Kind::String).then(|| self.text())
    }

    /// `1.0` counts, since it reaches a server as `1`.
    pub fn as_int(self) -> Option<i64> {
        match self.kind() {
            Kind::Int(number) => Some(number),
            Kind::Float(number) if number.fract() == 0.0 && number.abs() < 9e18 => {
                Some(number as i64)
            }
            _ => None,
        }
    }

    pub fn as_bool(self) -> Option<bool> {
        if let Kind::Bool(value) = self.kind() { Some(value) } else { None }
    }

    pub fn is_true(self) -> bool {
        self.kind() == Kind::Bool(true)
    }

    /// A string's content, a number or boolean as written, and `""` for anything else.
    #[inline]
    pub fn text(self) -> &'a str {
        match self.kind() {
            Kind::Absent | Kind::Null | Kind::List | Kind::Map => "",
            _ => &self.document.text[self.stored().content.range()],
        }
    }

    #[inline]
    fn stored_children(self, kind: Kind) -> &'a [Child] {
        if self.kind() == kind {
            &self.document.children[self.stored().content.range()]
        } else {
            &[]
        }
    }

    fn children(
        self,
        kind: Kind,
    ) -> impl ExactSizeIterator<Item = Self> + DoubleEndedIterator + Clone {
        self.stored_children(kind).iter().map(move |child| self.document.node(child.id))
    }

    /// The items of a list; none for anything else.
    pub fn items(self) -> impl ExactSizeIterator<Item = Self> + DoubleEndedIterator + Clone {
        self.children(Kind::List)
    }

    /// The keys and values of a map, as written, with merges and duplicates resolved.
    pub fn entries(
        self,
    ) -> impl ExactSizeIterator<Item = (&'a str, Self)> + DoubleEndedIterator + Clone {
        self.children(Kind::Map).map(|value| (value.name(), value))
    }

    /// The same, in the order of their keys. The first call sorts all maps of the document.
    pub fn sorted_entries(self) -> impl ExactSizeIterator<Item = (&'a str, Self)> {
        let sorted = self.document.sorted_children.get_or_init(|| self.document.sort_children());
        let ids = if self.is_map() { &sorted[self.stored().content.range()] } else { &[] };
        ids.iter().map(move |&id| self.document.node(id)).map(|value| (value.name(), value))
    }

    /// The number of values in it, at any depth.
    pub fn weight(self) -> usize {
        if self.is_absent() { 0 } else { self.stored().weight as usize }
    }

    /// The number of items or entries.
    pub fn len(self) -> usize {
        self.items().len() + self.entries().len()
    }

    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn get(self, key: &str) -> Self {
        self.entry(key.as_bytes())
    }

    #[inline]
    fn entry(self, key: &[u8]) -> Self {
        let (children, digest) = (self.stored_children(Kind::Map), Digest::of(key));
        let alike = children.iter().filter(|child| child.digest == digest);
        alike
            .map(|child| self.document.node(child.id))
            .find(|value| key.len() <= Digest::WHOLE || value.has_name(key))
            .unwrap_or(Self { place: self.place | ABSENT, ..self })
    }

    /// Follows keys that are joined by dots.
    pub fn at(self, path: &str) -> Self {
        path.as_bytes().split(|&byte| byte == b'.').fold(self, Self::entry)
    }

    fn has_name(self, name: &[u8]) -> bool {
        self.stored().key.is_some_and(|key| {
            let content = self.document.nodes[key as usize].content;
            self.document.text.as_bytes()[content.range()] == *name
        })
    }

    /// The key that this value stands under, or the node itself where it has none.
    pub fn key(self) -> Self {
        self.stored().key.map_or(self, |id| Self { place: id | self.place & ABSENT, ..self })
    }

    /// The text of the key that this value stands under, or `""`.
    #[inline]
    pub fn name(self) -> &'a str {
        self.stored()
            .key
            .filter(|_| !self.is_absent())
            .map_or("", |key| self.document.node(key).text())
    }

    /// The collection that holds this node. For an absent one, the nearest node that is there.
    pub fn parent(self) -> Option<Self> {
        let id = if self.is_absent() { Some(self.id()) } else { self.stored().parent };
        id.map(|id| self.document.node(id))
    }

    /// This node if it is there, or else the nearest one that is.
    pub fn nearest(self) -> Self {
        self.document.node(self.id())
    }

    /// The way from the root, such as `spec.containers[0].image`.
    pub fn path(self) -> String {
        let node = self.nearest();
        let Some(parent) = node.parent() else { return String::new() };
        let path = parent.path();
        if let Some(index) = parent.items().position(|item| item == node) {
            return format!("{path}[{index}]");
        }
        let name = if node.stored().key.is_some() { node.name() } else { node.text() };
        if path.is_empty() { name.to_owned() } else { format!("{path}.{name}") }
    }

    /// Where the node is written in [`Document::source`].
    pub fn range(self) -> Range<usize> {
        self.stored().extent.range()
    }

    /// Where a part of [`Node::text`] is written in [`Document::source`].
    pub fn range_of(self, part: Range<usize>) -> Range<usize> {
        let whole = self.range();
        let written = &self.document.source().as_bytes()[whole.clone()];
        let found = align(written, self.text().as_bytes(), part);
        whole.start + found.start..whole.start + found.end
    }

    pub fn to_json(self) -> serde_json::Value {
        match self.kind() {
            Kind::Absent | Kind::Null => serde_json::Value::Null,
            Kind::Bool(value) => value.into(),
            Kind::Int(number) => number.into(),
            Kind::Float(number) => self.as_int().map_or(number.into(), Into::into),
            Kind::String => self.text().into(),
            Kind::List => self.items().map(Self::to_json).collect(),
            Kind::Map => self.entries().map(|(key, value)| (key, value.to_json())).collect(),
        }
    }
}

/// Finds `part` of a scalar's `content` in the way it was `written`, with quotes, escapes,
/// indentation and folded lines.
pub fn align(written: &[u8], content: &[u8], part: Range<usize>) -> Range<usize> {
    let quoted = written.first() == Some(&b'"');
    let mut at = match written.first() {
        Some(b'"' | b'\'') => 1,
        Some(b'|' | b'>') => memchr::memchr(b'\n', written).map_or(0, |end| end + 1),
        _ => 0,
    };
    let mut start = None;
    for (index, &byte) in content.iter().enumerate().take(part.end) {
        let fits = |&found: &u8| {
            found == byte || (byte == b' ' && found == b'\n') || (quoted && found == b'\\')
        };
        let Some(skipped) = written[at..].iter().position(fits) else { break };
        at += skipped;
        if index == part.start {
            start = Some(at);
        }
        at = written.len().min(at + if quoted && written[at] == b'\\' { 2 } else { 1 });
    }
    start.map_or(0..written.len(), |start| start..at)
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.document, other.document) && self.place == other.place
    }
}

impl Eq for Node<'_> {}

impl Hash for Node<'_> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (std::ptr::from_ref(self.document), self.place).hash(hasher);
    }
}

impl fmt::Debug for Node<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.to_json())
    }
}
