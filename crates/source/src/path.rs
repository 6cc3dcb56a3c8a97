//! Paths as the user sees them.

use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;

static WORKING_DIRECTORY: LazyLock<PathBuf> =
    LazyLock::new(|| std::env::current_dir().unwrap_or_default());

/// The absolute path without `.` and `..`. Links are not followed.
pub fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in WORKING_DIRECTORY.join(path).components() {
        match component {
            Component::ParentDir => drop(normal.pop()),
            Component::CurDir => {}
            other => normal.push(other),
        }
    }
    normal
}

/// The path from the working directory, with forward slashes.
pub fn display_path(path: &Path) -> String {
    let path = normalize(path);
    let pairs = path.components().zip(WORKING_DIRECTORY.components());
    let shared = pairs.take_while(|(ours, theirs)| ours == theirs).count();
    if shared == 0 {
        return path.to_string_lossy().into_owned();
    }
    let up = WORKING_DIRECTORY.components().skip(shared).map(|_| "..".into());
    let down = path.components().skip(shared).map(|part| part.as_os_str().to_string_lossy());
    let parts: Vec<_> = up.chain(down).collect();
    if parts.is_empty() { ".".into() } else { parts.join("/") }
}

/// The top folder of the git repository that holds `path`.
pub fn repository_root(path: &Path) -> Option<PathBuf> {
    normalize(path).ancestors().find(|folder| folder.join(".git").exists()).map(Path::to_path_buf)
}

/// Whether what is shown for a file is its path, and not `<stdin>` or a flag.
pub fn is_path(shown: &str) -> bool {
    !shown.starts_with('<') && !shown.starts_with("--")
}
