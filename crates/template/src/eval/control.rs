//! `if`, `with` and `range`.

use source::UNKNOWN;
use value::{Cause, Data, Marks, Origin, Value};

use super::{Decision, Evaluator, FaultKind, Flow, Frame, Result, describe};
use crate::ast::{self, Control, Keyword, Node, Pipeline};
use crate::function::Param;

impl<'a> Evaluator<'a> {
    pub(super) fn control(
        &mut self,
        frame: &Frame<'a>,
        dot: Value<'a>,
        control: &'a Control,
    ) -> Result<Flow> {
        let unanswered = self.unanswered.len();
        let value = self.pipeline(frame, dot, &control.condition)?;
        self.unanswered.truncate(unanswered);
        let place = frame.place(control.condition.extent);
        if value.marks().has(Marks::UNKNOWN) {
            return self.skip(frame, control);
        }
        let taken = match (control.keyword, value.data) {
            (Keyword::Range, Data::Int(..)) if control.condition.variables.len() > 1 => {
                let message = "`range` over a number sets one variable, not two".to_owned();
                self.fail(FaultKind::Type(Param::List), place, &[value], message)?;
                return self.skip(frame, control);
            }
            (Keyword::Range, Data::Int(count, _)) => count > 0,
            (Keyword::Range, Data::Str(_) | Data::Float(_) | Data::Bool(_) | Data::Struct(_)) => {
                let message = format!(
                    "`range` needs a list or a map, but `{}` is {}",
                    frame.quote(control.condition.extent),
                    describe(value)
                );
                self.fail(FaultKind::Type(Param::List), place, &[value], message)?;
                return self.skip(frame, control);
            }
            _ => value.is_true(),
        };
        let (guard, within) =
            (frame.code.first_guard.map(|first| first + control.guard), self.within);
        self.within = Some(self.decisions.len() as u32);
        self.decisions.push(Decision { guard, control, place, value, taken, within });
        let flow = match control.keyword {
            _ if !taken => self.nodes(frame, dot, &control.otherwise),
            Keyword::If => self.nodes(frame, dot, &control.then),
            Keyword::With => self.nodes(frame, value, &control.then),
            Keyword::Range => self.range(frame, control, value).map(|()| Flow::Next),
        };
        self.within = within;
        flow
    }

    /// Stands in for a block whose condition is unknown: so are its output and what it assigns.
    fn skip(&mut self, frame: &Frame<'a>, control: &'a Control) -> Result<Flow> {
        let unknown = self.unknown();
        let (mut writes, mut spans_lines) = (false, false);
        for branch in [&control.then, &control.otherwise] {
            ast::walk(branch, &mut |_| self.steps += 1);
            ast::walk(branch, &mut |node| match node {
                Node::Action(Pipeline { variables, .. }, _) if !variables.is_empty() => {
                    variables
                        .iter()
                        .flatten()
                        .for_each(|slot| self.variables[frame.variables + slot] = unknown);
                }
                Node::Text(text) => {
                    (writes, spans_lines) =
                        (true, spans_lines || frame.text(*text).contains(&b'\n'))
                }
                Node::Action(_, action) => {
                    (writes, spans_lines) =
                        (true, spans_lines || frame.quote(*action).contains("indent"))
                }
                Node::Template { .. } => writes = true,
                _ => {}
            });
        }
        if writes {
            let edge: &[u8] = if spans_lines { b"\n" } else { b"" };
            self.output.extend([edge, UNKNOWN.as_bytes(), edge].concat());
            self.end_piece(frame.place(control.condition.extent), Some(unknown));
        }
        Ok(Flow::Next)
    }

    fn range(
        &mut self,
        frame: &Frame<'a>,
        control: &'a Control,
        collection: Value<'a>,
    ) -> Result<()> {
        let arena = self.arena;
        let mut round = |key: Value<'a>, item: Value<'a>| {
            self.step(frame.place(control.condition.extent))?;
            for (slot, value) in control.condition.variables.iter().rev().zip([item, key]) {
                slot.iter().for_each(|slot| self.variables[frame.variables + slot] = value);
            }
            Ok(self.nodes(frame, item, &control.then)? == Flow::Break)
        };
        let ends = |outcome: &Result<bool>| !matches!(outcome, Ok(false));
        let last = match collection.data {
            Data::List(items, _) => items
                .iter()
                .zip(0..)
                .map(|(&item, index)| round(Value::int(index), item))
                .find(ends),
            Data::Map(map) => {
                let key_of = |key: &'a [u8], item: Value<'a>| {
                    Value::from(key).with_origin(
                        item.origin.map(|origin| Origin::new(arena, Cause::KeyOf(origin))),
                    )
                };
                let entries =
                    bumpalo::collections::Vec::from_iter_in(map.iter(), arena).into_bump_slice();
                entries.iter().map(|&(key, item)| round(key_of(key, item), item)).find(ends)
            }
            Data::Int(count, int_type) => (0..count)
                .map(|index| round(Value::NIL, Value::new(Data::Int(index, int_type))))
                .find(ends),
            _ => None,
        };
        last.transpose().map(drop)
    }
}
