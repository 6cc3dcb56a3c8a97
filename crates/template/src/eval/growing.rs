//! `$list = append $list ITEM` in a loop.
//!
//! Each `append` copies its list. Go collects the old copies, but an arena keeps them all, so a
//! long list grows in place here until its variable is read.

use value::limits::MAX_LIST_ITEMS;
use value::{Cause, Data, ListType, Marks, Origin, Value};

use super::{Evaluator, Frame, Result};
use crate::ast::{Operand, Pipeline, Term};

/// Copies of a shorter list cost next to nothing.
const LONG_LIST: usize = 64;

pub(super) struct Growing<'a> {
    /// The list before it grew.
    start: Value<'a>,
    items: bumpalo::collections::Vec<'a, Value<'a>>,
    /// The variable has this origin until something else is assigned to it.
    token: &'a Origin<'a>,
}

/// The variable and the item, if the pipeline appends to the variable that it assigns to.
fn self_append(pipeline: &Pipeline) -> Option<(usize, &Operand)> {
    let ([Some(slot)], [command]) = (&pipeline.variables[..], &pipeline.commands[..]) else {
        return None;
    };
    let (Term::Function(callee), [list, item]) = (&command.head.term, &command.arguments[..])
    else {
        return None;
    };
    let is_same = matches!(list.term, Term::Variable(read) if read == *slot);
    let is_bare = list.fields.is_empty() && command.head.fields.is_empty();
    (is_same && is_bare && matches!(callee.name(), "append" | "mustAppend" | "push" | "mustPush"))
        .then_some((*slot, item))
}

impl<'a> Evaluator<'a> {
    /// Runs an action if it appends to a long list, and says whether it did.
    pub(super) fn grow(
        &mut self,
        frame: &Frame<'a>,
        dot: Value<'a>,
        pipeline: &'a Pipeline,
    ) -> Result<bool> {
        let Some((slot, item)) = self_append(pipeline) else { return Ok(false) };
        let index = frame.variables + slot;
        let held = self.variables[index].as_list().map_or(0, <[Value]>::len);
        let length = self.growing.get(&index).map_or(held, |list| list.items.len());
        if held < LONG_LIST || length >= MAX_LIST_ITEMS {
            return Ok(false);
        }
        self.step(frame.place(pipeline.extent))?;
        let item = self.lone_operand(frame, dot, item)?;
        let mut list = self.take_growing(index).unwrap_or_else(|| self.start_growing(index));
        list.items.push(if item.is_nil() { Value::NIL.with_origin(item.origin) } else { item });
        self.growing.insert(index, list);
        Ok(true)
    }

    fn start_growing(&mut self, index: usize) -> Growing<'a> {
        let start = self.variables[index];
        let known = start.as_list().unwrap_or_default();
        let mut items = bumpalo::collections::Vec::with_capacity_in(known.len() + 1, self.arena);
        items.extend_from_slice_copy(known);
        let token = Origin::new(self.arena, Cause::Output { pieces: &[], decisions: (0, 0) });
        self.variables[index].origin = Some(token);
        Growing { start, items, token }
    }

    fn take_growing(&mut self, index: usize) -> Option<Growing<'a>> {
        let origin = self.variables[index].origin;
        let list = self.growing.remove(&index)?;
        origin.is_some_and(|origin| std::ptr::eq(origin, list.token)).then_some(list)
    }

    /// A variable's value, with all that was appended to it.
    pub(super) fn variable(&mut self, index: usize) -> Value<'a> {
        if let Some(Growing { start, items, .. }) = self.take_growing(index) {
            let list = |items| Value::new(Data::List(items, ListType::Any));
            let items = items.into_bump_slice();
            let added = &items[start.as_list().map_or(0, <[Value]>::len)..];
            let marks = added.iter().fold(Marks::NONE, |marks, item| marks | item.marks());
            let parts = self.arena.alloc([start, self.result("list", added, marks, list(added))]);
            self.variables[index] =
                self.result("concat", parts, marks | start.marks(), list(items));
        }
        self.variables[index]
    }
}
