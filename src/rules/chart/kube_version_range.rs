use go::versions::Constraint;
use helm::Metadata;
use kube::{Minors, Targets};

use crate::diagnostic::{Finding, Severity};
use crate::rules::{Check, Family, Remedy, Rule};

pub static RULE: Rule = Rule {
    name: "kube-version-range",
    family: Family::Chart,
    severity: Severity::Warning,
    summary: "The chart's `kubeVersion` does not fit the targets",
    page: include_str!("../../../rules/kube-version-range.md"),
    check: Check::Fault,
};

/// The oldest minor that is taken to be in use: providers sell support for about ten releases.
const OLDEST_IN_USE: u8 = Minors::NEWEST - 10;

/// `is_asked` says that the user named the targets. `causes` are the faults that show on some
/// minors only.
pub fn check(
    metadata: &Metadata,
    admitted: Minors,
    targets: &Targets,
    is_asked: bool,
    causes: &[Finding],
) -> Vec<Finding> {
    let failing = causes.iter().fold(Minors::NONE, |all, cause| all | cause.fails_on);
    if Constraint::parse(&metadata.kube_version).is_err() {
        return Vec::new();
    }
    let range = &metadata.kube_version;
    let finding = |severity, topic: &str, message: String| Finding {
        topic: topic.to_owned(),
        ..Finding::new(RULE.id(), severity, metadata.kube_version_span.clone(), message)
    };
    let mut findings = Vec::new();
    // A target that names no patch stands for any.
    let is_excluded = |&minor: &u8| {
        let version = targets.full_version(minor);
        match version == Targets::default().full_version(minor) {
            true => !admitted.contains(minor),
            false => !metadata.admits(version.split(['-', '+']).next().unwrap_or_default()),
        }
    };
    let excluded: Minors = targets.minors.iter().filter(is_excluded).collect();
    if !excluded.is_empty() {
        findings.push(finding(Severity::Error, "excludes", format!("`kubeVersion: {range}` excludes Kubernetes {excluded}, so Helm refuses to install there")).on(excluded));
    }
    // Where the chart fails on a target, that is an error of its own.
    if !(admitted & failing).is_empty() && !(admitted - failing).is_empty() {
        let mut too_wide = finding(
            Severity::Warning,
            "admits",
            format!(
                "`kubeVersion: {range}` admits Kubernetes {}, on which the chart fails",
                admitted & failing
            ),
        );
        too_wide.help =
            range_for(admitted - failing).map(|range| format!("write `kubeVersion: \"{range}\"`"));
        // To shut out new versions would only hide the fault.
        let is_too_low = (admitted & failing).newest() < (admitted - failing).oldest();
        let range = range_for(admitted - failing).filter(|_| is_too_low);
        too_wide = too_wide.with_remedy(range.map(Remedy::KubeVersion));
        let oldest = targets
            .minors
            .oldest()
            .filter(|_| is_asked)
            .map_or(OLDEST_IN_USE, |it| it.min(OLDEST_IN_USE));
        if (admitted & failing).newest() < Some(oldest) {
            too_wide.lower(Severity::Note, "these versions are long out of support");
        }
        let causes = causes.iter().filter(|cause| !(cause.fails_on & admitted).is_empty()).take(3);
        findings.push(
            causes
                .fold(too_wide, |finding, cause| {
                    finding.with_label(cause.span.clone(), &cause.message)
                })
                .on(targets.minors),
        );
    }
    if let Some(minor) = admitted.newest().filter(|minor| {
        metadata.admits(&format!("1.{minor}.4")) && !metadata.admits(&format!("1.{minor}.4-eks-1"))
    }) {
        let message = format!(
            "`kubeVersion: {range}` lacks `-0`, so Helm 3 refuses managed clusters' versions such as 1.{minor}.4-eks-1"
        );
        let help = range_for(admitted)
            .map_or("add `-0` to each version in it".to_owned(), |range| {
                format!("write `kubeVersion: \"{range}\"`")
            });
        findings.push(
            finding(Severity::Warning, "prerelease", message)
                .with_help(help)
                .with_remedy(range_for(admitted).map(Remedy::KubeVersion))
                .on(targets.minors),
        );
    }
    findings
}

fn range_for(minors: Minors) -> Option<String> {
    let (oldest, newest) = (minors.oldest()?, minors.newest()?);
    let upper =
        if newest == Minors::NEWEST { String::new() } else { format!(" <1.{}.0-0", newest + 1) };
    (minors == Minors::between(oldest, newest)).then(|| format!(">=1.{oldest}.0-0{upper}"))
}
