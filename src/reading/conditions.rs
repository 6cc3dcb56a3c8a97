//! Whether a condition holds: for certain, by default, or given the guards around it.

use std::cell::Cell;

use template::ast::{Control, Keyword, Node};
use yaml::Kind;

use super::frame::Frame;
use super::keys::KeyId;
use super::reader::Reader;
use super::shape::{Choice, Object, Shape};
use super::syntax::is_steady;
use super::{Cause, FixedCondition, Site};

/// What a guard has settled for the nodes inside it.
pub struct Fact<'a> {
    condition: Shape<'a>,
    holds: bool,
    guard: Site<'a>,
}

impl Fact<'_> {
    fn settles(&self, question: Shape) -> Option<bool> {
        let is_filled = |constant: &Shape| {
            !matches!(constant, Shape::Bool(false) | Shape::Int(0) | Shape::Text([]))
        };
        match (self.condition, self.holds, question) {
            _ if self.condition == question => Some(self.holds),
            (Shape::Equals(known, _), true, Shape::Equals(key, _)) if known == key => Some(false),
            (Shape::Equals(known, value), true, Shape::Setting(key)) if known == key => {
                Some(is_filled(value))
            }
            (Shape::Setting(known), holds, Shape::Equals(key, value)) if known == key => {
                (holds != is_filled(value)).then_some(false)
            }
            _ => None,
        }
    }
}

/// `assumed` answers for settings, and may answer for whole conditions.
fn decide<'a>(shape: Shape<'a>, assumed: &impl Fn(Shape<'a>) -> Option<bool>) -> Option<bool> {
    assumed(shape).or_else(|| match shape {
        Shape::Nil => Some(false),
        Shape::Bool(value) => Some(value),
        Shape::Int(number) => Some(number != 0),
        Shape::Text(text) => Some(!text.is_empty()),
        Shape::List(items) => Some(!items.is_empty()),
        Shape::Dict([_, ..]) | Shape::Object(Object::Root, _) => Some(true),
        Shape::Not(inner) => decide(*inner, assumed).map(|holds| !holds),
        Shape::Choice(Choice::Either, parts) => {
            let first = decide(parts[0], assumed)?;
            parts[1..].iter().all(|&part| decide(part, assumed) == Some(first)).then_some(first)
        }
        Shape::Choice(choice, parts) => {
            let (decisive, mut is_open) = (choice == Choice::Or, false);
            for &part in parts {
                match decide(part, assumed) {
                    Some(holds) if holds == decisive => return Some(decisive),
                    Some(_) => {}
                    None => is_open = true,
                }
            }
            (!is_open).then_some(!decisive)
        }
        _ => None,
    })
}

/// Visits the tests that `and`, `or` and `not` combine.
fn each_test<'a>(shape: Shape<'a>, visit: &mut impl FnMut(Shape<'a>)) {
    match shape {
        Shape::Not(inner) => each_test(*inner, visit),
        Shape::Choice(Choice::And | Choice::Or, parts) => {
            parts.iter().for_each(|&part| each_test(part, visit))
        }
        _ => visit(shape),
    }
}

impl<'a> Reader<'a> {
    pub(super) fn truth(&self, shape: Shape<'a>) -> Option<bool> {
        decide(shape, &|_| None)
    }

    /// Under the values of values.yaml.
    pub(super) fn default_truth(&self, shape: Shape<'a>) -> Option<bool> {
        decide(shape, &|shape| match shape {
            Shape::Setting(key) => {
                Some(self.keys[key].default_value().is_some_and(|node| match node.kind() {
                    Kind::Bool(value) => value,
                    Kind::Int(number) => number != 0,
                    _ => !node.is_empty() || !node.text().is_empty(),
                }))
            }
            Shape::Equals(key, Shape::Text(text)) => {
                Some(self.keys[key].default_value()?.text().as_bytes() == *text)
            }
            _ => None,
        })
    }

    /// Notes that a template allows for the absence of these settings.
    pub(super) fn test(&mut self, shape: Shape<'a>) {
        shape.each_setting(&mut |key| self.keys[key].is_tested = true);
    }

    /// The same, where the template has something to take in their place.
    pub(super) fn test_with_fallback(&mut self, shape: Shape<'a>) {
        self.test(shape);
        shape.each_setting(&mut |key| self.keys[key].has_fallback = true);
    }

