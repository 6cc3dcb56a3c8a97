//! What a report says of the fixes that were made, and of those that could be.

use bstr::ByteSlice;
use source::Span;

use super::look::{GOOD, Look};
use super::{Entry, Report, counted, escape};
use crate::fix::{Edit, Fix};

/// A finding that `--fix` mended.
pub struct Fixed {
    pub span: Span,
    pub rule: &'static str,
    pub title: String,
}

impl Entry {
    /// Its fix, unless that repeats a secret.
    pub(super) fn shown_fix(&self) -> Option<&Fix> {
        let repeats = |edit: &Edit| {
            let mut secrets = self.hidden.iter().map(Span::text);
            secrets.any(|secret| !secret.is_empty() && edit.text.as_bytes().contains_str(secret))
        };
        self.fix.as_ref().filter(|fix| !fix.edits.iter().any(repeats))
    }
}

/// A line for each fix that was made.
pub fn made(report: &Report, look: Look) -> String {
    let lines = report.fixed.iter().map(|Fixed { span, rule, title }| {
        let tag = look.paint(GOOD, &format!("fixed[{rule}]"));
        format!("{}: {tag}: {}\n", escape::line(&span.to_string()), escape::line(title))
    });
    lines.chain((!report.fixed.is_empty()).then(|| "\n".to_owned())).collect()
}

pub fn count_made(report: &Report) -> Option<String> {
    (!report.fixed.is_empty()).then(|| format!("Fixed {}.", counted(report.fixed.len(), "finding")))
}

pub fn fixable(report: &Report) -> Option<String> {
    let fixes = || report.entries.iter().filter_map(|entry| entry.fix.as_ref());
    let safe = fixes().filter(|fix| fix.is_safe).count();
    let are = |count: usize| {
        let least = if report.has_untried_fixes { "At least " } else { "" };
        format!(
            "{least}{} {} fixable",
            counted(count, "finding"),
            if count == 1 { "is" } else { "are" }
        )
    };
    match (safe, fixes().count() - safe) {
        (0, 0) => None,
        (0, guesses) => Some(format!("{} with --fix --unsafe-fixes.", are(guesses))),
        (safe, 0) => Some(format!("{} with --fix.", are(safe))),
        (safe, more) => {
            Some(format!("{} with --fix, and {more} more with --unsafe-fixes.", are(safe)))
        }
    }
}
