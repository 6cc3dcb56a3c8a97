//! A dependency's `condition` that Helm passes over, so that the subchart is always installed.

use helm::{Dependency, Instance};
use source::Span;

use crate::diagnostic::{Finding, Severity};
use crate::reading::{KeyId, Keys, Reading};
use crate::rules::sites::{lowered, read_finding};
use crate::rules::values::twin;
use crate::rules::{Check, Family, Rule};

pub static RULE: Rule = Rule {
    name: "unknown-condition",
    family: Family::Chart,
    severity: Severity::Warning,
    summary: "A dependency's `condition` names no boolean, so Helm passes over it",
    page: include_str!("../../../rules/unknown-condition.md"),
    check: Check::Chart(check),
};

fn check(reading: &Reading, findings: &mut Vec<Finding>) {
    for instance in reading.root.all().into_iter().filter(|it| it.chart.is_own) {
        let all = instance.chart.metadata.dependencies().iter();
        let dependencies = all.filter(|it| !it.condition.trim().is_empty());
        findings.extend(dependencies.filter_map(|it| check_one(&reading.keys, instance, it)));
    }
}

fn check_one(keys: &Keys, instance: &Instance, dependency: &Dependency) -> Option<Finding> {
    let scope = instance.scope.iter().try_fold(Keys::TOP, |key, name| keys.find(key, name))?;
    let find = |path: &str| path.split('.').try_fold(scope, |key, name| keys.find(key, name));
    let name = dependency.key();
    let finding = |message: String| {
        let finding = read_finding(&RULE, RULE.severity, span_of(dependency), message);
        Finding { topic: name.to_owned(), ..finding }
    };
    let paths: Vec<&str> = dependency.condition.trim().split(',').collect();
    let is_switch =
        |&other: &KeyId| keys[other].default_value().is_some_and(|node| node.as_bool().is_some());
    if let Some(at) = paths.iter().position(|path| path.trim() != *path && !path.trim().is_empty())
    {
        let message = format!(
            "Helm keeps the space beside the comma, so `{}` is never found",
            paths[at].trim()
        );
        let is_decided =
            paths[..at].iter().filter_map(|path| find(path)).any(|key| is_switch(&key));
        return Some(lowered(
            finding(message).with_help("write the paths with no space between them"),
            is_decided.then_some("an earlier path has a default, and so decides anyway"),
        ));
    }
    let named: Vec<KeyId> = paths.iter().filter_map(|path| find(path)).collect();
    let defaults = || named.iter().filter_map(|&key| Some((key, keys[key].default_value()?)));
    if named.iter().any(is_switch) {
        return None;
    }
    if let Some((key, _)) = defaults().find(|(_, node)| node.is_set()) {
        let message =
            format!("`{}` is no boolean, so it cannot turn `{name}` off", keys.path(scope, key));
        let written = keys[key].written.first()?.key_span();
        return Some(
            finding(message).with_label(written, "Helm takes only `true` or `false` here"),
        );
    }
    let key = *named.first().filter(|_| defaults().next().is_none())?;
    let siblings = keys[keys[key].parent?].children.iter().copied().filter(is_switch);
    let mut alike = siblings.filter(|&other| {
        twin::likeness(keys[key].name, keys[other].name)
            .is_some_and(|it| it <= twin::Likeness::Synonym)
    });
    // An alias, or a key that is spelt otherwise, moves the switch to another map.
    let moved = || {
        let maps = keys[scope].children.iter().copied();
        let mut maps = maps.filter(|&map| {
            keys[map].name == name
                || twin::is_slip(keys[map].name, paths[0].split('.').next().unwrap_or_default())
        });
        maps.find_map(|map| keys.find(map, keys[key].name).filter(is_switch))
    };
    let message = format!(
        "no values.yaml has `{}`, so `{name}` is installed unless a user adds it",
        paths[0]
    );
    Some(match alike.next().or_else(moved) {
        Some(meant) => finding(message)
            .with_label(keys[meant].written.first()?.key_span(), "this does not switch it")
            .with_help(format!("did you mean `{}`?", keys.path(scope, meant))),
        None => lowered(
            finding(message).with_help("give it a default in values.yaml"),
            Some("no key is like it, so it may be left to the user"),
        ),
    })
}

/// The condition in the dependency's entry, or else the entry.
fn span_of(dependency: &Dependency) -> Span {
    let file = &dependency.span.file;
    let written = yaml::parse_first(&file.bytes).ok().and_then(|document| {
        let mut entries = helm::field(document.root(), "dependencies").items();
        let entry = entries.rfind(|entry| entry.range().start <= dependency.span.range.start)?;
        Some(helm::node_span(file, helm::field(entry, "condition")))
    });
    written.unwrap_or_else(|| dependency.span.clone())
}
