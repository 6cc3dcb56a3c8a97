//! Spares a round of fixes from exploring the charts that it did not change.

use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use source::SourceFile;

use super::jobs::Job;
use super::progress::Progress;
use crate::failure::Failure;
use crate::lint::Outcome;

/// The last outcome of each chart and deployment.
#[derive(Default)]
pub struct Earlier(Mutex<FxHashMap<(String, Option<String>), Outcome>>);

impl Earlier {
    pub fn recall_or_run(&self, job: &Job, progress: &Progress) -> Result<Outcome, Failure> {
        let key = (job.subject.name.clone(), job.deployment.map(|it| it.name.clone()));
        let is_current = |file: &Arc<SourceFile>| {
            job.options.files.text(file.path.as_ref()).is_ok_and(|now| now.bytes == file.bytes)
        };
        let known = self.0.lock().get(&key).cloned();
        if let Some(outcome) = known.filter(|known| known.files.iter().all(is_current)) {
            return Ok(outcome);
        }
        let outcome = job.run(progress)?;
        if job.subject.chart().is_some() && !outcome.files.is_empty() {
            self.0.lock().insert(key, outcome.clone());
        }
        Ok(outcome)
    }
}
