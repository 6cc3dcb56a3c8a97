//! One finding for a slip that stands in several places.

use source::Span;

use crate::diagnostic::{Finding, Severity};

const MAX_OTHER_PLACES: usize = 8;

/// A finding that was found by reading, so that no flags are known to show it.
pub fn read_finding(
    rule: &'static super::Rule,
    severity: Severity,
    span: Span,
    message: String,
) -> Finding {
    Finding { reproduce: None, ..Finding::new(rule.id(), severity, span, message) }
}

/// Makes it a note, if there is a reason to.
pub fn lowered(finding: Finding, reason: Option<&str>) -> Finding {
    let Some(reason) = reason else { return finding };
    let severity = Severity::Note;
    Finding { severity, confidence: severity.into(), reason: Some(reason.to_owned()), ..finding }
}

/// Labels the places where the slip stands too.
pub fn with_other_places(finding: Finding, places: impl IntoIterator<Item = Span>) -> Finding {
    with_labels(finding, places, "and here")
}

/// The same, for places that fail by the slip, so that what a render finds there is no further fault.
pub fn explaining(finding: Finding, places: impl IntoIterator<Item = Span>) -> Finding {
    let places: Vec<Span> = places.into_iter().collect();
    // A note does not speak for what a render proves.
    if finding.severity == Severity::Note || places.iter().all(|place| *place == finding.span) {
        return with_other_places(finding, places);
    }
    explained_by(finding, places, "and here")
}

/// For a finding on the one line to edit, by which all of `places` fail.
pub fn explained_by(finding: Finding, mut places: Vec<Span>, label: &str) -> Finding {
    places.sort();
    places.dedup();
    with_labels(Finding { explains: places.clone(), ..finding }, places, label)
}

/// One in each other file comes first.
fn with_labels(finding: Finding, places: impl IntoIterator<Item = Span>, label: &str) -> Finding {
    let mut places: Vec<Span> = places.into_iter().filter(|span| *span != finding.span).collect();
    places.sort();
    places.dedup_by_key(|span| (span.file.path.clone(), span.start().line));
    let mut files = vec![finding.span.file.path.clone()];
    let (first, rest): (Vec<_>, Vec<_>) = places.into_iter().partition(|span| {
        let is_new = !files.contains(&span.file.path);
        files.extend(is_new.then(|| span.file.path.clone()));
        is_new
    });
    let places = first.into_iter().chain(rest).take(MAX_OTHER_PLACES);
    places.fold(finding, |finding, span| finding.with_label(span, label))
}
