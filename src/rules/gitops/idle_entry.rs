use kustomize::{Remark, RemarkKind};

use super::finding;
use crate::diagnostic::{Finding, Severity};
use crate::rules::{Check, Family, Rule};

pub static RULE: Rule = Rule {
    name: "idle-entry",
    family: Family::Gitops,
    severity: Severity::Warning,
    summary: "A patch, an image entry or a replacement matches nothing",
    page: include_str!("../../../rules/idle-entry.md"),
    check: Check::Remark(check),
};

fn check(remark: &Remark) -> Option<Finding> {
    let help = match &remark.kind {
        RemarkKind::IdleImage { nearest: Some(nearest), .. } => {
            format!("did you mean `{nearest}`?")
        }
        RemarkKind::IdleImage { .. } | RemarkKind::IdlePatch | RemarkKind::IdleReplacement => {
            "kustomize skips it without a word: mend or remove it".to_owned()
        }
        _ => return None,
    };
    Some(finding(&RULE, remark.span.clone(), remark.to_string()).with_help(help))
}
