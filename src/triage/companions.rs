//! Would a user give these values as they are, or with one more?

use helm::{Key, KeyPath};
use yaml::Node;

use super::Ruling;
use super::case::{Case, Cause};
use crate::evaluate::{Knob, Provenance, Scenario};
use crate::explore::{is_collection, last_name};
use crate::knowledge::words::{VOCABULARY, Words};
use crate::rules::{Claim, Family};

const MAX_DEPENDENCIES: usize = 8;

fn is_switch(path: &KeyPath) -> bool {
    Words::of(last_name(path)).is(&VOCABULARY.switch)
}

/// Nobody turns a block off and configures it too.
pub fn contradicts_itself(case: &Case) -> Option<Ruling> {
    let is_off = |it: &Cause| *it.value == false && it.provenance != Provenance::Awkward;
    let mut off = case.causes().filter(|it| is_off(it) && case.observation.claim != Claim::Code);
    off.find_map(|switch| {
        let block = &switch.path.0[..switch.path.0.len() - 1];
        let is_inside = |it: &Cause| {
            it.path != switch.path && it.path.0.starts_with(block) && *it.value != false
        };
        let inside =
            case.causes().find(is_inside).filter(|_| is_switch(switch.path) && !block.is_empty());
        let of_security = || {
            let leaves_it = Words::of(&switch.path.to_string()).has(&VOCABULARY.security)
                && !case.observation.claim.stops_helm()
                && !matches!(case.observation.claim, Claim::Key | Claim::Type);
            leaves_it
                .then(|| format!("who turns `{}` off provides for that otherwise", switch.path))
        };
        let reason =
            inside.map(|it| format!("it takes `{}` while `{}` is off", it.path, switch.path));
        reason.or_else(of_security).map(Ruling::note)
    })
}

/// Tries each value that a user would change together with those that show the fault.
pub fn add_companion(case: &Case) -> Option<Ruling> {
    case.causes().next()?;
    let companions = enclosing_switches(case)
        .into_iter()
        .chain(dependencies(case))
        .chain(marked_switches(case))
        .chain(commands(case))
        .chain(security_switches(case))
        .chain(twins(case));
    let mut mending = companions.filter(|(_, scenario)| {
        let (scenario, other) = case.settle(scenario.clone());
        case.is_mended_by(&scenario, &other)
    });
    let (path, _) = mending.next()?;
    Some(Ruling::note(format!("it is gone once `{path}` is set to match")))
}

/// Who declines an object that the chart would make answers for what then stands in for it.
pub fn declines_object(case: &Case) -> Option<Ruling> {
    let is_wiring =
        case.finding().rule.family == Family::Wiring && case.observation.claim == Claim::Value;
    let mut off = case.causes().filter(|it| is_wiring && *it.value == false);
    let cause = off.find(|it| Words::of(last_name(it.path)).has(&VOCABULARY.making))?;
    Some(Ruling::note(format!("with `{}=false`, the user brings what is needed", cause.path)))
}

/// The switches that are off, of the blocks in which the causes stand.
fn enclosing_switches(case: &Case) -> Vec<(KeyPath, Scenario)> {
    let mut paths: Vec<KeyPath> = Vec::new();
    for cause in
        case.causes().filter(|it| *it.value != false && case.observation.claim != Claim::Code)
    {
        for block in (1..cause.path.0.len()).map(|length| &cause.path.0[..length]) {
            let entries =
                case.inventor().hints.default_at(block).into_iter().flat_map(|it| it.entries());
            let off = entries.filter(|(_, value)| value.as_bool() == Some(false));
            let off = off.map(|(name, _)| KeyPath([block, &[Key::Name(name.to_owned())]].concat()));
            paths.extend(off.filter(|it| is_switch(it) && case.scenario.holder(it).is_none()));
        }
    }
    let mut all = case.scenario.clone();
    paths.iter().for_each(|path| all = all.clone().with(Knob::Value(path.clone()), true));
    paths.into_iter().next().map(|first| (first, all)).into_iter().collect()
}

