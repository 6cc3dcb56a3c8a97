//! One finding for each fault, however many targets, objects or scenarios show it.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use crate::diagnostic::{Finding, Identity};

#[derive(Default)]
pub struct Findings(BTreeMap<Identity, Finding>);

impl Findings {
    /// Of two findings of one fault, the graver speaks for both, and else the first.
    pub fn add(&mut self, mut finding: Finding) {
        match self.0.entry(finding.identity()) {
            Entry::Vacant(place) => drop(place.insert(finding)),
            Entry::Occupied(mut place) => {
                let known = place.get_mut();
                // One object's annotation must not hide the fault in another object.
                let rank = |it: &Finding| {
                    (
                        it.severity,
                        it.resource.as_ref().is_none_or(|resource| resource.ignores.is_none()),
                    )
                };
                if rank(&finding) > rank(known) {
                    std::mem::swap(known, &mut finding);
                }
                known.k8s |= finding.k8s;
                known.fails_on |= finding.fails_on;
            }
        }
    }

    /// For a finding from reading, about which a render knows more.
    pub fn add_unless_known(&mut self, finding: Finding) {
        self.0.entry(finding.identity()).or_insert(finding);
    }

    pub fn into_sorted(self) -> Vec<Finding> {
        self.0.into_values().collect()
    }
}

impl Extend<Finding> for Findings {
    fn extend<I: IntoIterator<Item = Finding>>(&mut self, findings: I) {
        findings.into_iter().for_each(|finding| self.add(finding));
    }
}
