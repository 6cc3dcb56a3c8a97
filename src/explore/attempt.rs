//! Tries one scenario, and mends its values until the chart takes them.

use rustc_hash::FxHashSet;

use super::coverage::Coverage;
use super::invent::Inventor;
use super::leads::{Finder, Lead};
use super::samples::is_invented_name;
use super::scenario::{Knob, Scenario, Trust};
use super::{Bench, Trial, samples};

const MAX_REPAIRS: usize = 8;
/// A render costs one unit of the budget, and one more for each so many steps.
const STEPS_PER_UNIT: usize = 5000;

pub struct Attempt<F> {
    /// As it was mended.
    pub scenario: Scenario,
    pub trial: Trial<F>,
    /// Of its last form alone.
    pub coverage: Coverage,
    /// Of all its forms, also those that the chart refused.
    pub reached: Coverage,
    pub leads: Vec<(u64, Vec<Lead>)>,
    pub cost: usize,
}

pub struct Attempter<'t, B> {
    pub bench: &'t B,
    pub inventor: &'t Inventor<'t>,
    /// `None` when no leads are wanted.
    pub seen: Option<&'t FxHashSet<u64>>,
}

impl<B: Bench> Attempter<'_, B> {
    pub fn attempt(&self, scenario: Scenario) -> Attempt<B::Findings> {
        let mut first = self.settle(scenario);
        let Some((path, api_type)) = first.trial.misfits.first().cloned() else { return first };
        let knob = Knob::Value(path.clone());
        let tried = first.scenario.get(&knob).cloned().unwrap_or_default();
        let shapes = match api_type {
            Some(api_type) => samples::typed(&api_type, &path)
                .filter(|typed| *typed != tried)
                .into_iter()
                .collect(),
            None if first.trial.is_broken => self.inventor.other_shapes(&path, &tried),
            None => Vec::new(),
        };
        // Broken output is the chart's fault only if no other shape avoids it.
        for shape in shapes {
            let mut reshaped = first.scenario.clone();
            reshaped.set(knob.clone(), shape, Trust::Guessed);
            let mut other = self.settle(reshaped);
            first.cost += other.cost;
            // A bare word was no guess at a shape, so any that parses is better.
            let is_better = tried.as_str().is_some_and(is_invented_name)
                && first.trial.is_broken
                && !other.trial.is_broken;
            let fits = is_better
                || other.trial.misfits.iter().all(|(misfit, api_type)| {
                    *misfit != path || (!other.trial.is_broken && api_type.is_none())
                });
            if fits && !other.trial.is_refused && !other.trial.has_faults {
                other.reached.absorb(&first.reached);
                return Attempt { cost: first.cost, ..other };
            }
        }
        first
    }

    fn settle(&self, mut scenario: Scenario) -> Attempt<B::Findings> {
        let (mut reached, mut cost, mut repairs) = (Coverage::default(), 0, 0);
        loop {
            let (mut mended, mut coverage, mut leads) = (None, Coverage::default(), Vec::new());
            let trial = self.bench.run(&scenario, &mut |render| {
                coverage.record(render);
                mended = self.inventor.repair(render, &scenario).filter(|_| repairs < MAX_REPAIRS);
                if let (None, Some(seen)) = (&mended, self.seen) {
                    Finder { inventor: self.inventor, render, scenario: &scenario, seen }
                        .find(&mut leads);
                }
                mended.is_none()
            });
            reached.absorb(&coverage);
            cost += 1 + trial.work / STEPS_PER_UNIT;
            match mended {
                Some(next) => (scenario, repairs) = (next, repairs + 1),
                None => return Attempt { scenario, trial, coverage, reached, leads, cost },
            }
        }
    }
}
