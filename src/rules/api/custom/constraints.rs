//! What a CRD's schema asks of one value.

use std::sync::LazyLock;

use parking_lot::Mutex;
use regex_lite::Regex;
use rustc_hash::FxHashMap;
use yaml::{Kind, Node};

use super::stored::schema_of;
use super::string_formats;
use crate::rules::api::server::{Server, repeats};
use crate::rules::api::wording::{choices, quoted, subject};
use crate::rules::api::wrong_type;

/// The type that a schema asks for, if the value has another.
pub fn unmet_type(node: Node, schema: Node) -> Option<&'static str> {
    let is_either = schema.get("x-kubernetes-int-or-string").is_true();
    unmet_named_type(node, if is_either { "int-or-string" } else { schema.get("type").text() })
}

pub fn unmet_named_type(node: Node, name: &str) -> Option<&'static str> {
    let (is_string, is_integer) = (node.as_str().is_some(), node.as_int().is_some());
    let (is_met, wanted) = match name {
        "int-or-string" => (is_string || is_integer, wrong_type::INT_OR_STRING),
        "string" => (is_string, wrong_type::STRING),
        "integer" => (is_integer, wrong_type::INTEGER),
        "number" => (number(node).is_some(), wrong_type::NUMBER),
        "boolean" => (node.as_bool().is_some(), wrong_type::BOOLEAN),
        "array" => (node.is_list(), wrong_type::LIST),
        "object" => (node.is_map(), wrong_type::MAP),
        _ => return None,
    };
    (!is_met).then_some(wanted)
}

pub fn check<'a>(node: Node<'a>, schema: Node<'a>, server: &mut Server<'a, '_>) {
    if let Some(demand) = unmet_demand(node, schema, schema) {
        server.invalid(node, format!("{} must {demand}", subject(node)));
    }
    let keys = schema.get("x-kubernetes-list-map-keys");
    let identity = |item: Node| match schema.get("x-kubernetes-list-type").text() {
        "set" => Some(item.to_json().to_string()),
        "map" => {
            let part = |key: Node| Some(item.get(key.text())).filter(|it| it.is_set());
            keys.items().map(|key| Some(format!("{:?} ", part(key)?))).collect()
        }
        _ => None,
    };
    for (first, again) in repeats(node.items().filter(|_| !node.document().has_unknown()), identity)
    {
        server
            .invalid(again, format!("{} has this item twice", subject(node)))
            .label(first, "first here");
    }
}

fn number(node: Node) -> Option<f64> {
    match node.kind() {
        Kind::Int(number) => Some(number as f64),
        Kind::Float(number) => Some(number),
        _ => None,
    }
}

