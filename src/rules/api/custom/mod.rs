//! Custom resources, with their CRD or without it.

mod common;
mod constraints;
mod embedded;
mod schema;
pub mod stored;
pub mod string_formats;
pub mod validations;

pub use constraints::unmet_type;
use kube::Object;
use kube::api::common::CommonKind;
use kube::api::{Crd, Type};

use super::server::Server;
use super::wording::choices;
use super::{decode, deprecated_api, unavailable_api, unknown_field, validate};
use crate::diagnostic::Severity;
use crate::rules::{Context, Remedy};

/// Fields that by every convention stand under `spec`.
const SPEC_FIELDS: &[&str] = &[
    "affinity",
    "containers",
    "endpoints",
    "env",
    "groups",
    "image",
    "imagePullSecrets",
    "initContainers",
    "jobLabel",
    "namespaceSelector",
    "nodeSelector",
    "podMetricsEndpoints",
    "podTargetLabels",
    "priorityClassName",
    "replicas",
    "resources",
    "sampleLimit",
    "securityContext",
    "selector",
    "serviceAccountName",
    "targetLabels",
    "template",
    "tolerations",
    "topologySpreadConstraints",
    "volumeMounts",
    "volumes",
];

/// The CRD that the cluster has wins over one in the input.
pub fn crd_of<'a>(object: &Object, cx: &Context<'a>) -> Option<Crd<'a>> {
    let (group, kind) = (object.group(), object.kind);
    cx.settings.crds.find(group, kind).or_else(|| cx.input_crds.find(group, kind))
}

pub fn check<'a>(object: &Object<'a>, server: &mut Server<'a, '_>) {
    let crd = crd_of(object, server.cx);
    if crd.is_none() && unavailable_api::is_slip_of_built_in(object, server.cx) {
        return;
    }
    if let Some(metadata) = Type::named("meta/v1.ObjectMeta") {
        decode::object(object.metadata(), metadata, server);
    }
    validate::metadata::object(object, crd.is_none_or(Crd::is_namespaced), server);
    let first_report = server.cx.reports.len();
    let is_checked = crd.is_some_and(|crd| !crd.is_partial() && by_crd(object, crd, server));
    if !is_checked {
        misplaced_fields(object, server);
    }
    if let Some(kind) = CommonKind::find(object.api_version, object.kind).filter(|_| crd.is_none())
    {
        common::check(object, kind, first_report, server);
    }
    embedded::check(object, first_report, server);
}

pub fn version_of<'a>(object: &Object<'a>) -> &'a str {
    object.api_version.rsplit('/').next().unwrap_or_default()
}

/// Says whether the CRD has a schema that decides which fields there are.
fn by_crd<'a>(object: &Object<'a>, crd: Crd<'a>, server: &mut Server<'a, '_>) -> bool {
    let (node, kind) = (object.node.get("apiVersion"), object.kind);
    let (version, first_report) = (version_of(object), server.cx.reports.len());
    if !crd.served_versions().any(|served| served == version) {
        let served: Vec<_> = crd.served_versions().collect();
        let message = format!("the CRD of {kind} does not serve `{version}`");
        let report = server.cx.report(&unavailable_api::RULE, node, message);
        report.help = (!served.is_empty()).then(|| format!("use {}", choices(&served)));
    }
    let entry = crd.version(version);
    if let Some(entry) =
        entry.filter(|it| it.get("deprecated").is_true() && it.get("served").is_true())
    {
        let message = format!("the CRD of {kind} deprecates `{version}`");
        let report = server.cx.report(&deprecated_api::RULE, node, message);
        report.help = entry.get("deprecationWarning").as_str().map(str::to_owned);
    }
    let root = crd.schema(version);
    // With this subresource, a new object's status is thrown away before it is checked.
    let has_status = entry.is_some_and(|it| it.at("subresources.status").is_set());
    if root.is_map() {
        schema::resource(object.node, root, crd.prunes(), has_status, server);
    }
    // Rules take the schema's word for what is there, so a server runs them only if it holds.
    let reports = &server.cx.reports[first_report..];
    if reports.iter().all(|report| report.severity < Severity::Error) {
        validations::check(object, crd, server);
    }
    root.is_map() && crd.prunes()
}

fn misplaced_fields<'a>(object: &Object<'a>, server: &mut Server<'a, '_>) {
    for (key, value) in object.node.entries().filter(|_| !object.spec().is_absent()) {
        let home = match key {
            "labels" | "annotations" | "namespace" => "metadata",
            _ if SPEC_FIELDS.contains(&key) => "spec",
            _ => continue,
        };
        let message = format!("`{key}` stands beside `{home}`, where the server will drop it");
        server
            .cx
            .report(&unknown_field::RULE, value.key(), message)
            .severity(Severity::Warning)
            .remedy(Remedy::level("", home))
            .help(format!("it belongs in `{home}`"));
    }
}
