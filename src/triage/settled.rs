//! Findings that need the same values lead to the same experiments, which are made once.

use std::sync::{Arc, OnceLock};

use kube::Minors;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use crate::evaluate::{Evaluation, Provenance, Scenario};
use crate::explore::Explorer;

/// How a scenario is mended depends on where its values came from.
type Experiment = (u64, Vec<Provenance>, Minors);
type Outcome = (Scenario, Arc<Evaluation>);

#[derive(Default)]
pub struct Settled(Mutex<FxHashMap<Experiment, Arc<OnceLock<Outcome>>>>);

impl Settled {
    pub(super) fn of(&self, explorer: Explorer, scenario: Scenario, target: Minors) -> Outcome {
        let provenances = scenario.iter().map(|(.., provenance)| provenance).collect();
        let experiment = (scenario.digest(), provenances, target);
        let mut known = self.0.lock();
        let outcome = Arc::clone(known.entry(experiment).or_default());
        drop(known);
        let settle = || {
            let attempt = explorer.settle(scenario, target, None);
            (attempt.scenario, attempt.evaluation)
        };
        outcome.get_or_init(settle).clone()
    }
}
