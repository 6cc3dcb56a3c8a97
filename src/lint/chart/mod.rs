//! Lints a chart: scenarios, times targets, times rules.

mod cases;
mod checker;
mod crds;
mod excuses;
mod exploration;
mod rendered;
mod reproduce;
mod sense;
mod stoppers;
mod verdict;
mod versions;

use std::path::Path;
use std::sync::Arc;

use helm::{Chart, Given, Loaded, Renderer, blame};
use kube::{Minors, Targets};
use source::SourceFile;

use self::checker::Checker;
use super::findings::Findings;
use super::{Options, Outcome, documents, newest};
use crate::diagnostic::{Finding, Severity};
use crate::explore::{Coverage, Scenario};
use crate::rules;

pub fn lint(
    path: &Path,
    within: &Path,
    options: &Options,
    on_render: &(dyn Fn() + Sync),
) -> Result<Outcome, String> {
    options.install.check_release_name()?;
    let Loaded { chart, mut problems } = helm::load(path, within, options.install.helm)?;
    let given = Given::new(&options.install, &mut problems)?;
    let mut problems: Vec<Finding> = problems.into_iter().map(Finding::from).collect();
    let admitted = chart.as_ref().map_or(Minors::ALL, |chart| versions::admitted(&chart.metadata));
    let targets = options
        .targets
        .clone()
        .unwrap_or_else(|| newest(if admitted.is_empty() { Minors::ALL } else { admitted }));
    let mut findings = Findings::default();
    let mut outcome = Outcome { targets: targets.minors, ..Outcome::default() };
    if let Some(chart) = chart {
        let renderer = Renderer::new(chart, given, options.install.helm);
        let (read, rendered) = rayon::join(
            || read(&renderer),
            || render(&renderer, options, &targets, admitted, on_render, &mut outcome),
        );
        findings.extend(rendered.into_iter().map(|finding| soften(&renderer.chart, finding)));
        problems.extend(read);
        problems = problems.into_iter().map(|finding| soften(&renderer.chart, finding)).collect();
        outcome.files = own_files(&renderer);
        rayon::spawn(|| drop(renderer));
    } else {
        problems.iter_mut().for_each(|problem| problem.limits_check = true);
    }
    problems.into_iter().for_each(|finding| findings.add_unless_known(finding.on(targets.minors)));
    Ok(Outcome { findings: findings.into_sorted(), ..outcome })
}

/// What shows without a render.
fn read(renderer: &Renderer) -> Vec<Finding> {
    let mut findings: Vec<Finding> =
        renderer.chart.own_templates().filter_map(blame::syntax_error).map(Finding::from).collect();
    let own = renderer.chart.all().into_iter().filter(|chart| chart.is_own);
    for values in own.filter_map(|chart| chart.values.as_ref()).chain(&renderer.given.files) {
        findings.extend(documents::check_values(values));
    }
    findings.extend(rules::check_chart(renderer));
    findings
}

fn render(
    renderer: &Renderer,
    options: &Options,
    targets: &Targets,
    admitted: Minors,
    on_render: &(dyn Fn() + Sync),
    outcome: &mut Outcome,
) -> Vec<Finding> {
    if renderer.chart.metadata.is_library() {
        return Vec::new();
    }
    let checker = Checker::new(renderer, options, targets, on_render);
    let has_range = !renderer.chart.metadata.kube_version.is_empty();
    let mut coverage = Coverage::default();
    let base = checker.check_base(if has_range { admitted } else { Minors::NONE }, &mut |render| {
        coverage.record(render);
        true
    });
    let mut findings = versions::check(&renderer.chart.metadata, targets, admitted, &base, outcome);
    outcome.objects = base.objects.len();
    // Each further scenario would run into the same limit.
    if let Some(budget) = options.budget.filter(|_| !base.hit_limit) {
        let explored;
        (explored, coverage, outcome.untried) = exploration::explore(&checker, &base, budget);
        findings.extend(explored);
    } else {
        let given = base.suspects.into_iter().map(|suspect| suspect.finding).collect();
        findings.extend(reproduce::finish(
            &checker,
            &Scenario::default(),
            given,
            base.depends_on_apis,
        ));
    }
    (outcome.branches, outcome.unrendered) = coverage.report(&renderer.chart);
    if options.budget.is_none() {
        let reasons = outcome.unrendered.iter_mut().map(|(_, reason)| reason);
        reasons.filter(|it| it.is_none()).for_each(|it| *it = Some("exploring is off".to_owned()));
    }
    outcome.renders = checker.renders();
    findings
}

/// What the user cannot mend, and what does not break the release, is only a note.
fn soften(chart: &Chart, finding: Finding) -> Finding {
    let is_theirs = finding.severity == Severity::Warning && !chart.owns(&finding.span);
    if is_theirs { Finding { severity: Severity::Note, ..finding } } else { finding }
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
