//! Horizontal pod autoscalers.

use kube::{Minors, Object, formats};
use yaml::Node;

use super::resources;
use crate::rules::api::gated_field;
use crate::rules::api::server::{Fields, Server};

/// Each type of metric, and the field that describes it.
const SOURCES: [(&str, &str); 5] = [
    ("Resource", "resource"),
    ("ContainerResource", "containerResource"),
    ("Pods", "pods"),
    ("Object", "object"),
    ("External", "external"),
];

pub fn autoscaler<'a>(object: &Object<'a>, server: &mut Server<'a, '_>) {
    let spec = object.spec();
    server.require_all(spec, &["scaleTargetRef", "maxReplicas"]);
    scale_target(spec.get("scaleTargetRef"), server);
    replicas(spec, server);
    server.at_least(spec.get("targetCPUUtilizationPercentage"), 1);
    for entry in spec.get("metrics").items() {
        metric(entry, object.api_version.ends_with("v2beta1"), server);
    }
    for direction in ["scaleUp", "scaleDown"] {
        behavior(spec.get("behavior").get(direction), server);
    }
}

fn reference<'a>(reference: Node<'a>, server: &mut Server<'a, '_>) {
    server.require_format(reference, "kind", "kind", formats::path_segment);
    server.require_format(reference, "name", "name", formats::path_segment);
}

fn scale_target<'a>(target: Node<'a>, server: &mut Server<'a, '_>) {
    reference(target, server);
    let version = target.given("apiVersion");
    if target.get("kind").text() != "ReplicationController"
        && version.text().matches('/').count() != 1
    {
        server.on(Minors::since(34), |server| {
            if server.require_when(target, "apiVersion", "since 1.34") {
                server.invalid(
                    version,
                    "since 1.34, `apiVersion` must name a group, as `apps/v1` does",
                );
            }
        });
    }
}

fn replicas<'a>(spec: Node<'a>, server: &mut Server<'a, '_>) {
    let (least, most) = (spec.get("minReplicas"), spec.given("maxReplicas"));
    server.at_least(least, 0);
    server.at_least(most, 1);
    if least.as_int() == Some(0) {
        gated_field::value(least, "`minReplicas: 0`", "HPAScaleToZero", server);
        let is_outside = |it: Node| matches!(it.get("type").text(), "Object" | "External");
        if !spec.get("metrics").items().any(is_outside) {
            let gate = server.gate("HPAScaleToZero");
            server.invalid(least, "scaling to 0 needs an `Object` or `External` metric").on(gate);
        }
    }
    if least.as_int().zip(most.as_int()).is_some_and(|(least, most)| least > most && most > 0) {
        server.invalid(least, "`minReplicas` is above `maxReplicas`").label(most, "the maximum");
    }
}

/// In `v2beta1` a metric has no `target`, but a field for each kind of target.
fn metric<'a>(metric: Node<'a>, is_flat: bool, server: &mut Server<'a, '_>) {
    server.require_one_of(metric, "type", &SOURCES.map(|it| it.0));
    server.at_most_one(metric, &SOURCES.map(|it| it.1));
    let Some(&(kind, key)) = SOURCES.iter().find(|it| it.0 == metric.get("type").text()) else {
        return;
    };
    let source = metric.get(key);
    if !source.is_set() {
        server.require_when(metric, key, &format!("when `type` is `{kind}`"));
    }
    match kind {
        "Resource" => server.require_all(source, &["name"]),
        "ContainerResource" => server.require_all(source, &["name", "container"]),
        _ if is_flat => server.require_all(source, &["metricName"]),
        _ => {
            server.require(source, "metric");
            server.require_format(
                source.get("metric"),
                "name",
                "metric name",
                formats::path_segment,
            );
        }
    }
    if is_flat {
        if kind.ends_with("Resource") {
            server.exactly_one(source, &["targetAverageUtilization", "targetAverageValue"]);
        }
        return;
    }
    if kind == "Object" && server.require(source, "describedObject") {
        reference(source.get("describedObject"), server);
    }
    if server.require(source, "target") {
        target(source.get("target"), kind, server);
    }
}

fn target<'a>(target: Node<'a>, kind: &str, server: &mut Server<'a, '_>) {
    server.require_one_of(target, "type", &["Utilization", "Value", "AverageValue"]);
    server.at_least(target.get("averageUtilization"), 1);
    resources::positive(target.get("value"), server);
    resources::positive(target.get("averageValue"), server);
    match kind {
        "Pods" => server.require_set(target, "averageValue"),
        "Object" if target.get("value").is_set() => {}
        "Object" | "External" => server.exactly_one(target, &["value", "averageValue"]),
        _ => server.exactly_one(target, &["averageUtilization", "averageValue"]),
    }
}

fn behavior<'a>(rules: Node<'a>, server: &mut Server<'a, '_>) {
    server.within(rules.get("stabilizationWindowSeconds"), 0..=3600);
    server.one_of(rules.get("selectPolicy"), &["Max", "Min", "Disabled"]);
    resources::not_negative(rules.get("tolerance"), server);
    // Left out, they have defaults.
    if rules.get("policies").is_list() {
        server.require(rules, "policies");
    }
    for policy in rules.get("policies").items() {
        server.require_one_of(policy, "type", &["Pods", "Percent"]);
        server.require_all(policy, &["value", "periodSeconds"]);
        server.at_least(policy.given("value"), 1);
        server.within(policy.given("periodSeconds"), 1..=1800);
    }
}
