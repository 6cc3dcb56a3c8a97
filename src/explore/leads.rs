//! The scenarios that a render suggests.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use helm::{Key, KeyPath, MAX_RELEASE_NAME, Render, RenderedFile};
use kube::formats::dns_label;
use rustc_hash::{FxHashSet, FxHasher};
use serde_json::Value as Json;
use template::ast::{self, Node};
use value::{Cause, Setting, Step, Value};

use super::awkward::{self, Awkward};
use super::hints::Hints;
use super::invent::Inventor;
use super::samples::last_name;
use super::shapes::longer;
use super::solve::{Solver, Want, Wish, hash_derivation, is_empty};
use crate::evaluate::{Branch, FileNotes, Knob, Provenance, Scenario};
use crate::knowledge::words::{VOCABULARY, Words};

/// A step from one scenario to the next.
#[derive(Clone)]
pub struct Lead {
    pub scenario: Scenario,
    /// The knobs that the step sets.
    pub change: Vec<(Knob, Arc<Json>)>,
    pub change_hash: u64,
    /// The branch that it is meant to reach.
    pub target: Option<Branch>,
    /// It only adds data, with no further guard behind it, so it can share a render.
    pub is_leaf: bool,
}

impl Lead {
    pub fn new(parent: &Scenario, scenario: Scenario) -> Self {
        let change = scenario.changes_from(parent);
        let mut hasher = FxHasher::default();
        for (knob, value) in &change {
            knob.hash(&mut hasher);
            hash_difference(parent.get(knob).unwrap_or(&Json::Null), value, &mut hasher);
        }
        Self { change, change_hash: hasher.finish(), scenario, target: None, is_leaf: false }
    }

    /// Whether it fills a list without which an Ingress names no Service.
    pub fn adds_routes(&self) -> bool {
        self.change.iter().any(|(knob, _)| {
            matches!(knob, Knob::Value(path) if Words::of(last_name(path)).is(&VOCABULARY.routing))
        })
    }

    /// Whether it changes what something is called.
    pub fn renames(&self) -> bool {
        self.change.iter().any(|(knob, value)| match knob {
            Knob::Value(path) => {
                let name = Words::of(last_name(path));
                value.is_string()
                    && (name.goes_on_after(&VOCABULARY.bringing)
                        || name.ends_with(&VOCABULARY.naming))
            }
            Knob::ReleaseName | Knob::Namespace => true,
            Knob::Api(_) | Knob::Upgrade => false,
        })
    }
}

/// A step inside a made-up value is the same step whatever else that holds.
fn hash_difference(old: &Json, new: &Json, hasher: &mut FxHasher) {
    match (old, new) {
        (Json::Object(old), Json::Object(new)) => {
            for (key, value) in new.iter().filter(|(key, it)| old.get(*key) != Some(it)) {
                key.hash(hasher);
                hash_difference(old.get(key).unwrap_or(&Json::Null), value, hasher);
            }
        }
        (Json::Array(old), Json::Array(new)) if old.len() == new.len() => {
            for (index, (old, new)) in
                old.iter().zip(new).enumerate().filter(|(_, (old, new))| old != new)
            {
                index.hash(hasher);
                hash_difference(old, new, hasher);
            }
        }
        _ => new.hash(hasher),
    }
}

pub struct Finder<'f, 'a> {
    pub inventor: &'f Inventor<'f>,
    pub render: &'f Render<'a>,
    pub scenario: &'f Scenario,
    /// The hashes of the guards' runs that gave their leads already.
    pub seen: &'f FxHashSet<u64>,
}

fn has_guards(nodes: &[Node]) -> bool {
    let mut found = false;
    ast::walk(nodes, &mut |node| found |= matches!(node, Node::Control(_)));
    found
}

/// Whether all guards of a file's cached result gave their leads already.
pub fn has_no_leads(file: &RenderedFile, seen: &FxHashSet<u64>) -> bool {
    let guards = FileNotes::of(file).and_then(|notes| notes.guards.get());
    // A third party's files give leads only in the first render.
    (!file.instance.chart.is_own && !seen.is_empty())
        || guards.is_some_and(|all| all.iter().all(|it| seen.contains(it)))
}

