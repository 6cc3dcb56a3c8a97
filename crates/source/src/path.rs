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

/// The folder of the CI job that holds `path`.
pub fn checkout_of(path: &Path) -> Option<PathBuf> {
    let checkouts = ["GITHUB_WORKSPACE", "CI_PROJECT_DIR"].into_iter().filter_map(std::env::var_os);
    checkouts
        .map(PathBuf::from)
        .find(|checkout| checkout.is_absolute() && path.starts_with(checkout))
}

/// The top of the repository. A CI job may have its files without `.git`.
pub fn top_of(path: &Path) -> Option<PathBuf> {
    repository_root(path).or_else(|| checkout_of(path))
}

/// The absolute path with its links resolved, as far as it exists.
pub fn real_path(path: &Path) -> PathBuf {
    let path = WORKING_DIRECTORY.join(path);
    let real = path
        .ancestors()
        .find_map(|holder| Some(holder.canonicalize().ok()?.join(path.strip_prefix(holder).ok()?)));
    normalize(real.as_ref().unwrap_or(&path))
}

/// Whether what is shown for a file is its path, and not `<stdin>` or a flag.
pub fn is_path(shown: &str) -> bool {
    !shown.starts_with('<') && !shown.starts_with("--")
}
