//! A pod's volumes, and the sources that a PersistentVolume shares with them.

use kube::api::Type;
use kube::formats;
use yaml::Node;

use super::{env, metadata, resources, storage};
use crate::diagnostic::Severity;
use crate::rules::api::server::{Fields, Server};
use crate::rules::api::wording::choices;

const DOWNWARD_FIELDS: &[&str] = &[
    "metadata.name",
    "metadata.namespace",
    "metadata.uid",
    "metadata.labels",
    "metadata.annotations",
];

const HOST_PATH_TYPES: &[&str] = &[
    "DirectoryOrCreate",
    "Directory",
    "FileOrCreate",
    "File",
    "Socket",
    "CharDevice",
    "BlockDevice",
];

const PROJECTIONS: &[&str] = &[
    "secret",
    "configMap",
    "downwardAPI",
    "serviceAccountToken",
    "clusterTrustBundle",
    "podCertificate",
];

/// The sources of which nothing is checked but that they say where the data is.
const REQUIRED_FIELDS: &[(&str, &[&str])] = &[
    ("awsElasticBlockStore", &["volumeID"]),
    ("azureFile", &["secretName", "shareName"]),
    ("cephfs", &["monitors"]),
    ("cinder", &["volumeID"]),
    ("flexVolume", &["driver"]),
    ("gcePersistentDisk", &["pdName"]),
    ("gitRepo", &["repository"]),
    ("glusterfs", &["endpoints", "path"]),
    ("persistentVolumeClaim", &["claimName"]),
    ("portworxVolume", &["volumeID"]),
    ("rbd", &["monitors", "image"]),
    ("vsphereVolume", &["volumePath"]),
];

pub fn all<'a>(spec: Node<'a>, server: &mut Server<'a, '_>) {
    // A StatefulSet's claim takes the place of a volume of its name.
    let claims = spec.parent().and_then(Node::parent).unwrap_or(spec).get("volumeClaimTemplates");
    let is_replaced = |volume: &Node| {
        claims.items().any(|claim| claim.at("metadata.name").text() == volume.get("name").text())
    };
    let volumes = spec.get("volumes").items().filter(|volume| !is_replaced(volume));
    server.unique(volumes.clone().map(|it| it.get("name")), "volume name");
    for volume in volumes {
        server.require_format(volume, "name", "volume name", formats::dns_label);
        // With no source it is an `emptyDir`.
        sources(volume.entries().map(|(_, it)| it).filter(|it| it.is_map()), server);
    }
}

/// Checks the source of a volume, and that there is no second one.
pub fn sources<'a>(mut sources: impl Iterator<Item = Node<'a>>, server: &mut Server<'a, '_>) {
    let Some(first) = sources.next() else { return };
    source(first, server);
    for other in sources {
        let is_source = |it: Node| {
            it.name() == "local"
                || Type::named("core/v1.Volume").and_then(|all| all.field(it.name())).is_some()
        };
        if is_source(first) && is_source(other) {
            server.exclusive(first, other);
        }
    }
}

fn source<'a>(source: Node<'a>, server: &mut Server<'a, '_>) {
    match source.name() {
        "emptyDir" => resources::not_negative(source.get("sizeLimit"), server),
        "secret" | "configMap" => {
            server.require(source, if source.name() == "secret" { "secretName" } else { "name" });
            mode(source.get("defaultMode"), server);
            keys_to_paths(source, server);
        }
        "downwardAPI" => {
            mode(source.get("defaultMode"), server);
            downward_api(source, server);
        }
        "projected" => projected(source, server),
        "hostPath" | "local" => {
            server.require_format(source, "path", "host path", formats::path_without_parent);
            server.one_of(source.given("type"), HOST_PATH_TYPES);
        }
        "nfs" => {
            server.require(source, "server");
            server.require_format(source, "path", "NFS path", formats::absolute_path);
        }
        "csi" => {
            server.require_format(source, "driver", "driver name", formats::driver_name);
            server.require(source.get("nodePublishSecretRef"), "name");
        }
        "ephemeral" => {
            let template = source.get("volumeClaimTemplate");
            if server.require(source, "volumeClaimTemplate") && server.require(template, "spec") {
                metadata::labels_and_annotations(template.get("metadata"), server);
                server.forbid(template.get("metadata").given("name"), "on an ephemeral claim");
                storage::claim_spec(template.get("spec"), server);
            }
        }
        "iscsi" => {
            server.require_all(source, &["targetPortal", "iqn"]);
            must_start_with(source.given("iqn"), &["iqn", "eui", "naa"], server);
        }
        "azureDisk" => {
            server.require_all(source, &["diskName", "diskURI"]);
            let start =
                if source.get("kind").text() == "Managed" { "/subscriptions/" } else { "https://" };
            must_start_with(source.given("diskURI"), &[start], server);
        }
        "fc" if source.get("wwids").is_empty() => server.require_all(source, &["targetWWNs"]),
        "image" => server.one_of(source.given("pullPolicy"), &["Always", "IfNotPresent", "Never"]),
        name => {
            let required = REQUIRED_FIELDS.iter().find(|it| it.0 == name);
            server.require_all(source, required.map_or(&[], |it| it.1));
        }
    }
}