impl<'a> Finder<'_, 'a> {
    /// The leads of each run of a guard that is new, with its hash.
    pub fn find(&self, found: &mut Vec<(u64, Vec<Lead>)>) {
        let mut here: FxHashSet<u64> = found.iter().map(|(hash, _)| *hash).collect();
        let mut is_new = |tag: (Option<u32>, u32), value: Value, all: &mut Vec<u64>| {
            let mut hasher = FxHasher::default();
            tag.hash(&mut hasher);
            hash_derivation(value, &self.render.decisions, 0, &mut hasher);
            all.push(hasher.finish());
            Some(hasher.finish()).filter(|hash| !self.seen.contains(hash) && here.insert(*hash))
        };
        for file in self.render.files.iter().rev().filter(|file| file.instance.chart.is_own) {
            let Some(Cause::Output { decisions: (first, end), .. }) =
                file.output.and_then(|output| output.origin).map(|origin| &origin.cause)
            else {
                continue;
            };
            let mut all = Vec::new();
            let (known, decisions) =
                (found.len(), &self.render.decisions[*first as usize..*end as usize]);
            for decision in decisions {
                let Some(hash) =
                    is_new((decision.guard, decision.place.start), decision.value, &mut all)
                else {
                    continue;
                };
                let other_side = if decision.taken {
                    &decision.control.otherwise
                } else {
                    &decision.control.then
                };
                let target = decision
                    .guard
                    .filter(|_| !other_side.is_empty() || !decision.taken)
                    .map(|guard| Branch { guard, taken: !decision.taken });
                let mut leads = self.leads(decision.value, &Want::truth(!decision.taken), target);
                leads.iter_mut().for_each(|lead| lead.is_leaf &= !has_guards(other_side));
                found.push((hash, leads));
            }
            for &choice in &self.render.choices[file.choices.clone()] {
                found.extend(
                    is_new((None, 0), choice, &mut all).map(|hash| {
                        (hash, self.leads(choice, &Want::truth(!choice.is_true()), None))
                    }),
                );
            }
            if let Some(notes) = FileNotes::of(file) {
                all.sort_unstable();
                all.dedup();
                notes.guards.get_or_init(|| all.into());
            }
            // Output that took no new turn has given its leads before.
            if let Some(output) =
                file.output.filter(|_| found.len() > known || self.seen.is_empty())
            {
                let leads = awkward::find(output, decisions)
                    .into_iter()
                    .filter_map(|(setting, it)| self.try_awkward(setting, it));
                let leads = leads.filter(|lead| !self.seen.contains(&lead.change_hash));
                found.extend(leads.map(|lead| (lead.change_hash, vec![lead])));
            }
        }
        for file in
            self.render.files.iter().filter(|it| !it.instance.chart.is_own && self.seen.is_empty())
        {
            found.extend(self.secrets_of(file).map(|lead| (lead.change_hash, vec![lead])));
        }
    }

    fn try_awkward(&self, setting: &'a Setting<'a>, awkward: Awkward<'a>) -> Option<Lead> {
        let mut scenario = self.scenario.clone();
        let mut path = KeyPath::from(setting.steps());
        let mut granted = |value: Json| {
            let wish = Wish::Setting { setting, want: Want::Equal(value.clone()) };
            (self.is_worth_trying(&wish) && self.inventor.grant(&wish, &mut scenario))
                .then_some(value)
        };
        // A second entry is as usual as the first.
        let is_usual = matches!(awkward, Awkward::Twice(_));
        let value = match awkward {
            Awkward::Twice(both) => granted(both)?,
            Awkward::Text(text) => granted(text.into())?,
            Awkward::Longer(like) if is_empty(&like) => {
                granted(longer(self.inventor.truthy(&path, Some(setting), &like).0, &path))?
            }
            Awkward::Longer(present) => granted(longer(present, &path))?,
            Awkward::Field(name, value) => {
                scenario = scenario.without(&[Knob::Value(path.clone())]);
                path.0.push(Key::Name(name.to_owned()));
                value
            }
        };
        let provenance = if is_usual { Provenance::Shaped } else { Provenance::Awkward };
        scenario.set(Knob::Value(path), value, provenance);
        Some(Lead { is_leaf: true, ..Lead::new(self.scenario, scenario) })
    }

    /// A parent that reads a Secret of a third party's subchart must follow it to the user's own.
    fn secrets_of(&self, file: &RenderedFile<'a>) -> impl Iterator<Item = Lead> {
        let text = file.output.and_then(|it| it.as_bytes()).unwrap_or_default();
        let is_secret =
            text.split(|it| *it == b'\n').any(|it| it.trim_ascii_end() == b"kind: Secret");
        let (first, end) = match file.output.and_then(|it| it.origin).map(|it| it.cause) {
            Some(Cause::Output { decisions, .. }) if is_secret => decisions,
            _ => (0, 0),
        };
        let outer = self.render.decisions[first as usize..end as usize].iter();
        let outer = outer.filter(|it| it.within.is_none() && it.taken);
        let turned = outer.flat_map(|it| self.inventor.turn(self.render, it.value, self.scenario));
        let leads = turned.map(|it| Lead::new(self.scenario, it));
        // Globals are given at the top, where the parent sees them too.
        let is_inner_global = |knob: &Knob| match knob {
            Knob::Value(path) => path.0[1..].contains(&Key::Name("global".into())),
            _ => false,
        };
        leads.filter(move |lead| {
            matches!(&lead.change[..], [(knob, _)] if !is_inner_global(knob)) && lead.renames()
        })
    }

    fn leads(&self, value: Value<'a>, want: &Want, target: Option<Branch>) -> Vec<Lead> {
        let lead = |way: Vec<Wish<'a>>| {
            let mut scenario = self.scenario.clone();
            let is_granted = way.iter().all(|wish| {
                (target.is_some() || self.is_worth_trying(wish))
                    && self.inventor.grant(wish, &mut scenario)
            });
            let lead = Lead { target, ..Lead::new(self.scenario, scenario) };
            // A step must not undo what led to the guard.
            let undoes = lead
                .change
                .iter()
                .any(|(knob, _)| self.scenario.get(knob).is_some_and(Json::is_boolean));
            let is_data = lead.change.iter().all(|(_, value)| !value.is_boolean())
                && way.iter().all(|wish| matches!(wish, Wish::Setting { want: Want::Truthy, .. }));
            (is_granted && !undoes && (target.is_some() || !lead.scenario.is_doubtful())).then(
                || Lead {
                    is_leaf: is_data
                        && !lead.renames()
                        && !lead.adds_routes()
                        && !lead.scenario.is_doubtful(),
                    ..lead
                },
            )
        };
        Solver::ways(self.render, value, want).into_iter().filter_map(lead).collect()
    }

    /// With no branch of the user's to reach, only the user's own settings are varied.
    fn is_worth_trying(&self, wish: &Wish) -> bool {
        let Wish::Setting { setting, want } = wish else { return false };
        let is_foreign = matches!(setting.steps().first(), Some(Step::Key(key)) if self.render.helm.root.child(key).is_some_and(|child| !child.chart.is_own));
        !is_foreign && !matches!(want, Want::Kind(_))
    }
}

/// What changes a release without a guard: its subcharts, its name and its namespace.
pub fn general(scenario: &Scenario, hints: &Hints) -> Vec<Lead> {
    let with = |knob: Knob, value: Json| scenario.clone().with(knob, value);
    let conditions = hints.conditions.iter();
    let toggled = conditions.map(|it| with(Knob::Value(it.path.clone()), (!it.is_on).into()));
    // Many charts shorten their names when the release's holds the chart's.
    let name = hints.chart.metadata.name.to_lowercase().replace('_', "-");
    // Helm takes a dot too, but no Service can be named after such a release.
    let is_usable = name.len() <= MAX_RELEASE_NAME && dns_label(&name).is_ok();
    let namesake = is_usable.then(|| with(Knob::ReleaseName, name.into()));
    toggled
        .chain(namesake)
        .chain([with(Knob::Namespace, "apps".into())])
        .chain(hints.tested.iter().map(|tested| tested.on_top_of(scenario)))
        .filter(|next| next != scenario)
        .map(|next| Lead::new(scenario, next))
        .collect()
}
