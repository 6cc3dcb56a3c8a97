//! Is the fault gone once the blanks are filled in, as whoever turns a feature on would?

use std::sync::Arc;

use helm::{Key, KeyPath, blame};
use rustc_hash::FxHashSet;
use serde_json::Value as Json;

use super::Ruling;
use super::case::Case;
use crate::diagnostic::Severity;
use crate::evaluate::{Knob, Observation, Provenance, Scenario, Use};
use crate::explore::plain;
use crate::reading::{Keys, Reading, is_in_call_of};
use crate::rules::{Claim, Family};

/// What values.yaml leaves out, for others to give.
#[derive(Default)]
pub struct Listed {
    /// The keys that a comment, the schema or the README offers.
    keys: FxHashSet<Vec<String>>,
    /// The chart is written to be a part of another, which gives its globals.
    counts_on_parent: bool,
}

const ANY_ITEM: &str = "*";
const MAX_FILLS: usize = 4;

impl Listed {
    pub fn of(reading: &Reading) -> Self {
        let keys = &reading.keys;
        let (mut listed, mut pending) = (FxHashSet::default(), vec![Keys::TOP]);
        while let Some(key) = pending.pop() {
            if keys[key].is_documented && !keys[key].is_declared() {
                listed.insert(keys.names(Keys::TOP, key).into_iter().map(str::to_owned).collect());
            }
            pending.extend(keys[key].children.iter().filter(|it| keys[**it].is_read));
        }
        Self { keys: listed, counts_on_parent: reading.counts_on_parent() }
    }

    pub fn has(&self, path: &KeyPath) -> bool {
        let name = |key: &Key| match key {
            Key::Name(name) => name.clone(),
            Key::Index(_) => ANY_ITEM.to_owned(),
        };
        self.keys.contains(&path.0.iter().map(name).collect::<Vec<_>>())
    }
}

pub fn fill_in(case: &Case) -> Option<Ruling> {
    if case.is_deployment() {
        return None;
    }
    if let Some(ruling) = awaits_user(&case.observation) {
        return Some(ruling);
    }
    let is_in_feature = case.causes().next().is_some();
    if let Some(ruling) = is_parents(case.triage.listed, &case.observation, is_in_feature) {
        return Some(ruling);
    }
    if let Some(block) = half_given_block(case) {
        return Some(Ruling::Drop(format!(
            "the values that were tried give only a part of `{block}`"
        )));
    }
    // A team's rule asks for a default that meets it.
    if case.finding().rule.family == Family::Own {
        return None;
    }
    let first = blanks_in(case, &case.observation).next()?;
    // Any value will do where the server only wants one.
    let is_wanted = case.observation.claim.lack().is_some_and(|lack| lack.harm.is_refused());
    let as_sample = |path: &KeyPath, scenario: &mut Scenario| {
        let default = case.inventor().hints.default_at(&path.0);
        case.inventor().fill(
            path.clone(),
            &default.map_or(Json::Null, |it| it.to_json()),
            scenario,
        );
    };
    // The name of a key may mislead: `env` is a list of variables, or a word such as `test`.
    let as_word = |path: &KeyPath, scenario: &mut Scenario| {
        scenario.set(Knob::Value(path.clone()), plain(&Json::Null, path), Provenance::Guessed);
    };
    let is_in_text = case.observation.claim == Claim::Value;
    (is_wanted || is_gone_once(case, as_sample) || (is_in_text && is_gone_once(case, as_word)))
        .then(|| left_blank(first))
}

fn blanks_in<'o>(case: &Case, observation: &'o Observation) -> impl Iterator<Item = &'o KeyPath> {
    observation.grounds.marked.iter().filter(|it| is_blank(case, it)).map(|it| &it.path)
}

/// A line may show its next blank only when the one before is filled in.
fn is_gone_once(case: &Case, fill: impl Fn(&KeyPath, &mut Scenario)) -> bool {
    let (mut scenario, mut shown) = (case.scenario.clone(), Arc::clone(&case.observation));
    for _ in 0..MAX_FILLS {
        blanks_in(case, &shown).for_each(|path| fill(path, &mut scenario));
        let (filled, other) = case.settle(scenario);
        if case.is_mended_by(&filled, &other) {
            return true;
        }
        let has_new_blank =
            |it: &&Arc<Observation>| blanks_in(case, it).any(|path| filled.holder(path).is_none());
        // Helm stops at the line of one blank, and then at that of its sibling.
        let is_sibling = |path: &KeyPath| {
            let holder = |it: &KeyPath| it.0.split_last().map(|(_, holder)| holder.to_vec());
            path.0.len() > 1 && blanks_in(case, &shown).any(|own| holder(own) == holder(path))
        };
        let stops = other.observations.iter().filter(|it| {
            shown.claim.stops_helm() && it.claim.stops_helm() && blanks_in(case, it).any(is_sibling)
        });
        let Some(next) = other.of(case.finding()).chain(stops).find(has_new_blank) else { break };
        (shown, scenario) = (Arc::clone(next), filled);
    }
    false
}

pub fn left_blank(path: &KeyPath) -> Ruling {
    Ruling::note(format!("it is gone once `{path}` is filled in; `required` would ask for that"))
}

/// Whether the chart offers a key with no value, for the user to fill in.
pub fn is_offered(case: &Case, path: &KeyPath) -> bool {
    case.inventor().hints.default_at(&path.0).is_some() || case.triage.listed.has(path)
}

