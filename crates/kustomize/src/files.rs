//! The one door through which a build reads.

use std::io;
use std::path::{Path, PathBuf};

use source::{FileSystem, real_path};

/// The names that a kustomization's file may have.
pub const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

pub struct Found {
    /// Absolute, and without links, `.` and `..`.
    pub path: PathBuf,
    pub is_folder: bool,
}

pub trait Files {
    /// `path` is absolute, and has no `.` or `..`.
    fn find(&self, path: &Path) -> io::Result<Found>;

    /// `path` is one that [`Files::find`] gave.
    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;
}

impl Files for FileSystem {
    fn find(&self, path: &Path) -> io::Result<Found> {
        if self.is_file(path) {
            return Ok(Found { path: real_path(path), is_folder: false });
        }
        let metadata = path.metadata()?;
        if !metadata.is_dir() {
            return Err(io::Error::other("it is neither a file nor a folder"));
        }
        Ok(Found { path: path.canonicalize()?, is_folder: true })
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        FileSystem::read(self, path)
    }
}

/// Whether kustomize would download this file.
pub(crate) fn is_url(name: &str) -> bool {
    name.split_once("://").is_some_and(|(scheme, _)| {
        scheme.eq_ignore_ascii_case("http") || scheme.eq_ignore_ascii_case("https")
    })
}

/// Whether kustomize would download or clone this base.
pub(crate) fn is_remote(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let name = name.strip_prefix("git::").unwrap_or(&name);
    let (host, rest) = name.split_once(['/', ':']).unwrap_or_default();
    let has_user = host.contains('@') && host.starts_with(|c: char| c.is_ascii_alphabetic());
    let has_scheme = matches!(host, "http" | "https" | "ssh" | "file") && rest.starts_with("//");
    has_scheme || has_user || host == "github.com"
}
