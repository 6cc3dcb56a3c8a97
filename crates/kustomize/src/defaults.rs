//! The fields that kustomize changes without being told of them.
//!
//! Its gaps are kept: it follows no ServiceAccount from a ReplicaSet, for one.

use std::sync::LazyLock;

use crate::fields::{FieldSpec, Purpose};
use crate::kinds::Gvk;

pub(crate) static DEFAULTS: LazyLock<Vec<(Purpose, FieldSpec)>> = LazyLock::new(|| {
    let mut table = Table::default();
    table.names();
    table.labels();
    table.references_of_pods();
    table.other_references();
    table.vars();
    table.0
});

const ANY: &str = "*";
const CONTAINERS: [&str; 2] = ["containers", "initContainers"];

/// Reads `Kind`, `group/Kind` or `group/version/Kind`.
fn gvk(text: &str) -> Gvk<&str> {
    let (rest, kind) = text.rsplit_once('/').unwrap_or(("", text));
    let (group, version) = rest.split_once('/').unwrap_or((rest, ""));
    Gvk { group, version, kind: if kind == ANY { "" } else { kind } }
}

fn naming(kind: &str) -> Purpose {
    Purpose::Reference(gvk(kind).owned())
}

/// Where a kind keeps its pod.
fn pod_of(kind: &str) -> &'static str {
    match gvk(kind).kind {
        "Pod" => "",
        "PodTemplate" => "template/",
        "CronJob" => "spec/jobTemplate/spec/template/",
        _ => "spec/template/",
    }
}

/// Kinds are given as words with spaces between them.
#[derive(Default)]
struct Table(Vec<(Purpose, FieldSpec)>);

impl Table {
    fn add(&mut self, purpose: &Purpose, kinds: &str, path: &str, creates: bool) {
        for kind in kinds.split(' ') {
            let path = match path.strip_prefix("POD/") {
                Some(rest) => &[pod_of(kind), rest].concat(),
                None => path,
            };
            self.0.push((purpose.clone(), FieldSpec::new(gvk(kind), path, creates)));
        }
    }

    fn sets(&mut self, purpose: &Purpose, kinds: &str, path: &str) {
        self.add(purpose, kinds, path, true);
    }

    fn changes(&mut self, purpose: &Purpose, kinds: &str, path: &str) {
        self.add(purpose, kinds, path, false);
    }

    fn names(&mut self) {
        self.changes(&Purpose::Prefix, ANY, "metadata/name");
        self.changes(&Purpose::Suffix, ANY, "metadata/name");
        let namespace = &Purpose::Namespace;
        self.sets(namespace, "Namespace", "metadata/name");
        self.sets(namespace, "apiregistration.k8s.io/APIService", "spec/service/namespace");
        let converter = "spec/conversion/webhook/clientConfig/service/namespace";
        self.changes(namespace, "apiextensions.k8s.io/CustomResourceDefinition", converter);
        let scaled = "Deployment ReplicationController ReplicaSet StatefulSet";
        self.sets(&Purpose::Replicas, scaled, "spec/replicas");
        for pod in ["spec", "spec/template/spec"] {
            for image in
                ["containers[]/image", "initContainers[]/image", "volumes[]/image/reference"]
            {
                self.sets(&Purpose::Images, ANY, &format!("{pod}/{image}"));
            }
        }
    }

