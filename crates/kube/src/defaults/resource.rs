//! The defaults of each kind of object.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value as Json, json};

use super::{Fields, default, default_all};

const RBAC_GROUP: &str = "rbac.authorization.k8s.io";

pub fn fill(type_name: &str, fields: &mut Fields) {
    let is = |name: &str, text: &str| fields.get(name).is_some_and(|it| it == text);
    let rolls = !fields.contains_key("type") || is("type", "RollingUpdate");
    let defaults = match type_name {
        "DeploymentSpec" => json!({
            "progressDeadlineSeconds": 600,
            "replicas": 1,
            "revisionHistoryLimit": 10,
            "strategy": {},
        }),
        "DeploymentStrategy" | "DaemonSetUpdateStrategy" if rolls => {
            json!({"type": "RollingUpdate", "rollingUpdate": {}})
        }
        "RollingUpdateDeployment" => json!({"maxSurge": "25%", "maxUnavailable": "25%"}),
        "DaemonSetSpec" => json!({"revisionHistoryLimit": 10, "updateStrategy": {}}),
        "RollingUpdateDaemonSet" => json!({"maxSurge": 0, "maxUnavailable": 1}),
        "ReplicaSetSpec" | "ReplicationControllerSpec" => json!({"replicas": 1}),
        "StatefulSetSpec" => stateful_set(fields),
        "StatefulSetUpdateStrategy" if !fields.contains_key("type") => {
            json!({"type": "RollingUpdate", "rollingUpdate": {}})
        }
        "RollingUpdateStatefulSetStrategy" => json!({"partition": 0}),
        "StatefulSetPersistentVolumeClaimRetentionPolicy" => {
            json!({"whenDeleted": "Retain", "whenScaled": "Retain"})
        }
        // The template of a CronJob gets none of these.
        "Job" => return fields.get_mut("spec").and_then(Json::as_object_mut).map_or((), job),
        "PodFailurePolicyOnPodConditionsPattern" => json!({"status": "True"}),
        "CronJobSpec" => json!({
            "concurrencyPolicy": "Allow",
            "failedJobsHistoryLimit": 1,
            "successfulJobsHistoryLimit": 3,
            "suspend": false,
        }),
        "Pod" => return fields.get_mut("spec").and_then(Json::as_object_mut).map_or((), pod),
        "ServiceSpec" => return service(fields),
        "ServicePort" => json!({"protocol": "TCP", "targetPort": fields.get("port")}),
        "NetworkPolicyPort" | "EndpointPort" => json!({"protocol": "TCP"}),
        "NetworkPolicySpec" if fields.contains_key("egress") => {
            json!({"policyTypes": ["Ingress", "Egress"]})
        }
        "NetworkPolicySpec" => json!({"policyTypes": ["Ingress"]}),
        "HorizontalPodAutoscalerSpec" => json!({"minReplicas": 1}),
        "Secret" => return secret(fields),
        "PersistentVolumeClaimSpec" => json!({"volumeMode": "Filesystem"}),
        "PersistentVolumeSpec" => {
            json!({"persistentVolumeReclaimPolicy": "Retain", "volumeMode": "Filesystem"})
        }
        "StorageClass" => json!({"reclaimPolicy": "Delete", "volumeBindingMode": "Immediate"}),
        "CSIDriverSpec" => json!({
            "attachRequired": true,
            "fsGroupPolicy": "ReadWriteOnceWithFSType",
            "podInfoOnMount": false,
            "requiresRepublish": false,
            "storageCapacity": false,
            "volumeLifecycleModes": ["Persistent"],
        }),
        "PriorityClass" => json!({"preemptionPolicy": "PreemptLowerPriority", "value": 0}),
        "RoleRef" => json!({"apiGroup": RBAC_GROUP}),
        "Subject" if is("kind", "User") || is("kind", "Group") => json!({"apiGroup": RBAC_GROUP}),
        "DeviceRequest" | "ExactDeviceRequest" | "DeviceSubRequest"
            if fields.contains_key("deviceClassName") && !is("allocationMode", "All") =>
        {
            json!({"allocationMode": "ExactCount", "count": 1})
        }
        _ => return,
    };
    default_all(fields, defaults);
}

fn items<'f>(fields: &'f mut Fields, name: &str) -> impl Iterator<Item = &'f mut Fields> + use<'f> {
    let items = fields.get_mut(name).and_then(Json::as_array_mut);
    items.into_iter().flatten().filter_map(Json::as_object_mut)
}

fn stateful_set(spec: &mut Fields) -> Json {
    for claim in items(spec, "volumeClaimTemplates") {
        claim.insert("apiVersion".to_owned(), "v1".into());
        claim.insert("kind".to_owned(), "PersistentVolumeClaim".into());
        if let Some(status) = default(claim, "status", json!({})).as_object_mut() {
            default(status, "phase", "Pending");
        }
    }
    json!({
        "persistentVolumeClaimRetentionPolicy": {},
        "podManagementPolicy": "OrderedReady",
        "replicas": 1,
        "revisionHistoryLimit": 10,
        "updateStrategy": {},
    })
}

fn job(spec: &mut Fields) {
    let is_set = |name: &str| spec.get(name).is_some_and(|it| !it.is_null());
    let backoff_limit = if is_set("backoffLimitPerIndex") { i32::MAX } else { 6 };
    if !is_set("completions") && !is_set("parallelism") {
        spec.insert("completions".to_owned(), 1.into());
    }
    spec.retain(|_, value| !value.is_null());
    let defaults = json!({
        "backoffLimit": backoff_limit,
        "completionMode": "NonIndexed",
        "parallelism": 1,
        "suspend": false,
    });
    default_all(spec, defaults);
}

/// Unlike a template, a pod requests what it limits.
fn pod(spec: &mut Fields) {
    default(spec, "enableServiceLinks", true);
    for list in ["initContainers", "containers"] {
        let resources = items(spec, list).filter_map(|it| it.get_mut("resources")?.as_object_mut());
        for resources in resources {
            let limits = resources.get("limits").cloned().unwrap_or_default();
            if let Some(requests) = default(resources, "requests", json!({})).as_object_mut() {
                default_all(requests, limits);
            }
        }
    }
}

fn service(spec: &mut Fields) {
    default(spec, "sessionAffinity", "None");
    let kind = default(spec, "type", "ClusterIP").clone();
    if kind != "ExternalName" {
        default(spec, "internalTrafficPolicy", "Cluster");
    }
    if kind == "NodePort" || kind == "LoadBalancer" {
        default(spec, "externalTrafficPolicy", "Cluster");
    }
    if kind == "LoadBalancer" {
        default(spec, "allocateLoadBalancerNodePorts", true);
    }
}

fn secret(secret: &mut Fields) {
    default(secret, "type", "Opaque");
    let Some(Json::Object(plain)) = secret.shift_remove("stringData") else { return };
    if let Some(data) = default(secret, "data", json!({})).as_object_mut() {
        for (key, text) in plain {
            data.insert(key, BASE64_STANDARD.encode(text.as_str().unwrap_or_default()).into());
        }
    }
}
