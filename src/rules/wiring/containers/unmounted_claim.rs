//! Storage that is claimed, while the data goes elsewhere.

use kube::Pod;
use yaml::Node;

use crate::diagnostic::Severity;
use crate::rules::{Check, Context, Family, Harm, Rule};

pub static RULE: Rule = Rule {
    name: "unmounted-claim",
    family: Family::Wiring,
    severity: Severity::Warning,
    summary: "A pod has a persistent volume that none of its containers mounts",
    page: include_str!("../../../../rules/unmounted-claim.md"),
    check: Check::Pod(check),
};

fn check<'a>(pod: &Pod<'a>, cx: &mut Context<'a>) {
    // One that ends, or mounts nothing at all, may only be there to have its claim bound.
    let has_mounts = pod.containers().any(|container| container.mounts().next().is_some());
    if pod.is_embedded || pod.is_short_lived() || !has_mounts {
        return;
    }
    let is_claim = |volume: &Node| volume.get("persistentVolumeClaim").is_set();
    let volumes = pod.spec.get("volumes").items().filter(is_claim).map(|it| it.get("name"));
    let templates = pod.owner.spec().get("volumeClaimTemplates").items();
    let claims = volumes.chain(templates.map(|claim| claim.at("metadata.name")));
    for name in claims.filter(|it| !it.text().is_empty() && !pod.may_mount(it.text())) {
        let message = format!("no container mounts `{}`, so nothing is stored there", name.text());
        cx.report(&RULE, name, message)
            .lacks(name.text(), Harm::LeadsNowhere)
            .help("add it to a container's `volumeMounts`, or remove it");
    }
}
