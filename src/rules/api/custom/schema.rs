//! Reads a custom resource by its CRD's structural schema: prune, default, then validate.

use yaml::{Kind, Node};

use super::constraints;
use crate::rules::api::server::Server;
use crate::rules::api::wording::subject;
use crate::rules::api::{pruned_field, wrong_type};

/// A resource has these whatever its schema says.
pub const OWN_FIELDS: [&str; 3] = ["apiVersion", "kind", "metadata"];

#[derive(Clone, Copy)]
struct Walk<'a> {
    prunes: bool,
    /// The map around this value, and its properties.
    outer: Option<(Node<'a>, Node<'a>)>,
}

pub fn resource<'a>(
    node: Node<'a>,
    schema: Node<'a>,
    prunes: bool,
    has_status: bool,
    server: &mut Server<'a, '_>,
) {
    let is_exempt = |key: &str| OWN_FIELDS.contains(&key) || (has_status && key == "status");
    map(node, schema, Walk { prunes, outer: None }, &is_exempt, server);
    constraints::check(node, schema, server);
}

fn value<'a>(node: Node<'a>, schema: Node<'a>, walk: Walk<'a>, server: &mut Server<'a, '_>) {
    // A null field is dropped or defaulted, but a null item stays.
    let is_in_list = node.parent().is_some_and(Node::is_list);
    let may_be_null =
        !is_in_list || schema.get("nullable").is_true() || schema.get("default").is_set();
    if node.kind() == Kind::Null && may_be_null {
        return;
    }
    if let Some(wanted) = constraints::unmet_type(node, schema) {
        return wrong_type::report(node, wanted, server);
    }
    constraints::check(node, schema, server);
    if node.is_map() {
        let is_resource = schema.get("x-kubernetes-embedded-resource").is_true();
        if is_resource {
            server.require_all(node, &["apiVersion", "kind"]);
        }
        map(node, schema, walk, &|key| is_resource && OWN_FIELDS.contains(&key), server);
    }
    let items = schema.get("items");
    if items.is_map() {
        let prunes = walk.prunes && !preserves(schema);
        node.items().for_each(|item| value(item, items, Walk { prunes, ..walk }, server));
    }
}

pub fn preserves(schema: Node) -> bool {
    schema.get("x-kubernetes-preserve-unknown-fields").is_true()
}

fn map<'a>(
    node: Node<'a>,
    schema: Node<'a>,
    walk: Walk<'a>,
    is_exempt: &dyn Fn(&str) -> bool,
    server: &mut Server<'a, '_>,
) {
    let (properties, additional) = (schema.get("properties"), schema.get("additionalProperties"));
    let inner = Walk { outer: Some((node, properties)), ..walk };
    for (key, field) in node.entries().filter(|(key, _)| !is_exempt(key)) {
        match [properties.get(key), additional].into_iter().find(|it| it.is_map()) {
            Some(schema) => value(field, schema, inner, server),
            None if walk.prunes && !preserves(schema) && !additional.is_true() => {
                pruned_field::report(field, properties, walk.outer, server);
            }
            None => {}
        }
    }
    for key in schema.get("required").items().map(Node::text).filter(|key| !is_exempt(key)) {
        let (field, property) = (node.get(key), properties.get(key));
        let is_kept_null = !field.is_absent() && property.get("nullable").is_true();
        if !field.is_set() && !is_kept_null && !property.get("default").is_set() {
            server.missing(node, key, format!("{} needs `{key}`", subject(node)));
        }
    }
}
