//! Finds the charts and manifests that the user's paths stand for.

mod charts;
mod manifests;
mod releases;
mod walk;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use charts::{is_foreign_archive, is_library, owner};
use manifests::Manifest;
use rayon::prelude::*;
use source::{SourceFile, display_path, normalize};

use crate::config::{self, Config, Configs, Loader};
use crate::failure::Failure;

/// What is linted in one go.
pub struct Subject {
    /// Absolute: the chart, or the manifest whose options hold for them all.
    pub path: PathBuf,
    /// What the summary calls it.
    pub name: String,
    pub config: Arc<Config>,
    pub content: Content,
}

pub enum Content {
    /// `within` is the path that the user gave, or the chart if that path lies inside it.
    Chart { within: PathBuf },
    /// The neighbours are there for references to resolve, and are not reported on.
    Manifests { files: Vec<Arc<SourceFile>>, neighbours: Vec<Arc<SourceFile>> },
}

#[derive(Default)]
pub struct Found {
    pub subjects: Vec<Subject>,
    pub failures: Vec<Failure>,
    /// What was left unread although it may be a chart or a manifest, and why.
    pub skipped: Vec<String>,
}

struct Finder<'a> {
    configs: &'a mut Configs,
    /// Each chart, with the path that led to it.
    charts: BTreeMap<PathBuf, PathBuf>,
    /// By path, as plain text compares many times faster than a `Path`.
    manifests: BTreeMap<OsString, Manifest>,
    /// The charts of which single files were named.
    changed: BTreeSet<PathBuf>,
    found: Found,
}

/// A path that cannot be read leaves the others to be checked. A bad configuration does not.
pub fn discover(
    paths: &[PathBuf],
    configs: &mut Configs,
    loader: &mut Loader,
) -> Result<Found, Failure> {
    let mut finder = Finder {
        configs,
        charts: BTreeMap::new(),
        manifests: BTreeMap::new(),
        changed: BTreeSet::new(),
        found: Found::default(),
    };
    let mut files = Vec::new();
    for given in paths.iter().collect::<BTreeSet<_>>() {
        let path = normalize(given);
        match fs::metadata(&path) {
            _ if given == Path::new("-") => finder.add_stream(loader.file(given)?)?,
            Err(error) => finder.found.failures.push(Failure::io("read", &path, &error)),
            Ok(entry) if entry.is_dir() => finder.add_folder(&path)?,
            Ok(entry) if entry.is_file() => files.extend(finder.add_file(path)?),
            Ok(_) => finder.add_stream(loader.file(given)?)?,
        }
    }
    finder.add_manifests(files);
    finder.finish()
}

