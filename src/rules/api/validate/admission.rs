//! What extends the server: webhooks, admission policies and aggregated APIs.

use kube::{Object, formats};
use yaml::Node;

use super::{network, selector};
use crate::rules::api::server::{Fields, Server};
use crate::rules::api::wording::quoted;

const FAILURE_POLICIES: &[&str] = &["Fail", "Ignore"];

pub fn webhooks<'a>(object: &Object<'a>, server: &mut Server<'a, '_>) {
    let webhooks = object.node.get("webhooks");
    let is_stable = object.api_version.ends_with("/v1");
    if is_stable {
        server.unique(webhooks.items().map(|it| it.get("name")), "webhook name");
    }
    for webhook in webhooks.items() {
        server.require_format(webhook, "name", "webhook name", webhook_name);
        if is_stable {
            server.require_one_of(webhook, "sideEffects", &["None", "NoneOnDryRun"]);
            server.require(webhook, "admissionReviewVersions");
        }
        let versions = webhook.get("admissionReviewVersions");
        server.unique(versions.items(), "version");
        let may_be_known = |it: Node| matches!(it.text(), "v1" | "v1beta1") || it.is_unknown();
        if !versions.is_empty() && !versions.items().any(may_be_known) {
            server.invalid(versions, "`admissionReviewVersions` must include `v1` or `v1beta1`");
        }
        server.one_of(webhook.get("failurePolicy"), FAILURE_POLICIES);
        server.one_of(webhook.get("reinvocationPolicy"), &["Never", "IfNeeded"]);
        server.within(webhook.get("timeoutSeconds"), 1..=30);
        matching(webhook, "rules", server);
        conditions(webhook, server);
        if server.require(webhook, "clientConfig") {
            client(webhook.get("clientConfig"), server);
        }
    }
}

fn webhook_name(text: &str) -> formats::Checked {
    formats::subdomain(text)?;
    formats::ensure(text.split('.').count() >= 3, "it must be a domain of at least three parts")
}

pub fn client<'a>(config: Node<'a>, server: &mut Server<'a, '_>) {
    server.exactly_one(config, &["service", "url"]);
    let (service, url) = (config.get("service"), config.get("url"));
    server.require_all(service, &["name", "namespace"]);
    network::port_number(service.get("port"), server);
    server.format(service.given("path"), "webhook path", webhook_path);
    if url.string().is_some_and(|url| !url.starts_with("https://") || url.contains(['?', '#'])) {
        server.invalid(url, "a webhook's `url` must start with `https://`, and have no query");
    }
}

fn webhook_path(text: &str) -> formats::Checked {
    formats::absolute_path(text)?;
    text[1..].split_terminator('/').try_for_each(formats::subdomain)
}

fn matching<'a>(parent: Node<'a>, rules: &str, server: &mut Server<'a, '_>) {
    server.one_of(parent.get("matchPolicy"), &["Exact", "Equivalent"]);
    selector::selector(parent.get("namespaceSelector"), server);
    selector::selector(parent.get("objectSelector"), server);
    for rule in parent.get(rules).items() {
        server.require_all(rule, &["operations", "apiGroups", "apiVersions", "resources"]);
        server.one_of(rule.get("scope"), &["Cluster", "Namespaced", "*"]);
        for operation in rule.get("operations").items() {
            server.one_of(operation, &["CREATE", "UPDATE", "DELETE", "CONNECT", "*"]);
        }
        for list in ["operations", "apiGroups", "apiVersions", "resources"].map(|key| rule.get(key))
        {
            // `*` does not cover subresources.
            let covered = list.items().filter(|it| !it.text().contains('/'));
            if covered.count() > 1 && list.items().any(|it| it.text() == "*") {
                server.invalid(list, format!("`*` must stand alone in `{}`", list.name()));
            }
        }
    }
}

fn conditions<'a>(parent: Node<'a>, server: &mut Server<'a, '_>) {
    let conditions = parent.get("matchConditions");
    for condition in conditions.items() {
        server.require_format(condition, "name", "condition name", formats::qualified_name);
        server.require(condition, "expression");
    }
    server.unique(conditions.items().map(|it| it.get("name")), "condition name");
}

/// Its expressions are not compiled.
pub fn policy<'a>(object: &Object<'a>, server: &mut Server<'a, '_>) {
    let spec = object.spec();
    server.require(object.node, "spec");
    server.one_of(spec.get("failurePolicy"), FAILURE_POLICIES);
    server.require(spec, "matchConstraints");
    server.require(spec.get("matchConstraints"), "resourceRules");
    matching(spec.get("matchConstraints"), "resourceRules", server);
    conditions(spec, server);
    if spec.get("auditAnnotations").is_empty() {
        server.require(spec, "validations");
    }
    spec.get("validations").items().for_each(|it| server.require_all(it, &["expression"]));
}

pub fn policy_binding<'a>(object: &Object<'a>, server: &mut Server<'a, '_>) {
    let spec = object.spec();
    server.require(object.node, "spec");
    server.require_all(spec, &["policyName", "validationActions"]);
    for action in spec.get("validationActions").items() {
        server.one_of(action, &["Deny", "Warn", "Audit"]);
    }
    let has = |action| spec.get("validationActions").items().any(|it| it.text() == action);
    if has("Deny") && has("Warn") {
        server.invalid(spec.get("validationActions"), "`Deny` rules out `Warn`");
    }
    matching(spec.get("matchResources"), "resourceRules", server);
}

pub fn api_service<'a>(object: &Object<'a>, server: &mut Server<'a, '_>) {
    let spec = object.spec();
    server.require_all(spec, &["version", "groupPriorityMinimum", "versionPriority"]);
    server.within(spec.given("groupPriorityMinimum"), 1..=20000);
    server.within(spec.given("versionPriority"), 1..=1000);
    server.require_all(spec.get("service"), &["name", "namespace"]);
    if spec.get("insecureSkipTLSVerify").is_true() {
        server.exclusive(spec.given("caBundle"), spec.get("insecureSkipTLSVerify"));
    }
    if let Some(version) = spec.given("version").string() {
        let name = format!("{version}.{}", spec.get("group").text());
        must_be_named(object, &name, server);
    }
}

/// For the kinds whose name follows from their `spec`.
pub fn must_be_named<'a>(object: &Object<'a>, name: &str, server: &mut Server<'a, '_>) {
    if !object.name.is_empty() && object.name != name {
        let message = format!("this {} must be named {}", object.kind, quoted(name));
        server.invalid(object.metadata().get("name"), message);
    }
}
