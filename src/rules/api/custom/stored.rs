//! A custom resource as a server holds it: pruned, with its defaults, and typed by its schema.

use expression::{Content, Data};
use kube::Object;
use kube::api::Crd;
use kube::formats::decode_base64;
use yaml::{Kind, Node};

use super::schema::{OWN_FIELDS, preserves};
use super::version_of;

/// Defaults may hold lists whose items have defaults, so a small CRD can ask for any number.
const MAX_DEFAULTS: usize = 100_000;

/// Who reads it. A CRD's own rules see times and bytes where a policy sees strings.
#[derive(Clone, Copy, PartialEq)]
pub enum SeenBy {
    Crd,
    Policy,
}

pub fn resource<'a>(object: &Object<'a>, crd: Crd<'a>, reader: SeenBy) -> Data<'a> {
    let version = version_of(object);
    let mut data = Walk { reader, prunes: crd.prunes(), defaults: 0 }.value(
        object.node,
        crd.schema(version),
        true,
    );
    let has_status = crd.version(version).is_some_and(|it| it.at("subresources.status").is_set());
    if let (Content::Map(fields), true) = (&mut data.content, has_status) {
        fields.known.remove("status");
    }
    data
}

/// The schema of a map's field. It is absent if there is none.
pub fn schema_of<'a>(key: &str, schema: Node<'a>) -> Node<'a> {
    let property = schema.get("properties").get(key);
    if property.is_map() { property } else { schema.get("additionalProperties") }
}

struct Walk {
    reader: SeenBy,
    prunes: bool,
    defaults: usize,
}

impl Walk {
    fn value<'a>(&mut self, node: Node<'a>, schema: Node<'a>, is_root: bool) -> Data<'a> {
        if !schema.is_map() {
            return Data::of(node);
        }
        let is_resource = is_root || schema.get("x-kubernetes-embedded-resource").is_true();
        let mut data = Data::with(node, |key, child| {
            let own = if node.is_list() { schema.get("items") } else { schema_of(key, schema) };
            let is_dropped = child.kind() == Kind::Null && !own.get("nullable").is_true();
            if is_resource && OWN_FIELDS.contains(&key) {
                Some(Data::of(child))
            } else if node.is_list() {
                Some(self.value(child, own, false))
            } else if own.is_map() {
                (!is_dropped || child.is_unknown()).then(|| self.value(child, own, false))
            } else {
                (!self.prunes || preserves(schema) || own.is_true()).then(|| Data::of(child))
            }
        });
        for (key, property) in schema.get("properties").entries() {
            if property.get("default").is_set() && data.get(key).is_none() {
                self.defaults += property.get("default").weight().max(1);
                let default = match self.defaults > MAX_DEFAULTS {
                    true => Content::Unknown("more defaults than chartlint fills in").into(),
                    false => self.value(property.get("default"), property, false),
                };
                data.set_default(key, default);
            }
        }
        if self.reader == SeenBy::Crd {
            data.content = typed(data.content, schema);
        }
        data
    }
}

fn typed<'a>(content: Content<'a>, schema: Node) -> Content<'a> {
    let word = |key| schema.get(key).text();
    match content {
        Content::Int(number) if word("type") == "number" => Content::Double(number as f64),
        Content::List(items) if matches!(word("x-kubernetes-list-type"), "set" | "map") => {
            Content::Set(items)
        }
        Content::Text(text) => {
            let parsed = match word("format") {
                "byte" => decode_base64(&text).map(Content::Bytes),
                "date" => format!("{text}T00:00:00Z").parse().ok().map(Content::Time),
                "date-time" => text.parse().ok().map(Content::Time),
                "duration" => go::duration::parse(&text).map(Content::Duration),
                _ => return Content::Text(text),
            };
            parsed.unwrap_or(Content::Unknown("a time in a form that chartlint does not read"))
        }
        other => other,
    }
}
