//! `.Capabilities`: what a chart learns about the cluster.

use std::hash::{Hash, Hasher};

use value::{
    Arena, Builtin, CallError, Cause, Data, Field, ListType, Marks, Origin, Struct, Value,
};

use super::HelmVersion;
use super::objects::{field, structure};

/// What `helm template` claims whatever the version. Only Helm 3 has those marked `3`, and
/// only Helm 4 those marked `4`.
const CLAIMED: &[(&str, &str)] = &[
    ("admissionregistration.k8s.io", "v1 v1alpha1 v1beta1"),
    ("internal.apiserver.k8s.io", "v1alpha1"),
    ("apps", "v1 v1beta1 v1beta2"),
    ("authentication.k8s.io", "v1 v1alpha1 v1beta1"),
    ("authorization.k8s.io", "v1 v1beta1"),
    ("autoscaling", "v1 v2 3v2beta1 3v2beta2"),
    ("batch", "v1 v1beta1"),
    ("certificates.k8s.io", "v1 v1beta1 v1alpha1"),
    ("coordination.k8s.io", "v1alpha2 v1beta1 v1"),
    ("discovery.k8s.io", "v1 v1beta1"),
    ("events.k8s.io", "v1 v1beta1"),
    ("extensions", "v1beta1"),
    ("flowcontrol.apiserver.k8s.io", "v1 v1beta1 v1beta2 v1beta3"),
    ("networking.k8s.io", "v1 v1beta1"),
    ("node.k8s.io", "v1 v1alpha1 v1beta1"),
    ("policy", "v1 v1beta1"),
    ("rbac.authorization.k8s.io", "v1 v1beta1 v1alpha1"),
    ("resource.k8s.io", "v1 v1beta2 v1beta1 v1alpha3"),
    ("scheduling.k8s.io", "3v1alpha1 4v1alpha2 v1beta1 v1"),
    ("storage.k8s.io", "v1beta1 v1 v1alpha1"),
    ("storagemigration.k8s.io", "3v1alpha1 4v1beta1"),
    ("apiextensions.k8s.io", "v1beta1 v1"),
];

type Serves = dyn Fn(&str) -> bool + Send + Sync;

pub struct Capabilities {
    /// Such as `v1.28.0`.
    pub version: String,
    helm: HelmVersion,
    /// What a real cluster serves. Without it, the chart sees what `helm template` claims.
    serves: Option<Box<Serves>>,
    listed: std::sync::OnceLock<Vec<String>>,
}

/// A version has one real cluster.
impl Hash for Capabilities {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (&self.version, self.serves.is_some()).hash(hasher);
    }
}

impl Capabilities {
    /// As under `helm template`. Each Helm has a default version.
    pub fn claimed(helm: HelmVersion, version: Option<&str>) -> Self {
        let version = version.unwrap_or(if helm == HelmVersion::V3 { "1.34.0" } else { "1.36.0" });
        let mut capabilities = Self {
            version: format!("v{}", version.trim_start_matches('v')),
            helm,
            serves: None,
            listed: std::sync::OnceLock::new(),
        };
        if helm == HelmVersion::V3 {
            capabilities.version.truncate(capabilities.plain_version().len());
        }
        capabilities
    }

    /// As under `helm install`.
    pub fn served(
        helm: HelmVersion,
        version: String,
        serves: impl Fn(&str) -> bool + Send + Sync + 'static,
    ) -> Self {
        Self { version, helm, serves: Some(Box::new(serves)), listed: std::sync::OnceLock::new() }
    }

    /// The version without a vendor's suffix.
    pub fn plain_version(&self) -> &str {
        self.version.split(['-', '+']).next().unwrap_or_default()
    }

    pub fn minor(&self) -> &str {
        self.plain_version().split('.').nth(1).unwrap_or_default()
    }

    pub fn has(&self, name: &str) -> bool {
        self.serves.as_ref().map_or_else(
            || self.listed().iter().any(|listed| listed == name),
            |serves| serves(name),
        )
    }