    fn labels(&mut self) {
        let workloads =
            "/v1/ReplicationController Deployment ReplicaSet DaemonSet batch/Job batch/CronJob";
        for (purpose, field, stateful_set) in [
            (&Purpose::Annotations, "annotations", "StatefulSet"),
            (&Purpose::CommonLabels, "labels", "apps/StatefulSet"),
            (&Purpose::TemplateLabels, "labels", "apps/StatefulSet"),
        ] {
            self.sets(purpose, ANY, &format!("metadata/{field}"));
            self.sets(purpose, workloads, &format!("POD/metadata/{field}"));
            self.sets(purpose, stateful_set, &format!("POD/metadata/{field}"));
            self.sets(purpose, "batch/CronJob", &format!("spec/jobTemplate/metadata/{field}"));
            if field == "labels" {
                self.sets(purpose, stateful_set, "spec/volumeClaimTemplates[]/metadata/labels");
            }
        }
        let common = &Purpose::CommonLabels;
        self.sets(common, "/v1/Service /v1/ReplicationController", "spec/selector");
        let selecting = "Deployment ReplicaSet DaemonSet apps/StatefulSet";
        self.sets(common, selecting, "spec/selector/matchLabels");
        self.changes(common, "batch/Job policy/PodDisruptionBudget", "spec/selector/matchLabels");
        self.changes(common, "batch/CronJob", "spec/jobTemplate/spec/selector/matchLabels");
        for peer in ["spec", "spec/ingress/from", "spec/egress/to"] {
            let path = format!("{peer}/podSelector/matchLabels");
            self.changes(common, "networking.k8s.io/NetworkPolicy", &path);
        }
        let mut terms = vec!["topologySpreadConstraints".to_owned()];
        for affinity in ["affinity/podAffinity", "affinity/podAntiAffinity"] {
            let when = "DuringSchedulingIgnoredDuringExecution";
            terms.push(format!("{affinity}/required{when}"));
            terms.push(format!("{affinity}/preferred{when}/podAffinityTerm"));
        }
        for term in terms {
            let path = format!("POD/spec/{term}/labelSelector/matchLabels");
            self.changes(common, "apps/Deployment apps/StatefulSet", &path);
        }
    }

    fn references_of_pods(&mut self) {
        let kinds = "/v1/Pod PodTemplate Deployment ReplicaSet DaemonSet StatefulSet Job CronJob";
        for (target, field, name) in
            [("/v1/ConfigMap", "configMap", "name"), ("/v1/Secret", "secret", "secretName")]
        {
            let mut add = |path: String| self.changes(&naming(target), kinds, &path);
            add(format!("POD/spec/volumes/{field}/{name}"));
            add(format!("POD/spec/volumes/projected/sources/{field}/name"));
            for list in CONTAINERS {
                add(format!("POD/spec/{list}/env/valueFrom/{field}KeyRef/name"));
                add(format!("POD/spec/{list}/envFrom/{field}Ref/name"));
            }
        }
        self.changes(&naming("/v1/Secret"), kinds, "POD/spec/imagePullSecrets/name");
        let kinds = "Pod StatefulSet Deployment ReplicationController CronJob Job DaemonSet";
        for (target, path) in [
            ("/v1/ServiceAccount", "POD/spec/serviceAccountName"),
            ("/v1/PersistentVolumeClaim", "POD/spec/volumes/persistentVolumeClaim/claimName"),
            ("scheduling.k8s.io/v1/PriorityClass", "POD/spec/priorityClassName"),
        ] {
            self.changes(&naming(target), kinds, path);
        }
    }

    fn other_references(&mut self) {
        for (targets, referrers) in REFERENCES {
            for target in targets.split(' ').map(naming) {
                referrers.iter().for_each(|(kinds, path)| self.changes(&target, kinds, path));
            }
        }
    }

    fn vars(&mut self) {
        let mut add = |kinds, path: &str| self.changes(&Purpose::Vars, kinds, path);
        for list in CONTAINERS {
            for field in ["args", "command", "env/value", "volumeMounts/mountPath"] {
                let kinds = "CronJob DaemonSet Deployment Job Pod ReplicaSet StatefulSet";
                add(kinds, &format!("POD/spec/{list}/{field}"));
            }
        }
        add("DaemonSet Deployment Job Pod ReplicaSet", "POD/spec/volumes/nfs/server");
        add("CronJob", "POD/volumes/nfs/server");
        add("StatefulSet", "spec/volumeClaimTemplates/spec/nfs/server");
        add("PersistentVolume", "spec/nfs/server");
        add("Deployment", "POD/metadata/annotations");
        add("Ingress", "spec/rules/host");
        add("Ingress", "spec/tls/hosts");
        add("Ingress", "spec/tls/secretName");
        add("Service", "spec/ports/port");
        add("Service", "spec/ports/targetPort");
        add(ANY, "metadata/labels");
        add(ANY, "metadata/annotations");
    }
}

