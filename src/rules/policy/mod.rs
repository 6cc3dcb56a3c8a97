//! House rules, which are off unless selected.

mod blocked_eviction;
mod cluster_admin;
mod floating_tag;
mod host_mount;
mod literal_secret;
mod missing_label;
mod missing_limits;
mod missing_probe;
mod missing_requests;
mod readme_drift;
mod schema_drift;
mod values_outline;
pub mod version_not_bumped;
mod wildcard_rbac;
mod writable_root;

use yaml::Node;

use super::Rule;

pub const RULES: &[&Rule] = &[
    &blocked_eviction::RULE,
    &cluster_admin::RULE,
    &floating_tag::RULE,
    &host_mount::RULE,
    &literal_secret::RULE,
    &missing_label::RULE,
    &missing_limits::RULE,
    &missing_probe::RULE,
    &missing_requests::RULE,
    &version_not_bumped::RULE,
    &wildcard_rbac::RULE,
    &writable_root::RULE,
    &schema_drift::RULE,
    &readme_drift::RULE,
];

fn is_lacking(node: Node) -> bool {
    !node.is_set() && !node.is_unknown()
}
