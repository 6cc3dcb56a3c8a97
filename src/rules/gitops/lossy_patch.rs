use kustomize::Remark;

use super::finding;
use crate::diagnostic::{Finding, Severity};
use crate::rules::{Check, Family, Rule};

pub static RULE: Rule = Rule {
    name: "lossy-patch",
    family: Family::Gitops,
    severity: Severity::Warning,
    summary: "An item of a patch lacks its merge key, so the list's other items are dropped",
    page: include_str!("../../../rules/lossy-patch.md"),
    check: Check::Elsewhere,
};

/// `key` is what the item's list is merged by.
pub fn report(remark: &Remark, key: &str) -> Finding {
    finding(&RULE, remark.span.clone(), remark.to_string())
        .with_help(format!("give it the `{key}` of the item to change"))
}
