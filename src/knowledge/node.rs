//! What gives a pod a hold on its node.

use std::sync::LazyLock;

use kube::within;
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Facts {
    folders: Vec<String>,
    devices: Vec<String>,
    mild_capabilities: Vec<String>,
}

static FACTS: LazyLock<Facts> = LazyLock::new(|| {
    toml::from_str(include_str!("../../rules/node.toml")).expect("a test reads this file")
});

/// Whether a path lies in one of the node's own folders, or holds one.
pub fn owns(path: &str) -> bool {
    FACTS.folders.iter().any(|folder| within(path, folder).or(within(folder, path)).is_some())
}

pub fn is_device(path: &str) -> bool {
    FACTS.devices.iter().any(|device| within(path, device).is_some())
}

pub fn is_mild_capability(name: &str) -> bool {
    FACTS.mild_capabilities.iter().any(|mild| mild == name)
}
