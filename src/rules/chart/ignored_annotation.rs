use helm::documents::words;
use kube::Object;
use source::suggest;
use yaml::Node;

use crate::diagnostic::Severity;
use crate::rules::{Check, Context, Family, Remedy, Rule};

pub static RULE: Rule = Rule {
    name: "ignored-annotation",
    family: Family::Chart,
    severity: Severity::Warning,
    summary: "Helm ignores a hook's policy or weight, or a resource policy",
    page: include_str!("../../../rules/ignored-annotation.md"),
    check: Check::Object(check),
};

/// The annotations of a hook that list policies, and the policies.
const HOOK_POLICIES: [(&str, &[&str]); 2] = [
    ("helm.sh/hook-delete-policy", &["before-hook-creation", "hook-succeeded", "hook-failed"]),
    ("helm.sh/hook-output-log-policy", &["hook-succeeded", "hook-failed"]),
];

fn check<'a>(object: &Object<'a>, cx: &mut Context<'a>) {
    if object.chart.is_empty() {
        return;
    }
    resource_policy(object, cx);
    if object.hooks().next().is_some() {
        for (key, known) in HOOK_POLICIES {
            hook_policies(object.annotation(key), known, cx);
        }
        let weight = object.annotation("helm.sh/hook-weight");
        if !weight.text().is_empty()
            && weight.text().parse::<i64>().is_err()
            && weight.as_int().is_none()
        {
            cx.report(&RULE, weight, "a hook's weight must be a whole number, so Helm takes 0");
        }
    }
}

fn hook_policies<'a>(node: Node<'a>, known: &[&str], cx: &mut Context<'a>) {
    for (policy, part) in words(node.text()) {
        if !policy.is_empty() && !known.contains(&policy.as_str()) {
            let help = match suggest::nearest(&policy, known.iter().copied()) {
                Some(near) => format!("did you mean `{near}`?"),
                None => format!("it knows `{}`", known.join("`, `")),
            };
            let message = format!("Helm knows no policy `{policy}`, and ignores it");
            let remedy = Remedy::slip(&policy, known.iter().copied());
            cx.report(&RULE, (node, part), message).help(help).remedy(remedy);
        }
    }
}

fn resource_policy<'a>(object: &Object<'a>, cx: &mut Context<'a>) {
    let node = object.annotation("helm.sh/resource-policy");
    let is_in_list = object.node.parent().is_some();
    if is_in_list && !node.is_absent() {
        let message = "Helm ignores a resource policy inside a List, so an uninstall deletes this";
        cx.report(&RULE, node.key(), message)
            .severity(Severity::Error)
            .help("make it a document of its own");
    } else if suggest::nearest(node.text(), ["keep"]).is_some()
        && !node.text().trim().eq_ignore_ascii_case("keep")
    {
        cx.report(&RULE, node, "Helm knows no such resource policy").help("did you mean `keep`?");
    }
}
