//! Reports the values that do nothing in this release, by the switch that they lie behind.

use std::collections::BTreeMap;

use super::Subject;
use super::leaves::Leaf;
use super::switches::{Opened, kinship};
use crate::diagnostic::Finding;
use crate::evaluate::{Knob, Provenance};
use crate::rules::values::ineffective_value::{self, Switch};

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
        let span = own.map_or_else(|| subject.default_span(path), |own| own.span.clone());
        Some(Switch { path, wanted, is_exact, own: own.map(|it| &it.value), word, span })
    });
    let switches: Vec<Switch> = switches.collect();
    let is_explained = |switch: &Switch| {
        switch.own.is_some_and(|own| *own == false)
            // An umbrella prepares what its own users may turn on.
            || (leaves[0].is_passed_down && subject.is_offered_by_umbrella(switch.path))
            || misspelt.iter().any(|help| help.contains(&format!("`{}`", switch.path)))
    };
    // With no switch among the values, the cluster decides.
    if switches.is_empty() || switches.iter().any(is_explained) {
        return None;
    }
    let (first, others) = leaves.split_first()?;
    let others = others.iter().filter_map(|leaf| leaf.span.clone());
    Some(ineffective_value::report(&subject.given(first), &switches, opened.guard.as_ref(), others))
}
