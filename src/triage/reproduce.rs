//! The flags with which `helm template` shows a finding.

use kube::Minors;
use value::{Cause, Value};

use crate::diagnostic::Finding;
use crate::evaluate::{ChartEvaluator, Knob, Question, Scenario, View};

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

/// The flags of a scenario, with the APIs that `helm template` must be told of to show a finding.
pub fn flags_for_helm(
    evaluator: &ChartEvaluator,
    scenario: &Scenario,
    finding: &Finding,
) -> Option<Vec<String>> {
    let target = super::target_of(finding, evaluator.targets.minors)?;
    let shows = |scenario: &Scenario| {
        evaluator
            .evaluate(Question { view: View::Claimed, ..Question::new(scenario, target) })
            .shows(finding)
    };
    if shows(scenario) {
        return Some(scenario.flags());
    }
    let served = served_apis(evaluator, scenario, target.newest()?);
    let all =
        served.iter().fold(scenario.clone(), |scenario, api| scenario.with(api.clone(), true));
    shows(&all).then(|| shrink(all, &served, &mut |smaller| shows(smaller)).flags())
}

/// What the chart asks for and the target serves, but `helm template` does not claim.
fn served_apis(evaluator: &ChartEvaluator, scenario: &Scenario, minor: u8) -> Vec<Knob> {
    let mut names = evaluator.inspect(Question::new(scenario, Minors::only(minor)), |render| {
        let mut names = Vec::new();
        let guards = render.decisions.iter().map(|decision| decision.value);
        let outputs = render.files.iter().filter_map(|file| file.output);
        guards.chain(outputs).for_each(|value| asked_apis(value, 0, &mut names));
        names
    });
    names.sort();
    names.dedup();
    let [served, claimed] =
        [View::Served, View::Claimed].map(|view| evaluator.capabilities(minor, view));
    names.into_iter().filter(|name| served.has(name) && !claimed.has(name)).map(Knob::Api).collect()
}
