//! Decides which findings count: is it the chart's fault, or the guess's?
//!
//! Rules report what they see. Here each fault is cut down to the fewest values that show it, and
//! then rendered again under other values that a user might give. docs/exploring.md has the steps.

mod absence;
mod alternatives;
mod blanks;
mod case;
mod choices;
mod companions;
mod content;
mod deployments;
mod findings;
mod group;
mod guesses;
mod lacks;
mod loops;
mod old_clusters;
mod own_fault;
mod printing;
mod reproduce;
mod settled;
mod witnesses;

use std::sync::Arc;

pub use blanks::Listed;
use case::Case;
pub use findings::Findings;
pub use group::group;
use kube::Minors;
use rayon::prelude::*;
pub use reproduce::shrink;
use settled::Settled;
use source::Span;
use witnesses::Witness;
pub use witnesses::Witnesses;

use crate::diagnostic::{Finding, Severity};
use crate::evaluate::{Observation, Question, Scenario};
use crate::explore::{Explorer, LONG_NAME, has_long_name};
use crate::rules::api::duplicate_resource;
use crate::rules::{Claim, Refusal};

/// How many faults have their values cut down.
const MAX_SHRUNK: usize = 200;
/// The one cause of all actions that fail for want of a values.yaml.
const NO_DEFAULTS: &str = "no defaults";

/// Why a finding does not count as its rule reported it.
#[derive(Clone)]
enum Ruling {
    Drop(String),
    Lower(Severity, String),
}

impl Ruling {
    fn note(reason: impl Into<String>) -> Self {
        Self::Lower(Severity::Note, reason.into())
    }
}

/// The steps, in order. The first that has a ruling decides.
const STEPS: &[fn(&Case) -> Option<Ruling>] = &[
    own_fault::holds_the_fault,
    companions::contradicts_itself,
    old_clusters::is_for_old_clusters,
    choices::fails_in_library,
    guesses::replaces_default,
    printing::weigh,
    guesses::guess_otherwise,
    loops::try_maps,
    blanks::fill_in,
    lacks::find_supplier,
    companions::add_companion,
    alternatives::take_one,
    companions::declines_object,
    choices::is_left_to_platform,
    choices::renames_subchart,
    choices::extends_list,
    choices::picks_kind,
    choices::describes_object,
    content::is_untraced,
    content::has_like_items,
    content::meets_example,
    choices::needs_unlisted_key,
    choices::needs_long_name,
    choices::needs_default_name,
];

/// A finding that stands, at the level that triage gave it.
pub struct Kept {
    pub finding: Finding,
    /// What one edit would mend.
    pub cause: Option<String>,
    /// The actions in its text that print a key which no values have.
    pub holes: Vec<Span>,
}

impl From<Finding> for Kept {
    fn from(finding: Finding) -> Self {
        Self { finding, cause: None, holes: Vec::new() }
    }
}

#[derive(Default)]
pub struct Triaged {
    pub kept: Vec<Kept>,
    pub dismissed: Vec<Finding>,
}

impl Triaged {
    fn level(&self) -> Option<Severity> {
        self.kept.iter().map(|kept| kept.finding.severity).max()
    }

    fn absorb(mut self, other: Self) -> Self {
        self.kept.extend(other.kept);
        self.dismissed.extend(other.dismissed);
        self
    }
}

pub struct Triage<'t> {
    explorer: Explorer<'t>,
    witnesses: &'t Witnesses,
    listed: &'t Listed,
    /// The user named the Kubernetes versions.
    has_named_targets: bool,
    settled: Settled,
}

impl<'t> Triage<'t> {
    pub fn new(
        explorer: Explorer<'t>,
        witnesses: &'t Witnesses,
        listed: &'t Listed,
        has_named_targets: bool,
    ) -> Self {
        Self { explorer, witnesses, listed, has_named_targets, settled: Settled::default() }
    }

    pub fn run(&self) -> Triaged {
        let faults: Vec<&[Witness]> = self.witnesses.by_fault().collect();
        let mut is_shrunk = (0..MAX_SHRUNK).map(|_| true);
        let needs_it = |all: &[Witness]| all[0].ruling.is_none() && !all[0].scenario.is_empty();
        let faults: Vec<_> = faults
            .into_iter()
            .map(|all| (all, needs_it(all) && is_shrunk.next().is_some()))
            .collect();
        let judged =
            faults.into_par_iter().with_max_len(1).map(|(all, shrinks)| self.best_of(all, shrinks));
        let mut triaged = judged.reduce(Triaged::default, Triaged::absorb);
        let more = deployments::check(self, &triaged.kept);
        triaged.kept.extend(more);
        triaged
    }

