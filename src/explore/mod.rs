//! Chooses the values to try next, so that every branch of a chart renders.
//!
//! Each guard of a render is solved for its other side (`solve`), a value is made up for that
//! (`invent`), and the scenario is mended until the chart takes it (`repair`).

mod attempt;
mod companions;
mod coverage;
mod hints;
mod invent;
mod leads;
mod pairs;
mod repair;
mod samples;
mod scenario;
mod search;
mod solve;

pub use companions::companions;
pub use coverage::Coverage;
use helm::{Chart, Instance, KeyPath, Render};
pub use repair::mistakes_root;
pub use samples::{is_invented_name, is_switch};
pub use scenario::{Knob, Scenario, Trust};
use value::Arena;

/// Renders and checks scenarios for the explorer.
pub trait Bench: Sync {
    type Findings: Send;

    /// `inspect` sees each render first, and says whether it is worth checking.
    fn run(
        &self,
        scenario: &Scenario,
        inspect: &mut dyn FnMut(&Render) -> bool,
    ) -> Trial<Self::Findings>;
}

#[derive(Default)]
pub struct Trial<F> {
    pub findings: F,
    /// The chart's `fail`, `required` or schema refused the values.
    pub is_refused: bool,
    /// A document did not parse that does with the given values.
    pub is_broken: bool,
    /// An action failed that does not with the given values.
    pub has_faults: bool,
    /// Invented values that do not fit their place, each with the type there if it is known.
    pub misfits: Vec<(KeyPath, Option<String>)>,
    /// The kind and name of each object.
    pub objects: Vec<(String, String)>,
    /// The steps and the output of its renders.
    pub work: usize,
}

/// Why a scenario was tried.
#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    /// It is the given values, with any that the chart insists on.
    Foundation,
    Lead,
    /// It mixes settings that no guard connects.
    Pair,
}

/// Takes each scenario's result, in an order that is the same on every run.
pub type Record<'r, F> = &'r mut dyn FnMut(&Scenario, &Trial<F>, Origin);

/// Gives the branches that rendered, and how many scenarios the budget left untried.
pub fn explore<B: Bench>(
    chart: &Chart,
    bench: &B,
    budget: usize,
    record: Record<B::Findings>,
) -> (Coverage, usize) {
    let inventor = invent::Inventor { hints: hints::Hints::new(chart) };
    let mut search = search::Search::new(bench, &inventor, record);
    let first = search.attempt_all(vec![Scenario::default()], true).remove(0);
    let foundation = first.scenario.clone();
    search.start(
        first,
        leads::general(Instance::whole(&Arena::new(), chart), &foundation, &inventor),
    );
    // Pairs get a share even when the leads alone could spend it all.
    search.run(budget - budget / 5);
    search.try_pairs(&foundation, budget);
    search.run(budget);
    let untried = search.untried();
    (search.coverage, untried)
}
