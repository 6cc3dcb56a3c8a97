//! Other values supply what is lacking. Does a user who leaves them as they are mean its absence?

use helm::{Key, KeyPath};
use serde_json::Value as Json;

use super::case::{Case, Cause};
use super::{Ruling, blanks};
use crate::evaluate::{Evaluation, Knob, Provenance, Scenario, is_invented_name};
use crate::explore::{is_collection, last_name};
use crate::knowledge::words::{VOCABULARY, Words};
use crate::rules::{Harm, Lack, ObjectName};

/// A value under which the lack shows, and whose change supplies what is lacking.
pub struct Switch<'s> {
    pub path: &'s KeyPath,
    /// As it stands while the lack shows. Null where that is not known.
    pub value: Json,
    /// A flag of the scenario set it so.
    pub is_cause: bool,
}

pub fn weigh_opening(
    case: &Case,
    lack: &Lack,
    opened: &Scenario,
    other: &Evaluation,
) -> Option<Ruling> {
    let changes = opened.iter().filter(|(knob, value, _)| case.scenario.get(knob) != Some(value));
    let (mut switches, mut blanks) = (Vec::new(), Vec::new());
    for (knob, value, provenance) in changes {
        let Knob::Value(path) = knob else { continue };
        let default =
            case.inventor().hints.default_at(&path.0).map_or(Json::Null, |it| it.to_json());
        match value {
            Json::Bool(on) => switches.push(Switch { path, value: (!on).into(), is_cause: false }),
            _ if provenance >= Provenance::Offered
                && !is_collection(value)
                && !default.is_null()
                && default != "" =>
            {
                switches.push(Switch { path, value: default, is_cause: false })
            }
            _ => blanks.push(path),
        }
    }
    if !switches.is_empty() || blanks.is_empty() {
        let on_api =
            || Ruling::note("it is created on a cluster that serves other APIs, or at an upgrade");
        let mut rulings = switches.iter().filter_map(|switch| weigh(case, lack, switch, other));
        return rulings.next().or_else(|| switches.is_empty().then(on_api));
    }
    // A list that the user wrote is complete: no blank elsewhere excuses that a part of it is lost.
    let is_users_own =
        case.observation.grounds.marked.iter().any(|it| case.scenario.holder(&it.path).is_some());
    let is_offered = |path: &&KeyPath| {
        blanks::is_offered(case, path)
            || case.scenario.holder(path).is_some()
            || blanks::is_in_empty_map(case, path)
    };
    (!is_users_own
        && !case.is_deployment()
        && !has_stand_in(case, lack, other)
        && (lack.harm.is_refused() || blanks.iter().all(is_offered)))
    .then(|| blanks::left_blank(blanks[0]))
}

/// Whether the chart creates, in place of the missing object, one that is nearly the same. Nothing
/// scales a DaemonSet, so it stands in for no other workload.
pub fn has_stand_in(case: &Case, lack: &Lack, supplied: &Evaluation) -> bool {
    let is_alike = |own: &ObjectName, missing: &ObjectName| {
        own.kind == missing.kind
            || (own.is_workload()
                && missing.is_workload()
                && own.name == missing.name
                && own.kind != "DaemonSet")
    };
    let mut own = case.evaluation.objects_beyond(supplied);
    match &lack.object {
        Some(missing) => own.any(|own| is_alike(own, missing)),
        None => {
            own.any(|own| supplied.objects_beyond(&case.evaluation).any(|it| is_alike(own, it)))
        }
    }
}

