//! Compares Chart.yaml's `kubeVersion` with the targets, and with where the chart works.

use helm::Metadata;
use kube::{Minors, Targets};

use crate::diagnostic::{Finding, Severity};
use crate::evaluate::Evaluation;
use crate::lint::{Options, Outcome};
use crate::rules::chart::kube_version_range;
use crate::triage::Findings;

/// The minors of which `kubeVersion` admits an early or a late patch.
pub fn admitted(metadata: &Metadata) -> Minors {
    if metadata.kube_version.is_empty() {
        return Minors::ALL;
    }
    Minors::ALL
        .iter()
        .filter(|minor| [0, 99].iter().any(|patch| metadata.admits(&format!("1.{minor}.{patch}"))))
        .collect()
}

/// What a repository deploys runs on the version of its own cluster. Unless the user names that,
/// it is no fault to need one of the newest.
pub fn presume_newest(outcome: &mut Outcome, options: &Options) {
    let Some(newest) = outcome.targets.newest().filter(|_| options.targets.is_none()) else {
        return;
    };
    for finding in &mut outcome.findings {
        let is_spared = |minors: Minors| !minors.is_empty() && !minors.contains(newest);
        if is_spared(finding.fails_on) {
            outcome.needs = outcome.needs.max(finding.fails_on.newest().map(|it| it + 1));
        }
        let reason = "the cluster may be new enough: `--k8s` names its version";
        if is_spared(finding.k8s) {
            finding.lower(Severity::Note, reason);
        } else if is_spared(finding.fails_on) {
            finding.lower(Severity::Warning, reason);
        }
    }
}

/// `is_asked` says that the user named the targets. Also sets `Outcome::needs`.
pub fn check(
    metadata: &Metadata,
    targets: &Targets,
    is_asked: bool,
    admitted: Minors,
    given: &Evaluation,
    outcome: &mut Outcome,
) -> Vec<Finding> {
    let mut by_fault = Findings::default();
    by_fault.extend(given.observations.iter().map(|it| it.finding.clone()));
    // A fault that shows on every minor says nothing about versions.
    let causes: Vec<Finding> = by_fault
        .into_sorted()
        .into_iter()
        .filter(|finding| !finding.fails_on.is_empty() && finding.fails_on != given.minors)
        .collect();
    let failing = causes.iter().fold(Minors::NONE, |all, cause| all | cause.fails_on);
    if metadata.kube_version.is_empty() {
        let oldest_working = (given.minors - failing).oldest();
        outcome.needs = oldest_working.filter(|minor| failing.contains(minor - 1));
        return Vec::new();
    }
    kube_version_range::check(metadata, admitted, targets, is_asked, &causes)
}
