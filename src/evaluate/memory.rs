//! Triage asks about the same few small scenarios for many findings, and exploring has tried most.

use std::sync::{Arc, OnceLock};

use kube::Minors;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::{Evaluation, Passes, Question, View};

type Answer = Arc<OnceLock<Arc<Evaluation>>>;
type Entry = (Minors, Passes, Answer);

/// By the digest of a scenario.
#[derive(Default)]
pub struct Memory(Mutex<FxHashMap<(u64, View), Vec<Entry>>>);

impl Memory {
    /// Two threads that ask at once wait for one answer.
    pub fn recall(
        &self,
        question: Question,
        evaluate: impl FnOnce() -> Evaluation,
    ) -> Arc<Evaluation> {
        let Question { scenario, minors, view, passes, .. } = question;
        let key = (scenario.digest(), view);
        let mut all = self.0.lock();
        let known = all.entry(key).or_default();
        if let Some(found) = answer_in(known, question) {
            return found;
        }
        let pending = known.iter().position(|it| (it.0, it.1) == (minors, passes));
        let at = pending.unwrap_or_else(|| {
            known.push((minors, passes, Answer::default()));
            known.len() - 1
        });
        let answer = Arc::clone(&known[at].2);
        drop(all);
        let answer = answer.get_or_init(|| Arc::new(evaluate()));
        answer.on(minors).unwrap_or_else(|| Arc::clone(answer))
    }

    pub fn find(&self, question: Question) -> Option<Arc<Evaluation>> {
        let key = (question.scenario.digest(), question.view);
        answer_in(self.0.lock().get(&key)?, question)
    }

    pub fn keep(&self, question: Question, evaluation: &Arc<Evaluation>) {
        let (Question { scenario, minors, view, .. }, passes) = (question, evaluation.passes);
        let (key, answer) = ((scenario.digest(), view), Arc::new(Arc::clone(evaluation).into()));
        self.0.lock().entry(key).or_default().push((minors, passes, answer));
    }
}

fn answer_in(known: &[Entry], question: Question) -> Option<Arc<Evaluation>> {
    let mut wide = known.iter().filter(|(_, passes, _)| passes.cover(question.passes));
    wide.find_map(|(.., answer)| answer.get()?.on(question.minors))
}
