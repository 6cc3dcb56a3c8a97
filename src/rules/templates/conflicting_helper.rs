use std::collections::BTreeMap;

use template::ast::{self, Node};

use crate::diagnostic::{Finding, Severity};
use crate::reading::{Helper, Reading};
use crate::rules::sites::read_finding;
use crate::rules::{Check, Family, Rule};

pub static RULE: Rule = Rule {
    name: "conflicting-helper",
    family: Family::Templates,
    severity: Severity::Warning,
    summary: "Two different helpers have one name, so one replaces the other",
    page: include_str!("../../../rules/conflicting-helper.md"),
    check: Check::Chart(check),
};

fn check(reading: &Reading, findings: &mut Vec<Finding>) {
    let mut by_name = BTreeMap::<_, Finding>::new();
    for &(name, lost) in &reading.helpers.replaced {
        let Some(kept) = reading.helpers.get(name) else { continue };
        let is_copy = !std::ptr::eq(lost.chart, kept.chart)
            && lost.chart.metadata.name == kept.chart.metadata.name;
        if is_copy
            || lost.define.is_none_or(|define| define.is_blank)
            || is_override(name, lost, kept)
            || gist(lost) == gist(kept)
            || !is_wanted(reading, name, lost)
        {
            continue;
        }
        let message = format!(
            "helper `{}` is defined twice, with different bodies",
            String::from_utf8_lossy(name)
        );
        // Nobody writes a helper under a prefix that a subchart uses without knowing of it.
        let is_meant = is_below(lost, kept) && name.contains(&b'.');
        let is_own = lost.chart.is_own || kept.chart.is_own;
        let severity = if is_own && !is_meant { RULE.severity } else { Severity::Note };
        let finding = if kept.chart.is_own && !lost.chart.is_own {
            read_finding(&RULE, severity, kept.span(), message)
                .with_label(lost.span(), "it replaces this one")
        } else {
            read_finding(&RULE, severity, lost.span(), message)
                .with_label(kept.span(), "Helm uses this one instead")
        };
        let finding = match by_name.remove(&(name, severity)) {
            Some(first) => first.with_label(lost.span(), "this one is lost too"),
            None => finding.with_help(
                "all charts of a release share one namespace of helpers: rename or remove one",
            ),
        };
        by_name.insert((name, severity), finding);
    }
    findings.extend(by_name.into_values());
}

/// Whether a chart replaces a helper of its dependency on purpose.
fn is_override(name: &[u8], lost: Helper, kept: Helper) -> bool {
    let has_prefix = |helper: Helper| {
        let rest = name.strip_prefix(helper.chart.metadata.name.as_bytes());
        rest.is_some_and(|rest| !rest.first().is_some_and(u8::is_ascii_alphanumeric))
    };
    let is_library = lost.chart.metadata.is_library() && !kept.chart.metadata.is_library();
    is_library || is_below(lost, kept) && has_prefix(lost)
}

fn is_below(lost: Helper, kept: Helper) -> bool {
    kept.chart.all().into_iter().skip(1).any(|chart| std::ptr::eq(chart, lost.chart))
}

/// Whether anything calls the name that may have meant the lost helper.
fn is_wanted(reading: &Reading, name: &[u8], lost: Helper) -> bool {
    let quoted = [b"\"", name, b"\""].concat();
    let count = |text: &[u8]| memchr::memmem::find_iter(text, &quoted).count();
    if lost.chart.is_own {
        return reading.seen.called.contains(name);
    }
    lost.chart.templates.iter().map(|template| count(&template.file.bytes)).sum::<usize>() > 1
}

/// The words of a helper's body, without comments and trimming.
fn gist(helper: Helper<'_>) -> Vec<&[u8]> {
    let (text, mut words) = (&helper.file.file.bytes, Vec::new());
    ast::walk(&helper.body().nodes, &mut |node| {
        let extent = match node {
            Node::Text(extent) | Node::Template { extent, .. } => *extent,
            Node::Action(pipeline, _) => pipeline.extent,
            Node::Control(control) => control.condition.extent,
            Node::Break | Node::Continue => return,
        };
        words.extend(
            text[extent.range()].split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()),
        );
    });
    words
}
