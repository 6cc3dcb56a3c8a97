//! Names that lead nowhere: what one object says of another.

mod candidates;
pub mod containers;
mod hardcoded_copy;
mod hook_order;
mod hosts;
mod invalid_image;
mod likeness;
mod mentions;
mod missing_name;
mod missing_reference;
mod not_headless;
mod port_numbers;
mod selector_mismatch;
mod stray_pods;
mod suppliers;
mod unknown_port;
mod unknown_service;

use super::Rule;
use kube::Object;

pub const RULES: &[&Rule] = &[
    &hardcoded_copy::RULE,
    &hook_order::RULE,
    &not_headless::RULE,
    &missing_reference::RULE,
    &selector_mismatch::RULE,
    &unknown_port::RULE,
    &unknown_service::RULE,
    &invalid_image::RULE,
];

/// How many of a selector's matches are looked at. More are copies, as in a folder of variants.
const MOST_MATCHES: usize = 32;

/// Such as ``Deployment `web` ``.
fn titled(object: &Object) -> String {
    format!("{} `{}`", object.kind, object.name)
}

/// Such as `` `a`, `b` or `c` ``.
fn listed<'n>(names: impl IntoIterator<Item = &'n str>, conjunction: &str) -> String {
    let names: Vec<String> = names.into_iter().map(|name| format!("`{name}`")).collect();
    match names.split_last() {
        Some((last, rest @ [_, ..])) => format!("{} {conjunction} {last}", rest.join(", ")),
        _ => names.concat(),
    }
}
