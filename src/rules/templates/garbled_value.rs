//! A value that Go prints in a form that nobody wrote, and that no program reads.

use std::ops::Range;

use kube::Object;
use memchr::memmem;
use yaml::Node;

use crate::diagnostic::Severity;
use crate::knowledge::words::Words;
use crate::rules::{Check, Context, Family, Rule};

pub static RULE: Rule = Rule {
    name: "garbled-value",
    family: Family::Templates,
    severity: Severity::Warning,
    summary: "Go prints a value as `2e+07`, `map[a:b]` or `%!s(...)`, or a tag loses a zero",
    page: include_str!("../../../rules/garbled-value.md"),
    check: Check::Object(check),
};

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Exponent,
    Map,
    Verb,
    Nil,
}

/// What gives each form away.
const SIGNS: [(&str, Form); 4] =
    [("e+", Form::Exponent), ("map[", Form::Map), ("%!", Form::Verb), ("<nil>", Form::Nil)];

fn check<'a>(object: &Object<'a>, cx: &mut Context<'a>) {
    // A schema's descriptions speak of Go's types.
    if object.chart.is_empty() || object.kind == "CustomResourceDefinition" {
        return;
    }
    let source = object.node.document().source().as_bytes();
    for (sign, form) in SIGNS {
        if memmem::find(source, sign.as_bytes()).is_some() {
            each_string(object.node, &mut |node| check_text(node, sign, form, cx));
        }
    }
    for container in object.pods().iter().flat_map(|pod| pod.containers()) {
        let image = container.node.get("image");
        let tag = image.text().split('@').next().and_then(|name| name.rsplit_once(':'));
        if let Some((name, tag)) = tag {
            check_version(image, name.len() + 1..name.len() + 1 + tag.len(), cx);
        }
        for entry in container.node.get("env").items() {
            let (name, value) = (entry.get("name").text(), entry.get("value"));
            if is_number(value.text()) && Words::of(&name.to_lowercase()).has(&["version"]) {
                check_version(value, 0..value.text().len(), cx);
            }
        }
    }
}

pub(super) fn each_string<'a>(node: Node<'a>, visit: &mut impl FnMut(Node<'a>)) {
    if node.as_str().is_some() {
        visit(node);
    }
    let children = node.items().chain(node.entries().map(|(_, value)| value));
    children.for_each(|child| each_string(child, visit));
}

/// The same text may stand in a script or a dashboard on purpose, so only so many are traced.
const MAX_TRACED: usize = 16;

fn check_text<'a>(node: Node<'a>, sign: &str, form: Form, cx: &mut Context<'a>) {
    let text = node.text();
    let parts = text.match_indices(sign).filter_map(|(at, _)| extent(text, at, form));
    for part in parts.take(MAX_TRACED) {
        let (found, sources) = (&text[part.clone()], cx.sources((node, part.clone())));
        let subject = sources.settings.first().map_or("a value".to_owned(), |it| format!("`{it}`"));
        let (message, help) = match form {
            _ if sources.uncertain => continue,
            Form::Verb => (
                format!("`printf` complains in the output: `{found}...)`"),
                "fit the verbs to the arguments; `%v` takes any type",
            ),
            _ if sources.formatted.is_none() => continue,
            Form::Exponent if is_quantity(node) => continue,
            Form::Exponent => (
                format!("{subject} is printed as `{found}`, since Helm reads numbers as floats"),
                "pipe it through `int64`",
            ),
            Form::Map if !takes_text(node) => continue,
            Form::Map => (
                format!("{subject} is printed in Go's own form, `map[...]`"),
                "pipe it through `toYaml` or `toJson`",
            ),
            Form::Nil => (
                format!("{subject} is not set, and is printed as `<nil>`"),
                "give it a default, or leave the text out without it",
            ),
        };
        // It is a number in both formats, and most readers take a whole float for an integer.
        let is_number = [".yaml", ".yml", ".json"].iter().any(|end| node.name().ends_with(end))
            && text[..part.start].ends_with(": ");
        let severity =
            if form == Form::Exponent && is_number { Severity::Note } else { RULE.severity };
        let report = cx.report(&RULE, (node, part), message);
        report.severity(severity).at_action().help(help);
        // A default in values.yaml mends each place.
        if let (Form::Nil, Some(setting)) = (form, sources.settings.first()) {
            report.cause(setting);
        }
    }
}

/// The text that a sign at `at` is a part of, if it has the form.
fn extent(text: &str, at: usize, form: Form) -> Option<Range<usize>> {
    let rest = &text[at..];
    match form {
        Form::Exponent => {
            let lead = text[..at].trim_end_matches(|it: char| it.is_ascii_digit() || it == '.');
            let digits = rest[2..].bytes().take_while(u8::is_ascii_digit).count();
            let number = lead.len()..at + 2 + digits;
            let is_go = digits == 2
                && text.as_bytes()[number.start..at].get(1).is_none_or(|it| *it == b'.');
            (is_go && number.start < at).then_some(number)
        }
        Form::Map => Some(at..at + "map[".len()),
        Form::Verb => {
            let open = rest.bytes().take(4).position(|it| it == b'(')? + 1;
            let (inner, _) = rest[open..].lines().next()?.split_once(')')?;
            (inner.contains('=') || matches!(inner, "<nil>" | "MISSING" | "NOVERB"))
                .then_some(at..at + open)
        }
        // `printf` has its own words around it.
        Form::Nil => (!text[..at].ends_with(['(', '=']) || !rest["<nil>".len()..].starts_with(')'))
            .then_some(at..at + "<nil>".len()),
    }
}

/// The server reads an exponent in a quantity.
fn is_quantity(node: Node) -> bool {
    node.parent().is_some_and(|it| matches!(it.name(), "limits" | "requests" | "hard"))
}

/// Where a field takes a map, the server's refusal says more.
fn takes_text(node: Node) -> bool {
    let holder = node.parent().map_or("", Node::name);
    !node.is_plain()
        || !node.text().starts_with(['m', '['])
        || node.name() == "value"
        || matches!(holder, "data" | "stringData" | "annotations" | "args" | "command")
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.')
}

/// A version is text, so `2.20` is not `2.2`.
fn check_version<'a>(node: Node<'a>, part: Range<usize>, cx: &mut Context<'a>) {
    let printed = &node.text()[part.clone()];
    if !is_number(printed) || printed.matches('.').count() > 1 {
        return;
    }
    let written = cx.sources((node, part.clone())).formatted;
    if let Some(written) = written.filter(|it| is_number(it) && it != printed) {
        cx.report(
            &RULE,
            (node, part),
            format!("`{written}` is read as a number, and printed as `{printed}`"),
        )
        .help(format!("write it in quotes: `\"{written}\"`"));
    }
}
