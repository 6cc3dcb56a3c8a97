//! From a finding back to the values that show it, and to what the rules saw before triage.

use helm::{Chart, Given, Install, SetKind};
use source::Span;

use super::Edits;
use crate::diagnostic::Finding;
use crate::evaluate::{Knob, Observation, Provenance, Scenario, Slip};
use crate::explore::TestedValues;
use crate::rules::{Claim, Remedy};

/// What a rule reported, under one scenario or from reading.
#[derive(Clone)]
pub struct Sighting {
    pub finding: Finding,
    /// `None` if it comes from reading.
    pub claim: Option<Claim>,
    pub slip: Option<Slip>,
    /// The lines that printed its text, from the innermost out.
    pub way: Vec<Span>,
    pub cause: Option<String>,
}

impl From<Finding> for Sighting {
    fn from(finding: Finding) -> Self {
        Self { finding, claim: None, slip: None, way: Vec::new(), cause: None }
    }
}

impl Sighting {
    pub fn of(Observation { finding, claim, grounds, cause, .. }: &Observation) -> Self {
        Self {
            finding: finding.clone(),
            claim: Some(claim.clone()),
            slip: grounds.slip,
            way: grounds.way.clone(),
            cause: cause.clone(),
        }
    }

    /// Whether the rules could not see all of its object.
    pub fn hides_others(&self) -> bool {
        self.claim.as_ref().is_some_and(Claim::stops_helm)
            || matches!(self.finding.remedy.as_deref(), Some(Remedy::ApiVersion(_)))
    }

    /// With the places that it would have without the edits.
    pub fn undo(mut self, edits: &Edits) -> Self {
        let Finding { span, labels, explains, .. } = &mut self.finding;
        let labels = labels.iter_mut().map(|label| &mut label.span);
        for span in labels.chain(explains).chain(&mut self.way).chain([span]) {
            *span = edits.undo(span);
        }
        self
    }

    /// Where an edit may be needed, the likeliest first.
    pub fn places(&self) -> Vec<&Span> {
        let labels = self.finding.labels.iter().map(|label| &label.span);
        let mut places = vec![&self.finding.span];
        for place in self.way.iter().chain(labels) {
            if !places.contains(&place) {
                places.push(place);
            }
        }
        places
    }
}

/// The sightings that make up a finding, in groups that each need an edit of their own.
pub fn parts_of<'s>(finding: &Finding, all: &[&'s Sighting]) -> Vec<Vec<&'s Sighting>> {
    let at = |span: &Span| -> Vec<&'s Sighting> {
        let is_there = |it: &&Sighting| {
            let seen = &it.finding;
            (seen.rule, &seen.span, &seen.topic) == (finding.rule, span, &finding.topic)
        };
        all.iter().copied().filter(is_there).collect()
    };
    let mut labels = finding.labels.iter().map(|label| at(&label.span));
    // One that a file of `ci/` shows is moved there.
    let own = Some(at(&finding.span)).filter(|it| !it.is_empty()).or_else(|| labels.next());
    let Some(own) = own.filter(|it| !it.is_empty()) else { return Vec::new() };
    let cause = own.iter().find_map(|it| it.cause.as_ref());
    let is_joined =
        |it: &Vec<&Sighting>| cause.is_some() && it.iter().any(|it| it.cause.as_ref() == cause);
    std::iter::once(own).chain(labels.filter(is_joined)).collect()
}

/// The scenario that a finding's flags stand for.
pub fn scenario_of(finding: &Finding, chart: &Chart, path: &std::path::Path) -> Option<Scenario> {
    let (mut scenario, mut sets) = (Scenario::default(), Vec::new());
    let mut flags = finding.reproduce.iter().flatten();
    while let Some(flag) = flags.next() {
        let mut argument = || flags.next().cloned();
        scenario = match flag.as_str() {
            "--is-upgrade" => scenario.with(Knob::Upgrade, true),
            "--api-versions" => scenario.with(Knob::Api(argument()?), true),
            "--name-template" => scenario.with(Knob::ReleaseName, argument()?),
            "--namespace" => scenario.with(Knob::Namespace, argument()?),
            "-f" => {
                let file = argument()?;
                TestedValues::all(chart, path).iter().find(|it| it.file.path == file)?.as_file()
            }
            _ => {
                let kinds = [SetKind::Json, SetKind::Typed, SetKind::String];
                sets.push((kinds.into_iter().find(|kind| kind.flag() == flag)?, argument()?));
                scenario
            }
        };
    }
    let given = Given::new(&Install { sets, ..Install::default() }, &mut Vec::new()).ok()?;
    for assignment in given.assignments {
        scenario.set(Knob::Value(assignment.path), assignment.value, Provenance::Offered);
    }
    Some(scenario)
}
