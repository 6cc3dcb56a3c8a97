//! `gitlab`: a Code Quality report.

use serde_json::json;

use super::{Report, escape};
use crate::diagnostic::Severity;

pub fn write(report: &Report) -> String {
    let issues = report.shown().map(|entry| {
        let finding = &entry.finding;
        let remarks = report
            .remarks(entry)
            .into_iter()
            .map(|(heading, text)| format!(" ({heading}: {text})"));
        json!({
            "description": escape::line(&(finding.message.clone() + &remarks.collect::<String>())),
            "check_name": finding.rule.name,
            "fingerprint": entry.fingerprint,
            "severity": match finding.severity {
                Severity::Error => "critical",
                Severity::Warning => "major",
                Severity::Note => "info",
            },
            "location": {
                "path": report.hosted_path(&finding.span),
                "lines": {"begin": finding.span.start().line},
            },
        })
    });
    escape::json(&issues.collect::<Vec<_>>())
}
