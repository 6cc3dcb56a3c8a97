use kube::Object;
use yaml::Node;

use super::{CRD, Role, Upgrade, defines};
use crate::diagnostic::Severity;
use crate::rules::{Check, Context, Family, Rule};

pub static RULE: Rule = Rule {
    name: "lost-data",
    family: Family::Upgrade,
    severity: Severity::Warning,
    summary: "An upgrade deletes a claim or a CRD, or leaves it behind",
    page: include_str!("../../../rules/lost-data.md"),
    check: Check::Upgrade(check),
};

const CLAIM: &str = "PersistentVolumeClaim";

fn check<'a>(upgrade: &Upgrade<'a>, cx: &mut Context<'a>) {
    let holders = upgrade.old.in_role(Role::Managed);
    let holders = holders.filter(|it| matches!(it.kind, CLAIM | "StatefulSet" | CRD));
    for old in holders.filter(|it| it.is_built_in() && upgrade.new.is_complete) {
        let new = upgrade.new.counterpart(old);
        if new.is_some_and(|(_, role)| role == Role::Managed) {
            continue;
        }
        let is_kept = old.is_kept();
        let loss = match old.kind {
            CLAIM => claim(old, is_kept, upgrade),
            CRD => definition(old, is_kept, upgrade),
            _ => stateful_set(old, upgrade),
        };
        let Some((message, help)) = loss else { continue };
        let name = old.metadata().get("name");
        let successor = new.map(|(it, _)| it).or_else(|| successor(old, upgrade));
        let place = successor.map_or(name, |it| it.metadata().get("name"));
        let topic = if old.kind == CRD { old.name } else { old.kind };
        let report = cx.report(&RULE, place, message).help(help).topic(topic);
        if successor.is_some() {
            report.label(name, "as installed");
        }
    }
}

type Loss = Option<(String, &'static str)>;

fn claim(old: &Object, is_kept: bool, upgrade: &Upgrade) -> Loss {
    let name = old.name;
    if !is_kept {
        let help = "keep its name, or first release a version with `helm.sh/resource-policy: keep`";
        return Some((format!("the upgrade deletes the claim `{name}`, with its data"), help));
    }
    let message = format!("the upgrade leaves the claim `{name}` behind, and no pod mounts it");
    (!is_mounted(name, upgrade)).then_some((message, "keep its name, or mount it by `claimName`"))
}

fn stateful_set(old: &Object, upgrade: &Upgrade) -> Loss {
    let templates = old.spec().get("volumeClaimTemplates").items();
    let mut claims =
        templates.map(|it| format!("{}-{}-0", it.at("metadata.name").text(), old.name));
    let claim = claims.find(|claim| !is_mounted(claim, upgrade))?;
    let fate = match old.spec().at("persistentVolumeClaimRetentionPolicy.whenDeleted").text() {
        "Delete" => "are deleted with it",
        _ => "are left behind",
    };
    let message = format!(
        "the upgrade drops StatefulSet `{}`, and claims such as `{claim}` {fate}",
        old.name
    );
    let has_pods = old.spec().get("replicas").as_int() != Some(0);
    has_pods.then_some((message, "keep its name, or tell users how to move their data"))
}

fn definition(old: &Object, is_kept: bool, upgrade: &Upgrade) -> Loss {
    let (name, kind) = (old.name, old.spec().at("names.kind").text());
    if !is_kept {
        let message = format!("the upgrade deletes the CRD `{name}`, and with it every {kind}");
        return Some((
            message,
            "first release a version with `helm.sh/resource-policy: keep` on it",
        ));
    }
    let is_used = upgrade.new.counterpart(old).is_some()
        || upgrade.new.objects.iter().any(|(it, _)| defines(old, it));
    let message = format!("the upgrade leaves every {kind} behind under the old CRD `{name}`");
    (!is_used && successor(old, upgrade).is_some())
        .then_some((message, "tell users how to move their objects"))
}

fn is_mounted(claim: &str, upgrade: &Upgrade) -> bool {
    let is_claim = |volume: Node| volume.at("persistentVolumeClaim.claimName").text() == claim;
    let mut pods = upgrade.new.objects.iter().flat_map(|(object, _)| object.pods());
    pods.any(|pod| pod.spec.get("volumes").items().any(is_claim))
}

/// The new object that is likeliest to take its place.
fn successor<'a>(old: &Object<'a>, upgrade: &Upgrade<'a>) -> Option<Object<'a>> {
    let defined = |it: &Object<'a>| it.spec().at("names.kind").text();
    let holds_claims =
        |it: &Object| it.kind == CLAIM || !it.spec().get("volumeClaimTemplates").is_empty();
    let added =
        upgrade.new.in_role(Role::Managed).filter(|it| upgrade.old.counterpart(it).is_none());
    let alike = added.filter(|it| match old.kind {
        CRD => it.kind == CRD && defined(it) == defined(old),
        _ => holds_claims(it),
    });
    alike.min_by_key(|it| (it.kind != old.kind, strsim::levenshtein(it.name, old.name))).copied()
}
