use kustomize::{Remark, RemarkKind};

use super::finding;
use crate::diagnostic::{Finding, Severity};
use crate::rules::{Check, Family, Rule};

pub static RULE: Rule = Rule {
    name: "stale-reference",
    family: Family::Gitops,
    severity: Severity::Warning,
    summary: "A field names a generated object without its hash",
    page: include_str!("../../../rules/stale-reference.md"),
    check: Check::Remark(check),
};

fn check(remark: &Remark) -> Option<Finding> {
    let RemarkKind::StaleReference { name, generator, .. } = &remark.kind else { return None };
    // The hash changes with the data, so the message leaves it out.
    let message = format!("`{name}` gets a hash, and this field does not follow it");
    let help = "give both one namespace, name the field in `configurations`, or set \
                `disableNameSuffixHash`";
    let found = finding(&RULE, remark.span.clone(), message).with_help(help);
    Some(found.with_label(generator.first_line(), "it is generated here"))
}
