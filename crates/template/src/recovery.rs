//! Going on after a syntax error, so that a half-typed action leaves the rest of use.

use memchr::memmem;
use source::{Extent, line_around};

use super::ast::{Command, Node, Operand, Pipeline, SyntaxError, Template, Term};
use super::library::Library;
use super::parser::{Parser, Result, parse_draft};

/// Each search for the end of a broken action may run through the whole text.
const MAX_ERRORS: usize = 200;

/// A body that [is broken](crate::ast::Body::is_broken) gives only unknown text.
pub fn parse(text: &[u8], library: &Library) -> Template {
    let mut template = parse_draft(text, library);
    let Some(extent) = template.error.as_ref().map(|error| error.extent) else { return template };
    let defined = template.defines.iter_mut().map(|define| &mut define.body);
    for body in defined.chain([&mut template.body]).filter(|body| body.is_broken) {
        body.nodes = vec![Node::Action(unknown(extent), extent)];
        body.slots = 1;
    }
    template
}

pub(super) fn unknown(extent: Extent) -> Pipeline {
    let head = Operand { term: Term::Unknown, fields: Vec::new(), extent };
    let commands = vec![Command { head, arguments: Vec::new(), extent }];
    Pipeline { variables: Vec::new(), commands, extent }
}

impl Parser<'_> {
    /// Only the first error is kept, since the others may follow from it.
    pub(super) fn note(&mut self, error: SyntaxError) {
        self.errors += 1;
        self.template.error.get_or_insert(error);
    }

    /// Reads the rest of an action with its `}}`, or passes over it and gives `None`.
    pub(super) fn action<T>(
        &mut self,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<(Option<T>, Extent)> {
        let mut error = match read(self).and_then(|it| Ok((Some(it), self.close_action()?))) {
            Err(error) if !self.is_past_limit() && self.errors < MAX_ERRORS => error,
            result => return result,
        };
        let (start, inside) = (self.action_start, self.action_start + 2);
        let fault = inside.max(error.extent.start as usize);
        self.at = closing(self.text, fault).unwrap_or_else(|| {
            let line_end = line_around(self.text, start).end;
            // What follows on other lines was not meant as a part of it.
            if fault > line_end {
                error = self.error(start..inside, "this action has no `}}`");
            }
            memmem::find(&self.text[inside..line_end], b"{{").map_or(line_end, |at| inside + at)
        });
        self.note(*error);
        Ok((None, Extent::new(start..self.at)))
    }
}

/// The end of the action that is open at `from`, unless the next `}}` belong to other actions.
fn closing(text: &[u8], from: usize) -> Option<usize> {
    let last = line_around(text, from + memmem::find(&text[from..], b"}}")?).end;
    let (mut at, mut open) = (from, 1);
    while open > 0 {
        match text.get(at..last)? {
            [b'{', b'{', ..] => (at, open) = (at + 2, open + 1),
            [b'}', b'}', ..] => (at, open) = (at + 2, open - 1),
            _ => at += 1,
        }
    }
    Some(at)
}
