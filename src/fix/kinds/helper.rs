//! A helper that is called by another name than it has.

use std::cmp::Reverse;

use helm::Chart;

use super::{Context, word};
use crate::fix::script::Script;
use crate::fix::{Edit, Fix};
use crate::rules::Slip;

pub fn rename(cx: &Context) -> Vec<Fix> {
    let (span, name) = (&cx.finding().span, &*cx.finding().topic);
    let (Some(chart), Some(script)) = (cx.chart_of(span), cx.script(span)) else {
        return Vec::new();
    };
    let defines = &script.template.defines;
    if let Some(define) = defines.iter().find(|it| it.extent.start as usize == span.range.start) {
        let edits = word::edits(span, &String::from_utf8_lossy(&define.name), name);
        return vec![Fix::new(format!("Name the helper `{name}`"), true, edits)];
    }
    let Some((meant, is_sure)) = meant(cx, chart, name) else { return Vec::new() };
    let mut edits = Vec::new();
    for script in chart.templates.iter().map(Script::of) {
        let calls = script.actions.iter().flat_map(|action| script.calls(action));
        let calls = calls.filter(|call| call.name == name);
        edits.extend(calls.map(|call| Edit::replace(script.file, call.name_range, &meant)));
    }
    vec![Fix::new(format!("Call `{meant}`"), is_sure, edits)]
}

fn names_in(chart: &Chart) -> impl Iterator<Item = &str> {
    let defines = chart.templates.iter().flat_map(|template| &template.parsed().defines);
    defines.filter_map(|define| std::str::from_utf8(&define.name).ok())
}

/// A near name, or the same one under another prefix. A subchart's helpers are for its own values.
fn meant(cx: &Context, chart: &Chart, name: &str) -> Option<(String, bool)> {
    let libraries = cx.stage.chart()?.all().into_iter().filter(|it| it.metadata.is_library());
    let mut names: Vec<&str> = names_in(chart).chain(libraries.flat_map(names_in)).collect();
    names.sort_unstable();
    names.dedup();
    let prefixed = format!("{}.{name}", chart.metadata.name);
    if names.contains(&&*prefixed) {
        return Some((prefixed, true));
    }
    let near = Slip::among(name, names.iter().copied());
    if let Some(Slip { meant, is_sure: true, .. }) = near {
        return Some((meant, true));
    }
    let rank = |other: &str| {
        let parts = other.rsplit('.').zip(name.rsplit('.'));
        let shared = parts.take_while(|(theirs, ours)| theirs == ours).count();
        (Reverse(shared), other.split('.').count())
    };
    names.retain(|other| rank(other).0.0 > 0);
    names.sort_by_key(|other| rank(other));
    match names[..] {
        [best, second, ..] if rank(best) == rank(second) => near.map(|it| (it.meant, false)),
        [best, ..] => Some((best.to_owned(), false)),
        [] => near.map(|it| (it.meant, false)),
    }
}
