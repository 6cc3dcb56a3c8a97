use std::sync::LazyLock;

use helm::documents::{HOOKS, words};
use kube::Object;
use regex_lite::Regex;
use source::{Span, suggest};

use super::maintained;
use crate::diagnostic::{Finding, Severity};
use crate::reading::Reading;
use crate::rules::sites::read_finding;
use crate::rules::{Check, Context, Family, Mark, Rule};

pub static RULE: Rule = Rule {
    name: "unknown-hook",
    family: Family::Chart,
    severity: Severity::Warning,
    summary: "`helm.sh/hook` names an event that Helm does not know, so the object is left out",
    page: include_str!("../../../rules/unknown-hook.md"),
    check: Check::Chart(check),
};

const CRD_INSTALL: &str = "crd-install";

fn describe(event: &str) -> (String, String) {
    let message = format!("Helm knows no hook `{event}`, so it leaves this object out");
    let help = match (event, suggest::nearest(event, HOOKS.iter().copied())) {
        ("", _) => "remove the annotation, or the comma too many".to_owned(),
        (CRD_INSTALL, _) => "that was Helm 2's way: put the CRD into `crds/`".to_owned(),
        (_, Some(near)) => format!("did you mean `{near}`?"),
        _ => "use `test`, or `pre-` or `post-` with `install`, `upgrade`, `rollback` or `delete`"
            .to_owned(),
    };
    (message, help)
}

/// For an object that Helm leaves out of the release, and that no other rule sees.
pub fn check_dropped<'a>(object: &Object<'a>, cx: &mut Context<'a>) {
    let node = object.annotation("helm.sh/hook");
    let (group, kind) = (object.spec().get("group").text(), object.spec().at("names.kind").text());
    // A chart that also serves Helm 2 has its CRDs twice, and loses none.
    if node.text() == CRD_INSTALL && cx.input_crds.find(group, kind).is_some() {
        return;
    }
    for (event, part) in words(node.text()).filter(|(event, _)| !HOOKS.contains(&event.as_str())) {
        let (message, help) = describe(&event);
        let part = Some(part).filter(|part| !part.is_empty());
        cx.report(&RULE, Mark { node, part }, message).help(help);
    }
}

/// The `helm lint` of Helm 3 finds `crd-install` in any branch.
fn check(reading: &Reading, findings: &mut Vec<Finding>) {
    static KEY: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"helm\.sh/hook"?:\s+"?$"#).expect("it is valid"));
    for template in maintained(reading.root.chart).flat_map(|chart| &chart.templates) {
        let file = &template.file;
        for at in memchr::memmem::find_iter(&file.bytes, CRD_INSTALL) {
            if KEY.is_match(&String::from_utf8_lossy(&file.bytes[at.saturating_sub(80)..at])) {
                let (message, help) = describe(CRD_INSTALL);
                let span = Span::new(file, at..at + CRD_INSTALL.len());
                findings.push(read_finding(&RULE, RULE.severity, span, message).with_help(help));
            }
        }
    }
}
