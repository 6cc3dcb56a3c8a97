//! An item of `args` that is indented too far, and so continues the one above.

use std::ops::Range;

use kube::Pod;

use crate::diagnostic::Severity;
use crate::rules::workload::steps::arguments;
use crate::rules::{Check, Claim, Context, Family, Rule};

pub static RULE: Rule = Rule {
    name: "folded-argument",
    family: Family::Wiring,
    severity: Severity::Warning,
    summary: "An argument is indented too far, so YAML joins it to the one above",
    page: include_str!("../../../../rules/folded-argument.md"),
    check: Check::Pod(check),
};

fn check<'a>(pod: &Pod<'a>, cx: &mut Context<'a>) {
    for container in pod.containers() {
        for word in arguments(&container).filter(|it| it.is_plain()) {
            let starts_line = |dash: &Range<usize>| {
                let before = &word.document().source()[..word.range_of(dash.clone()).start];
                before.trim_end_matches(' ').ends_with('\n')
            };
            let mut dashes = word.text().match_indices(" - ").map(|(at, _)| at + 1..at + 2);
            let Some(dash) = dashes.find(starts_line) else { continue };
            let message =
                format!("container `{}` gets this item as part of the one above", container.name);
            cx.report(&RULE, (word, dash), message)
                .claim(Claim::Code)
                .help("indent it as far as the item above, and no further");
        }
    }
}
