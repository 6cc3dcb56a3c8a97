//! Problems for what stops Helm, each at the text that a person would edit.

use std::ops::Range;

use source::Severity;
use source::{Span, line_around};
use template::{Fault, FaultKind, Source, span_of};
use value::{Data, Giver, Setting, Value};

use super::assignment::KeyPath;
use super::functions::REFUSALS;
use super::instance::Instance;
use super::objects::ROOT_FIELDS;
use super::render::{BadValues, Render};
use super::runner::RenderedFile;
use super::schema::{Schema, Violation};
use super::trail::{self, Trail};
use super::tree::{Chart, TemplateFile};
use crate::{Problem, ProblemKind};

const MAX_QUOTED_CHARACTERS: usize = 160;

/// The setting that a value is.
pub fn setting_of(value: Value<'_>) -> Option<&Setting<'_>> {
    value.origin?.setting().map(|(_, setting)| setting).filter(|setting| setting.parent.is_some())
}

/// Where a setting is written, if in a file.
pub fn setting_span<'a>(setting: &'a Setting<'a>) -> Option<Span> {
    Some(Source::Setting { setting, is_key: false, part: 0..0 }.span()?.first_line())
}

/// Text on one line, short enough for a message.
fn condense(text: &str) -> String {
    let words = text.split_whitespace().collect::<Vec<_>>().join(" ");
    match words.char_indices().nth(MAX_QUOTED_CHARACTERS) {
        Some((end, _)) => format!("{}...", &words[..end]),
        None => words,
    }
}

pub fn syntax_error(template: &TemplateFile) -> Option<Problem> {
    let error = template.parsed().error.as_ref()?;
    let span = Span::new(&template.file, error.extent.range()).first_line();
    Some(Problem {
        help: error.help.clone(),
        limits_check: true,
        ..Problem::new(ProblemKind::Syntax, Severity::Error, span, &error.message)
    })
}

pub fn bad_values(chart: &Chart, error: &BadValues) -> Problem {
    match error {
        BadValues::Flag(error) => Problem::metadata(chart.metadata.span.clone(), error.to_string()),
        BadValues::Subchart(clash) => {
            let span = setting_of(clash.value)
                .and_then(setting_span)
                .unwrap_or_else(|| chart.metadata.span.clone());
            Problem::new(
                ProblemKind::Render,
                Severity::Error,
                span,
                format!("the values of subchart `{}` must be a map", clash.subchart),
            )
        }
    }
}

/// The value that a violation is about.
pub fn violator<'a>(values: Value<'a>, violation: &Violation) -> Option<Value<'a>> {
    violation.path.iter().try_fold(values, |value, key| {
        value.as_map().map_or_else(
            || value.as_list()?.get(key.parse::<usize>().ok()?).copied(),
            |map| map.get(key),
        )
    })
}

/// Whether the schema only wants a value that is left out or left empty.
pub fn asks_for_value(values: Value, violation: &Violation) -> bool {
    let keyword = violation.keyword.rsplit('/').next().unwrap_or_default();
    let is_left_empty = |value: Value| match keyword {
        "minItems" | "minProperties" => !value.is_true(),
        "type" | "minLength" | "pattern" | "format" | "enum" | "const" | "anyOf" | "oneOf"
        | "not" => value.is_nil() || value.as_bytes() == Some(b""),
        _ => false,
    };
    !violation.missing.is_empty()
        || violator(values, violation).is_some_and(is_left_empty)
        || violation.forms.iter().any(|form| form.iter().all(|it| asks_for_value(values, it)))
}

pub fn violation(
    (instance, schema, values, violation): &(&Instance, &Schema, Value, Violation),
) -> Problem {
    let path: Vec<&str> =
        instance.scope.iter().copied().chain(violation.path.iter().map(String::as_str)).collect();
    let subject = if path.is_empty() {
        "the values break".to_owned()
    } else {
        format!("`{}` breaks", path.join("."))
    };
    let rule = schema.span_of(&violation.keyword);
    let span = violator(*values, violation)
        .and_then(setting_of)
        .and_then(setting_span)
        .unwrap_or_else(|| rule.clone());
    let problem = Problem::new(
        ProblemKind::Schema,
        Severity::Error,
        span,
        format!("{subject} the chart's schema: {}", condense(&violation.message)),
    );
    Problem { topic: format!("{} {}", path.join("."), violation.keyword), ..problem }
        .with_label(rule, "the schema says so here")
}

pub fn is_refusal(fault: &Fault) -> bool {
    matches!(fault.kind, FaultKind::Call(name) if REFUSALS.contains(&name))
}

