//! Storage that is claimed, while the data goes elsewhere.

use std::cell::LazyCell;

use kube::{Pod, Release};
use rustc_hash::FxHashSet;
use yaml::Node;

use crate::diagnostic::Severity;
use crate::rules::{Check, Context, Family, Harm, Rule};

pub static RULE: Rule = Rule {
    name: "unmounted-claim",
    family: Family::Wiring,
    severity: Severity::Warning,
    summary: "A pod has a persistent volume that none of its containers mounts",
    page: include_str!("../../../../rules/unmounted-claim.md"),
    check: Check::Release(check),
};

fn check<'a>(release: &Release<'a>, cx: &mut Context<'a>) {
    let mounted = LazyCell::new(|| {
        let mounted = |pod| claims(pod).filter(move |(name, _)| pod.may_mount(name.text()));
        release.pods.iter().flat_map(mounted).map(|(_, claim)| claim).collect::<FxHashSet<_>>()
    });
    for pod in release.pods.iter().filter(|pod| !pod.is_embedded && !pod.is_short_lived()) {
        let is_idle = |(name, claim): &(Node, &str)| {
            let is_shared = || !claim.is_empty() && mounted.contains(claim);
            !name.text().is_empty() && !pod.may_mount(name.text()) && !is_shared()
        };
        // One that ends, or mounts nothing at all, may only be there to have its claim bound.
        let has_mounts = || pod.containers().any(|container| container.mounts().next().is_some());
        for (name, _) in claims(pod).filter(|it| is_idle(it) && has_mounts()) {
            let message =
                format!("no container mounts `{}`, so nothing is stored there", name.text());
            cx.report(&RULE, name, message)
                .lacks(name.text(), Harm::LeadsNowhere)
                .help("add it to a container's `volumeMounts`, or remove it");
        }
    }
}

/// The name of each persistent volume, and that of its claim. A template's claims have none yet.
fn claims<'a>(pod: &Pod<'a>) -> impl Iterator<Item = (Node<'a>, &'a str)> + use<'a> {
    let volumes = pod.spec.get("volumes").items().filter_map(|volume| {
        let claim = Some(volume.get("persistentVolumeClaim")).filter(|it| it.is_set())?;
        Some((volume.get("name"), claim.get("claimName").text()))
    });
    let templates = pod.owner.spec().get("volumeClaimTemplates").items();
    volumes.chain(templates.map(|claim| (claim.at("metadata.name"), "")))
}
