//! Tries each change of a name or a shape with every feature on.
//!
//! Some faults need two settings that no guard connects: an exporter that still reads the Secret
//! that `existingSecret` replaced. All features together stand in for each of them. A switch is
//! tried with all lists and maps filled too, as two blocks may write to one place.

use helm::KeyPath;
use rustc_hash::FxHashSet;

use super::Purpose;
use super::attempt::Attempt;
use super::awkward::LONG_NAME;
use super::invent::is_collection;
use super::leads::Lead;
use super::search::{Ancestor, Search};
use crate::evaluate::{Knob, Scenario};
use crate::rules::ObjectName;

/// How many other architectures of a chart get their own round.
const MAX_WORLDS: usize = 3;
const MAX_CHANGES: usize = 48;
const WAVE: usize = 16;

/// What a step did to the release, from the mildest on.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    None,
    /// A toggle turned a feature on, and nothing off.
    Adds,
    /// A toggle or a choice took a branch away.
    Alters,
    /// It renamed or removed an object.
    Renames,
    /// It put workloads of another form in place of the old ones.
    Rebuilds,
}

impl Effect {
    pub fn of(lead: &Lead, parent: &Ancestor, attempt: &Attempt) -> Self {
        let [before, after] =
            [&parent.objects, &attempt.evaluation.objects].map(FxHashSet::from_iter);
        let is_workload = |object: &&ObjectName| kube::ROLLING_KINDS.contains(&&*object.kind);
        let lost: Vec<_> = before.difference(&after).collect();
        let mut gained = after.difference(&before).peekable();
        let is_toggle = lead.change.iter().all(|(_, value)| value.is_boolean());
        let has_gained = gained.peek().is_some();
        match () {
            () if lead.change.len() > 3 => {
                if lost.is_empty() {
                    Self::None
                } else {
                    Self::Alters
                }
            }
            () if lead.renames() => Self::Renames,
            () if !lost.is_empty() && gained.any(is_workload) => Self::Rebuilds,
            () if !lost.is_empty() => Self::Renames,
            () if has_gained || lead.adds_routes() => Self::Adds,
            () if lead.is_leaf => Self::None,
            () if attempt.evaluation.coverage.lacks_any_of(&parent.coverage) => {
                if is_toggle {
                    Self::Alters
                } else {
                    Self::None
                }
            }
            () if is_toggle => Self::Adds,
            () => Self::None,
        }
    }
}

/// A sound scenario of the search, with what its last step did.
pub struct Step {
    pub scenario: Scenario,
    pub effect: Effect,
    /// The modes under which it was found.
    pub needs: Vec<Knob>,
    /// Those, and its own.
    pub modes: Vec<Knob>,
}

