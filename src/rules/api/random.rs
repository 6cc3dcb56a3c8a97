//! Faults in text that differs from one install to the next.
//!
//! What a lint draws is one of the texts that Helm can give, so a fault in it is real. But `lookup`
//! finds nothing offline, and that is no evidence. Both make text uncertain.

use yaml::Kind;

use super::wording::quoted;
use super::wrong_type;
use crate::diagnostic::Severity;
use crate::rules::{Context, Report};

/// To trace a character is slow, and drawn text shows what it is at its start.
const MAX_TRACED: usize = 32;

/// Whether a report on uncertain text holds whatever a cluster has.
pub fn is_to_blame(report: &Report, cx: &Context) -> bool {
    let node = report.mark.node;
    if matches!(node.kind(), Kind::Int(_) | Kind::Float(_)) {
        return report.rule.id() == wrong_type::RULE.id();
    }
    // An empty `lookup` prints neither a capital nor a quote, and a drawn text starts with them.
    let telling = node.text().match_indices(|it: char| it.is_ascii_uppercase() || it == '"');
    telling.take(MAX_TRACED).any(|(at, _)| cx.sources((node, at..at + 1)).uncertain)
}

/// Takes the drawn text out of a report.
pub fn reword(report: &mut Report) {
    let node = report.mark.node;
    report.message = report.message.replace(&quoted(node.text()), "the generated text");
    if report.rule.id() != wrong_type::RULE.id() {
        // Another draw may pass.
        report.severity = report.severity.min(Severity::Warning);
        let help = "keep it to what this field takes, as `randAlphaNum 5 | lower` does for a name";
        report.help.get_or_insert_with(|| help.to_owned());
    }
}
