//! Puts a chart and its subcharts together from their files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;
use source::Severity;
use source::{FileSystem, SourceFile, Span, display_path, normalize};

use super::error::LoadError;
use super::files::{FileLoader, Files, misnamed, whole_file};
use super::metadata::{Dependency, Lock, Metadata};
use super::schema::Schema;
use super::tree::{Chart, TemplateFile};
use super::values_file::ValuesFile;
use super::{HelmVersion, Install, Shelf, repository};
use crate::{Problem, ProblemKind};

const MAX_SUBCHART_DEPTH: usize = 20;
const MAX_CHARTS: usize = 2000;
/// Of all templates together, and of all values files together.
const MAX_PARTS: usize = 2_000_000;

impl Chart {
    /// Parses on all threads the templates that every run needs.
    /// False if all templates are too much to hold.
    fn parse_ahead(&self) -> bool {
        let all = || self.all().into_iter().flat_map(|chart| &chart.templates);
        // A part takes two bytes at least.
        let may_be_too_much = all().map(|it| it.file.bytes.len()).sum::<usize>() > 2 * MAX_PARTS;
        let is_needed = |chart: &Self, template: &TemplateFile| {
            may_be_too_much || chart.is_own || template.is_partial()
        };
        let mut templates = Vec::new();
        for chart in self.all() {
            templates.extend(chart.templates.iter().filter(|it| is_needed(chart, it)));
        }
        let parts = AtomicUsize::new(0);
        let fits = |template: &TemplateFile| {
            let more = template.parsed().parts;
            parts.fetch_add(more, Ordering::Relaxed) + more <= MAX_PARTS
        };
        templates.into_par_iter().with_max_len(2).all(fits)
    }

    fn number_guards(&mut self, guards: &mut u32) {
        for template in self.templates.iter_mut().filter(|_| self.is_own) {
            template.first_guard = Some(*guards);
            *guards += template.parsed().guards.len() as u32;
        }
        self.subcharts.iter_mut().for_each(|subchart| subchart.number_guards(guards));
    }

    /// Takes the templates that do not parse as far as they can be made out, to find one's way in
    /// them. See [`template::parse_draft`].
    pub fn read_drafts(&mut self) {
        self.templates.iter_mut().for_each(TemplateFile::read_draft);
        self.subcharts.iter_mut().for_each(Self::read_drafts);
    }

    /// Sets `is_own` here and below.
    fn claim(&mut self, is_own: bool) {
        self.is_own = is_own;
        for subchart in &mut self.subcharts {
            let declared = self
                .metadata
                .dependencies()
                .iter()
                .find(|dependency| dependency.name == subchart.metadata.name);
            let is_local = declared.is_none_or(|dependency| !dependency.is_remote());
            // Nobody edits the archive that `helm dependency update` made of a folder.
            let is_copy = subchart.is_packed && !self.is_packed && declared.is_some();
            subchart.claim(is_own && is_local && !is_copy);
        }
    }
}

pub struct Loaded {
    /// `None` when it has no Chart.yaml that can be read.
    pub chart: Option<Chart>,
    pub problems: Vec<Problem>,
}

/// Loads a folder or an archive. `within` is the path that the user gave. An error means that
/// the path cannot be read at all.
pub fn load(
    files: &FileSystem,
    path: &Path,
    within: &Path,
    helm: HelmVersion,
) -> Result<Loaded, LoadError> {
    load_for(files, path, within, &Install { helm, ..Install::default() })
}

/// The same, with the dependencies on the install's shelf.
pub fn load_for(
    files: &FileSystem,
    path: &Path,
    within: &Path,
    install: &Install,
) -> Result<Loaded, LoadError> {
    let (reader, helm, shelf) =
        (FileLoader::new(files, within), install.helm, install.shelf.clone());
    let mut loader = Loader { reader, helm, shelf, folders: Vec::new(), charts: 0, values: 0 };
    let mut chart = loader.at(path, 0)?;
    chart.iter_mut().for_each(|chart| chart.claim(true));
    if let Some(chart) = chart.take_if(|chart| !chart.parse_ahead()) {
        let message = format!("the templates pass the limit of {MAX_PARTS} actions and operands");
        loader.reader.problems.push(Problem::metadata(chart.metadata.span, message));
    }
    chart.iter_mut().for_each(|chart| chart.number_guards(&mut 0));
    Ok(Loaded { chart, problems: loader.reader.problems })
}

