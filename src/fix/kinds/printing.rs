//! A value that is right, and printed in the wrong way.

use bstr::ByteSlice;
use source::Span;
use template::ast::{Pipeline, Term};
use yaml::{Plain, resolve_plain};

use super::Context;
use crate::fix::script::{Action, Script, function_of};
use crate::fix::{Edit, Fix};

const QUOTES: [&str; 2] = ["quote", "squote"];
const SERIALIZERS: [&str; 5] = ["toYaml", "toYamlPretty", "toJson", "toRawJson", "toPrettyJson"];
/// What these give may be YAML already.
const RENDERERS: [&str; 2] = ["include", "tpl"];

/// What `make` makes of each of these places that is one action, and prints.
fn at_actions<'p>(
    cx: &Context,
    places: impl IntoIterator<Item = &'p Span>,
    make: impl Fn(&Script, &Action, &Pipeline) -> Option<Fix>,
) -> Vec<Fix> {
    let at = |place: &Span| {
        let script = cx.script(place)?;
        let actions: Vec<_> = script.actions_in(&place.range).collect();
        let [action] = actions[..] else { return None };
        let around = [place.range.start..action.range.start, action.range.end..place.range.end];
        let is_all =
            around.into_iter().all(|it| script.text(it).trim_matches(['"', '\'']).is_empty());
        make(&script, action, action.printed().filter(|_| is_all)?)
    };
    places.into_iter().filter_map(at).collect()
}

fn append(script: &Script, pipeline: &Pipeline, text: &str) -> Option<Edit> {
    Some(Edit::insert(script.file, pipeline.commands.last()?.extent.end as usize, text))
}

fn pipe_to_quote(script: &Script, action: &Action, pipeline: &Pipeline) -> Option<Fix> {
    let is_bare =
        !action.uses(&SERIALIZERS) && !action.uses(&QUOTES) && action.indentation().is_none();
    let edit = append(script, pipeline, " | quote").filter(|_| is_bare)?;
    Some(Fix::new("Add `| quote`", !action.uses(&RENDERERS), [edit]))
}

pub fn quote(cx: &Context) -> Vec<Fix> {
    let span = &cx.finding().span;
    let is_action = !at_actions(cx, [span], |_, _, _| Some(Fix::new("", false, []))).is_empty();
    let is_in_template = cx.script(span).is_some();
    if is_in_template && cx.way().into_iter().skip(1).any(is_misread_number) {
        return Vec::new();
    }
    let is_scalar = match is_in_template {
        true => !is_action,
        false => !matches!(resolve_plain(&span.text().to_str_lossy()), Plain::String),
    };
    let quotes = [span.range.start, span.range.end].map(|at| Edit::insert(&span.file, at, "\""));
    let mut fixes = Vec::from_iter(is_scalar.then(|| Fix::new("Put it in quotes", true, quotes)));
    fixes.extend(at_actions(cx, cx.way(), pipe_to_quote));
    fixes
}

/// Helm prints `1.10` of a values file as `1.1`, and a million as `1e+06`. Quotes would hide that.
fn is_misread_number(span: &Span) -> bool {
    let text = span.text().to_str_lossy();
    matches!(resolve_plain(&text), Plain::Int(_) | Plain::Float(_))
        && !text.parse::<f64>().is_ok_and(|number| number.abs() < 1e6 && number.to_string() == text)
}

/// For text that YAML takes for something else, such as `*` or `a: b`.
pub fn quote_text(cx: &Context) -> Vec<Fix> {
    let span = &cx.finding().span;
    let (outline, index) = cx.outline(span);
    let line = &outline.lines[index];
    let value = Span::new(&span.file, line.value.clone());
    let mut fixes = at_actions(cx, [&value].into_iter().filter(|_| line.is_text), pipe_to_quote);
    // The value may as well be meant as a piece of YAML.
    fixes.iter_mut().for_each(|fix| fix.is_safe = false);
    fixes
}

pub fn unquote(cx: &Context) -> Vec<Fix> {
    let fix = |edits: Vec<Edit>| Fix::new("Take away the quotes", true, edits);
    let mut fixes = at_actions(cx, cx.way(), |script, _, pipeline| {
        let range = match &pipeline.commands[..] {
            [.., before, last] => before.extent.end as usize..last.extent.end as usize,
            [only] => only.extent.start as usize..only.arguments.first()?.extent.start as usize,
            [] => return None,
        };
        let is_quote = QUOTES.contains(&function_of(pipeline.commands.last()?));
        is_quote.then(|| fix(vec![Edit::delete(script.file, range)]))
    });
    let Span { file, range } = &cx.finding().span;
    let inner = (range.start, range.end.saturating_sub(1));
    for (first, last) in [inner, (range.start.saturating_sub(1), range.end)] {
        let ends = [first, last].map(|at| file.bytes.get(at).copied());
        if first < last && matches!(ends, [Some(b'"'), Some(b'"')] | [Some(b'\''), Some(b'\'')]) {
            fixes.push(fix([first, last].map(|at| Edit::delete(file, at..at + 1)).into()));
        }
    }
    fixes
}

