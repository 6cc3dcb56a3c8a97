//! Label selectors.

use kube::{Minors, formats};
use yaml::Node;

use super::metadata;
use crate::rules::api::server::{Fields, Server};
use crate::rules::api::wording::quoted;

const OPERATORS: &[&str] = &["In", "NotIn", "Exists", "DoesNotExist"];

pub fn selector<'a>(selector: Node<'a>, server: &mut Server<'a, '_>) {
    metadata::labels(selector.get("matchLabels"), server);
    for expression in selector.get("matchExpressions").items() {
        requirement(expression, OPERATORS, server);
        server.on(Minors::since(27), |server| label_values(expression, server));
    }
}

pub fn label_values<'a>(expression: Node<'a>, server: &mut Server<'a, '_>) {
    for value in expression.get("values").items() {
        server.format(value, "label value", formats::label_value);
    }
}

/// A key, an operator, and the values that this operator takes.
pub fn requirement<'a>(expression: Node<'a>, operators: &[&str], server: &mut Server<'a, '_>) {
    server.require_format(expression, "key", "label key", formats::qualified_name);
    server.require_one_of(expression, "operator", operators);
    let values = expression.get("values");
    match expression.get("operator").text() {
        "In" | "NotIn" => drop(server.require_when(expression, "values", "with `In` or `NotIn`")),
        "Exists" | "DoesNotExist" if !values.is_empty() => {
            server.forbid(values, "with `Exists` or `DoesNotExist`");
        }
        "Gt" | "Lt" if operators.contains(&"Gt") && values.len() != 1 => {
            server.invalid(values, "`Gt` and `Lt` take exactly one value");
        }
        _ => {}
    }
}

/// A workload's selector, which must select the pods of its own template.
pub fn of_workload<'a>(spec: Node<'a>, server: &mut Server<'a, '_>) {
    let own = spec.get("selector");
    selector(own, server);
    // Workloads turn theirs into a query, which on any minor takes only label values.
    for expression in own.get("matchExpressions").items() {
        server.on(Minors::before(27), |server| label_values(expression, server));
    }
    let is_term = |(key, it): (&str, Node)| !it.is_zero() || !key.starts_with("match");
    if own.is_map() && !own.entries().any(is_term) {
        server.missing(own, "matchLabels", "a workload's `selector` may not be empty");
    }
    must_select(own, spec.get("template"), server);
}

pub fn must_select<'a>(selector: Node<'a>, template: Node<'a>, server: &mut Server<'a, '_>) {
    must_have_labels(selector.get("matchLabels"), template, server);
    let labels = template.at("metadata.labels");
    for expression in selector.get("matchExpressions").items() {
        let Some(key) = expression.get("key").string() else { continue };
        let (label, values) = (labels.get(key), expression.get("values"));
        let is_listed = !label.is_absent() && values.items().any(|it| it.text() == label.text());
        let holds = match expression.get("operator").text() {
            "In" => is_listed || values.is_empty(),
            "NotIn" => !is_listed,
            "Exists" => !label.is_absent(),
            "DoesNotExist" => label.is_absent(),
            _ => true,
        };
        let is_unknown = label.is_unknown() || values.items().any(Node::is_unknown);
        if !holds && !is_unknown && !values.is_unknown() && template.is_map() {
            let message =
                format!("the pod template's labels do not meet the selector's term on `{key}`");
            server.invalid(expression, message).label(label, "the template's labels");
        }
    }
}

pub fn must_have_labels<'a>(wanted: Node<'a>, template: Node<'a>, server: &mut Server<'a, '_>) {
    let labels = template.at("metadata.labels");
    let is_mistyped = labels.is_set() && !labels.is_map();
    let differs = |(key, value): &(&str, Node)| {
        let label = labels.get(key);
        !label.is_unknown()
            && !value.is_unknown()
            && (label.is_absent() || label.text() != value.text())
    };
    let Some((key, value)) = wanted.entries().find(differs) else { return };
    if is_mistyped || !template.is_map() {
        return;
    }
    let label = labels.get(key);
    let has = if label.is_absent() {
        "does not have".to_owned()
    } else {
        format!("sets to {}", quoted(label.text()))
    };
    let message =
        format!("the selector asks for `{key}: {}`, which the pod template {has}", value.text());
    server
        .invalid(value, message)
        .label(label, "the pod template's labels")
        .help("each label of the selector must be among the template's");
}
