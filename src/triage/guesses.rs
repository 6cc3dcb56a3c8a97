//! Would the fault show under other guesses too?

use helm::{Key, KeyPath};
use serde_json::Value as Json;

use super::case::{Case, Cause};
use super::{Ruling, blanks};
use crate::diagnostic::Severity;
use crate::evaluate::{Evaluation, Knob, Observation, Provenance, Scenario, Slip, Use};
use crate::explore::{is_collection, is_invented_name, other_guesses};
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

/// Whether a list beside that of the mounts has the volume of this name.
fn is_given_elsewhere(scenario: &Scenario, mounts: &KeyPath, name: &str) -> bool {
    let is_beside = |path: &[Key]| {
        *path != mounts.0
            && path.split_last().map(|it| it.1) == mounts.0.split_last().map(|it| it.1)
    };
    let lists = scenario.settings().filter(|(path, _)| is_beside(path));
    let mut items = lists.flat_map(|(_, value)| value.as_array().into_iter().flatten());
    items.any(|it| it["name"] == name && it["mountPath"].is_null())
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
    // A field that the explorer gave an item is a guess of its own.
    let inner = grounds.marked.iter().filter(|_| *claim == Claim::Layout).find_map(|used| {
        let (own, ..) = case.scenario.holder(&used.path)?;
        let value = case.scenario.value_at(&used.path)?;
        let is_field = matches!(used.path.0.last(), Some(Key::Name(_)));
        (*own != used.path
            && value.as_str().is_some_and(|it| {
                is_invented_name(it) && (is_field || it.contains(':')) || it.contains('\n')
            }))
        .then(|| (Knob::Value(used.path.clone()), &used.path, value))
    });
    let inner = inner.as_ref().map(|(knob, path, value)| Cause {
        knob,
        path,
        value,
        provenance: Provenance::Guessed,
    });
    // A `false` in values.yaml that is printed when set stands for something else.
    let is_printed = |it: &Cause| {
        *claim == Claim::Layout && grounds.marked.iter().any(|used| used.path == *it.path)
    };
    let values = case.values().filter_map(|it| match it.value.is_boolean() {
        true => is_printed(&it).then_some(Cause { provenance: Provenance::Guessed, ..it }),
        false => Some(it),
    });
    values.chain(inner).find_map(|cause| {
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

/// A fault that may depend on what a value says is the user's, who says something else.
pub fn rests_on_content(case: &Case) -> Option<Ruling> {
    let Observation { claim, grounds, finding, .. } = &*case.observation;
    let cause = case.causes().next()?;
    let is_about_text = matches!(claim, Claim::Value | Claim::Type | Claim::Clash { .. });
    let mut made_up = case.causes().filter(|it| {
        !it.value.is_boolean() && (it.provenance < Provenance::Offered || it.value.is_number())
    });
    if let Some(cause) =
        made_up.next().filter(|_| is_about_text && !grounds.is_traced && grounds.slip.is_none())
    {
        return Some(Ruling::note(format!(
            "the faulty text may be made from what was tried for `{}`",
            cause.path
        )));
    }
    // The items of a made-up list may agree where a user's would differ.
    let is_clash = matches!(claim, Claim::Clash { .. }) && finding.rule.family == Family::Api;
    if let Some(list) = case
        .causes()
        .find(|it| is_clash && is_collection(it.value) && grounds.way == grounds.other_way)
    {
        return Some(Ruling::Drop(format!(
            "two items that were tried for `{}` say the same",
            list.path
        )));
    }
    // Who picks a platform or a user for the pod answers for what it may then do.
    if let Some(choice) =
        case.causes().find(|it| *it.value != true && finding.rule.family == Family::Security)
    {
        return Some(Ruling::note(format!("who sets `{}` chooses how the pod runs", choice.path)));
    }
    // The default of a feature that is off is often a placeholder, or an example.
    let [default] = &grounds.marked[..] else { return None };
    let is_item = default.path.0.iter().any(|key| matches!(key, Key::Index(_)));
    let is_placeholder = match claim {
        _ if grounds.is_built
            || default.is_empty
            || case.scenario.holder(&default.path).is_some() =>
        {
            false
        }
        Claim::Value if finding.rule.family == Family::Api => true,
        Claim::Type => grounds.slip.is_none() && !grounds.is_copied,
        Claim::Lack(Lack { object: Some(_), harm: Harm::LeadsNowhere, .. }) => true,
        _ => finding.rule.family == Family::Wiring && (grounds.is_copied || is_item),
    };
    is_placeholder.then(|| {
        Ruling::note(format!("who sets `{}` also sets `{}` to fit", cause.path, default.path))
    })
}

/// A finding needs values that the chart gives a reason for, unless its line is wrong for any.
pub fn needs_unlisted_key(case: &Case) -> Option<Ruling> {
    let Observation { claim, grounds, finding, .. } = &*case.observation;
    if *claim == Claim::Code {
        // Whoever has a value run as a template escapes what in it is meant for another program.
        if let Some(text) = grounds.evidence.first().filter(|_| finding.help.is_none()) {
            case.causes().next()?;
            return Some(Ruling::note(format!(
                "`{}` is only run as a template on request",
                text.path
            )));
        }
        // A made-up value may have taken the place of the root that a helper looks for.
        let is_made_up = |it: &Use| {
            it.is_written
                && case
                    .scenario
                    .holder(&it.path)
                    .is_some_and(|(own, ..)| *own != it.path || !blanks::is_offered(case, own))
        };
        let used = grounds
            .marked
            .first()
            .filter(|it| is_made_up(it) && !finding.span.text().starts_with(b"."))?;
        return Some(Ruling::note(format!("the chart does not list `{}`", used.path)));
    }
    // An item's fields are the user's to name, and so is all that a tested file gives.
    let is_unlisted = |it: &Cause| {
        !blanks::is_offered(case, it.path)
            && (it.provenance < Provenance::Given || claim.lack().is_some())
    };
    let cause = case.causes().find(is_unlisted)?;
    let is_data = !cause.value.is_boolean();
    let level = match claim {
        Claim::Key | Claim::Type | Claim::Value if grounds.marked.is_empty() => return None,
        Claim::Key if grounds.slip.is_some() => Severity::Warning,
        // The usual keys of all charts are often left out, and are used all the same.
        Claim::Layout
            if cause.provenance > Provenance::Guessed
                || is_collection(cause.value)
                    && grounds
                        .marked
                        .iter()
                        .any(|it| it.is_key || it.path.0.len() > cause.path.0.len() + 1) =>
        {
            Severity::Warning
        }
        Claim::Apart => Severity::Warning,
        Claim::Lack(lack) if is_data && lack.has_candidate => Severity::Warning,
        _ => Severity::Note,
    };
    Some(Ruling::Lower(level, format!("the chart does not list `{}`", cause.path)))
}
