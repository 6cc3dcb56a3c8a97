//! Which lists a strategic-merge patch merges, and by which keys. It replaces any other.

use crate::kinds::Gvk;
use crate::tree::Node;

/// A type, as far as lists that merge lie in it. A list stands for its items.
pub(super) struct Shape {
    /// For a list that merges. A list of scalars has the key `""`.
    keys: &'static [&'static str],
    fields: &'static [(&'static str, Shape)],
}

const fn map(fields: &'static [(&'static str, Shape)]) -> Shape {
    Shape { keys: &[], fields }
}

const fn by(keys: &'static [&'static str]) -> Shape {
    Shape { keys, fields: &[] }
}

type Field = (&'static str, Shape);

const METADATA: Field =
    ("metadata", map(&[("finalizers", by(&[""])), ("ownerReferences", by(&["uid"]))]));
const CONDITIONS: Field = ("conditions", by(&["type"]));
const STATUS: Field = ("status", map(&[CONDITIONS]));
const ENV: Field = ("env", by(&["name"]));
const MOUNTS: Field = ("volumeMounts", by(&["mountPath"]));
const DEVICES: Field = ("volumeDevices", by(&["devicePath"]));
const CONTAINERS: Shape = Shape {
    keys: &["name"],
    fields: &[ENV, MOUNTS, DEVICES, ("ports", by(&["containerPort", "protocol"]))],
};
const EPHEMERAL: Field = ("ephemeral", map(&[("volumeClaimTemplate", map(&[METADATA]))]));
const POD: Shape = map(&[
    ("containers", CONTAINERS),
    ("initContainers", CONTAINERS),
    ("ephemeralContainers", Shape { keys: &["name"], fields: &[ENV, MOUNTS, DEVICES] }),
    ("volumes", Shape { keys: &["name"], fields: &[EPHEMERAL] }),
    ("imagePullSecrets", by(&["name"])),
    ("hostAliases", by(&["ip"])),
    ("topologySpreadConstraints", by(&["topologyKey", "whenUnsatisfiable"])),
]);
const TEMPLATE: Field = ("template", map(&[METADATA, ("spec", POD)]));
const WORKLOAD: Shape = map(&[METADATA, ("spec", map(&[TEMPLATE])), STATUS]);

/// The versions, the kinds and their shape in Kubernetes 1.21, which is what kustomize knows.
const BUILT_IN: &[(&str, &[&str], &str, Shape)] = &[
    ("apps", V1, "Deployment StatefulSet DaemonSet ReplicaSet", WORKLOAD),
    ("batch", V1, "Job", WORKLOAD),
    ("batch", BOTH, "CronJob", map(&[METADATA, ("spec", map(&[("jobTemplate", WORKLOAD)]))])),
    ("", V1, "ReplicationController", WORKLOAD),
    ("", V1, "PodTemplate", map(&[METADATA, TEMPLATE])),
    (
        "",
        V1,
        "Pod",
        map(&[METADATA, ("spec", POD), ("status", map(&[CONDITIONS, ("podIPs", by(&["ip"]))]))]),
    ),
    (
        "",
        V1,
        "Service",
        map(&[METADATA, ("spec", map(&[("ports", by(&["port", "protocol"]))])), STATUS]),
    ),
    ("", V1, "ServiceAccount", map(&[METADATA, ("secrets", by(&["name"]))])),
    ("", V1, "Node", map(&[METADATA, ("spec", map(&[("podCIDRs", by(&[""]))])), STATUS])),
    ("", V1, "Namespace PersistentVolumeClaim", map(&[METADATA, STATUS])),
    ("", V1, "ConfigMap Secret Endpoints LimitRange PersistentVolume ResourceQuota", PLAIN),
    (
        "admissionregistration.k8s.io",
        BOTH,
        "MutatingWebhookConfiguration ValidatingWebhookConfiguration",
        map(&[METADATA, ("webhooks", by(&["name"]))]),
    ),
    ("apiextensions.k8s.io", BOTH, "CustomResourceDefinition", PLAIN),
    ("apiregistration.k8s.io", BOTH, "APIService", map(&[METADATA, STATUS])),
    ("autoscaling", &["v1", "v2beta1", "v2beta2"], "HorizontalPodAutoscaler", PLAIN),
    ("certificates.k8s.io", BOTH, "CertificateSigningRequest", PLAIN),
    ("coordination.k8s.io", BOTH, "Lease", PLAIN),
    ("discovery.k8s.io", BOTH, "EndpointSlice", PLAIN),
    ("extensions", &["v1beta1"], "Ingress", PLAIN),
    ("networking.k8s.io", BOTH, "Ingress IngressClass NetworkPolicy", PLAIN),
    ("node.k8s.io", BOTH, "RuntimeClass", PLAIN),
    ("policy", BOTH, "PodDisruptionBudget PodSecurityPolicy", map(&[METADATA, STATUS])),
    ("rbac.authorization.k8s.io", BOTH, "Role ClusterRole RoleBinding ClusterRoleBinding", PLAIN),
    ("scheduling.k8s.io", BOTH, "PriorityClass", PLAIN),
    ("storage.k8s.io", BOTH, "StorageClass CSIDriver VolumeAttachment", PLAIN),
    (
        "storage.k8s.io",
        BOTH,
        "CSINode",
        map(&[METADATA, ("spec", map(&[("drivers", by(&["name"]))]))]),
    ),
];
const PLAIN: Shape = map(&[METADATA]);
const V1: &[&str] = &["v1"];
const BOTH: &[&str] = &["v1", "v1beta1"];

const KINDS: &str = "x-kubernetes-group-version-kind";

/// The OpenAPI document that `openapi.path` names.
pub(crate) struct CustomSchema {
    document: Node,
    /// It takes the place of the built-in one, unless that was in use already.
    keeps_built_in: bool,
    global_kinds: Vec<Gvk<String>>,
}

impl CustomSchema {
    pub fn new(document: Node, keeps_built_in: bool) -> Self {
        let kinds = |is_namespaced: bool| {
            let paths = document.entries_at("paths").iter();
            paths
                .filter(move |path| path.key.contains("namespaces/{namespace}") == is_namespaced)
                .filter_map(|path| path.value.get("get")?.get(KINDS).map(Gvk::of_fields))
        };
        let namespaced: Vec<_> = kinds(true).collect();
        let global_kinds =
            kinds(false).filter(|it| !namespaced.contains(it)).map(Gvk::owned).collect();
        Self { document, keeps_built_in, global_kinds }
    }

    pub fn is_global(&self, gvk: Gvk<&str>) -> bool {
        self.global_kinds.iter().any(|known| known.borrowed() == gvk)
    }
}

#[derive(Clone, Copy)]
pub(super) enum Schema<'s> {
    BuiltIn(&'static Shape),
    Custom { definitions: &'s Node, node: &'s Node },
}

impl<'s> Schema<'s> {
    pub fn of(object: &Node, custom: Option<&'s CustomSchema>) -> Option<Self> {
        let gvk = Some(Gvk::of_object(object)).filter(|gvk| !gvk.kind.is_empty())?;
        let defined = custom.and_then(|custom| {
            let definitions = custom.document.get("definitions")?;
            let mut all = definitions.entries().iter().map(|entry| &entry.value);
            let node =
                all.find(|it| it.items_at(KINDS).iter().any(|it| Gvk::of_fields(it) == gvk))?;
            Some(Self::Custom { definitions, node })
        });
        let built_in = BUILT_IN.iter().find(|(group, versions, kinds, _)| {
            *group == gvk.group
                && versions.contains(&gvk.version)
                && kinds.split(' ').any(|kind| kind == gvk.kind)
        });
        let built_in = built_in.filter(|_| custom.is_none_or(|custom| custom.keeps_built_in));
        built_in.map(|(.., shape)| Self::BuiltIn(shape)).or(defined)
    }

    fn resolved(definitions: &'s Node, node: &'s Node) -> Option<Self> {
        const MAX_REFERENCES: usize = 16;
        let target =
            |node: &&'s Node| definitions.get(node.given("$ref")?.text().rsplit('/').next()?);
        let mut chain = std::iter::successors(Some(node), target).take(MAX_REFERENCES);
        chain.find(|node| node.get("$ref").is_none()).map(|node| Self::Custom { definitions, node })
    }

    pub fn field(self, key: &str) -> Option<Self> {
        match self {
            Self::BuiltIn(shape) => shape
                .fields
                .iter()
                .find(|field| field.0 == key)
                .map(|field| Self::BuiltIn(&field.1)),
            Self::Custom { definitions, node } => {
                let named = node.get("properties").and_then(|properties| properties.get(key));
                Self::resolved(definitions, named.or(node.get("additionalProperties"))?)
            }
        }
    }

    pub fn item(self) -> Option<Self> {
        match self {
            Self::BuiltIn(_) => Some(self),
            Self::Custom { definitions, node } => Self::resolved(definitions, node.get("items")?),
        }
    }

    /// None for a list that is replaced.
    pub fn merge_keys(self) -> Vec<&'s str> {
        match self {
            Self::BuiltIn(shape) => shape.keys.to_vec(),
            Self::Custom { node, .. } => {
                let mut strategies = node.text_at("x-kubernetes-patch-strategy").split(',');
                match node.items_at("x-kubernetes-list-map-keys") {
                    _ if !strategies.any(|strategy| strategy == "merge") => Vec::new(),
                    [] => vec![node.text_at("x-kubernetes-patch-merge-key")],
                    keys => keys.iter().map(Node::text).collect(),
                }
            }
        }
    }
}
