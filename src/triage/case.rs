//! One fault with the fewest values that show it, and the means to try others.

use std::sync::Arc;

use helm::{KeyPath, Render};
use kube::Minors;
use rayon::prelude::*;
use serde_json::Value as Json;
use source::Span;

use super::reproduce::shrink;
use super::{Triage, own_fault, target_of};
use crate::diagnostic::{Finding, Severity};
use crate::evaluate::{
    Evaluation, FileId, Knob, Observation, Passes, Provenance, Question, Scenario,
};
use crate::explore::Inventor;
use crate::rules::{Claim, ObjectName};

/// From here on, a guess at the values that matter saves more renders than it costs.
const MANY_KNOBS: usize = 12;

pub struct Case<'c> {
    pub triage: &'c Triage<'c>,
    pub scenario: Scenario,
    /// The knobs without which the fault is gone. The others only keep Helm from stopping earlier.
    causes: Vec<Knob>,
    pub evaluation: Arc<Evaluation>,
    pub observation: Arc<Observation>,
    /// The one on which experiments are made.
    pub target: Minors,
}

/// A value that the fault needs.
#[derive(Clone, Copy)]
pub struct Cause<'c> {
    pub knob: &'c Knob,
    pub path: &'c KeyPath,
    pub value: &'c Json,
    pub provenance: Provenance,
}

impl<'c> Case<'c> {
    /// `None` if the fault is on no target.
    pub fn new(
        triage: &'c Triage<'c>,
        witness: &Scenario,
        observation: &Observation,
        shrinks: bool,
    ) -> Option<Self> {
        let (evaluator, finding) = (triage.explorer.evaluator, &observation.finding);
        let target = target_of(finding, evaluator.targets.minors)?;
        let passes = Passes::Only(observation.pass);
        let evaluate = |scenario: &Scenario| {
            evaluator.evaluate(Question { passes, ..Question::new(scenario, target) })
        };
        let whole = evaluate(witness);
        let mut is_enough = |smaller: &Scenario| {
            let shown = evaluate(smaller);
            let counts = |it: &Observation| {
                it.finding.severity >= finding.severity
                    && own_fault::faulty_value(smaller, it).is_none()
            };
            !shown.is_refused
                && shown.of(finding).any(|it| counts(it))
                && !shown.beyond(&whole).any(|it| it.claim.stops_helm())
        };
        let mut scenario = witness.clone();
        if shrinks {
            let guess = without_other_features(triage, witness, finding);
            scenario = guess.filter(&mut is_enough).unwrap_or(scenario);
            let before = scenario.len();
            scenario = shrink(scenario.clone(), &scenario.knobs(), &mut is_enough);
            // A value may have been needed only by one that went after it.
            if (2..before).contains(&scenario.len()) {
                scenario = shrink(scenario.clone(), &scenario.knobs(), &mut is_enough);
            }
        }
        let is_cause = |knob: &Knob| {
            let without = evaluate(&scenario.without(std::slice::from_ref(knob)));
            !without.is_refused && !without.shows(finding)
        };
        let causes = scenario.knobs().into_par_iter().take(MANY_KNOBS).filter(is_cause).collect();
        let evaluation = evaluator.evaluate(Question::new(&scenario, target));
        let observation = evaluation.of(finding).max_by_key(|it| it.finding.severity)?.clone();
        Some(Self { triage, scenario, causes, evaluation, observation, target })
    }

    pub fn finding(&self) -> &Finding {
        &self.observation.finding
    }

    /// Whether the user's own values show the fault, with nothing tried on top of them.
    pub fn is_deployment(&self) -> bool {
        self.triage.has_user_values() && self.scenario.is_empty()
    }

    /// Whether none of its values matters, and the given ones show the fault as gravely.
    pub fn repeats_given(&self) -> bool {
        let given = self.triage.explorer.given;
        !self.scenario.is_empty()
            && self.causes.is_empty()
            && !given.is_refused
            && given.of(self.finding()).any(|it| it.finding.severity >= self.finding().severity)
    }

    pub fn inventor(&self) -> &'c Inventor<'c> {
        self.triage.explorer.inventor
    }