/// Whether the absence is what a user means who leaves a switch as it is.
pub fn weigh(case: &Case, lack: &Lack, switch: &Switch, supplied: &Evaluation) -> Option<Ruling> {
    // A route must follow its target to a new name or kind, but not into another architecture.
    let is_renamed = || {
        let mut own = case.evaluation.objects_beyond(supplied);
        let is_name = switch.is_cause
            && switch.value.is_string()
            && case
                .inventor()
                .hints
                .default_at(&switch.path.0)
                .is_none_or(|it| it.text().is_empty());
        is_name
            || switch.value.as_str().is_some_and(is_invented_name)
            || lack.object.as_ref().is_some_and(|missing| own.any(|it| it.name == missing.name))
    };
    if let Some(declined) = case.causes().find(|it| is_other_choice(it, switch)) {
        let (off, on) = (declined.path, switch.path);
        return Some(Ruling::note(format!("who turns `{off}` off turns `{on}` on in its place")));
    }
    let follows = lack.harm != Harm::LeadsNowhere || is_renamed();
    if lack.harm.is_refused() || (follows && has_stand_in(case, lack, supplied)) {
        return None;
    }
    let path = switch.path;
    let is_component = lack.object.is_some()
        && supplied.objects_beyond(&case.evaluation).any(ObjectName::is_workload);
    let is_companion = lack.object.is_some()
        && !switch.is_cause
        && case.causes().any(|cause| {
            are_siblings(cause.path, path) || (*cause.value == true && switch.value == false)
        });
    let is_bundled = switch.value == true
        && !switch.is_cause
        && case.causes().next().is_some()
        && case.inventor().hints.conditions.iter().any(|it| it.path == *path);
    if let Some(ruling) = hands_over(switch, lack) {
        Some(ruling)
    } else if is_bundled {
        Some(Ruling::note(format!("these values are for those who turn `{path}` off")))
    } else if lack.harm == Harm::LeadsNowhere {
        Some(Ruling::note(format!(
            "another value of `{path}` supplies it, so it is unused or the user's to bring"
        )))
    } else if is_component {
        Some(Ruling::note(format!(
            "`{path}` turns off the component that it belongs to, which the user then brings"
        )))
    } else {
        is_companion.then(|| Ruling::note(format!("it is there once `{path}` is set too")))
    }
}

/// Whether a switch that is off stands beside one that was turned off, in a block of the same form.
fn is_other_choice(declined: &Cause, other: &Switch) -> bool {
    let ([outer @ .., block, switch], [its_outer @ .., its_block, its_switch]) =
        (&declined.path.0[..], &other.path.0[..])
    else {
        return false;
    };
    *declined.value == false
        && other.value == false
        && !other.is_cause
        && !outer.is_empty()
        && (outer, switch) == (its_outer, its_switch)
        && block != its_block
}

/// Whether one key stands in the map that holds the other, below the top.
fn are_siblings(one: &KeyPath, other: &KeyPath) -> bool {
    let is_in_map_of = |inner: &KeyPath, outer: &KeyPath| {
        outer.0.split_last().is_some_and(|(_, map)| !map.is_empty() && inner.0.starts_with(map))
    };
    is_in_map_of(one, other) || is_in_map_of(other, one)
}

/// Only a key's name can say that the user brings what it takes away.
pub fn hands_over(switch: &Switch, lack: &Lack) -> Option<Ruling> {
    let last = Words::of(last_name(switch.path));
    let subject = match &switch.path.0[..] {
        [.., Key::Name(block), Key::Name(name)] => Words::of(&format!("{block}.{name}")),
        _ => Words::of(last_name(switch.path)),
    };
    let names_kind =
        || lack.object.as_ref().is_some_and(|it| subject.has(&VOCABULARY.for_kind(&it.kind)));
    let says_so = match &switch.value {
        Json::Bool(false) => {
            last.has(&VOCABULARY.making) || subject.has(&VOCABULARY.making) || names_kind()
        }
        Json::Bool(true) => {
            subject.has(&VOCABULARY.bringing)
                || (last.has(&["disable", "disabled"]) && names_kind())
        }
        Json::String(word) if !is_invented_name(word) => Words::of(word).has(&VOCABULARY.bringing),
        _ => false,
    };
    says_so.then(|| {
        Ruling::note(format!("with `{}={}`, the user brings it", switch.path, plain(&switch.value)))
    })
}

fn plain(value: &Json) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}
