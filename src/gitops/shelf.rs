//! Finds the charts that releases name in a chart repository, among those that are on disk.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use go::versions::Version;
use rayon::prelude::*;
use source::read_file;

use super::ChartSource;
use super::release::Wanted;

/// How much of an archive is unpacked in search of a Chart.yaml, which Helm packs first.
const ARCHIVE_PEEK: u64 = 16 << 20;
/// `helm pull --untar` into a folder for each version gives charts at this depth.
const DEPTH: usize = 2;

struct Shelved {
    source: ChartSource,
    name: String,
    version: String,
}

pub struct Shelf(Vec<Shelved>);

impl Shelf {
    /// `own` are the repository's charts. Helm's cache comes after the `folders`.
    pub fn new(own: &[&Path], folders: &[PathBuf]) -> Self {
        let walk =
            |folder: PathBuf| walkdir::WalkDir::new(folder).max_depth(DEPTH).sort_by_file_name();
        let entries = folders.iter().cloned().chain(caches()).flat_map(walk).flatten();
        let fetched = entries.map(|entry| ChartSource::Fetched(entry.into_path()));
        let all: Vec<_> =
            fetched.chain(own.iter().map(|&it| ChartSource::Own(it.into()))).collect();
        Self(all.into_par_iter().filter_map(shelve).collect())
    }

    /// The newest that fits. A name alone does not show that one of the repository's is meant.
    pub fn find(&self, wanted: &Wanted) -> Option<ChartSource> {
        let range = if wanted.version.is_empty() { "*" } else { &wanted.version };
        let fitting = self.0.iter().filter(|it| {
            let is_guess = range == "*" && matches!(it.source, ChartSource::Own(_));
            it.name == wanted.name && helm::in_range(range, &it.version) && !is_guess
        });
        let newest = fitting.rev().max_by_key(|it| Version::parse(&it.version).ok());
        newest.map(|it| it.source.clone())
    }
}

fn caches() -> impl Iterator<Item = PathBuf> {
    let variable = |name| std::env::var_os(name).filter(|it| !it.is_empty()).map(PathBuf::from);
    let usual = if cfg!(target_os = "macos") { "Library/Caches" } else { ".cache" };
    let base = variable("XDG_CACHE_HOME").or_else(|| Some(std::env::home_dir()?.join(usual)));
    let home = variable("HELM_CACHE_HOME").or(base.map(|base| base.join("helm")));
    [("HELM_REPOSITORY_CACHE", "repository"), ("HELM_CONTENT_CACHE", "content")]
        .into_iter()
        .filter_map(move |(name, folder)| variable(name).or(Some(home.as_ref()?.join(folder))))
}

fn shelve(source: ChartSource) -> Option<Shelved> {
    let (ChartSource::Own(path) | ChartSource::Fetched(path)) = &source else { return None };
    let document = yaml::parse_first(&definition(path)?).ok()?;
    let [name, version] = ["name", "version"].map(|key| document.root().get(key).text().to_owned());
    // A chart that wraps its namesake is not that chart.
    let mut dependencies = document.root().get("dependencies").items();
    let is_wrapper = dependencies.any(|dependency| dependency.get("name").text() == name);
    let is_other = is_wrapper && matches!(source, ChartSource::Own(_));
    (!is_other).then_some(Shelved { source, name, version })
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
