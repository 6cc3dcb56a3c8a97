//! Go prints a list as `[a b]`, which YAML reads as one item.

use std::collections::BTreeMap;

use source::{Extent, Span, line_around};
use template::ast::{Keyword, Node, Pipeline, Term};

use crate::diagnostic::{Finding, Severity};
use crate::reading::{KeyId, Reading, Script, function_of, lone_operand};
use crate::rules::sites::{explained_by, read_finding};
use crate::rules::{Check, Family, Rule};

pub static RULE: Rule = Rule {
    name: "printed-list",
    family: Family::Templates,
    severity: Severity::Warning,
    summary: "A list is printed without `toYaml` or `join`, so its items run together",
    page: include_str!("../../../rules/printed-list.md"),
    check: Check::Chart(check),
};

fn check(reading: &Reading, findings: &mut Vec<Finding>) {
    let keys = &reading.keys;
    // One line is often copied to each component, with the same name for its key.
    let mut by_name = BTreeMap::<&str, Vec<(KeyId, Span)>>::new();
    for script in reading.scripts.iter().filter(|it| !it.file.is_notes() && !it.file.is_partial()) {
        each_printed(script, &script.file.parsed().body.nodes, None, &mut |key, action| {
            if keys[key].default_value().is_some_and(|it| it.is_list())
                && is_whole_value(script, action)
                && !asks_for_kind(script, keys[key].name)
            {
                by_name.entry(keys[key].name).or_default().push((key, script.span(action)));
            }
        });
    }
    for places in by_name.into_values() {
        let (key, span) = places[0].clone();
        let path = keys.own_path(key);
        let message = format!("the list `{path}` is printed as `[a b]`, so its items run together");
        let finding = read_finding(&RULE, RULE.severity, span, message)
            .with_help("pipe it through `toJson`, or through `join \",\"` where text is wanted");
        let places = places.into_iter().map(|(_, span)| span).collect();
        let finding = explained_by(finding, places, "and here");
        findings.push(finding.with_label(keys[key].written[0].key_span(), "this is a list"));
    }
}

/// Within a longer text, a script may take the brackets off again.
fn is_whole_value(script: &Script, action: Extent) -> bool {
    let line = line_around(script.source(), action.start as usize);
    let before = script.text(Extent::new(line.start..action.start as usize));
    let after = script.text(Extent::new(action.end as usize..line.end.max(action.end as usize)));
    let padding = [' ', '"', '\''];
    before.trim_end_matches(padding).ends_with([':', '-']) && after.trim_matches(padding).is_empty()
}

/// Visits the actions that print a key as it is. `dot` is the key of the `with` around the nodes.
fn each_printed(
    script: &Script,
    nodes: &[Node],
    dot: Option<KeyId>,
    visit: &mut impl FnMut(KeyId, Extent),
) {
    for node in nodes {
        match node {
            Node::Action(pipeline, action) => {
                if let Some(key) = printed_key(script, pipeline, dot) {
                    visit(key, *action);
                }
            }
            Node::Control(control) => {
                let inner = match control.keyword {
                    Keyword::If => dot,
                    Keyword::With => {
                        lone_operand(&control.condition).and_then(|it| script.key_of(it))
                    }
                    Keyword::Range => None,
                };
                each_printed(script, &control.then, inner, visit);
                each_printed(script, &control.otherwise, dot, visit);
            }
            _ => {}
        }
    }
}

/// A template that asks for a value's kind takes more than one.
fn asks_for_kind(script: &Script, name: &str) -> bool {
    let asks =
        |line: &str| ["kindIs", "kindOf", "typeIs", "typeOf"].iter().any(|it| line.contains(it));
    let mut lines = script.text(Extent::new(0..script.source().len())).lines();
    lines.any(|line| line.contains(name) && asks(line))
}

fn printed_key(script: &Script, pipeline: &Pipeline, dot: Option<KeyId>) -> Option<KeyId> {
    let (first, rest) = pipeline.commands.split_first()?;
    let is_plain = pipeline.variables.is_empty()
        && first.arguments.is_empty()
        && rest.iter().all(|it| matches!(function_of(it), Some("quote" | "squote")));
    match first.head.term {
        _ if !is_plain => None,
        Term::Dot if first.head.fields.is_empty() => dot,
        _ => script.key_of(&first.head),
    }
}