fn no_definition(files: &Files, shown: String, depth: usize) -> Problem {
    if let Some((name, file)) = misnamed(files, "Chart") {
        let file = file.as_yaml();
        let span = Span::new(&file, 0..file.bytes.len()).first_line();
        return Problem::metadata(span, format!("Helm reads only Chart.yaml, and not `{name}`"))
            .with_help("rename the file to Chart.yaml");
    }
    Problem::metadata(whole_file(shown), "Helm finds no Chart.yaml here").with_help(match depth {
        0 => "check that `.helmignore` does not hide it",
        _ => "`charts/` may hold only charts, and names that start with `_` or `.`",
    })
}

struct Loader {
    reader: FileLoader,
    helm: HelmVersion,
    shelf: Shelf,
    /// The charts that are being loaded, so that none becomes its own dependency.
    folders: Vec<PathBuf>,
    charts: usize,
    values: usize,
}

impl Loader {
    fn at(&mut self, path: &Path, depth: usize) -> Result<Option<Chart>, LoadError> {
        let files = self.reader.read(path)?;
        if files.is_empty() && !path.is_dir() {
            return Ok(None);
        }
        self.folders.push(normalize(path));
        let chart = self.assemble(files, display_path(path), path.is_dir().then_some(path), depth);
        self.folders.pop();
        Ok(chart)
    }

    fn assemble(
        &mut self,
        files: Files,
        shown: String,
        folder: Option<&Path>,
        depth: usize,
    ) -> Option<Chart> {
        let (problems, helm) = (&mut self.reader.problems, self.helm);
        let file_system = self.reader.file_system.clone();
        self.charts += 1;
        if self.values > MAX_PARTS {
            return None;
        }
        if depth > MAX_SUBCHART_DEPTH || self.charts > MAX_CHARTS {
            problems.push(Problem::metadata(
                whole_file(shown),
                format!(
                    "subcharts pass the limit of {MAX_SUBCHART_DEPTH} levels or {MAX_CHARTS} charts"
                ),
            ));
            return None;
        }
        let find =
            |wanted: &str| files.iter().find(|(name, _)| name == wanted).map(|(_, file)| file);
        let Some(definition) = find("Chart.yaml") else {
            problems.push(no_definition(&files, shown, depth));
            return None;
        };
        let requirements = find("requirements.yaml").map(SourceFile::as_yaml);
        let metadata = Metadata::parse(&definition.as_yaml(), requirements.as_ref(), problems)?;
        if depth == 0 && self.helm == HelmVersion::V4 {
            problems.extend(metadata.api_version_problem());
        }
        let locks = ["Chart.lock", "requirements.lock"].into_iter().filter_map(find);
        let lock = locks.filter_map(|file| Lock::parse(&file.as_yaml(), problems)).last();
        let values = find("values.yaml").map(|file| {
            let (values, found) =
                Arc::unwrap_or_clone(file_system.derive(file, helm as usize, || {
                    let mut found = Vec::new();
                    (ValuesFile::parse(file, helm, &mut found), found)
                }));
            problems.extend(found);
            values
        });
        self.values += values.as_ref().map_or(0, ValuesFile::size);
        if self.values > MAX_PARTS {
            let message = format!("the values files pass the limit of {MAX_PARTS} keys and values");
            problems.push(Problem::metadata(metadata.span, message));
            return None;
        }
        let schema = find("values.schema.json")
            .map(|file| file_system.derive(file, helm as usize, || Schema::new(file, helm)));
        // To compile it takes longer than all the rest of loading, and only a render needs it.
        if let Some(schema) = schema.clone().filter(|_| depth == 0) {
            rayon::spawn(move || drop(schema.problem()));
        }
        let mut chart = Chart {
            file_system,
            metadata,
            lock,
            values,
            schema,
            templates: Vec::new(),
            skipped_templates: Vec::new(),
            has_templates_folder: files.iter().any(|(name, _)| name.starts_with("templates/"))
                || folder.is_some_and(|folder| folder.join("templates").is_dir()),
            files: Files::new(),
            subcharts: Vec::new(),
            chosen: Vec::new(),
            is_own: false,
            is_packed: !folder.is_some_and(Path::is_dir),
        };
        for (name, files) in self.sort_files(&mut chart, files) {
            let shown = if shown == "." {
                format!("charts/{name}")
            } else {
                format!("{shown}/charts/{name}")
            };
            let subchart = match &files[..] {
                [(inner, archive)] if inner.is_empty() && name.ends_with(".tgz") => {
                    Some(self.reader.unpack(archive))
                        .filter(|files| !files.is_empty())
                        .and_then(|files| self.assemble(files, shown, None, depth + 1))
                }
                _ => self.assemble(
                    files,
                    shown,
                    folder.map(|folder| folder.join("charts").join(&name)).as_deref(),
                    depth + 1,
                ),
            };
            chart.subcharts.extend(subchart);
        }
        self.add_absent_dependencies(&mut chart, folder, depth);
        for dependency in chart.metadata.dependencies() {
            chart.chosen.push(
                (0..chart.subcharts.len())
                    .filter(|&index| dependency.accepts(&chart.subcharts[index].metadata))
                    .collect(),
            );
        }
        Some(chart)
    }

