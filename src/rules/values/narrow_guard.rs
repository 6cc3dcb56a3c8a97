//! A guard that covers more than it tests, so that a value inside it has no effect alone.

use source::Extent;
use template::ast::{Control, Keyword, Node, Operand, Pipeline, Term};

use super::late_end;
use crate::diagnostic::{Finding, Severity};
use crate::reading::{KeyId, Keys, Reading, Script, function_of, lone_operand};
use crate::rules::sites::read_finding;
use crate::rules::{Check, Family, Rule};

pub static RULE: Rule = Rule {
    name: "narrow-guard",
    family: Family::Values,
    severity: Severity::Warning,
    summary: "A guard leaves out one of the values in its block, so that one alone has no effect",
    page: include_str!("../../../rules/narrow-guard.md"),
    check: Check::Chart(check),
};

fn check(reading: &Reading, findings: &mut Vec<Finding>) {
    for script in &reading.scripts {
        script.each_node(|node| {
            if let Node::Control(control) = node {
                findings.extend(check_guard(&reading.keys, script, control));
                findings.extend(check_holder(&reading.keys, script, control));
                findings.extend(late_end::check(&reading.keys, script, control));
            }
        });
    }
}

fn check_guard(keys: &Keys, script: &Script, outer: &Control) -> Option<Finding> {
    let parts = parts(script, outer).filter(|it| it.len() > 1 && outer.otherwise.is_empty())?;
    let [command] = &outer.condition.commands[..] else { return None };
    let is_choice = matches!(function_of(command), Some("or" | "coalesce"))
        && is_of_keys(script, &outer.condition);
    // To test a key again inside its own guard makes sense only if that was meant to have more.
    let lone_key = |it: &Control| {
        script.key_of(lone_operand(&it.condition).filter(|_| it.keyword != Keyword::Range)?)
    };
    let is_repeated =
        lone_key(outer).is_some_and(|key| parts.iter().any(|it| lone_key(it) == Some(key)));
    let listed = script.reads_in(outer.condition.extent);
    let is_listed = |key: KeyId| {
        let is_within = |inner, outer| keys.ancestry(inner).any(|above| above == outer);
        listed.iter().any(|&(_, it)| is_within(it, key) || is_within(key, it))
    };
    let tests = |part: &Control| script.reads_in(part.condition.extent);
    let (covered, left_out): (Vec<&Control>, Vec<&Control>) =
        parts.into_iter().partition(|part| tests(part).iter().any(|&(_, key)| is_listed(key)));
    // A guard that lists few of the parts is about something else.
    if !(is_repeated || is_choice && covered.len() > 1) || left_out.len() > covered.len() {
        return None;
    }
    let (at, key) = left_out.into_iter().find_map(|part| own_list(keys, script, part))?;
    Some(report(keys, script, outer, at, key))
}

/// The guard of a field's one fixed entry, around the user's own entries for that field.
fn check_holder(keys: &Keys, script: &Script, outer: &Control) -> Option<Finding> {
    let (Node::Text(header), rest) = outer.then.split_first()? else { return None };
    let field = script.text(*header).trim_start().lines().next()?.trim_end().strip_suffix(':')?;
    let guard = script.key_of(lone_operand(&outer.condition)?)?;
    let is_blank = keys[guard].default_value()?.as_str() == Some("");
    if outer.keyword != Keyword::If || !outer.otherwise.is_empty() || !is_blank {
        return None;
    }
    let mut parts = rest.iter().filter_map(|node| match node {
        Node::Control(part) => own_list(keys, script, part),
        _ => None,
    });
    let (at, key) = parts.find(|&(_, key)| keys[key].name == field)?;
    let reads = |part: &[(Extent, KeyId)]| part.iter().filter(|it| it.1 == key).count();
    if reads(script.reads()) > reads(&script.reads_of(rest)) {
        return None;
    }
    Some(report(keys, script, outer, at, key))
}

fn report(keys: &Keys, script: &Script, outer: &Control, at: Extent, key: KeyId) -> Finding {
    let message = format!("`{}` alone has no effect: this guard leaves it out", keys.own_path(key));
    read_finding(&RULE, RULE.severity, script.span(outer.condition.extent), message)
        .with_label(script.span(at), "it is printed only if one of the others is set")
        .with_help(format!("let the guard take `{}` too, with `or`", script.text(at)))
}

/// Whether a condition is made of keys alone, so that no variable or helper can stand for one.
fn is_of_keys(script: &Script, condition: &Pipeline) -> bool {
    let is_plain = |operand: &Operand| match &operand.term {
        _ if script.key_of(operand).is_some() => true,
        Term::Group(inner) => is_of_keys(script, inner),
        Term::Function(callee) => {
            matches!(callee.name(), "or" | "coalesce" | "and" | "empty" | "eq")
        }
        Term::Verbatim(_) => true,
        _ => false,
    };
    condition.commands.iter().all(|it| std::iter::once(&it.head).chain(&it.arguments).all(is_plain))
}

/// The guarded parts of a block that has nothing else but the key that holds them.
fn parts<'a>(script: &Script, outer: &'a Control) -> Option<Vec<&'a Control>> {
    let (Node::Text(header), rest) = outer.then.split_first()? else { return None };
    let field = script.text(*header).trim().strip_suffix(':')?;
    let mut parts = Vec::new();
    for node in rest {
        match node {
            Node::Control(part) => parts.push(&**part),
            Node::Text(text) if script.text(*text).trim().is_empty() => {}
            _ => return None,
        }
    }
    (outer.keyword == Keyword::If && field.bytes().all(|it| it.is_ascii_alphabetic()))
        .then_some(parts)
}

/// The list or map of values.yaml that a part prints whenever it is set. A switch may refine one
/// of the other parts.
pub(super) fn own_list(keys: &Keys, script: &Script, part: &Control) -> Option<(Extent, KeyId)> {
    let operand = lone_operand(&part.condition).filter(|_| part.otherwise.is_empty())?;
    let key = script.key_of(operand)?;
    let default = keys[key].default_value()?;
    ((default.is_map() || default.is_list()) && default.is_empty()).then_some((operand.extent, key))
}
