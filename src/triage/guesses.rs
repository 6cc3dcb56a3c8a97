//! Would the fault show under other guesses too?

use std::cell::LazyCell;

use helm::{Key, KeyPath};
use serde_json::Value as Json;

use super::case::{Case, Cause};
use super::{Ruling, printing};
use crate::diagnostic::Severity;
use crate::evaluate::{Evaluation, Knob, Observation, Provenance, is_invented_name};
use crate::explore::{is_collection, is_suggested, other_guesses};
use crate::rules::{Claim, Family};

/// How many of the words that a chart compares a value with are tried.
const MAX_WORDS: usize = 4;
const MAX_NESTED: usize = 4;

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
    let is_block =
        |value: &Json| is_collection(value) || value.as_str().is_some_and(|it| it.contains('\n'));
    // A chart may take a default text apart, as it does a range of ports or the scheme of a URL.
    let is_refused = case.observation.claim.lack().is_some_and(|it| it.harm.is_refused());
    let replaces_text = |it: &Cause| {
        let default = case.inventor().hints.default_at(&it.path.0);
        is_refused
            && it.value.is_string()
            && it.provenance < Provenance::Offered
            && default.is_some_and(|node| !node.text().is_empty())
    };
    let mut collections =
        case.causes().filter(|it| is_about_content && (is_block(it.value) || replaces_text(it)));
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
    if *claim == Claim::Code || printing::is_at_fault(case) {
        return None;
    }
    // A field that the explorer gave an item is a guess of its own.
    let inner = grounds.marked.iter().filter(|_| *claim == Claim::Layout).filter_map(|used| {
        let (own, ..) = case.scenario.holder(&used.path)?;
        let value = case.scenario.value_at(&used.path)?;
        let is_field = matches!(used.path.0.last(), Some(Key::Name(_)));
        let is_guess = match value.as_str() {
            Some(it) => is_invented_name(it) && (is_field || it.contains(':')) || it.contains('\n'),
            None => is_field && is_collection(value) && is_suggested(&used.path, value),
        };
        (*own != used.path && is_guess)
            .then(|| (Knob::Value(used.path.clone()), used.path.clone(), value))
    });
    // A `false` in values.yaml that is printed when set stands for something else.
    let is_printed = |it: &Cause| {
        *claim == Claim::Layout && grounds.marked.iter().any(|used| used.path == *it.path)
    };
    let values = case.values().filter_map(|it| match it.value.is_boolean() {
        true => is_printed(&it).then_some(Cause { provenance: Provenance::Guessed, ..it }),
        false => Some(it),
    });
    let parts: Vec<_> = inner.take(MAX_NESTED).chain(made_up_parts(case)).collect();
    let parts = parts.iter().map(|(knob, path, value)| Cause {
        knob,
        path,
        value,
        provenance: Provenance::Guessed,
    });
    let doubted: Vec<Cause> = values.chain(parts).collect();
    let words = LazyCell::new(|| known_words(case, &doubted));
    doubted.iter().enumerate().find_map(|(index, &cause)| {
        let works = |guess: &Json| {
            let mut scenario = case.scenario.clone();
            for knob in std::iter::once(cause.knob.clone()).chain(in_other_items(case, cause)) {
                scenario.set(knob, guess.clone(), cause.provenance);
            }
            let (scenario, other) = case.settle(scenario);
            case.is_mended_by(&scenario, &other) && !misfits(case, cause, &other)
        };
        let words = is_made_up_word(&cause).then(|| words.get(index).cloned()).flatten();
        let better = words.into_iter().flatten().chain(shapes(case, cause)).find(works)?;
        let reason = format!("it is gone when `{}` is {}", cause.path, describe(&better));
        Some(match cause.provenance {
            Provenance::Offered | Provenance::Given => Ruling::note(reason),
            _ => Ruling::Drop(reason),
        })
    })
}

/// The same field in the other items of a made-up list, which would break the output as well.
fn in_other_items(case: &Case, cause: Cause) -> Vec<Knob> {
    let (Claim::Layout, [list @ .., Key::Index(_), field]) =
        (&case.observation.claim, &cause.path.0[..])
    else {
        return Vec::new();
    };
    let paths = (0..).map(|at| KeyPath([list, &[Key::Index(at), field.clone()]].concat()));
    paths.take_while(|it| case.scenario.value_at(it).is_some()).map(Knob::Value).collect()
}

/// What else may be wrong inside the guesses: a list where a template that fails expects a map,
/// and a word that picks none of the branches which would supply what is lacking.
fn made_up_parts<'c>(case: &'c Case) -> Vec<(Knob, KeyPath, &'c Json)> {
    let is_doubtful = |value: &Json| match &case.observation.claim {
        Claim::Action => value.is_array(),
        Claim::Lack(_) => value.as_str().is_some_and(is_invented_name),
        _ => false,
    };
    let guessed = case.causes().filter(|it| it.provenance == Provenance::Guessed);
    let mut pending: Vec<_> = guessed.map(|it| (it.path.clone(), it.value)).collect();
    let mut found = Vec::new();
    while let Some((path, value)) = pending.pop() {
        let first = value.get(0).map(|it| (Key::Index(0), it));
        let entries = value.as_object().into_iter().flatten();
        let entries = entries.map(|(name, it)| (Key::Name(name.clone()), it));
        for (key, inner) in entries.chain(first) {
            let path = KeyPath([&path.0[..], &[key]].concat());
            if is_doubtful(inner) {
                found.push((Knob::Value(path.clone()), path.clone(), inner));
            }
            pending.push((path, inner));
        }
    }
    found.truncate(MAX_NESTED);
    found
}

fn is_made_up_word(cause: &Cause) -> bool {
    cause.value.is_string() && cause.provenance < Provenance::Offered
}

/// For each value, the words that the chart compares it with.
fn known_words(case: &Case, values: &[Cause]) -> Vec<Vec<Json>> {
    case.inspect(&case.scenario, |render| {
        let words = |it: &Cause| match is_made_up_word(it) {
            true => case.inventor().compared_with(render, it.path),
            false => Vec::new(),
        };
        values.iter().map(|it| words(it).into_iter().take(MAX_WORDS).collect()).collect()
    })
}

fn shapes(case: &Case, cause: Cause) -> Vec<Json> {
    let Observation { claim, grounds, finding, .. } = &*case.observation;
    let mut uses = grounds.marked.iter().chain(&grounds.evidence);
    // A word that the chart only insists on, and prints elsewhere, is beside the point.
    let is_bystander = is_made_up_word(&cause)
        && *claim != Claim::Layout
        && case.values().any(|it| it.knob == cause.knob)
        && case.causes().all(|it| it.knob != cause.knob)
        && !uses.any(|it| it.path.0.starts_with(&cause.path.0));
    // No shape of a value creates an object, or removes the name of one.
    if is_bystander || finding.rule.family == Family::Wiring {
        return Vec::new();
    }
    // With no default, only the key's name spoke for the shape.
    let is_shapeless = cause.provenance == Provenance::Shaped
        && *claim == Claim::Layout
        && case.inventor().hints.default_at(&cause.path.0).is_none();
    let provenance = if is_shapeless { Provenance::Guessed } else { cause.provenance };
    other_guesses(cause.path, cause.value, provenance)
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
