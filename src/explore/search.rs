//! Follows leads, nearest first, until every branch has rendered or the budget is spent.
//!
//! Scenarios run in waves of a fixed size, and their results are taken in order, so the outcome
//! does not depend on the number of threads.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::attempt::{Attempt, Explorer};
use super::grid::{MANY_SWITCHES, rows_and_columns};
use super::leads::Lead;
use super::pairs::{Effect, Step};
use super::{Purpose, Record};
use crate::evaluate::{Branch, Coverage};
use crate::evaluate::{Knob, Scenario};
use crate::rules::ObjectName;

const WAVE: usize = 32;
/// How many leaves share a render.
const BATCH: usize = 8;
/// A render costs more the more leaves a chart has, so very many go into so many renders.
const BATCHES_PER_RANK: usize = 32;
const MAX_TRIES_PER_BRANCH: usize = 5;
/// How many steps from the given values a scenario may be.
const MAX_DEPTH: usize = 10;

/// What a scenario rendered, to compare the next one with.
#[derive(Default)]
pub struct Ancestor {
    pub objects: Vec<ObjectName>,
    pub coverage: Coverage,
    /// The knobs on the way here that took something away, such as a choice of architecture.
    pub modes: Vec<Knob>,
    pub depth: usize,
}

type Queued = (Lead, Arc<Ancestor>);

pub struct Search<'s> {
    pub explorer: Explorer<'s>,
    record: Record<'s>,
    pub coverage: Coverage,
    pub steps: Vec<Step>,
    /// The lists and maps that were filled with no harm.
    pub collections: Scenario,
    pub spent: usize,
    seen: FxHashSet<u64>,
    /// By rank, which is lower for what matters more.
    queue: BTreeMap<usize, VecDeque<Queued>>,
    /// Leads that share a render: a line of a grid, or half of a group that went wrong.
    groups: VecDeque<Vec<Queued>>,
    tried_changes: FxHashSet<u64>,
    tries: FxHashMap<Branch, usize>,
    tried_scenarios: FxHashSet<u64>,
}

impl<'s> Search<'s> {
    pub fn new(explorer: Explorer<'s>, record: Record<'s>) -> Self {
        Self {
            explorer,
            record,
            coverage: Coverage::default(),
            steps: Vec::new(),
            collections: Scenario::default(),
            spent: 0,
            seen: FxHashSet::default(),
            queue: BTreeMap::new(),
            groups: VecDeque::new(),
            tried_changes: FxHashSet::default(),
            tries: FxHashMap::default(),
            tried_scenarios: FxHashSet::default(),
        }
    }

    pub fn attempt_all(&mut self, scenarios: Vec<Scenario>, wants_leads: bool) -> Vec<Attempt> {
        let (explorer, seen) = (self.explorer, wants_leads.then_some(&self.seen));
        let attempts: Vec<_> = scenarios
            .into_par_iter()
            .with_max_len(1)
            .map(|scenario| explorer.attempt(scenario, seen))
            .collect();
        attempts.iter().for_each(|attempt| self.count(attempt));
        attempts
    }

    pub fn count(&mut self, attempt: &Attempt) {
        self.spent += attempt.cost;
        self.coverage.absorb(&attempt.reached);
    }

    pub fn record(&mut self, attempt: &Attempt, purpose: Purpose) {
        (self.record)(&attempt.scenario, &attempt.evaluation, purpose);
    }

    /// Takes in the scenario from which all others start.
    pub fn start(&mut self, attempt: Attempt, general: Vec<Lead>) {
        // The given values are checked whatever the budget.
        self.spent = 0;
        self.record(&attempt, Purpose::Foundation);
        let ancestor = self.follow(attempt, Vec::new(), 0);
        general.into_iter().for_each(|lead| self.push(lead, &ancestor));
        self.group_switches();
    }

    /// Takes the switches of the first rank out of the queue, if they are very many.
    fn group_switches(&mut self) {
        let is_switch = |(lead, _): &Queued| {
            lead.target.is_some() && matches!(&lead.change[..], [(_, value)] if **value == true)
        };
        let Some(first) = self.queue.get_mut(&0) else { return };
        if first.iter().filter(|it| is_switch(it)).count() >= MANY_SWITCHES {
            let mut switches: VecDeque<_>;
            (switches, *first) = first.drain(..).partition(is_switch);
            switches.retain(|(lead, _)| self.claim(lead));
            self.groups.extend(rows_and_columns(switches.make_contiguous()));
        }
    }

    fn follow(&mut self, attempt: Attempt, modes: Vec<Knob>, depth: usize) -> Arc<Ancestor> {
        let ancestor = Arc::new(Ancestor {
            objects: attempt.evaluation.objects.clone(),
            coverage: attempt.evaluation.coverage.clone(),
            modes,
            depth,
        });
        // Behind a scenario that cannot show faults, a guard stays open to a better one.
        let is_sound = !attempt.evaluation.is_refused && !attempt.scenario.is_doubtful();
        for (hash, leads) in attempt.leads {
            let is_new = if is_sound { self.seen.insert(hash) } else { !self.seen.contains(&hash) };
            for lead in leads
                .into_iter()
                .filter(|lead| is_new && depth < MAX_DEPTH && (is_sound || lead.target.is_some()))
            {
                self.push(lead, &ancestor);
            }
        }
        ancestor
    }

