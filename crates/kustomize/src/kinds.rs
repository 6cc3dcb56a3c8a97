//! What kustomize knows of Kubernetes' kinds. Its knowledge is that of Kubernetes 1.21.

use crate::tree::Node;

/// A group, a version and a kind. In a filter, an empty part stands for any.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Gvk<T> {
    pub group: T,
    pub version: T,
    pub kind: T,
}

impl<'a> Gvk<&'a str> {
    pub fn new(api_version: &'a str, kind: &'a str) -> Self {
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        Self { group, version, kind }
    }

    pub fn of_object(node: &'a Node) -> Self {
        Self::new(node.text_at("apiVersion"), node.text_at("kind"))
    }

    /// From the fields `group`, `version` and `kind`.
    pub fn of_fields(node: &'a Node) -> Self {
        let [group, version, kind] = ["group", "version", "kind"].map(|key| node.text_at(key));
        Self { group, version, kind }
    }

    pub fn owned(self) -> Gvk<String> {
        Gvk { group: self.group.into(), version: self.version.into(), kind: self.kind.into() }
    }

    pub fn admits(self, other: Gvk<&str>) -> bool {
        let fits = |wanted: &str, part: &str| wanted.is_empty() || wanted == part;
        fits(self.kind, other.kind)
            && fits(self.group, other.group)
            && fits(self.version, other.version)
    }

    /// Any kind that kustomize does not know counts as namespaced.
    pub fn is_cluster_scoped(self) -> bool {
        let (group, versions): (_, &[_]) = match self.kind {
            "Namespace" | "Node" | "PersistentVolume" | "ComponentStatus" => ("", &["v1"]),
            "ClusterRole" | "ClusterRoleBinding" => ("rbac.authorization.k8s.io", BOTH),
            "CustomResourceDefinition" => ("apiextensions.k8s.io", BOTH),
            "MutatingWebhookConfiguration" | "ValidatingWebhookConfiguration" => {
                ("admissionregistration.k8s.io", BOTH)
            }
            "APIService" => ("apiregistration.k8s.io", BOTH),
            "CertificateSigningRequest" => ("certificates.k8s.io", BOTH),
            "FlowSchema" | "PriorityLevelConfiguration" => {
                ("flowcontrol.apiserver.k8s.io", &["v1beta1"])
            }
            "IngressClass" => ("networking.k8s.io", BOTH),
            "RuntimeClass" => ("node.k8s.io", BOTH),
            "PodSecurityPolicy" => ("policy", &["v1beta1"]),
            "PriorityClass" => ("scheduling.k8s.io", BOTH),
            "CSIDriver" | "CSINode" | "StorageClass" | "VolumeAttachment" => {
                ("storage.k8s.io", BOTH)
            }
            _ => return false,
        };
        self.group == group && versions.contains(&self.version)
    }

    /// Sorts kinds: those of `first`, then the rest by group, then those of `last`.
    pub fn rank(self, first: &[&str], last: &[&str]) -> (usize, String) {
        let place = |kinds: &[&str]| kinds.iter().rposition(|kind| *kind == self.kind);
        let place = place(last).map(|index| first.len() + 1 + index).or(place(first));
        let or = |part: &'a str, absent| if part.is_empty() { absent } else { part };
        let parts = [or(self.group, "~G"), or(self.version, "~V"), or(self.kind, "~K")];
        (place.unwrap_or(first.len()), parts.join("_"))
    }
}

impl Gvk<String> {
    pub fn borrowed(&self) -> Gvk<&str> {
        Gvk { group: &self.group, version: &self.version, kind: &self.kind }
    }
}

const BOTH: &[&str] = &["v1", "v1beta1"];

pub(crate) const FIRST: &[&str] = &[
    "Namespace",
    "ResourceQuota",
    "StorageClass",
    "CustomResourceDefinition",
    "ServiceAccount",
    "PodSecurityPolicy",
    "Role",
    "ClusterRole",
    "RoleBinding",
    "ClusterRoleBinding",
    "ConfigMap",
    "Secret",
    "Endpoints",
    "Service",
    "LimitRange",
    "PriorityClass",
    "PersistentVolume",
    "PersistentVolumeClaim",
    "Deployment",
    "StatefulSet",
    "CronJob",
    "PodDisruptionBudget",
];

pub(crate) const LAST: &[&str] =
    &["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"];
