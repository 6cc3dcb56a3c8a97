//! `--upgrade-from`: whether `helm upgrade` gets from an older version of a chart to this one.

mod deployed;
mod past;
mod scenarios;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

pub use deployed::Deployed;
use go::versions::Version;
use helm::{Install, Metadata};
pub use past::{Past, Predecessor, export};
use rayon::prelude::*;
pub use scenarios::Explored;
use value::Arena;

use crate::diagnostic::{Finding, Identity, Severity};
use crate::evaluate::upgrade::{Step, UpgradeEvaluator};
use crate::evaluate::{ChartEvaluator, Knob, Question, Scenario};
use crate::failure::Failure;
use crate::reading::{self, Reading};
use crate::rules::Settings;
use crate::rules::upgrade::{removed_value, upgrade_refused};
use crate::triage::{Findings, shrink};

#[derive(Clone, Default)]
pub struct Options {
    pub past: Option<Arc<Past>>,
    /// For what is built or released.
    pub deployed: Option<Arc<Deployed>>,
    /// The highest level of a finding on the way to a new major version.
    pub major_level: Option<Severity>,
}

impl Options {
    /// `None` if no upgrade is asked about, or the chart is new.
    pub fn predecessor(
        &self,
        path: &Path,
        install: &Install,
    ) -> Result<Option<Predecessor>, Failure> {
        self.past.as_ref().map_or(Ok(None), |past| past.predecessor(path, install))
    }
}

pub struct Comparison<'c> {
    pub old: &'c Predecessor,
    pub new: &'c ChartEvaluator<'c>,
    pub install: &'c Install,
    pub settings: &'c Settings,
    pub major_level: Option<Severity>,
}

impl Comparison<'_> {
    pub fn run(&self, explored: &Explored) -> Vec<Finding> {
        let read = || {
            let (arena, parsed) = (Arena::new(), [(); 2].map(|()| reading::Parsed::default()));
            let old = reading::read(&arena, &parsed[0], &self.old.renderer);
            let new = reading::read(&arena, &parsed[1], self.new.renderer);
            (self.removed_values(&old, &new), explored.offered_by(&old))
        };
        let start = || {
            let evaluator =
                UpgradeEvaluator::new(&self.old.renderer, self.new, self.install, self.settings);
            let given = evaluator.evaluate(&Scenario::default());
            (evaluator, given)
        };
        let ((removed, mut scenarios), (evaluator, given)) = rayon::join(read, start);
        scenarios.splice(..0, Some(explored.foundation.clone()).filter(|it| !it.is_empty()));
        let steps: Vec<Step> = scenarios.par_iter().map(|it| evaluator.evaluate(it)).collect();
        let gap = self.gap(&given, &steps);

        let mut findings = Findings::default();
        findings.extend(explain(&evaluator, &given, scenarios.iter().zip(&steps)));
        findings.extend(given.findings.into_iter().chain(removed).chain(gap));
        let mut placed = Findings::default();
        placed.extend(findings.into_sorted().into_iter().map(|it| self.finish(it)));
        placed.into_sorted()
    }

    fn removed_values(&self, old: &Reading, new: &Reading) -> Vec<Finding> {
        let has_schema = self.new.renderer.chart.all().iter().any(|chart| chart.schema.is_some());
        let violations = |scenario: &Scenario| {
            let question = Question::new(scenario, self.new.targets.minors);
            self.new.inspect(question, |render| render.violations.len())
        };
        let usual = std::cell::LazyCell::new(|| violations(&Scenario::default()));
        removed_value::check(old, new, &|path, value| {
            has_schema && violations(&Scenario::default().with(Knob::Value(path), value)) > *usual
        })
    }

    /// Says so if the two could not be compared in full.
    fn gap(&self, given: &Step, explored: &[Step]) -> Option<Finding> {
        let (message, help) = if explored.iter().chain([given]).all(|it| it.installs_on.is_empty())
        {
            (
                "the old chart does not render with these values, so the upgrade is not checked",
                "give the values that it was installed with, and its dependencies",
            )
        } else if given.is_partial {
            (
                "the old chart lacks a dependency, so the upgrade of its objects is not checked",
                "compare with the packaged chart, which holds its dependencies",
            )
        } else {
            return None;
        };
        let span = self.new.renderer.chart.metadata.span.clone();
        let finding = Finding::new(upgrade_refused::RULE.id(), Severity::Note, span, message);
        Some(Finding { limits_check: true, ..finding.with_help(help) })
    }

    /// Puts a finding in the new chart, at the level that the step's size calls for.
    fn finish(&self, mut finding: Finding) -> Finding {
        let chart = &self.new.renderer.chart;
        // What is gone has no new line.
        if self.old.holds(&finding.span, chart) {
            let old = std::mem::replace(&mut finding.span, chart.metadata.span.clone());
            finding.topic = finding.message.clone();
            finding = finding.with_label(old, "as installed");
        }
        finding.labels.iter_mut().for_each(|label| label.span = self.old.shown(&label.span));
        if let Some(ignores) = finding.resource.as_mut().and_then(|it| it.ignores.as_mut()) {
            ignores.1 = self.old.shown(&ignores.1);
        }
        if let Some(level) = self.major_level
            && is_major(&self.old.renderer.chart.metadata, &chart.metadata)
        {
            finding.lower(level, "a new major version may break on purpose");
        }
        finding
    }
}

