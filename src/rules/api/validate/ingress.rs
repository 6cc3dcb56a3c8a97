//! Ingresses and their classes.

use kube::{Minors, Object, formats};
use yaml::Node;

use super::network;
use crate::rules::api::server::{Fields, Server};
use crate::rules::api::wording::quoted;

pub fn ingress<'a>(object: &Object<'a>, server: &mut Server<'a, '_>) {
    let (spec, is_beta) = (object.spec(), object.api_version.ends_with("beta1"));
    let fallback = spec.get(if is_beta { "backend" } else { "defaultBackend" });
    if !fallback.is_set() && spec.get("rules").is_zero() {
        server.missing(spec, "", "an Ingress needs `rules` or a default backend");
    }
    backend(fallback, is_beta, server);
    class_name(object, server);
    for rule in spec.get("rules").items() {
        let host = rule.given("host");
        server.format(host, "host", formats::host);
        if formats::parse_ip(host.text()).is_some_and(|address| address.is_ipv4()) {
            server.invalid(host, "an Ingress host must be a DNS name, not an IP address");
        }
        server.require(rule.get("http"), "paths");
        for entry in rule.at("http.paths").items() {
            path(entry, is_beta, server);
            server.require(entry, "backend");
            backend(entry.get("backend"), is_beta, server);
        }
    }
    for tls in spec.get("tls").items() {
        tls.get("hosts").items().for_each(|host| server.format(host, "host", formats::host));
        if !is_beta {
            server.format(tls.given("secretName"), "Secret name", formats::subdomain);
        }
    }
}

fn class_name<'a>(object: &Object<'a>, server: &mut Server<'a, '_>) {
    let name = object.spec().get("ingressClassName");
    server.format(name, "IngressClass name", formats::subdomain);
    let annotation = object.annotation("kubernetes.io/ingress.class");
    let Some((field, annotated)) = name.string().zip(annotation.string()) else { return };
    let (minors, message) = if field == annotated {
        (Minors::before(27), "before 1.27, `ingressClassName` rules out the class annotation")
    } else {
        (Minors::ALL, "`ingressClassName` and the class annotation differ")
    };
    let minors = minors & server.kept(name);
    server
        .invalid(annotation, message)
        .label(name, "the class is set here")
        .help("remove the annotation `kubernetes.io/ingress.class`")
        .on(minors);
}

fn path<'a>(entry: Node<'a>, is_beta: bool, server: &mut Server<'a, '_>) {
    if !is_beta {
        server.require_set(entry, "pathType");
    }
    let (kind, path) = (entry.get("pathType"), entry.given("path"));
    server.one_of(kind, &["Prefix", "Exact", "ImplementationSpecific"]);
    server.format(path, "path", formats::absolute_path);
    if matches!(kind.text(), "Prefix" | "Exact") {
        server.require_when(entry, "path", "unless `pathType` is `ImplementationSpecific`");
        let text = path.text();
        let inside = ["//", "/./", "/../", "%2f", "%2F"].into_iter().find(|it| text.contains(it));
        if let Some(part) = inside.or(["/..", "/."].into_iter().find(|it| text.ends_with(it))) {
            server.invalid(path, format!("the path {} may not contain `{part}`", quoted(text)));
        }
    }
}

fn backend<'a>(backend: Node<'a>, is_beta: bool, server: &mut Server<'a, '_>) {
    server.require_all(backend.get("resource"), &["kind", "name"]);
    if !is_beta {
        server.exactly_one(backend, &["service", "resource"]);
        return service(backend.get("service"), server);
    }
    if !backend.get("resource").is_set() && !backend.get("service").is_set() {
        service_name(backend, "serviceName", server);
        network::required_port(backend, "servicePort", server);
    }
}

fn service_name<'a>(parent: Node<'a>, key: &str, server: &mut Server<'a, '_>) {
    let name = parent.get(key);
    server.require_format(parent, key, "Service name", formats::dns_label);
    if formats::dns_label(name.text()).is_ok()
        && formats::dns_label_from_letter(name.text()).is_err()
    {
        let strict = !server.gate("RelaxedServiceNameValidation");
        server.on(strict, |server| {
            server.format(name, "Service name", formats::dns_label_from_letter)
        });
    }
}

fn service<'a>(service: Node<'a>, server: &mut Server<'a, '_>) {
    service_name(service, "name", server);
    let port = service.get("port");
    let (name, number) = (port.given("name"), port.given("number"));
    if server.require(service, "port") && port.is_map() && !name.is_set() && !number.is_set() {
        server.missing(port, "", "`port` needs a `name` or a `number`");
    }
    server.exclusive(name, number);
    server.format(name, "port name", formats::port_name);
    network::port_number(number, server);
}

pub fn class<'a>(object: &Object<'a>, server: &mut Server<'a, '_>) {
    server.require_format(object.spec(), "controller", "controller name", formats::domain_path);
    let parameters = object.spec().get("parameters");
    server.require_all(parameters, &["kind", "name"]);
    server.on(Minors::since(22), |server| {
        server.one_of(parameters.get("scope"), &["Cluster", "Namespace"]);
        if parameters.get("scope").text() == "Namespace" {
            server.require_when(parameters, "namespace", "when `scope` is `Namespace`");
        } else {
            server.forbid(parameters.get("namespace"), "unless `scope` is `Namespace`");
        }
    });
}
