//! `json`. Scripts rely on these types: fields may be added, but none changed within a version.

use kube::Minors;
use serde::Serialize;
use source::Span;

use super::matrix::{self, Row};
use super::{Entry, Report, escape};
use crate::config::{Level, PodSecurity};
use crate::diagnostic::Confidence;

const VERSION: u32 = 1;

#[derive(Serialize)]
struct Document<'a> {
    version: u32,
    findings: Vec<Finding<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    dismissed: Option<Vec<Finding<'a>>>,
    summary: Summary<'a>,
}

#[derive(Serialize)]
struct Finding<'a> {
    rule: &'a str,
    severity: Level,
    confidence: &'static str,
    message: &'a str,
    help: Option<&'a str>,
    reason: Option<&'a str>,
    #[serde(flatten)]
    place: Place<'a>,
    labels: Vec<Label<'a>>,
    resource: Option<Resource<'a>>,
    k8s: Vec<String>,
    reproduce: Option<Vec<String>>,
    fix: Option<Fix<'a>>,
    fingerprint: &'a str,
    input: &'a str,
    deployments: Vec<&'a str>,
}

#[derive(Serialize)]
struct Place<'a> {
    file: &'a str,
    line: usize,
    column: usize,
    end_line: usize,
    end_column: usize,
}

#[derive(Serialize)]
struct Label<'a> {
    message: &'a str,
    #[serde(flatten)]
    place: Place<'a>,
}

#[derive(Serialize)]
struct Fix<'a> {
    safe: bool,
    title: &'a str,
    edits: Vec<Edit<'a>>,
}

#[derive(Serialize)]
struct Edit<'a> {
    #[serde(flatten)]
    place: Place<'a>,
    text: &'a str,
}

#[derive(Serialize)]
struct Resource<'a> {
    kind: &'a str,
    name: &'a str,
}

#[derive(Serialize)]
struct Summary<'a> {
    charts: usize,
    renders: usize,
    branches: Branches,
    manifests: usize,
    kustomizations: usize,
    releases: usize,
    releases_without_chart: usize,
    suppressed: usize,
    in_baseline: usize,
    fixed: usize,
    inputs: Vec<Input<'a>>,
    failures: Vec<&'a str>,
    not_checked: &'a [String],
    #[serde(skip_serializing_if = "Option::is_none")]
    unrendered: Option<Vec<Branch<'a>>>,
}

#[derive(Serialize)]
struct Branches {
    total: usize,
    rendered: usize,
}

#[derive(Serialize)]
struct Input<'a> {
    path: &'a str,
    deployment: Option<&'a str>,
    k8s: Vec<String>,
    fails_on: Vec<String>,
    fails_with_other_values_on: Vec<String>,
    needs: Option<String>,
    pod_security: Option<PodSecurity>,
    partly_checked: bool,
    objects: usize,
    untried_scenarios: usize,
}

#[derive(Serialize)]
struct Branch<'a> {
    #[serde(flatten)]
    place: Place<'a>,
    reason: Option<&'a str>,
}

pub fn write(report: &Report) -> String {
    let total: usize = report.explored().map(|chart| chart.branches).sum();
    let unrendered = report.explored().flat_map(|chart| &chart.unrendered);
    let unrendered: Vec<_> = unrendered.collect();
    let summary = Summary {
        charts: report.charts(),
        renders: report.total(|input| input.renders),
        branches: Branches { total, rendered: total.saturating_sub(unrendered.len()) },
        manifests: report.total(|input| input.manifests.unwrap_or(0)),
        kustomizations: report.total(|input| input.deployed.builds),
        releases: report.total(|input| input.deployed.releases),
        releases_without_chart: report.total(|input| input.deployed.unchecked_releases),
        suppressed: report.suppressed,
        in_baseline: report.known,
        fixed: report.fixed.len(),
        inputs: matrix::rows(report).iter().map(input).collect(),
        failures: report.failures.iter().map(|failure| &*failure.message).collect(),
        not_checked: &report.skipped,
        unrendered: report.coverage.then(|| {
            unrendered
                .iter()
                .map(|(span, reason)| Branch { place: place(span), reason: reason.as_deref() })
                .collect()
        }),
    };
    let dismissed = report.dismissed.as_ref().map(|entries| findings(report, entries));
    let findings = findings(report, &report.entries);
    escape::json(&Document { version: VERSION, findings, dismissed, summary })
}

fn findings<'a>(report: &'a Report, entries: &'a [Entry]) -> Vec<Finding<'a>> {
    entries.iter().map(|entry| finding(report, entry)).collect()
}

fn finding<'a>(report: &'a Report, entry: &'a Entry) -> Finding<'a> {
    let finding = &entry.finding;
    let labels = finding.labels.iter();
    Finding {
        rule: finding.rule.name,
        severity: finding.severity.into(),
        confidence: match finding.confidence {
            Confidence::Certain => "certain",
            Confidence::Likely => "likely",
            Confidence::Possible => "possible",
        },
        message: &finding.message,
        reason: finding.reason.as_deref(),
        help: finding.help.as_deref(),
        place: place(&finding.span),
        labels: labels
            .map(|label| Label { message: &label.message, place: place(&label.span) })
            .collect(),
        resource: finding.resource.as_ref().map(|it| Resource { kind: &it.kind, name: &it.name }),
        k8s: versions(finding.k8s),
        reproduce: report.reproduce(entry),
        fix: entry.shown_fix().map(|fix| Fix {
            safe: fix.is_safe,
            title: &fix.title,
            edits: fix
                .edits
                .iter()
                .map(|it| Edit { place: place(&it.span), text: &it.text })
                .collect(),
        }),
        fingerprint: &entry.fingerprint,
        input: &report.input_of(entry).name,
        deployments: report.deployments_of(entry),
    }
}

fn input<'a>(row: &Row<'a>) -> Input<'a> {
    Input {
        path: &row.input.name,
        deployment: row.input.deployment.as_deref(),
        k8s: versions(row.input.targets),
        fails_on: versions(row.fails_on | row.input.known_to_fail_on),
        fails_with_other_values_on: versions(row.may_fail_on),
        needs: row.input.needs.map(|minor| format!("1.{minor}")),
        pod_security: row.input.pod_security.map(Into::into),
        partly_checked: row.input.is_partly_checked,
        objects: row.input.objects,
        untried_scenarios: row.input.untried,
    }
}

fn place(span: &Span) -> Place<'_> {
    let (start, end) = (span.start(), span.end());
    Place {
        file: &span.file.path,
        line: start.line,
        column: start.column,
        end_line: end.line,
        end_column: end.column,
    }
}

fn versions(minors: Minors) -> Vec<String> {
    minors.iter().map(|minor| format!("1.{minor}")).collect()
}
