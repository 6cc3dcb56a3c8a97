//! Keeps a configuration to its own repository, since a pull request can change it.

use std::path::{Path, PathBuf};

use source::{display_path, real_path, top_of};

use crate::failure::Failure;

/// The folder in which a configuration may read and write.
pub struct Bounds(PathBuf);

impl Bounds {
    pub fn around(folder: &Path) -> Self {
        Self(real_path(top_of(folder).as_deref().unwrap_or(folder)))
    }

    /// `.git` is outside too: it holds credentials, and hooks that run.
    pub fn check(&self, path: &Path) -> Result<(), Failure> {
        match real_path(path).strip_prefix(&self.0) {
            Ok(inner) if !inner.iter().any(|part| part.eq_ignore_ascii_case(".git")) => Ok(()),
            _ => Err(Failure::new(format!(
                "`{}` leads out of the repository's files",
                display_path(path)
            ))
            .with_help("only the command line may name such a path: give it as a flag")),
        }
    }
}
