use kustomize::{Remark, RemarkKind};

use super::finding;
use crate::diagnostic::{Finding, Severity};
use crate::rules::{Check, Family, Rule};

pub static RULE: Rule = Rule {
    name: "lossy-patch",
    family: Family::Gitops,
    severity: Severity::Warning,
    summary: "An item of a patch lacks its merge key, so the list's other items are dropped",
    page: include_str!("../../../rules/lossy-patch.md"),
    check: Check::Remark(check),
};

fn check(remark: &Remark) -> Option<Finding> {
    let RemarkKind::ItemWithoutKey { key } = &remark.kind else { return None };
    let help = format!("give it the `{key}` of the item to change");
    Some(finding(&RULE, remark.span.clone(), remark.to_string()).with_help(help))
}
