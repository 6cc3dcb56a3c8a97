use helm::{Chart, HelperNames};
use memchr::memmem::Finder;
use rustc_hash::FxHashSet;

use crate::diagnostic::{Finding, Severity};
use crate::reading::Reading;
use crate::rules::sites::read_finding;
use crate::rules::values::twin::is_slip;
use crate::rules::{Check, Family, Rule};

pub static RULE: Rule = Rule {
    name: "unused-helper",
    family: Family::Templates,
    severity: Severity::Note,
    summary: "A helper is defined, and nothing calls it",
    page: include_str!("../../../rules/unused-helper.md"),
    check: Check::Chart(check),
};

fn check(reading: &Reading, findings: &mut Vec<Finding>) {
    let seen = &reading.seen;
    if seen.is_partial {
        return;
    }
    let mentioned: FxHashSet<&[u8]> = reading.mentions.iter().map(|mention| mention.name).collect();
    let undefined = mentioned.iter().copied().filter(|name| reading.helpers.get(name).is_none());
    let undefined = HelperNames::of(undefined);
    // `undefined-helper` speaks for these.
    let is_mistyped = |name: &[u8]| {
        let name = String::from_utf8_lossy(name);
        undefined.for_search().iter().any(|call| is_slip(call, &name))
    };
    for (name, helper) in reading.helpers.iter() {
        let is_ours = helper.chart.is_own && !helper.chart.metadata.is_library();
        let is_used = || seen.may_call(name) || mentioned.contains(name) || is_mistyped(name);
        if is_ours && helper.define.is_some() && !is_used() && !may_serve_others(reading, name) {
            let message = format!("helper `{}` is never called", String::from_utf8_lossy(name));
            findings.push(read_finding(&RULE, RULE.severity, helper.span(), message));
        }
    }
}

/// Whether it is offered to the chart's users, or meant for a third party's subchart.
fn may_serve_others(reading: &Reading, name: &[u8]) -> bool {
    let quoted = [b"\"", name].concat();
    let finder = Finder::new(&quoted);
    let names_it = |text: &[u8]| {
        finder.find_iter(text).any(|at| matches!(text.get(at + quoted.len()), Some(b'"' | b'\\')))
    };
    let in_chart = |chart: &Chart| {
        if chart.is_own {
            let files = chart.files.iter().map(|(_, file)| file);
            chart
                .values
                .iter()
                .map(|values| &values.file)
                .chain(files)
                .any(|file| names_it(&file.bytes))
        } else {
            chart.templates.iter().any(|template| names_it(&template.file.bytes))
        }
    };
    let is_for_missing =
        reading.root.all().iter().flat_map(|instance| instance.missing()).any(|dependency| {
            name.strip_prefix(dependency.name.as_bytes()).is_some_and(|rest| rest.starts_with(b"."))
        });
    is_for_missing || reading.root.chart.all().into_iter().any(in_chart)
}
