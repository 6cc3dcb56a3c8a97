//! The APIs without which a chart refuses the given values.

use helm::{Render, blame};

use crate::explore::{Solver, Want, Wish};

/// Whoever asks for a ServiceMonitor installs into a cluster that serves it.
pub fn insisted_on(render: &Render) -> Vec<String> {
    let mut apis = Vec::new();
    for fault in render.faults.iter().filter(|fault| blame::is_refusal(fault)) {
        let around =
            std::iter::successors(fault.within, |&at| render.decisions[at as usize].within);
        let ways = around.map(|at| &render.decisions[at as usize]).flat_map(|decision| {
            Solver::ways(render, decision.value, &Want::truth(!decision.taken))
        });
        let mut asked = ways.filter_map(|way| match way[..] {
            [Wish::Api(name)] => Some(name),
            _ => None,
        });
        let is_custom =
            |name: &&str| !kube::api::is_built_in_group(name.split('/').next().unwrap_or(name));
        apis.extend(asked.find(is_custom).map(str::to_owned));
    }
    apis
}
