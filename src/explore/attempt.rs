//! Tries one scenario, and mends its values until the chart takes them.

use std::sync::Arc;

use helm::{KeyPath, RenderedFile};
use kube::Minors;
use rustc_hash::FxHashSet;
use template::Mode;

use super::awkward::TWO_LINES;
use super::invent::Inventor;
use super::leads::{Finder, Lead, has_no_leads};
use super::samples;
use super::shapes::other_shapes;
use crate::evaluate::{
    ChartEvaluator, Coverage, Evaluation, Knob, Observation, Passes, Provenance, Question,
    Scenario, is_invented_name,
};
use crate::rules::Claim;

const MAX_REPAIRS: usize = 8;
/// Findings are cut down to scenarios of about this size, so triage will ask for these.
const MAX_REMEMBERED_KNOBS: usize = 4;
/// A render costs one unit of the budget, and one more for each so many steps.
const STEPS_PER_UNIT: usize = 5000;

pub struct Attempt {
    /// As it was mended.
    pub scenario: Scenario,
    pub evaluation: Arc<Evaluation>,
    /// A document did not parse that does with the given values.
    pub is_broken: bool,
    /// An action failed that does not with the given values.
    pub has_faults: bool,
    /// The branches of all its forms, also those that the chart refused.
    pub reached: Coverage,
    pub leads: Vec<(u64, Vec<Lead>)>,
    pub cost: usize,
}

/// All that it takes to try values on a chart.
#[derive(Clone, Copy)]
pub struct Explorer<'e> {
    pub evaluator: &'e ChartEvaluator<'e>,
    pub inventor: &'e Inventor<'e>,
    /// What the given values show.
    pub given: &'e Evaluation,
    pub passes: Passes,
}

/// A guess whose shape does not fit its place, with the type there if it is known.
struct Misfit {
    path: KeyPath,
    api_type: Option<String>,
}

impl Attempt {
    fn misfits(&self) -> impl Iterator<Item = Misfit> {
        self.evaluation.observations.iter().filter_map(|it| misfit(it, &self.scenario))
    }
}

fn misfit(Observation { claim, grounds, .. }: &Observation, scenario: &Scenario) -> Option<Misfit> {
    if !matches!(claim, Claim::Type | Claim::Key | Claim::Layout) || grounds.slip.is_some() {
        return None;
    }
    grounds.marked.iter().find_map(|used| {
        let (path, _, provenance) = scenario.holder(&used.path)?;
        let of_list = grounds.list_type.as_ref().filter(|_| path.0.len() < used.path.0.len());
        let api_type = of_list.or(grounds.place_type.as_ref()).cloned();
        let is_valid = scenario.value_at(&used.path).is_some_and(|it| it == TWO_LINES);
        (provenance == Provenance::Guessed && !is_valid)
            .then(|| Misfit { path: path.clone(), api_type })
    })
}

impl<'e> Explorer<'e> {
    pub fn new(
        evaluator: &'e ChartEvaluator<'e>,
        inventor: &'e Inventor<'e>,
        given: &'e Evaluation,
    ) -> Self {
        Self { evaluator, inventor, given, passes: Passes::All }
    }

    /// `seen` has the guards that gave their leads already, and is `None` when none are wanted.
    pub fn attempt(&self, scenario: Scenario, seen: Option<&FxHashSet<u64>>) -> Attempt {
        let minors = self.evaluator.targets.minors;
        let mut first = self.settle(scenario, minors, seen);
        let Some(Misfit { path, api_type }) = first.misfits().next() else { return first };
        let knob = Knob::Value(path.clone());
        let tried = first.scenario.get(&knob).cloned().unwrap_or_default();
        let shapes = match api_type {
            Some(api_type) => samples::typed(&api_type, &path).into_iter().collect(),
            None if first.is_broken => other_shapes(&path, &tried),
            None => Vec::new(),
        };
        // The search goes on from a shape that fits, as nothing shows behind broken output.
        for shape in shapes.into_iter().filter(|shape| *shape != tried) {
            let mut reshaped = first.scenario.clone();
            reshaped.set(knob.clone(), shape, Provenance::Guessed);
            let mut other = self.settle(reshaped, minors, seen);
            first.cost += other.cost;
            // A bare word was no guess at a shape, so any that parses is better.
            let is_better =
                tried.as_str().is_some_and(is_invented_name) && first.is_broken && !other.is_broken;
            let fits = is_better
                || other.misfits().all(|misfit| {
                    misfit.path != path || (!other.is_broken && misfit.api_type.is_none())
                });
            if fits && !other.evaluation.is_refused && !other.has_faults {
                other.reached.absorb(&first.reached);
                return Attempt { cost: first.cost, ..other };
            }
        }
        first
    }

    /// Evaluates a scenario with the values that the chart then asks for.
    pub fn settle(
        &self,
        mut scenario: Scenario,
        minors: Minors,
        seen: Option<&FxHashSet<u64>>,
    ) -> Attempt {
        let (mut reached, mut cost, mut repairs) = (Coverage::default(), 0, 0);
        let may_reuse = |file: &RenderedFile| seen.is_none_or(|seen| has_no_leads(file, seen));
        loop {
            let (mut mended, mut leads) = (None, Vec::new());
            let question = Question { passes: self.passes, ..Question::new(&scenario, minors) };
            let known = self.evaluator.remembered(question).filter(|it| !it.is_split);
            let evaluation = self.evaluator.evaluate_cached(
                question,
                Mode::Curious,
                &may_reuse,
                &mut |render| {
                    mended =
                        self.inventor.repair(render, &scenario).filter(|_| repairs < MAX_REPAIRS);
                    if let (None, Some(seen)) = (&mended, seen) {
                        Finder { inventor: self.inventor, render, scenario: &scenario, seen }
                            .find(&mut leads);
                    }
                    mended.is_none() && known.is_none()
                },
            );
            reached.absorb(&evaluation.coverage);
            cost += 1 + evaluation.work / STEPS_PER_UNIT;
            let Some(next) = mended else {
                let evaluation = known.unwrap_or_else(|| Arc::new(evaluation));
                let is_tested = scenario.iter().all(|(.., it)| it == Provenance::Given);
                if is_tested || scenario.len() <= MAX_REMEMBERED_KNOBS {
                    self.evaluator.remember(question, &evaluation);
                }
                let is_broken = evaluation.broken > self.given.broken;
                let has_faults = evaluation.faults > self.given.faults;
                return Attempt {
                    scenario,
                    evaluation,
                    is_broken,
                    has_faults,
                    reached,
                    leads,
                    cost,
                };
            };
            (scenario, repairs) = (next, repairs + 1);
        }
    }
}