const BINDINGS: &str =
    "rbac.authorization.k8s.io/RoleBinding rbac.authorization.k8s.io/ClusterRoleBinding";

/// The kinds that are named, and the kinds and fields that name them.
const REFERENCES: &[(&str, &[(&str, &str)])] = &[
    (
        "Deployment ReplicationController ReplicaSet StatefulSet",
        &[("HorizontalPodAutoscaler", "spec/scaleTargetRef/name")],
    ),
    ("/v1/ConfigMap /v1/Secret", &[("Role ClusterRole", "rules/resourceNames")]),
    (
        "/v1/ConfigMap",
        &[
            ("Node", "spec/configSource/configMap"),
            (
                "Ingress",
                r"metadata/annotations/nginx.ingress.kubernetes.io\/fastcgi-params-configmap",
            ),
        ],
    ),
    (
        "/v1/Secret",
        &[
            ("Ingress", "spec/tls/secretName"),
            ("Ingress", r"metadata/annotations/ingress.kubernetes.io\/auth-secret"),
            ("Ingress", r"metadata/annotations/nginx.ingress.kubernetes.io\/auth-secret"),
            ("Ingress", r"metadata/annotations/nginx.ingress.kubernetes.io\/auth-tls-secret"),
            ("ServiceAccount", "imagePullSecrets/name"),
            ("StorageClass", "parameters/secretName"),
            ("StorageClass", "parameters/adminSecretName"),
            ("StorageClass", "parameters/userSecretName"),
            ("StorageClass", "parameters/secretRef"),
            (
                "serving.knative.dev/v1/Service",
                "POD/spec/containers/env/valueFrom/secretKeyRef/name",
            ),
            ("PersistentVolume", "spec/azureFile/secretName"),
        ],
    ),
    (
        "/v1/Service",
        &[
            ("apps/StatefulSet", "spec/serviceName"),
            ("Ingress", "spec/rules/http/paths/backend/serviceName"),
            ("Ingress", "spec/rules/http/paths/backend/service/name"),
            ("Ingress", "spec/backend/serviceName"),
            ("Ingress", "spec/defaultBackend/service/name"),
            ("apiregistration.k8s.io/APIService", "spec/service/name"),
            (
                "admissionregistration.k8s.io/ValidatingWebhookConfiguration",
                "webhooks/clientConfig/service",
            ),
            (
                "admissionregistration.k8s.io/MutatingWebhookConfiguration",
                "webhooks/clientConfig/service",
            ),
        ],
    ),
    (
        "rbac.authorization.k8s.io/Role",
        &[("rbac.authorization.k8s.io/RoleBinding", "roleRef/name")],
    ),
    ("rbac.authorization.k8s.io/ClusterRole", &[(BINDINGS, "roleRef/name")]),
    ("/v1/ServiceAccount", &[(BINDINGS, "subjects")]),
    (
        "/v1/PersistentVolume",
        &[("PersistentVolumeClaim", "spec/volumeName"), ("ClusterRole", "rules/resourceNames")],
    ),
    (
        "storage.k8s.io/v1/StorageClass",
        &[
            ("PersistentVolume PersistentVolumeClaim", "spec/storageClassName"),
            ("StatefulSet", "spec/volumeClaimTemplates/spec/storageClassName"),
        ],
    ),
    (
        "admissionregistration.k8s.io/ValidatingAdmissionPolicy",
        &[("admissionregistration.k8s.io/ValidatingAdmissionPolicyBinding", "spec/policyName")],
    ),
];
