//! Checks a chart for whoever installs it: does each of their values do something, and which of
//! the chart's faults are theirs to mend? docs/your-values.md has the steps.

mod apis;
mod closed;
mod effects;
mod experiments;
mod flow;
mod leads;
mod leaves;
mod mentions;
mod pod_security;
mod subject;
mod switches;
mod texts;
mod third_party;
mod types;
mod unlisted;
mod words;

pub use apis::insisted_on;
use effects::Effects;
use experiments::{Experiments, Sight};
use helm::Render;
use leaves::Leaf;
use rustc_hash::FxHashSet;
use subject::Subject;
use texts::Output;
pub use third_party::{Installer, NOT_MINE};

use crate::diagnostic::{Finding, Severity};
use crate::evaluate::{ChartEvaluator, Scenario};
use crate::explore::Inventor;
use crate::reading::Reading;
use crate::rules::values::{ineffective_value, misread_value, unknown_value, unmatched_value};

/// The values that a user gives to a chart.
pub struct Values(Vec<Leaf>);

impl Values {
    pub fn of(reading: &Reading) -> Self {
        Self(leaves::all(reading))
    }

    /// Adds to what reading the templates found. `is_whole` says that the release gets no further
    /// values, which could open a switch.
    pub fn check(
        &self,
        reading: &Reading,
        evaluator: &ChartEvaluator,
        inventor: &Inventor,
        is_whole: bool,
        findings: &mut Vec<Finding>,
    ) {
        if self.0.is_empty() || reading.seen.is_partial {
            return;
        }
        let (subject, experiments) =
            (&Subject::new(reading, inventor, &self.0), &Experiments::new(evaluator));
        let look = |render: &Render| (Sight::of(render), Output::of(render));
        let Some((given, output)) = &experiments.look(&Scenario::default(), look) else { return };
        for leaf in subject.leaves {
            let usage = given.flow.usage(&leaf.path);
            let found = types::check_boolean(subject, experiments, given, leaf)
                .or_else(|| types::check_number(subject, given, leaf))
                .or_else(|| words::check(subject, leaf, usage?))
                .or_else(|| usage?.is_printed.then(|| texts::check(subject, leaf, output))?);
            findings.extend(found);
        }
        let misprints = given.flow.misprints();
        findings
            .extend(misprints.filter_map(|(path, at)| types::check_misprint(subject, path, at)));
        Effects { subject, experiments, given, is_whole }.check(findings);
    }
}

/// Whether a finding says that a value does nothing, which another release may disprove.
pub fn is_of_idle_value(finding: &Finding) -> bool {
    [&unknown_value::RULE, &ineffective_value::RULE].iter().any(|it| finding.rule == it.id())
}

pub fn is_of_given_value(finding: &Finding) -> bool {
    is_of_idle_value(finding)
        || [&misread_value::RULE, &unmatched_value::RULE].iter().any(|it| finding.rule == it.id())
}

/// Drops a doubt about a value on whose line there is an error, which says more.
pub fn drop_repeated(findings: &mut Vec<Finding>) {
    let line = |it: &Finding| (it.span.file.path.clone(), it.span.start().line);
    let is_doubt = |it: &Finding| is_of_given_value(it) && it.rule != unknown_value::RULE.id();
    if findings.iter().any(is_doubt) {
        let errors = findings.iter().filter(|it| it.severity == Severity::Error);
        let lines: FxHashSet<_> = errors.map(line).collect();
        findings.retain(|it| !is_doubt(it) || !lines.contains(&line(it)));
    }
}
