//! Is it an option for clusters that are older than the targets?

use kube::Minors;
use kube::api::ApiKind;

use super::Ruling;
use super::case::Case;
use crate::rules::api::{deprecated_api, unavailable_api};

/// A kind that is gone or going, with nothing to put in its place, is only for those who ask for it.
pub fn is_for_old_clusters(case: &Case) -> Option<Ruling> {
    let finding = case.finding();
    let cause = case.causes().next().filter(|_| !case.triage.has_named_targets)?;
    let has_no_successor = finding.rule == unavailable_api::RULE.id()
        && finding.resource.as_ref().is_some_and(|it| {
            ApiKind::preferred(&it.kind).is_some_and(|kind| !kind.served.contains(Minors::NEWEST))
        });
    (has_no_successor || finding.rule == deprecated_api::RULE.id()).then(|| {
        Ruling::note(format!("only who sets `{}` gets it, on a cluster that has it", cause.path))
    })
}
