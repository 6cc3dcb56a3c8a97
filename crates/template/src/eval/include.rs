//! Templates that run templates, and the capture of their output.

use std::sync::LazyLock;

use memchr::memmem::Finder;
use value::{Cause, Data, Marks, Origin, Piece, Place, Unit, Value, limits};

use super::{Code, Evaluator, FaultKind, Frame, Result};
use crate::ast::Template;
use crate::parse;

/// What Go prints for nil. Helm deletes it from the output of files and of `tpl`.
pub const NO_VALUE: &[u8] = b"<no value>";

/// A parsed template takes up to so many times the size of its text.
const PARSING_EFFORT: usize = 32;

static NO_VALUE_FINDER: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new(NO_VALUE));

/// The parsed form of each text that `tpl` was given, shared by all renders of a chart.
#[derive(Default)]
pub struct Expansions(elsa::sync::FrozenMap<Vec<u8>, Box<Template>>);

impl<'a> Evaluator<'a> {
    pub(super) fn include(
        &mut self,
        name: Value<'a>,
        dot: Value<'a>,
        place: Place<'a>,
    ) -> Result<Value<'a>> {
        let text = name.as_bytes().unwrap_or_default();
        match self.definitions.get(text) {
            Some(&code) => self.enter_or_repeat(text, code, dot, place),
            None if self.host.may_define(text) => Ok(self.unknown()),
            None => self.fail(
                FaultKind::UndefinedTemplate,
                place,
                &[name],
                format!("helper `{}` is not defined", String::from_utf8_lossy(text)),
            ),
        }
    }

    pub(super) fn expand(
        &mut self,
        source: Value<'a>,
        dot: Value<'a>,
        place: Place<'a>,
    ) -> Result<Value<'a>> {
        let text = source.as_bytes().unwrap_or_default();
        limits::spend(text.len());
        if memchr::memmem::find(text, b"{{").is_none() && NO_VALUE_FINDER.find(text).is_none() {
            let cause = Cause::Call {
                name: "tpl",
                arguments: self.arena.alloc_slice_copy(&[source]),
                passed: source.origin,
                layout: None,
            };
            return Ok(
                source.with_origin(Some(self.arena.alloc(Origin { marks: source.marks(), cause })))
            );
        }
        let cache = &self.expansions.0;
        let template = cache.get(text).unwrap_or_else(|| {
            limits::spend(text.len() * PARSING_EFFORT);
            cache.insert(text.to_vec(), Box::new(parse(text, self.library)))
        });
        let unit = &*self.arena.alloc(Unit::Text(source));
        if let Some(error) = &template.error {
            self.calls.push((place, b""));
            let result = self.fail(
                FaultKind::Syntax,
                Place { unit, start: error.extent.start, end: error.extent.end },
                &[source],
                error.message.clone(),
            );
            self.calls.pop();
            return result;
        }
        let code = Code { body: &template.body, template, text, unit, first_guard: None };
        // What the text defines stays inside it.
        let outer = (!template.defines.is_empty()).then(|| {
            self.steps += self.definitions.len() / 16;
            self.watch.note_change();
            self.definitions.clone()
        });
        self.define(code);
        let output = self.enter(b"", code, dot, place, true);
        if let Some(outer) = outer {
            self.definitions = outer;
            self.watch.note_change();
        }
        output
    }

    /// Takes in the definitions of a template, which replace those of the same name.
    pub fn define(&mut self, code: Code<'a>) {
        for define in &code.template.defines {
            if !define.is_blank || !self.definitions.contains_key(&*define.name) {
                self.definitions.insert(&define.name, Code { body: &define.body, ..code });
            }
        }
    }

    pub(super) fn enter(
        &mut self,
        name: &'a [u8],
        code: Code<'a>,
        mut dot: Value<'a>,
        place: Place<'a>,
        drops_nil: bool,
    ) -> Result<Value<'a>> {
        self.check_depth(name, place)?;
        self.step(place)?;
        if dot.is_nil() {
            dot.data = Data::Missing;
        }
        self.calls.push((place, name));
        self.nesting += code.template.depth;
        let output = self.capture(code, dot, drops_nil);
        self.nesting -= code.template.depth;
        self.calls.pop();
        output
    }

    pub(super) fn capture(
        &mut self,
        code: Code<'a>,
        dot: Value<'a>,
        drops_nil: bool,
    ) -> Result<Value<'a>> {
        let frame = Frame { code, variables: self.variables.len() };
        limits::spend(code.body.slots);
        self.variables.push(dot);
        self.variables.resize(frame.variables + code.body.slots.max(1), Value::MISSING);
        let (start, first_piece, first_decision) =
            (self.output.len(), self.pieces.len(), self.decisions.len() as u32);
        let outer_start = std::mem::replace(&mut self.output_start, start);
        self.nodes(&frame, dot, &code.body.nodes)?;
        let mut text = &*self.arena.alloc_slice_copy(&self.output[start..]);
        let pieces = self.arena.alloc_slice_copy(&self.pieces[first_piece..]);
        if drops_nil && NO_VALUE_FINDER.find(text).is_some() {
            text = self.arena.alloc_slice_copy(&without_nil(text, pieces));
        }
        self.text_bytes += text.len();
        self.output.truncate(start);
        self.pieces.truncate(first_piece);
        self.variables.truncate(frame.variables);
        self.output_start = outer_start;
        let marks = pieces
            .iter()
            .filter_map(|piece| piece.value)
            .fold(Marks::NONE, |marks, value| marks | value.marks());
        let cause =
            Cause::Output { pieces, decisions: (first_decision, self.decisions.len() as u32) };
        Ok(Value::from(text).with_origin(Some(self.arena.alloc(Origin { marks, cause }))))
    }
}

/// Deletes `<no value>`, and moves the ends of the pieces to match.
fn without_nil(text: &[u8], pieces: &mut [Piece]) -> Vec<u8> {
    let cuts: Vec<usize> = NO_VALUE_FINDER.find_iter(text).collect();
    for piece in pieces {
        let end = piece.end as usize;
        let begun = cuts.partition_point(|&cut| cut < end);
        let overhang =
            cuts[..begun].last().map_or(0, |cut| (cut + NO_VALUE.len()).saturating_sub(end));
        piece.end = (end + overhang - begun * NO_VALUE.len()) as u32;
    }
    let starts = std::iter::once(0).chain(cuts.iter().map(|cut| cut + NO_VALUE.len()));
    starts
        .zip(cuts.iter().copied().chain([text.len()]))
        .flat_map(|(start, end)| &text[start..end])
        .copied()
        .collect()
}
