//! A controller that elects a leader, with no right to the lock.

use kube::{Container, Object, Pod, Release};
use yaml::Node;

use super::{account, covers, reaches};
use crate::diagnostic::Severity;
use crate::rules::workload::steps::arguments;
use crate::rules::{Check, Context, Family, Harm, Rule};

pub static RULE: Rule = Rule {
    name: "missing-permission",
    family: Family::Rbac,
    severity: Severity::Warning,
    summary: "A pod is told to elect a leader, and its account has no right to Leases",
    page: include_str!("../../../rules/missing-permission.md"),
    check: Check::Release(check),
};

/// The flags of Kubernetes' own components, and of those that its libraries scaffold.
const FLAGS: [&str; 3] = ["leader-elect", "leader-election", "enable-leader-election"];

fn check<'a>(release: &Release<'a>, cx: &mut Context<'a>) {
    for pod in release.pods.iter().filter(|pod| !pod.is_embedded) {
        for container in pod.containers() {
            if let Some(flag) = arguments(&container).find(|word| turns_on(word.text()))
                && let Some(roles) = roles_of(pod, release)
                && !roles.iter().any(|role| may_lock(role, &container))
            {
                report(pod, flag, &roles, cx);
            }
        }
    }
}

fn turns_on(argument: &str) -> bool {
    let flag = argument.strip_suffix("=true").unwrap_or(argument);
    flag.starts_with('-') && FLAGS.contains(&flag.trim_start_matches('-'))
}

/// All roles of a pod's account, if the release binds it and shows all that it grants.
fn roles_of<'a>(pod: &Pod<'a>, release: &Release<'a>) -> Option<Vec<Object<'a>>> {
    let name = account::of(pod).text();
    release.find("ServiceAccount", pod.owner.namespace, name).filter(|_| release.is_complete)?;
    let names_it = |it: Node| it.is_unknown() || it.text() == name;
    let bindings = account::bindings(release).filter(|it| account::subjects(it).any(names_it));
    let is_shown = |role: &Object| role.node.get("aggregationRule").is_absent();
    let roles = bindings.map(|it| account::role(it, release).filter(is_shown));
    roles.collect::<Option<Vec<_>>>().filter(|roles| !roles.is_empty())
}

/// Older programs hold their lock in a ConfigMap or in Endpoints.
fn may_lock(role: &Object, container: &Container) -> bool {
    let is_older_lock = |rule: Node| {
        ["configmaps", "endpoints"].iter().any(|it| covers(rule.get("resources"), it))
            && covers(rule.get("verbs"), "update")
    };
    let names_leases = arguments(container).any(|word| word.text().ends_with("=leases"));
    reaches(role, "coordination.k8s.io", "leases")
        || (!names_leases && role.node.get("rules").items().any(is_older_lock))
}

fn report<'a>(pod: &Pod<'a>, flag: Node<'a>, roles: &[Object<'a>], cx: &mut Context<'a>) {
    let (owner, name) = (pod.owner, account::of(pod).text());
    let message = format!(
        "{} `{}` elects a leader, but account `{name}` has no right to Leases",
        owner.kind, owner.name
    );
    let report = cx.report(&RULE, flag, message).lacks("leases", Harm::PodFails);
    report
        .help("grant `get`, `create` and `update` on `leases` in the group `coordination.k8s.io`");
    for role in roles.iter().take(2) {
        report.label(role.node.get("rules"), "this grants none");
    }
}
