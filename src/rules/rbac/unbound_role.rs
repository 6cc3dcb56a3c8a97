//! Rights that reach no pod: a Role without a binding, or a binding to an account that none uses.

use kube::{Object, Pod, Release};

use super::{account, is_role};
use crate::diagnostic::Severity;
use crate::rules::{Check, Context, Family, Harm, Rule};

pub static RULE: Rule = Rule {
    name: "unbound-role",
    family: Family::Rbac,
    severity: Severity::Warning,
    summary: "A chart's Role reaches no pod's account",
    page: include_str!("../../../rules/unbound-role.md"),
    check: Check::Release(check),
};

fn check<'a>(release: &Release<'a>, cx: &mut Context<'a>) {
    // Plain manifests are seldom all that a cluster has.
    if release.name.is_none() || !release.is_complete || release.may_hide("RoleBinding") {
        return;
    }
    for role in release.of_kind("Role").filter(|role| is_role(role)) {
        check_role(role, release, cx);
    }
    for pod in release.pods.iter().filter(|pod| !pod.is_embedded && !pod.is_short_lived()) {
        check_pod(pod, release, cx);
    }
}

fn check_role<'a>(role: &Object<'a>, release: &Release<'a>, cx: &mut Context<'a>) {
    let may_grant = |binding: &Object| {
        let named = binding.node.get("roleRef");
        let is_for_it = named.get("kind").text() == "Role" && named.get("name").text() == role.name;
        // One that names no role of the release is `missing-reference`'s to report.
        let is_misled = || {
            binding.kind == "RoleBinding"
                && binding.name == role.name
                && account::role(binding, release).is_none()
        };
        is_for_it || named.get("name").is_unknown() || is_misled()
    };
    if role.node.get("rules").is_empty() || account::bindings(release).any(may_grant) {
        return;
    }
    // A Role that is named after no workload and no account of the chart is for users to bind.
    let is_served = |pod: &&Pod| {
        let name = account::of(pod).text();
        [name, pod.owner.name].contains(&role.name)
            && release.find("ServiceAccount", role.namespace, name).is_some()
    };
    if !release.pods.iter().any(|pod| is_served(&pod)) {
        return;
    }
    let message = format!("no binding names Role `{}`, so it grants nothing", role.name);
    cx.report(&RULE, role.metadata().get("name"), message)
        .at_action()
        .lacks("RoleBinding", Harm::PodFails)
        .help("create its RoleBinding under the same condition as the Role");
}

/// A pod that runs as `default`, beside a bound account that was made for it.
fn check_pod<'a>(pod: &Pod<'a>, release: &Release<'a>, cx: &mut Context<'a>) {
    let own = account::of(pod);
    if own.is_unknown() || !matches!(own.text(), "" | "default") {
        return;
    }
    let Some(meant) = release.find("ServiceAccount", pod.owner.namespace, pod.owner.name) else {
        return;
    };
    let uses_it =
        |other: &Pod| account::of(other).is_unknown() || account::of(other).text() == meant.name;
    let mut subjects = account::bindings(release).flat_map(account::subjects);
    let subject = subjects.find(|subject| subject.text() == meant.name);
    let Some(subject) = subject.filter(|_| !release.pods.iter().any(uses_it)) else { return };
    let message = format!(
        "{} `{}` runs as `default`, so the rights of its account reach no pod",
        pod.owner.kind, pod.owner.name
    );
    cx.report(&RULE, own, message)
        .label(subject, "the rights go to this account")
        .help(format!("set `serviceAccountName: {}`", meant.name));
}