fn is_blank(case: &Case, used: &Use) -> bool {
    let default = case.inventor().hints.default_at(&used.path.0);
    let is_collection = default.is_some_and(|node| node.is_list() || node.is_map());
    let is_zero = default.is_some_and(|node| node.as_int() == Some(0));
    let may_be_blank = match case.observation.claim {
        _ if is_zero => case.finding().rule.family == Family::Api,
        Claim::Code => false,
        // A template that cannot print an empty list, or read past a map that is left out, lacks a guard.
        Claim::Layout | Claim::Type | Claim::Key => !is_collection,
        Claim::Action => {
            used.is_written
                || case.observation.cause.is_none()
                || is_beside_switch(case, used)
                || is_in_example_of_switch(case, used)
        }
        _ => true,
    };
    // What a template gives a `default` is meant to be optional.
    let has_default = || {
        case.inspect(&case.scenario, |render| {
            render
                .choices
                .iter()
                .filter_map(|it| blame::setting_of(*it))
                .any(|it| KeyPath::from(it.steps()) == used.path)
        })
    };
    let is_of_feature = || {
        used.path.0.len() > 1 && case.causes().next().is_some() && is_in_empty_map(case, &used.path)
    };
    used.is_empty
        && may_be_blank
        && (used.is_written
            || takes_unlisted_values(case, used)
            || is_offered(case, &used.path)
            || is_of_feature()
            || has_default())
}

/// A map that values.yaml leaves as `{}` is the user's to fill in.
pub fn is_in_empty_map(case: &Case, path: &KeyPath) -> bool {
    let mut holders = (1..path.0.len()).rev().map(|length| &path.0[..length]);
    let map = holders.find_map(|holder| case.inventor().hints.default_at(holder));
    map.is_some_and(|it| it.is_map() && it.is_empty())
}

/// A chart that asks each user for values, or has no defaults, need not list all that it takes.
fn takes_unlisted_values(case: &Case, used: &Use) -> bool {
    match case.observation.claim {
        // Nor does one that a parent gives its globals.
        Claim::Value | Claim::Lack(_) if is_global(&used.path) => true,
        Claim::Value => case.triage.explorer.given.is_refused,
        Claim::Lack(_) => case.inventor().hints.has_no_defaults(),
        _ => false,
    }
}

/// Whether a switch in the same map leads to it, or a choice of its name, so that it is the block
/// to give with that.
fn is_beside_switch(case: &Case, used: &Use) -> bool {
    let Some((name, holder)) = used.path.0.split_last() else { return false };
    case.causes().any(|it| match it.value {
        Json::Bool(_) => !holder.is_empty() && it.path.0[..it.path.0.len() - 1] == *holder,
        Json::String(word) => matches!(name, Key::Name(name) if name.eq_ignore_ascii_case(word)),
        _ => false,
    })
}

/// Whether comments offer both it and what leads to it, so that a user writes them together.
fn is_in_example_of_switch(case: &Case, used: &Use) -> bool {
    let listed = case.triage.listed;
    listed.has(&used.path) && case.causes().any(|it| listed.has(it.path))
}

/// What the chart leaves to its user in plain sight.
pub fn awaits_user(observation: &Observation) -> Option<Ruling> {
    [is_placeholder, is_substituted, is_required].iter().find_map(|step| step(observation))
}

/// Some teams pass Helm's output through `envsubst` or the like.
fn is_substituted(Observation { finding, claim, grounds, .. }: &Observation) -> Option<Ruling> {
    (grounds.has_variable && *claim == Claim::Value && finding.severity == Severity::Error)
        .then(|| Ruling::note("it holds a placeholder, which a step after Helm may fill in"))
}

/// A default that only marks where a value goes is filled in by the user, or by the chart's build.
fn is_placeholder(Observation { claim, grounds, .. }: &Observation) -> Option<Ruling> {
    let used = grounds.marked.iter().find(|it| it.is_placeholder && *claim == Claim::Value)?;
    Some(Ruling::note(format!("the default of `{}` is a placeholder", used.path)))
}

/// The operand of a `required` fails where the call would refuse the values a step later.
fn is_required(Observation { finding, claim, grounds, .. }: &Observation) -> Option<Ruling> {
    let used = grounds.marked.first().filter(|it| it.is_empty && *claim == Claim::Action)?;
    is_in_call_of("required", &finding.span.file.bytes[..finding.span.range.start])
        .then(|| Ruling::note(format!("`required` asks the user for a part of `{}`", used.path)))
}

/// Globals come from a parent chart, and a feature that is off may count on that.
pub fn is_parents(listed: &Listed, seen: &Observation, is_in_feature: bool) -> Option<Ruling> {
    let used = seen.grounds.marked.first();
    let used = used.filter(|it| !it.is_written && seen.claim == Claim::Action)?;
    (is_global(&used.path) && (is_in_feature || listed.counts_on_parent))
        .then(|| Ruling::note(format!("a parent chart may give `{}`", used.path)))
}

fn is_global(path: &KeyPath) -> bool {
    path.0.contains(&Key::Name("global".into()))
}

/// A map that values.yaml leaves out or empty is the user's to write, and is written whole.
fn half_given_block(case: &Case) -> Option<KeyPath> {
    let is_left_out = |block: &[Key]| {
        let default = case.inventor().hints.default_at(block);
        default.is_none_or(|node| node.is_empty() && node.text().is_empty())
    };
    let absent = case.observation.grounds.marked.iter().filter(|used| !used.is_written);
    absent.filter(|_| case.observation.claim != Claim::Code).find_map(|used| {
        case.values().find_map(|value| {
            let shared = used.path.0.iter().zip(&value.path.0).take_while(|(own, its)| own == its);
            let block = &used.path.0[..shared.count()];
            (!block.is_empty() && is_left_out(block)).then(|| KeyPath(block.to_vec()))
        })
    })
}
