//! The labels of `required-labels`.

use kube::Object;

use crate::diagnostic::Severity;
use crate::rules::{Check, Context, Family, Rule};

pub static RULE: Rule = Rule {
    name: "missing-label",
    family: Family::Policy,
    severity: Severity::Warning,
    summary: "An object lacks a label that the team requires",
    page: include_str!("../../../rules/missing-label.md"),
    check: Check::Object(check),
};

const DEFAULT_LABEL: &str = "app.kubernetes.io/name";

fn check<'a>(object: &Object<'a>, cx: &mut Context<'a>) {
    let labels = object.metadata().get("labels");
    let is_lacking =
        |label: &&str| labels.get(label).text().is_empty() && !labels.get(label).is_unknown();
    let lacking: Vec<&str> = match &cx.settings.required_labels {
        Some(required) => required.iter().map(String::as_str).filter(is_lacking).collect(),
        None => [DEFAULT_LABEL].into_iter().filter(is_lacking).collect(),
    };
    if !lacking.is_empty() && object.metadata().is_map() {
        let message = format!(
            "{} `{}` has no label `{}`",
            object.kind,
            object.name,
            lacking.join("` and no `")
        );
        cx.report(&RULE, labels, message).help("add it to `metadata.labels`");
    }
}
