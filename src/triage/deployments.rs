//! Each `ci/*-values.yaml` is a deployment that must work, as it is.

use rayon::prelude::*;

use super::reproduce::shrink;
use super::{Kept, Triage};
use crate::diagnostic::{Finding, Label, Severity};
use crate::evaluate::{Evaluation, Knob, Observation, Question, Scenario};
use crate::explore::TestedValues;
use crate::rules::{Claim, Refusal};

/// How many lines of the file are shown as the way to an error.
const MAX_LABELS: usize = 3;

/// The errors under each such file, but for those that are `known` as errors already.
pub fn check(triage: &Triage, known: &[Kept]) -> Vec<Kept> {
    let evaluator = triage.explorer.evaluator;
    let files = triage.explorer.inventor.hints.tested.par_iter();
    let files = files.filter(|it| it.is_deployment() && !triage.has_user_values());
    let errors = |file: &TestedValues| -> Vec<Kept> {
        let scenario = file.as_file();
        let evaluation = evaluator.evaluate(Question::new(&scenario, evaluator.targets.minors));
        let is_known = |finding: &Finding| {
            known.iter().any(|it| {
                it.finding.severity == Severity::Error && it.finding.is_same_fault(finding)
            })
        };
        let errors = evaluation
            .observations
            .iter()
            .filter(|it| counts(it, &evaluation) && !is_known(&it.finding));
        errors
            .map(|it| Kept {
                // What a chart misses in one file is added at once.
                cause: match it.claim {
                    Claim::Refusal(Refusal::AsksForValues) => Some(file.file.path.clone()),
                    _ => it.cause.clone(),
                },
                ..explain(triage, file, &scenario, it).into()
            })
            .collect()
    };
    files.flat_map_iter(errors).collect()
}

fn counts(observation: &Observation, evaluation: &Evaluation) -> bool {
    observation.finding.severity == Severity::Error
        && match observation.claim {
            // The cluster that the tests run in may well have what the chart looks for.
            Claim::Refusal(refusal) => refusal != Refusal::OfCluster,
            Claim::Choice => false,
            _ => !evaluation.is_refused,
        }
}

/// Points at the file's line where it holds the fault, and else labels the lines that lead there.
fn explain(
    triage: &Triage,
    file: &TestedValues,
    scenario: &Scenario,
    observation: &Observation,
) -> Finding {
    let (evaluator, grounds) = (triage.explorer.evaluator, &observation.grounds);
    let mut finding = observation.finding.clone();
    finding.reproduce = Some(vec!["-f".into(), file.file.path.clone()]);
    let own = grounds.marked.iter().find_map(|used| file.span_of(&used.path));
    match own {
        Some(span)
            if grounds.slip.is_none()
                && !matches!(observation.claim, Claim::Layout | Claim::Code) =>
        {
            let used = std::mem::replace(&mut finding.span, span);
            let message = if observation.claim.stops_helm() {
                "it is refused here"
            } else {
                "it is used here"
            };
            finding.labels.insert(0, Label { span: used, message: message.into() });
            return finding;
        }
        _ => {}
    }
    let shows = |smaller: &Scenario| {
        evaluator.evaluate(Question::new(smaller, finding.k8s)).shows(&observation.finding)
    };
    let needed = match shows(&Scenario::default()) {
        true => Scenario::default(),
        false => shrink(scenario.clone(), &scenario.knobs(), &mut |it| shows(it)),
    };
    let lines = needed.iter().filter_map(|(knob, ..)| {
        if let Knob::Value(path) = knob { file.span_of(path) } else { None }
    });
    let lines: Vec<_> = lines.take(MAX_LABELS).collect();
    if lines.is_empty() {
        let start = source::Span::new(&file.file, 0..file.file.bytes.len()).first_line();
        return finding.with_label(start, "the chart is tested with these values");
    }
    lines
        .into_iter()
        .fold(finding, |finding, line| finding.with_label(line, "the chart is tested with this"))
}
