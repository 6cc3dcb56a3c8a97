//! The part of `selector-mismatch` that finds a Service which selects too much.

use kube::{ContainerRole, Object, Pod, Release, target_port};

use super::selector_mismatch::RULE;
use super::unknown_port::selected_pods;
use super::{likeness, titled};
use crate::rules::Context;

pub fn check<'a>(service: &Object<'a>, release: &Release<'a>, cx: &mut Context<'a>) {
    // What runs only in a test, before the Service is there, or while it is removed, takes no traffic.
    let meets_traffic = |pod: &&Pod| {
        let is_apart = |event: &str| {
            event.starts_with("test")
                || matches!(event, "pre-install" | "pre-delete" | "post-delete")
        };
        pod.owner.hooks().next().is_none() || !pod.owner.hooks().all(is_apart)
    };
    let pods =
        || selected_pods(service, release).filter(|pod| !pod.is_embedded).filter(meets_traffic);
    if !service.is_service() || service.is_headless() || pods().nth(1).is_none() {
        return;
    }
    let targets = || service.service_ports().map(target_port);
    let serves = |pod: &Pod| targets().any(|target| pod.may_declare_port(target.text()));
    let servers = pods().filter(|pod| !pod.is_short_lived() && serves(pod));
    let Some(meant) = servers.min_by_key(|pod| likeness::distance(service.name, pod.owner.name))
    else {
        return;
    };
    // A pod without a port of the target's name gets no traffic, but any pod does for a number.
    let is_numbered =
        targets().any(|it| it.as_int().is_some() && meant.may_declare_port(it.text()));
    let is_stray = |pod: &&Pod<'a>| {
        let is_same_program = images(pod).any(|image| images(meant).any(|other| other == image));
        let has_own_service = || {
            release
                .services_of(pod)
                .any(|it| it.pod_selector().is_some_and(|it| !it.matches_pod(meant)))
        };
        pod.owner.name != meant.owner.name
            && release.is_same_namespace(pod.owner.namespace, meant.owner.namespace)
            && match serves(pod) {
                true => !is_same_program && has_own_service(),
                false => {
                    is_numbered
                        && (!is_same_program || pod.is_short_lived() || has_command(pod, meant))
                }
            }
    };
    let Some(stray) = pods().find(is_stray) else { return };
    let selector = service.spec().get("selector");
    let mut differing =
        meant.labels().entries().filter(|(key, value)| !stray.has_label(key, value.text()));
    // A version in a selector would be the next fault.
    let help = match differing.find(|(_, value)| !cx.sources(*value).chart_version) {
        Some((key, value)) => format!("add `{key}: {}` to the selector", value.text()),
        None => "give each component a label of its own, and select by that too".to_owned(),
    };
    let message = format!(
        "{} is for {}, but also sends traffic to {}",
        titled(service),
        titled(&meant.owner),
        titled(&stray.owner)
    );
    cx.report(&RULE, selector, message)
        .label(stray.labels(), "these pods match too")
        .label(meant.labels(), "these are the ones meant")
        .cause(format!("{} {}", titled(&stray.owner), titled(&meant.owner)))
        .help(help);
}

/// The images of its main containers, without their tags.
fn images<'a>(pod: &Pod<'a>) -> impl Iterator<Item = &'a str> + use<'a> {
    let main = pod.containers().filter(|container| container.role == ContainerRole::Main);
    main.filter_map(|container| {
        container.node.get("image").text().rsplit('/').next()?.split([':', '@']).next()
    })
}

/// Whether a pod is started in another way than the one meant, as a worker is.
fn has_command(pod: &Pod, meant: &Pod) -> bool {
    let command = |pod: &Pod| {
        let first = pod.spec.get("containers").items().next();
        first.map(|container| ["command", "args"].map(|field| container.get(field).to_json()))
    };
    command(pod) != command(meant)
}
