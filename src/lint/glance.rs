//! A first look at one file of a chart: its syntax, one render for the newest target, and the
//! rules on single objects. It takes a fraction of the time, and a whole run must follow it.

use template::Mode;

use super::groundwork;
use crate::diagnostic::Finding;
use crate::evaluate::{ChartEvaluator, Evaluation, Focus, Question, Scenario};
use crate::explore::{Explorer, Hints, Inventor};
use crate::triage::{Listed, Triage, Triaged, Witnesses};

/// What shows without a render, and what is left of what the render shows.
pub fn check(
    evaluator: ChartEvaluator,
    focus: &Focus,
    has_named_targets: bool,
) -> (Vec<Finding>, Triaged) {
    let evaluator = &evaluator.focused(focus);
    let (chart, read) = (&evaluator.renderer.chart, groundwork::check_files(evaluator.renderer));

    let (scenario, newest) = (Scenario::default(), evaluator.targets.minors.newest());
    let question = Question::new(&scenario, newest.into_iter().collect());
    let given = evaluator.evaluate_with(question, Mode::Tolerant, &mut |_| true);
    let observations: Vec<_> =
        given.observations.iter().filter(|it| focus.holds(&it.finding)).cloned().collect();
    if observations.is_empty() {
        return (read, Triaged::default());
    }
    let witnesses = &Witnesses::of_given(&Evaluation { observations, ..Evaluation::default() });
    let inventor = &Inventor { hints: Hints::new(chart, Vec::new()) };
    let explorer = Explorer::new(evaluator, inventor, &given);
    (read, Triage::new(explorer, witnesses, &Listed::default(), has_named_targets).run())
}
