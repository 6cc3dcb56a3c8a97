//! What templates read from the maps that they share, in terms that hold from render to render.

use std::cell::{Cell, RefCell};
use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Range;

use bumpalo::collections::Vec;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet, FxHasher};

use super::{Arena, Cause, Data, ListType, Map, Marks, Origin, Place, Setting, Step, Unit, Value};

/// A render that reads more is not followed further.
const MAX_READS: usize = 200_000;
/// What a template has made of more parts than this is not worth telling apart.
const MAX_PARTS: usize = 200;
/// Longer text from a file is known by its address.
const LONG_TEXT: usize = 64;

/// Stands for the way from the top chart's dot to a map.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct MapId(u64);

/// A map of a values file with all below it, which no other values were merged into.
pub(super) struct Excerpt {
    id: ExcerptId,
    pub is_changed: Cell<bool>,
}

/// In all renders that have this excerpt unchanged, a read in it finds the same.
#[derive(Clone, Copy, PartialEq)]
pub struct ExcerptId {
    top: MapId,
    source: u64,
}

impl Excerpt {
    pub fn new(top: MapId, source: u64) -> Self {
        Self { id: ExcerptId { top, source }, is_changed: Cell::new(false) }
    }
}

/// What was asked of a map. Whether it is empty counts as a part of the entry that holds it.
#[derive(Clone, Copy, Hash)]
pub enum Part<K> {
    Entry(K),
    Entries,
    Length,
}

#[derive(Clone, Copy, Hash)]
pub struct Read<K> {
    pub map: MapId,
    pub part: Part<K>,
}

impl<K> Read<K> {
    pub fn with_key<'s, L>(&'s self, convert: impl FnOnce(&'s K) -> L) -> Read<L> {
        let part = match &self.part {
            Part::Entry(key) => Part::Entry(convert(key)),
            Part::Entries => Part::Entries,
            Part::Length => Part::Length,
        };
        Read { map: self.map, part }
    }
}

#[derive(Clone, Copy)]
enum Logged<'a> {
    Read(Read<&'a [u8]>),
    /// A helper gave its earlier output, which rests on this part of the log.
    Again(usize, usize),
}

pub struct ReadLog<'a> {
    arena: &'a Arena,
    entries: RefCell<Vec<'a, Logged<'a>>>,
    is_on: Cell<bool>,
    /// The maps that have got a name, and that [`NamedMaps`] does not know yet.
    named: RefCell<Vec<'a, (MapId, &'a Map<'a>)>>,
}

