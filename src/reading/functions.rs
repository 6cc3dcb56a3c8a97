//! What the template functions do to shapes.

use template::ast::{Command, Operand};
use template::function::Function;

use super::frame::Frame;
use super::reader::Reader;
use super::shape::{Choice, Object, Shape};
use super::syntax::{MERGES, SETTERS, is_fresh};

impl<'a> Reader<'a> {
    pub(super) fn call(
        &mut self,
        frame: &Frame<'a>,
        command: &'a Command,
        function: &'static Function,
        arguments: &[Shape<'a>],
    ) -> Shape<'a> {
        let site = frame.site(command.extent);
        match (function.name, arguments) {
            ("not" | "empty", &[value]) => self.negate(value),
            ("eq", &[left, ref rights @ ..]) => {
                let tests: Vec<_> =
                    rights.iter().map(|&right| self.equals(frame, site, left, right)).collect();
                self.first_of(Choice::Or, &tests)
            }
            ("ne", &[left, right]) => {
                let equals = self.equals(frame, site, left, right);
                self.negate(equals)
            }
            ("default", &[fallback, value]) => {
                self.test_with_fallback(value);
                self.first_of(Choice::Or, &[value, fallback])
            }
            ("coalesce", _) => {
                arguments.iter().for_each(|&value| self.test_with_fallback(value));
                self.first_of(Choice::Or, arguments)
            }
            ("ternary", &[yes, no, condition]) => {
                self.test(condition);
                match self.truth(condition) {
                    Some(holds) => {
                        self.release(if holds { no } else { yes });
                        if holds { yes } else { no }
                    }
                    None => {
                        let either = self.either(yes, no);
                        self.note_choice(either);
                        either
                    }
                }
            }
            ("required", &[_, value]) => {
                self.test(value);
                value.each_setting(&mut |key| self.keys[key].is_required = true);
                self.either(value, Shape::Unknown)
            }
            ("kindIs" | "typeIs" | "typeIsLike" | "kindOf" | "typeOf" | "len", &[.., value]) => {
                self.test(value);
                self.fold(function, arguments).unwrap_or(Shape::Scalar)
            }
            ("index" | "get", &[holder, ref keys @ ..]) => {
                let found = self.descend(frame, command, holder, keys);
                // `get` gives "" for a key that is absent.
                if function.name == "get" && found == Shape::Nil { Shape::NO_TEXT } else { found }
            }
            ("hasKey", &[Shape::Dict(entries), Shape::Text(name)]) if !self.changes_dicts => {
                Shape::Bool(entries.iter().any(|(key, _)| *key == name))
            }
            ("hasKey", &[holder, key]) => {
                // A helper asks this to tell the root from a map of arguments.
                if let (Shape::Object(Object::Root, _), Shape::Text(name)) = (holder, key) {
                    self.added_fields.insert(Some(name));
                }
                let found = self.descend(frame, command, holder, &[key]);
                self.test_with_fallback(found);
                Shape::Scalar
            }
            ("dig", &[ref keys @ .., fallback, holder]) => {
                let mut found = holder;
                for &key in keys {
                    found = self.index(frame, found, key);
                    self.test_with_fallback(found);
                }
                if are_spelt_out(frame, &command.arguments, keys.len()) {
                    self.note_read(frame, site, found);
                }
                let either = self.either(found, fallback);
                self.note_choice(either);
                either
            }
            ("pluck", &[key, ref holders @ ..]) => {
                let found: Vec<_> =
                    holders.iter().map(|&holder| self.index(frame, holder, key)).collect();
                found.iter().for_each(|&found| self.test(found));
                let any = self.any_item(Shape::List(self.arena.alloc_slice_copy(&found)));
                self.bounded(Shape::Items(self.arena.alloc(any)))
            }
            ("first" | "last", &[list @ (Shape::Setting(_) | Shape::Items(_))]) => {
                self.index(frame, list, Shape::Scalar)
            }
            ("keys", _) => {
                for &holder in arguments {
                    self.any_item(holder);
                }
                Shape::Items(&Shape::Scalar)
            }
            ("until" | "untilStep", _) => Shape::Items(&Shape::Scalar),
            ("dict", _) => self.dict(arguments),
            ("list" | "tuple", _) => {
                self.bounded(Shape::List(self.arena.alloc_slice_copy(arguments)))
            }
            ("append" | "mustAppend" | "prepend" | "mustPrepend", &[list, item]) => {
                let any = self.map_each(list, |reader, list| match list {
                    Shape::List([]) => item,
                    _ => reader.any_item(list),
                });
                let any = self.either(any, item);
                self.bounded(Shape::Items(self.arena.alloc(any)))
            }
            ("deepCopy" | "mustDeepCopy", &[value]) => value,
            ("omit", &[holder, ..]) => self.either(holder, Shape::Unknown),
            (name, &[target, ref sources @ ..]) if MERGES.contains(&name) => {
                if !command.arguments.first().is_none_or(is_fresh) {
                    self.change(target, Shape::Unknown, sources);
                }
                let merged = sources.iter().fold(target, |all, &source| self.either(all, source));
                self.note_choice(merged);
                merged
            }
            (name, &[target, key, ref value @ ..]) if SETTERS.contains(&name) => {
                if command.arguments.first().is_some_and(is_fresh) {
                    value.iter().for_each(|&value| self.release(value));
                } else {
                    self.change(target, key, value);
                }
                self.either(target, Shape::Unknown)
            }
            _ => self.compute(function, arguments),
        }
    }