fn must_start_with<'a>(node: Node<'a>, starts: &[&str], server: &mut Server<'a, '_>) {
    if node.string().is_some_and(|text| !starts.iter().any(|start| text.starts_with(start))) {
        server.invalid(node, format!("`{}` must start with {}", node.name(), choices(starts)));
    }
}

fn mode<'a>(mode: Node<'a>, server: &mut Server<'a, '_>) {
    let Some(number) = mode.as_int() else { return };
    let is_refused = !(0..=0o777).contains(&number);
    // As a decimal number, each of these lets the owner write and gives odd rights to the rest.
    let is_slip = matches!(mode.text(), "400" | "440" | "444" | "500");
    if !is_refused && !is_slip {
        return;
    }
    let report = if is_refused {
        server.invalid(mode, format!("the mode {number} is not from 0 to 0777, which is 511"))
    } else {
        let report =
            server.doubtful(mode, format!("the mode {number} is decimal, and means 0{number:o}"));
        // All may read the file either way, and the volume cannot be written.
        if number == 444 { report.severity(Severity::Note) } else { report }
    };
    if let Ok(meant) = i64::from_str_radix(&number.to_string(), 8)
        && (0..=0o777).contains(&meant)
    {
        report.help(format!("for the octal mode write `0{number}`, or `{meant}`"));
    }
}

fn keys_to_paths<'a>(source: Node<'a>, server: &mut Server<'a, '_>) {
    for item in source.get("items").items() {
        server.require(item, "key");
        file(item, server);
    }
}

fn file<'a>(item: Node<'a>, server: &mut Server<'a, '_>) {
    server.require_format(item, "path", "path in a volume", formats::file_path);
    mode(item.get("mode"), server);
}

fn downward_api<'a>(source: Node<'a>, server: &mut Server<'a, '_>) {
    for item in source.get("items").items() {
        file(item, server);
        server.exactly_one(item, &["fieldRef", "resourceFieldRef"]);
        env::field_ref(item.get("fieldRef"), DOWNWARD_FIELDS, server);
        env::resource_field_ref(item.get("resourceFieldRef"), server);
        server.require(item.get("resourceFieldRef"), "containerName");
    }
}

fn projected<'a>(volume: Node<'a>, server: &mut Server<'a, '_>) {
    mode(volume.get("defaultMode"), server);
    let sources = volume.get("sources").items();
    sources.clone().for_each(|source| server.at_most_one(source, PROJECTIONS));
    let projections = sources.flat_map(Node::entries);
    for (key, projection) in projections.clone() {
        match key {
            "secret" | "configMap" => {
                server.require(projection, "name");
                keys_to_paths(projection, server);
            }
            "downwardAPI" => downward_api(projection, server),
            "serviceAccountToken" => {
                file(projection, server);
                server.within(projection.get("expirationSeconds"), 600..=1 << 32);
            }
            _ => {}
        }
    }
    let files = projections.flat_map(|(_, projection)| projection.get("items").items());
    server.unique(files.map(|file| file.get("path")), "projected path");
}
