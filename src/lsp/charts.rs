//! The charts that a file is a part of, or gives values to.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use helm::{Given, Install, Renderer};
use source::{FileSystem, SourceFile, real_path};

use super::target::{Target, holds_values};
use crate::cli::{self, LintArguments};
use crate::config::{Config, Configs, Loader, has_yaml_extension, in_chart};
use crate::discover::{self, Content, Subject};
use crate::gitops::{ChartSource, Release};
use crate::lint::Options;

/// A chart, with the options that the configuration has for it.
pub struct ChartUse {
    pub path: PathBuf,
    pub options: Options,
    config: Arc<Config>,
    /// The release through which the file reaches the chart.
    pub release: Option<Release>,
}

fn loader(files: &FileSystem, arguments: &LintArguments) -> Loader {
    let mut loader = Loader::over(files.clone());
    loader.shelf = helm::Shelf::in_folders(arguments.charts.iter().cloned());
    loader
}

impl ChartUse {
    /// A configuration with a mistake has its own finding, and is no reason to give no answer.
    pub fn new(path: &Path, files: &FileSystem, arguments: &LintArguments) -> Self {
        let config = Configs::new(arguments.config.as_deref())
            .and_then(|mut it| it.of(path))
            .unwrap_or_default();
        let options = loader(files, arguments).options(&config.layers_of(path), Some(path));
        let options =
            Options { files: files.clone(), ..options.map(|(it, _)| it).unwrap_or_default() };
        Self { path: path.to_owned(), options, config, release: None }
    }

    /// The chart that a file is a part of, or else those that it gives values to.
    pub fn near(file: &Path, files: &FileSystem, arguments: &LintArguments) -> Vec<Self> {
        match Target::of(file, files, arguments) {
            Some(Target::Chart(chart) | Target::Values { chart, .. }) => {
                vec![Self::new(&chart, files, arguments)]
            }
            Some(Target::File(_)) => Self::all(file, files, arguments),
            None => Vec::new(),
        }
    }

    /// Those that depend on the file's own chart too, and those that its releases deploy.
    pub fn all(file: &Path, files: &FileSystem, arguments: &LintArguments) -> Vec<Self> {
        let mut loader = loader(files, arguments);
        let found = Configs::new(arguments.config.as_deref()).and_then(|mut configs| {
            discover::discover(&[file.to_owned()], None, &mut configs, &mut loader)
        });
        let mut subjects = found.map(|found| found.subjects).unwrap_or_default();
        let mut charts: Vec<Self> = subjects
            .iter()
            .filter_map(Subject::chart)
            .map(|it| Self::new(it, files, arguments))
            .collect();
        cli::find_charts(&mut subjects, &arguments.charts);
        let releases = subjects.into_iter().flat_map(|subject| match subject.content {
            Content::Releases { releases, .. } => releases,
            _ => Vec::new(),
        });
        for release in releases {
            if let ChartSource::Own(path) | ChartSource::Fetched(path) = &release.chart {
                let chart = Self::new(path, files, arguments);
                charts.push(Self { release: Some(release), ..chart });
            }
        }
        charts
    }

    /// The chart with its configured values, as `files` have them.
    pub fn renderer(&self, files: &FileSystem) -> Option<Renderer> {
        let given = self.options.install.values_files.iter().map(|file| files.current(file));
        self.load(files, given.collect())
    }

    /// The chart with all values files that are known for it, and with its broken templates as far
    /// as they can be made out.
    pub fn whole(&self) -> Option<Renderer> {
        let mut renderer = self.load(&self.options.files, self.values_files())?;
        renderer.chart.read_drafts();
        Some(renderer)
    }

    fn load(&self, files: &FileSystem, values_files: Vec<Arc<SourceFile>>) -> Option<Renderer> {
        let install = Install { values_files, ..self.options.install.clone() };
        let chart = helm::load_for(files, &self.path, &self.path, &install).ok()?.chart?;
        Some(Renderer::new(chart, Given::new(&install, &mut Vec::new()).ok()?, install.helm))
    }

    fn values_files(&self) -> Vec<Arc<SourceFile>> {
        let files = &self.options.files;
        let list = |folder: PathBuf| {
            let saved = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
            let unsaved = files.unsaved_in(&folder).into_iter().filter(|it| it.iter().count() == 1);
            let all = saved.chain(unsaved.map(|name| folder.join(name)));
            all.filter(|it| has_yaml_extension(it) && !it.is_symlink() && files.is_file(it))
                .collect::<Vec<_>>()
        };
        let mut paths = list(self.path.clone());
        paths.retain(|it| {
            !discover::is_chart_part(&self.path, it) && holds_values(&self.path, it, files)
        });
        paths.extend(list(self.path.join("ci")));
        let deployed = self.config.deployments_of(&self.path).map(|deployment| &deployment.layer);
        let layers = self.config.layers_of(&self.path).into_iter().chain(deployed);
        paths.extend(
            layers.flat_map(|layer| &layer.helm.values).map(|path| in_chart(path, &self.path)),
        );
        paths.sort_by_cached_key(|path| real_path(path));
        paths.dedup_by_key(|path| real_path(path));
        let released = self.release.iter().flat_map(|it| &it.values).map(|it| Arc::clone(&it.file));
        paths.iter().filter_map(|path| files.text(path).ok()).chain(released).collect()
    }
}
