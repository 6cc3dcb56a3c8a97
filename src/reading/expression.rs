//! Pipelines, commands and operands.

use template::Callee;
use template::ast::{Command, Operand, Pipeline, Term};

use super::frame::Frame;
use super::reader::Reader;
use super::shape::{Choice, Shape};

impl<'a> Reader<'a> {
    pub(super) fn pipeline(
        &mut self,
        frame: &mut Frame<'a>,
        dot: Shape<'a>,
        pipeline: &'a Pipeline,
    ) -> Shape<'a> {
        let value = self.commands(frame, dot, pipeline);
        for &slot in pipeline.variables.iter().flatten() {
            // The next pass of the loop may use it, and that pass is not read.
            if slot < frame.loop_start {
                self.release(value);
            }
            // A dict that is filled later may hold anything, in a loop even before that line.
            let mut is_filled = false;
            value.each(&mut |part| {
                is_filled |= matches!(part, Shape::Dict(entries) if entries.is_empty() || frame.changes(slot));
            });
            frame.set(slot, if is_filled { self.either(value, Shape::Unknown) } else { value });
        }
        value
    }

    /// The value of a pipeline, without setting its variables.
    pub(super) fn commands(
        &mut self,
        frame: &mut Frame<'a>,
        dot: Shape<'a>,
        pipeline: &'a Pipeline,
    ) -> Shape<'a> {
        self.nested(frame.site(pipeline.extent), |reader| {
            let mut piped = None;
            for command in &pipeline.commands {
                piped = Some(reader.command(frame, dot, command, piped));
            }
            piped.unwrap_or(Shape::Nil)
        })
    }

    fn command(
        &mut self,
        frame: &mut Frame<'a>,
        dot: Shape<'a>,
        command: &'a Command,
        piped: Option<Shape<'a>>,
    ) -> Shape<'a> {
        let Command { head, arguments: operands, extent } = command;
        let callee = match head.term {
            Term::Function(Callee::And) => {
                return self.chain(frame, dot, Choice::And, operands, piped);
            }
            Term::Function(Callee::Or) => {
                return self.chain(frame, dot, Choice::Or, operands, piped);
            }
            Term::Function(callee) if head.fields.is_empty() => Some(callee),
            _ if operands.is_empty() && piped.is_none() => return self.operand(frame, dot, head),
            _ => None,
        };
        let mut arguments = Vec::with_capacity(operands.len() + 1);
        arguments.extend(operands.iter().map(|operand| self.operand(frame, dot, operand)));
        arguments.extend(piped);
        self.note_named(frame, command, &arguments);
        match (callee, &arguments[..]) {
            (Some(Callee::Include), &[name, dot]) => self.include(frame, *extent, name, dot),
            (Some(Callee::Expand), &[text, dot]) => self.expand(frame, *extent, text, dot),
            (Some(Callee::Plain(function, _)), _) => {
                self.call(frame, command, function, &arguments)
            }
            (None, _) => {
                let receiver = self.term(frame, dot, head);
                self.method(frame, receiver, head, &arguments)
            }
            _ => Shape::Unknown,
        }
    }

    /// `and` and `or`, which stop at the first operand that settles them.
    fn chain(
        &mut self,
        frame: &mut Frame<'a>,
        dot: Shape<'a>,
        choice: Choice,
        operands: &'a [Operand],
        piped: Option<Shape<'a>>,
    ) -> Shape<'a> {
        let (was_sure, detours, mut parts) = (frame.is_sure, self.detours, Vec::new());
        for operand in operands {
            let part = self.operand(frame, dot, operand);
            self.test(part);
            frame.is_sure &= self.truth(part) != Some(choice == Choice::Or);
            self.detours += 1;
            parts.push(part);
        }
        (frame.is_sure, self.detours) = (was_sure, detours);
        parts.extend(piped);
        self.first_of(choice, &parts)
    }

    fn operand(
        &mut self,
        frame: &mut Frame<'a>,
        dot: Shape<'a>,
        operand: &'a Operand,
    ) -> Shape<'a> {
        let holder = self.term(frame, dot, operand);
        self.fields(frame, holder, operand, &operand.fields)
    }

    fn term(&mut self, frame: &mut Frame<'a>, dot: Shape<'a>, operand: &'a Operand) -> Shape<'a> {
        match &operand.term {
            Term::Dot => dot,
            Term::Variable(slot) => frame.variables[*slot],
            Term::Group(pipeline) => self.pipeline(frame, dot, pipeline),
            Term::Function(callee) if callee.name() == "dict" => Shape::Dict(&[]),
            Term::Function(callee) if callee.name() == "list" => Shape::List(&[]),
            Term::Function(_) | Term::LapsedVariable | Term::Unknown => Shape::Unknown,
            Term::Nil => Shape::Nil,
            Term::Bool(value) => Shape::Bool(*value),
            Term::Int(number) => Shape::Int(*number),
            Term::Float(_) => Shape::Scalar,
            Term::Verbatim(extent) => Shape::Text(frame.text(*extent)),
            Term::Escaped(text) => Shape::Text(text),
        }
    }
}
