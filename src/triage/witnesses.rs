//! What the scenarios showed, sorted by fault.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Ruling, own_fault};
use crate::diagnostic::{Finding, Identity, Severity};
use crate::evaluate::{Evaluation, Observation, Scenario, is_invented_name};
use crate::explore::Purpose;
use crate::rules::{Claim, Family, ObjectName};

/// How many scenarios are kept for one fault, in case the first makes a poor case.
const MAX_WITNESSES: usize = 3;

/// A scenario that shows a fault.
pub struct Witness {
    pub scenario: Scenario,
    pub observation: Arc<Observation>,
    /// All that the scenario showed, where exploring found it.
    pub(super) evaluation: Option<Arc<Evaluation>>,
    /// What is plain without an experiment.
    pub(super) ruling: Option<Ruling>,
}

#[derive(Default)]
pub struct Witnesses {
    /// For each fault, the best scenarios that show it. The given values are always among them.
    by_fault: BTreeMap<Identity, Vec<Witness>>,
    /// The faults of the given values, once they have any that the chart insists on.
    in_foundation: FxHashSet<Identity>,
    /// For each object, the first scenario that creates it.
    creators: FxHashMap<ObjectName, Scenario>,
}

impl Witnesses {
    pub fn of_given(given: &Evaluation) -> Self {
        let mut witnesses = Self::default();
        given
            .observations
            .iter()
            .for_each(|it| witnesses.add(&Scenario::default(), None, it, None));
        witnesses
    }

    pub fn record(&mut self, scenario: &Scenario, evaluation: &Arc<Evaluation>, purpose: Purpose) {
        if evaluation.is_refused {
            return;
        }
        for object in &evaluation.objects {
            // A name that the explorer gave proves nothing about what the chart creates.
            if !self.creators.contains_key(object) && !is_invented_name(&object.name) {
                self.creators.insert(object.clone(), scenario.clone());
            }
        }
        for observation in &evaluation.observations {
            let Observation { finding, claim, .. } = &**observation;
            let ruling = match purpose {
                Purpose::Foundation => {
                    self.in_foundation.insert(finding.identity());
                    own_fault::at_sight(scenario, observation)
                }
                Purpose::Pair | Purpose::LongName if !self.is_sought(observation, purpose) => {
                    continue;
                }
                _ if *claim == Claim::Choice => Some(Ruling::Drop(
                    "it takes an option that the user must turn on, which is their choice".into(),
                )),
                _ => own_fault::at_sight(scenario, observation),
            };
            self.add(scenario, Some(evaluation), observation, ruling);
        }
    }

    /// Features that no guard connects are only tried together for their wiring, for what two of
    /// them write in one place, and for the length of their names.
    fn is_sought(
        &self,
        Observation { finding, claim, grounds, .. }: &Observation,
        purpose: Purpose,
    ) -> bool {
        let (family, is_new) =
            (finding.rule.family, !self.by_fault.contains_key(&finding.identity()));
        match (purpose, claim) {
            (Purpose::LongName, Claim::Value | Claim::Clash { .. }) => {
                is_new && family == Family::Api
            }
            (Purpose::LongName, _) => false,
            _ if family == Family::Wiring => true,
            (_, Claim::Clash { are_rivals: false } | Claim::Layout) => is_new,
            (_, Claim::Key) => is_new && grounds.marked.is_empty(),
            _ => false,
        }
    }

    fn add(
        &mut self,
        scenario: &Scenario,
        evaluation: Option<&Arc<Evaluation>>,
        observation: &Arc<Observation>,
        ruling: Option<Ruling>,
    ) {
        let all = self.by_fault.entry(observation.finding.identity()).or_default();
        let rank = |is_ruled: bool, observation: &Observation, scenario: &Scenario| {
            (is_ruled, Reverse(observation.finding.severity), scenario.len())
        };
        let own = rank(ruling.is_some(), observation, scenario);
        let place = all
            .partition_point(|it| rank(it.ruling.is_some(), &it.observation, &it.scenario) <= own);
        let is_known = |it: &Witness| {
            it.scenario == *scenario
                && it.observation.finding.severity >= observation.finding.severity
        };
        if (place < MAX_WITNESSES || scenario.is_empty()) && !all.iter().any(is_known) {
            let (scenario, observation) = (scenario.clone(), Arc::clone(observation));
            let evaluation = evaluation.filter(|_| ruling.is_none()).cloned();
            all.insert(place, Witness { scenario, observation, evaluation, ruling });
            let mut index = 0..;
            all.retain(|it| index.next() < Some(MAX_WITNESSES) || it.scenario.is_empty());
        }
    }

    pub fn by_fault(&self) -> impl Iterator<Item = &[Witness]> {
        self.by_fault.values().map(Vec::as_slice)
    }

    pub fn is_in_foundation(&self, finding: &Finding) -> bool {
        self.in_foundation.contains(&finding.identity())
    }

    pub fn has_explored(&self) -> bool {
        !self.creators.is_empty()
    }

    pub fn creator_of(&self, object: &ObjectName) -> Option<&Scenario> {
        self.creators.get(object)
    }

    /// A name that nothing gives is a warning once other values create it.
    pub fn raised(&self, observation: &Observation) -> Finding {
        let mut finding = observation.finding.clone();
        let lack = observation.claim.lack().filter(|lack| lack.awaits_evidence);
        if lack.and_then(|lack| self.creator_of(lack.object.as_ref()?)).is_some() {
            (finding.severity, finding.confidence) = (Severity::Warning, Severity::Warning.into());
            finding.message.push_str("; other values create it");
        }
        finding
    }
}
