//! What the reads of cached results find in one render.

use std::hash::BuildHasher;
use std::num::NonZeroU64;
use std::sync::OnceLock;

use parking_lot::{RwLock, RwLockWriteGuard};
use rustc_hash::{FxBuildHasher, FxHashMap};
use template::Evaluator;
use value::{ExcerptId, NamedMaps, Read, ReadLog, Value, Watch};

/// Past this, a result with a new read is not kept.
const MAX_READS: usize = 200_000;

/// A read's number, and the hash of what it found.
pub type Answered = (usize, NonZeroU64);

/// All that any file has read, numbered so that a render finds its answers without hashing.
#[derive(Default)]
pub struct Reads {
    all: Vec<Read<Box<[u8]>>>,
    /// What each finds in the defaults, which then need not be imported.
    usual: Vec<OnceLock<(ExcerptId, NonZeroU64)>>,
    by_hash: FxHashMap<u64, usize>,
}

impl Reads {
    fn get(&self, number: usize) -> Read<&[u8]> {
        self.all[number].with_key(|key| &**key)
    }

    fn number(&mut self, hash: u64, read: Read<&[u8]>) -> usize {
        *self.by_hash.entry(hash).or_insert_with(|| {
            self.all.push(read.with_key(|&key| key.into()));
            self.usual.push(OnceLock::new());
            self.all.len() - 1
        })
    }
}

pub struct Answers<'a> {
    pub maps: NamedMaps<'a>,
    log: &'a ReadLog<'a>,
    watch: &'a Watch,
    /// By the read's number, while the shared maps are in `state`.
    known: Vec<Option<NonZeroU64>>,
    state: usize,
}

impl<'a> Answers<'a> {
    /// `None` if there are too many maps to watch.
    pub fn new(dot: Value<'a>, evaluator: &Evaluator<'a>, expected_maps: usize) -> Option<Self> {
        let (log, watch) = (evaluator.reads, evaluator.watch);
        let state = watch.state()?;
        Some(Self {
            maps: NamedMaps::new(dot, log, expected_maps),
            log,
            watch,
            known: Vec::new(),
            state,
        })
    }

    /// Readies it for the shared maps as they are now.
    pub fn refresh(&mut self, reads: &Reads) -> Option<()> {
        let state = self.watch.state()?;
        if std::mem::replace(&mut self.state, state) != state {
            self.known.clear();
        }
        self.known.resize(reads.all.len(), None);
        Some(())
    }

    /// The answer to the last of a file's reads so far.
    #[inline]
    pub fn last_of(&mut self, so_far: &[Answered], reads: &Reads) -> Option<NonZeroU64> {
        let (&(last, _), earlier) = so_far.split_last()?;
        self.known[last].or_else(|| self.work_out(last, reads)).or_else(|| {
            // Usual answers may have stood for the reads that lead to its map.
            earlier.iter().for_each(|&(number, _)| _ = self.maps.answer(reads.get(number)));
            self.work_out(last, reads)
        })
    }

    fn work_out(&mut self, number: usize, reads: &Reads) -> Option<NonZeroU64> {
        let usual = reads.usual[number].get();
        if let Some(&(_, answer)) = usual.filter(|(excerpt, _)| self.maps.has(*excerpt)) {
            self.known[number] = Some(answer);
            return Some(answer);
        }
        let (read, glances) = (reads.get(number), self.watch.glances());
        let answer = NonZeroU64::new(self.maps.answer(read)?)?;
        // `.Template` differs from file to file.
        self.known[number] = (self.watch.glances() == glances).then_some(answer);
        if usual.is_none()
            && let Some(excerpt) = self.maps.excerpt_of(read.map)
        {
            reads.usual[number].get_or_init(|| (excerpt, answer));
        }
        Some(answer)
    }

    /// The reads from a position of the log on, each once, with what they find now.
    pub fn since(&mut self, position: usize, shared: &RwLock<Reads>) -> Option<Box<[Answered]>> {
        let mut reads = shared.read();
        let mut numbers = Vec::with_capacity(self.log.position() - position);
        let mut new = Vec::new();
        self.log.since(position, |read| {
            let hash = FxBuildHasher.hash_one(read);
            let known = reads.by_hash.get(&hash).copied();
            new.extend(known.is_none().then_some((numbers.len(), hash, read)));
            numbers.push(known.unwrap_or_default());
        });
        if !new.is_empty() {
            drop(reads);
            let mut growing = Some(shared.write()).filter(|it| it.all.len() < MAX_READS)?;
            new.into_iter().for_each(|(at, hash, read)| numbers[at] = growing.number(hash, read));
            reads = RwLockWriteGuard::downgrade(growing);
        }
        self.refresh(&reads)?;
        let mut is_seen = vec![false; reads.all.len()];
        numbers.retain(|&number| !std::mem::replace(&mut is_seen[number], true));
        let answer = |it: usize| Some((it, self.known[it].or_else(|| self.work_out(it, &reads))?));
        numbers.into_iter().map(answer).collect()
    }
}
