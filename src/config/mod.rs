//! What the user asks for, by flag and in chartlint.toml.

mod confine;
mod file;
mod options;
mod own_rules;
mod patterns;
mod resolve;
mod schema;
mod selection;
mod slip;
mod unmatched;
mod words;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use confine::Bounds;
pub use file::{Config, Deployment};
pub use options::{HelmOptions, Layer, RunOptions, in_chart};
pub use own_rules::PolicyFiles;
pub use patterns::Patterns;
pub use resolve::{Loader, has_yaml_extension, helm_flags};
use rustc_hash::FxHashMap;
pub use schema::SCHEMA;
pub use selection::{RuleName, Selection, family_name, rule_named};
pub use slip::Slip;
use source::normalize;
pub use words::{FailOn, Format, Level, Parsed, PodSecurity, ReportFile};

use crate::failure::Failure;

pub const FILE_NAME: &str = "chartlint.toml";

/// Finds the configuration of each path.
pub struct Configs {
    /// The one that `--config` names, or else that of the working directory.
    fallback: Arc<Config>,
    is_forced: bool,
    by_folder: FxHashMap<PathBuf, Option<Arc<Config>>>,
}

impl Configs {
    pub fn new(forced: Option<&Path>) -> Result<Self, Failure> {
        let mut configs = Self {
            fallback: Arc::default(),
            is_forced: forced.is_some(),
            by_folder: FxHashMap::default(),
        };
        configs.fallback = match forced {
            Some(path) => Arc::new(Config::read(path)?),
            None => configs.of(&normalize(Path::new(".")))?,
        };
        Ok(configs)
    }

    /// The nearest configuration in or above an absolute folder, within its repository.
    pub fn of(&mut self, folder: &Path) -> Result<Arc<Config>, Failure> {
        let nearest = if self.is_forced { None } else { self.nearest(folder)? };
        Ok(nearest.unwrap_or_else(|| Arc::clone(&self.fallback)))
    }

    fn nearest(&mut self, folder: &Path) -> Result<Option<Arc<Config>>, Failure> {
        if let Some(known) = self.by_folder.get(folder) {
            return Ok(known.clone());
        }
        let path = folder.join(FILE_NAME);
        let nearest = match folder.parent() {
            _ if path.is_file() => {
                Bounds::around(folder).check(&path)?;
                Some(Arc::new(Config::read(&path)?))
            }
            Some(parent) if !folder.join(".git").exists() => self.nearest(parent)?,
            _ => None,
        };
        self.by_folder.insert(folder.to_owned(), nearest.clone());
        Ok(nearest)
    }
}

impl Config {
    /// An absolute path as this file's globs see it.
    pub fn relative<'p>(&self, path: &'p Path) -> &'p Path {
        path.strip_prefix(&self.folder).unwrap_or(path)
    }

    pub fn excludes(&self, path: &Path) -> bool {
        self.exclude.cover(self.relative(path))
    }

    /// The layers that hold for a chart or a manifest, the winning one last.
    pub fn layers_of(&self, path: &Path) -> Vec<&Layer> {
        let overrides =
            self.overrides.iter().filter(|entry| entry.paths.cover(self.relative(path)));
        std::iter::once(&self.layer).chain(overrides.map(|entry| &entry.layer)).collect()
    }

    /// A deployment whose values lie in `{chart}` is one of the charts that have those files.
    pub fn deployments_of(&self, chart: &Path) -> impl Iterator<Item = &Deployment> + Clone {
        self.deployments.iter().filter(move |deployment| {
            let values = deployment.layer.helm.values.iter();
            let mut own =
                values.filter_map(|path| path.strip_prefix(options::CHART_PLACEHOLDER).ok());
            deployment.paths.as_ref().is_none_or(|paths| paths.cover(self.relative(chart)))
                && own.all(|path| chart.join(path).exists())
        })
    }

    /// This file, and those that it names for a chart or a manifest, whether they exist or not.
    pub fn files_of(&self, path: &Path) -> Vec<PathBuf> {
        let deployments = self.deployments.iter().filter(|deployment| {
            let paths = deployment.paths.as_ref();
            !has_yaml_extension(path) && paths.is_none_or(|paths| paths.cover(self.relative(path)))
        });
        let layers = self.layers_of(path).into_iter().chain(deployments.map(|it| &it.layer));
        let own = self.source.iter().map(|source| normalize(source.path.as_ref()));
        own.chain(layers.flat_map(|layer| layer.files(Some(path)))).collect()
    }

    /// Each layer of the file, whatever paths it is for.
    pub fn layers(&self) -> impl Iterator<Item = &Layer> {
        let overrides = self.overrides.iter().map(|entry| &entry.layer);
        let deployments = self.deployments.iter().map(|entry| &entry.layer);
        std::iter::once(&self.layer).chain(overrides).chain(deployments)
    }
}
