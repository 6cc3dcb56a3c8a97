//! Keeps each template file's result under what it read, so that other values run only the files
//! that they reach.
//!
//! What a file reads next depends only on what it has read so far. So its results form a tree:
//! one is followed until a read finds something else, and that answer leads to the next.

use std::any::Any;
use std::hash::{BuildHasher, Hash};
use std::num::NonZeroU64;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use parking_lot::{Mutex, RwLock};
use rustc_hash::{FxBuildHasher, FxHashMap};
use template::{Cost, Decision, Evaluator};
use value::{Marks, Setting, Value};

use super::answers::{Answered, Answers, Reads};
use super::assignment::KeyPath;

/// Past this, the cache starts anew.
const MAX_BYTES: usize = 24 << 20;
/// About what a result takes, with its notes, beside its text and its reads.
const BYTES_PER_RESULT: usize = 512;
const BYTES_PER_PATH: usize = 128;

/// A file that reads nearly every value differs in nearly every scenario, and is not worth keeping.
const FIRST_CREDIT: usize = 32;
/// To keep a result costs a fraction of the run that it may spare.
const CREDIT_PER_FIND: usize = 4;

/// One side of a guard, as a file took it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Side {
    pub guard: u32,
    pub taken: bool,
    pub marks: Marks,
}

impl Side {
    pub fn of(decision: &Decision) -> Option<Self> {
        let &Decision { guard, taken, value, .. } = decision;
        Some(Self { guard: guard?, taken, marks: value.marks() })
    }
}

/// A hash of which branches some decisions took.
pub fn hash_branches(decisions: &[Decision]) -> u64 {
    let mix = |hash, it: &Decision| FxBuildHasher.hash_one((hash, it.place.start, it.taken));
    decisions.iter().fold(1, mix)
}

/// What a file gave that had no fault and changed no shared map.
pub struct FileResult {
    /// No other result of the cache has had it.
    pub id: u64,
    pub text: Box<[u8]>,
    pub sides: Box<[Side]>,
    pub(super) marks: Marks,
    pub(super) branches: u64,
    pub(super) unanswered: Box<[KeyPath]>,
    pub(super) cost: Cost,
    pub(super) depends_on_version: bool,
    /// Whether it holds on other clusters, by the hash of their capabilities.
    pub(super) holds_on: Mutex<FxHashMap<u64, bool>>,
    reads: Box<[Answered]>,
    /// In a file's first result: how many more it may have.
    credit: AtomicUsize,
    notes: OnceLock<Box<dyn Any + Send + Sync>>,
}

impl FileResult {
    /// What the cache's owner has worked out about this result. It must keep to one type.
    pub fn notes<T: Any + Default + Send + Sync>(&self) -> Option<&T> {
        self.notes.get_or_init(|| Box::new(T::default())).downcast_ref()
    }
}

/// The results of one renderer.
#[derive(Default)]
pub struct FileCache {
    results: RwLock<Results>,
    reads: RwLock<Reads>,
}

#[derive(Default)]
struct Results {
    by_place: FxHashMap<Place, Arc<FileResult>>,
    bytes: usize,
    count: u64,
    /// How many maps the latest render had.
    maps: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Place {
    /// The first result of a file.
    Root(u64),
    /// The one that agrees with another up to a read, and there found this.
    Fork { from: u64, read: usize, answer: NonZeroU64 },
}

/// A file that has just run.
pub(super) struct Run<'r, 'a> {
    pub path: &'r str,
    pub output: Value<'a>,
    pub decisions: &'r [Decision<'a>],
    pub unanswered: &'r [&'a Setting<'a>],
    pub depends_on_version: bool,
    pub cost: Cost,
    /// Where its part of the log starts.
    pub first_read: usize,
}

/// The cache, as one render sees it.
pub(super) struct CacheView<'a> {
    cache: &'a FileCache,
    /// The hash of all that files depend on and do not read from a map.
    setting: u64,
    answers: Answers<'a>,
}

