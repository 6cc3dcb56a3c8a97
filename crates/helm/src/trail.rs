//! Chooses, of all the places that a piece of output passed, the one that a person would edit.

use std::ops::Range;

use bstr::ByteSlice;
use source::Label;
use source::{Span, line_around};
use template::{Source, Strand, span_of, trace};
use value::{Place, Value};

use super::assignment::KeyPath;
use super::tree::Chart;

/// How much is traced of the line before a value. In JSON, a line may be a whole document.
const LONGEST_LEAD: usize = 200;

pub struct Trail<'a> {
    pub span: Span,
    /// The values behind it, and the way from it to the output.
    pub labels: Vec<Label>,
    pub strands: Vec<Strand<'a>>,
    /// Where a helper builds the text.
    pub built: Option<Span>,
}

fn same<'a>(left: &Place<'a>, right: &Place<'a>) -> bool {
    std::ptr::eq(left.unit, right.unit) && left.start == right.start
}

/// How many actions all strands passed together.
fn shared_depth<'s, 'a: 's>(mut strands: impl Iterator<Item = &'s Strand<'a>>) -> usize {
    let Some(first) = strands.next() else { return 0 };
    strands.fold(first.way.len(), |depth, strand| {
        first
            .way
            .iter()
            .zip(&strand.way)
            .take(depth)
            .take_while(|(left, right)| same(left, right))
            .count()
    })
}

/// What stands for all strands in the template that `depth` actions lead to.
fn span_at(strands: &[Strand], depth: usize) -> Option<Span> {
    let spans = strands.iter().filter_map(|strand| match strand.way.get(depth) {
        Some(&action) => span_of(action),
        None if matches!(strand.source, Source::Text(_)) => strand.source.span(),
        None => None,
    });
    let join = |all: Span, next: Span| {
        if all.file.path == next.file.path && all.range.start <= next.range.start {
            Span::new(&all.file, all.range.start..all.range.end.max(next.range.end))
        } else {
            all
        }
    };
    spans.reduce(join)
}

fn is_quote(strand: &Strand) -> bool {
    matches!(&strand.source, Source::Text(span) if span.text().iter().all(|byte| b"\"' ".contains(byte)))
}

/// Who answers for a value that one setting gives whole.
#[derive(Clone, Copy, PartialEq)]
pub enum Blame {
    Setting,
    /// The action that printed it.
    Action,
}

/// The trail of a key or a value. One that several parts make up is blamed on the template that
/// holds its line.
pub fn field<'a>(
    root: &Chart,
    output: Value<'a>,
    range: Range<usize>,
    blame: Blame,
) -> Option<Trail<'a>> {
    let text = output.as_bytes()?;
    let line = line_around(text, range.start);
    let range = range.start..range.end.min(line.end).max(range.start);
    let line_start = range.start - text[line.start..range.start].trim_ascii_start().len();
    let lead_start = line_start.max(range.start.saturating_sub(LONGEST_LEAD));
    let (lead, strands) = (trace(output, lead_start..range.start), trace(output, range.clone()));
    // The key, or the start of the line, says which template the value is a part of.
    let lead = lead.iter().rev().find(|strand| line_start < range.start && !is_quote(strand));
    let depth = shared_depth(strands.iter().chain(lead));
    // An action that adds a constant to a helper's text is the one that makes the value.
    let is_added = |it: &Strand| it.way.len() == depth && matches!(it.source, Source::Constant(_));
    let depth = depth - usize::from(depth > 0 && strands.iter().chain(lead).any(is_added));
    let mut content = strands.iter().filter(|strand| !is_quote(strand));
    let setting = content
        .next()
        .filter(|only| matches!(only.source, Source::Setting { .. }) && content.next().is_none());
    let setting = setting.filter(|_| blame == Blame::Setting).and_then(|only| only.source.span());
    let mut trail = assemble(root, setting.clone(), depth, strands.clone())?;
    let content: Vec<Strand> = strands.into_iter().filter(|strand| !is_quote(strand)).collect();
    let built = (depth + 1..=shared_depth(content.iter())).rev().find_map(|inner| {
        let constant = || content.first()?.source.span();
        span_at(&content, inner).or_else(constant).filter(|span| root.owns(span))
    });
    if let Some(span) = built.filter(|_| setting.is_none() && blame == Blame::Setting) {
        trail.built = Some(span.first_line());
        trail
            .labels
            .insert(0, Label { message: "it is built here".into(), span: span.first_line() });
    }
    Some(trail)
}

/// The trail of text whose place in the output is wrong: the action that put it there, and never
/// the values that it printed.
pub fn layout<'a>(root: &Chart, output: Value<'a>, range: Range<usize>) -> Option<Trail<'a>> {
    let text = output.as_bytes()?;
    let strands = trace(output, range.clone());
    let first = strands.iter().position(|strand| !is_quote(strand)).unwrap_or(0);
    let margin = trace(output, line_around(text, range.start).start.saturating_sub(1)..range.start);
    let starts_line =
        text[line_around(text, range.start).start..range.start].trim_ascii().is_empty();
    let blamed = if starts_line { strands.get(first..=first)? } else { &strands[..] };
    let depth = shared_depth(blamed.iter().chain(margin.first()));
    let trail = assemble(root, None, depth, blamed.to_vec())?;
    Some(Trail { strands, ..trail })
}

/// The trail of a block that an action indents wrongly: the innermost one that indents it.
pub fn indentation<'a>(root: &Chart, output: Value<'a>, range: Range<usize>) -> Option<Trail<'a>> {
    let strands = trace(output, range.clone());
    let first = strands.first()?;
    let indents =
        |place: &Place| span_of(*place).is_some_and(|it| it.text().contains_str("indent"));
    let depth = first.way.iter().rposition(indents).unwrap_or(first.way.len().saturating_sub(1));
    assemble(root, None, depth, vec![first.clone()])
}

fn assemble<'a>(
    root: &Chart,
    setting: Option<Span>,
    depth: usize,
    strands: Vec<Strand<'a>>,
) -> Option<Trail<'a>> {
    let levels = (0..=depth).rev().filter_map(|depth| span_at(&strands, depth));
    let mut way: Vec<Span> =
        setting.iter().cloned().chain(levels).map(|span| span.first_line()).collect();
    way.dedup();
    let own = way.iter().position(|span| root.owns(span)).unwrap_or(0);
    let span = way.get(own)?.clone();
    let mut labels = Vec::new();
    for (index, place) in way
        .into_iter()
        .enumerate()
        .filter(|(index, place)| *index != own && (*index == 0 || own == 0 || root.owns(place)))
    {
        let message = match index {
            0 => "it is written here",
            _ if setting.is_some() && labels.is_empty() => "it is used here",
            _ => "included here",
        };
        labels.push(Label { message: message.to_owned(), span: place });
    }
    for strand in strands.iter().filter(|_| setting.is_none()).take(8) {
        if let (Source::Setting { setting, .. }, Some(span)) =
            (&strand.source, strand.source.span())
        {
            labels.push(Label {
                message: format!("`{}` is set here", KeyPath::from(setting.steps())),
                span: span.first_line(),
            });
        }
    }
    labels.truncate(4);
    Some(Trail { span, labels, strands, built: None })
}
