//! A map of a values file, whose entries stay in that file until something looks into it.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use yaml::Node;

use super::{Map, MapType, sort};
use crate::{Arena, Importer, Origin, Step, Written};

#[derive(Clone, Copy, PartialEq, Hash)]
pub(super) enum Deferred {
    Whole,
    WithoutNulls,
}

impl<'a> Map<'a> {
    /// The map that is written at a setting's node.
    pub(crate) fn deferred(arena: &'a Arena, origin: &'a Origin<'a>) -> &'a Self {
        let map = Self::of(arena, MapType::Any, Some(origin), []);
        map.content.deferred.set(Some(Deferred::Whole));
        map
    }

    pub(crate) fn is_deferred(&self) -> bool {
        self.content.deferred.get().is_some()
    }

    fn written(&self) -> Option<(&'a Written<'a>, Node<'a>)> {
        let (written, node) = self.origin?.setting()?.1.written?;
        Some((written, node?))
    }

    /// Whether both are written at one node, were never looked into, and this lacks nothing of the
    /// other.
    pub fn is_twin_of(&self, other: &Self) -> bool {
        let Some(((node, form), (other, its))) = self.source().zip(other.source()) else {
            return false;
        };
        node == other && (form == Deferred::Whole || form == its)
    }

    /// Stands for all its content, if nothing has looked into it yet.
    pub fn source_hash(&self) -> Option<u64> {
        self.source().map(|source| FxBuildHasher.hash_one(source))
    }

    fn source(&self) -> Option<(Node<'a>, Deferred)> {
        let form = self.content.deferred.get()?;
        Some((self.written()?.1, form))
    }

    #[cold]
    pub(super) fn import(&self) {
        let (Some(form), Some(origin), Some((written, node))) =
            (self.content.deferred.take(), self.origin, self.written())
        else {
            return;
        };
        let mut entries = self.content.entries.borrow_mut();
        let importer = Importer { arena: entries.bump(), written };
        entries.extend(node.sorted_entries().map(|(key, value)| {
            (key.as_bytes(), importer.yaml(Some((origin, Step::Key(key.as_bytes()))), value))
        }));
        sort(&mut entries);
        drop(entries);
        if form == Deferred::WithoutNulls {
            self.remove_nulls();
        }
        for &(key, value) in self.entries().iter().filter(|(_, it)| it.is_collection()) {
            self.content.watch.get().inspect(|watch| watch.add(value));
            if let Some((id, log)) = self.content.name.get() {
                log.name(value, id, Step::Key(key), self.excerpt());
            }
        }
    }

    /// Also from the maps below it. This is a part of merging, so no watch is told of it.
    pub fn remove_nulls(&self) {
        if self.is_deferred() {
            return self.content.deferred.set(Some(Deferred::WithoutNulls));
        }
        self.content.entries.borrow_mut().retain(|(_, value)| !value.is_nil());
        self.entries().iter().filter_map(|(_, value)| value.as_map()).for_each(Self::remove_nulls);
    }

    /// `None` if it is not deferred.
    pub(super) fn is_written_empty(&self) -> Option<bool> {
        let (node, form) = self.source()?;
        let is_dropped =
            |(_, value): (&str, Node)| form == Deferred::WithoutNulls && !value.is_set();
        Some(node.entries().all(is_dropped))
    }
}
