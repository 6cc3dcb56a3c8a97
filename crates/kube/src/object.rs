//! One Kubernetes object.

use yaml::Node;

/// The workloads that replace their running pods when the pod template changes.
pub const ROLLING_KINDS: [&str; 3] = ["Deployment", "StatefulSet", "DaemonSet"];

#[derive(Clone, Copy)]
pub struct Object<'a> {
    pub node: Node<'a>,
    pub api_version: &'a str,
    pub kind: &'a str,
    pub name: &'a str,
    /// Its own namespace, or else the release's. Cluster-wide kinds have one too.
    pub namespace: &'a str,
    /// The chart that made it, such as `shop` or `shop/charts/redis`. Empty for a manifest.
    pub chart: &'a str,
}

impl<'a> Object<'a> {
    /// The objects of a document: itself, or the items of a `List`.
    pub fn all_in(node: Node<'a>, release_namespace: &'a str, chart: &'a str) -> Vec<Self> {
        let kind = node.get("kind").text();
        if kind.ends_with("List") && !node.get("items").is_absent() {
            return node
                .get("items")
                .items()
                .flat_map(|item| Self::all_in(item, release_namespace, chart))
                .collect();
        }
        if !node.is_map() {
            return Vec::new();
        }
        let metadata = node.get("metadata");
        let namespace = Some(metadata.get("namespace").text()).filter(|own| !own.is_empty());
        vec![Self {
            node,
            api_version: node.get("apiVersion").text(),
            kind,
            name: metadata.get("name").text(),
            namespace: namespace.unwrap_or(release_namespace),
            chart,
        }]
    }

    /// Empty for the core group.
    pub fn group(&self) -> &'a str {
        &self.api_version[..self.api_version.bytes().position(|byte| byte == b'/').unwrap_or(0)]
    }

    /// Whether its group is one of Kubernetes' own, in which no CRD can be.
    pub fn is_built_in(&self) -> bool {
        super::api::is_built_in_group(self.group())
    }

    /// Whether it was read from a cluster, as by `kubectl get`, with the fields that a server wrote.
    pub fn is_stored(&self) -> bool {
        let has = |key| !self.metadata().get(key).text().is_empty();
        self.chart.is_empty() && has("uid") && (has("resourceVersion") || has("creationTimestamp"))
    }

    /// Whether it is a file that one of Kubernetes' programs reads, and no server takes. Helm sends
    /// all that a chart renders to the server.
    pub fn is_component_configuration(&self) -> bool {
        let group = self.group();
        let is_kubernetes_own =
            [".k8s.io", ".x-k8s.io", ".kubernetes.io"].iter().any(|end| group.ends_with(end));
        let is_bare = self.metadata().is_absent() && self.spec().is_absent();
        // Some files of these groups have a name or a `spec`, as objects do.
        let is_for_files = group.ends_with(".config.k8s.io")
            || matches!(
                group,
                "apiserver.k8s.io"
                    | "audit.k8s.io"
                    | "kubeadm.k8s.io"
                    | "abac.authorization.kubernetes.io"
            );
        let is_old_form = self.api_version == "v1"
            && matches!(self.kind, "Config" | "EncryptionConfig" | "Policy");
        self.chart.is_empty()
            && (is_for_files
                || (is_bare && (is_old_form || (is_kubernetes_own && !self.is_built_in()))))
    }

    pub fn metadata(&self) -> Node<'a> {
        self.node.get("metadata")
    }

    pub fn spec(&self) -> Node<'a> {
        self.node.get("spec")
    }

    pub fn labels(&self) -> Node<'a> {
        self.metadata().get("labels")
    }

    pub fn annotation(&self, key: &str) -> Node<'a> {
        self.metadata().get("annotations").get(key)
    }

    /// The events at which Helm creates it, if it is a hook.
    pub fn hooks(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.annotation("helm.sh/hook")
            .text()
            .split(',')
            .map(str::trim)
            .filter(|hook| !hook.is_empty())
    }

    /// Helm leaves a hook alone at other events than its own.
    pub fn is_applied_at_upgrade(&self) -> bool {
        self.hooks().next().is_none() || self.hooks().any(|it| it.ends_with("-upgrade"))
    }

    /// Whether Helm is told to leave it when the release no longer has it.
    pub fn is_kept(&self) -> bool {
        self.annotation("helm.sh/resource-policy").text().trim() == "keep"
    }

    /// Whether only `helm test` creates it.
    pub fn is_test(&self) -> bool {
        self.hooks().next().is_some() && self.hooks().all(|hook| hook.starts_with("test"))
    }
}