    fn listed(&self) -> &[String] {
        self.listed.get_or_init(|| {
            let own = if self.helm == HelmVersion::V3 { '3' } else { '4' };
            let versions = |versions: &'static str| {
                versions
                    .split(' ')
                    .map(move |version| version.trim_start_matches(own))
                    .filter(|version| version.starts_with('v'))
            };
            let grouped = CLAIMED.iter().flat_map(|(group, all)| {
                versions(all).map(move |version| [group, "/", version].concat())
            });
            std::iter::once("v1".to_owned())
                .chain(grouped)
                .filter(|name| self.serves.as_ref().is_none_or(|serves| serves(name)))
                .collect()
        })
    }

    pub fn api_versions<'a>(&'a self, arena: &'a Arena, extra: &'a [String]) -> Value<'a> {
        let names = self.listed().iter().chain(extra).map(|name| name.as_str().into());
        Value::list(arena, ListType::ApiVersions, names)
            .with_origin(versioned(arena, Builtin::ApiVersions))
    }

    pub fn kube_version<'a>(&'a self, arena: &'a Arena) -> Value<'a> {
        let origin = versioned(arena, Builtin::KubeVersion);
        let part = |name, text: &'a str| field(name, Value::from(text).with_origin(origin));
        let major =
            self.plain_version().trim_start_matches('v').split('.').next().unwrap_or_default();
        let plain = Field { json_name: None, ..part("normalizedVersion", self.plain_version()) };
        let fields = [
            Some(part("Version", &self.version)),
            (self.helm == HelmVersion::V4).then_some(plain),
            Some(field("Major", major.into())),
            Some(part("Minor", self.minor())),
        ];
        let fields = bumpalo::collections::Vec::from_iter_in(fields.into_iter().flatten(), arena);
        let object = Struct {
            type_name: if self.helm == HelmVersion::V3 {
                "chartutil.KubeVersion"
            } else {
                "common.KubeVersion"
            },
            fields: fields.into_bump_slice(),
            // `String` is a method of the pointer, so a function that is given the struct prints its fields.
            text: None,
            methods: Some(kube_version_method),
        };
        Value { data: Data::Struct(arena.alloc(object)), origin }
    }

    pub fn value<'a>(&'a self, arena: &'a Arena, extra: &'a [String]) -> Value<'a> {
        let (version, go_version) = if self.helm == HelmVersion::V3 {
            ("v3.19.0", "go1.25.1")
        } else {
            ("v4.2.0", "go1.26.3")
        };
        let build = [
            ("Version", "version", version),
            ("GitCommit", "git_commit", ""),
            ("GitTreeState", "git_tree_state", "clean"),
            ("GoVersion", "go_version", go_version),
            ("KubeClientVersion", "kube_client_version", "v1.36"),
        ];
        let build = build.map(|(name, json_name, text)| Field {
            name,
            json_name: Some(json_name),
            value: text.into(),
        });
        let build = &build[..build.len() - usize::from(self.helm == HelmVersion::V3)];
        let fields = [
            field("KubeVersion", self.kube_version(arena)),
            field("APIVersions", self.api_versions(arena, extra)),
            field("HelmVersion", structure(arena, "version.BuildInfo", build)),
        ];
        structure(
            arena,
            if self.helm == HelmVersion::V3 {
                "*chartutil.Capabilities"
            } else {
                "*common.Capabilities"
            },
            &fields,
        )
    }
}

fn kube_version_method<'a>(
    _: &'a Arena,
    this: &'a Struct<'a>,
    name: &str,
    arguments: &[Value<'a>],
) -> Option<Result<Value<'a>, CallError>> {
    let version = match name {
        "GitVersion" => this.field("Version"),
        "String" => this.field("normalizedVersion").or_else(|| this.field("Version")),
        _ => None,
    }?;
    Some(if arguments.is_empty() {
        Ok(version)
    } else {
        Err(CallError::Argument(format!("`.{name}` takes no arguments")))
    })
}

fn versioned(arena: &Arena, builtin: Builtin) -> Option<&Origin<'_>> {
    Some(arena.alloc(Origin { marks: Marks::VERSION, cause: Cause::Builtin(builtin) }))
}