pub fn fault(render: &Render, fault: &Fault) -> Problem {
    let root = render.helm.root.chart;
    let calls = fault.calls.iter().rev().filter_map(|&call| span_of(call));
    let mut way: Vec<Span> =
        span_of(fault.place).into_iter().chain(calls).map(|span| span.first_line()).collect();
    // In a third party's helper, the user can only mend the call.
    let own = way.iter().position(|span| root.owns(span)).unwrap_or(0);
    let span = if way.is_empty() { root.metadata.span.clone() } else { way.remove(own) };
    let (kind, message) = match fault.kind {
        FaultKind::UndefinedTemplate => (ProblemKind::UndefinedHelper, fault.message.clone()),
        FaultKind::Syntax => (
            ProblemKind::Syntax,
            format!("the text given to `tpl` does not parse: {}", fault.message),
        ),
        _ if is_refusal(fault) => (
            ProblemKind::Render,
            format!("the chart refuses these values: {}", condense(&fault.message)),
        ),
        FaultKind::Call(name) => {
            (ProblemKind::Render, format!("`{name}` fails: {}", condense(&fault.message)))
        }
        _ => (ProblemKind::Render, fault.message.clone()),
    };
    let mut problem = Problem::new(kind, Severity::Error, span, message);
    problem.help = help(render, fault);
    if fault.kind == FaultKind::UndefinedTemplate {
        problem.topic =
            String::from_utf8_lossy(fault.values[0].as_bytes().unwrap_or_default()).into_owned();
    }
    for (index, span) in way.into_iter().enumerate().take(4) {
        problem = problem.with_label(
            span,
            if index == 0 && own > 0 { "it fails here" } else { "called from here" },
        );
    }
    let settings = fault.values.iter().filter_map(|&value| setting_of(value));
    settings
        .filter_map(|setting| Some((setting_span(setting)?, KeyPath::from(setting.steps()))))
        .fold(problem, |problem, (span, path)| {
            problem.with_label(span, format!("`{path}` is set here"))
        })
}

fn help(render: &Render, fault: &Fault) -> Option<String> {
    let setting = fault.values.iter().rev().find_map(|&value| setting_of(value));
    let path = setting.map(|setting| KeyPath::from(setting.steps()));
    let action = span_of(fault.place)
        .map(|span| String::from_utf8_lossy(span.text()).into_owned())
        .unwrap_or_default();
    let is_root_field = action
        .strip_prefix('.')
        .is_some_and(|path| ROOT_FIELDS.iter().any(|name| path.starts_with(name)));
    let is_item = path.as_ref().is_none_or(|path| {
        path.0.last().is_some_and(
            |key| matches!(key, super::Key::Name(name) if name.starts_with(char::is_uppercase)),
        ) || fault.message.contains("the dot")
    });
    match fault.kind {
        FaultKind::UndefinedTemplate => {
            let name = String::from_utf8_lossy(fault.values[0].as_bytes()?);
            render.helpers.nearest(&name).map(|near| format!("did you mean `{near}`?"))
        }
        FaultKind::Call("required") => Some(format!("give a value for `{}`", path?)),
        FaultKind::Field if is_root_field && is_item => Some(format!(
            "the dot is not the chart's root here: inside `range` and `with` write `${action}`, and pass `$` to a helper"
        )),
        FaultKind::Field | FaultKind::Type(_) if setting?.giver().is_none() => {
            let advice = match render.helm.root.chart.misnamed_values() {
                Some((name, _)) => {
                    format!("Helm does not read {name}, so rename it to values.yaml")
                }
                None => "give it a default in values.yaml, or guard this line".to_owned(),
            };
            Some(format!("`{}` is not set: {advice}", path?))
        }
        FaultKind::Call("eq" | "ne" | "lt" | "le" | "gt" | "ge")
            if setting.is_none_or(|setting| setting.giver() != Some(Giver::Explorer))
                || fault.values.len() == 2 =>
        {
            let is_number = |value: &Value| matches!(value.data, Data::Int(..) | Data::Float(_));
            fault.values.iter().all(is_number).then(|| "a number is a float64 from a values file but an int64 from `--set`: pass it through `int`".to_owned())
        }
        _ => None,
    }
}

/// `document` is the range of the file's output that did not parse.
pub fn invalid_yaml<'a>(
    render: &Render<'a>,
    file: &RenderedFile<'a>,
    document: Range<usize>,
    error: &yaml::Error,
) -> Problem {
    let output = render.output(file).unwrap_or(Value::NIL);
    let text = &output.as_bytes().unwrap_or_default()[..document.end];
    // An error at the very end is about the last line that has any text.
    let at = (document.start + error.offset).min(text.trim_ascii_end().len().saturating_sub(1));
    let line = line_around(text, at);
    let locate = |range: Range<usize>| trail::layout(render.helm.root.chart, output, range);
    let whole_file = || Trail {
        span: Span::new(&file.template.file, 0..0),
        labels: Vec::new(),
        strands: Vec::new(),
        built: None,
    };
    let trail = locate(at..line.end.max(at + 1)).unwrap_or_else(whole_file);
    let shown = condense(&String::from_utf8_lossy(&text[line.clone()]));
    let indent = text[line.clone()].iter().take_while(|&&byte| byte == b' ').count();
    let mut problem = Problem::new(
        ProblemKind::Yaml,
        Severity::Error,
        trail.span,
        format!("the output is not valid YAML: {}", error.message),
    );
    let is_secret = trail.strands.iter().any(|strand| matches!(strand.source, Source::Setting { setting, is_key: false, .. } if setting.giver() == Some(Giver::User)));
    problem.help = Some(if is_secret {
        format!("the line renders with {indent} spaces before it")
    } else {
        format!("the line renders as `{shown}`, after {indent} spaces")
    });
    let before = line_around(text, text[..line.start].trim_ascii_end().len());
    let context = error
        .context
        .map(|start| document.start + start)
        .map(|start| start..line_around(text, start).end);
    let neighbours = [
        (
            Some(before).filter(|before| before.start >= document.start),
            "the line before it comes from here",
        ),
        (context, "it continues what starts here"),
    ];
    for (range, message) in neighbours {
        if let Some(trail) = range
            .filter(|range| range.start < line.start)
            .and_then(|range| locate(super::documents::trim(text, range)))
        {
            problem = problem.with_label(trail.span, message);
        }
    }
    trail
        .labels
        .into_iter()
        .fold(problem, |problem, label| problem.with_label(label.span, label.message))
}
