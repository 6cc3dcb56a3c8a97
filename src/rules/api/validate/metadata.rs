//! Names, labels and annotations.

use kube::formats::{self, Format};
use kube::{Minors, Object};
use yaml::Node;

use crate::rules::api::gated_field;
use crate::rules::api::server::{Fields, Server};
use crate::rules::api::wording::quoted;

const MOST_ANNOTATION_BYTES: usize = 256 * 1024;

pub fn object<'a>(object: &Object<'a>, is_namespaced: bool, server: &mut Server<'a, '_>) {
    let metadata = object.metadata();
    // A review is answered, and never stored.
    let is_review = object.kind.ends_with("Review") && object.is_built_in();
    if is_review || !server.require(object.node, "metadata") {
        return;
    }
    let prefix = metadata.given("generateName");
    if let Some(text) = prefix.string()
        && let Err(reason) = formats::prefix_of(name_format(object), text)
    {
        server.invalid(prefix, format!("{} cannot start a name: {reason}", quoted(text)));
    }
    let is_generated = prefix.is_set() && metadata.get("name").is_zero();
    if !is_generated && server.require(metadata, "name") {
        name(object, server);
    }
    if is_namespaced {
        server.format(metadata.given("namespace"), "namespace", formats::dns_label);
    }
    labels_and_annotations(metadata, server);
    for finalizer in metadata.get("finalizers").items() {
        if object.api_version == "v1" && !finalizer.text().contains('/') {
            server.one_of(
                finalizer,
                &["kubernetes", "orphan", "foregroundDeletion", "<domain>/<name>"],
            );
        } else {
            server.format(finalizer, "finalizer", formats::qualified_name);
        }
    }
    for owner in metadata.get("ownerReferences").items() {
        server.require_all(owner, &["apiVersion", "kind", "name", "uid"]);
    }
}

fn name_format(object: &Object) -> Format {
    match object.kind {
        _ if !object.is_built_in() => formats::subdomain,
        "Namespace" | "Service" => formats::dns_label,
        "Role"
        | "ClusterRole"
        | "RoleBinding"
        | "ClusterRoleBinding"
        | "PodDisruptionBudget"
        | "APIService"
        | "CertificateSigningRequest"
        | "ClusterTrustBundle"
        | "CSIDriver"
        | "Event"
        | "IPAddress"
        | "LeaseCandidate" => formats::path_segment,
        _ => formats::subdomain,
    }
}

fn name<'a>(object: &Object<'a>, server: &mut Server<'a, '_>) {
    let (node, name) = (object.metadata().get("name"), object.name);
    if name_format(object)(name).is_err() {
        return server.format(node, &format!("{} name", object.kind), name_format(object));
    }
    let too_long = |most: usize, why: &str| {
        let (kind, length) = (object.kind, name.len());
        format!("the {kind} name {} has {length} characters, and {why} {most}", quoted(name))
    };
    match object.kind {
        _ if !object.is_built_in() => {}
        "Service" if formats::dns_label_from_letter(name).is_err() => {
            let what = "a Service name that starts with a digit";
            gated_field::value(node, what, "RelaxedServiceNameValidation", server);
        }
        "CronJob" if name.len() > 52 => {
            server
                .invalid(node, too_long(52, "the suffix of its Jobs leaves"))
                .help("use `trunc 52`");
        }
        "Job" if name.len() > 63 && !object.spec().get("manualSelector").is_true() => {
            server
                .invalid(node, too_long(63, "the label on its pods holds"))
                .help("use `trunc 63`");
        }
        "StatefulSet" if formats::dns_label(name).is_err() => {
            server.deferred(Minors::before(27), super::workload::PODS_ARE_REFUSED, |server| {
                server.format(node, "StatefulSet name", formats::dns_label);
            });
        }
        "StatefulSet" if name.len() > 52 => {
            server
                .doubtful(node, too_long(52, "the revision label on its pods leaves"))
                .help("no pod can be created; use `trunc 52`");
        }
        _ => {}
    }
}

pub fn labels_and_annotations<'a>(metadata: Node<'a>, server: &mut Server<'a, '_>) {
    labels(metadata.get("labels"), server);
    let annotations = metadata.get("annotations");
    server.keys(annotations, "annotation key", formats::annotation_key);
    let size: usize = annotations.entries().map(|(key, it)| key.len() + it.text().len()).sum();
    if size > MOST_ANNOTATION_BYTES {
        server.invalid(annotations, "the annotations are over the limit of 256 KiB");
    }
}

pub fn labels<'a>(labels: Node<'a>, server: &mut Server<'a, '_>) {
    server.keys(labels, "label key", formats::qualified_name);
    for (_, value) in labels.entries() {
        server.format(value, "label value", formats::label_value);
    }
}
