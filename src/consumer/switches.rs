//! Finds the switch behind which a value does nothing: turn a guard, and see whether it then does.

use std::rc::Rc;

use helm::{Instance, Key, KeyPath, Render};
use rustc_hash::{FxHashMap, FxHashSet};
use source::Span;
use template::{Decision, span_of};
use value::{Cause, Unit};

use super::Subject;
use super::experiments::Experiments;
use super::flow::Flow;
use super::leaves::Leaf;
use super::mentions::{Mentions, Terms};
use crate::evaluate::{Knob, Scenario};
use crate::explore::{Inventor, Solver, Want, Wish};
use crate::reading::Keys;

/// How many guards are turned for one value.
const MAX_TRIES: usize = 6;

/// Values under which a setting is read.
#[derive(Clone)]
pub struct Opened {
    pub scenario: Scenario,
    /// The first guard that they turn.
    pub guard: Option<Span>,
}

/// One way to turn a guard.
struct Opening {
    /// What it sets.
    change: Scenario,
    guard: Option<Span>,
    /// What the guard and the block behind it name.
    terms: Terms,
    /// The values of the chart that the guard is in.
    scope: KeyPath,
}

/// What a render uses, and which of its guards may hide more.
struct View {
    flow: Flow,
    openings: Vec<Opening>,
}

/// The terms by which a template is likely to read a value.
struct Clues {
    /// The last of its keys that any template reads by name.
    name: Terms,
    /// That key with the one above it.
    pair: Terms,
    others: Terms,
}

pub struct Switches<'s, 'r> {
    experiments: &'s Experiments<'s>,
    inventor: &'s Inventor<'s>,
    root: &'s Instance<'r>,
    given: FxHashMap<&'s [Key], &'s Leaf>,
    sought: &'s [&'s Leaf],
    clues: Vec<Clues>,
    mentions: Mentions<'s>,
    views: FxHashMap<Vec<String>, Option<Rc<View>>>,
}

