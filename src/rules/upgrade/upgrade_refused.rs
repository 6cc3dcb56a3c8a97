use helm::{HelmVersion, Problem};
use kube::Object;

use super::change::Change;
use super::{Role, Upgrade};
use crate::diagnostic::{Finding, Severity};
use crate::rules::{Check, Context, Family, Rule};

pub static RULE: Rule = Rule {
    name: "upgrade-refused",
    family: Family::Upgrade,
    severity: Severity::Error,
    summary: "Helm, the API server or the chart itself stops an upgrade",
    page: include_str!("../../../rules/upgrade-refused.md"),
    check: Check::Upgrade(check),
};

fn check<'a>(upgrade: &Upgrade<'a>, cx: &mut Context<'a>) {
    for [old, new] in upgrade.meetings() {
        let Some(Obstacle { message, topic, help }) = obstacle(old, new, upgrade) else { continue };
        let [old, new] = [old, new].map(|(object, _)| object.metadata().get("name"));
        cx.report(&RULE, new, message).topic(topic).label(old, "as installed").help(help);
    }
    upgrade.changes.iter().for_each(|change| check_leftovers(change, cx));
}

pub(super) struct Obstacle {
    message: String,
    topic: &'static str,
    help: &'static str,
}

/// Why Helm refuses to write over what the install left outside the release.
pub(super) fn obstacle(
    (old, old_role): (Object, Role),
    (new, new_role): (Object, Role),
    upgrade: &Upgrade,
) -> Option<Obstacle> {
    let is_owned = old.labels().get("app.kubernetes.io/managed-by").text() == "Helm"
        && old.annotation("meta.helm.sh/release-name").text() == upgrade.release_name
        && old.annotation("meta.helm.sh/release-namespace").text() == upgrade.namespace;
    let (kind, name) = (new.kind, new.name);
    let (message, topic, help) = match (old_role, new_role) {
        (Role::Definition, Role::Managed) if !is_owned => (
            format!("the CRD `{name}` was installed from `crds/`, so Helm refuses to take it over"),
            "from crds",
            "leave it in `crds/`, or have users upgrade with `--take-ownership`",
        ),
        (Role::Hook, Role::Managed) if !is_owned => (
            format!("{kind} `{name}` was left by a hook, so Helm refuses to take it over"),
            "from hook",
            "give it another name, or have users upgrade with `--take-ownership`",
        ),
        (_, Role::Hook) if upgrade.helm == HelmVersion::V3 => (
            format!("{kind} `{name}` is still there, so Helm 3 cannot create it as a hook"),
            "hook exists",
            "add `before-hook-creation` to its `helm.sh/hook-delete-policy`",
        ),
        _ => return None,
    };
    Some(Obstacle { message, topic, help })
}

/// Reports what the server filled in or kept, and the new object forbids.
fn check_leftovers<'a>(change: &Change<'a>, cx: &mut Context<'a>) {
    match change.new.kind {
        "Deployment" if change.new.is_built_in() => strategy(change, "spec.strategy", cx),
        "StatefulSet" if change.new.is_built_in() => strategy(change, "spec.updateStrategy", cx),
        "Service" if change.new.is_built_in() => headless(change, cx),
        _ => {}
    }
    if change.helm == HelmVersion::V4 && change.new.is_built_in() {
        volumes(change, cx);
    }
}

fn strategy<'a>(change: &Change<'a>, field: &str, cx: &mut Context<'a>) {
    let (written, kind) = (change.new.node.at(field), change.new.kind);
    let chosen = written.get("type");
    if matches!(chosen.text(), "Recreate" | "OnDelete")
        && !written.get("rollingUpdate").is_set()
        && !change.old.node.at(field).is_unknown()
        && change.at(field)[1]["rollingUpdate"].is_object()
    {
        let message = format!(
            "`{}` forbids the `rollingUpdate` that the server gave {kind} `{}`, and the upgrade leaves it there",
            chosen.text(),
            change.new.name
        );
        cx.report(&RULE, chosen, message)
            .label(change.old.node.at(field), "installed without `rollingUpdate`")
            .help("first release a version that writes `rollingUpdate` out, so that Helm can remove it");
    }
}

fn headless<'a>(change: &Change<'a>, cx: &mut Context<'a>) {
    let (address, kind) = (change.old.spec().get("clusterIP"), change.new.spec().get("type"));
    if address.text() == "None"
        && change.new.spec().get("clusterIP").text().is_empty()
        && matches!(kind.text(), "NodePort" | "LoadBalancer")
    {
        let (name, chosen) = (change.new.name, kind.text());
        let message = format!("Service `{name}` stays headless, which `{chosen}` forbids");
        cx.report(&RULE, kind, message)
            .label(address, "the server keeps this")
            .help("rename the Service, so that Helm replaces it");
    }
}

/// A volume without a source became an `emptyDir`.
fn volumes<'a>(change: &Change<'a>, cx: &mut Context<'a>) {
    for (old, new) in change.old.pods().iter().zip(change.new.pods()) {
        for bare in old.spec.get("volumes").items().filter(|it| it.len() == 1) {
            let name = bare.get("name").text();
            let volume = new.spec.get("volumes").items().find(|it| it.get("name").text() == name);
            let mut fields = volume.into_iter().flat_map(|it| it.entries());
            let source =
                fields.find(|(key, it)| !matches!(*key, "name" | "emptyDir") && it.is_set());
            if let Some((key, source)) = source {
                let message = format!(
                    "volume `{name}` keeps the `emptyDir` that the server gave it, and cannot have `{key}` too"
                );
                cx.report(&RULE, source, message)
                    .label(bare, "installed without a source")
                    .help("rename the volume");
            }
        }
    }
}

/// For what stops the new chart's render, with values that installed the old one. Users can often
/// get past it with further values.
pub fn stopped_render(problem: Problem, is_refusal: bool) -> Finding {
    let said = problem.message.trim_start_matches("the chart refuses these values: ");
    let (message, help) = if is_refusal {
        (
            format!("the chart refuses to upgrade with the values that installed it: {said}"),
            "give the value a default, or say in the upgrade notes what users must set",
        )
    } else {
        (
            format!("the chart installs, but does not render as an upgrade: {said}"),
            "`lookup` finds what the old chart made: allow for keys that it lacks",
        )
    };
    let finding = Finding::new(RULE.id(), Severity::Warning, problem.span, message);
    Finding { labels: problem.labels, topic: problem.topic, ..finding }.with_help(help)
}
