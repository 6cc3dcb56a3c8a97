//! What the user says on Helm's command line.

use std::sync::Arc;

use source::SourceFile;

use super::Shelf;
use super::error::FlagError;

pub const MAX_RELEASE_NAME: usize = 53;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum HelmVersion {
    /// Helm 3.19
    V3,
    /// Helm 4.2
    #[default]
    V4,
}

/// In the order in which Helm applies them, whatever their order on the command line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SetKind {
    Json,
    Typed,
    String,
    File,
    Literal,
}

#[derive(Clone, Default)]
pub struct Install {
    pub helm: HelmVersion,
    pub release_name: Option<String>,
    pub namespace: Option<String>,
    pub is_upgrade: bool,
    pub api_versions: Vec<String>,
    /// `-f`, the winning one last.
    pub values_files: Vec<Arc<SourceFile>>,
    /// The text of each `--set` flag.
    pub sets: Vec<(SetKind, String)>,
    /// Where to find the dependencies that the chart and its repository lack.
    pub shelf: Shelf,
}

impl Install {
    pub fn release_name(&self) -> &str {
        self.release_name.as_deref().unwrap_or("release-name")
    }

    pub fn check_release_name(&self) -> Result<(), FlagError> {
        let name = self.release_name();
        let is_plain =
            |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-';
        let is_label = |label: &str| {
            !label.is_empty() && label.bytes().all(is_plain) && label.trim_matches('-') == label
        };
        if name.len() <= MAX_RELEASE_NAME && name.split('.').all(is_label) {
            return Ok(());
        }
        Err(FlagError::ReleaseName(name.to_owned()))
    }

    pub fn namespace(&self) -> &str {
        self.namespace.as_deref().unwrap_or("default")
    }
}
