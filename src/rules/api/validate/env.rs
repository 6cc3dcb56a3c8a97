//! Environment variables, and the downward API that volumes share with them.

use kube::{Quantity, formats};
use yaml::Node;

use crate::rules::api::gated_field;
use crate::rules::api::server::{Fields, Server, repeats};
use crate::rules::api::wording::{choices, quoted};

const SOURCES: &[&str] =
    &["secretKeyRef", "configMapKeyRef", "fieldRef", "resourceFieldRef", "fileKeyRef"];

const ENV_FIELDS: &[&str] = &[
    "metadata.name",
    "metadata.namespace",
    "metadata.uid",
    "spec.nodeName",
    "spec.serviceAccountName",
    "status.hostIP",
    "status.hostIPs",
    "status.podIP",
    "status.podIPs",
];

const RESOURCES: &[&str] = &[
    "limits.cpu",
    "limits.memory",
    "limits.ephemeral-storage",
    "requests.cpu",
    "requests.memory",
    "requests.ephemeral-storage",
];

pub fn all<'a>(container: Node<'a>, server: &mut Server<'a, '_>) {
    let variables = container.get("env");
    for variable in variables.items() {
        if server.require(variable, "name") {
            name(variable.get("name"), server);
        }
        let source = variable.get("valueFrom");
        if source.is_map() {
            server.exclusive(variable.given("value"), source);
            value_from(source, server);
        }
    }
    for (first, again) in repeats(variables.items().map(|it| it.get("name")), Fields::string) {
        server
            .doubtful(again, format!("the variable {} is set twice", quoted(again.text())))
            .label(first, "first set here")
            .help("server-side apply, which Helm 4 uses, refuses that; keep one");
    }
    for source in container.get("envFrom").items() {
        name(source.given("prefix"), server);
        server.exactly_one(source, &["configMapRef", "secretRef"]);
        server.require_format(source.get("configMapRef"), "name", "ConfigMap name", name_prefix);
        server.require_format(source.get("secretRef"), "name", "Secret name", name_prefix);
    }
}

/// In `envFrom`, servers check a name as if more were to follow it.
fn name_prefix(text: &str) -> formats::Checked {
    formats::prefix_of(formats::subdomain, text)
}

fn name<'a>(name: Node<'a>, server: &mut Server<'a, '_>) {
    let Some(text) = name.string().filter(|it| formats::strict_env_name(it).is_err()) else {
        return;
    };
    if formats::env_name(text).is_ok() {
        let what = format!("the variable name {}", quoted(text));
        gated_field::value(name, &what, "RelaxedEnvironmentVariableValidation", server);
    } else {
        server.format(name, "variable name", formats::env_name);
    }
}

fn value_from<'a>(source: Node<'a>, server: &mut Server<'a, '_>) {
    server.exactly_one(source, SOURCES);
    for (key, reference) in source.entries() {
        match key {
            "secretKeyRef" | "configMapKeyRef" => {
                let noun = if key == "secretKeyRef" { "Secret name" } else { "ConfigMap name" };
                server.require_format(reference, "name", noun, formats::subdomain);
                server.require_format(reference, "key", "key", formats::data_key);
            }
            "fieldRef" => field_ref(reference, ENV_FIELDS, server),
            "resourceFieldRef" => resource_field_ref(reference, server),
            "fileKeyRef" => server.require_all(reference, &["volumeName", "path", "key"]),
            _ => {}
        }
    }
}

pub fn field_ref<'a>(reference: Node<'a>, fields: &[&str], server: &mut Server<'a, '_>) {
    server.one_of(reference.given("apiVersion"), &["v1"]);
    let path = reference.get("fieldPath");
    if !server.require(reference, "fieldPath") {
        return;
    }
    match path.text().strip_suffix("']").and_then(|rest| rest.split_once("['")) {
        Some(("metadata.labels", key)) => {
            server.format_text(path, key, "label key", formats::qualified_name);
        }
        Some(("metadata.annotations", key)) => {
            server.format_text(path, key, "annotation key", formats::annotation_key);
        }
        // An old name of `spec.nodeName`.
        _ if path.text() == "spec.host" && fields == ENV_FIELDS => {}
        _ if path.text() == "status.hostIPs" && fields == ENV_FIELDS => {
            gated_field::value(path, "`status.hostIPs`", "PodHostIPs", server);
        }
        _ => server.one_of(path, fields),
    }
}

pub fn resource_field_ref<'a>(reference: Node<'a>, server: &mut Server<'a, '_>) {
    let resource = reference.get("resource");
    let name =
        resource.text().strip_prefix("limits.").or(resource.text().strip_prefix("requests."));
    if name.is_some_and(|name| name.starts_with("hugepages-")) {
        gated_field::value(resource, "a reference to huge pages", "DownwardAPIHugePages", server);
    } else {
        server.require_one_of(reference, "resource", RESOURCES);
    }
    let divisors: &[&str] = match name {
        Some("cpu") => &["1m", "1"],
        _ => &["1", "1k", "1M", "1G", "1T", "1P", "1E", "1Ki", "1Mi", "1Gi", "1Ti", "1Pi", "1Ei"],
    };
    let divisor = reference.get("divisor");
    let amount = Quantity::of(divisor).filter(|it| *it != Quantity::ZERO);
    if amount.is_some() && !divisors.iter().any(|it| Quantity::parse(it) == amount) {
        let message = format!("`divisor` must be {}", choices(divisors));
        server.invalid(divisor, message);
    }
}