/// A template that uses a subchart's helpers or values is for those who turn that on.
fn dependencies(case: &Case) -> Vec<(KeyPath, Scenario)> {
    let conditions = case.inventor().hints.conditions.iter();
    let off = conditions.filter(|it| !it.is_on && case.scenario.holder(&it.path).is_none());
    let off = off.filter(|_| matches!(case.observation.claim, Claim::Code | Claim::Action));
    off.take(MAX_DEPENDENCIES).map(|it| (it.path.clone(), case.with(&it.path, true))).collect()
}

/// The booleans of values.yaml that the refused text is made of, flipped.
fn marked_switches(case: &Case) -> Vec<(KeyPath, Scenario)> {
    let grounds = &case.observation.grounds;
    let is_about_value = matches!(case.observation.claim, Claim::Value | Claim::Clash { .. });
    let uses = grounds.marked.iter().chain(&grounds.evidence);
    let uses = uses.filter(|_| {
        is_about_value && case.finding().rule.family == Family::Api && !grounds.is_printed_twice()
    });
    uses.filter_map(|it| Some((it.path.clone(), case.with(&it.path, !it.default_switch?))))
        .take(2)
        // Else the fault would only count as the flipped value's own.
        .filter(|(_, flipped)| !case.evaluate(flipped).shows(case.finding()))
        .collect()
}

/// Who gives a container's arguments may give its command too, where the chart takes one.
fn commands(case: &Case) -> Vec<(KeyPath, Scenario)> {
    let beside = |cause: Cause| {
        let [holder @ .., Key::Name(name)] = &cause.path.0[..] else { return None };
        let name = match name.strip_suffix("Args") {
            Some(start) => format!("{start}Command"),
            None => (name == "args").then(|| "command".to_owned())?,
        };
        let path = KeyPath([holder, &[Key::Name(name)]].concat());
        case.inventor().hints.default_at(&path.0)?;
        Some((path.clone(), case.with(&path, vec!["/bin/run"])))
    };
    case.causes()
        .filter(|_| case.finding().rule.family == Family::Wiring)
        .filter_map(beside)
        .collect()
}

/// Who turns on a container's security context turns on that of its pod too.
fn security_switches(case: &Case) -> Vec<(KeyPath, Scenario)> {
    let is_context = |name: &str| Words::of(name).has(&VOCABULARY.security);
    let beside = |cause: Cause| {
        let [holder @ .., Key::Name(block), switch] = &cause.path.0[..] else { return None };
        let holder = Some(holder).filter(|_| is_context(block) && *cause.value == true)?;
        let hints = &case.inventor().hints;
        let names = hints.default_at(holder)?.entries().map(|(name, _)| name);
        let mut paths = names
            .filter(|name| name != block && is_context(name))
            .map(|name| KeyPath([holder, &[Key::Name(name.to_owned()), switch.clone()]].concat()));
        let path =
            paths.find(|it| hints.default_at(&it.0).and_then(Node::as_bool) == Some(false))?;
        Some((path.clone(), case.with(&path, true)))
    };
    case.causes()
        .filter(|_| case.finding().rule.family == Family::Security)
        .filter_map(beside)
        .collect()
}

/// The defaults that must agree with a value that was changed, set to it.
fn twins(case: &Case) -> Vec<(KeyPath, Scenario)> {
    let grounds = &case.observation.grounds;
    let is_text = |it: &Cause| {
        !it.value.is_boolean() && !is_collection(it.value) && it.provenance != Provenance::Offered
    };
    let defaults = grounds.marked.iter().filter(|it| case.scenario.holder(&it.path).is_none());
    let defaults =
        defaults.filter(|_| case.finding().rule.family == Family::Wiring && !grounds.is_built);
    defaults
        .take(2)
        .flat_map(|used| {
            case.causes()
                .filter(is_text)
                .map(|it| (used.path.clone(), case.with(&used.path, it.value.clone())))
        })
        .collect()
}
