//! What the formats make of triage's verdicts.

use kube::Minors;
use serde_json::Value as Json;
use source::{SourceFile, Span};

use super::*;
use crate::diagnostic::Confidence;
use crate::rules::suppressions::unused_suppression::RULE as UNUSED;

fn entry(input: usize, message: &str, reason: &str) -> Entry {
    let span = Span::new(&SourceFile::new("a.yaml", "a: b\n".into()), 3..4);
    let finding = Finding::new(UNUSED.id(), Severity::Warning, span, message);
    let finding =
        Finding { confidence: Confidence::Possible, reason: Some(reason.into()), ..finding };
    let sighting = Sighting { input, fails_on: Minors::NONE, needs_values: false };
    Entry::new(finding, sighting, Vec::new())
}

fn report(levels: &[PodSecurityLevel]) -> Report {
    let input = |(index, level): (usize, &PodSecurityLevel)| Checked {
        name: format!("chart{index}"),
        pod_security: Some(*level),
        ..Checked::default()
    };
    Report {
        entries: (0..levels.len()).map(|index| entry(index, "kept", "it is a guess")).collect(),
        inputs: levels.iter().enumerate().map(input).collect(),
        root: source::normalize(".".as_ref()),
        ..Report::default()
    }
}

fn json(report: &Report) -> Json {
    serde_json::from_str(&report.write(Format::Json, Look::PLAIN)).unwrap()
}

#[test]
fn a_lowered_finding_gives_its_reason() {
    let report = report(&[PodSecurityLevel::Baseline]);
    let text = report.write(Format::Text, Look::PLAIN);
    assert!(text.contains("\n  reason: it is a guess\n"), "{text}");
    assert!(text.contains("\nPod Security level needed: baseline.\n"), "{text}");
    let json = json(&report);
    assert_eq!(json["findings"][0]["confidence"], "possible");
    assert_eq!(json["findings"][0]["reason"], "it is a guess");
    assert_eq!(json["summary"]["inputs"][0]["pod_security"], "baseline");
    assert_eq!(json.get("dismissed"), None);
}

#[test]
fn dismissed_findings_are_listed_and_fail_nothing() {
    let mut report = report(&[PodSecurityLevel::Baseline]);
    report.entries.clear();
    report.inputs[0].fail_on = FailOn::Note;
    report.dismissed = Some(vec![entry(0, "dropped", "a map works")]);
    assert!(!report.fails());
    let text = report.write(Format::Text, Look::PLAIN);
    assert!(text.starts_with("dismissed[unused-suppression]: dropped\n"), "{text}");
    assert!(text.contains("reason: a map works") && text.contains("no errors or warnings"));
    assert_eq!(
        report.write(Format::Short, Look::PLAIN),
        "a.yaml:1:4: dismissed[unused-suppression]: dropped (a map works)\n"
    );
    assert_eq!(json(&report)["dismissed"][0]["reason"], "a map works");
    assert_eq!(report.write(Format::Gitlab, Look::PLAIN), "[]\n");
}

#[test]
fn the_summary_of_a_repository_fits_a_screen() {
    let mut levels = vec![PodSecurityLevel::Restricted; 200];
    levels[7] = PodSecurityLevel::Privileged;
    insta::assert_snapshot!(summary(&report(&levels), Look::PLAIN), @r"
    Rule                Warnings
    unused-suppression       200

    Input     Warnings
    chart0           1
    chart1           1
    chart10          1
    chart100         1
    chart101         1
    chart102         1
    194 more       194

    Checked 200 charts: 200 warnings.
    Pod Security level needed: privileged by `chart7`; restricted by 199 inputs.
    ");
}

#[test]
fn sarif_keeps_the_gravest_findings_that_github_takes() {
    let mut report = report(&[PodSecurityLevel::Baseline]);
    report.entries.extend((0..sarif::MOST_RESULTS).map(|_| entry(0, "many", "")));
    report.entries[sarif::MOST_RESULTS].finding.severity = Severity::Error;
    let sarif = report.write(Format::Sarif, Look::PLAIN);
    assert_eq!(sarif.matches("ruleId").count(), sarif::MOST_RESULTS);
    assert!(sarif.contains("1 finding left out") && sarif.contains(r#""level": "error""#));
}

#[test]
fn junit_names_each_case_once() {
    let mut report = report(&[PodSecurityLevel::Baseline; 4]);
    report.entries.truncate(2);
    let junit = report.write(Format::Junit, Look::PLAIN);
    let names = junit.split("<testcase name=\"").skip(1).filter_map(|rest| rest.split('"').next());
    assert_eq!(
        names.collect::<Vec<_>>(),
        [
            "unused-suppression at a.yaml:1:4",
            "unused-suppression at a.yaml:1:4 (2)",
            "chartlint on chart2",
            "chartlint on chart3"
        ]
    );
}