/// What only explored values show, each with the fewest of them.
fn explain<'s>(
    evaluator: &UpgradeEvaluator,
    given: &Step,
    explored: impl Iterator<Item = (&'s Scenario, &'s Step)>,
) -> Vec<Finding> {
    let find = |step: &Step, fault: &Finding| {
        let same = step.findings.iter().filter(|it| it.is_same_fault(fault));
        same.filter(|it| it.severity >= fault.severity).cloned().collect::<Vec<_>>()
    };
    let mut witnesses: BTreeMap<Identity, (&Scenario, &Finding)> = BTreeMap::new();
    for (scenario, step) in explored {
        let news = step.findings.iter().filter(|it| it.severity > Severity::Note);
        for finding in news.filter(|it| !given.findings.iter().any(|own| own.is_same_fault(it))) {
            witnesses.entry(finding.identity()).or_insert((scenario, finding));
        }
    }
    let shrunk = witnesses.into_par_iter().flat_map_iter(|(_, (scenario, fault))| {
        let mut shows = |smaller: &Scenario| !find(&evaluator.evaluate(smaller), fault).is_empty();
        let fewest = shrink(scenario.clone(), &scenario.knobs(), &mut shows);
        let found = find(&evaluator.evaluate(&fewest), fault).into_iter();
        found.map(move |finding| Finding { reproduce: Some(fewest.flags()), ..finding })
    });
    let found: Vec<Finding> = shrunk.collect();
    let is_echo = |it: &Finding| given.findings.iter().chain(&found).any(|first| echoes(it, first));
    found.iter().filter(|it| !is_echo(it)).cloned().collect()
}

/// Whether more values only move a finding on an object to another line.
fn echoes(finding: &Finding, first: &Finding) -> bool {
    let [flags, fewer] = [finding, first].map(|it| it.reproduce.as_deref().unwrap_or_default());
    finding.resource.is_some()
        && (finding.rule, &finding.topic, &finding.resource)
            == (first.rule, &first.topic, &first.resource)
        && finding.severity <= first.severity
        && fewer.len() < flags.len()
        && fewer.iter().all(|flag| flags.contains(flag))
}

/// Before 1.0, a new minor version is one too.
fn is_major(old: &Metadata, new: &Metadata) -> bool {
    let series = |metadata: &Metadata| {
        let version = Version::parse(&metadata.version).ok()?;
        Some((version.major, if version.major == 0 { version.minor } else { 0 }))
    };
    series(old).zip(series(new)).is_some_and(|(old, new)| new > old)
}
