//! Lints a chart: reads it, evaluates the given values, explores others, and triages what shows.

use std::path::Path;
use std::sync::Arc;

use bstr::ByteSlice;
use helm::{Chart, Given, Install, Loaded, Renderer};
use kube::{Minors, Targets};
use source::SourceFile;
use template::Mode;

use super::groundwork::{self, Groundwork, Texts};
use super::{Options, Outcome, glance, newest, versions};
use crate::consumer::{self, Installer, Values};
use crate::diagnostic::{Finding, Severity};
use crate::evaluate::{ChartEvaluator, Evaluation, Focus, Question, Scenario};
use crate::explore::{self, Explorer, Hints, Inventor, TestedValues};
use crate::failure::Failure;
use crate::reading::Reading;
use crate::rules::Family;
use crate::triage::{self, Listed, Triage, Triaged, Witnesses};
use crate::upgrade::{Comparison, Explored, Predecessor};

pub fn lint(
    path: &Path,
    within: &Path,
    options: &Options,
    on_render: &(dyn Fn() + Sync),
) -> Result<Outcome, Failure> {
    options.install.check_release_name()?;
    if options.budget.is_some() {
        rayon::spawn(explore::prepare);
    }
    let (loaded, old) = rayon::join(
        || helm::load_for(&options.files, path, within, &options.install),
        || options.upgrade.predecessor(path, &options.install),
    );
    let (Loaded { chart, mut problems }, old) = (loaded?, old?);
    let given = Given::new(&options.install, &mut problems)?;
    let mut problems: Vec<Finding> = problems.into_iter().map(Finding::from).collect();
    let admitted = chart.as_ref().map_or(Minors::ALL, |chart| versions::admitted(&chart.metadata));
    let targets = options
        .targets
        .clone()
        .unwrap_or_else(|| newest(if admitted.is_empty() { Minors::ALL } else { admitted }));
    let mut outcome = Outcome { targets: targets.minors, ..Outcome::default() };
    let mut triaged = Triaged::default();
    if let Some(mut chart) = chart {
        if options.is_third_party {
            disown(&mut chart);
        }
        let renderer = Arc::new(Renderer::new(chart, given, options.install.helm));
        let run =
            Run { renderer: &renderer, path, options, targets: &targets, admitted, on_render, old };
        let read;
        (read, triaged) = run.check(&problems, &mut outcome);
        problems.extend(read);
        let kept = triaged.kept.iter_mut().filter(|_| !options.is_third_party);
        let findings = kept.map(|kept| &mut kept.finding).chain(&mut problems);
        findings.for_each(|finding| soften(&renderer, finding));
        outcome.files = own_files(&renderer);
        rayon::spawn(|| drop(renderer));
    } else {
        problems.iter_mut().for_each(|problem| problem.limits_check = true);
    }
    let problems = problems
        .into_iter()
        .map(|it| if it.k8s.is_empty() { it.on(targets.minors) } else { it })
        .collect();
    let mut findings = triage::group(triaged.kept, problems);
    consumer::drop_repeated(&mut findings);
    Ok(Outcome { findings, dismissed: triaged.dismissed, ..outcome })
}

struct Run<'r> {
    renderer: &'r Arc<Renderer>,
    path: &'r Path,
    options: &'r Options,
    targets: &'r Targets,
    /// The minors that `kubeVersion` admits.
    admitted: Minors,
    on_render: &'r (dyn Fn() + Sync),
    /// The chart to upgrade from.
    old: Option<Predecessor>,
}

