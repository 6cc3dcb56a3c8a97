//! Would the fault show under other guesses too?

use helm::KeyPath;
use serde_json::Value as Json;

use super::Ruling;
use super::case::{Case, Cause};
use crate::diagnostic::Severity;
use crate::evaluate::{Evaluation, Observation, Provenance, Scenario, Slip, Use};
use crate::explore::{is_collection, other_guesses};
use crate::rules::{Claim, Family, Harm, Lack};

/// How many of the words that a chart compares a value with are tried.
const MAX_WORDS: usize = 4;

/// What is plain before any experiment.
pub fn at_sight(scenario: &Scenario, observation: &Observation) -> Option<Ruling> {
    if scenario.is_doubtful() && observation.claim != Claim::Code {
        return Some(Ruling::Drop(
            "it takes a value that was only made up to reach a branch".into(),
        ));
    }
    let path = own_fault(scenario, observation)?;
    Some(Ruling::Drop(format!("the fault is in the value that was tried for `{path}`")))
}

/// The same, for the values that are left after shrinking.
pub fn holds_the_fault(case: &Case) -> Option<Ruling> {
    at_sight(&case.scenario, &case.observation)
}

/// The value of a scenario that is itself the faulty text, so that its author could mend it.
pub fn own_fault<'s>(scenario: &'s Scenario, observation: &Observation) -> Option<&'s KeyPath> {
    let Observation { finding, claim, grounds, .. } = observation;
    let holder = |uses: &[Use]| uses.iter().find_map(|it| Some(scenario.holder(&it.path)?.0));
    let (marked, evidence) = (holder(&grounds.marked), holder(&grounds.evidence));
    match claim {
        Claim::Layout | Claim::Choice => None,
        // Two numbers that a user gives in one way compare well. The evidence is what `tpl` ran.
        Claim::Code
            if grounds.marked.len() > 1
                && grounds.marked.iter().all(|it| scenario.holder(&it.path).is_some()) =>
        {
            marked
        }
        Claim::Code => evidence,
        Claim::Action => marked.or(evidence),
        _ if grounds.slip.is_some() => None,
        // A value that the chart prints twice clashes with itself, whatever it is.
        Claim::Clash { .. } if marked.is_some() && grounds.marked == grounds.evidence => None,
        Claim::Clash { .. } => marked.or(evidence),
        _ if finding.rule.family == Family::Api => marked,
        Claim::Lack(lack)
            if marked.is_some_and(|it| is_given_elsewhere(scenario, it, &lack.text)) =>
        {
            None
        }
        // Whoever gives the keys of a Secret gives those that are read from it.
        Claim::Lack(Lack { object: None, harm: Harm::PodFails, .. }) if marked.is_none() => {
            holder(&grounds.evidence.iter().filter(|it| it.is_key).cloned().collect::<Vec<_>>())
        }
        _ => marked.filter(|_| !grounds.is_built),
    }
}

/// Whether another list of the scenario has an item of this name, as a mount's volume.
fn is_given_elsewhere(scenario: &Scenario, own: &KeyPath, name: &str) -> bool {
    let others = scenario.settings().filter(|(path, _)| **path != own.0);
    others
        .flat_map(|(_, value)| value.as_array().into_iter().flatten())
        .any(|it| it["name"] == name)
}

/// A made-up list or map may stand in place of a default that had all that is needed.
pub fn replaces_default(case: &Case) -> Option<Ruling> {
    let is_about_content = match &case.observation.claim {
        Claim::Lack(lack) => {
            lack.object.is_none()
                && case
                    .observation
                    .grounds
                    .marked
                    .iter()
                    .all(|it| case.scenario.holder(&it.path).is_none())
        }
        claim => *claim == Claim::Action,
    };
    let mut collections = case.causes().filter(|it| is_about_content && is_collection(it.value));
    let cause = collections.find(|it| {
        let without = case.without(*it);
        case.is_mended_by(&without, &case.evaluate(&without))
    })?;
    Some(Ruling::Drop(format!(
        "`{}` takes the place of what is needed, and a user's would hold that",
        cause.path
    )))
}