    pub fn causes(&self) -> impl Iterator<Item = Cause<'_>> {
        self.values().filter(|value| self.causes.contains(value.knob))
    }

    /// An API without which the fault is gone.
    pub fn needed_api(&self) -> Option<&str> {
        self.causes.iter().find_map(|knob| match knob {
            Knob::Api(api) => Some(api.as_str()),
            _ => None,
        })
    }

    /// All values of the scenario.
    pub fn values(&self) -> impl Iterator<Item = Cause<'_>> {
        self.scenario.iter().filter_map(|(knob, value, provenance)| match knob {
            Knob::Value(path) => Some(Cause { knob, path, value, provenance }),
            _ => None,
        })
    }

    pub fn without(&self, cause: Cause) -> Scenario {
        self.scenario.without(std::slice::from_ref(cause.knob))
    }

    pub fn with(&self, path: &KeyPath, value: impl Into<Json>) -> Scenario {
        self.scenario.clone().with(Knob::Value(path.clone()), value)
    }

    pub fn evaluate(&self, scenario: &Scenario) -> Arc<Evaluation> {
        self.triage.explorer.evaluator.evaluate(Question::new(scenario, self.target))
    }

    /// Evaluates a scenario with the values that the chart then asks for.
    pub fn settle(&self, scenario: Scenario) -> (Scenario, Arc<Evaluation>) {
        self.triage.settled.of(self.triage.explorer, scenario, self.target)
    }

    pub fn inspect<T: Default>(&self, scenario: &Scenario, look: impl FnMut(&Render) -> T) -> T {
        self.triage.explorer.evaluator.inspect(Question::new(scenario, self.target), look)
    }

    /// Whether other values too render these lines.
    pub fn is_rendered(&self, lines: &[Span], other: &Evaluation) -> bool {
        let (own, chart) = (&self.evaluation, &self.triage.explorer.evaluator.renderer.chart);
        lines.iter().all(|line| {
            let file = FileId::of(&line.file);
            (!own.templates.contains(&file) || other.templates.contains(&file))
                && own.coverage.shares_line(&other.coverage, chart, line)
        })
    }

    /// Whether other values too render the object that has the fault, and its line.
    pub fn is_reached_by(&self, other: &Evaluation) -> bool {
        let has_object = self.finding().resource.as_ref().is_none_or(|resource| {
            let mut renamed = other.objects_beyond(&self.evaluation);
            other.has_object(resource) || renamed.any(|it| it.kind == resource.kind)
        });
        has_object && self.is_rendered(&self.observation.grounds.way, other)
    }

    /// One line of a helper may read many keys, and each has its own supplier.
    fn lacks_other_key(&self, other: &Observation) -> bool {
        let lacks = self.observation.claim.lack().filter(|it| it.is_key()).zip(other.claim.lack());
        lacks.is_some_and(|(own, its)| own.text != its.text)
    }

    /// Whether other values render the same line without the fault, or another in its place.
    /// What a made-up value holds itself does not count.
    pub fn is_mended_by(&self, scenario: &Scenario, other: &Evaluation) -> bool {
        let counts = |it: &Observation| own_fault::faulty_value(scenario, it).is_none();
        let is_in_its_place = |it: &Observation| {
            it.claim.stops_helm()
                || (it.finding.rule == self.finding().rule
                    && it.finding.severity >= self.finding().severity.max(Severity::Warning)
                    && it
                        .grounds
                        .way
                        .iter()
                        .any(|line| self.observation.grounds.way.contains(line)))
        };
        // Output that breaks in the same way is no better, whatever text stands there now.
        let breaks_alike = |it: &Observation| {
            it.claim == Claim::Layout && it.finding.message == self.finding().message
        };
        let is_left = |it: &Observation| {
            it.finding.severity >= self.finding().severity
                && (counts(it) || breaks_alike(it))
                && !self.lacks_other_key(it)
        };
        !other.is_refused
            && self.is_reached_by(other)
            && !other.of(self.finding()).any(|it| is_left(it))
            && !other
                .beyond(&self.evaluation)
                .any(|it| is_in_its_place(it) && (it.claim.stops_helm() || counts(it)))
    }
}

/// A large scenario without the features that the finding's object can do without.
fn without_other_features(
    triage: &Triage,
    scenario: &Scenario,
    finding: &Finding,
) -> Option<Scenario> {
    let resource = finding.resource.as_ref().filter(|_| scenario.len() > MANY_KNOBS)?;
    let object = ObjectName { kind: resource.kind.clone(), name: resource.name.clone() };
    let creator = triage.witnesses.creator_of(&object)?;
    let others =
        scenario.iter().filter(|(knob, value, _)| **value == true && creator.get(knob).is_none());
    Some(scenario.without(&others.map(|(knob, ..)| knob.clone()).collect::<Vec<_>>()))
}
