//! What kinds of cluster are known to do.

use serde::Deserialize;

/// The value of `--cluster`: a `[[cluster]]` table of `rules/clusters.toml`.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Cluster {
    pub name: String,
    /// Its default class.
    pub storage_class: String,
    pub applies_fs_group: bool,
    /// The mode of a new volume, which belongs to root.
    volume_mode: u32,
    /// Where that mode holds, if not everywhere.
    pub volume_mode_holds: Option<String>,
}

impl Cluster {
    pub fn lets_anyone_write(&self) -> bool {
        self.volume_mode & 0o002 != 0
    }
}

#[derive(Debug, thiserror::Error)]
#[error("cluster `{name}` is not known: use {}", known.join(", "))]
pub struct UnknownCluster {
    name: String,
    known: Vec<String>,
}

impl std::str::FromStr for Cluster {
    type Err = UnknownCluster;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let known: Vec<Self> = super::tables(include_str!("../../rules/clusters.toml"));
        known.iter().find(|cluster| cluster.name == name).cloned().ok_or_else(|| UnknownCluster {
            name: name.to_owned(),
            known: known.into_iter().map(|cluster| cluster.name).collect(),
        })
    }
}

#[test]
fn an_unknown_cluster_gets_the_list() {
    let error = "minicube".parse::<Cluster>().unwrap_err();
    assert!(error.to_string().ends_with("use minikube, k3s, kind"));
}
