//! Pods and pod templates.

use kube::{Minors, Object, formats};
use yaml::Node;

use super::{container, metadata, network, resources, scheduling, security, volume};
use crate::rules::api::gated_field;
use crate::rules::api::server::{Fields, Server};

pub fn pod<'a>(object: &Object<'a>, server: &mut Server<'a, '_>) {
    spec(object.spec(), server);
    restart_policy(object.spec(), server);
    annotations(object.node, server);
    if !object.spec().get("schedulingGates").is_empty() {
        server.exclusive(object.spec().get("schedulingGates"), object.spec().given("nodeName"));
    }
    for image in containers(object.spec()).map(|it| it.get("image")) {
        if image.text().trim() != image.text() {
            server.invalid(image, "`image` may not start or end with a space");
        }
    }
}

pub fn pod_template<'a>(object: &Object<'a>, server: &mut Server<'a, '_>) {
    template_in(object.node, server);
    restart_policy(object.node.at("template.spec"), server);
}

/// Workloads allow fewer, and check for themselves.
fn restart_policy<'a>(spec: Node<'a>, server: &mut Server<'a, '_>) {
    server.one_of(spec.given("restartPolicy"), &["Always", "OnFailure", "Never"]);
}

/// Asks for a `template`, and checks it.
pub fn template_in<'a>(parent: Node<'a>, server: &mut Server<'a, '_>) {
    if server.require(parent, "template") {
        template_metadata(parent.get("template"), server);
        spec_in(parent.get("template"), server);
    }
}

pub fn template_metadata<'a>(template: Node<'a>, server: &mut Server<'a, '_>) {
    metadata::labels_and_annotations(template.get("metadata"), server);
    annotations(template, server);
}

pub fn spec_in<'a>(template: Node<'a>, server: &mut Server<'a, '_>) {
    server.require(template, "spec");
    spec(template.get("spec"), server);
}

pub fn containers(spec: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    spec.get("initContainers").items().chain(spec.get("containers").items())
}

fn spec<'a>(spec: Node<'a>, server: &mut Server<'a, '_>) {
    server.require(spec, "containers");
    container::all(spec, server);
    volume::all(spec, server);
    scheduling::of_pod(spec, server);
    security::of_pod(spec, server);
    resources::of_pod(spec, server);
    dns(spec, server);

    server.within(spec.get("activeDeadlineSeconds"), 1..=i32::MAX.into());
    let account = Some(spec.given("serviceAccountName")).filter(|it| it.is_set());
    let account = account.unwrap_or_else(|| spec.given("serviceAccount"));
    server.format(account, "ServiceAccount name", formats::subdomain);
    server.format(spec.get("runtimeClassName"), "RuntimeClass name", formats::subdomain);
    server.require_one_of(spec.get("os"), "name", &["linux", "windows"]);
    if !spec.get("ephemeralContainers").is_empty() && !server.is_stored {
        server.forbid(spec.get("ephemeralContainers"), "when a pod is created");
    }
    for gate in spec.get("readinessGates").items() {
        server.require_format(gate, "conditionType", "condition type", formats::qualified_name);
    }
    for claim in spec.get("resourceClaims").items() {
        server.require_format(claim, "name", "claim name", formats::dns_label);
        server.on(Minors::since(31), |server| {
            server.exactly_one(claim, &["resourceClaimName", "resourceClaimTemplateName"]);
        });
    }
    server.unique(spec.get("resourceClaims").items().map(|it| it.get("name")), "claim name");
}

fn dns<'a>(spec: Node<'a>, server: &mut Server<'a, '_>) {
    server.format(spec.given("hostname"), "hostname", formats::dns_label);
    server.format(spec.given("subdomain"), "subdomain", formats::dns_label);
    for alias in spec.get("hostAliases").items() {
        if server.require(alias, "ip") {
            network::ip(alias.get("ip"), server);
        }
        for name in alias.get("hostnames").items() {
            server.format(name, "hostname", formats::subdomain);
        }
    }
    let (policy, config) = (spec.given("dnsPolicy"), spec.get("dnsConfig"));
    server.one_of(policy, &["ClusterFirst", "ClusterFirstWithHostNet", "Default", "None"]);
    let condition = "when `dnsPolicy` is `None`";
    if policy.text() == "None" && server.require_when(spec, "dnsConfig", condition) {
        server.require_when(config, "nameservers", condition);
    }
    server.at_most_items(config.get("nameservers"), 3);
    config.get("nameservers").items().for_each(|address| network::ip(address, server));
    config.get("options").items().for_each(|option| server.require_all(option, &["name"]));
    let searches = config.get("searches");
    server.at_most_items(searches, 32);
    if (7..=32).contains(&searches.len()) {
        gated_field::value(searches, "a list of over 6 `searches`", "ExpandedDNSConfig", server);
    }
    for search in searches.items().filter(|it| formats::domain(it.text()).is_err()) {
        if search.text() == "." || formats::domain(&search.text().replace('_', "a")).is_ok() {
            let what = "a search domain with `_`, or `.` alone,";
            gated_field::value(search, what, "RelaxedDNSSearchValidation", server);
        } else {
            server.format(search, "search domain", formats::domain);
        }
    }
}

/// The annotations that servers read.
fn annotations<'a>(pod: Node<'a>, server: &mut Server<'a, '_>) {
    for (key, value) in pod.at("metadata.annotations").entries() {
        let Some(text) = value.string() else { continue };
        let is_local = text.starts_with("localhost/");
        if let Some(name) = key.strip_prefix("container.apparmor.security.beta.kubernetes.io/") {
            let may_be_it = |it: Node| it.get("name").text() == name || it.get("name").is_unknown();
            let spec = pod.get("spec");
            if !containers(spec).any(may_be_it) && !spec.get("containers").is_unknown() {
                let message =
                    format!("the AppArmor annotation names `{name}`, which is no container");
                server.invalid(value.key(), message);
            }
            if !is_local && !text.is_empty() {
                server.one_of(value, &["runtime/default", "unconfined", "localhost/<profile>"]);
            }
        } else if key == "seccomp.security.alpha.kubernetes.io/pod"
            || key.starts_with("container.seccomp.security.alpha.kubernetes.io/")
        {
            if !is_local {
                let profiles =
                    ["runtime/default", "docker/default", "unconfined", "localhost/<path>"];
                server.one_of(value, &profiles);
            }
        } else if key == "controller.kubernetes.io/pod-deletion-cost"
            && text.parse::<i32>().is_err()
        {
            server.invalid(value, "a pod's deletion cost must be an integer").on(Minors::since(22));
        }
    }
}
