//! CustomResourceDefinitions themselves.

use kube::{Object, formats};
use yaml::Node;

use super::admission;
use crate::rules::api::server::{Fields, Server};
use crate::rules::api::{custom, wrong_type};

const TYPES: &[&str] = &["object", "array", "string", "integer", "number", "boolean"];
const APPROVAL: &str = "api-approved.kubernetes.io";

pub fn definition<'a>(object: &Object<'a>, server: &mut Server<'a, '_>) {
    let spec = object.spec();
    let is_stable = object.api_version.ends_with("/v1");
    names(object, server);
    server.one_of(spec.given("scope"), &["Namespaced", "Cluster"]);
    let versions = spec.get("versions");
    server.unique(versions.items().map(|it| it.get("name")), "version");
    let stored = versions.items().filter(|it| it.get("storage").is_true()).count();
    if !versions.is_empty() && stored != 1 && !object.node.document().has_unknown() {
        server.invalid(versions, "exactly one version must have `storage: true`");
    }
    for version in versions.items() {
        server.require_format(version, "name", "version", formats::dns_label_from_letter);
        for column in version.get("additionalPrinterColumns").items() {
            server.require(column, "name");
            server.require_one_of(
                column,
                "type",
                &["string", "integer", "number", "boolean", "date"],
            );
        }
        if is_stable && server.require(version, "schema") {
            server.require(version.get("schema"), "openAPIV3Schema");
            structural(version.at("schema.openAPIV3Schema"), server);
        }
    }
    if !is_stable {
        return;
    }
    server.require_all(spec, &["scope", "versions"]);
    if spec.get("preserveUnknownFields").is_true() {
        server
            .invalid(spec.get("preserveUnknownFields"), "`preserveUnknownFields` may not be true")
            .help("put `x-kubernetes-preserve-unknown-fields: true` in the schema");
    }
    let group = spec.get("group").text();
    let is_reserved = group.ends_with(".k8s.io") || group.ends_with(".kubernetes.io");
    if is_reserved && object.annotation(APPROVAL).is_zero() {
        let message = format!("a CRD in the group `{group}` needs the annotation `{APPROVAL}`");
        server.missing(object.metadata().get("annotations"), APPROVAL, message);
    }
    let conversion = spec.get("conversion");
    server.require_one_of(conversion, "strategy", &["None", "Webhook"]);
    if conversion.get("strategy").text() == "Webhook" && server.require(conversion, "webhook") {
        server
            .require_all(conversion.get("webhook"), &["clientConfig", "conversionReviewVersions"]);
        admission::client(conversion.at("webhook.clientConfig"), server);
    }
}

fn names<'a>(object: &Object<'a>, server: &mut Server<'a, '_>) {
    let (spec, names) = (object.spec(), object.spec().get("names"));
    server.require_format(spec, "group", "API group", formats::subdomain);
    server.require(spec, "names");
    server.require(names, "kind");
    server.require_format(names, "plural", "plural", formats::dns_label_from_letter);
    for name in names.get("shortNames").items().chain([names.given("singular")]) {
        server.format(name, "resource name", formats::dns_label_from_letter);
    }
    let group = spec.given("group");
    if group.string().is_some_and(|group| !group.contains('.')) {
        server.invalid(group, "the group of a CRD must be a domain with a dot");
    }
    if let Some((plural, group)) = names.given("plural").string().zip(group.string()) {
        admission::must_be_named(object, &format!("{plural}.{group}"), server);
    }
}

/// Each value that a schema describes must have a type.
fn structural<'a>(schema: Node<'a>, server: &mut Server<'a, '_>) {
    if !schema.is_map() {
        return;
    }
    let mut is_typed = false;
    for (key, value) in schema.entries() {
        match key {
            "type" if !value.is_zero() => {
                is_typed = true;
                server.one_of(value, TYPES);
                if value.text() == "array" {
                    server.require_when(schema, "items", "when `type` is `array`");
                }
            }
            "x-kubernetes-int-or-string" | "x-kubernetes-preserve-unknown-fields" => {
                is_typed |= value.is_true();
            }
            "properties" => value.entries().for_each(|(_, it)| structural(it, server)),
            "items" => structural(value, server),
            "additionalProperties" => {
                structural(value, server);
                if !value.is_true() && !schema.get("properties").is_empty() {
                    server.exclusive(schema.get("properties"), value);
                }
            }
            "default" if value.is_set() => {
                if let Some(wanted) = custom::unmet_type(value, schema) {
                    wrong_type::report(value, wanted, server);
                }
            }
            "uniqueItems" if value.is_true() => server.forbid(value, "in a CRD"),
            "$ref" | "definitions" | "patternProperties" => server.forbid(value, "in a CRD"),
            _ => {}
        }
    }
    if !is_typed {
        server.require(schema, "type");
    }
}
