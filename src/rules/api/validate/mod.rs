//! What a server checks beyond the schema, by kind. `testdata/api` holds the answers of real
//! servers that these checks follow.

mod admission;
mod autoscaler;
mod config;
mod container;
mod crd;
mod env;
mod ingress;
mod job;
pub mod metadata;
mod network;
mod network_policy;
pub mod pod;
mod pod_security_policy;
mod probe;
mod quota;
mod rbac;
mod resources;
mod scheduling;
mod security;
pub mod selector;
mod service;
mod storage;
mod volume;
mod workload;

use kube::Object;
use kube::api::ApiKind;

use super::server::Server;

type Validator = for<'a> fn(&Object<'a>, &mut Server<'a, '_>);

pub fn object<'a>(object: &Object<'a>, kind: &ApiKind, server: &mut Server<'a, '_>) {
    metadata::object(object, kind.is_namespaced, server);
    if let Some(validate) = by_spec(kind.kind) {
        if server.require(object.node, "spec") && object.spec().is_map() {
            validate(object, server);
        }
    } else if let Some(validate) = by_object(kind.kind) {
        validate(object, server);
    }
}

/// The kinds that are nothing without a `spec`.
fn by_spec(kind: &str) -> Option<Validator> {
    Some(match kind {
        "Pod" => pod::pod,
        "Deployment" => workload::deployment,
        "StatefulSet" => workload::stateful_set,
        "DaemonSet" => workload::daemon_set,
        "ReplicaSet" => workload::replica_set,
        "ReplicationController" => workload::replication_controller,
        "Job" => job::job,
        "CronJob" => job::cron_job,
        "Service" => service::service,
        "Ingress" => ingress::ingress,
        "IngressClass" => ingress::class,
        "HorizontalPodAutoscaler" => autoscaler::autoscaler,
        "PersistentVolumeClaim" => storage::claim,
        "PersistentVolume" => storage::volume,
        "PodSecurityPolicy" => pod_security_policy::policy,
        "CustomResourceDefinition" => crd::definition,
        "APIService" => admission::api_service,
        _ => return None,
    })
}

fn by_object(kind: &str) -> Option<Validator> {
    Some(match kind {
        "PodTemplate" => pod::pod_template,
        "ConfigMap" => config::config_map,
        "Secret" => config::secret,
        "PodDisruptionBudget" => workload::disruption_budget,
        "NetworkPolicy" => network_policy::policy,
        "Endpoints" => service::endpoints,
        "EndpointSlice" => service::endpoint_slice,
        "Role" | "ClusterRole" => rbac::role,
        "RoleBinding" | "ClusterRoleBinding" => rbac::binding,
        "StorageClass" => storage::class,
        "CSIDriver" => storage::driver,
        "PriorityClass" => scheduling::priority_class,
        "RuntimeClass" => scheduling::runtime_class,
        "Lease" => scheduling::lease,
        "LimitRange" => quota::limit_range,
        "ResourceQuota" => quota::resource_quota,
        "MutatingWebhookConfiguration" | "ValidatingWebhookConfiguration" => admission::webhooks,
        "ValidatingAdmissionPolicy" => admission::policy,
        "ValidatingAdmissionPolicyBinding" => admission::policy_binding,
        _ => return None,
    })
}
