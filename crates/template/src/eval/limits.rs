//! Counts a render's work, and ends one that would not end by itself.

use value::limits::{self, MAX_STRING_BYTES};
use value::{Piece, Place};

use super::{Decision, Evaluator, FaultKind, Result};

/// How many actions and loop rounds one render may run.
const MAX_STEPS: usize = 5_000_000;
/// How much memory the values of one render may take.
const MAX_MEMORY: usize = 200 << 20;
/// How much text and data the functions of one render may handle.
const MAX_EFFORT: usize = 256 << 20;
/// Helm's limit on how often one template is inside itself.
const MAX_RECURSION: usize = 1001;
const MAX_CALL_DEPTH: usize = 4000;
/// Of blocks and parentheses, in all running templates together. It bounds the stack.
const MAX_NESTING: usize = 20_000;

/// So much text costs about as much as a step.
const BYTES_PER_STEP: usize = 64;

/// What counts against the limits.
#[derive(Clone, Copy)]
pub struct Cost {
    steps: usize,
    text_bytes: usize,
    effort: usize,
    memory: usize,
}

impl<'a> Evaluator<'a> {
    pub fn cost(&self) -> Cost {
        let &Self { steps, text_bytes, .. } = self;
        Cost { steps, text_bytes, effort: self.effort(), memory: self.memory() }
    }

    pub fn cost_since(&self, before: Cost) -> Cost {
        Cost {
            steps: self.steps - before.steps,
            text_bytes: self.text_bytes - before.text_bytes,
            effort: self.effort() - before.effort,
            memory: self.memory().saturating_sub(before.memory),
        }
    }

    /// Counts a file as if it ran. Near a limit it refuses, as only a run shows where that stops it.
    pub fn charge(&mut self, cost: Cost) -> bool {
        let fits = self.steps + cost.steps < MAX_STEPS / 2
            && self.effort() + cost.effort < MAX_EFFORT / 2
            && self.memory() + cost.memory < MAX_MEMORY / 4;
        if fits {
            self.steps += cost.steps;
            self.text_bytes += cost.text_bytes;
            self.spared_memory += cost.memory;
            limits::spend(cost.effort);
        }
        fits
    }

    /// What the render has cost, in steps. It is the same on every machine.
    pub fn work(&self) -> usize {
        // Caches move the effort a little, so it counts only in shares that real charts never reach.
        let share = 8 * self.effort() / MAX_EFFORT;
        self.steps + self.text_bytes / BYTES_PER_STEP + share * MAX_STEPS / 8
    }

    fn effort(&self) -> usize {
        limits::effort().wrapping_sub(self.prior_effort)
    }

    fn memory(&self) -> usize {
        self.arena.allocated_bytes() - self.arena.chunk_capacity()
            + self.spared_memory
            + self.decisions.len() * size_of::<Decision>()
            + self.pieces.len() * size_of::<Piece>()
    }

    #[inline]
    pub(super) fn step(&mut self, place: Place<'a>) -> Result<()> {
        self.steps += 1;
        self.check_limits(place)
    }

    #[inline]
    pub(super) fn check_limits(&mut self, place: Place<'a>) -> Result<()> {
        let passed = (self.steps > MAX_STEPS)
            | (self.output.len() > MAX_STRING_BYTES)
            | (self.effort() > MAX_EFFORT)
            | (self.memory() > MAX_MEMORY);
        if passed { self.stop(place) } else { Ok(()) }
    }

    #[cold]
    fn stop(&mut self, place: Place<'a>) -> Result<()> {
        let message = if self.steps > MAX_STEPS {
            format!("the render passes the limit of {MAX_STEPS} steps")
        } else if self.output.len() > MAX_STRING_BYTES {
            format!("the output passes the limit of {} MiB", MAX_STRING_BYTES >> 20)
        } else if self.effort() > MAX_EFFORT {
            format!("the render's functions pass the limit of {} MiB handled", MAX_EFFORT >> 20)
        } else {
            format!("the render's values pass the limit of {} MiB", MAX_MEMORY >> 20)
        };
        // A render that is cut short has cost all that it may.
        self.steps = self.steps.max(MAX_STEPS);
        self.fail(FaultKind::Limit, place, &[], message).map(drop)
    }

    /// Checks that one more call of the template `name` fits on the stack.
    pub(super) fn check_depth(&mut self, name: &[u8], place: Place<'a>) -> Result<()> {
        let depth = self.calls.len();
        if depth >= MAX_RECURSION {
            limits::spend(depth);
        }
        let times = || self.calls.iter().filter(|call| call.1 == name).count();
        let limit = match () {
            () if depth >= MAX_RECURSION && !name.is_empty() && times() >= MAX_RECURSION => {
                MAX_RECURSION
            }
            () if depth >= MAX_CALL_DEPTH => MAX_CALL_DEPTH,
            () if self.nesting > MAX_NESTING => MAX_NESTING,
            () => return Ok(()),
        };
        let message = format!("templates call each other past the limit of {limit} levels");
        self.fail(FaultKind::Limit, place, &[], message).map(drop)
    }
}
