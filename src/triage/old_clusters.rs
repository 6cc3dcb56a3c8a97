//! Is it an option for clusters that are older than the targets?

use kube::Minors;
use kube::api::ApiKind;
use template::Mode;

use super::Ruling;
use super::case::{Case, Cause};
use crate::diagnostic::Finding;
use crate::evaluate::Question;
use crate::rules::Family;
use crate::rules::api::{deprecated_api, unavailable_api, unknown_field};

/// A kind or a field that is gone or going, with nothing to put in its place, is only for those who
/// ask for it.
pub fn is_for_old_clusters(case: &Case) -> Option<Ruling> {
    let finding = case.finding();
    let cause = case.causes().next().filter(|_| !case.triage.has_named_targets)?;
    if finding.rule == unavailable_api::RULE.id()
        && let Some(choice) = case.causes().find(|&it| picks_version(case, it))
    {
        return Some(Ruling::note(format!("only who sets `{}` gets this version", choice.path)));
    }
    let has_no_successor = || {
        let preferred = finding.resource.as_ref().and_then(|it| ApiKind::preferred(&it.kind));
        preferred.is_some_and(|it| !it.served.contains(Minors::NEWEST))
    };
    let is_for_them = finding.rule == deprecated_api::RULE.id()
        || (finding.rule.family == Family::Api && has_no_successor())
        || (finding.rule == unknown_field::RULE.id() && was_a_field(case));
    is_for_them.then(|| {
        Ruling::note(format!("only who sets `{}` gets it, on a cluster that has it", cause.path))
    })
}

/// Whether the object is there without the value too, in a version that is served.
fn picks_version(case: &Case, cause: Cause) -> bool {
    let Some(resource) = &case.finding().resource else { return false };
    let other = case.evaluate(&case.without(cause));
    let is_unserved = |it: &Finding| it.rule == case.finding().rule && it.resource.is_some();
    other.has_object(resource) && !other.beyond(&case.evaluation).any(|it| is_unserved(&it.finding))
}

/// Whether an older server takes the very same object, field and all.
fn was_a_field(case: &Case) -> bool {
    let question = Question { wider: Minors::ALL, ..Question::new(&case.scenario, case.target) };
    let wide =
        case.triage.explorer.evaluator.evaluate_with(question, Mode::Tolerant, &mut |_| true);
    let refusing = wide.of(case.finding()).fold(Minors::NONE, |all, it| all | it.finding.k8s);
    let oldest = refusing.oldest().unwrap_or(Minors::OLDEST);
    let resource = &case.finding().resource;
    let is_refused = wide
        .observations
        .iter()
        .any(|it| it.finding.resource == *resource && it.finding.fails_on.contains(oldest - 1));
    wide.minors.contains(oldest - 1) && !is_refused
}