    /// Whether the user gave values. Then a blank or a refusal is theirs to mend.
    fn has_user_values(&self) -> bool {
        !self.explorer.evaluator.renderer.given.is_empty()
    }

    /// Whether it rests on a blank of a chart that has no defaults, and is given no values.
    fn wants_values(&self, observation: &Observation) -> bool {
        self.explorer.inventor.hints.has_no_defaults()
            && !self.has_user_values()
            && observation.grounds.marked.iter().any(|it| !it.is_written)
    }

    /// A fault counts as much as the scenario that makes the best case for it.
    fn best_of(&self, witnesses: &[Witness], shrinks: bool) -> Triaged {
        let mut best = Triaged::default();
        for witness in witnesses {
            let reported = self.witnesses.raised(&witness.observation).severity;
            if best.level() >= Some(reported) && !witness.scenario.is_empty() {
                continue;
            }
            // With the values that the chart insists on, Helm shows it too.
            let is_superseded = witness.scenario.is_empty()
                && self.explorer.given.is_refused
                && reported > Severity::Note
                && self.witnesses.is_in_foundation(&witness.observation.finding);
            if is_superseded {
                continue;
            }
            let triaged = self.judge(witness, shrinks);
            let is_simpler = witness.scenario.is_empty() && triaged.level() == best.level();
            if triaged.level() > best.level()
                || is_simpler
                || (best.kept.is_empty() && best.dismissed.is_empty())
            {
                best = triaged;
            }
        }
        best
    }

    fn judge(&self, witness: &Witness, shrinks: bool) -> Triaged {
        let Witness { scenario, observation, evaluation, ruling } = witness;
        let (evaluator, given) = (self.explorer.evaluator, self.explorer.given);
        if let Some(Ruling::Drop(reason)) = ruling {
            let finding =
                Finding { reproduce: Some(scenario.flags()), ..observation.finding.clone() };
            return Triaged {
                dismissed: vec![Finding { reason: Some(reason.clone()), ..finding }],
                ..Triaged::default()
            };
        }
        if let Some(evaluation) = evaluation {
            evaluator.remember(Question::new(scenario, evaluator.targets.minors), evaluation);
        }
        let is_decided = scenario.is_empty() && !self.is_open(observation);
        let case = (!is_decided).then(|| Case::new(self, scenario, observation, shrinks)).flatten();
        let Some(case) = case else {
            let all = given.of(&observation.finding).filter(|_| scenario.is_empty());
            let ruling = self.on_given_values(observation);
            return self.conclude(scenario, all, ruling, given.depends_on_apis);
        };
        if case.repeats_given() {
            return Triaged::default();
        }
        let ruling = STEPS.iter().find_map(|step| step(&case));
        if case.scenario.is_empty() && given.shows(&observation.finding) {
            let all = given.of(&observation.finding);
            return self.conclude(&case.scenario, all, ruling, given.depends_on_apis);
        }
        let whole = evaluator.evaluate(Question::new(&case.scenario, evaluator.targets.minors));
        // One line may print many things, of which some are only wrong as they were made up.
        let is_charts =
            |it: &&Arc<Observation>| own_fault::faulty_value(&case.scenario, it).is_none();
        let counts =
            |it: &&Arc<Observation>| matches!(ruling, Some(Ruling::Drop(_))) || is_charts(it);
        let all = whole.of(&observation.finding).filter(counts);
        self.conclude(&case.scenario, all, ruling.clone(), whole.depends_on_apis)
    }

    /// Whether an experiment could change how a fault of the given values counts.
    fn is_open(&self, observation: &Observation) -> bool {
        let has_blank = || observation.grounds.marked.iter().any(|used| used.is_empty);
        self.witnesses.raised(observation).severity > Severity::Note
            && !self.explorer.given.is_refused
            && !self.explorer.given.hit_limit
            && !observation.claim.stops_helm()
            && (observation.claim.lack().is_some()
                || has_blank()
                || self.may_rest_on_name(observation))
    }

    /// Whether it is an error in a text that the chart builds, for a release that nobody named.
    fn may_rest_on_name(&self, Observation { finding, claim, grounds, .. }: &Observation) -> bool {
        finding.severity == Severity::Error
            && *claim == Claim::Value
            && grounds.has_builtin
            && self.explorer.evaluator.install.release_name.is_none()
    }