    /// Gives the chart its templates and files, and returns the rest by entry of `charts/`.
    fn sort_files(&self, chart: &mut Chart, files: Files) -> BTreeMap<String, Files> {
        let mut subcharts: BTreeMap<String, Files> = BTreeMap::new();
        for (name, file) in files {
            match name.split_once('/').unwrap_or(("", &name)) {
                ("", "Chart.yaml" | "Chart.lock" | "values.yaml" | "values.schema.json") => {}
                ("", "requirements.yaml" | "requirements.lock")
                    if chart.metadata.api_version != "v1" => {}
                ("templates", _) => chart.templates.push(TemplateFile::new(
                    name,
                    file,
                    self.helm,
                    &chart.file_system,
                )),
                ("charts", inner) if !inner.ends_with(".prov") => {
                    let (entry, inner) = inner.split_once('/').unwrap_or((inner, ""));
                    if !entry.starts_with(['_', '.']) {
                        subcharts
                            .entry(entry.to_owned())
                            .or_default()
                            .push((inner.to_owned(), file));
                    }
                }
                _ => chart.files.push((name, file)),
            }
        }
        if chart.metadata.is_library() {
            chart.skipped_templates.extend(chart.templates.extract_if(.., |it| !it.is_partial()));
        }
        subcharts
    }

    /// The version that is locked comes before any other that fits.
    fn shelved(&self, dependency: &Dependency, lock: Option<&Lock>) -> Option<PathBuf> {
        let ranges = [dependency.locked_in(lock), &dependency.version];
        let found =
            ranges.into_iter().find_map(|range| self.shelf.find(&dependency.name, range))?;
        let is_wanted = dependency.is_remote() && !self.folders.contains(&normalize(&found.path));
        is_wanted.then(|| found.path.clone())
    }

    /// Looks in the checkout for what `helm dependency build` would have fetched.
    fn add_absent_dependencies(&mut self, chart: &mut Chart, folder: Option<&Path>, depth: usize) {
        let mut sought = Vec::new();
        for dependency in chart.metadata.dependencies() {
            if chart.subcharts.iter().any(|subchart| subchart.metadata.name == dependency.name)
                || sought.contains(&&dependency.name)
            {
                continue;
            }
            sought.push(&dependency.name);
            let path = folder.and_then(|folder| {
                repository::find(dependency, folder, &self.reader.within, &self.folders)
            });
            let path = path.or_else(|| self.shelved(dependency, chart.lock.as_ref()));
            if let Some(subchart) = path.and_then(|path| self.at(&path, depth + 1).ok().flatten()) {
                chart.subcharts.push(subchart);
                continue;
            }
            let message = format!(
                "dependency `{}` is not in `charts/`, so its helpers, values and objects are not checked",
                dependency.name
            );
            let mut problem = Problem::new(
                ProblemKind::MissingDependency,
                Severity::Warning,
                dependency.span.clone(),
                message,
            )
            .with_help("run `helm dependency build`");
            problem.limits_check = true;
            self.reader.problems.push(problem);
        }
    }
}