pub fn encode(cx: &Context) -> Vec<Fix> {
    at_actions(cx, cx.way(), |script, action, pipeline| {
        let edit = match &pipeline.commands[..] {
            _ if action.uses(&["b64enc"]) => return None,
            [.., before, last] if QUOTES.contains(&function_of(last)) => {
                Edit::insert(script.file, before.extent.end as usize, " | b64enc")
            }
            [only] if QUOTES.contains(&function_of(only)) => {
                let [value] = &only.arguments[..] else { return None };
                let text = format!("{} | b64enc | quote", script.text(value.extent.range()));
                Edit::replace(script.file, only.extent.range(), text)
            }
            _ => append(script, pipeline, " | b64enc")?,
        };
        Some(Fix::new("Add `| b64enc`", true, [edit]))
    })
}

/// Whether it prints a value as it is.
fn is_bare_value(pipeline: &Pipeline) -> bool {
    pipeline
        .commands
        .iter()
        .all(|it| matches!(function_of(it), "" | "default" | "index" | "required"))
}

pub fn serialize(cx: &Context) -> Vec<Fix> {
    at_actions(cx, cx.way(), |script, action, pipeline| {
        let (outline, index) = cx.outline(&Span::new(script.file, action.range.clone()));
        let line = Some(&outline.lines[index])
            .filter(|it| it.value == action.range && is_bare_value(pipeline))?;
        let width = match (&line.key, line.column) {
            (Some(_), column) => column + 2,
            (None, 0) => *outline.slots(index).first()?,
            (None, column) => column,
        };
        let is_operand = matches!(&pipeline.commands[..], [only] if only.arguments.is_empty());
        let (before, after) = if is_operand { ("toYaml ", "") } else { ("", " | toYaml") };
        let start = action.range.start..pipeline.commands.first()?.extent.start as usize;
        let edits = [
            Edit::replace(script.file, start, format!("{{{{- {before}")),
            append(script, pipeline, &format!("{after} | nindent {width}"))?,
        ];
        Some(Fix::new("Print it with `toYaml`", true, edits))
    })
}

/// `indent` fails on a map or a list.
pub fn serialize_indented(cx: &Context) -> Vec<Fix> {
    let span = &cx.finding().span;
    let find = || {
        let script = cx.script(span)?;
        let action = script.actions_in(&span.range).next().filter(|it| !it.uses(&SERIALIZERS))?;
        let [.., before, last] = &action.printed()?.commands[..] else { return None };
        let edit = Edit::insert(script.file, before.extent.end as usize, " | toYaml");
        let is_indented =
            std::ptr::eq(action.indentation()?.command, last) && !action.uses(&RENDERERS);
        // Unless a values file shows a map, the chart may take a string, which `toYaml` would spoil.
        let is_given = cx.way().into_iter().any(|place| cx.script(place).is_none());
        is_indented.then(|| Fix::new("Print it with `toYaml`", is_given, [edit]))
    };
    find().into_iter().collect()
}

/// A map of the values is copied whole, with the switch that the templates test.
pub fn omit_switch(cx: &Context) -> Vec<Fix> {
    let span = &cx.finding().span;
    let (values, index) = cx.outline(span);
    let (key, Some(map)) = (values.key(index), values.parent(index)) else { return Vec::new() };
    if cx.script(span).is_some() || !matches!(values.value(index), "true" | "false") {
        return Vec::new();
    }
    let test = format!(".{}.{key}", values.key(map));
    let mut templates = cx.own_charts().flat_map(|chart| &chart.templates);
    if !templates.any(|template| template.file.bytes.contains_str(&test)) {
        return Vec::new();
    }
    at_actions(cx, cx.way(), |script, action, _| {
        let mut operands =
            action.operands().filter(|it| matches!(it.term, Term::Dot | Term::Variable(_)));
        let copied =
            operands.find(|it| script.fields(it).last() == Some(&values.key(map)))?.extent.range();
        let edits = [
            Edit::insert(script.file, copied.start, "(omit "),
            Edit::insert(script.file, copied.end, format!(" {key:?})")),
        ];
        Some(Fix::new(format!("Leave out `{key}`"), false, edits))
    })
}
