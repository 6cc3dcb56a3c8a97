//! Reads an object by its schema, as a server does before it validates anything.

use kube::Object;
use kube::api::{Scalar, Shape, Type};
use yaml::Node;

use super::server::Server;
use super::{gated_field, sidecar_version, unknown_field, wrong_type};

/// A map that is being read, and those around it.
pub struct Level<'a, 'l> {
    pub node: Node<'a>,
    pub schema: &'static Type,
    pub outer: Option<&'l Level<'a, 'l>>,
}

/// Whether the object says what it is.
pub fn has_type<'a>(object: &Object<'a>, server: &mut Server<'a, '_>) -> bool {
    let mut is_named = |key| {
        let field = object.node.get(key);
        if let Some(slip) = unknown_field::slip_of(key, object.node) {
            unknown_field::report_slip(slip, key, server);
        } else if server.require(object.node, key) {
            wrong_type::check_scalar(field, Scalar::String, server);
        }
        field.as_str().is_some_and(|text| !text.is_empty()) && !field.is_unknown()
    };
    is_named("apiVersion") && is_named("kind")
}

/// The status of a stored object is the server's own work.
pub fn resource<'a>(object: &Object<'a>, schema: &'static Type, server: &mut Server<'a, '_>) {
    let (level, is_stored) = (Level { node: object.node, schema, outer: None }, server.is_stored);
    for (name, node) in object.node.entries().filter(|(name, _)| !is_stored || *name != "status") {
        field(name, node, &level, server);
    }
}

pub fn object<'a>(node: Node<'a>, schema: &'static Type, server: &mut Server<'a, '_>) {
    value(node, &Shape::Object(schema), None, server);
}

fn value<'a>(
    node: Node<'a>,
    shape: &Shape,
    outer: Option<&Level<'a, '_>>,
    server: &mut Server<'a, '_>,
) {
    match shape {
        Shape::Any => {}
        _ if !node.is_set() => {}
        Shape::Scalar(scalar) => wrong_type::check_scalar(node, *scalar, server),
        Shape::List(item) if node.is_list() => {
            node.items().for_each(|node| value(node, item, outer, server));
        }
        Shape::Map(entry) if node.is_map() => {
            node.entries().for_each(|(_, node)| value(node, entry, outer, server));
        }
        Shape::Object(schema) if node.is_map() => {
            let level = Level { node, schema, outer };
            node.entries().for_each(|(name, node)| field(name, node, &level, server));
        }
        Shape::List(_) => wrong_type::report(node, wrong_type::LIST, server),
        Shape::Map(_) | Shape::Object(_) => wrong_type::report(node, wrong_type::MAP, server),
    }
}

fn field<'a>(name: &str, node: Node<'a>, level: &Level<'a, '_>, server: &mut Server<'a, '_>) {
    let Some(field) = level.schema.field(name) else {
        return unknown_field::report(node, level, server);
    };
    if !sidecar_version::is_sidecar_policy(node) {
        let present = gated_field::check(node, field, level.schema, server);
        server.on(present, |server| value(node, &field.shape, Some(level), server));
    }
}
