//! What each minor's API server serves: kinds, fields, feature gates, and custom resources.
//!
//! The facts are text tables in `data/`, each read when it is first needed.

pub mod common;
mod crds;
mod gates;
mod kinds;
mod resources;
mod schema;
mod table;

pub use crds::{Crd, Crds};
pub use gates::{FeatureGates, Gate};
pub use kinds::{ApiKind, is_built_in_group, served_on};
pub use resources::{ApiResource, request_verbs};
pub use schema::{Field, Scalar, Shape, Type, type_at};

/// Reads now what nearly every input needs, so that no rule has to wait for that.
pub fn prepare() {
    ApiKind::find("v1", "Pod");
    for id in ["meta/v1.ObjectMeta", "core/v1.PodSpec", "core/v1.Container", "core/v1.ServiceSpec"]
    {
        Type::named(id).map(Type::fields);
    }
}

/// Whether the IANA database has a time zone of this name.
pub fn is_time_zone(name: &str) -> bool {
    table::rows(include_str!("data/time-zones.txt")).any(|mut row| row.next() == Some(name))
}
