//! Experiments: change values, render again, and see whether anything but a checksum changes.

use std::cell::Cell;
use std::hash::{Hash, Hasher};

use helm::Render;
use kube::Minors;
use rustc_hash::FxHasher;
use serde_json::Value as Json;
use value::Marks;

use super::flow::Flow;
use super::leaves::Leaf;
use crate::evaluate::{ChartEvaluator, Question, Scenario};

/// The steps of all experiments on one release. What is left undecided then counts as sound.
const MAX_WORK: usize = 3_000_000;
/// What a render costs before its first step.
const WORK_PER_RENDER: usize = 10_000;
/// Charts cut a checksum short for a name or a label, but hardly further than this.
const SHORTEST_CHECKSUM: usize = 5;

pub struct Experiments<'l> {
    evaluator: &'l ChartEvaluator<'l>,
    work: Cell<usize>,
}

/// What a render comes to.
#[derive(Default)]
pub struct Sight {
    pub flow: Flow,
    /// Of all output and failures, without the checksums.
    pub output: u64,
    /// Of the subcharts that are on, and the way that each guard fell.
    pub branches: u64,
    /// An action failed, so blocks may have been skipped.
    pub has_faults: bool,
    /// A helper of a dependency that is not at hand was called, which may read any value.
    pub has_gaps: bool,
}

impl Sight {
    pub fn of(render: &Render) -> Self {
        let (flow, mut output, mut branches) =
            (Flow::of(render), FxHasher::default(), FxHasher::default());
        for file in &render.files {
            file.path.hash(&mut branches);
            let text = file.output.and_then(|it| it.as_bytes()).unwrap_or_default();
            hash_without(text, &flow, &mut output);
        }
        render.faults.iter().for_each(|fault| fault.message.hash(&mut output));
        render.decisions.iter().for_each(|it| (it.place.start, it.taken).hash(&mut branches));
        let mut outputs = render.files.iter().filter_map(|file| file.output);
        let has_gaps = !render.helm.unknown_scopes.is_empty()
            && outputs.any(|it| it.marks().has(Marks::UNKNOWN));
        let has_faults = !render.faults.is_empty();
        Self { flow, output: output.finish(), branches: branches.finish(), has_faults, has_gaps }
    }
}

fn hash_without(text: &[u8], flow: &Flow, hasher: &mut FxHasher) {
    let mut done = 0;
    let mut found: Vec<(usize, usize)> = Vec::new();
    for checksum in &flow.checksums {
        let Some(start) = checksum.get(..SHORTEST_CHECKSUM) else { continue };
        found.extend(memchr::memmem::find_iter(text, start).map(|at| {
            let shared = text[at..].iter().zip(checksum).take_while(|(one, other)| one == other);
            (at, at + shared.count())
        }));
    }
    found.sort_unstable();
    for (start, end) in found {
        text[done..start.max(done)].hash(hasher);
        done = done.max(end);
    }
    text[done..].hash(hasher);
}

impl<'l> Experiments<'l> {
    pub fn new(evaluator: &'l ChartEvaluator<'l>) -> Self {
        Self { evaluator, work: Cell::new(0) }
    }

    /// `None` once the work is spent, or if Helm cannot put the values together.
    pub fn look<T>(&self, scenario: &Scenario, mut look: impl FnMut(&Render) -> T) -> Option<T> {
        let target =
            self.evaluator.targets.minors.newest().filter(|_| self.work.get() < MAX_WORK)?;
        self.work.set(self.work.get() + WORK_PER_RENDER);
        self.evaluator.inspect(Question::new(scenario, Minors::only(target)), |render| {
            self.work.set(self.work.get() + render.work);
            Some(look(render))
        })
    }

    pub fn see(&self, scenario: &Scenario) -> Option<Sight> {
        self.look(scenario, Sight::of)
    }

    /// Those that change nothing. They are tried all at once, and then in halves.
    pub fn inert<'v>(&self, suspects: &[&'v Leaf], given: &Sight) -> Vec<&'v Leaf> {
        let leaves_alone = |group: &[&Leaf], change: fn(&Json) -> Json| {
            let mut scenario = Scenario::default();
            group.iter().for_each(|leaf| leaf.set(&mut scenario, change(&leaf.value)));
            self.see(&scenario).is_some_and(|sight| sight.output == given.output)
        };
        let (mut inert, mut pending) = (Vec::new(), vec![suspects]);
        while let Some(group) = pending.pop().filter(|group| !group.is_empty()) {
            // A template may ask only whether a value is there.
            if leaves_alone(group, altered) && leaves_alone(group, emptied) {
                inert.extend(group);
            } else if group.len() > 1 {
                pending.extend(group.chunks(group.len().div_ceil(2)).rev());
            }
        }
        inert
    }
}

fn altered(value: &Json) -> Json {
    match value {
        Json::Bool(is_on) => (!is_on).into(),
        Json::String(text) => format!("x{text}x").into(),
        _ => value.as_i64().map_or_else(
            || Json::from(value.as_f64().unwrap_or_default() + 1.0),
            |number| number.wrapping_add(1).into(),
        ),
    }
}

fn emptied(value: &Json) -> Json {
    match value {
        Json::Bool(_) => false.into(),
        Json::String(_) => "".into(),
        _ if value.is_f64() => 0.0.into(),
        _ => 0.into(),
    }
}