/// Tries the other shapes and words that reach the same line.
pub fn guess_otherwise(case: &Case) -> Option<Ruling> {
    let Observation { claim, grounds, .. } = &*case.observation;
    if *claim == Claim::Code {
        return None;
    }
    if grounds.slip == Some(Slip::Printing) {
        let path = grounds.marked.iter().find_map(|it| case.scenario.holder(&it.path));
        let (path, ..) = path.filter(|(_, value, _)| !value.is_boolean())?;
        return Some(Ruling::Lower(
            Severity::Warning,
            format!("only some values of `{path}` show it"),
        ));
    }
    case.values().filter(|it| !it.value.is_boolean()).find_map(|cause| {
        let works = |guess: &Json| {
            let mut scenario = case.scenario.clone();
            scenario.set(cause.knob.clone(), guess.clone(), cause.provenance);
            let (scenario, other) = case.settle(scenario);
            case.is_mended_by(&scenario, &other) && !misfits(case, cause, &other)
        };
        let better = guesses(case, cause).into_iter().find(works)?;
        let reason = format!("it is gone when `{}` is {}", cause.path, describe(&better));
        Some(match cause.provenance {
            Provenance::Offered | Provenance::Given => Ruling::note(reason),
            _ => Ruling::Drop(reason),
        })
    })
}

fn guesses(case: &Case, cause: Cause) -> Vec<Json> {
    let mut guesses = Vec::new();
    if cause.value.is_string() && cause.provenance < Provenance::Offered {
        guesses = case
            .inspect(&case.scenario, |render| case.inventor().compared_with(render, cause.path));
        guesses.truncate(MAX_WORDS);
    }
    // No shape of a value creates an object, or removes the name of one.
    if case.finding().rule.family != Family::Wiring {
        guesses.extend(other_guesses(cause.path, cause.value, cause.provenance));
    }
    guesses
}

/// Whether another guess only moves the error. Where the chart shows no shape at all, output that
/// parses is better than none.
fn misfits(case: &Case, cause: Cause, other: &Evaluation) -> bool {
    let default = case.inventor().hints.default_at(&cause.path.0);
    let has_shape = cause.provenance > Provenance::Guessed
        || default.is_some_and(|node| node.is_list() || node.is_map());
    (has_shape || case.observation.claim != Claim::Layout)
        && other.beyond(&case.evaluation).any(|it| {
            it.finding.severity == Severity::Error && matches!(it.claim, Claim::Type | Claim::Key)
        })
}

fn describe(guess: &Json) -> String {
    let of_maps =
        guess[0].is_object() || guess.as_object().is_some_and(|it| it.values().any(is_collection));
    match guess {
        Json::Array(_) => if of_maps { "a list of maps" } else { "a list of words" }.to_owned(),
        Json::Object(_) => if of_maps { "a map of maps" } else { "a map of words" }.to_owned(),
        Json::String(text) if text.contains(['\n', ':']) => "YAML in a string".to_owned(),
        Json::String(text) => format!("`{text}`"),
        _ => "a number".to_owned(),
    }
}

/// An error needs values that the chart gives a reason for, unless the line is wrong for any.
pub fn cap_level(case: &Case) -> Option<Ruling> {
    let Observation { claim, grounds, finding, .. } = &*case.observation;
    if *claim == Claim::Code {
        // Whoever has a value run as a template escapes what in it is meant for another program.
        let text = grounds.evidence.first().filter(|_| finding.help.is_none())?;
        case.causes().next()?;
        return Some(Ruling::note(format!("`{}` is only run as a template on request", text.path)));
    }
    let is_unlisted = |cause: &Cause| {
        let is_written = || case.inventor().hints.default_at(&cause.path.0).is_some();
        !is_written() && !case.triage.listed.has(cause.path)
    };
    let cause = case.causes().find(is_unlisted)?;
    let level = match claim {
        Claim::Key | Claim::Type | Claim::Value if grounds.marked.is_empty() => return None,
        // Whoever describes a thing of their own describes all of it.
        Claim::Lack(_) | Claim::Value | Claim::Clash { .. }
            if finding.rule.family == Family::Api =>
        {
            Severity::Note
        }
        _ => Severity::Warning,
    };
    Some(Ruling::Lower(level, format!("the chart does not list `{}`", cause.path)))
}
