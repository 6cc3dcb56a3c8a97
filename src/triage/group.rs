//! Makes one finding of all that one edit would mend.

use rustc_hash::FxHashMap;
use source::Span;

use super::{Findings, Kept};
use crate::diagnostic::{Finding, Label, Severity};
use crate::rules::Family;
use crate::rules::templates::{garbled_value, undefined_helper};
use crate::rules::values::undefined_value;

/// `read` has what shows without a render. A render knows more of the same fault.
pub fn group(kept: Vec<Kept>, mut read: Vec<Finding>) -> Vec<Finding> {
    let mut causes = FxHashMap::default();
    let mut rendered = Findings::default();
    for Kept { mut finding, cause, holes } in kept {
        // A field that is found empty, and the key that is read in vain for it, are one slip.
        let shows_hole = (finding.rule == garbled_value::RULE.id()
            && finding.severity > Severity::Note)
            || (finding.severity == Severity::Error
                && matches!(finding.rule.family, Family::Api | Family::Wiring));
        let is_its_key = |slip: &mut Finding| {
            shows_hole
                && slip.rule == undefined_value::RULE.id()
                && holes.iter().any(|hole| overlaps(hole, &slip.span))
        };
        let slips: Vec<Finding> = read.extract_if(.., is_its_key).collect();
        for slip in slips {
            finding.help = slip.help.or(finding.help);
            finding.labels.insert(0, Label { span: slip.span, message: slip.message });
            finding.labels.extend(slip.labels);
        }
        causes.extend(cause.map(|cause| (finding.identity(), cause)));
        rendered.add(finding);
    }
    let (mut findings, mut by_cause) = (Vec::<Finding>::new(), FxHashMap::default());
    let mut rendered = rendered.into_sorted();
    // The gravest speaks for a group, and then the one that is easiest to see.
    rendered.sort_by_key(|it| {
        (std::cmp::Reverse(it.severity), it.reproduce.as_ref().map_or(usize::MAX, Vec::len))
    });
    for mut finding in rendered {
        if let Some(slip) = read.iter_mut().find(|slip| explains(slip, &finding)) {
            take_level(slip, &finding);
            continue;
        }
        // Reading knows when a call is left for a parent chart or a missing dependency to answer.
        if let Some(Finding { severity, reason: Some(reason), .. }) =
            read.iter().find(|it| it.is_same_fault(&finding))
            && finding.rule == undefined_helper::RULE.id()
        {
            finding.lower(*severity, reason);
        }
        let key = causes.remove(&finding.identity()).map(|cause| (finding.rule, cause));
        match key.map(|key| *by_cause.entry(key).or_insert(findings.len())) {
            Some(first) if first < findings.len() => {
                read.retain(|it| !it.is_same_fault(&finding));
                join(&mut findings[first], finding)
            }
            _ => findings.push(finding),
        }
    }
    let mut all = Findings::default();
    all.extend(findings);
    read.into_iter().for_each(|finding| all.add_unless_known(finding));
    all.into_sorted()
}

fn overlaps(one: &Span, other: &Span) -> bool {
    one.file.path == other.file.path
        && one.range.start < other.range.end
        && other.range.start < one.range.end
}

fn explains(slip: &Finding, finding: &Finding) -> bool {
    finding.severity > Severity::Note
        && slip.explains.iter().any(|place| overlaps(place, &finding.span))
}

/// A render shows how grave a slip is, and under which values.
fn take_level(slip: &mut Finding, shown: &Finding) {
    if shown.severity > slip.severity
        || (shown.severity == slip.severity && slip.reproduce.is_none())
    {
        (slip.severity, slip.confidence, slip.reason) =
            (shown.severity, shown.confidence, shown.reason.clone());
        slip.reproduce.clone_from(&shown.reproduce);
    }
    slip.fails_on |= shown.fails_on;
    Label::add(&mut slip.labels, &slip.span, shown.span.clone(), shown.message.clone());
}

fn join(first: &mut Finding, other: Finding) {
    first.k8s |= other.k8s;
    first.fails_on |= other.fails_on;
    let message =
        if other.message == first.message { "and here".to_owned() } else { other.message };
    let known = first.labels.len();
    Label::add(&mut first.labels, &first.span, other.span, message);
    // Other places to edit come right after the first piece of evidence.
    let added = first.labels.len() - known;
    first.labels[known.min(1)..].rotate_right(added);
}
