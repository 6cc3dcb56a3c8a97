//! A test of the cluster's version that only holds for versions without a suffix.

use helm::in_range;
use kube::Minors;
use source::{Extent, Span};
use template::ast::{Node, Pipeline};

use crate::diagnostic::{Finding, Severity};
use crate::reading::{Reading, Script, function_of};
use crate::rules::sites::{read_finding, with_other_places};
use crate::rules::{Check, Family, Rule};

pub static RULE: Rule = Rule {
    name: "suffixed-version",
    family: Family::Templates,
    severity: Severity::Warning,
    summary: "A test of the Kubernetes version fails where that has a suffix, as on EKS and GKE",
    page: include_str!("../../../rules/suffixed-version.md"),
    check: Check::Chart(check),
};

/// How a chart reads the whole version, with its suffix.
const VERSIONS: [&str; 2] = [".KubeVersion.Version", ".KubeVersion.GitVersion"];

fn check(reading: &Reading, findings: &mut Vec<Finding>) {
    let mut tests: Vec<(&str, Span)> = Vec::new();
    for script in reading.scripts.iter().filter(|script| script.mentions("semverCompare")) {
        script.each_pipeline(|node, pipeline| {
            if let Some((range, at)) = blind_range(script, pipeline)
                && !asks_for_api(script, node)
                && !is_idle(reading, script, at)
            {
                tests.push((range, script.span(at)));
            }
        });
    }
    let Some((range, span)) = tests.first().cloned() else { return };
    let version = format!("v1.{}.0-eks-1", Minors::NEWEST);
    let message =
        format!("`{range}` does not hold for a version with a suffix, such as `{version}`");
    let finding = read_finding(&RULE, RULE.severity, span, message)
        .with_help("end each version of the range in `-0`, as in `>=1.21-0`");
    findings.push(with_other_places(finding, tests.into_iter().map(|(_, span)| span)));
}

/// The range of a test that holds for the newest version, and not once that has a suffix.
fn blind_range<'a>(script: &Script<'a>, pipeline: &'a Pipeline) -> Option<(&'a str, Extent)> {
    let (test, version) = match &pipeline.commands[..] {
        [test, ..] if test.arguments.len() == 2 => (test, &test.arguments[1]),
        [first, test, ..] if first.arguments.is_empty() => (test, &first.head),
        _ => return None,
    };
    let constant = test.arguments.first().filter(|_| function_of(test) == Some("semverCompare"))?;
    let range = std::str::from_utf8(constant.string(script.source())?).ok()?;
    let holds = |suffix| in_range(range, &format!("v1.{}.0{suffix}", Minors::NEWEST));
    let is_whole = VERSIONS.iter().any(|it| script.text(version.extent).ends_with(it));
    (is_whole && holds("") && !holds("-eks-1")).then_some((range, constant.extent))
}

/// Whether the guard also holds where the cluster serves an API, whatever its version says.
fn asks_for_api(script: &Script, node: &Node) -> bool {
    let Node::Control(control) = node else { return false };
    control.condition.commands.first().and_then(function_of) == Some("or")
        && script.text(control.condition.extent).contains(".APIVersions.Has")
}

/// Whether it stands in a helper that nothing calls.
fn is_idle(reading: &Reading, script: &Script, at: Extent) -> bool {
    let helper = script.file.parsed().defines.iter().rfind(|it| it.extent.start <= at.start);
    script.file.is_partial() && helper.is_some_and(|it| !reading.seen.may_call(&it.name))
}
