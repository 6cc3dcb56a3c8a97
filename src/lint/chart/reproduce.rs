//! The flags with which `helm template` shows a finding.

use kube::Minors;
use value::{Cause, Value};

use super::checker::{Checker, View};
use crate::diagnostic::Finding;
use crate::explore::{Knob, Scenario};

/// The fewest of `knobs` that `is_enough` needs: each that is left was tried without.
pub fn shrink(
    mut scenario: Scenario,
    knobs: &[Knob],
    is_enough: &mut dyn FnMut(&Scenario) -> bool,
) -> Scenario {
    let mut pending = vec![knobs];
    while let Some(group) = pending.pop() {
        let smaller = scenario.without(group);
        // To take away all at once is known not to work.
        if (group.len() < knobs.len() || knobs.len() == 1) && is_enough(&smaller) {
            scenario = smaller;
        } else if group.len() > 4 {
            pending.extend(group.chunks(group.len().div_ceil(2)));
        } else if group.len() > 1 {
            pending.extend(group.chunks(1));
        }
    }
    scenario
}

/// The APIs that a value was made by asking for.
fn asked_apis(value: Value, depth: usize, names: &mut Vec<String>) {
    match value
        .origin
        .filter(|origin| origin.marks.has(value::Marks::VERSION) && depth < 20)
        .map(|origin| &origin.cause)
    {
        Some(Cause::Call { name: "Has", arguments: [_, name], .. }) => {
            names.extend(name.as_str().map(str::to_owned))
        }
        Some(Cause::Call { arguments, .. }) => {
            arguments.iter().for_each(|&argument| asked_apis(argument, depth + 1, names))
        }
        Some(Cause::Output { pieces, .. }) => pieces
            .iter()
            .filter_map(|piece| piece.value)
            .for_each(|&value| asked_apis(value, depth + 1, names)),
        _ => {}
    }
}

/// Cuts the findings of a scenario down to the targets, and gives each its flags.
pub fn finish(
    checker: &Checker,
    scenario: &Scenario,
    findings: Vec<Finding>,
    depends_on_apis: bool,
) -> Vec<Finding> {
    let targets = checker.targets.minors;
    let claimed = |scenario: &Scenario, minor: u8, finding: &Finding| {
        checker.recall(scenario, Minors::only(minor), View::Claimed).shows(finding)
    };
    let mut finished = Vec::new();
    for mut finding in findings {
        (finding.k8s, finding.fails_on) = (finding.k8s & targets, finding.fails_on & targets);
        let Some(minor) = finding.k8s.newest() else { continue };
        finding.reproduce = if !depends_on_apis
            || finding.severity == crate::diagnostic::Severity::Note
            || claimed(scenario, minor, &finding)
        {
            Some(scenario.flags())
        } else {
            let served = served_apis(checker, scenario, minor);
            let all = served
                .iter()
                .fold(scenario.clone(), |scenario, api| scenario.with(api.clone(), true));
            claimed(&all, minor, &finding).then(|| {
                shrink(all, &served, &mut |smaller| claimed(smaller, minor, &finding)).flags()
            })
        };
        finished.push(finding);
    }
    finished
}

/// What the chart asks for and the target serves, but `helm template` does not claim.
fn served_apis(checker: &Checker, scenario: &Scenario, minor: u8) -> Vec<Knob> {
    let mut names = Vec::new();
    checker.check(scenario, Minors::only(minor), Minors::NONE, View::Served, &mut |render| {
        render
            .decisions
            .iter()
            .map(|decision| decision.value)
            .chain(render.files.iter().filter_map(|file| file.output))
            .for_each(|value| asked_apis(value, 0, &mut names));
        false
    });
    names.sort();
    names.dedup();
    let [served, claimed] =
        [View::Served, View::Claimed].map(|view| checker.capabilities(minor, view));
    names.into_iter().filter(|name| served.has(name) && !claimed.has(name)).map(Knob::Api).collect()
}
