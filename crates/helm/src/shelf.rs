//! The charts that `helm pull` has left in folders, packed or not.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use go::versions::Version;
use rayon::prelude::*;
use source::read_file;

use super::metadata::in_range;

/// How much of an archive is unpacked in search of a Chart.yaml, which Helm packs first.
const ARCHIVE_PEEK: u64 = 16 << 20;
/// `helm pull --untar` into a folder for each version gives charts at this depth.
const DEPTH: usize = 2;

pub struct Shelved {
    pub path: PathBuf,
    name: String,
    version: String,
    /// It depends on a chart of its own name.
    pub is_wrapper: bool,
}

#[derive(Clone, Default)]
pub struct Shelf(Arc<[Shelved]>);

impl Shelf {
    pub fn in_folders(folders: impl Iterator<Item = PathBuf>) -> Self {
        let walk = |folder| walkdir::WalkDir::new(folder).max_depth(DEPTH).sort_by_file_name();
        Self::of(folders.flat_map(walk).flatten().map(walkdir::DirEntry::into_path).collect())
    }

    /// Those of the paths that are charts.
    pub fn of(paths: Vec<PathBuf>) -> Self {
        Self(paths.into_par_iter().filter_map(shelve).collect())
    }

    /// The newest that fits, and of several such the first. An empty range takes any version.
    pub fn find(&self, name: &str, range: &str) -> Option<&Shelved> {
        let range = if range.is_empty() { "*" } else { range };
        let fitting = self.0.iter().filter(|it| it.name == name && in_range(range, &it.version));
        fitting.rev().max_by_key(|it| Version::parse(&it.version).ok())
    }
}

fn shelve(path: PathBuf) -> Option<Shelved> {
    let document = yaml::parse_first(&definition(&path)?).ok()?;
    let [name, version] = ["name", "version"].map(|key| document.root().get(key).text().to_owned());
    let mut dependencies = document.root().get("dependencies").items();
    let is_wrapper = dependencies.any(|dependency| dependency.get("name").text() == name);
    Some(Shelved { path, name, version, is_wrapper })
}

/// The Chart.yaml of a folder or an archive.
fn definition(path: &Path) -> Option<Vec<u8>> {
    if path.is_dir() {
        return read_file(&Some(path.join("Chart.yaml")).filter(|it| it.is_file())?).ok();
    }
    path.extension().filter(|end| (*end == "tgz" || *end == "chart") && path.is_file())?;
    let unpacked = flate2::read::GzDecoder::new(File::open(path).ok()?).take(ARCHIVE_PEEK);
    let mut archive = tar::Archive::new(unpacked);
    let entry = archive.entries().ok()?.map_while(Result::ok).find(|entry| {
        entry.path().is_ok_and(|path| path.ends_with("Chart.yaml") && path.iter().count() == 2)
    });
    source::read_stream(entry?, 0).ok()
}