impl<'a> ReadLog<'a> {
    pub fn new(arena: &'a Arena) -> &'a Self {
        let (entries, named) = (Vec::new_in(arena).into(), Vec::new_in(arena).into());
        arena.alloc(Self { arena, entries, is_on: Cell::new(false), named })
    }

    /// From now on, the maps in a value tell it of each read.
    pub(super) fn name(
        &'a self,
        value: Value<'a>,
        parent: MapId,
        step: Step,
        within: Option<&'a Excerpt>,
    ) {
        let id = || MapId(FxBuildHasher.hash_one((parent, step)));
        match value.data {
            Data::Map(map) if map.id().is_none() => {
                let id = id();
                if !map.is_deferred() {
                    for &(key, entry) in map.entries().iter().filter(|it| it.1.is_collection()) {
                        self.name(entry, id, Step::Key(key), within);
                    }
                }
                map.name(id, self, within);
                self.named.borrow_mut().push((id, map));
            }
            Data::List(items, ListType::Any) => {
                let id = id();
                items
                    .iter()
                    .zip(0..)
                    .for_each(|(&item, at)| self.name(item, id, Step::Index(at), within));
            }
            Data::Struct(object) => {
                let id = id();
                for field in object.fields {
                    self.name(field.value, id, Step::Key(field.name.as_bytes()), within);
                }
            }
            _ => {}
        }
    }

    pub fn switch(&self, is_on: bool) {
        self.is_on.set(is_on);
    }

    pub fn position(&self) -> usize {
        self.entries.borrow().len()
    }

    /// Whether reads have gone unnoted, for lack of room.
    pub fn is_full(&self) -> bool {
        self.position() >= MAX_READS
    }

    #[inline]
    fn push(&self, entry: impl FnOnce() -> Logged<'a>) {
        if self.is_on.get() && !self.is_full() {
            self.entries.borrow_mut().push(entry());
        }
    }

    #[inline]
    pub(super) fn note(&self, map: MapId, part: Part<&'a [u8]>) {
        self.push(|| Logged::Read(Read { map, part }));
    }

    pub(super) fn note_absent(&self, map: MapId, key: &[u8]) {
        let part = || Part::Entry(&*self.arena.alloc_slice_copy(key));
        self.push(|| Logged::Read(Read { map, part: part() }));
    }

    /// Counts a part of the log as read once more.
    pub fn repeat(&self, range: Range<usize>) {
        if !range.is_empty() {
            self.push(|| Logged::Again(range.start, range.end));
        }
    }

    /// Visits the reads from a position on, each at least once, in the order of their first time.
    pub fn since(&self, start: usize, mut visit: impl FnMut(Read<&'a [u8]>)) {
        let entries = self.entries.borrow();
        let (mut open, mut repeated) = (vec![entries[start..].iter()], FxHashSet::default());
        while let Some(innermost) = open.last_mut() {
            match innermost.next() {
                Some(&Logged::Read(read)) => visit(read),
                Some(&Logged::Again(from, to)) if from < start && repeated.insert((from, to)) => {
                    open.push(entries[from..to].iter());
                }
                Some(Logged::Again(..)) => {}
                None => drop(open.pop()),
            }
        }
    }
}

/// The maps that can be reached from a dot before any template has run.
pub struct NamedMaps<'a> {
    by_id: FxHashMap<MapId, &'a Map<'a>>,
    log: &'a ReadLog<'a>,
}

impl<'a> NamedMaps<'a> {
    /// From now on, they tell `log` of each read.
    pub fn new(dot: Value<'a>, log: &'a ReadLog<'a>, expected: usize) -> Self {
        log.name(dot, MapId(1), Step::Index(0), None);
        Self { by_id: FxHashMap::with_capacity_and_hasher(expected, FxBuildHasher), log }
    }

    pub fn count(&self) -> usize {
        self.by_id.len()
    }

    fn get(&mut self, id: MapId) -> Option<&'a Map<'a>> {
        let mut named = self.log.named.borrow_mut();
        while let Some((id, map)) = named.pop() {
            self.by_id.insert(id, map);
        }
        self.by_id.get(&id).copied()
    }

    /// The unchanged excerpt that a map lies in.
    pub fn excerpt_of(&mut self, map: MapId) -> Option<ExcerptId> {
        self.get(map)?.excerpt().filter(|it| !it.is_changed.get()).map(|it| it.id)
    }

    pub fn has(&mut self, excerpt: ExcerptId) -> bool {
        self.excerpt_of(excerpt.top) == Some(excerpt)
    }

