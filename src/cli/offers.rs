//! Gives the findings of a report their fixes.

use std::cell::RefCell;
use std::sync::Arc;

use rayon::prelude::*;

use super::arguments::LintArguments;
use super::earlier::Earlier;
use super::jobs::Job;
use super::workers;
use crate::diagnostic::Finding;
use crate::failure::Failure;
use crate::fix::{Effort, Fixer, may_have_fix};
use crate::lint::{Options, Outcome};
use crate::report::Report;
use crate::suppress::Suppressions;

/// How a run looks for fixes.
#[derive(Clone)]
pub struct Fixing {
    effort: Effort,
    pub earlier: Option<Arc<Earlier>>,
}

impl Fixing {
    pub fn of(arguments: &LintArguments) -> Self {
        let has_rounds = arguments.fix || arguments.diff;
        let effort =
            if has_rounds || arguments.unsafe_fixes { Effort::Full } else { Effort::Bounded };
        Self { effort, earlier: has_rounds.then(Arc::default) }
    }
}

pub struct Offers<'j> {
    /// One for each input of the report.
    fixers: Vec<Option<(&'j Job<'j>, Fixer)>>,
    effort: Effort,
}

impl<'j> Offers<'j> {
    pub fn prepare(
        fixing: &Fixing,
        jobs: &'j [Job<'j>],
        results: &[Result<Outcome, Failure>],
    ) -> Self {
        let done = jobs.iter().zip(results).filter_map(|(job, it)| Some((job, it.as_ref().ok()?)));
        let fixer = |(job, outcome): (&'j Job<'j>, &Outcome)| {
            let is_needed = outcome.findings.iter().any(may_have_fix);
            is_needed.then(|| {
                let files = job.options.files.remembered();
                (job, Fixer::new(&job.input(), &Options { files, ..job.options.clone() }, outcome))
            })
        };
        Self { fixers: done.map(fixer).collect(), effort: fixing.effort }
    }

    /// What is suppressed, in the baseline or not selected has left the report by now.
    pub fn make(self, report: &mut Report) {
        let Self { fixers, effort } = self;
        let mut by_input: Vec<Vec<_>> = fixers.iter().map(|_| Vec::new()).collect();
        for entry in &mut report.entries {
            by_input[entry.sightings[0].input].push(entry);
        }
        let work = fixers.into_par_iter().zip(by_input).with_max_len(1);
        let results = work.filter_map(|(offer, entries)| {
            let (job, fixer) = offer?;
            Some(workers::contain(&format!("the fixes for `{}`", job.subject.name), || {
                let suppressions = RefCell::new(Suppressions::default());
                let is_wanted = |finding: &Finding| {
                    job.selection.is_on(finding.rule.name)
                        && !suppressions.borrow_mut().accept(finding, &job.subject.config)
                };
                let findings: Vec<&Finding> = entries.iter().map(|entry| &entry.finding).collect();
                let answers = fixer.answer(&findings, effort, &is_wanted);
                entries.into_iter().zip(answers.fixes).for_each(|(entry, fix)| entry.fix = fix);
                Ok(answers.is_cut_short)
            }))
        });
        for result in results.collect::<Vec<_>>() {
            match result {
                Ok(is_cut_short) => report.has_untried_fixes |= is_cut_short,
                Err(failure) => report.failures.push(failure),
            }
        }
    }
}
