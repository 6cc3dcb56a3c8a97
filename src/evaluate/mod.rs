//! The one way from an input to its findings: render, then documents, then rules.
//!
//! Exploring and triage both ask [`ChartEvaluator::evaluate`]. Nothing here judges whether a
//! finding counts: it only notes what the finding rests on.

mod beside;
pub mod built;
mod cancel;
mod chart;
mod checked;
pub mod company;
mod coverage;
mod crds;
mod documents;
mod failures;
mod focus;
mod form;
mod gaps;
mod grounds;
mod locate;
pub mod manifests;
mod memory;
mod notes;
mod parsed;
mod passing;
mod question;
mod rendered;
mod scenario;
mod slips;
#[cfg(test)]
mod tests;
mod traced;
pub mod upgrade;

use std::sync::Arc;

pub use beside::Owned;
pub use cancel::Cancel;
pub use chart::ChartEvaluator;
pub use coverage::{Branch, Coverage};
pub use failures::{is_root_field, mistakes_root};
pub use focus::Focus;
pub use form::check_values;
pub use grounds::{Grounds, Use};
use kube::Minors;
pub use notes::{FileNotes, Skipped};
pub use question::{Passes, Question, View};
use rustc_hash::FxHashSet;
pub use scenario::{INVENTED, Knob, Provenance, Scenario, at, is_invented_name};
pub use slips::Slip;
use source::SourceFile;

use crate::diagnostic::{Finding, Resource};
use crate::rules::{Claim, ObjectName, PodSecurityLevel, RuleId};

/// A finding as one scenario shows it, before triage.
#[derive(Clone)]
pub struct Observation {
    pub finding: Finding,
    pub claim: Claim,
    pub grounds: Grounds,
    /// What one edit would mend. Observations of one rule with one cause are one finding.
    pub cause: Option<String>,
    /// The rule on whole releases whose pass found it.
    pub pass: Option<RuleId>,
}

impl Observation {
    /// One that rests on no value.
    pub fn plain(finding: impl Into<Finding>, claim: Claim) -> Self {
        Self {
            finding: finding.into(),
            claim,
            grounds: Grounds::default(),
            cause: None,
            pass: None,
        }
    }
}

/// What one scenario shows.
#[derive(Clone, Default)]
pub struct Evaluation {
    pub observations: Vec<Arc<Observation>>,
    /// The chart's `fail`, `required` or schema refused the values.
    pub is_refused: bool,
    /// Those of its newest target.
    pub objects: Vec<ObjectName>,
    /// Those that an upgrade leaves in place if it no longer renders them.
    pub lasting: Vec<ObjectName>,
    /// Only the given values are asked for them, where the release shares its cluster.
    pub owned: Vec<Owned>,
    /// The strictest level that admits all its pods. Only the given values are asked for it.
    pub pod_security: Option<PodSecurityLevel>,
    pub coverage: Coverage,
    /// The templates that gave a document.
    pub templates: FxHashSet<FileId>,
    /// How many documents did not parse, and how many actions failed.
    pub broken: usize,
    pub faults: usize,
    /// The minors that were checked.
    pub minors: Minors,
    pub passes: Passes,
    /// Not all of them render alike.
    pub is_split: bool,
    /// `helm template` would render it differently, as it claims other APIs.
    pub depends_on_apis: bool,
    /// What its renders cost, in steps.
    pub work: usize,
    /// A render was cut short.
    pub hit_limit: bool,
}

/// A file of the chart that is being evaluated.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct FileId(usize);

impl FileId {
    pub fn of(file: &Arc<SourceFile>) -> Self {
        Self(Arc::as_ptr(file).addr())
    }
}

impl Evaluation {
    /// What it shows on some of its minors, if that can be told.
    pub fn on(self: &Arc<Self>, minors: Minors) -> Option<Arc<Self>> {
        if self.minors != minors && (self.is_split || !(minors - self.minors).is_empty()) {
            return None;
        }
        let holds = |it: &&Arc<Observation>| !(it.finding.k8s & minors).is_empty();
        if self.observations.iter().all(|it| holds(&it)) {
            return Some(Arc::clone(self));
        }
        let observations = self.observations.iter().filter(holds).cloned().collect();
        Some(Arc::new(Self { observations, minors, ..Self::clone(self) }))
    }

    /// Its observations of a fault, one for each object and class of targets.
    pub fn of<'e>(&'e self, fault: &Finding) -> impl Iterator<Item = &'e Arc<Observation>> {
        self.observations.iter().filter(move |own| own.finding.is_same_fault(fault))
    }

    /// Whether it has this fault, at this level or a graver one.
    pub fn shows(&self, finding: &Finding) -> bool {
        self.of(finding).any(|own| own.finding.severity >= finding.severity)
    }

    /// Its observations that `other` does not have.
    pub fn beyond<'e>(&'e self, other: &'e Self) -> impl Iterator<Item = &'e Observation> {
        self.observations.iter().map(Arc::as_ref).filter(|own| !other.shows(&own.finding))
    }

    pub fn has_object(&self, resource: &Resource) -> bool {
        self.objects.iter().any(|it| it.kind == resource.kind && it.name == resource.name)
    }

    /// Its objects that `other` does not have.
    pub fn objects_beyond<'e>(&'e self, other: &'e Self) -> impl Iterator<Item = &'e ObjectName> {
        self.objects.iter().filter(|object| !other.objects.contains(object))
    }
}
