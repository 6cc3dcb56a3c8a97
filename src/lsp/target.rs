//! What to ask the command line about, for a file that is open.

use std::path::{Path, PathBuf};

use source::FileSystem;

use crate::cli::LintArguments;
use crate::config::{Configs, has_yaml_extension};
use crate::discover::{self, is_chart_part};
use crate::gitops::is_kustomization;
use crate::suppress::baseline;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Target {
    /// `chartlint CHART`
    Chart(PathBuf),
    /// `chartlint CHART -f FILE`, for values in a chart's folder that no configuration names.
    Values { chart: PathBuf, file: PathBuf },
    /// `chartlint FILE`, which finds out what uses the file.
    File(PathBuf),
}

impl Target {
    pub fn of(path: &Path, files: &FileSystem, arguments: &LintArguments) -> Option<Self> {
        if path.ends_with(crate::config::FILE_NAME) || path.ends_with(baseline::FILE_NAME) {
            return None;
        }
        let may_be_input = has_yaml_extension(path)
            || is_kustomization(path)
            || path.extension().is_some_and(|end| end == "gotmpl");
        let file = path.to_owned();
        let Some(chart) = discover::owner(path) else {
            return may_be_input.then_some(Self::File(file));
        };
        let is_configured = || {
            let config = Configs::new(arguments.config.as_deref())
                .and_then(|mut configs| configs.of(&chart));
            config.is_ok_and(|config| config.files_of(&chart).contains(&file))
        };
        Some(if !may_be_input || is_chart_part(&chart, path) {
            Self::Chart(chart)
        } else if holds_values(&chart, path, files) && !is_configured() {
            Self::Values { chart, file }
        } else {
            Self::File(file)
        })
    }

    /// The path that the command line is given.
    pub fn path(&self) -> &Path {
        match self {
            Self::Chart(path) | Self::Values { chart: path, .. } | Self::File(path) => path,
        }
    }

    pub fn arguments(&self, usual: &LintArguments) -> LintArguments {
        let mut arguments = LintArguments { paths: vec![self.path().to_owned()], ..usual.clone() };
        if let Self::Values { file, .. } = self {
            arguments.layer.helm.values.push(file.clone());
        }
        arguments
    }
}

/// Whether a file is no manifest, and its name or most of its top keys say that it is for the chart.
pub fn holds_values(chart: &Path, path: &Path, files: &FileSystem) -> bool {
    let parse = |path: &Path| yaml::parse_first(&files.text(path).ok()?.bytes).ok();
    let is_named_so =
        path.file_name().is_some_and(|name| name.to_string_lossy().contains("values"));
    let Some(own) = parse(path).filter(|it| it.root().entries().len() > 0) else {
        return is_named_so;
    };
    let (own, defaults) = (own.root(), parse(&chart.join("values.yaml")));
    let is_object = ["apiVersion", "kind"].iter().all(|key| own.get(key).is_set());
    let known = own
        .entries()
        .filter(|(name, _)| defaults.iter().any(|it| !it.root().get(name).is_absent()));
    !is_object && (is_named_so || 2 * known.count() > own.len())
}