impl<'a> CacheView<'a> {
    pub fn new(
        cache: &'a FileCache,
        setting: impl Hash,
        dot: Value<'a>,
        evaluator: &Evaluator<'a>,
    ) -> Option<Self> {
        let answers = Answers::new(dot, evaluator, cache.results.read().maps)?;
        Some(Self { cache, setting: FxBuildHasher.hash_one(setting), answers })
    }

    fn root(&self, path: &str) -> Place {
        Place::Root(FxBuildHasher.hash_one((self.setting, path)))
    }

    /// The result that the file would give now, if it has given it before.
    pub fn find(&mut self, path: &str) -> Option<Arc<FileResult>> {
        let (known, reads) = (self.cache.results.read(), self.cache.reads.read());
        let first = known.by_place.get(&self.root(path))?;
        self.answers.refresh(&reads)?;
        let (mut result, mut at) = (first, 0);
        while let Some(&(_, expected)) = result.reads.get(at) {
            let answer = self.answers.last_of(&result.reads[..=at], &reads)?;
            if answer != expected {
                result = known.by_place.get(&Place::Fork { from: result.id, read: at, answer })?;
            }
            at += 1;
        }
        first.credit.fetch_add(CREDIT_PER_FIND, Ordering::Relaxed);
        Some(Arc::clone(result))
    }

    fn take_credit(&self, path: &str) -> Option<()> {
        let known = self.cache.results.read();
        let Some(first) = known.by_place.get(&self.root(path)) else { return Some(()) };
        let less = |credit: usize| credit.checked_sub(1);
        first.credit.fetch_update(Ordering::Relaxed, Ordering::Relaxed, less).ok().map(drop)
    }

    /// Whether a result's reads would still find the same.
    pub fn still_holds(&mut self, result: &FileResult) -> bool {
        let reads = self.cache.reads.read();
        self.answers.refresh(&reads).is_some()
            && result.reads.iter().enumerate().all(|(at, &(_, expected))| {
                self.answers.last_of(&result.reads[..=at], &reads) == Some(expected)
            })
    }

    pub fn keep(&mut self, run: &Run<'_, 'a>) -> Option<Arc<FileResult>> {
        self.take_credit(run.path)?;
        let reads = self.answers.since(run.first_read, &self.cache.reads)?;
        let mut sides: Vec<Side> = run.decisions.iter().filter_map(Side::of).collect();
        sides.sort_unstable_by_key(|side| (side.guard, side.taken, side.marks.bits()));
        sides.dedup();
        let text = run.output.as_bytes()?;
        let bytes = BYTES_PER_RESULT + text.len() + size_of_val(&*reads) + 2 * size_of_val(&*sides);
        let bytes = bytes + run.unanswered.len() * BYTES_PER_PATH;
        if bytes > MAX_BYTES / 4 {
            return None;
        }
        let mut result = FileResult {
            id: 0,
            text: text.into(),
            sides: sides.into(),
            branches: hash_branches(run.decisions),
            unanswered: run.unanswered.iter().map(|it| it.steps().into()).collect(),
            marks: run.output.marks(),
            cost: run.cost,
            depends_on_version: run.depends_on_version,
            holds_on: Mutex::default(),
            reads,
            credit: AtomicUsize::new(FIRST_CREDIT),
            notes: OnceLock::new(),
        };

        let known = &mut *self.cache.results.write();
        if known.bytes > MAX_BYTES {
            *known = Results { count: known.count, ..Results::default() };
        }
        let (mut place, mut at) = (self.root(run.path), 0);
        while let Some(other) = known.by_place.get(&place) {
            let pairs = result.reads[at..].iter().zip(&other.reads[at..]);
            at += pairs.take_while(|(ours, theirs)| ours == theirs).count();
            place = match (result.reads.get(at), other.reads.get(at)) {
                // Another thread was quicker.
                (None, None) => return Some(Arc::clone(other)),
                (Some(&(ours, answer)), Some(&(theirs, _))) if ours == theirs => {
                    Place::Fork { from: other.id, read: at, answer }
                }
                _ => return None,
            };
            at += 1;
        }
        (known.count, known.bytes) = (known.count + 1, known.bytes + bytes);
        (result.id, known.maps) = (known.count, self.answers.maps.count());
        Some(Arc::clone(known.by_place.entry(place).or_insert(Arc::new(result))))
    }
}
