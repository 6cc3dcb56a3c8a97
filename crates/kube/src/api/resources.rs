//! The resources and verbs that a role can name.

use std::sync::LazyLock;

use super::{ApiKind, table};
use crate::Minors;

/// A built-in resource in one group.
pub struct ApiResource {
    /// Such as `configmaps`.
    pub name: &'static str,
    /// Empty for the core group.
    pub group: &'static str,
    pub kind: &'static str,
}

/// Sorted by name.
static RESOURCES: LazyLock<Vec<ApiResource>> = LazyLock::new(|| {
    let resource = |mut row: std::str::SplitAsciiWhitespace<'static>| {
        let (name, group, kind) = (row.next()?, row.next()?, row.next()?);
        Some(ApiResource { name, group: if group == "core" { "" } else { group }, kind })
    };
    table::rows(include_str!("data/resources.txt")).filter_map(resource).collect()
});

impl ApiResource {
    pub fn all() -> &'static [Self] {
        &RESOURCES
    }

    /// The resource of this name, once for each group that has it.
    pub fn named(name: &str) -> &'static [Self] {
        let rest = &RESOURCES[RESOURCES.partition_point(|it| it.name < name)..];
        &rest[..rest.partition_point(|it| it.name == name)]
    }

    /// The minors that serve it by default, in any version of its group.
    pub fn served(&self) -> Minors {
        let is_own = |it: &&ApiKind| {
            it.kind == self.kind
                && it.api_version.split_once('/').map_or("", |(group, _)| group) == self.group
        };
        ApiKind::all().iter().filter(is_own).fold(Minors::NONE, |minors, it| minors | it.served)
    }
}

/// The verbs of requests. Authorizers also ask for others, such as `bind` and `impersonate`.
pub fn request_verbs() -> impl Iterator<Item = &'static str> {
    table::rows(include_str!("data/verbs.txt")).flatten()
}

#[test]
fn each_resource_is_found_and_has_a_served_kind() {
    for resource in ApiResource::all() {
        assert!(ApiResource::named(resource.name).iter().any(|it| it.group == resource.group));
        assert!(!resource.served().is_empty(), "{}", resource.name);
    }
    let [old, new] = ApiResource::named("ingresses") else { panic!("two groups had it") };
    assert_eq!((old.served(), new.served()), (Minors::before(22), Minors::ALL));
}
