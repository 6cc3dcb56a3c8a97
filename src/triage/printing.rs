//! A value that a user may give, and that an action does not print as it should.

use bstr::ByteSlice;
use helm::KeyPath;
use serde_json::Value as Json;

use super::case::Case;
use super::{Ruling, blanks};
use crate::diagnostic::Severity;
use crate::evaluate::{Observation, Provenance, Slip, Use};
use crate::explore::TWO_LINES;
use crate::rules::Claim;

/// Whether no other guess could show that the chart is sound.
pub fn is_at_fault(case: &Case) -> bool {
    case.observation.grounds.slip == Some(Slip::Printing) || awkward_use(case).is_some()
}

/// The awkward value whose form, and not whose content, is the fault.
fn awkward_use<'c>(case: &'c Case) -> Option<&'c Use> {
    let Observation { claim, grounds, .. } = &*case.observation;
    let is_awkward = |used: &&Use| {
        case.scenario.is_awkward(&used.path)
            || case.scenario.value_at(&used.path).is_some_and(|it| it == TWO_LINES)
    };
    let awkward = grounds.marked.iter().chain(&grounds.evidence).find(is_awkward);
    awkward.filter(|it| it.is_key || matches!(claim, Claim::Type | Claim::Layout))
}

pub fn weigh(case: &Case) -> Option<Ruling> {
    let Observation { claim, grounds, .. } = &*case.observation;
    if *claim == Claim::Code {
        return None;
    }
    let holder = |used: &Use| case.scenario.holder(&used.path);
    if let Some(used) = awkward_use(case) {
        let (path, ..) = std::iter::once(used).chain(&grounds.marked).find_map(holder)?;
        // An awkward text for a key that nobody is told of is a guess upon a guess.
        let mut lengths = (1..=path.0.len()).rev().take(2);
        let is_offered =
            lengths.any(|it| blanks::is_offered(case, &KeyPath(path.0[..it].to_vec())));
        return Some(some_values(
            if is_offered { Severity::Warning } else { Severity::Note },
            path,
        ));
    }
    if let Some(cause) = case.causes().find(|it| it.provenance == Provenance::Awkward) {
        let reason = format!("it takes the text that was tried for `{}`", cause.path);
        return Some(Ruling::Drop(reason));
    }
    let (path, value, _) = grounds.marked.iter().find_map(holder).filter(|_| is_at_fault(case))?;
    let default = case.inventor().hints.default_at(&path.0);
    match value {
        Json::Bool(_) => {
            let is_blank = default.is_some_and(|it| !it.is_set());
            is_blank.then(|| Ruling::note(format!("`{path}` may not be a boolean")))
        }
        Json::Object(_) if default.is_some_and(|it| it.is_set() && !it.is_map()) => {
            Some(Ruling::Drop(format!("`{path}` is no map in values.yaml")))
        }
        _ if *claim == Claim::Value && speaks_of_base64(case, path) => {
            Some(Ruling::note(format!("`{path}` may be meant to be given in base64")))
        }
        _ => Some(some_values(Severity::Warning, path)),
    }
}

fn some_values(level: Severity, path: &KeyPath) -> Ruling {
    Ruling::Lower(level, format!("only some values of `{path}` show it"))
}

/// Whether a key's name, or any of the chart's advice to its users, has the word.
fn speaks_of_base64(case: &Case, path: &KeyPath) -> bool {
    let has_word = |text: &[u8]| {
        let text = text.to_ascii_lowercase();
        ["base64", "b64", "encoded"].iter().any(|word| text.contains_str(word))
    };
    let chart = case.inventor().hints.chart;
    let readmes = chart.files.iter().filter(|(name, _)| name.eq_ignore_ascii_case("README.md"));
    let mut advice = chart.values.iter().map(|it| &it.file).chain(readmes.map(|(_, file)| file));
    has_word(path.to_string().as_bytes()) || advice.any(|file| has_word(&file.bytes))
}
