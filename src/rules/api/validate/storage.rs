//! Claims, persistent volumes, storage classes and drivers.

use kube::{Minors, Object, formats};
use yaml::Node;

use super::{resources, scheduling, selector, volume};
use crate::rules::api::gated_field;
use crate::rules::api::server::{Fields, Server};

const ACCESS_MODES: &[&str] =
    &["ReadWriteOnce", "ReadOnlyMany", "ReadWriteMany", "ReadWriteOncePod"];

pub fn claim<'a>(object: &Object<'a>, server: &mut Server<'a, '_>) {
    claim_spec(object.spec(), server);
}

pub fn claim_spec<'a>(spec: Node<'a>, server: &mut Server<'a, '_>) {
    common(spec, server);
    selector::selector(spec.get("selector"), server);
    if server.require(spec, "resources") && server.require(spec.get("resources"), "requests") {
        size(spec.at("resources.requests"), server);
    }
    data_source(spec, server);
}

fn data_source<'a>(spec: Node<'a>, server: &mut Server<'a, '_>) {
    let (source, reference) = (spec.get("dataSource"), spec.get("dataSourceRef"));
    match (source.get("apiGroup").text(), source.get("kind").text()) {
        ("", "PersistentVolumeClaim") | ("snapshot.storage.k8s.io", "VolumeSnapshot") => {
            server.require(source, "name");
        }
        (_, kind) if !kind.is_empty() && !reference.is_set() => {
            server
                .doubtful(source, "the server drops a `dataSource` that is no claim and no snapshot")
                .help("a snapshot needs `apiGroup: snapshot.storage.k8s.io`, and others `dataSourceRef`");
        }
        _ => {}
    }
    server.require_all(reference, &["kind", "name"]);
    if !matches!(reference.get("kind").text(), "" | "PersistentVolumeClaim") {
        server.require_when(reference, "apiGroup", "unless it names a claim");
    }
}

fn size<'a>(amounts: Node<'a>, server: &mut Server<'a, '_>) {
    server.require_set(amounts, "storage");
    resources::positive(amounts.get("storage"), server);
    resources::bytes(amounts.get("storage"), server);
}

/// What claims and volumes share.
fn common<'a>(spec: Node<'a>, server: &mut Server<'a, '_>) {
    server.require(spec, "accessModes");
    let modes = spec.get("accessModes");
    for mode in modes.items() {
        server.one_of(mode, ACCESS_MODES);
        if mode.text() == "ReadWriteOncePod" {
            gated_field::value(mode, "`ReadWriteOncePod`", "ReadWriteOncePod", server);
            if modes.items().any(|other| other.text() != mode.text()) {
                let gate = server.gate("ReadWriteOncePod");
                server.invalid(mode, "`ReadWriteOncePod` rules out other access modes").on(gate);
            }
        }
    }
    server.format(spec.given("storageClassName"), "StorageClass name", formats::subdomain);
    server.one_of(spec.get("volumeMode"), &["Filesystem", "Block"]);
}

pub fn volume<'a>(object: &Object<'a>, server: &mut Server<'a, '_>) {
    let spec = object.spec();
    common(spec, server);
    if server.require(spec, "capacity") {
        size(spec.get("capacity"), server);
        for (_, other) in spec.get("capacity").entries().filter(|(name, _)| *name != "storage") {
            server.forbid(other, "in a volume's `capacity`");
        }
    }
    server.one_of(spec.given("persistentVolumeReclaimPolicy"), &["Retain", "Delete", "Recycle"]);
    let is_source =
        |it: &Node| it.is_map() && !matches!(it.name(), "capacity" | "claimRef" | "nodeAffinity");
    let sources = spec.entries().map(|(_, it)| it).filter(is_source);
    if sources.clone().next().is_none() {
        server.missing(spec, "", "a PersistentVolume needs a source, such as `csi` or `nfs`");
    }
    volume::sources(sources, server);
    server.require(spec.get("csi"), "volumeHandle");
    if spec.get("local").is_map() {
        server.require_when(spec, "nodeAffinity", "for a `local` volume");
    }
    server.require(spec.get("nodeAffinity"), "required");
    scheduling::node_selector(spec.at("nodeAffinity.required"), server);
}

pub fn class<'a>(object: &Object<'a>, server: &mut Server<'a, '_>) {
    let class = object.node;
    server.require_format(class, "provisioner", "provisioner", formats::annotation_key);
    server.one_of(class.given("reclaimPolicy"), &["Delete", "Retain"]);
    server.one_of(class.get("volumeBindingMode"), &["Immediate", "WaitForFirstConsumer"]);
    for term in class.get("allowedTopologies").items() {
        for expression in term.get("matchLabelExpressions").items() {
            server.require_format(expression, "key", "label key", formats::qualified_name);
            server.require(expression, "values");
        }
    }
}

pub fn driver<'a>(object: &Object<'a>, server: &mut Server<'a, '_>) {
    let spec = object.spec();
    server.format(object.metadata().given("name"), "driver name", formats::driver_name);
    server.on(Minors::since(20), |server| {
        server.one_of(spec.get("fsGroupPolicy"), &["ReadWriteOnceWithFSType", "File", "None"]);
    });
    for mode in spec.get("volumeLifecycleModes").items() {
        server.one_of(mode, &["Persistent", "Ephemeral"]);
    }
}