/// The first thing that the schema asks in vain, as words that follow "must". `schema` is
/// `structure` or one of its branches, which have no defaults of their own.
fn unmet_demand(node: Node, schema: Node, structure: Node) -> Option<String> {
    let (amount, text) = (number(node), node.as_str());
    schema.entries().find_map(|(keyword, bound)| {
        let size = |size: usize, unit: &str| {
            let (limit, is_most) =
                (usize::try_from(bound.as_int()?).ok()?, keyword.starts_with("max"));
            let is_met = if is_most { size <= limit } else { size >= limit };
            (!is_met).then(|| {
                format!("have at {} {limit} {unit}", if is_most { "most" } else { "least" })
            })
        };
        let beyond = |exclusive: &str, sign: f64, words: [&str; 2]| {
            let (excess, is_exclusive) =
                (sign * (amount? - number(bound)?), schema.get(exclusive).is_true());
            (excess > 0.0 || (is_exclusive && excess == 0.0))
                .then(|| format!("be {} {}", words[usize::from(is_exclusive)], bound.text()))
        };
        let matches = || bound.items().filter(|branch| satisfies(node, *branch, structure)).count();
        match keyword {
            "enum"
                if !bound.is_empty() && !bound.items().any(|it| it.to_json() == node.to_json()) =>
            {
                let allowed: Vec<_> = bound.items().map(Node::text).collect();
                Some(format!("be {}, not {}", choices(&allowed), quoted(node.text())))
            }
            "minimum" => beyond("exclusiveMinimum", -1.0, ["at least", "above"]),
            "maximum" => beyond("exclusiveMaximum", 1.0, ["at most", "below"]),
            "multipleOf" => (node.as_int()?.checked_rem(bound.as_int()?)? != 0)
                .then(|| format!("be a multiple of {}", bound.text())),
            "minLength" | "maxLength" => size(text?.chars().count(), "characters"),
            "minItems" | "maxItems" if node.is_list() => size(node.len(), "items"),
            "minProperties" | "maxProperties" if node.is_map() => {
                let defaulted = structure
                    .get("properties")
                    .entries()
                    .filter(|(key, _)| node.get(key).is_absent());
                let keys = node.entries().chain(defaulted).map(|(key, _)| key);
                size(keys.filter(|key| !field(node, key, structure).is_absent()).count(), "fields")
            }
            "pattern" if is_match(bound.text(), text?) == Some(false) => {
                Some(format!("match {}", quoted(bound.text())))
            }
            "format" if !string_formats::allows(bound.text(), text?) => {
                Some(format!("have the format `{}`", bound.text()))
            }
            // What could not be rendered may decide which branch holds.
            "allOf" | "anyOf" | "oneOf" | "not" if node.document().has_unknown() => None,
            "allOf" => bound.items().find_map(|branch| {
                let other = || "have all the forms that its CRD asks for".to_owned();
                unmet_demand(node, branch, structure)
                    .or_else(|| (!has_parts(node, branch, structure)).then(other))
            }),
            "anyOf" if !bound.is_empty() && matches() == 0 => {
                Some("have one of the forms that its CRD allows".to_owned())
            }
            "oneOf" if !bound.is_empty() && matches() != 1 => {
                Some("have exactly one of the forms that its CRD allows".to_owned())
            }
            "not" if satisfies(node, bound, structure) => {
                Some("not have the form that its CRD rules out".to_owned())
            }
            _ => None,
        }
    })
}

/// A field as it reaches validation, with its default filled in. A null is dropped first.
fn field<'a>(map: Node<'a>, key: &str, structure: Node<'a>) -> Node<'a> {
    let (given, schema) = (map.get(key), schema_of(key, structure));
    let is_kept = given.is_set() || (!given.is_absent() && schema.get("nullable").is_true());
    if is_kept { given } else { schema.get("default") }
}

/// Whether a value meets a branch of `anyOf` or the like.
fn satisfies(node: Node, branch: Node, structure: Node) -> bool {
    unmet_type(node, branch).is_none()
        && unmet_demand(node, branch, structure).is_none()
        && has_parts(node, branch, structure)
}

/// Whether a value's fields and items are as a branch asks.
fn has_parts(node: Node, branch: Node, structure: Node) -> bool {
    let has = |key: Node| !field(node, key.text(), structure).is_absent();
    let fits = |(key, schema): (&str, Node)| {
        let value = field(node, key, structure);
        !value.is_set() || satisfies(value, schema, schema_of(key, structure))
    };
    let items = branch.get("items");
    (!node.is_map()
        || (branch.get("required").items().all(has)
            && branch.get("properties").entries().all(fits)))
        && (items.is_absent()
            || node.items().all(|it| satisfies(it, items, structure.get("items"))))
}

/// As in Go, `\d` and `\w` are ASCII. `None` for a pattern that cannot be compiled here.
fn is_match(pattern: &str, text: &str) -> Option<bool> {
    type Compiled = FxHashMap<String, Option<Regex>>;
    static COMPILED: LazyLock<Mutex<Compiled>> = LazyLock::new(Mutex::default);
    let mut compiled = COMPILED.lock();
    let regex = compiled.entry(pattern.to_owned()).or_insert_with(|| Regex::new(pattern).ok());
    Some(regex.as_ref()?.is_match(text))
}
