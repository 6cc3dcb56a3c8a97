//! Go's `map[string]T`: shared, and changed in place.

mod deferred;

use std::cell::{Cell, Ref, RefCell};

use bumpalo::collections::Vec;
use deferred::Deferred;

use super::reads::{Excerpt, MapId, Part, ReadLog};
use super::{Arena, Cause, Origin, Step, Value, Watch, limits};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MapType {
    Any,
    /// A nil `map[string]interface{}`, which cannot be written to.
    Nil,
    Strings,
    /// A nil `map[string]string`.
    NilStrings,
    /// Helm's own map type, under the name that it has in this Helm version.
    Values(&'static str),
    /// `.Files`. Its entries hold strings, where Go has `[]byte`.
    Files,
}

impl MapType {
    /// Whether an absent key reads as `""`, and not as nil.
    pub fn holds_strings(self) -> bool {
        matches!(self, Self::Strings | Self::NilStrings)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Any | Self::Nil => "map[string]interface {}",
            Self::Strings | Self::NilStrings => "map[string]string",
            Self::Values(name) => name,
            Self::Files => "engine.files",
        }
    }
}

struct Content<'a> {
    /// Sorted by key, which is the order of `range`.
    entries: RefCell<Entries<'a>>,
    watch: Cell<Option<&'a Watch>>,
    name: Cell<Option<(MapId, &'a ReadLog<'a>)>>,
    /// Set while the entries are still in the node of the map's origin.
    deferred: Cell<Option<Deferred>>,
    excerpt: Cell<Option<&'a Excerpt>>,
}

type Entries<'a> = Vec<'a, (&'a [u8], Value<'a>)>;

/// Of two entries with one key, the later wins.
fn sort(entries: &mut Entries) {
    if !entries.is_sorted_by(|left, right| left.0 < right.0) {
        entries.reverse();
        entries.sort_by_key(|entry| entry.0);
        entries.dedup_by_key(|entry| entry.0);
    }
}

pub struct Map<'a> {
    content: &'a Content<'a>,
    /// It is told of each read.
    passing: Option<&'a Watch>,
    pub map_type: MapType,
    /// The setting that this map is or was made from, which gives absent keys a name.
    pub origin: Option<&'a Origin<'a>>,
}

impl<'a> Map<'a> {
    pub fn new(arena: &'a Arena) -> &'a Self {
        Self::of(arena, MapType::Any, None, [])
    }

    /// Of two entries with one key, the later wins.
    pub fn of(
        arena: &'a Arena,
        map_type: MapType,
        origin: Option<&'a Origin<'a>>,
        entries: impl IntoIterator<Item = (&'a [u8], Value<'a>)>,
    ) -> &'a Self {
        let mut entries = Vec::from_iter_in(entries, arena);
        sort(&mut entries);
        let (watch, name, deferred, excerpt) = Default::default();
        let content =
            arena.alloc(Content { entries: entries.into(), watch, name, deferred, excerpt });
        arena.alloc(Self { content, passing: None, map_type, origin })
    }

    /// The same map under another Go type: a change to one shows in the other.
    pub fn viewed_as(&self, arena: &'a Arena, map_type: MapType) -> &'a Self {
        arena.alloc(Self { map_type, ..*self })
    }

    /// Whether both are one map, perhaps under two types.
    pub fn is(&self, other: &Map) -> bool {
        std::ptr::addr_eq(self.content, other.content)
    }

    pub fn is_watched(&self) -> bool {
        self.content.watch.get().is_some()
    }

    /// False if it was watched already.
    pub(super) fn start_watching(&self, watch: &'a Watch) -> bool {
        self.content.watch.replace(Some(watch)).is_none()
    }

    pub(super) fn is_passing(&self) -> bool {
        self.passing.is_some()
    }

    pub(super) fn as_passing(&self, arena: &'a Arena, watch: &'a Watch) -> &'a Self {
        arena.alloc(Self { passing: Some(watch), ..*self })
    }

    pub fn is_named(&self) -> bool {
        self.id().is_some()
    }

    pub(super) fn id(&self) -> Option<MapId> {
        self.content.name.get().map(|(id, _)| id)
    }

    /// A map that is still deferred starts an excerpt, unless it lies `within` one.
    pub(super) fn name(&self, id: MapId, log: &'a ReadLog<'a>, within: Option<&'a Excerpt>) {
        let arena = self.content.entries.borrow().bump();
        let own = || Some(&*arena.alloc(Excerpt::new(id, self.source_hash()?)));
        self.content.name.set(Some((id, log)));
        self.content.excerpt.set(within.or_else(own));
    }

