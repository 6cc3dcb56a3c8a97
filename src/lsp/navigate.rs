//! Go to definition, and find references.

use std::collections::BTreeSet;

use lsp_types::Location;
use source::{Span, normalize};

use super::charts::ChartUse;
use super::documents::{Cursor, identity};
use super::index::{Index, Occurrence, Role, Symbol};
use super::requests::Context;

pub fn symbols<'i>(occurrences: &[&'i Occurrence]) -> Vec<&'i Symbol> {
    occurrences.iter().map(|it| &it.symbol).collect()
}

/// Where the symbols are defined, the winning place first. A subchart's key may have no default.
pub fn definitions<'i>(index: &'i Index, symbols: &[&Symbol]) -> Vec<&'i Occurrence> {
    let mut found = index.of_any(symbols);
    let has_default = found.iter().any(|it| it.role == Role::Definition);
    found.retain(|it| it.role == if has_default { Role::Definition } else { Role::Subchart });
    let mut known = BTreeSet::new();
    found.retain(|it| known.insert(&it.span));
    found
}

pub fn definition(cx: &Context, cursor: &Cursor) -> Option<Vec<Location>> {
    let (_, index) = Index::around(cx, cursor)?;
    let here = index.at(&cursor.span());
    let mut found = definitions(&index, &symbols(&here));
    if found.len() > 1 {
        found.retain(|it| it.span != here[0].span);
    }
    // A key that has no default belongs under the nearest one that has.
    if let Some(Symbol::Value(path)) =
        here.first().map(|it| &it.symbol).filter(|_| found.is_empty())
    {
        let mut holders = (1..path.len())
            .rev()
            .map(|depth| definitions(&index, &[&Symbol::Value(path[..depth].into())]));
        found = holders.find(|it| !it.is_empty())?;
    }
    Some(locations(cx, found.into_iter().map(|it| &it.span))).filter(|it| !it.is_empty())
}

/// Each chart in which the name at the cursor may occur, with a place of that name in it. A
/// library's helper, or a subchart's value, also occurs in the repository's charts that use it.
pub fn reach(cx: &Context, cursor: &Cursor) -> Vec<(ChartUse, Index, Span)> {
    let Some((chart, index)) = Index::around(cx, cursor) else { return Vec::new() };
    let here = index.at(&cursor.span());
    let Some(place) = here.first().map(|it| it.span.clone()) else { return Vec::new() };
    let defined = definitions(&index, &symbols(&here)).last().map(|it| it.span.clone());
    let mut all = vec![(chart, index, place)];
    let Some(defined) = defined.filter(|it| cx.documents.location(it).is_some()) else {
        return all;
    };
    for chart in
        ChartUse::all(&normalize(defined.file.path.as_ref()), &cx.documents.files, cx.arguments)
    {
        if all.iter().all(|(known, ..)| known.path != chart.path) {
            let index = Index::of(&chart).filter(|index| !index.at(&defined).is_empty());
            all.extend(index.map(|index| (chart, index, defined.clone())));
        }
    }
    all
}

pub fn references(cx: &Context, cursor: &Cursor, with_definitions: bool) -> Option<Vec<Location>> {
    let charts = reach(cx, cursor);
    let found =
        charts.iter().flat_map(|(_, index, place)| index.of_any(&symbols(&index.at(place))));
    let is_wanted = |it: &&Occurrence| match (it.role, &it.symbol) {
        (Role::Read, _) | (Role::Alternative, Symbol::Value(_)) => true,
        _ => with_definitions,
    };
    let spans: BTreeSet<&Span> = found.filter(is_wanted).map(|it| &it.span).collect();
    (!charts.is_empty()).then(|| locations(cx, spans))
}

fn locations<'s>(cx: &Context, spans: impl IntoIterator<Item = &'s Span>) -> Vec<Location> {
    let mut known = BTreeSet::new();
    let distinct =
        spans.into_iter().filter(|span| known.insert((identity(&span.file), span.range.start)));
    distinct.filter_map(|span| cx.documents.location_to_read(span)).collect()
}
