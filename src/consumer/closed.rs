//! Reports the values that do nothing in this release, by the switch that they lie behind.

use std::collections::BTreeMap;

use helm::KeyPath;
use serde_json::Value as Json;

use super::Subject;
use super::leaves::Leaf;
use super::switches::{Opened, kinship};
use crate::diagnostic::{Finding, Severity};
use crate::evaluate::{Knob, Provenance};
use crate::rules::values::ineffective_value::RULE;

/// How many further values of one block get a label.
const MAX_LABELS: usize = 3;

/// A value that must change for others to be read.
struct Switch<'s> {
    path: &'s KeyPath,
    wanted: &'s Json,
    /// The chart names the wanted value. Any other is only a sample.
    is_exact: bool,
    /// Where the user has set it.
    own: Option<&'s Leaf>,
    /// The word that it has now.
    word: Option<String>,
}

impl Switch<'_> {
    fn condition(&self) -> String {
        match self.wanted {
            Json::Bool(is_on) => format!("`{}` is {is_on}", self.path),
            Json::String(word) if self.is_exact && !word.is_empty() => {
                format!("`{}` is `{word}`", self.path)
            }
            Json::Number(_) => format!("`{}` is another number", self.path),
            Json::Null => format!("`{}` is empty", self.path),
            empty if *empty == "" || empty.as_array().is_some_and(Vec::is_empty) => {
                format!("`{}` is empty", self.path)
            }
            _ => match &self.word {
                Some(word) => format!("`{}` is not `{word}`", self.path),
                None => format!("`{}` is set", self.path),
            },
        }
    }
}

/// One finding for each set of switches. `misspelt` has the keys that other findings suggest.
pub fn report(subject: &Subject, shut: &[(&Leaf, Opened)], misspelt: &[String]) -> Vec<Finding> {
    let mut blocks: BTreeMap<Vec<String>, (Vec<&Leaf>, &Opened)> = BTreeMap::new();
    for (leaf, opened) in shut {
        let file = leaf.span.as_ref().map(|span| span.file.path.clone()).unwrap_or_default();
        let block = blocks.entry([opened.scenario.flags(), vec![file]].concat());
        block.or_insert((Vec::new(), opened)).0.push(leaf);
    }
    let findings = blocks.into_values().filter_map(|(mut leaves, opened)| {
        // A value in the switch's own block shows best what was meant.
        let closeness = |leaf: &Leaf| {
            opened.scenario.settings().map(|(switch, _)| kinship(switch, &leaf.path.0)).max()
        };
        leaves.sort_by_key(|leaf| (std::cmp::Reverse(closeness(leaf)), leaf.span.clone()));
        of_block(subject, &leaves, opened, misspelt)
    });
    findings.collect()
}

fn of_block(
    subject: &Subject,
    leaves: &[&Leaf],
    opened: &Opened,
    misspelt: &[String],
) -> Option<Finding> {
    let switches = opened.scenario.iter().filter_map(|(knob, wanted, provenance)| {
        let Knob::Value(path) = knob else { return None };
        // A flag sets a list whole, of which only the user knows what it should hold.
        let mut own = subject.leaves.iter().filter(|it| it.path.0.starts_with(&path.0));
        let own = own.find(|it| it.speaks_for(leaves[0]));
        let default = || subject.inventor.hints.default_at(&path.0)?.as_str();
        let word = own.map_or_else(default, |own| own.value.as_str()).filter(|it| !it.is_empty());
        let is_exact = provenance >= Provenance::Offered && word.is_some();
        Some(Switch { path, wanted, is_exact, own, word: word.map(str::to_owned) })
    });
    let switches: Vec<Switch> = switches.collect();
    let is_explained = |switch: &Switch| {
        switch.own.is_some_and(|own| own.value == false)
// An umbrella prepares what its own users may turn on.
|| (leaves[0].is_passed_down && subject.is_offered_by_umbrella(switch.path))
            || misspelt.iter().any(|help| help.contains(&format!("`{}`", switch.path)))
    };
    // With no switch among the values, the cluster decides.
    if switches.is_empty() || switches.iter().any(is_explained) {
        return None;
    }
    let (first, others) = leaves.split_first()?;
    let conditions: Vec<String> = switches.iter().map(Switch::condition).collect();
    let message = format!(
        "`{}` has no effect: the chart reads it only when {}",
        first.path,
        conditions.join(" and ")
    );
    let mut finding = subject.finding(&RULE, first, message);
    let paths: Vec<String> = switches.iter().map(|it| format!("`{}`", it.path)).collect();
    finding.help = Some(format!("change {}, or remove what lies behind it", paths.join(" and ")));
    for switch in &switches {
        let default = || subject.default_span(switch.path);
        if let Some(span) = switch.own.map_or_else(default, |own| own.span.clone()) {
            finding = finding.with_label(span, format!("`{}` is set here", switch.path));
        }
    }
    if let Some(guard) = &opened.guard {
        finding = finding.with_label(guard.clone(), "the chart asks for it here");
    }
    for span in others.iter().filter_map(|leaf| leaf.span.clone()).take(MAX_LABELS) {
        finding = finding.with_label(span, "this has no effect either");
    }
    // One word for another may be a slip. To turn something on, or to name it, is a decision.
    let overrides = |switch: &&Switch| {
        switch.own.is_some_and(|own| {
            !own.value.is_string() || switch.wanted.as_str().is_none_or(str::is_empty)
        })
    };
    if let Some(switch) = switches.iter().find(overrides) {
        finding.help = None;
        finding.lower(Severity::Note, format!("your own `{}` takes its place", switch.path));
    }
    Some(finding)
}

/// For a value that does nothing, and that no switch was found for.
pub fn unexplained(subject: &Subject, leaf: &Leaf) -> Finding {
    let message = format!("`{}` changes nothing in this release", leaf.path);
    let mut finding = subject.finding(&RULE, leaf, message);
    finding.lower(Severity::Note, "it may be for another cluster, or another value may replace it");
    finding
}
