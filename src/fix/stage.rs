//! An input as some set of files has it, on which scenarios are played.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use helm::{Chart, Given, HelmVersion, Install, Loaded, Render, Renderer};
use kube::Targets;
use source::{FileSystem, SourceFile, Span, real_path};
use template::{Mode, span_of, trace};

use super::script::Script;
use crate::diagnostic::Finding;
use crate::evaluate::{ChartEvaluator, Evaluation, Question, Scenario, manifests};
use crate::lint::{self, Input, Options, groundwork};
use crate::reading::Reading;

pub enum Subject {
    /// `own` has the files that are no third party's.
    Chart { path: PathBuf, within: PathBuf, own: Vec<Arc<SourceFile>> },
    /// Those that `are_built_on` are checked here without their kustomization.
    Manifests { files: Vec<Arc<SourceFile>>, are_built_on: bool },
}

pub struct Stage<'s> {
    pub subject: &'s Subject,
    options: Options,
    renderer: Option<Arc<Renderer>>,
    problems: Vec<Finding>,
}

/// What a template printed on one minor, or a manifest.
pub struct Printed<'p> {
    pub name: (u8, &'p str),
    pub text: &'p [u8],
    /// The source text that a range of it came from or passed.
    pub sources: &'p dyn Fn(Range<usize>) -> Vec<Span>,
}

impl<'s> Stage<'s> {
    /// `None` if the chart cannot be loaded.
    pub fn new(subject: &'s Subject, options: &Options, files: FileSystem) -> Option<Self> {
        let values_files = options.install.values_files.iter().map(|it| files.current(it));
        let install = Install { values_files: values_files.collect(), ..options.install.clone() };
        let options = Options { files, install, ..options.clone() };
        let Subject::Chart { path, within, .. } = subject else {
            return Some(Self { subject, options, renderer: None, problems: Vec::new() });
        };
        let helm = options.install.helm;
        let Loaded { chart, mut problems } =
            helm::load_for(&options.files, path, within, &options.install).ok()?;
        let given = Given::new(&options.install, &mut problems).ok()?;
        let renderer = Some(Arc::new(Renderer::new(chart?, given, helm)));
        let problems = problems.into_iter().map(Finding::from).collect();
        Some(Self { subject, options, renderer, problems })
    }

    /// The chart as the lint has loaded it.
    pub fn of(subject: &'s Subject, options: &Options, renderer: &Arc<Renderer>) -> Self {
        let renderer = Some(Arc::clone(renderer));
        Self { subject, options: options.clone(), renderer, problems: Vec::new() }
    }

    pub fn chart(&self) -> Option<&Chart> {
        self.renderer.as_ref().map(|renderer| &renderer.chart)
    }

    /// `None` for a file that is no template of the user's.
    pub fn script(&self, span: &Span) -> Option<Script<'_>> {
        self.chart()?.own_templates().find(|it| it.file.path == span.file.path).map(Script::of)
    }

    pub fn helm(&self) -> HelmVersion {
        self.options.install.helm
    }

    pub fn targets(&self) -> Targets {
        self.options.targets.clone().unwrap_or_default()
    }

    /// How many bytes of templates or manifests a scenario runs through.
    pub fn size(&self) -> usize {
        let templates = self.chart().into_iter().flat_map(Chart::all).flat_map(|it| &it.templates);
        templates.map(|it| &it.file).chain(self.manifests()).map(|file| file.bytes.len()).sum()
    }

    fn manifests(&self) -> &[Arc<SourceFile>] {
        if let Subject::Manifests { files, .. } = self.subject { files } else { &[] }
    }

    /// Whether a file is the user's own, and lies where they asked to look.
    pub fn may_edit(&self, span: &Span) -> bool {
        let is_it = |file: &Arc<SourceFile>| file.path == span.file.path;
        let path = Path::new(&span.file.path);
        let is_saved = source::is_path(&span.file.path) && self.options.files.is_file(path);
        let (Some(chart), Subject::Chart { path: top, within, own }) = (self.chart(), self.subject)
        else {
            return is_saved && self.manifests().iter().any(is_it);
        };
        let real = real_path(path);
        let is_foreign = |chart: &&Chart| {
            let definition = real_path(chart.metadata.span.file.path.as_ref());
            !chart.is_own && definition.parent().is_some_and(|folder| real.starts_with(folder))
        };
        let is_inside = [top, within].iter().any(|it| real.starts_with(real_path(it)));
        let is_own = is_inside && own.iter().any(is_it) && !chart.all().iter().any(is_foreign);
        is_saved && (is_own || self.options.install.values_files.iter().any(is_it))
    }

    /// What shows without a render.
    pub fn read(&self) -> Vec<Finding> {
        let Some(renderer) = &self.renderer else { return Vec::new() };
        let with_problems = |_: &Reading, read| [self.problems.clone(), read].concat();
        groundwork::read(renderer, &self.options.settings, with_problems)
    }

    /// All that a lint of the given values finds, also on the versions that are no targets.
    pub fn lint(&self) -> Option<Vec<Finding>> {
        let Subject::Chart { path, within, .. } = self.subject else { return None };
        let input = Input::Chart { path: path.clone(), within: within.clone() };
        lint::lint(&input, &self.options, &|| ()).ok().map(|outcome| outcome.findings)
    }

    /// Gives `play` a function that evaluates a scenario, and shows all that it prints.
    pub fn with_player<T>(&self, play: impl FnOnce(&Player) -> T) -> T {
        let (Options { install, settings, files, .. }, targets) = (&self.options, self.targets());
        let Some(renderer) = &self.renderer else {
            let current: Vec<_> =
                self.manifests().iter().map(|it| files.current(it).as_yaml()).collect();
            return play(&|_, look| {
                for file in &current {
                    let sources = &|range| vec![Span::new(file, range)];
                    look(Printed { name: (0, &file.path), text: &file.bytes, sources });
                }
                manifests::evaluate(&current, install.namespace(), targets.minors, settings)
            });
        };
        let evaluator = ChartEvaluator::new(renderer, install, settings, &targets, &|| ());
        play(&|scenario, look| {
            let question = Question::new(scenario, targets.minors);
            let mut inspect = |render: &Render| {
                show(render, evaluator.target_of(render).unwrap_or_default(), look);
                true
            };
            // Most proofs play only the given values, and would keep results for nothing.
            match scenario.is_empty() {
                true => evaluator.evaluate_with(question, Mode::Tolerant, &mut inspect),
                false => {
                    evaluator.evaluate_cached(question, Mode::Tolerant, &|_| true, &mut inspect)
                }
            }
        })
    }
}

pub type Player<'p> = dyn Fn(&Scenario, &mut dyn FnMut(Printed)) -> Evaluation + Sync + 'p;

fn show(render: &Render, minor: u8, look: &mut dyn FnMut(Printed)) {
    for file in render.files.iter().filter(|file| !file.template.is_notes()) {
        let Some(text) = file.text() else { continue };
        let sources = &|range| {
            let strands = render.output(file).map_or(Vec::new(), |it| trace(it, range)).into_iter();
            let places = strands.flat_map(|it| {
                it.source.span().into_iter().chain(it.way.into_iter().filter_map(span_of))
            });
            places.collect()
        };
        look(Printed { name: (minor, file.path), text, sources });
    }
}
