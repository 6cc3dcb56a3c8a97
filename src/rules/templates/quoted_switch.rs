//! The part of `unreachable-branch` that finds a boolean which is made text before it is tested.

use template::ast::{Keyword, Node};

use super::unreachable_branch::RULE;
use crate::diagnostic::Finding;
use crate::reading::{Keys, Script, function_of};
use crate::rules::sites::read_finding;

/// They make `false` five letters.
const TO_TEXT: [&str; 5] = ["quote", "squote", "toString", "toYaml", "toJson"];

pub fn check(keys: &Keys, script: &Script, node: &Node) -> Option<Finding> {
    let Node::Control(control) = node else { return None };
    let (switch, call) = match &control.condition.commands[..] {
        [first, call] if first.arguments.is_empty() && call.arguments.is_empty() => {
            (&first.head, call)
        }
        [call] if call.arguments.len() == 1 => (&call.arguments[0], call),
        _ => return None,
    };
    // `with` may do so to print `false` too.
    let function =
        function_of(call).filter(|it| control.keyword == Keyword::If && TO_TEXT.contains(it))?;
    let key = script.key_of(switch)?;
    keys[key].default_value()?.as_bool()?;
    // That is how a block is kept for `false`, and left out for null.
    if script.reads_of(&control.then).iter().any(|&(_, read)| read == key) {
        return None;
    }
    let path = keys.own_path(key);
    let message = format!("this test is always true: `{function}` makes text of `{path}: false`");
    let finding =
        read_finding(&RULE, RULE.severity, script.span(control.condition.extent), message);
    Some(finding.with_help(format!("test the value without `{function}`")))
}
