//! Reads every branch. A render that reaches the call reports it too, as an error.

use std::collections::BTreeMap;

use helm::blame::nearest_helper;
use source::Span;

use crate::diagnostic::{Finding, Severity};
use crate::reading::Reading;
use crate::rules::sites::{read_finding, with_other_places};
use crate::rules::{Check, Family, Rule};

pub static RULE: Rule = Rule {
    name: "undefined-helper",
    family: Family::Templates,
    severity: Severity::Error,
    summary: "A template calls a helper that nothing defines",
    page: include_str!("../../../rules/undefined-helper.md"),
    check: Check::Chart(check),
};

fn check(reading: &Reading, findings: &mut Vec<Finding>) {
    let Reading { helpers, seen, .. } = reading;
    // Each call with whether it lies in a helper that nothing uses.
    let mut calls: BTreeMap<&[u8], Vec<(bool, Span)>> = BTreeMap::new();
    for mention in reading.mentions.iter().filter(|mention| helpers.get(mention.name).is_none()) {
        let is_offered =
            mention.chart.metadata.is_library() && std::ptr::eq(mention.chart, reading.root.chart);
        let is_idle =
            mention.within.is_some_and(|helper| !seen.called.contains(helper)) && !is_offered;
        calls.entry(mention.name).or_default().push((is_idle, mention.site.span()));
    }
    let nearest = |name: &[u8]| {
        nearest_helper(&String::from_utf8_lossy(name), helpers.iter().map(|(name, _)| name))
    };
    for &(name, site) in &seen.failed_calls {
        if !site.is_in_value() || nearest(name).is_some() {
            calls.entry(name).or_default().push((false, site.span()));
        }
    }
    for (name, mut calls) in calls {
        if seen.embedded_helpers.contains(name) || reading.root.may_define(name) {
            continue;
        }
        calls.sort();
        let (near, name, (is_idle, span)) =
            (nearest(name), String::from_utf8_lossy(name), calls.remove(0));
        // A library may leave a helper for its users to define.
        let is_hook = reading.root.chart.metadata.is_library() && near.is_none();
        let severity = if is_idle || is_hook { Severity::Note } else { Severity::Warning };
        let mut finding =
            read_finding(&RULE, severity, span, format!("helper `{name}` is not defined"));
        finding.help = near.map(|near| format!("did you mean `{near}`?"));
        finding.topic = name.into_owned();
        findings.push(with_other_places(finding, calls.into_iter().map(|(_, span)| span)));
    }
}
