//! A pod that was left out where a chart hands its pull secrets round.

use kube::{Pod, Release};
use yaml::Node;

use crate::diagnostic::Severity;
use crate::rules::{Check, Context, Family, Rule};

pub static RULE: Rule = Rule {
    name: "missing-pull-secret",
    family: Family::Wiring,
    severity: Severity::Warning,
    summary: "One pod pulls an image with a secret, and another pulls the same image without",
    page: include_str!("../../../../rules/missing-pull-secret.md"),
    check: Check::Release(check),
};

fn check<'a>(release: &Release<'a>, cx: &mut Context<'a>) {
    let secrets = |pod: &Pod<'a>| pod.spec.get("imagePullSecrets");
    let equipped: Vec<&Pod> = release.pods.iter().filter(|pod| !secrets(pod).is_empty()).collect();
    if equipped.is_empty() || release.name.is_none() {
        return;
    }
    let is_bare = |pod: &&Pod<'a>| {
        let account = pod.spec.get("serviceAccountName").text();
        let account = release.find("ServiceAccount", pod.owner.namespace, account);
        secrets(pod).is_absent()
            && !pod.is_embedded
            && !pod.owner.is_test()
            && account.is_none_or(|it| it.node.get("imagePullSecrets").is_absent())
    };
    for pod in release.pods.iter().filter(is_bare) {
        let main_image =
            |pod: &Pod<'a>| pod.spec.get("containers").items().next().map(|it| it.get("image"));
        let Some(image) = main_image(pod).filter(|it| !it.text().is_empty() && !it.is_unknown())
        else {
            continue;
        };
        let shares_it = |other: &&&Pod<'a>| {
            other.owner.chart == pod.owner.chart
                && main_image(other).is_some_and(|it| it.text() == image.text())
                && are_meant_for(secrets(other), image, cx)
        };
        let Some(other) = equipped.iter().find(shares_it) else { continue };
        let message = format!(
            "{} `{}` has no `imagePullSecrets`, though {} `{}` needs them for the same image",
            pod.owner.kind, pod.owner.name, other.owner.kind, other.owner.name
        );
        cx.report(&RULE, pod.spec, message)
            .label(secrets(other).key(), "the other pod gets them here")
            .help("give this pod the same `imagePullSecrets`");
    }
}

/// Whether the secrets' value is global, or stands in a map that also gives this image. One in
/// another component's map is for that component alone.
fn are_meant_for<'a>(secrets: Node<'a>, image: Node<'a>, cx: &Context<'a>) -> bool {
    let Some(first) = secrets.items().next() else { return false };
    let of_image = cx.sources(image).settings;
    cx.sources(first.get("name")).settings.iter().all(|setting| {
        let list = setting.split('[').next().unwrap_or_default();
        let map = list.rfind('.').map_or("", |dot| &list[..=dot]);
        map.is_empty()
            || map.starts_with("global.")
            || of_image.iter().any(|it| it.starts_with(map))
    })
}
