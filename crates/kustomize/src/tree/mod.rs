//! YAML that can be changed, in which every key and value knows where it was written.

mod parse;
pub(crate) mod path;
mod print;
mod scalar;

use source::Span;

pub(crate) use parse::{Dialect, Text};
pub(crate) use scalar::{Meaning, Scalar, Style, Tag};

/// How deep a build may nest values. With the YAML reader's limit, it bounds every recursion.
pub(crate) const MAX_DEPTH: usize = 400;

#[derive(Clone, Debug)]
pub struct Node {
    pub(crate) data: Data,
    pub(crate) span: Span,
}

#[derive(Clone, Debug)]
pub(crate) enum Data {
    Scalar(Scalar),
    List(Vec<Node>),
    Map(Vec<Entry>),
}

#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub key: String,
    pub span: Span,
    pub value: Node,
    pub flaw: Option<KeyFlaw>,
}

/// What kustomize only refuses if it is still there when the object becomes JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum KeyFlaw {
    Repeated,
    NotText,
}

impl Entry {
    pub fn new(key: &str, span: &Span, value: Node) -> Self {
        Self { key: key.to_owned(), span: span.clone(), value, flaw: None }
    }
}

impl Node {
    pub fn string(text: impl Into<String>, span: &Span) -> Self {
        Self::scalar(text, Tag::String, span)
    }

    pub fn list(items: Vec<Self>, span: &Span) -> Self {
        Self { data: Data::List(items), span: span.clone() }
    }

