//! The fields that Kubernetes' update validation does not let change.

use helm::Key;
use kube::Minors;
use serde_json::Value as Json;

use super::change::{Change, Difference, amount};

pub struct Frozen {
    pub field: &'static str,
    pub minors: Minors,
    /// Whether a difference within the field is allowed all the same.
    pub allows: fn(&Difference) -> bool,
}

impl Frozen {
    fn on(self, minors: Minors) -> Self {
        Self { minors, ..self }
    }

    fn when(self, applies: bool) -> Self {
        if applies { self } else { self.on(Minors::NONE) }
    }

    fn unless(self, allows: fn(&Difference) -> bool) -> Self {
        Self { allows, ..self }
    }
}

fn frozen(field: &'static str) -> Frozen {
    Frozen { field, minors: Minors::ALL, allows: |_| false }
}

fn all(fields: &[&'static str]) -> Vec<Frozen> {
    fields.iter().copied().map(frozen).collect()
}

pub fn fields_of(change: &Change) -> Vec<Frozen> {
    match change.new.kind {
        "Deployment" | "DaemonSet" | "ReplicaSet" => all(&["spec.selector"]),
        "StatefulSet" => vec![
            frozen("spec.selector"),
            frozen("spec.serviceName"),
            frozen("spec.podManagementPolicy"),
            frozen("spec.volumeClaimTemplates"),
            frozen("spec.revisionHistoryLimit").on(Minors::before(33)),
        ],
        "Job" => job(change),
        "Pod" => vec![frozen("spec").unless(is_open_in_pod)],
        "Service" => service(change),
        "PersistentVolumeClaim" => vec![
            frozen("spec").unless(is_open_in_claim),
            frozen("spec.storageClassName")
                .on(Minors::before(26))
                .unless(|it| !it.before.is_null()),
        ],
        "PersistentVolume" => vec![frozen("spec").unless(is_open_in_volume)],
        "Secret" | "ConfigMap" => {
            let is_sealed = change.old.node.get("immutable").is_true();
            let sealed = ["immutable", "data", "binaryData"].map(|it| frozen(it).when(is_sealed));
            sealed.into_iter().chain([frozen("type").when(change.new.kind == "Secret")]).collect()
        }
        "RoleBinding" | "ClusterRoleBinding" => all(&["roleRef"]),
        "StorageClass" => all(&["provisioner", "parameters", "reclaimPolicy", "volumeBindingMode"]),
        "CSIDriver" => vec![
            frozen("spec.attachRequired"),
            frozen("spec.volumeLifecycleModes"),
            frozen("spec.fsGroupPolicy").on(Minors::between(20, 29)),
            frozen("spec.podInfoOnMount").on(Minors::before(30)),
            frozen("spec.storageCapacity").on(Minors::between(21, 22)),
        ],
        "CSIStorageCapacity" => all(&["nodeTopology", "storageClassName"]),
        "VolumeAttributesClass" => all(&["driverName", "parameters"]),
        "VolumeAttachment" | "ResourceClaim" | "ResourceClaimTemplate" => all(&["spec"]),
        "PriorityClass" => all(&["value", "preemptionPolicy"]),
        "RuntimeClass" => all(&["handler"]),
        "IngressClass" => all(&["spec.controller"]),
        "EndpointSlice" => all(&["addressType"]),
        "IPAddress" => all(&["spec.parentRef"]),
        "ServiceCIDR" => vec![frozen("spec.cidrs").unless(only_appends)],
        "ControllerRevision" => all(&["data"]),
        "ResourceQuota" => {
            vec![frozen("spec.scopes").when(!is_reordered(change.at("spec.scopes")))]
        }
        _ => Vec::new(),
    }
}

fn job(change: &Change) -> Vec<Frozen> {
    let is_elastic = change.at("spec.completionMode")[1] == "Indexed"
        && change.at("spec.completions")[1] == change.at("spec.parallelism")[1];
    let is_suspended = change.at("spec.suspend")[0] == true;
    let until = |minor, is_open| if is_open { Minors::before(minor) } else { Minors::ALL };
    vec![
        frozen("spec.template").on(until(23, is_suspended)),
        frozen("spec.template").on(Minors::since(23)).when(is_suspended).unless(is_open_in_job),
        frozen("spec.selector"),
        frozen("spec.completions").on(until(27, is_elastic)),
        frozen("spec.completionMode").on(Minors::since(22)),
        frozen("spec.podFailurePolicy").on(Minors::since(26)),
        frozen("spec.backoffLimitPerIndex").on(Minors::since(29)),
        frozen("spec.successPolicy").on(Minors::since(31)),
        frozen("spec.managedBy").on(Minors::since(32)),
    ]
}

fn service(change: &Change) -> Vec<Frozen> {
    let types = change.at("spec.type");
    let has_addresses = types.iter().all(|it| *it != "ExternalName");
    let is_balanced = types.iter().all(|it| *it == "LoadBalancer");
    let is_local = change.at("spec.externalTrafficPolicy").iter().all(|it| *it == "Local");
    let is_headless = change.at("spec.clusterIP")[0] == "None";
    // The server keeps what it allocated, and a second family may come and go.
    let keeps_first = |it: &Difference| {
        let is_list = it.path.0.len() == 2;
        it.after.is_null() || (is_list && (it.before.is_null() || it.before[0] == it.after[0]))
    };
    vec![
        frozen("spec.clusterIP").when(has_addresses).unless(|it| it.after.is_null()),
        frozen("spec.clusterIPs").when(has_addresses).unless(keeps_first),
        frozen("spec.ipFamilies").when(has_addresses && !is_headless).unless(keeps_first),
        frozen("spec.loadBalancerClass").on(Minors::since(22)).when(is_balanced),
        frozen("spec.healthCheckNodePort")
            .when(is_balanced && is_local)
            .unless(|it| it.after.is_null()),
    ]
}

/// The names on the way to a difference, from the one at `start`.
fn names<'d>(difference: &'d Difference, start: usize) -> Vec<&'d str> {
    let keys = difference.path.0.iter().skip(start);
    keys.filter_map(|key| if let Key::Name(name) = key { Some(&**name) } else { None }).collect()
}