    /// A hash of what a read finds now, origins included. `None` if that cannot be told, or if
    /// nothing has yet looked into the map's holder.
    pub fn answer(&mut self, read: Read<&[u8]>) -> Option<u64> {
        let (map, mut hasher) = (self.get(read.map)?, FxHasher::with_seed(1));
        match read.part {
            Part::Entry(key) => {
                map.find(key).map_or(Some(()), |(_, it)| hash_value(it, &mut hasher))?;
            }
            Part::Entries => hash_entries(map, &mut hasher)?,
            Part::Length => map.entries().len().hash(&mut hasher),
        }
        Some(hasher.finish())
    }
}

fn hash_entries(map: &Map, hasher: &mut FxHasher) -> Option<()> {
    map.iter().try_for_each(|(key, value)| {
        key.hash(hasher);
        hash_value(value, hasher)
    })
}

/// A map counts by its name, since what is read from it is logged by itself.
fn hash_value(value: Value, hasher: &mut FxHasher) -> Option<()> {
    std::mem::discriminant(&value.data).hash(hasher);
    hash_origin(value.origin, hasher)?;
    match value.data {
        Data::Missing | Data::Nil => {}
        Data::Bool(flag) => flag.hash(hasher),
        Data::Int(number, int_type) => (number, int_type as u8).hash(hasher),
        Data::Float(number) => number.to_bits().hash(hasher),
        Data::Str(text) if text.len() > LONG_TEXT && is_in_file(value) => {
            std::ptr::hash(text, hasher)
        }
        Data::Str(text) => text.hash(hasher),
        // The cluster decides it, and results are not shared between clusters.
        Data::List(_, ListType::ApiVersions) => {}
        Data::List(items, list_type) => {
            (items.len(), list_type as u8).hash(hasher);
            items.iter().try_for_each(|&item| hash_value(item, hasher))?;
        }
        Data::Map(map) if map.is_passing() => hash_entries(map, hasher)?,
        Data::Map(map) => {
            (map.id()?, map.is_empty(), map.map_type).hash(hasher);
            hash_origin(map.origin, hasher)?;
        }
        Data::Struct(object) => {
            object.fields.iter().try_for_each(|field| hash_value(field.value, hasher))?;
        }
    }
    Some(())
}

fn is_in_file(value: Value) -> bool {
    matches!(
        value.origin.map(|origin| &origin.cause),
        Some(Cause::File(_) | Cause::Setting(Setting { written: Some((_, Some(_))), .. }))
    )
}

fn hash_origin(origin: Option<&Origin>, hasher: &mut FxHasher) -> Option<()> {
    origin.map(|origin| (origin.marks.bits(), std::mem::discriminant(&origin.cause))).hash(hasher);
    match origin.map(|origin| &origin.cause) {
        None => {}
        Some(Cause::Builtin(builtin)) => (*builtin as u8).hash(hasher),
        Some(Cause::File(file)) => std::ptr::hash(std::sync::Arc::as_ptr(file), hasher),
        Some(Cause::Setting(setting)) => {
            setting.written.map(|(written, node)| (written.giver as u8, node)).hash(hasher);
            let mut parent = setting.parent;
            while let Some((holder, step)) = parent {
                step.hash(hasher);
                parent = holder.setting().and_then(|(_, holder)| holder.parent);
            }
        }
        // Another version is worked out from a render's own decisions.
        Some(_) if origin?.marks.has(Marks::VERSION) => return None,
        Some(cause) => Making { hasher, parts_left: MAX_PARTS }.cause(cause)?,
    }
    Some(())
}

/// Hashes how a template made a value that it has put into a shared map.
struct Making<'h> {
    hasher: &'h mut FxHasher,
    parts_left: usize,
}

impl Making<'_> {
    fn cause(&mut self, cause: &Cause) -> Option<()> {
        self.parts_left = self.parts_left.checked_sub(1)?;
        match *cause {
            Cause::KeyOf(entry) => self.origin(Some(entry)),
            Cause::Literal(place) => self.place(place),
            Cause::Call { name, arguments, passed, .. } => {
                (name, arguments.len()).hash(self.hasher);
                self.origin(passed)?;
                // It makes no difference which collection a value was picked from.
                let counts = |argument: &&Value| passed.is_none() || !argument.is_collection();
                arguments.iter().filter(counts).try_for_each(|&argument| self.value(argument))
            }
            Cause::Output { pieces, .. } => pieces.iter().try_for_each(|piece| {
                piece.end.hash(self.hasher);
                self.place(piece.place)?;
                piece.value.map_or(Some(()), |&value| self.value(value))
            }),
            Cause::Setting(_) | Cause::File(_) | Cause::Builtin(_) => None,
        }
    }

    fn origin(&mut self, origin: Option<&Origin>) -> Option<()> {
        match origin.map(|origin| &origin.cause) {
            None | Some(Cause::Setting(_) | Cause::File(_) | Cause::Builtin(_)) => {
                hash_origin(origin, self.hasher)
            }
            Some(cause) => self.cause(cause),
        }
    }

    fn place(&mut self, place: Place) -> Option<()> {
        (place.start, place.end).hash(self.hasher);
        match *place.unit {
            Unit::File(file) => std::ptr::hash(std::sync::Arc::as_ptr(file), self.hasher),
            Unit::Text(text) => self.value(text)?,
        }
        Some(())
    }

    /// A collection may have changed since, so only scalars are followed.
    fn value(&mut self, value: Value) -> Option<()> {
        if value.is_collection() {
            return None;
        }
        hash_value(value.with_origin(None), self.hasher)?;
        self.origin(value.origin)
    }
}
