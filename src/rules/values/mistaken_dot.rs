//! A `with` whose block is that of an `if`, and an `if` whose block is that of a `with`.

use template::ast::{Command, Control, Keyword, Node, Operand, Pipeline, Term};

use super::mismatched_guard::RULE;
use crate::diagnostic::Finding;
use crate::reading::{Keys, Script, function_of, lone_operand};
use crate::rules::sites::read_finding;

pub fn check(keys: &Keys, script: &Script, node: &Node) -> Option<Finding> {
    let Node::Control(control) = node else { return None };
    match control.keyword {
        Keyword::With => repeated_name(keys, script, control),
        Keyword::If => printed_root(keys, script, control),
        Keyword::Range => None,
    }
}

/// `{{ with .cpu }}{{ .cpu }}{{ end }}`, which was an `if` before.
fn repeated_name(keys: &Keys, script: &Script, control: &Control) -> Option<Finding> {
    let tested = lone_operand(&control.condition)?;
    let outer = script.key_of(tested)?;
    let inner = keys.find(outer, keys[outer].name).filter(|&it| !keys[it].is_known())?;
    let is_alone = keys[outer].children.iter().all(|&it| it == inner || !keys[it].is_read);
    let mut reads = script.reads_of(&control.then).into_iter();
    let (at, _) = reads.find(|&(at, key)| {
        key == inner && is_alone && script.text(at) == script.text(tested.extent)
    })?;
    let message = format!(
        "inside this `with`, the dot is `{}` itself, so `{}` is not there",
        keys.own_path(outer),
        script.text(at)
    );
    let finding = read_finding(&RULE, RULE.severity, script.span(at), message)
        .with_label(script.span(tested.extent), "this moves the dot")
        .with_help("write `.`");
    Some(Finding { explains: vec![script.span(at)], ..finding })
}

/// `{{ if .Values.tolerations }}{{ toYaml . }}{{ end }}`
fn printed_root(keys: &Keys, script: &Script, control: &Control) -> Option<Finding> {
    let tested = lone_operand(&control.condition)?;
    let is_root =
        matches!(tested.term, Term::Dot) && script.text(*tested.fields.first()?) == "Values";
    let key = script.key_of(tested).filter(|_| is_root)?;
    let action = control.then.iter().find_map(|node| match node {
        Node::Action(pipeline, extent) if pipeline.variables.is_empty() => {
            prints_dot(pipeline).then_some(*extent)
        }
        Node::Control(inner) if inner.keyword == Keyword::Range => {
            lone_operand(&inner.condition).filter(|it| is_dot(it)).map(|it| it.extent)
        }
        _ => None,
    })?;
    let message = format!(
        "inside this `if`, the dot is still the chart's root, and not `{}`",
        keys.own_path(key)
    );
    let finding = read_finding(&RULE, RULE.severity, script.span(action), message)
        .with_label(script.span(tested.extent), "only a `with` moves the dot")
        .with_help("write `with` in place of `if`");
    Some(Finding { explains: vec![script.span(action)], ..finding })
}

fn is_dot(operand: &Operand) -> bool {
    matches!(operand.term, Term::Dot) && operand.fields.is_empty()
}

/// Whether it gives the dot as text, and does nothing else with it.
fn prints_dot(pipeline: &Pipeline) -> bool {
    let gives_dot = |operand: &Operand| match &operand.term {
        Term::Group(inner) => operand.fields.is_empty() && prints_dot(inner),
        _ => is_dot(operand),
    };
    let only_prints = |command: &Command| {
        let printers = ["toYaml", "toJson", "quote", "indent", "nindent", "trim"];
        function_of(command).is_some_and(|name| printers.contains(&name))
    };
    let Some((first, rest)) = pipeline.commands.split_first() else { return false };
    let source = match function_of(first) {
        None => Some(&first.head),
        Some("tpl") => first.arguments.first(),
        Some(_) => first.arguments.last().filter(|_| only_prints(first)),
    };
    source.is_some_and(gives_dot) && rest.iter().all(only_prints)
}
