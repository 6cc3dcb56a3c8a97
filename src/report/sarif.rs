//! `sarif`: SARIF 2.1.0, with what GitHub's code scanning asks for.

use std::collections::BTreeSet;

use serde_json::{Value as Json, json};
use source::Span;

use super::{Entry, Report, counted, escape};
use crate::config::{family_name, rule_named};
use crate::fix::Fix;

const SCHEMA: &str = "https://json.schemastore.org/sarif-2.1.0.json";

/// GitHub refuses a file with more.
pub const MOST_RESULTS: usize = 25_000;

pub fn write(report: &Report) -> String {
    let mut entries: Vec<&Entry> = report.shown().collect();
    let left_out = entries.len().checked_sub(MOST_RESULTS + 1).map(|more| {
        entries = report.gravest_first();
        entries.truncate(MOST_RESULTS);
        let text =
            format!("{} left out, as GitHub takes {MOST_RESULTS}", counted(more + 1, "finding"));
        json!({"level": "warning", "message": {"text": text}})
    });
    let names: BTreeSet<&str> = entries.iter().map(|entry| entry.finding.rule.name).collect();
    let notifications = report
        .failures
        .iter()
        .map(|failure| json!({"level": "error", "message": {"text": plain(&failure.message)}}));
    escape::json(&json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": "chartlint",
                "semanticVersion": env!("CARGO_PKG_VERSION"),
                "rules": names.into_iter().filter_map(rule).collect::<Json>(),
            }},
            "invocations": [{
                "executionSuccessful": report.failures.is_empty(),
                "toolExecutionNotifications": notifications.chain(left_out).collect::<Json>(),
            }],
            "columnKind": "unicodeCodePoints",
            "results": entries.iter().map(|entry| result(report, entry)).collect::<Json>(),
        }],
    }))
}

fn rule(name: &str) -> Option<Json> {
    let rule = rule_named(name)?;
    let first_paragraph = rule.page.split("\n\n").nth(1).unwrap_or(rule.summary).replace('\n', " ");
    Some(json!({
        "id": rule.name,
        "shortDescription": {"text": rule.summary},
        // GitHub takes no more than this.
        "fullDescription": {"text": first_paragraph.chars().take(1000).collect::<String>()},
        "help": {"text": rule.page, "markdown": rule.page},
        "defaultConfiguration": {"level": rule.severity.to_string()},
        "properties": {"tags": [family_name(rule.family)]},
    }))
}

/// In a message, square brackets make a link and braces a placeholder.
fn plain(text: &str) -> String {
    let replacements = [("\\", "\\\\"), ("[", "\\["), ("]", "\\]"), ("{", "{{"), ("}", "}}")];
    replacements.iter().fold(escape::line(text), |text, (from, to)| text.replace(from, to))
}

fn result(report: &Report, entry: &Entry) -> Json {
    let finding = &entry.finding;
    let labels = || finding.labels.iter().zip(1..);
    // GitHub shows a related location only where the message links to it.
    let links = labels().map(|(label, id)| format!("[{}]({id})", plain(&label.message)));
    let remarks = report
        .remarks(entry)
        .into_iter()
        .map(|(heading, text)| format!("{heading}: {}", plain(&text)));
    let lines: Vec<_> = [plain(&finding.message)].into_iter().chain(links).chain(remarks).collect();
    let related = labels().map(|(label, id)| {
        json!({"id": id, "message": {"text": plain(&label.message)}, "physicalLocation": location(report, &label.span)})
    });
    let mut result = json!({
        "ruleId": finding.rule.name,
        "level": finding.severity.to_string(),
        "message": {"text": lines.join("\n")},
        "locations": [{"physicalLocation": location(report, &finding.span)}],
        "relatedLocations": related.collect::<Json>(),
        // `upload-sarif` adds `primaryLocationLineHash`, and warns about any but its own.
        "partialFingerprints": {"chartlint/v1": entry.fingerprint},
    });
    if let Some(shown) = entry.shown_fix() {
        result["fixes"] = json!([fix(report, shown)]);
    }
    result
}

fn fix(report: &Report, fix: &Fix) -> Json {
    let files = fix.edits.chunk_by(|one, other| one.span.file.path == other.span.file.path);
    let changes = files.map(|edits| {
        let replacements = edits.iter().map(|edit| {
            json!({"deletedRegion": region(&edit.span), "insertedContent": {"text": edit.text}})
        });
        json!({"artifactLocation": artifact(report, &edits[0].span), "replacements": replacements.collect::<Json>()})
    });
    json!({
        "description": {"text": plain(&fix.title)},
        "artifactChanges": changes.collect::<Json>(),
        "properties": {"safe": fix.is_safe},
    })
}

fn location(report: &Report, span: &Span) -> Json {
    json!({"artifactLocation": artifact(report, span), "region": region(span)})
}

fn artifact(report: &Report, span: &Span) -> Json {
    json!({"uri": uri(&report.hosted_path(span)), "uriBaseId": "%SRCROOT%"})
}

fn region(span: &Span) -> Json {
    let (start, end) = (span.start(), span.end());
    json!({"startLine": start.line, "startColumn": start.column, "endLine": end.line, "endColumn": end.column})
}

fn uri(path: &str) -> String {
    let encode = |byte: u8| match byte {
        b'-' | b'.' | b'_' | b'~' | b'/' => char::from(byte).to_string(),
        _ if byte.is_ascii_alphanumeric() => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    path.bytes().map(encode).collect()
}
