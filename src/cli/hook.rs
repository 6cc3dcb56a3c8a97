//! `--pre-commit`: the paths are the files of a commit, not ones that a person chose.

use std::path::PathBuf;
use std::process::Command;

use source::normalize;

use crate::discover::{is_foreign_archive, owner};

pub fn paths(mut changed: Vec<PathBuf>) -> Vec<PathBuf> {
    changed.retain(|path| !is_foreign_archive(path));
    let bereft = deleted_files().into_iter().filter_map(|path| owner(&normalize(&path)));
    changed.extend(bereft.map(|chart| chart.join("Chart.yaml")));
    changed
}

/// pre-commit passes only the files that still exist. Without git, there is no commit to ask about.
fn deleted_files() -> Vec<PathBuf> {
    let query =
        ["diff", "--cached", "--relative", "--no-renames", "--diff-filter=D", "--name-only", "-z"];
    let names = Command::new("git").args(query).output().map(|output| output.stdout);
    String::from_utf8_lossy(&names.unwrap_or_default())
        .split_terminator('\0')
        .map(PathBuf::from)
        .collect()
}
