//! What a value may be, whatever values the chart is given.

use super::keys::KeyId;
use super::reader::Reader;

/// These bound the work on one shape. What is dropped to keep them counts as read.
const MAX_ALTERNATIVES: usize = 24;
const MAX_WEIGHT: usize = 200;
/// Longer text is no name, key or flag.
pub const MAX_TEXT_BYTES: usize = 256;

/// A chart's position in [`Reader::scopes`].
pub type ScopeId = usize;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Shape<'a> {
    Unknown,
    /// Some string, number or boolean.
    Scalar,
    Nil,
    Bool(bool),
    Int(i64),
    Text(&'a [u8]),
    /// Text with [`source::UNKNOWN`] for the parts that vary.
    Pattern(&'a [u8]),
    /// The value at a key under `.Values`.
    Setting(KeyId),
    /// Text that shows a setting which is absent or holds templates.
    Shown(KeyId),
    /// Text that shows one of a chart's files, by its position.
    File(ScopeId, usize),
    Object(Object, ScopeId),
    Dict(&'a [(&'a [u8], Shape<'a>)]),
    List(&'a [Shape<'a>]),
    /// A list of any length.
    Items(&'a Shape<'a>),
    Choice(Choice, &'a [Shape<'a>]),
    Not(&'a Shape<'a>),
    /// Whether a setting equals a constant.
    Equals(KeyId, &'a Shape<'a>),
}

/// Helm's built-in objects.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Object {
    Root,
    Chart,
    Files,
    Release,
    Subcharts,
    Template,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Choice {
    /// Any of them, as after the branches of an `if`.
    Either,
    /// The first that is not empty, as from `or` and `default`.
    Or,
    /// The first that is empty, as from `and`.
    And,
}

impl<'a> Shape<'a> {
    pub const NO_TEXT: Self = Self::Text(b"");

    pub fn is_literal(self) -> bool {
        matches!(self, Self::Bool(_) | Self::Int(_) | Self::Text(_))
    }

    pub fn is_constant(self) -> bool {
        self.is_literal()
            || matches!(self, Self::List(items) if items.iter().all(|item| item.is_literal()))
    }

    pub fn is_scalar(self) -> bool {
        self.is_literal() || matches!(self, Self::Scalar | Self::Pattern(_) | Self::Shown(_))
    }

    pub fn alternatives(&self) -> &[Self] {
        match self {
            Self::Choice(Choice::Either, alternatives) => alternatives,
            _ => std::slice::from_ref(self),
        }
    }

    /// Visits each value that it may be.
    pub fn each(self, visit: &mut impl FnMut(Self)) {
        match self {
            Self::Choice(_, choices) => choices.iter().for_each(|choice| choice.each(visit)),
            _ => visit(self),
        }
    }

    /// Visits each setting that it may be, show or ask about.
    pub fn each_setting(self, visit: &mut dyn FnMut(KeyId)) {
        self.each(&mut |part| match part {
            Self::Setting(key) | Self::Shown(key) | Self::Equals(key, _) => visit(key),
            Self::Not(inner) => inner.each_setting(visit),
            _ => {}
        });
    }

    /// Visits it and all that it may hold.
    pub fn each_within(self, visit: &mut impl FnMut(Self)) {
        visit(self);
        match self {
            Self::Choice(_, parts) | Self::List(parts) => {
                parts.iter().for_each(|part| part.each_within(visit));
            }
            Self::Dict(entries) => entries.iter().for_each(|(_, part)| part.each_within(visit)),
            Self::Items(item) => item.each_within(visit),
            _ => {}
        }
    }

    fn weight(self) -> usize {
        let mut weight = 0;
        self.each_within(&mut |part| match part {
            Self::Not(inner) => weight += 1 + inner.weight(),
            _ => weight += 1,
        });
        weight
    }
}

impl<'a> Reader<'a> {
    /// Gives up following a value: every setting in it counts as read, with all below it.
    pub(super) fn release(&mut self, shape: Shape<'a>) {
        shape.each_within(&mut |part| {
            if let Shape::Setting(key) = part {
                self.keys[key].is_read_whole = true;
            }
        });
    }

    pub(super) fn bounded(&mut self, shape: Shape<'a>) -> Shape<'a> {
        if shape.weight() <= MAX_WEIGHT {
            return shape;
        }
        self.release(shape);
        Shape::Unknown
    }

    pub(super) fn choice(&mut self, choice: Choice, parts: &[Shape<'a>]) -> Shape<'a> {
        match parts {
            [] => Shape::Nil,
            [only] => *only,
            _ => self.bounded(Shape::Choice(choice, self.arena.alloc_slice_copy(parts))),
        }
    }

    pub(super) fn either(&mut self, left: Shape<'a>, right: Shape<'a>) -> Shape<'a> {
        if left == right {
            return left;
        }
        let known = left.alternatives();
        let mut all = bumpalo::collections::Vec::with_capacity_in(known.len() + 1, self.arena);
        all.extend_from_slice(known);
        all.extend(right.alternatives().iter().filter(|other| !known.contains(other)));
        let shape = Shape::Choice(Choice::Either, all.into_bump_slice());
        if shape.alternatives().len() <= MAX_ALTERNATIVES {
            return self.bounded(shape);
        }
        self.release(shape);
        Shape::Unknown
    }

    /// Applies `step` to each value that `shape` may be.
    pub(super) fn map_each(
        &mut self,
        shape: Shape<'a>,
        mut step: impl FnMut(&mut Self, Shape<'a>) -> Shape<'a>,
    ) -> Shape<'a> {
        let mut all = None;
        shape.each(&mut |part| {
            let result = step(self, part);
            all = Some(all.map_or(result, |all| self.either(all, result)));
        });
        all.unwrap_or(Shape::Unknown)
    }

    /// Some text that shows the `parts`. It remembers the templates in them, for `tpl`.
    pub(super) fn text_from(&mut self, parts: &[Shape<'a>]) -> Shape<'a> {
        let mut text = Shape::Scalar;
        for part in parts {
            part.each_within(&mut |part| match part {
                Shape::Setting(key) | Shape::Shown(key) if self.keys[key].has_templates() => {
                    text = self.either(text, Shape::Shown(key));
                }
                Shape::File(..) => text = self.either(text, part),
                _ => {}
            });
        }
        text
    }

    /// One output after another.
    pub(super) fn concatenate(&mut self, left: Shape<'a>, right: Shape<'a>) -> Shape<'a> {
        let is_short =
            |shape: &Shape| matches!(shape, Shape::Text(text) if text.len() < MAX_TEXT_BYTES / 2);
        let (lefts, rights) = (left.alternatives(), right.alternatives());
        if right == Shape::NO_TEXT {
            return left;
        }
        if !lefts.iter().chain(rights).all(is_short)
            || lefts.len() * rights.len() > MAX_ALTERNATIVES
        {
            return self.text_from(&[left, right]);
        }
        self.map_each(left, |reader, left| {
            reader.map_each(right, |reader, right| match (left, right) {
                (Shape::Text(left @ [_, ..]), Shape::Text(right)) => {
                    Shape::Text(reader.arena.alloc_slice_copy(&[left, right].concat()))
                }
                _ => right,
            })
        })
    }
}