    /// Each key takes the span of its value.
    pub fn map<'k>(entries: impl IntoIterator<Item = (&'k str, Self)>, span: &Span) -> Self {
        let entries =
            entries.into_iter().map(|(key, value)| Entry::new(key, &value.span.clone(), value));
        Self { data: Data::Map(entries.collect()), span: span.clone() }
    }

    /// Gives each key and value another place.
    pub fn relocate(&mut self, locate: &dyn Fn(&Span) -> Span) {
        self.span = locate(&self.span);
        self.items_mut().iter_mut().for_each(|item| item.relocate(locate));
        for entry in self.entries_mut() {
            entry.span = locate(&entry.span);
            entry.value.relocate(locate);
        }
    }

    pub(crate) fn scalar(text: impl Into<String>, tag: Tag, span: &Span) -> Self {
        let scalar = Scalar { text: text.into(), tag, style: Style::Plain };
        Self { data: Data::Scalar(scalar), span: span.clone() }
    }

    pub(crate) fn as_scalar(&self) -> Option<&Scalar> {
        if let Data::Scalar(scalar) = &self.data { Some(scalar) } else { None }
    }

    pub(crate) fn is_null(&self) -> bool {
        self.as_scalar().is_some_and(|scalar| scalar.tag == Tag::Null)
    }

    pub(crate) fn is_map(&self) -> bool {
        matches!(self.data, Data::Map(_))
    }

    pub(crate) fn is_list(&self) -> bool {
        matches!(self.data, Data::List(_))
    }

    /// Null, `{}` or `[]`.
    pub(crate) fn is_empty(&self) -> bool {
        match &self.data {
            Data::Scalar(_) => self.is_null(),
            Data::List(items) => items.is_empty(),
            Data::Map(entries) => entries.is_empty(),
        }
    }

    /// For messages.
    pub(crate) fn shape(&self) -> &'static str {
        match &self.data {
            Data::Scalar(scalar) => scalar.tag.name(),
            Data::List(_) => "a list",
            Data::Map(_) => "a map",
        }
    }

    /// A scalar as it is written, and `""` for a collection.
    pub(crate) fn text(&self) -> &str {
        self.as_scalar().map_or("", |scalar| &scalar.text)
    }

    pub(crate) fn items(&self) -> &[Self] {
        if let Data::List(items) = &self.data { items } else { &[] }
    }

    pub(crate) fn items_mut(&mut self) -> &mut [Self] {
        if let Data::List(items) = &mut self.data { items } else { &mut [] }
    }

    pub(crate) fn entries(&self) -> &[Entry] {
        if let Data::Map(entries) = &self.data { entries } else { &[] }
    }

    pub(crate) fn entries_mut(&mut self) -> &mut [Entry] {
        if let Data::Map(entries) = &mut self.data { entries } else { &mut [] }
    }

    pub(crate) fn entry(&self, key: &str) -> Option<&Entry> {
        self.entries().iter().find(|entry| entry.key == key)
    }

    pub(crate) fn get(&self, key: &str) -> Option<&Self> {
        self.entry(key).map(|entry| &entry.value)
    }

    pub(crate) fn get_mut(&mut self, key: &str) -> Option<&mut Self> {
        self.entries_mut().iter_mut().find(|entry| entry.key == key).map(|entry| &mut entry.value)
    }

    /// A field with some text in it. Go cannot tell `""` from a field that is left out.
    pub(crate) fn given(&self, key: &str) -> Option<&Self> {
        self.get(key).filter(|value| !value.is_null() && !value.text().is_empty())
    }

    pub(crate) fn text_at(&self, key: &str) -> &str {
        self.given(key).map_or("", Self::text)
    }

    pub(crate) fn items_at(&self, key: &str) -> &[Self] {
        self.get(key).map_or(&[], Self::items)
    }

    pub(crate) fn entries_at(&self, key: &str) -> &[Entry] {
        self.get(key).map_or(&[], Self::entries)
    }

    pub(crate) fn flag(&self, key: &str) -> bool {
        let scalar = self.get(key).and_then(Self::as_scalar);
        scalar.is_some_and(|scalar| scalar.meaning() == Meaning::Bool(true))
    }

    /// The place of a field's value, or of this node where it has no such field.
    pub(crate) fn span_at(&self, key: &str) -> &Span {
        &self.get(key).unwrap_or(self).span
    }

    /// Sets a field of a map. A key that is there keeps its place.
    pub(crate) fn set(&mut self, key: &str, span: &Span, value: Self) {
        if let Some(known) = self.get_mut(key) {
            *known = value;
        } else if let Data::Map(entries) = &mut self.data {
            entries.push(Entry::new(key, span, value));
        }
    }

    /// As kustomize sets labels and data: it writes a new key without quotes, whatever that holds.
    pub(crate) fn set_plain(&mut self, key: &str, span: &Span, value: Self) {
        let known = self.entries().len();
        self.set(key, span, value);
        if let Some(added) = self.entries_mut().get_mut(known) {
            added.flaw = (Tag::of_plain(key) != Tag::String).then_some(KeyFlaw::NotText);
        }
    }

    pub(crate) fn remove(&mut self, key: &str) -> Option<Entry> {
        let Data::Map(entries) = &mut self.data else { return None };
        entries.iter().position(|entry| entry.key == key).map(|index| entries.remove(index))
    }

    /// A field of a map, which becomes `blank` if it is absent or null.
    pub(crate) fn ensure(&mut self, key: &str, blank: impl FnOnce() -> Self) -> Option<&mut Self> {
        if self.get(key).is_none_or(Self::is_null) {
            let blank = blank();
            self.set(key, &blank.span.clone(), blank);
        }
        self.get_mut(key)
    }

    /// Takes another value, and keeps its own quotes, which make a number a string.
    pub(crate) fn assign(&mut self, mut value: Self) {
        if let (Some(old), Data::Scalar(new)) = (self.as_scalar(), &mut value.data) {
            new.style = old.style;
            if old.style != Style::Plain {
                new.tag = Tag::String;
            }
        }
        *self = value;
    }

    /// Gives a scalar other text, and keeps its place.
    pub(crate) fn rewrite(&mut self, text: String) {
        self.assign(Self::string(text, &self.span));
    }

    /// What it costs, in nodes: its memory, and for a huge map the search for its keys.
    pub(crate) fn weight(&self) -> usize {
        let searches = self.entries().len() * self.search_weight();
        let entries = self.entries().iter().map(|it| weigh(&it.key) + it.value.weight());
        searches
            + weigh(self.text())
            + entries.chain(self.items().iter().map(Self::weight)).sum::<usize>()
    }

    /// What it costs to look for one key.
    pub(crate) fn search_weight(&self) -> usize {
        self.entries().len() / 256
    }

    pub(crate) fn depth(&self) -> usize {
        let children = self.entries().iter().map(|entry| &entry.value).chain(self.items());
        children.map(|child| child.depth() + 1).max().unwrap_or(0)
    }
}

fn weigh(text: &str) -> usize {
    1 + text.len() / size_of::<Node>()
}
