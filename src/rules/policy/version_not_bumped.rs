//! A chart repository publishes each version once.

use std::cmp::Ordering;
use std::sync::Arc;

use go::versions::Version;
use source::{SourceFile, Span};

use crate::diagnostic::{Finding, Severity};
use crate::rules::{Check, Family, Rule};

pub static RULE: Rule = Rule {
    name: "version-not-bumped",
    family: Family::Policy,
    severity: Severity::Error,
    summary: "A chart has changed since `--changed-since`, but its version has not risen",
    page: include_str!("../../../rules/changes/version-not-bumped.md"),
    check: Check::Fault,
};

/// Compares the Chart.yaml of a changed chart with what it was at `revision`.
pub fn check(old: &SourceFile, new: &Arc<SourceFile>, revision: &str) -> Option<Finding> {
    let (old, document) =
        (yaml::parse_first(&old.bytes).ok()?, yaml::parse_first(&new.bytes).ok()?);
    let (was, is) = (old.root().get("version").text(), document.root().get("version"));
    let message = match Version::parse(is.text()).ok()?.cmp(&Version::parse(was).ok()?) {
        Ordering::Greater => return None,
        Ordering::Equal => {
            format!("the chart has changed since `{revision}`, but its version is still {was}")
        }
        Ordering::Less => {
            format!("the chart's version is lower than the {was} that it had at `{revision}`")
        }
    };
    let finding = Finding::new(RULE.id(), RULE.severity, Span::new(new, is.range()), message);
    Some(finding.with_help("raise `version`, or the change is never published"))
}
