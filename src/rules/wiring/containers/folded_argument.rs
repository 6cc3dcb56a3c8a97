//! An item of `args` that is indented too far or lacks its dash, and so continues the one above.

use std::cell::LazyCell;
use std::ops::Range;

use kube::Pod;

use crate::diagnostic::Severity;
use crate::rules::workload::steps::{arguments, may_start_shell};
use crate::rules::{Check, Claim, Context, Family, Rule};

pub static RULE: Rule = Rule {
    name: "folded-argument",
    family: Family::Wiring,
    severity: Severity::Warning,
    summary: "An argument is indented too far or lacks its dash, so YAML joins it to the one above",
    page: include_str!("../../../../rules/folded-argument.md"),
    check: Check::Pod(check),
};

fn check<'a>(pod: &Pod<'a>, cx: &mut Context<'a>) {
    for container in pod.containers() {
        // A script's line may well go on with a flag.
        let sign = LazyCell::new(|| {
            if arguments(&container).any(|it| may_start_shell(&it)) { " - " } else { " -" }
        });
        for word in arguments(&container).filter(|it| it.is_plain() && it.text().contains(" -")) {
            let starts_line = |dash: &Range<usize>| {
                let before = &word.document().source()[..word.range_of(dash.clone()).start];
                before.trim_end_matches(' ').ends_with('\n')
            };
            let mut dashes = word.text().match_indices(*sign).map(|(at, _)| at + 1..at + 2);
            let Some(dash) = dashes.find(starts_line) else { continue };
            let message =
                format!("container `{}` gets this item as part of the one above", container.name);
            cx.report(&RULE, (word, dash), message)
                .claim(Claim::Code)
                .help("start it with `- `, indented as far as the item above");
        }
    }
}