    fn opens_branch(&self, lead: &Lead) -> bool {
        lead.target.is_some_and(|branch| {
            !self.coverage.has(branch)
                && self.tries.get(&branch).is_none_or(|tries| *tries < MAX_TRIES_PER_BRANCH)
        })
    }

    fn is_wanted(&self, lead: &Lead) -> bool {
        self.opens_branch(lead)
            || (!lead.scenario.is_doubtful() && !self.tried_changes.contains(&lead.change_hash))
    }

    fn push(&mut self, lead: Lead, parent: &Arc<Ancestor>) {
        let class = match () {
            () if lead.scenario.is_doubtful() => 3,
            () if self.opens_branch(&lead)
                || lead.renames()
                || (lead.target.is_none() && parent.depth == 0 && !lead.is_leaf) =>
            {
                usize::from(lead.is_leaf)
            }
            () => 2,
        };
        if self.is_wanted(&lead) {
            let rank = (class * 2 + usize::from(lead.is_leaf)) * (MAX_DEPTH + 1) + parent.depth;
            self.queue.entry(rank).or_default().push_back((lead, Arc::clone(parent)));
        }
    }

    /// Whether a lead is still worth a render, which it is then taken to have had.
    fn claim(&mut self, lead: &Lead) -> bool {
        let is_claimed =
            self.is_wanted(lead) && self.tried_scenarios.insert(lead.scenario.digest());
        if is_claimed {
            self.tried_changes.insert(lead.change_hash);
            lead.target.into_iter().for_each(|branch| *self.tries.entry(branch).or_default() += 1);
        }
        is_claimed
    }

    fn next_wave(&mut self) -> Vec<Vec<Queued>> {
        let mut wave: Vec<Vec<Queued>> = self.groups.drain(..self.groups.len().min(WAVE)).collect();
        while let Some(mut entry) = self.queue.first_entry().filter(|_| wave.len() < WAVE) {
            let Some((lead, parent)) = entry.get_mut().pop_front() else {
                entry.remove();
                continue;
            };
            let batch = BATCH.max(entry.get().len() / BATCHES_PER_RANK);
            if !self.claim(&lead) {
                continue;
            }
            let has_room = |group: &&mut Vec<Queued>| {
                group.len() < batch
                    && group.iter().all(|(other, theirs)| {
                        other.is_leaf
                            && theirs.modes == parent.modes
                            && other.scenario.agrees_with(&lead.scenario)
                    })
            };
            match wave.iter_mut().filter(|_| lead.is_leaf).find(has_room) {
                Some(group) => group.push((lead, parent)),
                None => wave.push(vec![(lead, parent)]),
            }
        }
        wave
    }

    pub fn run(&mut self, budget: usize) {
        while self.spent < budget {
            let wave = self.next_wave();
            if wave.is_empty() {
                return;
            }
            let union = |group: &Vec<Queued>| {
                let mut all = group[0].0.scenario.clone();
                group[1..].iter().for_each(|(lead, _)| all.absorb(&lead.scenario));
                all
            };
            let attempts = self.attempt_all(wave.iter().map(union).collect(), true);
            wave.into_iter().zip(attempts).for_each(|(group, attempt)| self.take(group, attempt));
        }
    }

    fn take(&mut self, mut group: Vec<Queued>, attempt: Attempt) {
        let (lead, parent) = group[0].clone();
        let effect = Effect::of(&lead, &parent, &attempt);
        if group.len() > 1 {
            let missed = group
                .iter()
                .any(|(lead, _)| lead.target.is_some_and(|branch| !self.coverage.has(branch)));
            // Switches that do more than add are told apart, as pairs are made of them.
            let only_adds = || {
                effect == Effect::Adds
                    && !attempt.has_faults
                    && !attempt.evaluation.coverage.lacks_any_of(&parent.coverage)
            };
            let is_spoilt = attempt.evaluation.is_refused || attempt.is_broken;
            if missed || is_spoilt || !(lead.is_leaf || only_adds()) {
                let half = group.split_off(group.len() / 2);
                self.groups.extend([group, half]);
                return;
            }
        }
        self.record(&attempt, Purpose::Lead);
        let mut modes = parent.modes.clone();
        if effect > Effect::Adds {
            modes.extend(lead.change.iter().map(|(knob, _)| knob.clone()));
        }
        let is_sound = !attempt.evaluation.is_refused
            && !attempt.is_broken
            && !attempt.has_faults
            && !attempt.scenario.is_doubtful();
        if (group.len() == 1 || !lead.is_leaf) && is_sound && effect != Effect::None {
            self.steps.push(Step {
                scenario: attempt.scenario.clone(),
                effect,
                needs: parent.modes.clone(),
                modes: modes.clone(),
            });
        }
        if lead.is_leaf && is_sound && parent.modes.is_empty() {
            self.keep_collections(&attempt);
        }
        self.follow(attempt, modes, parent.depth + 1);
    }

    /// How many leads were never tried.
    pub fn untried(&self) -> usize {
        let waiting = self.queue.values().flatten().filter(|(lead, _)| self.is_wanted(lead));
        waiting.map(|(lead, _)| lead.change_hash).collect::<FxHashSet<_>>().len()
            + self.groups.iter().map(Vec::len).sum::<usize>()
    }
}
