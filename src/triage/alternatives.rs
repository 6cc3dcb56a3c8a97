//! Does the fault need two switches that were never meant together?

use std::sync::Arc;

use helm::{Key, KeyPath};
use serde_json::Value as Json;

use super::Ruling;
use super::case::{Case, Cause};
use crate::evaluate::{Evaluation, Knob, Observation, Scenario};
use crate::knowledge::words::{VOCABULARY, Words};
use crate::rules::{Claim, ObjectName};

const MAX_CLASHES: usize = 4;
const MAX_SWITCHES: usize = 8;

/// The values without one switch, under which the fault is gone.
struct Without {
    path: KeyPath,
    is_cause: bool,
    evaluation: Arc<Evaluation>,
}

pub fn take_one(case: &Case) -> Option<Ruling> {
    case.causes().next().filter(|_| case.observation.claim != Claim::Code)?;
    let is_rivalry = |it: &&Observation| it.claim == Claim::Clash { are_rivals: true };
    let own = std::iter::once(&*case.observation);
    let others = case.evaluation.beyond(case.triage.explorer.given);
    let clashes: Vec<&Observation> =
        own.chain(others).filter(is_rivalry).take(MAX_CLASHES).collect();
    let replacement = case.causes().find(|cause| is_replacement(case, cause));
    if clashes.is_empty() && replacement.is_none() {
        return None;
    }
    if let Some(ruling) = rival_items(case) {
        return Some(ruling);
    }
    let options = options(case, &clashes);
    let rivals = clashes.iter().find_map(|clash| rivals(case, clash, &options));
    let replaced = || {
        let cause = replacement?;
        Some((cause.path, &options.iter().find(|it| is_replaced(case, cause, it))?.path))
    };
    let (one, other) = rivals.or_else(replaced)?;
    Some(Ruling::note(format!(
        "`{one}` and `{other}` are alternatives, and each works alone; a `fail` would say so"
    )))
}

/// One line of a loop answers for two items of a default list, of which the second was turned on.
fn rival_items(case: &Case) -> Option<Ruling> {
    let Observation { claim, grounds, .. } = &*case.observation;
    let is_default_list = |it: &Cause| {
        case.inventor().hints.default_at(&it.path.0).is_some_and(|it| it.is_list() && it.len() > 1)
    };
    let list = case.causes().find(is_default_list)?;
    (*claim == Claim::Clash { are_rivals: true } && grounds.way == grounds.other_way)
        .then(|| Ruling::note(format!("the items of `{}` are alternatives here", list.path)))
}

/// Each switch whose absence mends it: the causes, the dependencies, and the guards around it.
fn options(case: &Case, clashes: &[&Observation]) -> Vec<Without> {
    let ways = clashes.iter().map(|it| &it.grounds).chain([&case.observation.grounds]);
    let lines: Vec<_> = ways.flat_map(|it| it.way.iter().chain(&it.other_way)).cloned().collect();
    let closings =
        case.inspect(&case.scenario, |it| case.inventor().closings(it, &case.scenario, &lines));
    let dependencies = case.inventor().hints.conditions.iter().filter(|it| it.is_on);
    let dependencies = dependencies.map(|it| case.with(&it.path, false));
    let switched = |scenario: Scenario| match scenario.changes_from(&case.scenario).pop()? {
        (Knob::Value(path), _) if case.scenario.holder(&path).is_none() => {
            Some((path, false, scenario))
        }
        _ => None,
    };
    let defaults = dependencies.take(MAX_SWITCHES).chain(closings.into_iter().take(MAX_SWITCHES));
    let causes = case.causes().map(|cause| (cause.path.clone(), true, case.without(cause)));
    let fields = case.causes().flat_map(|cause| without_each_field(case, cause));
    let all = causes.chain(defaults.filter_map(switched)).chain(fields);
    all.filter_map(|(path, is_cause, scenario)| {
        let evaluation = case.settle(scenario).1;
        let works = !evaluation.is_refused
            && !evaluation.shows(case.finding())
            && !evaluation.beyond(&case.evaluation).any(|it| it.claim.stops_helm());
        works.then_some(Without { path, is_cause, evaluation })
    })
    .collect()
}

/// The explorer gives an item each field that a template asks for, also those that exclude others.
fn without_each_field(case: &Case, cause: Cause) -> Vec<(KeyPath, bool, Scenario)> {
    let fields = cause.value[0].as_object().into_iter().flatten().take(MAX_SWITCHES);
    let without = |(name, _): (&String, _)| {
        let mut items = cause.value.clone();
        for item in items.as_array_mut().into_iter().flatten().filter_map(Json::as_object_mut) {
            item.shift_remove(name);
        }
        let mut scenario = case.scenario.clone();
        scenario.set(cause.knob.clone(), items, cause.provenance);
        let path = [&cause.path.0[..], &[Key::Index(0), Key::Name(name.clone())]].concat();
        (KeyPath(path), true, scenario)
    };
    fields.map(without).collect()
}

/// Two switches, of which each alone writes one side of a clash.
fn rivals<'o>(
    case: &Case,
    clash: &Observation,
    options: &'o [Without],
) -> Option<(&'o KeyPath, &'o KeyPath)> {
    let keeping = |way| {
        options.iter().filter(move |it| {
            !it.evaluation.shows(&clash.finding) && case.is_rendered(way, &it.evaluation)
        })
    };
    keeping(&clash.grounds.way).find_map(|one| {
        let is_rival =
            |other: &&Without| other.path != one.path && (one.is_cause || other.is_cause);
        Some((&one.path, &keeping(&clash.grounds.other_way).find(is_rival)?.path))
    })
}

/// Whether a value turns on a dependency, or names a service that runs elsewhere.
fn is_replacement(case: &Case, cause: &Cause) -> bool {
    let is_dependency = || case.inventor().hints.conditions.iter().any(|it| it.path == *cause.path);
    *cause.value != false
        && (is_dependency() || Words::of(&cause.path.to_string()).has(&VOCABULARY.outside))
}

/// Whether a switch takes away a bundled component, which a replacement makes needless.
fn is_replaced(case: &Case, replacement: Cause, option: &Without) -> bool {
    let is_its_namesake = || match &option.path.0[..] {
        [.., Key::Name(component), _] => {
            Words::of(&replacement.path.to_string()).has(&[Words::of(component).into_phrase()])
        }
        _ => false,
    };
    let is_in_dependency =
        || !case.triage.explorer.evaluator.renderer.chart.owns(&case.finding().span);
    let is_dependency = case.inventor().hints.conditions.iter().any(|it| it.path == option.path);
    option.path != *replacement.path
        && (is_dependency
            || case.evaluation.objects_beyond(&option.evaluation).any(ObjectName::is_workload))
        && (case.is_reached_by(&option.evaluation) || is_its_namesake() || is_in_dependency())
}
