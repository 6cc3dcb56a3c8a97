//! The defaults of a pod's parts.

use serde_json::{Value as Json, json};

use super::{Fields, default};

pub fn fill(type_name: &str, fields: &mut Fields) {
    let defaults = match type_name {
        "PodSpec" => {
            mirror_account(fields);
            json!({
                "dnsPolicy": "ClusterFirst",
                "restartPolicy": "Always",
                "schedulerName": "default-scheduler",
                "securityContext": {},
                "terminationGracePeriodSeconds": 30,
            })
        }
        "Container" | "EphemeralContainer" => json!({
            "imagePullPolicy": pull_policy(fields.get("image")),
            "terminationMessagePath": "/dev/termination-log",
            "terminationMessagePolicy": "File",
        }),
        "ContainerPort" => json!({"protocol": "TCP"}),
        "Probe" => json!({
            "failureThreshold": 3,
            "periodSeconds": 10,
            "successThreshold": 1,
            "timeoutSeconds": 1,
        }),
        "HTTPGetAction" => json!({"path": "/", "scheme": "HTTP"}),
        "ObjectFieldSelector" => json!({"apiVersion": "v1"}),
        "ResourceFieldSelector" => json!({"divisor": "0"}),
        "Volume" if fields.keys().all(|key| key == "name") => json!({"emptyDir": {}}),
        "ConfigMapVolumeSource"
        | "DownwardAPIVolumeSource"
        | "ProjectedVolumeSource"
        | "SecretVolumeSource" => json!({"defaultMode": 0o644}),
        "ServiceAccountTokenProjection" => json!({"expirationSeconds": 3600}),
        "ImageVolumeSource" => json!({"pullPolicy": pull_policy(fields.get("reference"))}),
        "ISCSIVolumeSource" | "ISCSIPersistentVolumeSource" => json!({"iscsiInterface": "default"}),
        "RBDVolumeSource" | "RBDPersistentVolumeSource" => {
            json!({"keyring": "/etc/ceph/keyring", "pool": "rbd", "user": "admin"})
        }
        "AzureDiskVolumeSource" => {
            json!({"cachingMode": "ReadWrite", "fsType": "ext4", "kind": "Shared"})
        }
        _ => return,
    };
    super::default_all(fields, defaults);
}

/// `serviceAccount` is the old name of `serviceAccountName`, and the server keeps both.
fn mirror_account(fields: &mut Fields) {
    let name = fields.get("serviceAccountName").or(fields.get("serviceAccount")).cloned();
    if let Some(name) = name {
        default(fields, "serviceAccountName", name.clone());
        fields.insert("serviceAccount".to_owned(), name);
    }
}

fn pull_policy(image: Option<&Json>) -> &'static str {
    let image = image.and_then(Json::as_str).unwrap_or_default();
    let name = image.split('@').next().and_then(|it| it.rsplit('/').next()).unwrap_or_default();
    let is_latest = name.split_once(':').map_or(!image.contains('@'), |(_, tag)| tag == "latest");
    if is_latest { "Always" } else { "IfNotPresent" }
}
