//! Narrows an evaluation to what may show in one file, for a first answer in a large chart.

use std::sync::Arc;

use helm::Chart;
use parking_lot::Mutex;
use rustc_hash::FxHashSet;

use super::Observation;
use crate::diagnostic::{Finding, Severity};

/// Past this, [`Quiet`] starts anew, as each keystroke may add to it.
const MAX_QUIET: usize = 10_000;

/// Only the rules on single objects run, and only on text that is new or that had findings there.
pub struct Focus {
    /// As it is shown.
    path: String,
    quiet: Arc<Mutex<Quiet>>,
}

/// The hashes of the documents that showed nothing in a file, in this run or an earlier one.
#[derive(Default)]
struct Quiet {
    path: String,
    documents: FxHashSet<u64>,
}

impl Focus {
    pub fn new(chart: &Chart, path: String) -> Self {
        let quiet = chart.file_system.derive(&chart.metadata.span.file, 0, Mutex::default);
        let focus = Self { path, quiet };
        let mut quiet = focus.quiet.lock();
        if quiet.path != focus.path || quiet.documents.len() > MAX_QUIET {
            *quiet = Quiet { path: focus.path.clone(), ..Quiet::default() };
        }
        drop(quiet);
        focus
    }

    /// Advice can wait for the whole run.
    pub fn holds(&self, finding: &Finding) -> bool {
        finding.span.file.path == self.path && finding.severity > Severity::Note
    }

    pub(super) fn check(
        &self,
        hash: u64,
        check: impl FnOnce() -> Vec<Observation>,
    ) -> Vec<Arc<Observation>> {
        if self.quiet.lock().documents.contains(&hash) {
            return Vec::new();
        }
        let found: Vec<_> =
            check().into_iter().filter(|it| self.holds(&it.finding)).map(Arc::new).collect();
        self.quiet.lock().documents.extend(found.is_empty().then_some(hash));
        found
    }
}