    pub(super) fn excerpt(&self) -> Option<&'a Excerpt> {
        self.content.excerpt.get()
    }

    fn note_change(&self) {
        self.content.watch.get().inspect(|watch| watch.note_change());
        self.excerpt().inspect(|excerpt| excerpt.is_changed.set(true));
    }

    #[inline]
    fn note(&self, part: Part<&'a [u8]>) {
        if let Some((id, log)) = self.content.name.get() {
            log.note(id, part);
        }
    }

    /// To look at them this way does not count as a read.
    #[inline]
    pub(super) fn entries(&self) -> Ref<'_, Entries<'a>> {
        if self.is_deferred() {
            self.import();
        }
        self.content.entries.borrow()
    }

    pub fn len(&self) -> usize {
        self.note(Part::Length);
        self.entries().len()
    }

    pub fn is_empty(&self) -> bool {
        self.is_written_empty().unwrap_or_else(|| self.entries().is_empty())
    }

    #[inline]
    pub(super) fn find(&self, key: &[u8]) -> Option<(&'a [u8], Value<'a>)> {
        let entries = self.entries();
        // Most keys differ in length, so a scan seldom compares bytes.
        if entries.len() <= 128 {
            let is_key = |entry: &&(&[u8], Value)| {
                entry.0.len() == key.len() && entry.0.first() == key.first() && entry.0 == key
            };
            return entries.iter().find(is_key).copied();
        }
        entries.binary_search_by_key(&key, |entry| entry.0).ok().map(|index| entries[index])
    }

    pub fn get(&self, key: impl AsRef<[u8]>) -> Option<Value<'a>> {
        self.passing.inspect(|watch| watch.note_glance());
        let found = self.find(key.as_ref());
        match (self.content.name.get(), found) {
            (None, _) => {}
            (Some((id, log)), Some((key, _))) => log.note(id, Part::Entry(key)),
            (Some((id, log)), None) => log.note_absent(id, key.as_ref()),
        }
        found.map(|(_, value)| value)
    }

    /// The entry, or else nil that remembers which setting was asked for.
    pub fn get_or_nil(&self, arena: &'a Arena, key: &'a [u8]) -> Value<'a> {
        self.get(key).unwrap_or_else(|| {
            Value::NIL.with_origin(Origin::absent(arena, self.origin, Step::Key(key)))
        })
    }

    pub fn insert(&self, key: &'a [u8], value: Value<'a>) {
        if let Some(watch) = self.content.watch.get() {
            // Charts merge the same defaults into their values again and again, and a helper keeps
            // the password that it drew there.
            if self.get(key).is_some_and(|old| old.is_same(value) || is_same_output(old, value)) {
                return;
            }
            self.note_change();
            watch.add(value);
        }
        if self.is_deferred() {
            self.import();
        }
        let mut entries = self.content.entries.borrow_mut();
        // Merging adds keys in their order.
        if entries.last().is_none_or(|last| last.0 < key) {
            return entries.push((key, value));
        }
        match entries.binary_search_by_key(&key, |entry| entry.0) {
            Ok(index) => entries[index].1 = value,
            Err(index) => {
                limits::spend(entries.len() - index);
                entries.insert(index, (key, value));
            }
        }
    }

    pub fn remove(&self, key: impl AsRef<[u8]>) -> Option<Value<'a>> {
        self.get(key.as_ref())?;
        let mut entries = self.content.entries.borrow_mut();
        let index = entries.binary_search_by_key(&key.as_ref(), |entry| entry.0).ok()?;
        self.note_change();
        limits::spend(entries.len() - index);
        Some(entries.remove(index).1)
    }

    /// The entries in the byte order of their keys. The map may change meanwhile.
    pub fn iter(&self) -> impl Iterator<Item = (&'a [u8], Value<'a>)> {
        self.passing.inspect(|watch| watch.note_glance());
        self.note(Part::Entries);
        let length = self.entries().len();
        (0..length).map_while(|index| self.entries().get(index).copied())
    }
}

fn is_same_output(one: Value, other: Value) -> bool {
    let is_output = |it: Value| matches!(it.origin.map(|it| &it.cause), Some(Cause::Output { .. }));
    is_output(one)
        && is_output(other)
        && (one.as_bytes(), one.marks()) == (other.as_bytes(), other.marks())
}
