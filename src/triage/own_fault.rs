//! Is the faulty text the very value that was tried?

use helm::{Key, KeyPath};
use serde_json::Value as Json;

use super::Ruling;
use super::case::Case;
use crate::diagnostic::Severity;
use crate::evaluate::{Grounds, Knob, Observation, Scenario, Use, is_invented_name};
use crate::rules::{Claim, Family};

/// What is plain before any experiment.
pub fn at_sight(scenario: &Scenario, observation: &Observation) -> Option<Ruling> {
    if scenario.is_doubtful() && observation.claim != Claim::Code {
        return Some(Ruling::Drop(
            "it takes a value that was only made up to reach a branch".into(),
        ));
    }
    let path = faulty_value(scenario, observation)?;
    Some(Ruling::Drop(format!("the fault is in the value that was tried for `{path}`")))
}

/// The same, for the values that are left after shrinking.
pub fn holds_the_fault(case: &Case) -> Option<Ruling> {
    at_sight(&case.scenario, &case.observation)
}

/// The value of a scenario that is itself the faulty text, so that its author could mend it.
pub fn faulty_value<'s>(scenario: &'s Scenario, observation: &Observation) -> Option<&'s KeyPath> {
    let Observation { finding, claim, grounds, .. } = observation;
    let holder = |uses: &[Use]| uses.iter().find_map(|it| Some(scenario.holder(&it.path)?.0));
    let (marked, evidence) = (holder(&grounds.marked), holder(&grounds.evidence));
    let mut uses = grounds.marked.iter().chain(&grounds.evidence);
    let has_awkward_key = uses.any(|it| it.is_key && scenario.is_awkward(&it.path));
    match claim {
        // A word that stands alone on its line was made up for a field that takes a map.
        Claim::Layout if grounds.is_copied => {
            let field = &grounds.marked.last()?.path;
            Some(scenario.holder(field)?.0).filter(|own| *own != field)
        }
        Claim::Layout | Claim::Choice => None,
        // A team's rule also holds for what a switch turns on.
        _ if finding.rule.family == Family::Own
            && marked.and_then(|it| scenario.value_at(it)).is_some_and(Json::is_boolean) =>
        {
            None
        }
        // Two numbers that a user gives in one way compare well. The evidence is what `tpl` ran.
        Claim::Code
            if grounds.marked.len() > 1
                && grounds.marked.iter().all(|it| scenario.holder(&it.path).is_some()) =>
        {
            marked
        }
        Claim::Code => evidence,
        Claim::Action => marked.or(evidence).or_else(|| looked_up(scenario, &grounds.marked)),
        _ if grounds.slip.is_some() => None,
        Claim::Type if has_lost_dashes(grounds) => None,
        // Past `fromYaml`, equal texts are all traced to the first setting that has one.
        Claim::Clash { .. } if is_given_twice(scenario, grounds) => marked,
        Claim::Clash { .. } if grounds.is_printed_twice() => None,
        // A value that is offered as the whole object may hold each of its fields.
        Claim::Clash { .. } if has_awkward_key => None,
        Claim::Clash { .. } => marked.or(evidence),
        _ if finding.rule.family == Family::Api => marked,
        // A refused text may be so by any of its parts.
        Claim::Value if finding.severity == Severity::Error => marked,
        Claim::Lack(lack)
            if marked.is_some_and(|it| is_given_elsewhere(scenario, it, &lack.text)) =>
        {
            None
        }
        // Whoever gives the keys of a Secret gives those that are read from it.
        Claim::Lack(lack) if lack.is_key() && marked.is_none() => {
            holder(&grounds.evidence.iter().filter(|it| it.is_key).cloned().collect::<Vec<_>>())
        }
        _ => marked.filter(|_| !grounds.is_built),
    }
}

/// Whether the keys of a list's items stand where a list should.
fn has_lost_dashes(grounds: &Grounds) -> bool {
    let is_of_item =
        |it: &Use| it.is_key && matches!(it.path.0[..], [.., Key::Index(_), Key::Name(_)]);
    grounds.place_type.as_ref().is_some_and(|it| it.starts_with("[]"))
        && grounds.marked.first().is_some_and(is_of_item)
}

fn is_given_twice(scenario: &Scenario, grounds: &Grounds) -> bool {
    let word = grounds.marked.first().and_then(|it| scenario.value_at(&it.path)?.as_str());
    word.filter(|it| is_invented_name(it))
        .is_some_and(|word| scenario.settings().filter(|(_, it)| holds(it, word)).count() > 1)
}

fn holds(value: &Json, word: &str) -> bool {
    match value {
        Json::Array(items) => items.iter().any(|it| holds(it, word)),
        Json::Object(entries) => entries.values().any(|it| holds(it, word)),
        _ => value == word,
    }
}

/// The made-up word under which a template looks for an entry, which a user's would name.
fn looked_up<'s>(scenario: &'s Scenario, uses: &[Use]) -> Option<&'s KeyPath> {
    let is_key = |word: &str| {
        is_invented_name(word) && uses.iter().any(|it| it.path.0.contains(&Key::Name(word.into())))
    };
    scenario.iter().find_map(|(knob, value, _)| match knob {
        Knob::Value(path) if value.as_str().is_some_and(is_key) => Some(path),
        _ => None,
    })
}

/// Whether a list beside that of the mounts has the volume of this name.
fn is_given_elsewhere(scenario: &Scenario, mounts: &KeyPath, name: &str) -> bool {
    let is_beside = |path: &[Key]| {
        *path != mounts.0
            && path.split_last().map(|it| it.1) == mounts.0.split_last().map(|it| it.1)
    };
    let lists = scenario.settings().filter(|(path, _)| is_beside(path));
    let mut items = lists.flat_map(|(_, value)| value.as_array().into_iter().flatten());
    items.any(|it| it["name"] == name && it["mountPath"].is_null() && it["image"].is_null())
}
