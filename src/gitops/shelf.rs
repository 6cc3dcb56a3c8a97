//! Finds the charts that releases name in a chart repository, among those that are on disk.

use std::path::{Path, PathBuf};

use super::{ChartSource, Release};

pub struct Shelf {
    fetched: helm::Shelf,
    own: helm::Shelf,
}

impl Shelf {
    /// `own` are the repository's charts. Helm's cache comes after the `folders`.
    pub fn new(own: &[&Path], folders: &[PathBuf]) -> Self {
        Self {
            fetched: helm::Shelf::in_folders(folders.iter().cloned().chain(helm_caches())),
            own: helm::Shelf::of(own.iter().map(|&it| source::real_path(it)).collect()),
        }
    }

    /// Gives a release the chart that it names, if that is on disk.
    pub fn supply(&self, release: &mut Release) {
        let ChartSource::Absent(wanted) = &release.chart else { return };
        let fetched = self.fetched.find(&wanted.name, &wanted.version);
        // A name alone does not show that one of the repository's is meant, and a chart that wraps
        // its namesake is not that chart.
        let has_version = !matches!(&*wanted.version, "" | "*");
        let own = self.own.find(&wanted.name, &wanted.version);
        match (fetched, own.filter(|it| has_version && !it.is_wrapper)) {
            (Some(found), _) => release.chart = ChartSource::Fetched(found.path.clone()),
            (None, Some(found)) => release.chart = ChartSource::Own(found.path.clone()),
            (None, None) => {}
        }
    }
}

/// The folders in which Helm keeps the charts that it has fetched.
pub fn helm_caches() -> impl Iterator<Item = PathBuf> {
    let variable = |name| std::env::var_os(name).filter(|it| !it.is_empty()).map(PathBuf::from);
    let usual = if cfg!(target_os = "macos") { "Library/Caches" } else { ".cache" };
    let base = variable("XDG_CACHE_HOME").or_else(|| Some(std::env::home_dir()?.join(usual)));
    let home = variable("HELM_CACHE_HOME").or(base.map(|base| base.join("helm")));
    [("HELM_REPOSITORY_CACHE", "repository"), ("HELM_CONTENT_CACHE", "content")]
        .into_iter()
        .filter_map(move |(name, folder)| variable(name).or(Some(home.as_ref()?.join(folder))))
}