impl Search<'_> {
    pub fn try_pairs(&mut self, foundation: &Scenario, budget: usize) {
        let steps = std::mem::take(&mut self.steps);
        let rebuilds = steps.iter().filter(|step| step.effect == Effect::Rebuilds).take(MAX_WORLDS);
        for (world, modes) in std::iter::once((foundation, &[][..]))
            .chain(rebuilds.map(|step| (&step.scenario, &step.modes[..])))
        {
            let belongs = |step: &&Step| {
                step.needs.iter().all(|knob| modes.contains(knob))
                    && step.scenario.agrees_with(world)
            };
            let features = steps.iter().filter(belongs).filter(|step| step.effect == Effect::Adds);
            let features: Vec<&Scenario> = features.map(|step| &step.scenario).collect();
            let everything = self.gather(world.clone(), &features, budget);
            let crowded = if modes.is_empty() { self.crowd(&everything, budget) } else { None };
            let least = if modes.is_empty() { Effect::Alters } else { Effect::Renames };
            let mut changes: Vec<&Step> = steps
                .iter()
                .filter(belongs)
                .filter(|step| (least..Effect::Rebuilds).contains(&step.effect))
                .collect();
            changes.sort_by_key(|step| std::cmp::Reverse(step.effect));
            changes.truncate(if everything == *foundation && crowded.is_none() {
                0
            } else {
                MAX_CHANGES
            });
            for wave in changes.chunks(WAVE) {
                if self.spent >= budget {
                    return;
                }
                let on_top = |step: &&Step| {
                    let is_switch =
                        step.scenario.changes_from(foundation).iter().all(|it| it.1.is_boolean());
                    let mut pair =
                        crowded.as_ref().filter(|_| is_switch).unwrap_or(&everything).clone();
                    pair.absorb(&step.scenario);
                    pair
                };
                self.attempt_all(wave.iter().map(on_top).collect(), false)
                    .iter()
                    .for_each(|attempt| self.record(attempt, Purpose::Pair));
            }
        }
    }

    pub fn keep_collections(&mut self, Attempt { scenario, evaluation, .. }: &Attempt) {
        let is_faulty = |path: &KeyPath| {
            let mut uses = evaluation.observations.iter().flat_map(|it| &it.grounds.marked);
            uses.any(|used| used.path.0.starts_with(&path.0))
        };
        for (knob, value, provenance) in scenario.iter() {
            if let Knob::Value(path) = knob
                && is_collection(value)
                && self.collections.holder(path).is_none()
                && !is_faulty(path)
            {
                self.collections.set(knob.clone(), value.clone(), provenance);
            }
        }
    }

    /// Tries all features under a long name, and then with as many collections as the chart takes.
    fn crowd(&mut self, everything: &Scenario, budget: usize) -> Option<Scenario> {
        if self.spent >= budget {
            return None;
        }
        let long = everything.clone().with(Knob::ReleaseName, LONG_NAME);
        let explorer = self.explorer;
        let collections = std::mem::take(&mut self.collections);
        let alone = collections.iter().map(|(knob, value, provenance)| {
            let mut one = Scenario::default();
            one.set(knob.clone(), value.clone(), provenance);
            one
        });
        let alone: Vec<Scenario> = alone.collect();
        let alone: Vec<&Scenario> = alone.iter().collect();
        let all = joined(everything, &alone);
        let first = || (all != *everything).then(|| explorer.attempt(all, None));
        let (long, first) = rayon::join(|| explorer.attempt(long, None), first);
        self.count(&long);
        self.record(&long, Purpose::LongName);
        let crowded = match first.filter(|_| self.spent < budget) {
            Some(first) => {
                self.count(&first);
                self.take_or_halve(first, everything.clone(), &alone, budget)
            }
            None => everything.clone(),
        };
        (crowded != *everything).then_some(crowded)
    }

    /// Adds as many features as the chart takes together.
    fn gather(&mut self, base: Scenario, features: &[&Scenario], budget: usize) -> Scenario {
        self.gather_past(None, base, features, budget)
    }

    /// `failed` would be tried again where the first half of its features is sound.
    fn gather_past(
        &mut self,
        failed: Option<&Scenario>,
        base: Scenario,
        features: &[&Scenario],
        budget: usize,
    ) -> Scenario {
        let all = joined(&base, features);
        if all == base || self.spent >= budget {
            return base;
        }
        if failed == Some(&all) && features.len() > 1 {
            return self.halve(base, features, budget);
        }
        let attempt = self.attempt_all(vec![all], false).remove(0);
        self.take_or_halve(attempt, base, features, budget)
    }

    /// Goes on from an attempt with all these features.
    fn take_or_halve(
        &mut self,
        attempt: Attempt,
        base: Scenario,
        features: &[&Scenario],
        budget: usize,
    ) -> Scenario {
        let is_sound = !attempt.evaluation.is_refused && !attempt.is_broken;
        if !is_sound && features.len() > 1 {
            return self.halve(base, features, budget);
        }
        self.record(&attempt, Purpose::Pair);
        if is_sound { attempt.scenario } else { base }
    }

    fn halve(&mut self, base: Scenario, features: &[&Scenario], budget: usize) -> Scenario {
        let failed = joined(&base, features);
        let (first, second) = features.split_at(features.len() / 2);
        let half = self.gather_past(Some(&failed), base, first, budget);
        self.gather_past(Some(&failed), half, second, budget)
    }
}

/// With each feature that agrees with those before it.
fn joined(base: &Scenario, features: &[&Scenario]) -> Scenario {
    let mut all = base.clone();
    for feature in features {
        if feature.agrees_with(&all) {
            all.absorb(feature);
        }
    }
    all
}