/// A Job that has never run can still be told where to.
fn is_open_in_job(difference: &Difference) -> bool {
    matches!(
        names(difference, 2)[..],
        ["metadata", ..]
            | ["spec", "nodeSelector" | "tolerations" | "schedulingGates" | "affinity", ..]
    )
}

fn is_open_in_pod(difference: &Difference) -> bool {
    match names(difference, 1)[..] {
        ["containers" | "initContainers", "image"] | ["tolerations" | "schedulingGates", ..] => {
            true
        }
        ["activeDeadlineSeconds"] => {
            let [before, after] = [difference.before, difference.after].map(Json::as_i64);
            after.is_some_and(|after| before.is_none_or(|before| after <= before))
        }
        // Admission wrote it there.
        ["serviceAccount" | "serviceAccountName"] => {
            difference.after == "default" && difference.before.is_null()
        }
        _ => false,
    }
}

fn is_open_in_claim(difference: &Difference) -> bool {
    match names(difference, 1)[..] {
        ["resources", "requests", "storage"] => {
            amount(difference.after) > amount(difference.before)
        }
        ["volumeName" | "storageClassName"] => difference.before.is_null(),
        ["volumeAttributesClassName"] => true,
        _ => false,
    }
}

/// All else is the volume's source, or its mode.
fn is_open_in_volume(difference: &Difference) -> bool {
    match names(difference, 1)[..] {
        ["nodeAffinity"] | ["csi", "controllerExpandSecretRef"] => difference.before.is_null(),
        [field, ..] => [
            "accessModes",
            "capacity",
            "claimRef",
            "mountOptions",
            "persistentVolumeReclaimPolicy",
            "storageClassName",
            "volumeAttributesClassName",
        ]
        .contains(&field),
        [] => false,
    }
}

fn only_appends(difference: &Difference) -> bool {
    let lists = difference.before.as_array().zip(difference.after.as_array());
    lists.is_some_and(|(before, after)| after.starts_with(before))
}

fn is_reordered([before, after]: [&Json; 2]) -> bool {
    let lists = before.as_array().zip(after.as_array());
    lists.is_some_and(|(before, after)| {
        before.iter().all(|it| after.contains(it)) && after.iter().all(|it| before.contains(it))
    })
}