    fn descend(
        &mut self,
        frame: &Frame<'a>,
        command: &Command,
        holder: Shape<'a>,
        keys: &[Shape<'a>],
    ) -> Shape<'a> {
        let found = keys.iter().fold(holder, |holder, &key| self.index(frame, holder, key));
        if are_spelt_out(frame, command.arguments.get(1..).unwrap_or_default(), keys.len()) {
            self.note_read(frame, frame.site(command.extent), found);
        } else {
            self.test(found);
        }
        found
    }

    fn dict(&mut self, arguments: &[Shape<'a>]) -> Shape<'a> {
        let mut entries =
            bumpalo::collections::Vec::with_capacity_in(arguments.len() / 2, self.arena);
        let mut is_known = true;
        for pair in arguments.chunks(2) {
            if let &[Shape::Text(key), value] = pair {
                entries.push((key, value));
            } else {
                pair.iter().for_each(|&part| self.release(part));
                is_known = false;
            }
        }
        let dict = self.bounded(Shape::Dict(entries.into_bump_slice()));
        if is_known { dict } else { self.either(dict, Shape::Unknown) }
    }

    /// A map that others hold too gets `values` under `key`.
    fn change(&mut self, target: Shape<'a>, key: Shape<'a>, values: &[Shape<'a>]) {
        values.iter().for_each(|&value| self.release(value));
        let is_followed = !target.alternatives().contains(&Shape::Unknown);
        target.each(&mut |target| match (target, key) {
            (Shape::Setting(map), Shape::Text(name)) => {
                let entry = self.keys.child(map, std::str::from_utf8(name).unwrap_or_default());
                self.keys[entry].is_open = true;
            }
            (Shape::Setting(map), _) => self.keys[map].is_open = true,
            (Shape::Object(object, scope), _) => {
                self.added_fields.insert(if let Shape::Text(name) = key {
                    Some(name)
                } else {
                    None
                });
                let may_be_values = !key.is_literal() || key == Shape::Text(b"Values");
                self.keys[self.scopes[scope].1].is_open |= object == Object::Root && may_be_values;
            }
            (Shape::Dict(_), _) => self.changes_dicts |= is_followed,
            _ => {}
        });
    }
}

/// Whether the first `count` operands are strings. A computed key is one of many that are tried,
/// and few of those need exist.
fn are_spelt_out(frame: &Frame, operands: &[Operand], count: usize) -> bool {
    let is_string = |operand: &Operand| operand.string(frame.unit.text).is_some();
    operands.get(..count).is_some_and(|keys| keys.iter().all(is_string))
}
