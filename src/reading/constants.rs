//! Functions that make text, which the reader really runs where it knows their arguments.

use std::cell::Cell;

use source::UNKNOWN;
use template::function::{Call, Environment, Function, Param};
use value::{Data, ListType, Value};

use super::reader::Reader;
use super::shape::{MAX_TEXT_BYTES, Shape};

/// What a function that the reader does not follow into maps does with its arguments.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// Puts them all into its text.
    Joins,
    /// Gives the last one as text, somewhat changed.
    Edits,
    /// The same, but what it gives is never a name or a key.
    Dresses,
    Serialises,
    /// Takes text or a list apart, or asks about it.
    Inspects,
    Other,
}

fn role(name: &str) -> Role {
    match name {
        "print" | "printf" | "cat" => Role::Joins,
        "lower" | "upper" | "title" | "trim" | "trimAll" | "trimPrefix" | "trimSuffix"
        | "replace" | "toString" | "camelcase" | "kebabcase" | "snakecase" | "quote" => Role::Edits,
        "squote" | "indent" | "nindent" | "trunc" | "b64enc" => Role::Dresses,
        "toYaml" | "mustToYaml" | "toYamlPretty" | "toJson" | "mustToJson" | "toPrettyJson"
        | "toRawJson" | "toToml" => Role::Serialises,
        "split" | "splitList" | "join" | "first" | "last" | "rest" | "initial" | "reverse"
        | "contains" | "hasPrefix" | "hasSuffix" | "has" => Role::Inspects,
        _ => Role::Other,
    }
}

impl<'a> Reader<'a> {
    pub(super) fn compute(
        &mut self,
        function: &'static Function,
        arguments: &[Shape<'a>],
    ) -> Shape<'a> {
        let role = role(function.name);
        if matches!(role, Role::Joins | Role::Edits | Role::Inspects)
            && let Some(constant) = self.fold(function, arguments)
        {
            return constant;
        }
        for &argument in arguments {
            match role {
                Role::Serialises | Role::Other => self.release_with_roots(argument),
                _ => self.release(argument),
            }
        }
        let absent = arguments.iter().find_map(|argument| match *argument {
            Shape::Setting(key) | Shape::Shown(key) if !self.keys[key].is_declared() => Some(key),
            _ => None,
        });
        match (role, absent) {
            _ if function.name == "splitList" => Shape::Items(&Shape::Scalar),
            (Role::Inspects | Role::Other, _) => Shape::Unknown,
            (Role::Joins | Role::Edits | Role::Dresses, Some(key)) => Shape::Shown(key),
            _ => match self.text_from(arguments) {
                Shape::Scalar if role == Role::Joins => self.pattern(function, arguments),
                text => text,
            },
        }
    }

    /// The result, where the arguments are constants and at most one has alternatives.
    pub(super) fn fold(
        &mut self,
        function: &'static Function,
        arguments: &[Shape<'a>],
    ) -> Option<Shape<'a>> {
        let is_known = |shape: &Shape| shape.alternatives().iter().all(|part| part.is_constant());
        if !arguments.iter().all(is_known) {
            return None;
        }
        let mut varying = (0..arguments.len()).filter(|&index| !arguments[index].is_constant());
        match (varying.next(), varying.next()) {
            (None, _) => self.apply(function, arguments),
            (Some(index), None) => {
                let mut chosen = arguments.to_vec();
                Some(self.map_each(arguments[index], |reader, part| {
                    chosen[index] = part;
                    reader.apply(function, &chosen).unwrap_or(Shape::Unknown)
                }))
            }
            _ => None,
        }
    }

    fn pattern(&mut self, function: &'static Function, arguments: &[Shape<'a>]) -> Shape<'a> {
        let stand_in = |argument: &Shape<'a>| match *argument {
            Shape::Pattern(text) | Shape::Text(text) => Shape::Text(text),
            Shape::Int(_) => *argument,
            _ => Shape::Text(UNKNOWN.as_bytes()),
        };
        let arguments: Vec<_> = arguments.iter().map(stand_in).collect();
        match self.apply(function, &arguments) {
            // `%!` is Go's complaint about a verb that the stand-in does not fit.
            Some(Shape::Text(text)) if memchr::memmem::find(text, b"%!").is_none() => {
                Shape::Pattern(text)
            }
            _ => Shape::Scalar,
        }
    }

    fn apply(&self, function: &'static Function, arguments: &[Shape<'a>]) -> Option<Shape<'a>> {
        let params = function.params.iter().chain(function.rest.iter().cycle());
        let fits = |(param, argument): (&Param, &Shape)| {
            matches!((param, argument), (Param::Any, _) | (Param::Str, Shape::Text(_)))
        };
        let fitting = params.zip(arguments).take_while(|&pair| fits(pair)).count();
        if fitting != arguments.len() || fitting < function.params.len() || self.is_full() {
            return None;
        }
        let values = arguments.iter().map(|&argument| self.value(argument));
        let environment = Environment {
            now: jiff::Timestamp::UNIX_EPOCH,
            random: Cell::new(0),
            fresh: false,
            used_stand_in: Cell::new(false),
        };
        let arguments = self.arena.alloc_slice_fill_iter(values);
        let call = Call { arena: self.arena, arguments, environment: &environment };
        (function.body)(&call).ok().map(|value| self.shape(value))
    }

    fn value(&self, constant: Shape<'a>) -> Value<'a> {
        match constant {
            Shape::Bool(value) => value.into(),
            Shape::Int(number) => Value::int(number),
            Shape::Text(text) => text.into(),
            Shape::List(items) => {
                Value::list(self.arena, ListType::Any, items.iter().map(|&item| self.value(item)))
            }
            _ => Value::NIL,
        }
    }

    fn shape(&self, value: Value<'a>) -> Shape<'a> {
        match value.data {
            Data::Bool(value) => Shape::Bool(value),
            Data::Int(number, _) => Shape::Int(number),
            Data::Str(text) if text.len() <= MAX_TEXT_BYTES => Shape::Text(text),
            Data::Str(_) => Shape::Scalar,
            Data::List(items, _) if items.len() <= MAX_TEXT_BYTES / 2 => Shape::List(
                self.arena.alloc_slice_fill_iter(items.iter().map(|&item| self.shape(item))),
            ),
            Data::Map(map) if map.len() <= MAX_TEXT_BYTES / 2 => {
                let entries: Vec<_> =
                    map.iter().map(|(key, value)| (key, self.shape(value))).collect();
                Shape::Dict(self.arena.alloc_slice_copy(&entries))
            }
            _ => Shape::Unknown,
        }
    }
}
