//! A chart with its subcharts, ready to render any number of times.

use std::sync::{Arc, OnceLock};

use source::{FileSystem, SourceFile, Span};
use template::ast::Template;

use super::Dependency;
use super::files::{Files, misnamed};
use super::metadata::{Lock, Metadata};
use super::schema::Schema;
use super::values_file::ValuesFile;
use super::{HelmVersion, functions};

pub struct Chart {
    /// What it was read from.
    pub file_system: FileSystem,
    pub metadata: Metadata,
    pub lock: Option<Lock>,
    pub values: Option<ValuesFile>,
    pub schema: Option<Arc<Schema>>,
    pub templates: Vec<TemplateFile>,
    /// The files under a library's `templates/` that are no partials, which Helm skips.
    pub skipped_templates: Vec<TemplateFile>,
    /// Whether `templates/` is there, if only empty.
    pub has_templates_folder: bool,
    /// What `.Files` holds.
    pub files: Files,
    pub subcharts: Vec<Chart>,
    /// For each dependency, the subcharts whose name and version fit it.
    pub chosen: Vec<Vec<usize>>,
    /// Whether the user can edit it, as opposed to a third party's subchart.
    pub is_own: bool,
    /// Whether it came from an archive.
    pub is_packed: bool,
}

pub struct TemplateFile {
    /// Its path in the chart, such as `templates/service.yaml`.
    pub name: String,
    pub file: Arc<SourceFile>,
    /// The number of its first guard among those of the user's own templates.
    pub first_guard: Option<u32>,
    is_partial: bool,
    helm: HelmVersion,
    parsed: Arc<OnceLock<Template>>,
}

impl TemplateFile {
    pub(super) fn new(
        name: String,
        file: Arc<SourceFile>,
        helm: HelmVersion,
        files: &FileSystem,
    ) -> Self {
        let parsed = files.derive(&file, helm as usize, OnceLock::new);
        let is_partial = name.rsplit('/').next().is_some_and(|name| name.starts_with('_'));
        Self { name, file, first_guard: None, is_partial, helm, parsed }
    }

    pub(super) fn read_draft(&mut self) {
        if self.parsed().error.is_some() {
            let draft = template::parse_draft(&self.file.bytes, functions::library(self.helm));
            self.parsed = Arc::new(draft.into());
        }
    }

    pub fn parsed(&self) -> &Template {
        self.parsed.get_or_init(|| template::parse(&self.file.bytes, functions::library(self.helm)))
    }

    /// A partial is parsed for its definitions, and not run.
    pub fn is_partial(&self) -> bool {
        self.is_partial
    }

    pub fn is_notes(&self) -> bool {
        self.name.ends_with("NOTES.txt")
    }
}

impl Chart {
    /// The dependencies for which `charts/` has only versions that do not fit, with the first.
    pub fn outdated(&self) -> impl Iterator<Item = (&Dependency, &Self)> {
        let all = self.metadata.dependencies().iter().zip(&self.chosen);
        let unmet = all.filter(|(_, chosen)| chosen.is_empty()).map(|(dependency, _)| dependency);
        unmet.filter_map(|it| {
            Some((it, self.subcharts.iter().find(|own| own.metadata.name == it.name)?))
        })
    }

    /// This chart and all below it, parents first.
    pub fn all(&self) -> Vec<&Self> {
        std::iter::once(self).chain(self.subcharts.iter().flat_map(Self::all)).collect()
    }

    /// The templates of the user's own charts, in the order of their guards' numbers.
    pub fn own_templates(&self) -> impl Iterator<Item = &TemplateFile> {
        self.all().into_iter().filter(|chart| chart.is_own).flat_map(|chart| &chart.templates)
    }

    /// The files under `crds/`, which are installed as they are.
    pub fn crds(&self) -> impl Iterator<Item = &(String, Arc<SourceFile>)> {
        let is_manifest = |name: &str| {
            name.rsplit_once('.').is_some_and(|(_, end)| {
                ["yaml", "yml", "json"].iter().any(|known| end.eq_ignore_ascii_case(known))
            })
        };
        self.files.iter().filter(move |(name, _)| name.starts_with("crds/") && is_manifest(name))
    }

    /// The file that was meant as its values.yaml, and that Helm does not read.
    pub fn misnamed_values(&self) -> Option<&(String, Arc<SourceFile>)> {
        misnamed(&self.files, "values").filter(|_| self.values.is_none())
    }

    /// Whether the user can edit the text: it lies in no third party's subchart.
    pub fn owns(&self, span: &Span) -> bool {
        let holds = |chart: &Self| {
            let folder =
                chart.metadata.span.file.path.strip_suffix("Chart.yaml").unwrap_or_default();
            !chart.is_own && span.file.path.starts_with(folder)
        };
        !holds(self) && self.subcharts.iter().all(|subchart| subchart.owns(span))
    }
}
