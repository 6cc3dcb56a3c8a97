use kube::api::ApiKind;
use kube::{Minors, Object, Pod};
use yaml::Node;

use super::unavailable_api;
use crate::diagnostic::Severity;
use crate::rules::{Check, Context, Family, Remedy, Rule};

pub static RULE: Rule = Rule {
    name: "deprecated-api",
    family: Family::Api,
    severity: Severity::Warning,
    summary: "An API version, field, annotation, node label or volume type is on its way out",
    page: include_str!("../../../rules/deprecated-api.md"),
    check: Check::Object(check),
};

/// Each with the minor that deprecated it, and its successor.
const NODE_LABELS: &[(&str, u8, &str)] = &[
    ("beta.kubernetes.io/arch", 14, "kubernetes.io/arch"),
    ("beta.kubernetes.io/os", 14, "kubernetes.io/os"),
    ("beta.kubernetes.io/instance-type", 17, "node.kubernetes.io/instance-type"),
    ("failure-domain.beta.kubernetes.io/region", 17, "topology.kubernetes.io/region"),
    ("failure-domain.beta.kubernetes.io/zone", 17, "topology.kubernetes.io/zone"),
];

/// The start of a key, the minor that deprecated it, and the field that replaces it.
const POD_ANNOTATIONS: &[(&str, u8, &str)] = &[
    ("scheduler.alpha.kubernetes.io/critical-pod", 16, "priorityClassName"),
    ("seccomp.security.alpha.kubernetes.io/pod", 19, "seccompProfile"),
    ("container.seccomp.security.alpha.kubernetes.io/", 19, "seccompProfile"),
    ("container.apparmor.security.beta.kubernetes.io/", 30, "appArmorProfile"),
];

/// Each with the first minor whose nodes cannot mount it.
const VOLUME_TYPES: &[(&str, u8)] = &[
    ("photonPersistentDisk", 16),
    ("scaleIO", 22),
    ("flocker", 25),
    ("quobyte", 25),
    ("storageos", 25),
    ("glusterfs", 26),
    ("cephfs", 31),
    ("rbd", 31),
    ("gitRepo", 33),
];

fn check<'a>(object: &Object<'a>, cx: &mut Context<'a>) {
    let Some(kind) = ApiKind::find(object.api_version, object.kind) else { return };
    if let Some(since) = kind.deprecated_since {
        let removal = (Minors::since(since) - kind.served).newest().and(kind.served.newest());
        let removal =
            removal.map(|last| format!(", and gone in 1.{}", last + 1)).unwrap_or_default();
        let message =
            format!("`{}` {} is deprecated since 1.{since}{removal}", kind.api_version, kind.kind);
        cx.report(&RULE, object.node.get("apiVersion"), message)
            .help(unavailable_api::replacement(object))
            .remedy(Remedy::ApiVersion(kind.api_version.into()))
            .on(kind.served & Minors::since(since));
    }
    if kind.kind == "PersistentVolume" {
        check_volume(object.spec(), Severity::Error, cx);
    }
    let addresses = object.spec().get("externalIPs");
    if kind.kind == "Service" && !addresses.is_empty() {
        cx.report(&RULE, addresses.key(), "`externalIPs` is deprecated since 1.36")
            .help("use a Service of the type `LoadBalancer` or `NodePort`, or a Gateway")
            .on(Minors::since(36));
    }
    object.pods().iter().for_each(|pod| check_pod(pod, cx));
}

fn check_pod<'a>(pod: &Pod<'a>, cx: &mut Context<'a>) {
    for (key, value) in pod.metadata.get("annotations").entries() {
        let Some((_, since, field)) = POD_ANNOTATIONS.iter().find(|it| key.starts_with(it.0))
        else {
            continue;
        };
        // With the field beside it, the annotation is there for older clusters.
        let has_field = pod.spec.get(field).is_set()
            || pod.containers().any(|container| container.effective(field).is_set());
        if !has_field {
            cx.report(
                &RULE,
                value.key(),
                format!("the annotation `{key}` is deprecated since 1.{since}"),
            )
            .help(format!("use the field `{field}`"))
            .on(Minors::since(*since));
        }
    }
    let terms = pod.spec.at("affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution");
    // Of several terms one is enough, so there the old label is a fallback.
    let only_term = terms
        .get("nodeSelectorTerms")
        .items()
        .filter(|it| it.parent().is_some_and(|all| all.len() == 1));
    let required = only_term.flat_map(|term| term.get("matchExpressions").items());
    let spread = pod.spec.get("topologySpreadConstraints").items();
    let labels = (pod.spec.get("nodeSelector").entries().map(|(_, value)| value.key()))
        .chain(required.map(|expression| expression.get("key")))
        .chain(spread.map(|constraint| constraint.get("topologyKey")));
    for label in labels {
        if let Some((old, since, new)) = NODE_LABELS.iter().find(|it| it.0 == label.text()) {
            cx.report(
                &RULE,
                label,
                format!("the node label `{old}` is deprecated since 1.{since}"),
            )
            .help(format!("use `{new}`"))
            .remedy(Remedy::guess(old, new))
            .on(Minors::since(*since));
        }
    }
    for volume in pod.spec.get("volumes").items() {
        // The kubelet skips a volume that no container uses.
        let names_it = |entry: Node| entry.get("name").text() == volume.get("name").text();
        let is_used = || {
            pod.containers().any(|container| {
                ["volumeMounts", "volumeDevices"]
                    .iter()
                    .any(|key| container.node.get(key).items().any(names_it))
            })
        };
        if VOLUME_TYPES.iter().any(|(key, _)| volume.get(key).is_map()) {
            let stops_pod = !pod.is_embedded && is_used();
            check_volume(volume, if stops_pod { Severity::Error } else { Severity::Warning }, cx);
        }
    }
}

fn check_volume<'a>(volume: Node<'a>, severity: Severity, cx: &mut Context<'a>) {
    for (key, source) in volume.entries().filter(|(_, source)| source.is_map()) {
        if let Some((_, since)) = VOLUME_TYPES.iter().find(|it| it.0 == key) {
            let instead =
                if key == "gitRepo" { "clone in an init container" } else { "use a CSI driver" };
            cx.report(&RULE, source, format!("nodes do not mount `{key}` volumes since 1.{since}"))
                .severity(severity)
                .help(instead)
                .on(Minors::since(*since));
        }
    }
}
