//! What the explorer's scenarios showed, sorted by fault.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::verdict::Suspect;
use crate::diagnostic::{Finding, Identity, Resource, Severity};
use crate::explore::{Origin, Scenario, Trial, is_invented_name};
use crate::rules::{self, Family};

/// How many scenarios are kept for one fault, in case the first is excused.
const MAX_WITNESSES: usize = 3;
const MAX_CREATORS: usize = 16;

#[derive(Default)]
pub struct Cases {
    /// For each fault, the best scenarios that show it.
    pub witnesses: BTreeMap<Identity, Vec<(Scenario, Suspect)>>,
    /// For the name of each Secret and ConfigMap, some scenarios that create it.
    pub creators: BTreeMap<String, Vec<Scenario>>,
    /// Whether the chart took the given values, with any that it insists on.
    pub has_foundation: bool,
    /// For the kind and name of each object, the first scenario that creates it.
    pub created: FxHashMap<(String, String), Scenario>,
}

impl Cases {
    pub fn record(&mut self, scenario: &Scenario, trial: &Trial<Vec<Suspect>>, origin: Origin) {
        if trial.is_refused {
            return;
        }
        self.has_foundation |= origin == Origin::Foundation;
        for object @ (kind, name) in &trial.objects {
            if origin == Origin::Lead && matches!(&**kind, "Secret" | "ConfigMap") {
                let creators = self.creators.entry(name.clone()).or_default();
                creators.extend((creators.len() < MAX_CREATORS).then(|| scenario.clone()));
            }
            // A name that the explorer gave proves nothing about what the chart creates.
            if !self.created.contains_key(object) && !is_invented_name(name) {
                self.created.insert(object.clone(), scenario.clone());
            }
        }
        // Features that no guard connects may well exclude each other, so only their wiring counts.
        let counts = |suspect: &&Suspect| {
            origin != Origin::Pair
                || rules::all().any(|rule| {
                    rule.name == suspect.finding.rule.name && rule.family == Family::Wiring
                })
        };
        trial.findings.iter().filter(counts).for_each(|suspect| self.add(scenario, suspect));
    }

    fn add(&mut self, scenario: &Scenario, suspect: &Suspect) {
        let witnesses = self.witnesses.entry(suspect.finding.identity()).or_default();
        let rank = |scenario: &Scenario, suspect: &Suspect| {
            (
                Reverse(suspect.finding.severity),
                scenario.mentions(suspect.excused_by),
                scenario.len(),
            )
        };
        let own = rank(scenario, suspect);
        let place = witnesses.partition_point(|(known, theirs)| rank(known, theirs) <= own);
        if place < MAX_WITNESSES && witnesses.iter().all(|(known, _)| known != scenario) {
            witnesses.insert(place, (scenario.clone(), suspect.clone()));
            witnesses.truncate(MAX_WITNESSES);
        }
    }

    /// The scenario without the features that the finding's object can do without.
    pub fn without_other_features(
        &self,
        scenario: &Scenario,
        finding: &Finding,
    ) -> Option<Scenario> {
        let Resource { kind, name, .. } = finding.resource.clone()?;
        let creator = self.created.get(&(kind, name))?;
        let others = scenario
            .iter()
            .filter(|(knob, value, _)| **value == true && creator.get(knob).is_none());
        Some(scenario.without(&others.map(|(knob, ..)| knob.clone()).collect::<Vec<_>>()))
    }

    /// A name that nothing gives is a warning once other values create it.
    pub fn raise(&self, suspect: &Suspect) -> Finding {
        let mut finding = suspect.finding.clone();
        let absent = suspect.absent.as_ref().filter(|absent| absent.awaits_evidence);
        if absent.is_some_and(|absent| self.created.contains_key(&absent.object)) {
            finding.severity = Severity::Warning;
            finding.message.push_str("; other values create it");
        }
        finding
    }
}
