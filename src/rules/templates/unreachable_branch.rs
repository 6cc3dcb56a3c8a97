use std::collections::BTreeMap;

use serde_json::Value as Json;

use super::quoted_switch;
use crate::diagnostic::{Finding, Severity};
use crate::reading::{Cause, FixedCondition, KeyId, Keys, Reading, Site};
use crate::rules::sites::{lowered, read_finding, with_other_places};
use crate::rules::{Check, Family, Rule};

pub static RULE: Rule = Rule {
    name: "unreachable-branch",
    family: Family::Templates,
    severity: Severity::Warning,
    summary: "A slip in a condition leaves a branch that no values can reach",
    page: include_str!("../../../rules/unreachable-branch.md"),
    check: Check::Chart(check),
};

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Slip {
    Text(*const u8),
    Key(KeyId),
    Alone(usize),
}

fn check(reading: &Reading, findings: &mut Vec<Finding>) {
    let Reading { keys, seen, .. } = reading;
    let mut slips: BTreeMap<_, Vec<&FixedCondition>> = BTreeMap::new();
    for (index, condition) in seen.fixed_conditions.iter().enumerate() {
        // All tests of one helper's text, or of one key's `default true`, are one slip.
        let slip = match condition.cause {
            Cause::Text(text) => Slip::Text(text.as_ptr()),
            Cause::DefaultTrue(key) => Slip::Key(key),
            _ => Slip::Alone(index),
        };
        slips.entry(slip).or_default().push(condition);
    }
    findings.extend(slips.values().filter_map(|conditions| {
        let places = conditions.iter().map(|condition| condition.site.span());
        Some(with_other_places(fixed(keys, conditions[0])?, places))
    }));
    let comparisons = seen.comparisons.iter();
    findings
        .extend(comparisons.filter_map(|&(key, text, site)| ruled_out(reading, key, text, site)));
    for script in &reading.scripts {
        script.each_node(|node| findings.extend(quoted_switch::check(keys, script, node)));
    }
}

fn fixed(
    keys: &Keys,
    &FixedCondition { site, outcome, cause }: &FixedCondition,
) -> Option<Finding> {
    let finding = |message: String| read_finding(&RULE, RULE.severity, site.span(), message);
    let path = |key| keys.own_path(key);
    let quoted = |text: &[u8]| format!("{:?}", String::from_utf8_lossy(text));
    Some(match cause {
        Cause::Repeats(first) => {
            finding("this branch never runs: it repeats an earlier condition".into())
                .with_label(first.span(), "this one takes every such case")
        }
        Cause::Settled(key, _) if keys.is_open(key) => return None,
        Cause::Settled(key, guard) => {
            let lost = if outcome { "its `else`" } else { "its branch" };
            let message = format!("this condition is always {outcome} here, so {lost} never runs");
            lowered(finding(message), Some("the branch is for a case that cannot come"))
                .with_label(guard.span(), format!("this has already tested `{}`", path(key)))
        }
        Cause::Text(text) => {
            let help = match text.trim_ascii() {
                b"false" => "print nothing for false, or compare the text with `eq`",
                b"" => "trim the white space, as with `{{-` and `-}}`",
                _ => "compare it with `eq`, or take off the quotes",
            };
            finding(format!("this test is always true: {} is text that is not empty", quoted(text)))
                .with_help(help)
        }
        Cause::DefaultTrue(key) => finding(format!(
            "this test is always true: `{}: false` is replaced by `true`",
            path(key)
        ))
        .with_help("`default` takes `false` for unset: put the default in values.yaml"),
        Cause::Mismatch(wanted, near) => finding(format!(
            "the text is never {}, though it can be {}",
            quoted(wanted),
            quoted(near)
        )),
    })
}

/// A comparison with a string that the schema does not allow.
fn ruled_out(reading: &Reading, key: KeyId, text: &[u8], site: Site) -> Option<Finding> {
    let (keys, text) = (&reading.keys, std::str::from_utf8(text).ok()?);
    let scope = keys.scope_of(key);
    let schema = reading.instance(scope).chart.schema.as_ref()?;
    let (root, mut pointer) = (schema.json().ok()?, String::new());
    for name in keys.names(scope, key) {
        pointer = if name == "*" {
            format!("{pointer}/items")
        } else {
            format!("{pointer}/properties/{name}")
        };
        if let Some(target) = root.pointer(&pointer)?["$ref"].as_str() {
            target.strip_prefix('#')?.clone_into(&mut pointer);
        }
    }
    pointer.push_str("/enum");
    let allowed: Vec<&str> =
        root.pointer(&pointer)?.as_array()?.iter().filter_map(Json::as_str).collect();
    // A test for "" is a habit, and no claim that the value can be empty.
    if text.is_empty() || allowed.contains(&text) || keys.is_open(key) {
        return None;
    }
    let message =
        format!("`{}` is never {text:?}: the schema rules that out", keys.path(scope, key));
    let finding = read_finding(&RULE, RULE.severity, site.span(), message)
        .with_label(schema.span_of(&pointer), "the allowed values are here");
    let near = source::suggest::nearest(text, allowed);
    let finding =
        lowered(finding, near.is_none().then_some("the schema may rule it out on purpose"));
    Some(Finding { help: near.map(|near| format!("did you mean {near:?}?")), ..finding })
}
