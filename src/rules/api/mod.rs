//! What the API server refuses or drops.
//!
//! An object goes the way that it would on a server, for all minors at once: `decode` reads it
//! by its schema, and `validate` checks what a schema cannot say. `custom` does both by a CRD.

pub mod custom;
mod decode;
pub mod deprecated_api;
pub mod duplicate_resource;
pub mod gated_field;
pub mod invalid_value;
pub mod language;
pub mod missing_field;
pub mod pruned_field;
mod random;
mod server;
pub mod sidecar_version;
pub mod unavailable_api;
pub mod unknown_field;
mod validate;
pub mod wording;
pub mod wrong_type;

pub use custom::unmet_type;
use kube::{MAX_POD_VALUES, Object};
pub use server::Fields;
use server::Server;

use super::{Context, Rule};

pub const RULES: &[&Rule] = &[
    &unavailable_api::RULE,
    &deprecated_api::RULE,
    &unknown_field::RULE,
    &wrong_type::RULE,
    &missing_field::RULE,
    &invalid_value::RULE,
    &gated_field::RULE,
    &sidecar_version::RULE,
    &duplicate_resource::RULE,
    &pruned_field::RULE,
];

/// Reports an object that is too large to check.
pub fn is_oversized<'a>(object: &Object<'a>, cx: &mut Context<'a>) -> bool {
    let message = || format!("this pod passes chartlint's limit of {MAX_POD_VALUES} values");
    object.oversized_pod().map(|pod| cx.report(&invalid_value::RULE, pod.spec, message())).is_some()
}

/// The one pass that reports for most of these rules.
fn submit<'a>(object: &Object<'a>, cx: &mut Context<'a>) {
    if object.is_component_configuration() && custom::crd_of(object, cx).is_none() {
        return;
    }
    let mut server = Server::new(object, cx);
    if decode::has_type(object, &mut server) {
        if !object.is_built_in() {
            custom::check(object, &mut server);
        } else if let Some(kind) = unavailable_api::resolve(object, server.cx) {
            if let Some(schema) = kind.schema() {
                decode::resource(object, schema, &mut server);
            }
            validate::object(object, kind, &mut server);
        }
    }
    server.finish();
}