    fn on_given_values(&self, observation: &Observation) -> Option<Ruling> {
        let (given, marked) = (self.explorer.given, &observation.grounds.marked);
        let refusals =
            || given.observations.iter().filter(|it| matches!(it.claim, Claim::Refusal(_)));
        // A schema that refuses one value says nothing of another.
        let is_apart = |refusal: &Arc<Observation>| {
            refusal.claim == Claim::Refusal(Refusal::OfValues)
                && marked.iter().all(|it| !it.is_empty && !refusal.grounds.marked.contains(it))
        };
        let holds_anyway = matches!(
            observation.claim,
            Claim::Code | Claim::Key | Claim::Type | Claim::Value | Claim::Choice
        ) && (marked.is_empty() || refusals().all(is_apart));
        match observation.claim {
            Claim::Refusal(Refusal::AsksForValues | Refusal::OfCluster)
                if !self.has_user_values() =>
            {
                Some(Ruling::note("the chart asks each user for values of their own"))
            }
            Claim::Refusal(_) => None,
            _ if self.wants_values(observation)
                && observation.claim != Claim::Action
                && given.observations.iter().any(|it| it.claim == Claim::Action) =>
            {
                Some(Ruling::note("Helm stops before it, as the chart has no defaults"))
            }
            _ if given.is_refused
                && !holds_anyway
                && !self.witnesses.is_in_foundation(&observation.finding) =>
            {
                Some(Ruling::note("the chart refuses these values, so what follows is no evidence"))
            }
            _ if self.has_user_values() => None,
            _ => blanks::awaits_user(observation)
                .or_else(|| blanks::is_parents(self.listed, observation, false)),
        }
    }

    /// What one edit, or one sweep through the templates, would mend.
    fn cause_of(&self, observation: &Observation, scenario: &Scenario) -> Option<String> {
        let own = observation.cause.clone();
        match observation.claim {
            _ if has_long_name(scenario) => Some(LONG_NAME.to_owned()),
            // Helm stops at the first action that some values break, so they are all one to mend.
            Claim::Action if !scenario.is_empty() => own.or(Some(scenario.flags().join(" "))),
            // One value may give many objects the names of others.
            _ if observation.finding.rule == duplicate_resource::RULE.id()
                && !scenario.is_empty() =>
            {
                Some(scenario.flags().join(" "))
            }
            Claim::Action if self.wants_values(observation) => Some(NO_DEFAULTS.to_owned()),
            _ => own,
        }
    }

    /// Applies a ruling to the observations of one fault, and gives each its flags.
    fn conclude<'o>(
        &self,
        scenario: &Scenario,
        observations: impl Iterator<Item = &'o Arc<Observation>>,
        ruling: Option<Ruling>,
        depends_on_apis: bool,
    ) -> Triaged {
        let (evaluator, mut triaged) = (self.explorer.evaluator, Triaged::default());
        for observation in observations {
            let targets = evaluator.targets.minors;
            let mut finding = self.witnesses.raised(observation);
            (finding.k8s, finding.fails_on) = (finding.k8s & targets, finding.fails_on & targets);
            if finding.k8s.is_empty() {
                continue;
            }
            let is_refusal = matches!(observation.claim, Claim::Refusal(_));
            finding.limits_check |= scenario.is_empty()
                && (observation.claim == Claim::Layout
                    || ((is_refusal || observation.claim == Claim::Action) && ruling.is_some()));
            finding.reproduce = Some(scenario.flags());
            match ruling.clone() {
                Some(Ruling::Drop(reason)) => {
                    triaged.dismissed.push(Finding { reason: Some(reason), ..finding });
                    continue;
                }
                Some(Ruling::Lower(level, reason)) => finding.lower(level, reason),
                None => {}
            }
            if finding.severity > Severity::Note {
                let is_hidden =
                    scenario.is_empty() && self.explorer.given.is_refused && !is_refusal;
                finding.reproduce = match (is_hidden, depends_on_apis) {
                    (true, _) => None,
                    (false, true) => {
                        reproduce::flags_for_helm(evaluator, scenario, &observation.finding)
                    }
                    (false, false) => finding.reproduce,
                };
            }
            let cause = self.cause_of(observation, scenario);
            triaged.kept.push(Kept { finding, cause, holes: observation.grounds.holes.clone() });
        }
        triaged
    }
}

/// The one target on which experiments are made.
fn target_of(finding: &Finding, targets: Minors) -> Option<Minors> {
    (finding.k8s & targets).newest().map(Minors::only)
}
