//! The built-in kinds, and the minors that serve each.

use std::sync::{LazyLock, OnceLock};

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Type, table};
use crate::Minors;

/// A kind in one API version.
pub struct ApiKind {
    pub api_version: &'static str,
    pub kind: &'static str,
    /// The minors that have it, if only behind `--runtime-config`.
    pub known: Minors,
    /// The minors that serve it by default.
    pub served: Minors,
    pub deprecated_since: Option<u8>,
    pub is_namespaced: bool,
    type_name: &'static str,
    schema: OnceLock<Option<&'static Type>>,
}

/// Sorted by API version and kind.
static KINDS: LazyLock<Vec<ApiKind>> = LazyLock::new(|| {
    let kind = |mut row: std::str::SplitAsciiWhitespace<'static>| {
        Some(ApiKind {
            api_version: row.next()?,
            kind: row.next()?,
            known: table::minors(row.next()?),
            served: table::minors(row.next()?),
            deprecated_since: row.next()?.parse().ok(),
            is_namespaced: row.next()? == "namespace",
            type_name: row.next()?,
            schema: OnceLock::new(),
        })
    };
    table::rows(include_str!("data/kinds.txt")).filter_map(kind).collect()
});

/// Rules look for an object's kind many times.
static BY_NAME: LazyLock<FxHashMap<(&str, &str), &ApiKind>> =
    LazyLock::new(|| KINDS.iter().map(|it| ((it.api_version, it.kind), it)).collect());

static GROUPS: LazyLock<FxHashSet<&str>> = LazyLock::new(|| {
    KINDS.iter().filter_map(|it| Some(it.api_version.split_once('/')?.0)).collect()
});

impl ApiKind {
    pub fn all() -> &'static [Self] {
        &KINDS
    }

    pub fn find(api_version: &str, kind: &str) -> Option<&'static Self> {
        let by_name: &FxHashMap<(&str, &str), &'static Self> = &BY_NAME;
        by_name.get(&(api_version, kind)).copied()
    }

    /// The API version of a kind that is served longest, and of those the most stable.
    pub fn preferred(kind: &str) -> Option<&'static Self> {
        let versions = KINDS.iter().filter(|it| it.kind == kind && !it.served.is_empty());
        versions.max_by_key(|it| (it.served.newest(), it.api_version.rsplit('/').next()))
    }

    /// Alpha APIs have none.
    pub fn schema(&self) -> Option<&'static Type> {
        *self.schema.get_or_init(|| Type::named(self.type_name))
    }
}

/// The kinds whose API version is not before `text`.
fn kinds_from(text: &str) -> &'static [ApiKind] {
    &KINDS[KINDS.partition_point(|it| it.api_version < text)..]
}

/// The minors that serve `group/version` or `group/version/Kind` by default.
pub fn served_on(name: &str) -> Minors {
    match name.rsplit_once('/') {
        Some((api_version, kind)) if kind.starts_with(char::is_uppercase) => {
            ApiKind::find(api_version, kind).map_or(Minors::NONE, |it| it.served)
        }
        _ => kinds_from(name)
            .iter()
            .take_while(|it| it.api_version == name)
            .fold(Minors::NONE, |minors, it| minors | it.served),
    }
}

/// Whether a group is Kubernetes' own. That of a CRD has a dot in its name.
pub fn is_built_in_group(group: &str) -> bool {
    !group.contains('.') || GROUPS.contains(group)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_is_sorted_for_searching() {
        assert!(KINDS.is_sorted_by_key(|it| (it.api_version, it.kind)));
    }

    #[test]
    fn versions_and_kinds_are_served_apart() {
        assert_eq!(served_on("batch/v1"), Minors::ALL);
        assert_eq!(served_on("batch/v1/CronJob"), Minors::since(21));
        assert_eq!(served_on("v1/Pod"), Minors::ALL);
        assert_eq!(served_on("policy/v1beta1"), Minors::before(25));
        assert_eq!(served_on("monitoring.coreos.com/v1"), Minors::NONE);
    }

    #[test]
    fn kinds_have_their_scope() {
        let is_namespaced = |kind| ApiKind::preferred(kind).is_some_and(|it| it.is_namespaced);
        assert!(is_namespaced("ResourceClaim") && is_namespaced("LocalSubjectAccessReview"));
        assert!(!is_namespaced("DeviceTaintRule") && !is_namespaced("StorageVersionMigration"));
    }

    #[test]
    fn listed_is_not_served() {
        assert_eq!(served_on("apps/v1beta2"), Minors::NONE);
        assert_eq!(served_on("batch/v2alpha1/CronJob"), Minors::NONE);
        assert_eq!(served_on("resource.k8s.io/v1beta1"), Minors::NONE);
    }

    #[test]
    fn a_group_is_built_in_whatever_the_version() {
        assert!(is_built_in_group("networking.k8s.io") && is_built_in_group(""));
        assert!(!is_built_in_group("gateway.networking.k8s.io") && !is_built_in_group("node.k8s"));
    }

    #[test]
    fn the_newest_stable_version_is_preferred() {
        let preferred = |kind| ApiKind::preferred(kind).map(|it| it.api_version);
        assert_eq!(preferred("HorizontalPodAutoscaler"), Some("autoscaling/v2"));
        assert_eq!(preferred("Ingress"), Some("networking.k8s.io/v1"));
    }
}
