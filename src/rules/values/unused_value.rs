use std::cell::LazyCell;

use source::Span;

use super::{lost_option, mistyped_key};
use crate::diagnostic::{Finding, Severity};
use crate::reading::{KeyId, Keys, Reading, Written, has_anchor, is_anchor};
use crate::rules::sites::read_finding;
use crate::rules::{Check, Family, Rule};

pub static RULE: Rule = Rule {
    name: "unused-value",
    family: Family::Values,
    severity: Severity::Note,
    summary: "values.yaml offers a value that nothing reads",
    page: include_str!("../../../rules/unused-value.md"),
    check: Check::Chart(check),
};

/// Top-level keys that are there for other charts.
const SHARED: [&str; 3] = ["global", "tags", "exports"];

fn check(reading: &Reading, findings: &mut Vec<Finding>) {
    let (keys, instances) = (&reading.keys, reading.root.all());
    for chart in reading.root.chart.all() {
        // Aliases give a chart several scopes, and its values serve them all.
        let uses = instances.iter().filter(|instance| std::ptr::eq(instance.chart, chart));
        let scopes: Vec<KeyId> = uses
            .filter_map(|instance| {
                instance.scope.iter().try_fold(Keys::TOP, |key, name| keys.find(key, name))
            })
            .collect();
        let is_read_whole = scopes
            .iter()
            .flat_map(|&scope| keys.ancestry(scope))
            .any(|key| keys[key].is_read_whole);
        if !chart.is_own || chart.metadata.is_library() || scopes.is_empty() || is_read_whole {
            continue;
        }
        let tops = Written::documents(chart).flat_map(Written::parts);
        visit_all(
            reading,
            tops.filter(|top| !SHARED.contains(&top.node.name())),
            &scopes,
            findings,
        );
    }
}

/// `parents` are the keys by which templates read the map that holds the entries.
fn visit_all<'a>(
    reading: &Reading,
    entries: impl Iterator<Item = Written<'a>>,
    parents: &[KeyId],
    findings: &mut Vec<Finding>,
) {
    let keys = &reading.keys;
    let slips = LazyCell::new(|| -> Vec<Span> {
        let siblings = parents.iter().flat_map(|&parent| &keys[parent].children);
        let absent = siblings.filter(|&&key| keys[key].is_read && !keys[key].is_declared());
        absent.filter_map(|&key| Some(mistyped_key::check(reading, key)?.span)).collect()
    });
    entries.for_each(|it| visit(reading, it, parents, &|key| slips.contains(key), findings));
}

fn visit(
    reading: &Reading,
    entry: Written,
    parents: &[KeyId],
    is_mistyped: &dyn Fn(&Span) -> bool,
    findings: &mut Vec<Finding>,
) {
    let keys = &reading.keys;
    let readers = keys.readers(parents, entry.node.name());
    if readers.is_empty() && !has_anchor(entry.node) {
        if is_mistyped(&entry.key_span()) {
            return;
        }
        let message = format!("`{}` is never read", entry.node.path());
        let severity = match lost_option::severity(reading, entry, parents) {
            Severity::Warning if is_offered(findings, &entry.key_span()) => Severity::Note,
            severity => severity,
        };
        let finding = read_finding(&RULE, severity, entry.key_span(), message);
        findings.push(
            finding.with_help("setting it has no effect: use it in a template, or remove it"),
        );
    } else if entry.node.is_map()
        && !is_anchor(entry.node)
        && readers.iter().all(|&key| !keys[key].is_read_whole && !keys[key].is_scope)
    {
        // What an alias or a merge brings in is written elsewhere, and may be read there.
        let is_written_here =
            |part: &Written| part.node.key().range().start > entry.node.key().range().start;
        visit_all(reading, entry.parts().filter(is_written_here), &readers, findings);
    }
}

/// Whether a slip in a template has named the key as the one that was meant.
fn is_offered(findings: &[Finding], key: &Span) -> bool {
    let slips = findings.iter().take_while(|it| it.rule != RULE.id());
    let mut labels = slips.filter(|it| it.severity > Severity::Note).flat_map(|it| &it.labels);
    labels.any(|label| label.span == *key)
}
