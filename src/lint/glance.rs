//! A first look at one file of a chart: its syntax, one render for the newest target, and the
//! rules on single objects. It takes a fraction of the time, and a whole run must follow it.

use template::Mode;

use crate::diagnostic::Finding;
use crate::evaluate::{ChartEvaluator, Evaluation, Focus, Question, Scenario, check_values};
use crate::explore::{Explorer, Hints, Inventor};
use crate::rules::templates::template_syntax;
use crate::triage::{Listed, Triage, Triaged, Witnesses};

/// What shows without a render, and what is left of what the render shows.
pub fn check(
    evaluator: ChartEvaluator,
    focus: &Focus,
    has_named_targets: bool,
) -> (Vec<Finding>, Triaged) {
    let evaluator = &evaluator.focused(focus);
    let (chart, given) = (&evaluator.renderer.chart, &evaluator.renderer.given);
    let mut read: Vec<Finding> = chart.own_templates().filter_map(template_syntax::check).collect();
    let values = chart
        .all()
        .into_iter()
        .filter(|it| it.is_own)
        .flat_map(|it| &it.values)
        .chain(&given.files);
    read.extend(values.flat_map(check_values));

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
    let explorer = Explorer { evaluator, inventor, given: &given };
    (read, Triage::new(explorer, witnesses, &Listed::default(), has_named_targets).run())
}
