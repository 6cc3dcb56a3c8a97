//! A loop that names its keys may be meant for a map. Over a made-up list, they are 0 and 1.

use std::cmp::Reverse;

use helm::{KeyPath, Render, blame};
use serde_json::Value as Json;
use template::ast::Keyword;

use super::Ruling;
use super::case::Case;
use crate::evaluate::{Knob, Provenance};
use crate::explore::is_collection;
use crate::rules::Claim;

pub fn try_maps(case: &Case) -> Option<Ruling> {
    if case.observation.claim == Claim::Code || !case.values().any(|it| is_collection(it.value)) {
        return None;
    }
    let mut lists = case.inspect(&case.scenario, keyed_lists);
    lists.retain(|path| {
        case.scenario.holder(path).is_some_and(|(.., it)| it < Provenance::Offered)
            && !case.inventor().hints.default_at(&path.0).is_some_and(|it| it.is_list())
    });
    // The inner ones come first, as their paths lead through the outer ones.
    lists.sort_by_cached_key(|path| (Reverse(path.0.len()), path.to_string()));
    lists.dedup();
    let (outermost, mut scenario) = (lists.last()?, case.scenario.clone());
    for path in &lists {
        let Some(items) = scenario.value_at(path).and_then(Json::as_array) else { continue };
        let names = (1..).map(|number| format!("my-key-{number}"));
        let map = names.zip(items.iter().cloned()).collect();
        scenario.set(Knob::Value(path.clone()), map, Provenance::Guessed);
    }
    let (scenario, other) = case.settle(scenario);
    case.is_mended_by(&scenario, &other)
        .then(|| Ruling::Drop(format!("it is gone when `{outermost}` is a map")))
}

/// The lists of the values that a `range $key, $item` runs through.
fn keyed_lists(render: &Render) -> Vec<KeyPath> {
    let loops = render.decisions.iter().filter(|it| {
        it.control.keyword == Keyword::Range
            && it.control.condition.variables.len() == 2
            && it.value.as_list().is_some()
    });
    loops.filter_map(|it| Some(blame::setting_of(it.value)?.steps().into())).collect()
}
