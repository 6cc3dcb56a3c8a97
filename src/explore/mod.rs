//! Chooses the values to try next, so that every branch of a chart renders.
//!
//! Each guard of a render is solved for its other side (`solve`), a value is made up for that
//! (`invent`), and the scenario is mended until the chart takes it (`repair`).

mod attempt;
mod awkward;
mod comments;
mod grid;
mod hints;
mod invent;
mod leads;
mod openings;
mod pairs;
mod pattern;
mod repair;
mod samples;
mod search;
mod shapes;
mod skipped;
mod solve;
mod tested;

use std::sync::Arc;

pub use attempt::Explorer;
pub use awkward::{LONG_NAME, TWO_LINES, has_long_name};
pub use hints::Hints;
pub use invent::{Inventor, is_collection, plain};
pub use samples::{is_suggested, last_name, prepare};
pub use shapes::other_guesses;
pub use solve::{Solver, Want, Wish};
pub use tested::TestedValues;

use crate::evaluate::{Coverage, Evaluation, Passes, Scenario};

/// Why a scenario was tried.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// It is the given values, with any that the chart insists on.
    Foundation,
    Lead,
    /// It mixes settings that no guard connects.
    Pair,
    /// It gives a release with all features a long name.
    LongName,
}

/// Takes each scenario's result, in an order that is the same on every run.
pub type Record<'r> = &'r mut dyn FnMut(&Scenario, &Arc<Evaluation>, Purpose);

/// Gives the branches that rendered, and how many scenarios the budget left untried.
pub fn explore<'e>(explorer: Explorer<'e>, budget: usize, record: Record<'e>) -> (Coverage, usize) {
    let mut search = search::Search::new(explorer, record);
    let first = search.attempt_all(vec![Scenario::default()], true).remove(0);
    let foundation = first.scenario.clone();
    search.start(first, leads::general(&foundation, &explorer.inventor.hints));
    // Pairs get a share even when the leads alone could spend it all.
    search.run(budget - budget / 5);
    // No other fault counts where unconnected features meet.
    search.explorer.passes = Passes::Fitting;
    search.try_pairs(&foundation, budget);
    search.explorer = explorer;
    search.run(budget);
    let untried = search.untried();
    (search.coverage, untried)
}
