use kube::api::Scalar;
use kube::{Quantity, formats};
use yaml::{Kind, Node, Plain, resolve_plain};

use super::server::Server;
use super::wording::{quoted, subject, type_of};
use crate::diagnostic::Severity;
use crate::rules::{Check, Family, Remedy, Rule};

pub static RULE: Rule = Rule {
    name: "wrong-type",
    family: Family::Api,
    severity: Severity::Error,
    summary: "A field has a type that the server cannot read, such as a number for a string",
    page: include_str!("../../../rules/wrong-type.md"),
    check: Check::InOtherPass,
};

pub const STRING: &str = "a string";
pub const BOOLEAN: &str = "a boolean";
pub const INTEGER: &str = "an integer";
pub const NUMBER: &str = "a number";
pub const INT_OR_STRING: &str = "an integer or a string";
pub const LIST: &str = "a list";
pub const MAP: &str = "a map";

pub fn check_scalar<'a>(node: Node<'a>, scalar: Scalar, server: &mut Server<'a, '_>) {
    let is_number = matches!(node.kind(), Kind::Int(_) | Kind::Float(_));
    match (scalar, node.as_str()) {
        (Scalar::String | Scalar::IntOrString, Some(_)) => {}
        (Scalar::Time, Some(_)) => server.format(node, "time", formats::time),
        (Scalar::Bytes, Some(text)) => check_base64(node, text, server),
        (Scalar::Quantity, Some(text)) => check_quantity(node, text, server),
        (Scalar::Quantity | Scalar::Number, None) if is_number => {}
        (Scalar::Boolean, None) if node.as_bool().is_some() => {}
        (Scalar::Int64, None) if node.as_int().is_some() => {}
        (Scalar::Int32 | Scalar::IntOrString, None) if node.as_int().is_some() => {
            server.within(node, i32::MIN.into()..=i32::MAX.into());
        }
        // Go also reads bytes from a list of numbers.
        (Scalar::Bytes, None) if node.is_list() && node.items().all(is_byte) => {}
        (Scalar::String | Scalar::Bytes | Scalar::Time, _) => report(node, STRING, server),
        (Scalar::Boolean, _) => report(node, BOOLEAN, server),
        (Scalar::Int32 | Scalar::Int64, _) => report(node, INTEGER, server),
        (Scalar::Number, _) => report(node, NUMBER, server),
        (Scalar::IntOrString, _) => report(node, INT_OR_STRING, server),
        (Scalar::Quantity, _) => report(node, "a quantity", server),
    }
}

fn is_byte(node: Node) -> bool {
    node.as_int().is_some_and(|number| u8::try_from(number).is_ok())
}

/// The text may be a secret, so the message leaves it out.
fn check_base64<'a>(node: Node<'a>, text: &str, server: &mut Server<'a, '_>) {
    if !formats::is_base64(text) {
        let in_secret = node.parent().is_some_and(|map| map.name() == "data");
        let or_else = if in_secret { ", or move it to `stringData`" } else { "" };
        server
            .invalid(node, format!("{} is not valid base64", subject(node)))
            .remedy(Remedy::Encode)
            .help(format!("encode it, in a template with `b64enc`{or_else}"));
    }
}

fn check_quantity<'a>(node: Node<'a>, text: &str, server: &mut Server<'a, '_>) {
    if Quantity::parse(text).is_none() {
        let remedy = Quantity::mend(text).map(|mended| Remedy::guess(text, &mended));
        let help = Quantity::mend(text).map_or_else(
            || "write a number with a suffix such as `m`, `k`, `M`, `Mi` or `Gi`".to_owned(),
            |mended| format!("did you mean `{mended}`?"),
        );
        server
            .invalid(node, format!("{} is not a valid quantity", quoted(text)))
            .help(help)
            .remedy(remedy);
    }
}

pub fn report<'a>(node: Node<'a>, wanted: &str, server: &mut Server<'a, '_>) {
    let help = match (wanted, node.kind(), resolve_plain(node.text())) {
        (STRING, Kind::Bool(_) | Kind::Int(_) | Kind::Float(_), _) => {
            Some("put it in quotes, in a template with `| quote`")
        }
        (INTEGER | NUMBER, Kind::String, Plain::Int(_))
        | (BOOLEAN, Kind::String, Plain::Bool(_)) => Some("take away the quotes"),
        (STRING, Kind::Map | Kind::List, _) => {
            Some("if it is meant as text, put it in quotes or in a block after `|`")
        }
        _ if node.is_plain() && node.text().starts_with("map[") => {
            Some("this is how Go prints a map: use `toYaml`")
        }
        (LIST, Kind::Map, _) if node.is_empty() => Some("an empty list is `[]`"),
        (MAP, Kind::List, _) if node.is_empty() => Some("an empty map is `{}`"),
        (LIST, ..) => Some("start each item with `- `"),
        (MAP, Kind::List, _) => Some("write its keys without `- `"),
        _ => None,
    };
    let message = format!("{} must be {wanted}, but is {}", subject(node), type_of(node));
    let remedy = match (wanted, node.kind()) {
        (STRING, Kind::Bool(_) | Kind::Int(_) | Kind::Float(_)) => Some(Remedy::Quote),
        (INTEGER | NUMBER | BOOLEAN, Kind::String) => Some(Remedy::Unquote),
        (LIST | MAP, _) => Some(Remedy::Serialize),
        _ => None,
    };
    server.cx.report(&RULE, node, message).remedy(remedy).help = help.map(str::to_owned);
}
