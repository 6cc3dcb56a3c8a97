//! The scenarios that a render suggests.

use std::hash::{BuildHasher, Hash, Hasher};

use helm::{Instance, Key, KeyPath, Render};
use rustc_hash::{FxBuildHasher, FxHashSet, FxHasher};
use serde_json::Value as Json;
use template::ast::{self, Node};
use value::{Cause, Step, Value};

use super::coverage::Branch;
use super::invent::Inventor;
use super::samples::last_name;
use super::scenario::{Knob, Scenario, Trust};
use super::solve::{Solver, Want, Wish, hash_makeup};

/// A step from one scenario to the next.
#[derive(Clone)]
pub struct Lead {
    pub scenario: Scenario,
    /// The knobs that the step sets.
    pub change: Vec<(Knob, Json)>,
    pub change_hash: u64,
    /// The branch that it is meant to reach.
    pub target: Option<Branch>,
    /// It only adds data, with no further guard behind it, so it can share a render.
    pub is_leaf: bool,
}

impl Lead {
    pub fn new(parent: &Scenario, scenario: Scenario) -> Self {
        let change = scenario.changes_from(parent);
        let change_hash = FxBuildHasher.hash_one(&change);
        Self { change, change_hash, scenario, target: None, is_leaf: false }
    }

    /// Whether it fills a list without which an Ingress names no Service.
    pub fn adds_routes(&self) -> bool {
        self.change.iter().any(|(knob, _)| matches!(knob, Knob::Value(path) if matches!(last_name(path), "hosts" | "paths")))
    }

    /// Whether it changes what something is called.
    pub fn renames(&self) -> bool {
        self.change.iter().any(|(knob, value)| match knob {
            Knob::Value(path) => {
                let name = last_name(path).to_lowercase();
                let is_own_name = name == "name"
                    || ["secretname", "servicename", "accountname", "portname", "claimname"]
                        .iter()
                        .any(|end| name.ends_with(end));
                value.is_string()
                    && (name.starts_with("existing") || name.ends_with("override") || is_own_name)
            }
            Knob::ReleaseName | Knob::Namespace => true,
            Knob::Api(_) | Knob::Upgrade => false,
        })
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

impl<'a> Finder<'_, 'a> {
    /// The leads of each run of a guard that is new, with its hash.
    pub fn find(&self, found: &mut Vec<(u64, Vec<Lead>)>) {
        let mut here: FxHashSet<u64> = found.iter().map(|(hash, _)| *hash).collect();
        let mut is_new = |tag: (Option<u32>, u32), value: Value| {
            let mut hasher = FxHasher::default();
            tag.hash(&mut hasher);
            hash_makeup(value, &self.render.decisions, 0, &mut hasher);
            Some(hasher.finish()).filter(|hash| !self.seen.contains(hash) && here.insert(*hash))
        };
        for file in self.render.files.iter().rev().filter(|file| file.instance.chart.is_own) {
            let Some(Cause::Output { decisions: (first, end), .. }) =
                file.output.and_then(|output| output.origin).map(|origin| &origin.cause)
            else {
                continue;
            };
            for decision in &self.render.decisions[*first as usize..*end as usize] {
                let Some(hash) = is_new((decision.guard, decision.place.start), decision.value)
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
                    is_new((None, 0), choice).map(|hash| {
                        (hash, self.leads(choice, &Want::truth(!choice.is_true()), None))
                    }),
                );
            }
        }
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
pub fn general(root: &Instance, scenario: &Scenario, inventor: &Inventor) -> Vec<Lead> {
    let mut scenarios = Vec::new();
    let with = |knob: Knob, value: Json| scenario.clone().with(knob, value);
    for instance in root.all().into_iter().filter(|instance| instance.chart.is_own) {
        for dependency in instance.enabled {
            let condition = dependency.condition.split(',').next().filter(|path| !path.is_empty());
            let path = match (condition, dependency.tags.first()) {
                (Some(condition), _) => {
                    instance.scope.iter().copied().chain(condition.trim().split('.')).collect()
                }
                (None, Some(tag))
                    if instance
                        .child(dependency.key().as_bytes())
                        .is_some_and(|child| !child.chart.metadata.is_library()) =>
                {
                    vec!["tags", tag]
                }
                _ => continue,
            };
            let is_on = root.default_at(&path).and_then(|node| node.as_bool()).unwrap_or(true);
            scenarios.push(with(Knob::Value(KeyPath::of_names(path)), (!is_on).into()));
        }
    }
    // Many charts shorten their names when the release's holds the chart's.
    let name = root.name.to_lowercase().replace('_', "-");
    scenarios.extend([with(Knob::ReleaseName, name.into()), with(Knob::Namespace, "apps".into())]);
    for values in &inventor.hints.tested {
        let mut tested = scenario.clone();
        flatten(values, &mut Vec::new(), &mut tested);
        scenarios.push(tested);
    }
    scenarios
        .into_iter()
        .filter(|next| next != scenario)
        .map(|next| Lead::new(scenario, next))
        .collect()
}

fn flatten(json: &Json, path: &mut Vec<Key>, scenario: &mut Scenario) {
    match json {
        Json::Object(entries) => {
            for (name, value) in entries {
                path.push(Key::Name(name.clone()));
                flatten(value, path, scenario);
                path.pop();
            }
        }
        _ if path.is_empty() => {}
        _ => scenario.set(Knob::Value(KeyPath(path.clone())), json.clone(), Trust::Known),
    }
}
