//! Pipelines, operands and fields.

use source::Extent;
use value::{Cause, Data, Giver, MapType, Marks, Origin, Value};

use super::{Evaluator, FaultKind, Frame, Result, describe};
use crate::ast::{Command, Operand, Pipeline, Term};
use crate::functions::integer_property;

/// What a command gives to its head: operands, and then the value that is piped in.
#[derive(Clone, Copy)]
pub(super) struct Given<'a> {
    pub operands: &'a [Operand],
    pub piped: Option<Value<'a>>,
    /// The whole command.
    pub extent: Extent,
}

impl Given<'_> {
    pub fn nothing(extent: Extent) -> Self {
        Self { operands: &[], piped: None, extent }
    }

    pub fn count(&self) -> usize {
        self.operands.len() + usize::from(self.piped.is_some())
    }
}

impl<'a> Evaluator<'a> {
    pub(super) fn pipeline(
        &mut self,
        frame: &Frame<'a>,
        dot: Value<'a>,
        pipeline: &'a Pipeline,
    ) -> Result<Value<'a>> {
        let mut piped = None;
        for Command { head, arguments, extent } in &pipeline.commands {
            self.step(frame.place(*extent))?;
            let mut value = match head.term {
                Term::Nil => self.fail(
                    FaultKind::Form,
                    frame.place(*extent),
                    &[],
                    "`nil` cannot stand alone".into(),
                )?,
                _ if arguments.is_empty() && piped.is_none() => {
                    self.lone_operand(frame, dot, head)?
                }
                Term::Function(callee) if head.fields.is_empty() => self.call(
                    frame,
                    dot,
                    callee,
                    Given { operands: arguments, piped, extent: *extent },
                )?,
                _ => self.operand(
                    frame,
                    dot,
                    head,
                    Given { operands: arguments, piped, extent: *extent },
                )?,
            };
            // Go unwraps each stage's result, which is why `(.a).b` is safe where `.a.b` is not.
            if matches!(value.data, Data::Nil) {
                value.data = Data::Missing;
            }
            piped = Some(value);
        }
        let value = piped.unwrap_or(Value::MISSING);
        for slot in &pipeline.variables {
            match slot {
                Some(slot) => self.variables[frame.variables + slot] = value,
                None => {
                    let message = "`=` assigns to a variable that `:=` never declared".into();
                    self.fail(FaultKind::Form, frame.place(pipeline.extent), &[], message)?;
                }
            }
        }
        Ok(value)
    }

    pub(super) fn literal(&self, frame: &Frame<'a>, value: Value<'a>, extent: Extent) -> Value<'a> {
        value.with_origin(Some(Origin::new(self.arena, Cause::Literal(frame.place(extent)))))
    }

    /// An operand that is given no arguments.
    #[inline(always)]
    pub(super) fn lone_operand(
        &mut self,
        frame: &Frame<'a>,
        dot: Value<'a>,
        operand: &'a Operand,
    ) -> Result<Value<'a>> {
        match self.plain_operand(frame, dot, operand) {
            Some(value) => Ok(value),
            None => self.operand(frame, dot, operand, Given::nothing(operand.extent)),
        }
    }

    /// The short way for most operands: a string, or a path of keys that are all there.
    #[inline(always)]
    fn plain_operand(
        &self,
        frame: &Frame<'a>,
        dot: Value<'a>,
        operand: &Operand,
    ) -> Option<Value<'a>> {
        let mut value = match operand.term {
            Term::Dot => dot,
            Term::Variable(slot) if self.growing.is_empty() => {
                self.variables[frame.variables + slot]
            }
            Term::Verbatim(content) => self.literal(frame, frame.text(content).into(), content),
            _ => return None,
        };
        for &name in &operand.fields {
            let (map, name) = (value.as_map()?, frame.text(name));
            if map.map_type != MapType::Any && self.host.has_method(value, name) {
                return None;
            }
            value =
                map.get(name).filter(|it| it.origin.is_some() || value.marks() == Marks::NONE)?;
        }
        Some(value)
    }

    #[inline(never)]
    fn operand(
        &mut self,
        frame: &Frame<'a>,
        dot: Value<'a>,
        operand: &'a Operand,
        given: Given<'a>,
    ) -> Result<Value<'a>> {
        let extent = operand.extent;
        let mut value = match &operand.term {
            Term::Function(callee) if operand.fields.is_empty() => {
                return self.call(frame, dot, *callee, given);
            }
            Term::Function(callee) => self.call(frame, dot, *callee, Given::nothing(extent))?,
            Term::Dot => dot,
            Term::Variable(slot) => self.variable(frame.variables + slot),
            Term::LapsedVariable => {
                let written = frame.quote(extent);
                let name = written.split('.').next().unwrap_or_default();
                let message =
                    format!("variable `{name}` is declared only in the branch before this `else`");
                self.fail(FaultKind::Form, frame.place(extent), &[], message)?
            }
            Term::Group(pipeline) => self.pipeline(frame, dot, pipeline)?,
            Term::Nil => Value::MISSING,
            Term::Unknown => self.unknown(),
            Term::Bool(value) => self.literal(frame, (*value).into(), extent),
            Term::Int(number) => self.literal(frame, Value::int(*number), extent),
            Term::Float(number) => self.literal(frame, (*number).into(), extent),
            Term::Verbatim(content) => self.literal(frame, frame.text(*content).into(), *content),
            Term::Escaped(text) => self.literal(frame, (&**text).into(), extent),
        };
        let Some((last, others)) = operand.fields.split_last() else {
            return if given.count() == 0 {
                Ok(value)
            } else {
                self.not_a_function(frame, operand, given)
            };
        };
        for name in others {
            value = self.field(frame, dot, value, operand, *name, Given::nothing(extent))?;
        }
        self.field(frame, dot, value, operand, *last, given)
    }

    fn not_a_function(
        &mut self,
        frame: &Frame<'a>,
        operand: &Operand,
        given: Given<'a>,
    ) -> Result<Value<'a>> {
        let message =
            format!("`{}` is not a function, but is given arguments", frame.quote(operand.extent));
        self.fail(FaultKind::Form, frame.place(given.extent), &[], message)
    }

    fn field(
        &mut self,
        frame: &Frame<'a>,
        dot: Value<'a>,
        receiver: Value<'a>,
        operand: &Operand,
        name_extent: Extent,
        given: Given<'a>,
    ) -> Result<Value<'a>> {
        let name = frame.text(name_extent);
        let is_plain_map = receiver.as_map().is_some_and(|map| map.map_type == MapType::Any);
        // Go's methods start with a capital.
        if !is_plain_map
            && name[0].is_ascii_uppercase()
            && let Some(result) = self.method(frame, dot, receiver, name, given)?
        {
            return Ok(result);
        }
        let found = match receiver.data {
            Data::Int(number, int_type) => integer_property(self.arena, number, int_type, name),
            Data::Missing => {
                return Ok(self.absent(
                    Value::MISSING.with_origin(Origin::absent(
                        self.arena,
                        receiver.origin,
                        value::Step::Key(name),
                    )),
                    receiver,
                ));
            }
            Data::Map(map) => Some(map.get(name).unwrap_or_else(|| {
                let nil = self.absent(map.get_or_nil(self.arena, name), receiver);
                if map.map_type.holds_strings() {
                    Value::from("").with_origin(nil.origin)
                } else {
                    nil
                }
            })),
            Data::Struct(object) if name[0].is_ascii_uppercase() => {
                std::str::from_utf8(name).ok().and_then(|name| object.field(name))
            }
            _ => None,
        };
        match found {
            Some(_) if given.count() > 0 => self.not_a_function(frame, operand, given),
            Some(value) if value.origin.is_none() && receiver.marks() != Marks::NONE => {
                Ok(value.with_origin(receiver.origin))
            }
            Some(value) => Ok(value),
            None => {
                let holder =
                    frame.quote(Extent { start: operand.extent.start, end: name_extent.start - 1 });
                let holder =
                    if holder.is_empty() { "the dot".into() } else { format!("`{holder}`") };
                let name = frame.quote(name_extent);
                let message = match receiver.data {
                    Data::Struct(_) => format!("{holder} has no field `{name}`"),
                    _ => format!("cannot read `.{name}`: {holder} is {} here", describe(receiver)),
                };
                self.fail(
                    FaultKind::Field,
                    frame.place(operand.extent),
                    &[receiver, frame.text(name_extent).into()],
                    message,
                )
            }
        }
    }

    /// What stands for an entry that `holder` lacks.
    fn absent(&mut self, nil: Value<'a>, holder: Value<'a>) -> Value<'a> {
        match nil.origin {
            Some(setting) if self.host.may_give(setting) => self.unknown(),
            Some(origin) => {
                let is_invented = |origin: &'a Origin<'a>| {
                    origin
                        .setting()
                        .is_some_and(|(_, holder)| holder.giver() == Some(Giver::Explorer))
                };
                if holder.origin.is_some_and(is_invented) {
                    self.unanswered.extend(origin.setting().map(|(_, setting)| setting));
                }
                nil
            }
            None => {
                nil.with_origin(holder.origin.filter(|origin| origin.marks.has(Marks::CLUSTER)))
            }
        }
    }
}
