use helm::KeyPath;
use helm::blame::setting_of;
use source::Span;
use value::Value;

use super::twin::{self, Likeness};
use crate::diagnostic::{Finding, Severity};
use crate::reading::{KeyId, Keys, Reading, has_anchor};
use crate::rules::{Check, Family, Rule};

pub static RULE: Rule = Rule {
    name: "unknown-value",
    family: Family::Values,
    severity: Severity::Warning,
    summary: "A value from `-f` or `--set` is never read",
    page: include_str!("../../../rules/unknown-value.md"),
    check: Check::Chart(check),
};

fn check(reading: &Reading, findings: &mut Vec<Finding>) {
    // A library has no templates that run.
    if !reading.root.chart.metadata.is_library() {
        visit(reading, reading.given.into(), &[Keys::TOP], findings);
    }
}

/// `readers` are the keys by which templates read `value`.
fn visit(reading: &Reading, value: Value, readers: &[KeyId], findings: &mut Vec<Finding>) {
    let keys = &reading.keys;
    if readers.iter().any(|&key| keys[key].is_read_whole) {
        return;
    }
    let item_readers = keys.readers(readers, "*");
    for &item in value.as_list().into_iter().flatten().filter(|_| !item_readers.is_empty()) {
        visit(reading, item, &item_readers, findings);
    }
    for (name, value) in value.as_map().into_iter().flat_map(|map| map.iter()) {
        let name = String::from_utf8_lossy(name);
        let inner = keys.readers(readers, &name);
        if !inner.is_empty() {
            visit(reading, value, &inner, findings);
        } else if !value.is_nil() {
            findings.extend(unknown(reading, readers, &name, value));
        }
    }
}

fn unknown(reading: &Reading, parents: &[KeyId], name: &str, value: Value) -> Option<Finding> {
    let (keys, setting) = (&reading.keys, setting_of(value)?);
    let written = setting.written.and_then(|(written, node)| Some((written.file?, node?)));
    if written.is_some_and(|(_, node)| has_anchor(node)) {
        return None;
    }
    let offered = parents
        .iter()
        .filter_map(|&parent| keys.find(parent, name))
        .find(|&key| keys[key].is_declared());
    let meant = meant(keys, parents, name);
    // One file of globals often serves many charts.
    let is_global = keys.ancestry(parents[0]).any(|key| key == Keys::GLOBAL);
    if is_global && meant.is_none_or(|(likeness, _)| likeness > Likeness::Spelling) {
        return None;
    }
    let place = |key: KeyId| keys[key].written.first().map(|written| written.key_span());
    let close = offered.or(meant.map(|(_, key)| key));
    // A flag has no place of its own.
    let span = written
        .map(|((file, offset), node)| {
            Span::new(file, offset + node.key().range().start..offset + node.key().range().end)
        })
        .or_else(|| close.and_then(place).filter(|span| reading.root.chart.owns(span)))
        .unwrap_or_else(|| reading.root.chart.metadata.span.clone());
    let path = KeyPath::from(setting.steps()).to_string();
    let message = format!("`{path}` is given, but no template reads it");
    let mut finding =
        Finding { topic: path, ..Finding::new(RULE.id(), RULE.severity, span, message) };
    finding.help = meant.map(|(_, key)| format!("did you mean `{}`?", keys.path(Keys::TOP, key)));
    let label = if offered.is_some() {
        "the chart offers it, but does not use it"
    } else {
        "this key is close"
    };
    Some(
        close
            .and_then(place)
            .into_iter()
            .fold(finding, |finding, span| finding.with_label(span, label)),
    )
}

/// A key that is read, beside the given one or under the same name a step or two away.
fn meant(keys: &Keys, parents: &[KeyId], name: &str) -> Option<(Likeness, KeyId)> {
    let is_read = |&key: &KeyId| !keys[key].is_any() && !keys.is_unread(key);
    let siblings =
        parents.iter().flat_map(|&parent| &keys[parent].children).copied().filter(is_read);
    let siblings = siblings.filter_map(|key| Some((twin::likeness(name, keys[key].name)?, 0, key)));
    let path = [keys.names(Keys::TOP, parents[0]), vec![name]].concat();
    let namesakes =
        keys.named(name).iter().copied().filter(|&key| !keys[key].is_item).filter(is_read);
    let namesakes = namesakes
        .map(|key| (Likeness::Level, twin::distance(&path, &keys.names(Keys::TOP, key)), key));
    let (likeness, _, key) =
        siblings.chain(namesakes.filter(|&(_, distance, _)| distance <= 2)).min()?;
    Some((likeness, key))
}
