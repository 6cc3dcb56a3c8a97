//! `github`: workflow commands that annotate lines, and the step's summary.

use super::{Entry, Look, Report, counted, escape, matrix, summary};
use crate::diagnostic::Severity;

/// GitHub drops a summary of more than 1 MiB, and other commands of the step may add to it.
const SUMMARY_LIMIT: usize = 900 << 10;

fn message(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A").replace("##[", r"##\[")
}

fn property(text: &str) -> String {
    message(&escape::line(text)).replace(':', "%3A").replace(',', "%2C")
}

pub fn write(report: &Report) -> String {
    let failures = report.failures.iter().map(|failure| {
        format!("::error title=chartlint::{}\n", message(&escape::line(&failure.message)))
    });
    // GitHub shows only the first ten of each level.
    let annotations = report.gravest_first().into_iter().map(|entry| annotation(report, entry));
    failures.chain(annotations).chain([summary(report, Look::PLAIN)]).collect()
}

fn annotation(report: &Report, entry: &Entry) -> String {
    let finding = &entry.finding;
    let level = match finding.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Note => "notice",
    };
    let (start, end) = (finding.span.start(), finding.span.end());
    let mut place = format!("line={},endLine={}", start.line, end.line);
    if start.line == end.line {
        place += &format!(",col={},endColumn={}", start.column, end.column);
    }
    let (file, title) = (property(&report.hosted_path(&finding.span)), property(finding.rule.name));
    format!("::{level} file={file},{place},title={title}::{}\n", message(&report.details(entry)))
}

/// Markdown for `$GITHUB_STEP_SUMMARY`, with all findings and the version matrix.
pub fn step_summary(report: &Report) -> String {
    let mut text = "## chartlint\n\n".to_owned();
    let failures = report.failures.iter().map(|failure| format!("Error: {}", failure.message));
    let skipped = report.skipped.iter().map(|skipped| format!("Not checked: {skipped}"));
    for sentence in summary::sentences(report).into_iter().chain(failures).chain(skipped) {
        text += &format!("{}\n\n", escape::markdown(&sentence));
    }
    text += &versions(report);
    let entries = report.gravest_first();
    if !entries.is_empty() {
        text += "| Level | Rule | Place | Finding |\n|---|---|---|---|\n";
    }
    for (index, entry) in entries.iter().enumerate() {
        let row = finding_row(report, entry);
        if text.len() + row.len() > SUMMARY_LIMIT {
            text += &format!("\nThe log has {} more.\n", counted(entries.len() - index, "finding"));
            break;
        }
        text += &row;
    }
    text + "\n"
}

fn versions(report: &Report) -> String {
    let rows = matrix::rows(report);
    let targets = matrix::targets(&rows);
    if targets.is_empty() {
        return String::new();
    }
    let heads: String = targets.iter().map(|minor| format!(" 1.{minor} |")).collect();
    let mut text =
        format!("| Input |{heads} |\n|---|{}---|\n", ":-:|".repeat(targets.iter().count()));
    for row in &rows {
        let cells: String =
            targets.iter().map(|minor| format!(" {} |", row.verdict(minor).word())).collect();
        text += &format!("| {} |{cells} {} |\n", escape::code(&row.input.title()), row.remark());
    }
    if rows.iter().any(matrix::Row::needs_footnote) {
        text += &format!("\n\\{}\n", matrix::FOOTNOTE);
    }
    text + "\n"
}

fn finding_row(report: &Report, entry: &Entry) -> String {
    let finding = &entry.finding;
    let place = format!("{}:{}", report.hosted_path(&finding.span), finding.span.start().line);
    let mut text = escape::markdown(&finding.message);
    for (heading, remark) in report.remarks(entry) {
        let is_command = heading == super::text::COMMAND_HEADING;
        let remark = if is_command { escape::code(&remark) } else { escape::markdown(&remark) };
        text += &format!("<br>{heading}: {remark}");
    }
    format!(
        "| {} | {} | {} | {text} |\n",
        finding.severity,
        finding.rule.name,
        escape::code(&place)
    )
}