impl<'s, 'r> Switches<'s, 'r> {
    pub fn new(
        experiments: &'s Experiments<'s>,
        subject: &'s Subject<'s, 'r>,
        sought: &'s [&'s Leaf],
    ) -> Self {
        let &Subject { reading, inventor, leaves, .. } = subject;
        let given = leaves.iter().map(|leaf| (&leaf.path.0[..], leaf)).collect();
        let mut mentions = Mentions::new(&reading.helpers);
        let clues =
            sought.iter().map(|leaf| Clues::of(leaf, &reading.keys, &mut mentions)).collect();
        let (root, views) = (reading.root, FxHashMap::default());
        Self { experiments, inventor, root, given, sought, clues, mentions, views }
    }

    /// For each of the values that are sought.
    pub fn find_all(mut self) -> Vec<Option<Opened>> {
        (0..self.sought.len()).map(|index| self.find(index)).collect()
    }

    fn find(&mut self, index: usize) -> Option<Opened> {
        let leaf = self.sought[index];
        let mut opened = self.with_subcharts(leaf);
        let (mut ranked, mut known) = (Vec::new(), FxHashSet::default());
        for tries in 0..=MAX_TRIES {
            let view = self.view(&opened.scenario)?;
            if self.opens(&view, leaf) {
                return Some(self.without_needless(opened, leaf));
            }
            for opening in &view.openings {
                // A guard that shows only now lies behind the one that was just turned.
                if let Some(rank) = self.rank(index, opening)
                    && opened.scenario.agrees_with(&opening.change)
                    && known.insert((opening.guard.clone(), opening.change.flags()))
                {
                    let mut next = opened.clone();
                    next.scenario.absorb(&opening.change);
                    next.guard = next.guard.or_else(|| opening.guard.clone());
                    ranked.push((rank + usize::from(tries > 0), next));
                }
            }
            let best = ranked.iter().rev().max_by_key(|(rank, _)| *rank)?;
            opened = best.1.clone();
            ranked.retain(|(_, other)| other.scenario != opened.scenario);
        }
        None
    }

    fn opens(&mut self, view: &View, leaf: &Leaf) -> bool {
        let is_new = |given: Rc<View>| !given.flow.carries(&leaf.path);
        view.flow.uses(&leaf.path)
            || (view.flow.carries(&leaf.path)
                && self.view(&Scenario::default()).is_some_and(is_new))
    }

    /// With the conditions of the subcharts that the value is for.
    fn with_subcharts(&self, leaf: &Leaf) -> Opened {
        let mut opened = Opened { scenario: Scenario::default(), guard: None };
        let mut instance = self.root;
        for name in leaf.names() {
            let Some(child) = instance.child(name.as_bytes()) else { break };
            let dependency = instance.enabled.iter().find(|it| it.key() == name);
            let condition = dependency.and_then(|it| match it.condition.split(',').next() {
                Some(path) if !path.is_empty() => Some(KeyPath::of_names(
                    instance.scope.iter().copied().chain(path.trim().split('.')),
                )),
                _ => Some(KeyPath::of_names(["tags", it.tags.first()?])),
            });
            let is_off = |path: &KeyPath| match self.given.get(&path.0[..]) {
                Some(switch) => switch.value == false,
                None => {
                    self.inventor.hints.default_at(&path.0).and_then(|it| it.as_bool())
                        == Some(false)
                }
            };
            if let Some(path) = condition.filter(is_off) {
                opened.scenario = opened.scenario.with(Knob::Value(path), true);
                opened.guard = opened.guard.or(dependency.map(|it| it.span.clone()));
            }
            instance = child;
        }
        opened
    }

    fn without_needless(&mut self, mut opened: Opened, leaf: &Leaf) -> Opened {
        for knob in opened.scenario.knobs() {
            let smaller = opened.scenario.without(&[knob]);
            if self.view(&smaller).is_some_and(|view| self.opens(&view, leaf)) {
                opened.scenario = smaller;
            }
        }
        opened
    }

    /// `None` where nothing connects the guard with the value.
    fn rank(&self, index: usize, opening: &Opening) -> Option<usize> {
        let (path, clues) = (&self.sought[index].path.0, &self.clues[index]);
        let is_global = path[0] == Key::Name("global".into());
        let switches = || opening.change.settings().map(|(switch, _)| switch);
        if !(is_global || path.starts_with(&opening.scope.0))
            || switches().any(|it| path.starts_with(it))
        {
            return None;
        }
        let kinship = switches().map(|switch| kinship(switch, path)).max().unwrap_or(0);
        let kinship = kinship.saturating_sub(opening.scope.0.len());
        let has = |terms: Terms| (opening.terms & terms).count_ones() as usize;
        // What the user chose explains more than what they left alone.
        let is_chosen = switches().any(|switch| self.given.contains_key(switch));
        let rank = 8 * has(clues.pair) + 4 * has(clues.name) + has(clues.others) + 2 * kinship;
        (has(clues.name) > 0 || kinship > 0)
            .then(|| (rank + 2 * usize::from(is_chosen)).saturating_sub(opening.change.len() - 1))
    }

    fn view(&mut self, scenario: &Scenario) -> Option<Rc<View>> {
        let (experiments, flags) = (self.experiments, scenario.flags());
        if let Some(known) = self.views.get(&flags) {
            return known.clone();
        }
        let look =
            |render: &Render| View { flow: Flow::of(render), openings: self.openings(render) };
        let view = experiments.look(scenario, look).map(Rc::new);
        self.views.insert(flags, view.clone());
        view
    }

    fn openings(&mut self, render: &Render) -> Vec<Opening> {
        let (mut openings, mut seen) = (Vec::new(), FxHashSet::default());
        for file in render.files.iter().filter(|file| !file.template.is_notes()) {
            let Some(Cause::Output { decisions: (first, end), .. }) =
                file.output.and_then(|output| output.origin).map(|origin| origin.cause)
            else {
                continue;
            };
            let scope = KeyPath::of_names(file.instance.scope.iter().copied());
            let is_sought = |leaf: &&Leaf| {
                leaf.path.0.starts_with(&scope.0) || leaf.names().next() == Some("global")
            };
            if !self.sought.iter().any(is_sought) {
                continue;
            }
            for decision in &render.decisions[first as usize..end as usize] {
                let subject =
                    helm::blame::setting_of(decision.value).map(|it| KeyPath::from(it.steps()));
                let place = std::ptr::from_ref(decision.control).addr();
                if seen.insert((place, decision.taken, file.instance.path, subject)) {
                    self.turn(render, decision, &scope, &mut openings);
                }
            }
        }
        openings
    }

    fn turn<'a>(
        &mut self,
        render: &Render<'a>,
        decision: &Decision<'a>,
        scope: &KeyPath,
        openings: &mut Vec<Opening>,
    ) {
        let control = decision.control;
        let skipped = if decision.taken { &control.otherwise } else { &control.then };
        let (Unit::File(file), false) = (decision.place.unit, skipped.is_empty()) else { return };
        let terms = self.mentions.in_nodes(&file.bytes, skipped)
            | self.mentions.in_action(&file.bytes, control.condition.extent);
        let is_named = self.clues.iter().any(|clues| clues.name & terms != 0);
        let is_kin = |wish: &Wish| {
            let Wish::Setting { setting, .. } = wish else { return false };
            let switch = KeyPath::from(setting.steps());
            self.sought.iter().any(|leaf| kinship(&switch.0, &leaf.path.0) > scope.0.len())
        };
        for way in Solver::ways(render, decision.value, &Want::truth(!decision.taken)) {
            let mut change = Scenario::default();
            if (is_named || way.iter().any(is_kin))
                && way.iter().all(|wish| self.inventor.grant(wish, &mut change))
            {
                let guard = span_of(decision.place).map(|span| span.first_line());
                openings.push(Opening { change, guard, terms, scope: scope.clone() });
            }
        }
    }
}

/// How deep the map lies that has the switch as an entry, if it holds the value too.
pub fn kinship(switch: &[Key], value: &[Key]) -> usize {
    switch.split_last().filter(|(_, map)| value.starts_with(map)).map_or(0, |(_, map)| map.len())
}

impl Clues {
    fn of(leaf: &Leaf, keys: &Keys, mentions: &mut Mentions) -> Self {
        let (mut readers, mut names) = (vec![Keys::TOP], Vec::new());
        for key in &leaf.path.0 {
            let name = super::leaves::name_of(key).unwrap_or("*");
            readers = keys.readers(&readers, name);
            if readers.iter().any(|&reader| !keys[reader].is_any()) {
                names.push(name);
            }
        }
        if names.is_empty() {
            names.extend(leaf.names());
        }
        let (name, above) = names.split_last().map_or(("", &[][..]), |(last, rest)| (last, rest));
        Self {
            name: mentions.add(name),
            pair: mentions.add(&format!("{}.{name}", above.last().unwrap_or(&"Values"))),
            others: above.iter().fold(0, |terms, name| terms | mentions.add(name)),
        }
    }
}