impl Finder<'_> {
    fn add_stream(&mut self, file: Arc<SourceFile>) -> Result<(), Failure> {
        if manifests::is_blank(&file) {
            self.found.failures.push(Failure::new(format!("`{}` holds no manifest", file.path)));
            return Ok(());
        }
        let path = normalize(Path::new("."));
        let (name, config) = (file.path.clone(), self.configs.of(&path)?);
        let content = Content::Manifests { files: vec![file], neighbours: Vec::new() };
        self.found.subjects.push(Subject { path, name, config, content });
        Ok(())
    }

    fn add_folder(&mut self, folder: &Path) -> Result<(), Failure> {
        if charts::is_chart(folder) {
            self.charts.insert(folder.to_owned(), folder.to_owned());
        } else if let Some(owner) = charts::owner(folder) {
            self.charts.insert(owner.clone(), owner);
        } else if !self.search(folder, true)? && !self.search(folder, false)? {
            let message = format!("`{}` holds no chart and no manifest", display_path(folder));
            let help = "a chart has a Chart.yaml, and a manifest has `apiVersion` and `kind`";
            self.found.failures.push(Failure::new(message).with_help(help));
        }
        Ok(())
    }

    /// Says whether the folder held anything to lint.
    fn search(&mut self, folder: &Path, obey_gitignore: bool) -> Result<bool, Failure> {
        let mut listing = walk::list(folder, obey_gitignore);
        self.found.failures.append(&mut listing.failures);
        self.found.skipped.append(&mut listing.skipped);
        let has_charts = !listing.charts.is_empty();
        self.charts.extend(listing.charts.into_iter().map(|chart| (chart, folder.to_owned())));
        let mut files = Vec::new();
        let mut has_excluded = false;
        for file in listing.files {
            if self.config_beside(&file)?.excludes(&file) {
                has_excluded = true;
            } else {
                files.push(file);
            }
        }
        Ok(self.add_manifests(files) || has_charts || has_excluded)
    }

    /// Gives the file back if it may be a manifest.
    fn add_file(&mut self, file: PathBuf) -> Result<Option<PathBuf>, Failure> {
        let config = self.config_beside(&file)?;
        let is_named = |layer: &config::Layer| {
            layer.helm.values.iter().any(|values| normalize(values) == file)
        };
        if config.excludes(&file) {
            return Ok(None);
        }
        if config.layers().any(is_named) {
            for chart in walk::list(&config.folder, true).charts {
                let deployed = config.deployments_of(&chart).map(|deployment| &deployment.layer);
                if config.layers_of(&chart).into_iter().chain(deployed).any(is_named) {
                    self.charts.insert(chart.clone(), chart);
                }
            }
        }
        if let Some(owner) = charts::owner(&file) {
            self.changed.insert(owner.clone());
            self.charts.entry(owner.clone()).or_insert(owner);
        } else if charts::has_archive_extension(&file) {
            self.charts.insert(file.clone(), file);
        } else if file.ends_with(config::FILE_NAME) {
            self.search(file.parent().unwrap_or(&file), true)?;
        } else {
            return Ok(Some(file));
        }
        Ok(None)
    }

    /// Says whether any of the files was a manifest.
    fn add_manifests(&mut self, files: Vec<PathBuf>) -> bool {
        let files = manifests::without_patches(files);
        let read: Vec<_> = files.into_par_iter().map(manifests::read).collect();
        let mut has_any = false;
        for verdict in read {
            match verdict {
                Ok(manifests::Verdict::Manifest(manifest)) => {
                    has_any = true;
                    self.manifests.insert(manifest.path.clone().into(), manifest);
                }
                Ok(manifests::Verdict::Template(path)) => {
                    self.found.skipped.push(format!("`{path}` is a template outside any chart"));
                }
                Ok(manifests::Verdict::Other) => {}
                Err(failure) => self.found.failures.push(failure),
            }
        }
        has_any
    }

    fn config_beside(&mut self, file: &Path) -> Result<Arc<Config>, Failure> {
        self.configs.of(file.parent().unwrap_or(file))
    }

    fn finish(mut self) -> Result<Found, Failure> {
        for (user, within) in charts::users_of(&self.changed) {
            self.charts.entry(user).or_insert(within);
        }
        for (path, within) in std::mem::take(&mut self.charts) {
            let config = self.configs.of(&path)?;
            if !config.excludes(&path) {
                let (name, content) = (display_path(&path), Content::Chart { within });
                self.found.subjects.push(Subject { path, name, config, content });
            }
        }
        let manifests = self.manifests.into_values().collect();
        self.found.subjects.extend(releases::group(manifests, self.configs)?);
        self.found.skipped.sort();
        self.found.skipped.dedup();
        Ok(self.found)
    }
}

/// The deepest path that holds all of these absolute paths.
pub fn common_ancestor<'p>(paths: impl IntoIterator<Item = &'p Path>) -> &'p Path {
    let shared = paths.into_iter().reduce(|shared, path| {
        shared.ancestors().find(|holder| path.starts_with(holder)).unwrap_or(Path::new(""))
    });
    shared.unwrap_or(Path::new(""))
}
