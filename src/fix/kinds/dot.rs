//! The dot, where it is taken for the chart's root and is something else.

use helm::ROOT_FIELDS;
use source::Span;
use template::ast::{Operand, Term};

use super::Context;
use crate::fix::script::{Action, Script, overlap};
use crate::fix::{Edit, Fix};

pub fn root(cx: &Context) -> Vec<Fix> {
    let in_scope = |place: &&Span| {
        cx.script(place)
            .is_some_and(|it| first_action(&it, place).is_some_and(|it| it.scope.is_some()))
    };
    let mut fixes = Vec::new();
    if cx.sites().iter().all(in_scope) {
        fixes.push(Fix::new("Write `$` for the root", true, prefix_reads(cx, "$")));
    }
    fixes.extend(
        cx.sighting.places().into_iter().filter(in_scope).flat_map(|call| pass_root(cx, call)),
    );
    for root in other_roots(cx) {
        fixes.push(Fix::new(
            format!("Write `{root}` for the root"),
            false,
            prefix_reads(cx, &root),
        ));
    }
    fixes
}

fn first_action<'s>(script: &'s Script, place: &Span) -> Option<&'s Action<'s>> {
    script.actions.iter().find(|action| overlap(&action.range, &place.range))
}

/// The actions that have the same dot as this one.
fn peers<'s>(script: &'s Script, action: &'s Action) -> impl Iterator<Item = &'s Action<'s>> {
    script.actions.iter().filter(|it| (it.scope, it.body) == (action.scope, action.body))
}

/// Where the first of the root's fields stands among an operand's.
fn root_field(script: &Script, operand: &Operand) -> Option<usize> {
    script.fields(operand).iter().position(|field| ROOT_FIELDS.contains(field))
}

/// A render stops at the first such read, so the others under the same dot are mended with it.
fn prefix_reads(cx: &Context, root: &str) -> Vec<Edit> {
    let edits_at = |site: &Span| {
        let script = cx.script(site)?;
        let action = first_action(&script, site)?;
        let is_read =
            |it: &&Operand| matches!(it.term, Term::Dot) && root_field(&script, it).is_some();
        let failing = action
            .operands()
            .filter(is_read)
            .find(|it| overlap(&it.extent.range(), &site.range))?;
        let depth = root_field(&script, failing).filter(|depth| root == "$" || *depth == 0)?;
        let reads = peers(&script, action).flat_map(Action::operands).filter(is_read);
        let reads = reads.filter(|it| root_field(&script, it) == Some(depth));
        Some(
            reads
                .map(|it| Edit::insert(script.file, it.extent.start as usize, root))
                .collect::<Vec<_>>(),
        )
    };
    cx.sites().into_iter().filter_map(edits_at).flatten().collect()
}

/// How else the same helper reaches the root, as by `.context`.
fn other_roots(cx: &Context) -> Vec<String> {
    let span = &cx.finding().span;
    let Some(script) = cx.script(span) else { return Vec::new() };
    let body = first_action(&script, span).map(|action| action.body);
    let operands =
        script.actions.iter().filter(|it| Some(it.body) == body).flat_map(Action::operands);
    let roots =
        operands.filter(|it| matches!(it.term, Term::Dot | Term::Variable(_))).filter_map(|it| {
            let dot = it.fields[root_field(&script, it)?].start as usize - 1;
            Some(script.text(it.extent.start as usize..dot).to_owned())
        });
    let mut roots: Vec<String> = roots.filter(|root| !matches!(&**root, "" | "$")).collect();
    roots.sort();
    roots.dedup();
    roots
}

/// Gives `$` to a helper that is given the dot of a loop, itself or in a `dict`.
fn pass_root(cx: &Context, place: &Span) -> Vec<Fix> {
    let Some(script) = cx.script(place) else { return Vec::new() };
    let Some(action) = first_action(&script, place) else { return Vec::new() };
    let to_root = |range| Edit::replace(script.file, range, "$");
    let mut fixes = Vec::new();
    for call in script.calls(action).into_iter().filter(|call| overlap(&call.range, &place.range)) {
        let Some(argument) = call.argument else { continue };
        if script.text(argument.clone()) == "." {
            let calls = peers(&script, action).flat_map(|it| script.calls(it));
            let arguments = calls.filter(|it| it.name == call.name).filter_map(|it| it.argument);
            let dots = arguments.filter(|it| script.text(it.clone()) == ".");
            fixes.push(Fix::new(format!("Pass `$` to `{}`", call.name), true, dots.map(to_root)));
            continue;
        }
        let dots = action.operands().map(|it| it.extent.range());
        let dots: Vec<_> =
            dots.filter(|it| overlap(it, &argument) && script.text(it.clone()) == ".").collect();
        let fix =
            |dot| Fix::new(format!("Pass `$` to `{}`", call.name), dots.len() == 1, [to_root(dot)]);
        fixes.extend(dots.iter().rev().cloned().map(fix));
    }
    fixes
}
