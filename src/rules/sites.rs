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

/// Labels the places where the slip stands too, one in each other file first.
pub fn with_other_places(finding: Finding, places: impl IntoIterator<Item = Span>) -> Finding {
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
    places.fold(finding, |finding, span| finding.with_label(span, "and here"))
}
