//! Lists of nodes, branches and loops.

use std::collections::BTreeMap;

use source::Extent;
use template::ast::{Control, Keyword, Node};

use super::frame::Frame;
use super::reader::Reader;
use super::shape::Shape;
use super::{Hole, syntax};

/// A loop over a longer constant list is read once, for all its items.
const MAX_UNROLLED: usize = 32;
/// An `if` with more reads than this does more than choose between two names for one value.
const MAX_STAND_IN_READS: usize = 16;

impl<'a> Reader<'a> {
    /// Gives their output.
    pub(super) fn nodes(
        &mut self,
        frame: &mut Frame<'a>,
        dot: Shape<'a>,
        nodes: &'a [Node],
    ) -> Shape<'a> {
        let mut output = Shape::NO_TEXT;
        for node in nodes {
            let printed = match node {
                Node::Text(extent) => Shape::Text(frame.text(*extent)),
                Node::Action(pipeline, extent) => {
                    let value = self.pipeline(frame, dot, pipeline);
                    if !pipeline.variables.is_empty() {
                        continue;
                    }
                    self.print(frame, *extent, value)
                }
                Node::Control(control) => {
                    self.nested(frame.site(control.condition.extent), |reader| {
                        match control.keyword {
                            Keyword::If | Keyword::With => reader.branches(frame, dot, control),
                            Keyword::Range => reader.range(frame, dot, control),
                        }
                    })
                }
                Node::Template { name, argument, extent, .. } => {
                    let argument = argument.as_ref().map(|given| self.pipeline(frame, dot, given));
                    let argument = argument.unwrap_or(Shape::Nil);
                    self.nested(frame.site(*extent), |reader| {
                        reader.include(frame, *extent, Shape::Text(name), argument)
                    })
                }
                Node::Break | Node::Continue => continue,
            };
            // Nothing looks at the output of a file.
            output = if frame.caller.is_some() || !frame.unit.is_own || !frame.is_sure {
                self.concatenate(output, printed)
            } else {
                Shape::Scalar
            };
        }
        output
    }

    fn print(&mut self, frame: &Frame<'a>, extent: Extent, value: Shape<'a>) -> Shape<'a> {
        self.release(value);
        match value {
            Shape::Setting(key) | Shape::Shown(key)
                if frame.is_evidence() && !self.keys[key].is_declared() =>
            {
                let (site, is_reached) = (frame.site(extent), self.detours == 0);
                let switch = self.switch;
                self.seen.holes.entry(key).or_default().push(Hole { site, is_reached, switch });
                Shape::Scalar
            }
            Shape::Bool(value) => Shape::Text(if value { b"true" } else { b"false" }),
            Shape::Not(_) | Shape::Equals(..) => {
                self.either(Shape::Text(b"true"), Shape::Text(b"false"))
            }
            Shape::Choice(..) if value.alternatives().iter().all(|part| part.is_literal()) => {
                self.map_each(value, |reader, part| reader.print(frame, extent, part))
            }
            _ => value,
        }
    }

    fn branches(
        &mut self,
        frame: &mut Frame<'a>,
        dot: Shape<'a>,
        control: &'a Control,
    ) -> Shape<'a> {
        let start = self.seen.reads.len();
        let condition = self.pipeline(frame, dot, &control.condition);
        self.test(condition);
        if frame.is_evidence() {
            condition.each(&mut |part| {
                if let Shape::Setting(key) = part {
                    self.keys[key].is_guard = true;
                }
            });
            self.note_retired(frame, control, start);
        }
        if frame.is_judged {
            self.judge(frame, control, condition);
        }
        let (truth, usual) = (self.truth(condition), self.default_truth(condition));
        let truth = truth.filter(|_| self.seen.uses.is_none());
        let take = |reader: &mut Self, frame: &mut Frame<'a>, holds: bool| {
            let nodes = if holds { &control.then } else { &control.otherwise };
            if nodes.is_empty() {
                return Shape::NO_TEXT;
            }
            let dot = match (control.keyword, holds) {
                (Keyword::With, true) => reader.when_true(condition),
                _ => dot,
            };
            let (facts, detour) = (frame.facts.len(), usize::from(usual != Some(holds)));
            if frame.is_judged {
                reader.assume(frame, frame.site(control.condition.extent), condition, holds);
            }
            let outer = reader.switch;
            reader.switch = outer.or_else(|| reader.absent_switch(condition, holds));
            reader.detours += detour;
            let output = reader.nodes(frame, dot, nodes);
            reader.detours -= detour;
            reader.switch = outer;
            frame.facts.truncate(facts);
            output
        };
        let Some(holds) = truth else {
            let mut middle = start;
            let output = self.fork(frame, 2, |reader, frame, path| {
                middle = reader.seen.reads.len();
                take(reader, frame, path == 0)
            });
            if middle < self.seen.reads.len() && self.seen.reads.len() - start <= MAX_STAND_IN_READS
            {
                let reads =
                    self.seen.reads[start..].iter().map(|&(key, _)| key).collect::<Vec<_>>();
                self.note_stand_ins(&reads[..middle - start], &reads[middle - start..]);
            }
            return output;
        };
        // What the author has switched off, or lost by a slip, still counts as read.
        if frame.is_judged {
            let variables = frame.variables.clone();
            (frame.is_sure, frame.is_judged) = (false, false);
            self.fork(frame, 1, |reader, frame, _| take(reader, frame, !holds));
            (frame.is_sure, frame.is_judged, frame.variables) = (true, true, variables);
        }
        take(self, frame, holds)
    }

    fn range(&mut self, frame: &mut Frame<'a>, dot: Shape<'a>, control: &'a Control) -> Shape<'a> {
        let subject = self.commands(frame, dot, &control.condition);
        self.test(subject);
        if let Some(lists) = subject.alternatives().iter().map(passes).collect::<Option<Vec<_>>>()
            && !syntax::jumps(&control.then)
        {
            return self.fork(frame, lists.len(), |reader, frame, path| {
                reader.unroll(frame, control, &lists[path])
            });
        }
        // One pass stands for all, so it cannot know what the pass before it assigned.
        let declared = frame.declared;
        for slot in syntax::assigned(&control.then).into_iter().filter(|&slot| slot < declared) {
            let widened = self.either(frame.variables[slot], Shape::Unknown);
            frame.set(slot, widened);
        }
        let item = self.any_item(subject);
        self.detours += 1;
        let output = self.fork(frame, 2, |reader, frame, path| {
            if path == 1 {
                return reader.nodes(frame, dot, &control.otherwise);
            }
            let outer = std::mem::replace(&mut frame.loop_start, declared);
            let output = reader.pass(frame, control, Shape::Scalar, item);
            frame.loop_start = outer;
            output
        });
        self.detours -= 1;
        self.text_from(&[output])
    }

    fn unroll(
        &mut self,
        frame: &mut Frame<'a>,
        control: &'a Control,
        passes: &[(Shape<'a>, Shape<'a>)],
    ) -> Shape<'a> {
        let (was_judged, mut output) = (std::mem::take(&mut frame.is_judged), Shape::NO_TEXT);
        for &(key, item) in passes {
            let printed = self.pass(frame, control, key, item);
            output = self.concatenate(output, printed);
        }
        frame.is_judged = was_judged;
        output
    }

    fn pass(
        &mut self,
        frame: &mut Frame<'a>,
        control: &'a Control,
        key: Shape<'a>,
        item: Shape<'a>,
    ) -> Shape<'a> {
        let (declared, slots) = (frame.declared, &control.condition.variables);
        let shapes = [key, item].into_iter().skip(2 - slots.len());
        for (slot, shape) in slots.iter().zip(shapes) {
            slot.iter().for_each(|&slot| frame.set(slot, shape));
        }
        let site = frame.site(control.condition.extent);
        let output = self.nested(site, |reader| reader.nodes(frame, item, &control.then));
        frame.declared = declared;
        output
    }
}

/// The key and the item of each pass of a loop, if those are known and few.
fn passes<'a>(subject: &Shape<'a>) -> Option<Vec<(Shape<'a>, Shape<'a>)>> {
    let passes: Vec<_> = match *subject {
        Shape::List(items) => (0..).map(Shape::Int).zip(items.iter().copied()).collect(),
        Shape::Dict(entries) => {
            let sorted: BTreeMap<_, _> = entries.iter().copied().collect();
            sorted.into_iter().map(|(key, item)| (Shape::Text(key), item)).collect()
        }
        _ => return None,
    };
    (1..=MAX_UNROLLED).contains(&passes.len()).then_some(passes)
}
