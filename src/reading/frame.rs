//! The state of one run through a file or a helper.

use std::cell::OnceCell;

use source::Extent;
use template::ast::{Node, Slot};

use super::conditions::Fact;
use super::reader::Reader;
use super::shape::{ScopeId, Shape};
use super::{Site, Unit, syntax};

pub struct Frame<'a> {
    pub unit: &'a Unit<'a>,
    /// The chart whose template file began the run.
    pub scope: ScopeId,
    pub caller: Option<Site<'a>>,
    /// False where the reader only guesses that this runs, or with which dot.
    pub is_sure: bool,
    /// Whether its conditions mean the same on every run, so that a fixed one is a slip.
    pub is_judged: bool,
    /// What the guards around the current node have settled.
    pub facts: Vec<Fact<'a>>,
    pub variables: Vec<Shape<'a>>,
    /// The first slot that is not yet declared.
    pub declared: Slot,
    /// The first slot that belongs to the current loop.
    pub loop_start: Slot,
    pub nodes: &'a [Node],
    /// The variables whose maps `nodes` change in place.
    changed: OnceCell<Vec<Slot>>,
    /// What the assigned variables held before.
    trail: Vec<(Slot, Shape<'a>)>,
}

impl<'a> Frame<'a> {
    pub fn new(unit: &'a Unit<'a>, scope: ScopeId, is_sure: bool) -> Self {
        Self {
            unit,
            scope,
            caller: None,
            is_sure,
            is_judged: false,
            facts: Vec::new(),
            variables: Vec::new(),
            declared: 1,
            loop_start: 0,
            nodes: &[],
            changed: OnceCell::new(),
            trail: Vec::new(),
        }
    }

    pub fn site(&self, extent: Extent) -> Site<'a> {
        Site { unit: self.unit, extent }
    }

    pub fn text(&self, extent: Extent) -> &'a [u8] {
        &self.unit.text[extent.range()]
    }

    /// Whether what happens here may be held against the user's chart.
    pub fn is_evidence(&self) -> bool {
        self.is_sure && self.unit.is_own
    }

    pub fn changes(&self, slot: Slot) -> bool {
        self.changed.get_or_init(|| syntax::changed(self.nodes)).contains(&slot)
    }

    pub fn set(&mut self, slot: Slot, shape: Shape<'a>) {
        let before = std::mem::replace(&mut self.variables[slot], shape);
        if slot < self.declared {
            self.trail.push((slot, before));
        } else {
            self.declared = slot + 1;
        }
    }
}

impl<'a> Reader<'a> {
    /// Runs `count` paths of which just one is taken, and joins their variables and output.
    pub(super) fn fork(
        &mut self,
        frame: &mut Frame<'a>,
        count: usize,
        mut run: impl FnMut(&mut Self, &mut Frame<'a>, usize) -> Shape<'a>,
    ) -> Shape<'a> {
        let (mark, declared) = (frame.trail.len(), frame.declared);
        let mut output = None;
        // Each with the last path that assigned it, and how many did.
        let mut assigned: Vec<(Slot, Shape<'a>, usize, usize)> = Vec::new();
        for path in 0..count {
            let printed = run(self, frame, path);
            output = Some(output.map_or(printed, |output| self.either(output, printed)));
            for (slot, before) in frame.trail.drain(mark..).rev() {
                let after = std::mem::replace(&mut frame.variables[slot], before);
                match assigned.iter_mut().find(|known| known.0 == slot) {
                    Some((_, shape, last, paths)) if *last != path => {
                        (*shape, *last, *paths) = (self.either(*shape, after), path, *paths + 1);
                    }
                    None if slot < declared => assigned.push((slot, after, path, 1)),
                    _ => {}
                }
            }
            frame.declared = declared;
        }
        for (slot, shape, _, paths) in assigned {
            let shape =
                if paths < count { self.either(frame.variables[slot], shape) } else { shape };
            self.note_choice(shape);
            frame.set(slot, shape);
        }
        output.unwrap_or(Shape::NO_TEXT)
    }
}
