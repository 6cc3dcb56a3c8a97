use kube::{Minors, Pod, Release};

use super::namespace_level::{self, Mode};
use super::needs;
use super::standards::{Violation, violations};
use crate::diagnostic::Severity;
use crate::rules::{Check, Context, Family, PodSecurityLevel, Rule};

pub static RULE: Rule = Rule {
    name: "pod-security",
    family: Family::Security,
    severity: Severity::Warning,
    summary: "A pod that the chosen Pod Security Standard forbids",
    page: include_str!("../../../rules/pod-security.md"),
    check: Check::PodInRelease(check),
};

/// The strictest level that admits the pod on all of `minors`.
pub fn strictest_level(pod: &Pod, minors: Minors) -> PodSecurityLevel {
    [PodSecurityLevel::Restricted, PodSecurityLevel::Baseline]
        .into_iter()
        .find(|&level| violations(pod, level, minors).is_empty())
        .unwrap_or(PodSecurityLevel::Privileged)
}

fn check<'a>(pod: &Pod<'a>, release: &Release<'a>, cx: &mut Context<'a>) {
    let is_named = cx.settings.pod_security.is_some();
    let modes = if is_named { Vec::new() } else { namespace_level::modes(release, pod) };
    if modes.is_empty() {
        check_pod(release, pod, None, cx);
    }
    modes.iter().for_each(|mode| check_pod(release, pod, Some(mode), cx));
}

fn check_pod<'a>(
    release: &Release<'a>,
    pod: &Pod<'a>,
    mode: Option<&Mode<'a>>,
    cx: &mut Context<'a>,
) {
    let named = mode.map(|it| it.level).or(cx.settings.pod_security);
    let level = named.unwrap_or(PodSecurityLevel::Baseline);
    let is_enforced = mode.map_or(named.is_some(), |it| it.is_enforced);
    let (targets, version) = (cx.targets, mode.and_then(|it| it.version));
    let name = if level == PodSecurityLevel::Restricted { "restricted" } else { "baseline" };
    let standard = format!("the {name} Pod Security Standard");
    let severity = if is_enforced { Severity::Error } else { Severity::Warning };
    for Violation { node, what, lacking_in, minors } in
        violations(pod, level, version.unwrap_or(targets))
    {
        let need = named.is_none().then(|| needs::reason(release, pod, node, &cx.settings.images));
        let report = match lacking_in {
            Some(container) => cx
                .report(
                    &RULE,
                    node,
                    format!("{standard} needs `{what}` on container `{container}`"),
                )
                .help(format!("set `{what}` in its `securityContext`"))
                .topic(what),
            None => cx.report(&RULE, node, format!("{standard} forbids {what}")).help(
                "remove it; if the pod needs it, give its namespace a lower level, and name that \
                 level with `--pod-security`",
            ),
        };
        report.severity(severity).on(version.map_or(minors, |_| targets)).by_choice();
        if let Some(mode) = mode {
            report.label(mode.label, "its namespace sets the level here");
        }
        let Some(need) = need else { continue };
        match need {
            Some(reason) => {
                let help = format!("{reason}, so give its namespace the `privileged` level");
                report.severity(Severity::Note).help(help);
            }
            // Whether a pod needs its privileges is one question.
            None => report.cause = Some(format!("{}/{}", pod.owner.kind, pod.owner.name)),
        }
    }
}