impl Run<'_> {
    /// What shows without a render, and what is left of all that the renders show.
    fn check(&self, of_loading: &[Finding], outcome: &mut Outcome) -> (Vec<Finding>, Triaged) {
        let &Self { renderer, options, targets, on_render, .. } = self;
        if renderer.chart.metadata.is_library() {
            return (
                groundwork::read(renderer, &options.settings, |_, read| read),
                Triaged::default(),
            );
        }
        let install = self.install();
        let evaluator =
            ChartEvaluator::new(renderer, &install, &options.settings, targets, on_render)
                .until(&options.cancel);
        if let Some(file) = &options.focus {
            let focus = Focus::new(&renderer.chart, source::display_path(file));
            return glance::check(evaluator, &focus, options.targets.is_some());
        }
        let tested = options.budget.map(|_| TestedValues::all(&renderer.chart, self.path));
        let inventor = Inventor { hints: Hints::new(&renderer.chart, tested.unwrap_or_default()) };
        let mut explored = Explored::default();
        let render = || {
            let (given, texts) = self.evaluate_given(&evaluator);
            let witnesses =
                self.explore(Explorer::new(&evaluator, &inventor, &given), &mut explored, outcome);
            (given, texts, witnesses)
        };
        let check_values = |reading: &Reading, mut findings: Vec<Finding>| {
            let values = Values::of(reading);
            let is_whole = options.budget.is_none();
            let kept = options.keeps_groundwork.then(|| [of_loading, &findings].concat());
            values.check(reading, &evaluator, &inventor, is_whole, &mut findings);
            (findings, kept, Listed::of(reading), values)
        };
        let ((mut read, kept, listed, values), (given, texts, witnesses)) =
            rayon::join(|| groundwork::read(renderer, &options.settings, check_values), render);
        outcome.owned.clone_from(&given.owned);
        outcome.groundwork = kept.filter(|_| !options.is_third_party).map(|read| {
            let given = given.on(targets.minors).filter(|it| !it.is_split).map(|it| (it, texts));
            Arc::new(Groundwork { renderer: Arc::clone(renderer), read, given })
        });
        let explorer = Explorer::new(&evaluator, &inventor, &given);
        let is_asked = options.targets.is_some();
        let mut triaged = Triage::new(explorer, &witnesses, &listed, is_asked).run();
        let manifests = &options.settings.manifests;
        Installer { explorer, values: &values, manifests }.review(&mut triaged.kept);
        read.extend(versions::check(
            &renderer.chart.metadata,
            targets,
            is_asked,
            self.admitted,
            &given,
            outcome,
        ));
        if let Some(old) = &self.old {
            let (install, settings) = (&options.install, &options.settings);
            let major_level = options.upgrade.major_level;
            let comparison = Comparison { old, new: &evaluator, install, settings, major_level };
            read.extend(comparison.run(&explored));
        }
        (outcome.objects, outcome.pod_security) = (given.objects.len(), given.pod_security);
        outcome.renders = evaluator.renders();
        evaluator.discard();
        (read, triaged)
    }

    /// With the APIs that a third party's chart insists on.
    fn install(&self) -> Install {
        let &Self { renderer, options, targets, on_render, .. } = self;
        let mut install = options.install.clone();
        let asks = |chart: &&Chart| {
            chart.templates.iter().any(|it| it.file.bytes.contains_str("APIVersions"))
        };
        if options.is_third_party
            && !renderer.given.is_empty()
            && renderer.chart.all().iter().any(asks)
        {
            let evaluator = ChartEvaluator::new(
                renderer,
                &options.install,
                &options.settings,
                targets,
                on_render,
            );
            let given = Scenario::default();
            install.api_versions.extend(
                evaluator.inspect(Question::new(&given, targets.minors), consumer::insisted_on),
            );
        }
        install
    }

    /// On the targets, on all that `kubeVersion` admits, and on any other minor that renders alike.
    fn evaluate_given(&self, evaluator: &ChartEvaluator) -> (Arc<Evaluation>, Texts) {
        let has_range = !self.renderer.chart.metadata.kube_version.is_empty();
        let minors = self.targets.minors | if has_range { self.admitted } else { Minors::NONE };
        let scenario = Scenario::default();
        let question = Question { wider: Minors::ALL, ..Question::new(&scenario, minors) };
        let mut texts = Texts::new();
        let given = Arc::new(evaluator.evaluate_with(question, Mode::Tolerant, &mut |render| {
            if self.options.keeps_groundwork && texts.is_empty() {
                texts = groundwork::texts_of(render);
            }
            true
        }));
        evaluator.remember(question, &given);
        (given, texts)
    }

    fn explore(
        &self,
        explorer: Explorer,
        explored: &mut Explored,
        outcome: &mut Outcome,
    ) -> Witnesses {
        let mut witnesses = Witnesses::of_given(explorer.given);
        let mut coverage = explorer.given.coverage.clone();
        // Each further scenario would run into the same limit.
        if let Some(budget) = self.options.budget.filter(|_| !explorer.given.hit_limit) {
            let mut record = |scenario: &_, evaluation: &Arc<Evaluation>, purpose| {
                if self.old.is_some() {
                    explored.record(scenario, evaluation, purpose);
                }
                witnesses.record(scenario, evaluation, purpose)
            };
            (coverage, outcome.untried) = explore::explore(explorer, budget, &mut record);
        }
        (outcome.branches, outcome.unrendered) = coverage.report(&self.renderer.chart);
        if self.options.budget.is_none() {
            let reasons = outcome.unrendered.iter_mut().map(|(_, reason)| reason);
            reasons
                .filter(|it| it.is_none())
                .for_each(|it| *it = Some("exploring is off".to_owned()));
        }
        witnesses
    }
}

fn disown(chart: &mut Chart) {
    chart.is_own = false;
    chart.templates.iter_mut().for_each(|template| template.first_guard = None);
    chart.subcharts.iter_mut().for_each(disown);
}

/// What the user cannot mend, and what does not break the release, is only a note. A value that
/// is given by flag has no place, and stands at the chart.
fn soften(renderer: &Renderer, finding: &mut Finding) {
    let is_harmless =
        finding.severity == Severity::Warning && finding.rule.family != Family::Upgrade;
    let is_given = renderer.given.files.iter().any(|it| it.file.path == finding.span.file.path)
        || consumer::is_of_given_value(finding);
    if is_harmless && !is_given && !renderer.chart.owns(&finding.span) {
        finding.lower(Severity::Note, consumer::NOT_MINE);
    }
}

fn own_files(renderer: &Renderer) -> Vec<Arc<SourceFile>> {
    let mut files: Vec<_> = renderer.given.files.iter().map(|values| &values.file).collect();
    for chart in renderer.chart.all().into_iter().filter(|chart| chart.is_own) {
        files.push(&chart.metadata.span.file);
        files.extend(chart.metadata.dependencies().first().map(|dependency| &dependency.span.file));
        files.extend(chart.values.iter().map(|values| &values.file));
        files.extend(chart.templates.iter().map(|template| &template.file));
        files.extend(chart.crds().map(|(_, file)| file));
    }
    files.sort_by_key(|file| &file.path);
    files.dedup_by_key(|file| &file.path);
    files.into_iter().cloned().collect()
}
