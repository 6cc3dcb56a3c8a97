//! Probes and lifecycle hooks.

use kube::{Minors, formats};
use yaml::Node;

use super::network;
use crate::rules::api::gated_field;
use crate::rules::api::server::{Fields, Server};

const DEFAULT_GRACE_SECONDS: i64 = 30;

pub fn all<'a>(container: Node<'a>, spec: Node<'a>, server: &mut Server<'a, '_>) {
    for key in ["livenessProbe", "readinessProbe", "startupProbe"] {
        let probe = container.get(key);
        if probe.is_map() {
            self::probe(probe, server);
        }
    }
    for key in ["postStart", "preStop"] {
        let hook = container.get("lifecycle").get(key);
        if hook.is_map() {
            server.exactly_one(hook, &["exec", "httpGet", "tcpSocket", "sleep"]);
            handler(hook, server);
            sleep(hook.get("sleep"), spec, server);
        }
    }
}

fn probe<'a>(probe: Node<'a>, server: &mut Server<'a, '_>) {
    server.exactly_one(probe, &["exec", "httpGet", "tcpSocket", "grpc"]);
    handler(probe, server);
    network::required_port_number(probe.get("grpc"), "port", server);
    server.not_negative(
        probe,
        &["initialDelaySeconds", "timeoutSeconds", "periodSeconds", "failureThreshold"],
    );
    let grace = probe.get("terminationGracePeriodSeconds");
    if probe.name() == "readinessProbe" {
        server.at_least(probe.get("successThreshold"), 0);
        if grace.is_set() {
            // Marked by its key, since servers refuse it here even while they drop it elsewhere.
            let message = "a readiness probe may not have `terminationGracePeriodSeconds`";
            server.invalid(grace.key(), message).on(Minors::since(21));
        }
    } else {
        server.within(probe.given("successThreshold"), 1..=1);
        server.at_least(grace, 1);
    }
}

fn handler<'a>(handler: Node<'a>, server: &mut Server<'a, '_>) {
    server.require(handler.get("exec"), "command");
    network::required_port(handler.get("tcpSocket"), "port", server);
    let request = handler.get("httpGet");
    network::required_port(request, "port", server);
    server.one_of(request.given("scheme"), &["HTTP", "HTTPS"]);
    for header in request.get("httpHeaders").items() {
        server.require_format(header, "name", "header name", formats::header_name);
    }
}

fn sleep<'a>(sleep: Node<'a>, spec: Node<'a>, server: &mut Server<'a, '_>) {
    let (seconds, grace) = (sleep.get("seconds"), spec.get("terminationGracePeriodSeconds"));
    if sleep.is_map() && seconds.is_zero() {
        let mark = if seconds.is_set() { seconds } else { sleep };
        gated_field::value(
            mark,
            "a sleep of 0 seconds",
            "PodLifecycleSleepActionAllowZero",
            server,
        );
    }
    server.at_least(seconds, 0);
    let most = grace.as_int().unwrap_or(DEFAULT_GRACE_SECONDS);
    if seconds.as_int().is_some_and(|seconds| seconds > most) && !grace.is_unknown() {
        server
            .invalid(
                seconds,
                format!("the hook sleeps longer than the pod's grace period of {most} seconds"),
            )
            .help("raise `terminationGracePeriodSeconds`");
    }
}
