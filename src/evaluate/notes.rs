//! What is worked out once for a template file's result, and serves each scenario that reuses it.

use std::hash::{BuildHasher, Hash};
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use helm::{FileResult, RenderedFile};
use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::locate::Trail;
use super::traced::Traced;
use super::{Grounds, Use};

#[derive(Default)]
pub struct FileNotes {
    /// The hashes under which the explorer knows the runs of its guards.
    pub guards: OnceLock<Box<[u64]>>,
    pub skipped: OnceLock<Skipped>,
    /// Where its documents are, and their hashes.
    pub(super) documents: OnceLock<Vec<(Range<usize>, u64)>>,
    pub(super) trails: Answers<Option<Trail>>,
    pub(super) traced: Answers<Arc<Traced>>,
    pub(super) uses: Answers<Vec<Use>>,
    /// With the hash of the values that name objects, where it rests on those.
    pub(super) grounds: Answers<(Grounds, Option<u64>)>,
}

/// The blocks that a file did not enter.
pub struct Skipped {
    pub text: Vec<u8>,
    /// One lies outside all others, and writes no `kind`.
    pub has_outer_part: bool,
}

impl FileNotes {
    pub fn of<'f>(file: &'f RenderedFile) -> Option<&'f Self> {
        file.result.as_deref().and_then(FileResult::notes)
    }
}

/// Answers about origins, which spare a reused file its run.
pub(super) struct Answers<T>(Mutex<FxHashMap<u64, T>>);

impl<T> Default for Answers<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Clone> Answers<T> {
    pub fn get(&self, question: impl Hash) -> Option<T> {
        self.0.lock().get(&FxBuildHasher.hash_one(question)).cloned()
    }

    pub fn put(&self, question: impl Hash, answer: T) {
        self.0.lock().insert(FxBuildHasher.hash_one(question), answer);
    }

    pub fn recall(known: Option<&Self>, question: impl Hash, work_out: impl FnOnce() -> T) -> T {
        let Some(known) = known else { return work_out() };
        known.get(&question).unwrap_or_else(|| {
            let answer = work_out();
            known.put(question, answer.clone());
            answer
        })
    }
}
