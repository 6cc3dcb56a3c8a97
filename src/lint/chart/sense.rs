//! Whether a sensible user would give a scenario as it is, and so meet its fault.

use std::cell::LazyCell;

use helm::{Key, KeyPath};
use kube::Minors;

use super::cases::Cases;
use super::checker::{Checker, View};
use super::verdict::Suspect;
use crate::explore::{Knob, Scenario, companions, is_switch};

pub struct Judge<'j> {
    pub checker: &'j Checker<'j>,
    pub cases: &'j Cases,
    /// A target on which the fault shows.
    pub minor: Minors,
}

impl Judge<'_> {
    /// `scenario` has only the flags that the fault needs.
    pub fn is_sensible(&self, scenario: &Scenario, suspect: &Suspect) -> bool {
        !(scenario.mentions(suspect.excused_by)
            || contradicts_itself(scenario)
            || declines_secret(scenario, suspect)
            || self.awaits_values(scenario, suspect)
            || self.removes_its_subject(scenario, suspect)
            || self.comes_with_upgrade(scenario, suspect)
            || self.lacks_companion(scenario, suspect))
    }

    /// Whether the chart creates what a finding misses, as soon as the user also fills in a blank.
    fn awaits_values(&self, scenario: &Scenario, suspect: &Suspect) -> bool {
        let absent =
            suspect.absent.as_ref().filter(|_| suspect.finding.rule.name == "missing-reference");
        let Some(creators) = absent.and_then(|absent| self.cases.creators.get(&absent.object.1))
        else {
            return false;
        };
        let adds_data = |fuller: &Scenario| {
            fuller
                .iter()
                .any(|(knob, value, _)| scenario.get(knob).is_none() && !value.is_boolean())
        };
        let only_adds_data = |fuller: &Scenario| {
            scenario.iter().all(|(knob, value, _)| fuller.get(knob) == Some(value))
                && fuller.iter().all(|(knob, value, _)| {
                    scenario.get(knob).is_some()
                        || (matches!(knob, Knob::Value(_)) && !value.is_boolean())
                })
        };
        creators.iter().any(|fuller| adds_data(fuller) && only_adds_data(fuller))
            || (!scenario.mentions(&["existing", "override"]) && creators.iter().all(adds_data))
    }

    /// Whether one flag asks for an Ingress or an autoscaler, and another takes away what it is for.
    /// One that renames that, or changes its kind, leaves a real fault.
    fn removes_its_subject(&self, scenario: &Scenario, suspect: &Suspect) -> bool {
        let Some(absent) = suspect.absent.as_ref().filter(|absent| absent.is_for_add_on) else {
            return false;
        };
        let objects = |scenario: &Scenario| self.checker.objects_of(scenario, self.minor);
        let after = LazyCell::new(|| objects(scenario));
        let (kind, name) = &absent.object;
        let only_removes = |knob: &Knob| {
            let before = objects(&scenario.without(std::slice::from_ref(knob)));
            let is_stand_in = |it: &(String, String)| {
                let is_other_workload = it.1 == *name && kind != "Service";
                (it.0 == *kind || is_other_workload) && !before.contains(it)
            };
            before.contains(&absent.object) && !after.iter().any(is_stand_in)
        };
        scenario.len() > 1 && scenario.iter().any(|(knob, ..)| only_removes(knob))
    }

    /// A chart that must look at the cluster first creates some objects in a second step.
    fn comes_with_upgrade(&self, scenario: &Scenario, suspect: &Suspect) -> bool {
        suspect.absent.as_ref().is_some_and(|absent| {
            let upgrade = scenario.clone().with(Knob::Upgrade, true);
            self.checker.objects_of(&upgrade, self.minor).contains(&absent.object)
        })
    }

    /// Whether the fault is gone with one more flag that a user would give too.
    fn lacks_companion(&self, scenario: &Scenario, suspect: &Suspect) -> bool {
        let mut fuller = companions(&self.checker.renderer.chart, scenario);
        let served = suspect.absent.as_ref().filter(|absent| absent.is_for_add_on);
        if let Some(creator) = served.and_then(|absent| self.cases.created.get(&absent.object)) {
            fuller.extend(service_switches(creator).map(|knob| scenario.clone().with(knob, true)));
        }
        fuller.iter().any(|fuller| {
            let verdict = self.checker.recall(fuller, self.minor, View::Served);
            let is_whole = !verdict.is_refused && verdict.broken + verdict.faults == 0;
            is_whole && !verdict.shows(&suspect.finding)
        })
    }
}

/// The flags such as `metricsService.enabled`, which whoever asks for a route to it gives too.
fn service_switches(creator: &Scenario) -> impl Iterator<Item = Knob> {
    let is_its_switch = |path: &KeyPath| match &path.0[..] {
        [.., Key::Name(owner), _] => owner.to_lowercase().ends_with("service"),
        _ => false,
    };
    creator.iter().filter_map(move |(knob, value, _)| match knob {
        Knob::Value(path) if *value == true && is_its_switch(path) => Some(knob.clone()),
        _ => None,
    })
}

/// Whether it turns a component off and configures it too.
fn contradicts_itself(scenario: &Scenario) -> bool {
    scenario.settings().any(|(switch, value)| match switch.split_last() {
        Some((Key::Name(name), component)) if name == "enabled" && *value == false => {
            let is_inside = |other: &[Key]| other != switch && other.starts_with(component);
            !component.is_empty() && scenario.settings().any(|(other, _)| is_inside(other))
        }
        _ => false,
    })
}

/// Whether it misses a Secret after a switch such as `useSecret` or `enableAdmin` was turned off.
fn declines_secret(scenario: &Scenario, suspect: &Suspect) -> bool {
    matches!(suspect.finding.rule.name, "missing-reference" | "missing-secret-mount")
        && scenario.settings().any(|(path, value)| {
            *value == false && matches!(path.last(), Some(Key::Name(name)) if is_switch(name))
        })
}
