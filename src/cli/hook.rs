//! `--pre-commit`: the paths are the files of a commit, not ones that a person chose.

use std::path::{Path, PathBuf};

use source::real_path;

use crate::discover::{is_foreign_archive, owner};
use crate::git::Repository;

pub fn paths(mut changed: Vec<PathBuf>, deleted: &[PathBuf]) -> Vec<PathBuf> {
    changed.retain(|path| !is_foreign_archive(path));
    let bereft = deleted.iter().filter_map(|path| owner(path));
    changed.extend(bereft.map(|chart| chart.join("Chart.yaml")));
    changed
}

/// pre-commit passes only the files that still exist. Without git, there is no commit to ask about.
pub fn deleted_files() -> Vec<PathBuf> {
    let here = real_path(Path::new("."));
    let deleted = Repository::around(&here).and_then(|repository| repository.staged_deletions());
    deleted.into_iter().flatten().filter(|path| path.starts_with(&here)).collect()
}
