//! Finds the user's values that lead to a fault, by taking them away until it is gone.

use std::collections::BTreeMap;

use bstr::ByteSlice;
use helm::{Key, KeyPath};
use kube::Minors;
use serde_json::Value as Json;

use super::leaves::{Leaf, name_of};
use crate::diagnostic::{Finding, Severity};
use crate::evaluate::{Knob, Provenance, Question, Scenario};
use crate::explore::{Explorer, Hints};
use crate::rules::Claim;
use crate::triage::shrink;

/// Further values are never taken away.
const MAX_LEAVES: usize = 2000;

/// The fewest of `leaves` that show a finding, the most particular first, and one for each list.
/// None if the chart's defaults show it.
pub fn find<'l>(explorer: Explorer, leaves: &'l [Leaf], finding: &Finding) -> Vec<&'l Leaf> {
    let (Some(target), hints) = (finding.k8s.newest(), &explorer.inventor.hints) else {
        return Vec::new();
    };
    let (mut settings, mut all) = (BTreeMap::new(), Scenario::default());
    for leaf in leaves.iter().take(MAX_LEAVES) {
        let first = settings.entry(Knob::Value(leaf.setting().clone())).or_insert(leaf);
        if !is_quoted(first, finding) && is_quoted(leaf, finding) {
            *first = leaf;
        }
    }
    settings.keys().for_each(|knob| all.set(knob.clone(), Json::Null, Provenance::Given));
    let mut shows = |kept: &Scenario| {
        let undone = undo(&all.without(&kept.knobs()), kept, hints);
        let evaluation = explorer.evaluator.evaluate(Question::new(&undone, Minors::only(target)));
        // A doubt that the defaults raise too is not the user's, though it is graver with a name of theirs.
        evaluation.shows(finding)
            || (finding.severity < Severity::Error && evaluation.of(finding).next().is_some())
    };
    if all.is_empty() || shows(&Scenario::default()) {
        let is_refusal = explorer.given.of(finding).any(|it| matches!(it.claim, Claim::Refusal(_)));
        return settings
            .into_values()
            .filter(|it| is_refusal && is_retired(it, finding, hints))
            .collect();
    }
    let needed = shrink(all.clone(), &all.knobs(), &mut shows);
    let mut leads: Vec<&Leaf> = needed.iter().map(|(knob, ..)| settings[knob]).collect();
    leads.sort_by_key(|leaf| {
        (!is_quoted(leaf, finding), leaf.value == true, std::cmp::Reverse(leaf.path.0.len()))
    });
    leads
}

/// Whether the finding's message has the value as a word of its own.
pub fn is_quoted(leaf: &Leaf, finding: &Finding) -> bool {
    let text = leaf.value.as_str().unwrap_or(&leaf.text);
    // Every message about an object has its name.
    let is_its_name = finding.resource.as_ref().is_some_and(|it| it.name == text);
    !text.is_empty() && !is_its_name && finding.message.split(['`', ' ']).any(|word| word == text)
}

/// Puts the chart's defaults back in the place of some settings.
fn undo(gone: &Scenario, kept: &Scenario, hints: &Hints) -> Scenario {
    // A map that the chart leaves empty goes whole, or its entries would stay as nulls.
    let goes_whole = |map: &&[Key]| {
        hints.default_at(map).is_none_or(|it| it.is_empty())
            && !kept.settings().any(|(path, _)| path.starts_with(map))
    };
    let mut undone = Scenario::default();
    for (path, _) in gone.settings() {
        let path = (1..path.len()).map(|length| &path[..length]).find(goes_whole).unwrap_or(path);
        let default = hints.default_at(path).map_or(Json::Null, |it| it.to_json());
        let default = default.as_f64().map_or(default, Json::from);
        undone.set(Knob::Value(KeyPath(path.to_vec())), default, Provenance::Given);
    }
    undone
}

/// Whether the chart asks for a key that it lacks only to refuse it. No flag takes such a key away.
fn is_retired(leaf: &Leaf, refusal: &Finding, hints: &Hints) -> bool {
    let path = &leaf.path.0;
    let lacking = (0..path.len()).find(|&last| hints.default_at(&path[..=last]).is_none());
    lacking.and_then(|last| name_of(&path[last])).is_some_and(|name| {
        let mut lines = refusal.span.file.bytes.lines();
        lines.any(|line| line.contains_str("hasKey") && line.contains_str(format!("\"{name}\"")))
    })
}