    /// A key that no values.yaml has, and that must be set for the condition to come out so.
    pub(super) fn absent_switch(&self, condition: Shape<'a>, holds: bool) -> Option<KeyId> {
        match (condition, holds) {
            (Shape::Not(inner), _) => self.absent_switch(*inner, !holds),
            (Shape::Choice(Choice::And, parts), true)
            | (Shape::Choice(Choice::Or, parts), false) => {
                parts.iter().find_map(|&part| self.absent_switch(part, holds))
            }
            (Shape::Setting(key) | Shape::Equals(key, _), true) => {
                (!self.keys[key].is_declared() && !self.keys[key].is_item).then_some(key)
            }
            _ => None,
        }
    }

    pub(super) fn negate(&mut self, shape: Shape<'a>) -> Shape<'a> {
        self.test(shape);
        if shape.is_constant() || shape == Shape::Nil {
            return self.truth(shape).map_or(Shape::Scalar, |holds| Shape::Bool(!holds));
        }
        self.bounded(Shape::Not(self.arena.alloc(shape)))
    }

    /// `and` or `or`, without the operands that it is sure to pass over.
    pub(super) fn first_of(&mut self, choice: Choice, parts: &[Shape<'a>]) -> Shape<'a> {
        let Some((&last, others)) = parts.split_last() else { return Shape::Unknown };
        let passed = Some(choice == Choice::And);
        let is_kept = |part: &Shape<'a>| {
            !(part.is_constant() || *part == Shape::Nil) || self.truth(*part) != passed
        };
        let mut kept: Vec<_> = others.iter().copied().filter(is_kept).chain([last]).collect();
        if kept[0].is_constant() || kept[0] == Shape::Nil {
            kept.drain(1..).for_each(|skipped| self.release(skipped));
        }
        let shape = self.choice(choice, &kept);
        // `and (not a) (not b)` asks whether either is set.
        if choice == Choice::Or || kept.iter().all(|part| matches!(part, Shape::Not(_))) {
            self.note_choice(shape);
        }
        shape
    }

    /// The dot inside a `with`.
    pub(super) fn when_true(&mut self, shape: Shape<'a>) -> Shape<'a> {
        match shape {
            Shape::Choice(Choice::And, [.., last]) => *last,
            Shape::Choice(choice, parts) => {
                let may_hold = |part: &Shape<'a>| self.truth(*part) != Some(false);
                let parts: Vec<_> = parts.iter().copied().filter(may_hold).collect();
                self.choice(choice, &parts)
            }
            _ => shape,
        }
    }

    pub(super) fn equals(
        &mut self,
        frame: &Frame<'a>,
        site: Site<'a>,
        left: Shape<'a>,
        right: Shape<'a>,
    ) -> Shape<'a> {
        let (value, constant) = if right.is_literal() { (left, right) } else { (right, left) };
        self.test(value);
        self.test(constant);
        let is_judged = frame.is_judged && frame.is_sure;
        match (value, constant) {
            (Shape::Setting(key), _) if constant.is_literal() => {
                if let (Shape::Text(text), true) = (constant, is_judged) {
                    self.seen.comparisons.push((key, text, site));
                }
                Shape::Equals(key, self.arena.alloc(constant))
            }
            _ if value.is_literal() && constant.is_literal() => Shape::Bool(value == constant),
            (Shape::Choice(Choice::Either, parts), Shape::Text(wanted))
                if is_judged
                    && !parts.contains(&constant)
                    && parts.iter().all(|part| part.is_literal()) =>
            {
                let near = parts.iter().find_map(|part| match *part {
                    Shape::Text(text) if text.trim_ascii().eq_ignore_ascii_case(wanted) => {
                        Some(text)
                    }
                    _ => None,
                });
                let cause = near.map(|near| Cause::Mismatch(wanted, near));
                self.seen.fixed_conditions.extend(cause.map(|cause| FixedCondition {
                    site,
                    outcome: false,
                    cause,
                }));
                Shape::Scalar
            }
            _ => Shape::Scalar,
        }
    }

    /// The first key of a condition that means the same wherever it is written.
    fn subject(&self, condition: Shape<'a>) -> Option<KeyId> {
        let (mut first, mut is_exact) = (None, true);
        each_test(condition, &mut |test| match test {
            Shape::Setting(key) | Shape::Equals(key, _) if !self.keys[key].is_item => {
                first.get_or_insert(key);
            }
            _ => is_exact = false,
        });
        first.filter(|_| is_exact)
    }

    pub(super) fn assume(
        &self,
        frame: &mut Frame<'a>,
        guard: Site<'a>,
        condition: Shape<'a>,
        holds: bool,
    ) {
        match (condition, holds) {
            (Shape::Not(inner), _) => self.assume(frame, guard, *inner, !holds),
            (Shape::Choice(Choice::And, parts), true)
            | (Shape::Choice(Choice::Or, parts), false) => {
                parts.iter().for_each(|&part| self.assume(frame, guard, part, holds));
            }
            _ if self.subject(condition).is_some() => {
                frame.facts.push(Fact { condition, holds, guard })
            }
            _ => {}
        }
    }

    /// Records it if a slip has fixed the outcome of an `if` or a `with`.
    pub(super) fn judge(&mut self, frame: &Frame<'a>, control: &Control, condition: Shape<'a>) {
        let site = frame.site(control.condition.extent);
        if let Some(repeat) = repetition(frame, control) {
            let cause = Cause::Repeats(site);
            self.seen.fixed_conditions.push(FixedCondition { site: repeat, outcome: false, cause });
        }
        let verdict = self.settled(frame, control, condition).or_else(|| {
            let cause = never_empty(condition).filter(|_| control.keyword == Keyword::If)?;
            Some((true, cause))
        });
        let fixed = verdict.map(|(outcome, cause)| FixedCondition { site, outcome, cause });
        self.seen.fixed_conditions.extend(fixed);
    }

    fn settled(
        &self,
        frame: &Frame<'a>,
        control: &Control,
        condition: Shape<'a>,
    ) -> Option<(bool, Cause<'a>)> {
        let used = Cell::new(None);
        let outcome = decide(condition, &|question| {
            let answer =
                |fact: &Fact<'a>| Some((fact.settles(question)?, fact.condition, fact.guard));
            let (holds, known, guard) = frame.facts.iter().rev().find_map(answer)?;
            used.set(Some((known, guard)));
            Some(holds)
        })?;
        let (known, guard) = used.get()?;
        let lost = if outcome { &control.otherwise } else { &control.then };
        (!lost.is_empty() && self.truth(condition).is_none())
            .then_some((outcome, Cause::Settled(self.subject(known)?, guard)))
    }
}

/// Why a test in the condition cannot be false, though it is meant to be.
fn never_empty(condition: Shape<'_>) -> Option<Cause<'_>> {
    match condition {
        Shape::Not(inner) => never_empty(*inner),
        Shape::Choice(Choice::Or, &[Shape::Setting(key), Shape::Bool(true)]) => {
            Some(Cause::DefaultTrue(key))
        }
        Shape::Choice(Choice::Or, &[Shape::Equals(..), .., Shape::Text(text @ [_, ..])])
        | Shape::Text(text @ [b'.', ..]) => Some(Cause::Text(text)),
        Shape::Choice(Choice::And | Choice::Or, parts) => {
            parts.iter().find_map(|&part| never_empty(part))
        }
        Shape::Choice(Choice::Either, parts)
            if parts.iter().all(|part| matches!(part, Shape::Text([_, ..]))) =>
        {
            parts.iter().find_map(|part| match *part {
                Shape::Text(text) if matches!(text.trim_ascii(), b"" | b"false") => {
                    Some(Cause::Text(text))
                }
                _ => None,
            })
        }
        _ => None,
    }
}

/// A later `else if` of the chain with the very same condition.
fn repetition<'a>(frame: &Frame<'a>, control: &Control) -> Option<Site<'a>> {
    let text = |control: &Control| frame.text(control.condition.extent);
    let mut chain = std::iter::successors(Some(control), |control| match &control.otherwise[..] {
        [Node::Control(next)] if next.keyword != Keyword::Range => Some(&**next),
        _ => None,
    });
    chain.next();
    let same = chain
        .take_while(|later| later.condition.variables.is_empty())
        .find(|later| text(later) == text(control))?;
    is_steady(&control.condition).then(|| frame.site(same.condition.extent))
}
