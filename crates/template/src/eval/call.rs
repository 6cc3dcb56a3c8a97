//! Calls of functions and methods, with Go's rules for their arguments.

use std::cell::OnceCell;

use source::UNKNOWN;
use value::{
    Arena, Cause, Data, IntType, Layout, ListType, Map, MapType, Marks, Origin, Place, Value,
    limits,
};

use super::operand::Given;
use super::{Evaluator, FaultKind, Frame, Mode, Result, describe};
use crate::ast::{Operand, Term};
use crate::function::{Call, Function, Param};
use crate::library::{Callee, Traits};

/// From this length on, a result keeps its [`Layout`].
const LONG_TEXT: usize = 512;

impl<'a> Evaluator<'a> {
    pub(super) fn call(
        &mut self,
        frame: &Frame<'a>,
        dot: Value<'a>,
        callee: Callee,
        given: Given<'a>,
    ) -> Result<Value<'a>> {
        let (params, rest): (&[Param], _) = match callee {
            Callee::And | Callee::Or => (&[Param::Any], Some(Param::Any)),
            Callee::Include | Callee::Expand => (&[Param::Str, Param::Any], None),
            Callee::Plain(function, _) => (function.params, function.rest),
        };
        let (place, name) = (frame.place(given.extent), callee.name());
        if given.count() < params.len() || (given.count() > params.len() && rest.is_none()) {
            let least = if rest.is_some() { "at least " } else { "" };
            let plural = if params.len() == 1 { "" } else { "s" };
            let message = format!(
                "`{name}` takes {least}{} argument{plural}, but is given {}",
                params.len(),
                given.count()
            );
            return self.fail(FaultKind::Form, place, &[], message);
        }
        if matches!(callee, Callee::And | Callee::Or) {
            return self.short_circuit(frame, dot, callee, given);
        }
        let arguments = self.arguments(frame, dot, given)?;
        for (index, argument) in arguments.iter_mut().enumerate() {
            let param = params.get(index).copied().or(rest).unwrap_or(Param::Any);
            let is_constant = given
                .operands
                .get(index)
                .is_some_and(|operand| matches!(operand.term, Term::Int(_) | Term::Float(_)));
            let Some(data) = convert(self.arena, *argument, param, is_constant) else {
                let source =
                    given.operands.get(index).map_or("the piped value".into(), |operand| {
                        format!("`{}`", frame.quote(operand.extent))
                    });
                let message = format!(
                    "`{name}` needs {}, but {source} is {}",
                    wanted(param),
                    describe(*argument)
                );
                return self.fail(FaultKind::Type(param), place, &[*argument], message);
            };
            argument.data = data;
        }
        match callee {
            Callee::Plain(function, traits) => self.apply(function, traits, arguments, place),
            Callee::Expand => self.expand(arguments[0], arguments[1], place),
            _ => self.include(arguments[0], arguments[1], place),
        }
    }

    fn arguments(
        &mut self,
        frame: &Frame<'a>,
        dot: Value<'a>,
        given: Given<'a>,
    ) -> Result<&'a mut [Value<'a>]> {
        let arguments =
            self.arena.alloc_slice_fill_copy(given.count(), given.piped.unwrap_or(Value::NIL));
        for (argument, operand) in arguments.iter_mut().zip(given.operands) {
            *argument = self.lone_operand(frame, dot, operand)?;
        }
        Ok(arguments)
    }

    fn apply(
        &mut self,
        function: &'static Function,
        traits: Traits,
        arguments: &'a [Value<'a>],
        place: Place<'a>,
    ) -> Result<Value<'a>> {
        let marks = arguments.iter().fold(traits.marks, |marks, argument| marks | argument.marks());
        if marks.has(Marks::UNKNOWN) && !traits.keeps_unknown {
            return Ok(self.unknown());
        }
        if traits.chooses && self.mode == Mode::Curious {
            self.choices.extend(
                arguments
                    .last()
                    .filter(|last| !last.is_true() || matches!(last.data, Data::Bool(_))),
            );
        }
        if !traits.is_quick {
            limits::spend(arguments.iter().copied().map(weight).sum());
        }
        if function.is_random {
            // Seeded by the place, so that other values leave this text as it is.
            let start = u64::from(place.start) + u64::from(self.seed);
            let seed = self
                .calls
                .iter()
                .fold(start, |seed, call| seed * 31 % 1_000_003 + u64::from(call.0.start));
            let draws = self.draws(place);
            self.environment.random.set(seed << 16 | draws);
        }
        match (function.body)(&Call {
            arena: self.arena,
            arguments,
            environment: &self.environment,
        }) {
            Ok(result) if result.is_nil() && self.is_not_at_hand(result) => Ok(self.unknown()),
            Ok(result) => {
                let result = self.result(function.name, arguments, marks, result);
                Ok(if traits.parses { adopt(self.arena, result, result.origin) } else { result })
            }
            Err(error) => {
                let message = error.to_string();
                let reached = (function.name == "index").then(|| self.reached(arguments));
                if message.contains(UNKNOWN) || reached.is_some_and(|it| self.is_not_at_hand(it)) {
                    return Ok(self.unknown());
                }
                // An empty list is to blame, and not the map that leads to it.
                let list = reached.filter(|it| it.as_list().is_some_and(<[_]>::is_empty));
                let blamed = list.as_ref().map_or(arguments, std::slice::from_ref);
                self.fail(FaultKind::Call(function.name), place, blamed, message)
            }
        }
    }

    /// How far `index` gets through maps.
    fn reached(&self, arguments: &[Value<'a>]) -> Value<'a> {
        arguments[1..].iter().fold(arguments[0], |whole, key| {
            let entry = whole.as_map().zip(key.as_bytes());
            entry.map_or(whole, |(map, key)| map.get_or_nil(self.arena, key))
        })
    }

    /// Whether a value is absent only because what would give it is.
    fn is_not_at_hand(&self, value: Value<'a>) -> bool {
        let setting = value.origin.filter(|it| value.is_nil() && it.setting().is_some());
        setting.is_some_and(|it| self.host.may_give(it))
    }

    /// How often the random function at `place` ran before.
    fn draws(&mut self, place: Place<'a>) -> u64 {
        self.draws += 1;
        let count = self
            .random_calls
            .entry((std::ptr::from_ref(place.unit).addr(), place.start))
            .or_default();
        *count += 1;
        *count
    }

    /// Gives a call's result its origin.
    pub(super) fn result(
        &mut self,
        name: &'a str,
        arguments: &'a [Value<'a>],
        marks: Marks,
        result: Value<'a>,
    ) -> Value<'a> {
        self.text_bytes += result.as_bytes().map_or(0, <[u8]>::len);
        if result.origin.is_none() {
            limits::spend(weight(result));
        }
        let mut marks = marks.without(Marks::UNKNOWN) | result.marks();
        if self.has_unknown
            && result
                .as_bytes()
                .is_some_and(|text| memchr::memmem::find(text, UNKNOWN.as_bytes()).is_some())
        {
            marks = marks | Marks::UNKNOWN;
        }
        let layout = result
            .as_bytes()
            .filter(|text| text.len() > LONG_TEXT)
            .map(|_| &*self.arena.alloc(Layout { arena: self.arena, parts: OnceCell::new() }));
        let cause = Cause::Call { name, arguments, passed: result.origin, layout };
        result.with_origin(Some(self.arena.alloc(Origin { marks, cause })))
    }

    fn short_circuit(
        &mut self,
        frame: &Frame<'a>,
        dot: Value<'a>,
        callee: Callee,
        given: Given<'a>,
    ) -> Result<Value<'a>> {
        let deciding = matches!(callee, Callee::Or);
        let arguments =
            self.arena.alloc_slice_fill_copy(given.count(), given.piped.unwrap_or(Value::NIL));
        let (mut result, mut marks) = (None, Marks::NONE);
        for (index, argument) in arguments.iter_mut().enumerate() {
            match given.operands.get(index) {
                Some(operand) if result.is_some() => {
                    *argument = self.speculate(frame, dot, operand)
                }
                Some(operand) => *argument = self.lone_operand(frame, dot, operand)?,
                None => {}
            }
            if result.is_none() {
                marks = marks | argument.marks();
                let decides = argument.is_true() == deciding || marks.has(Marks::UNKNOWN);
                result = (decides || index + 1 == given.count()).then_some(*argument);
            }
        }
        Ok(self.result(callee.name(), arguments, marks, result.unwrap_or(Value::NIL)))
    }

    /// The value of an operand that Go skips, where finding it does no harm.
    fn speculate(&mut self, frame: &Frame<'a>, dot: Value<'a>, operand: &'a Operand) -> Value<'a> {
        if self.mode != Mode::Curious || !is_harmless(operand) {
            return Value::MISSING;
        }
        let was_speculating = std::mem::replace(&mut self.is_speculating, true);
        let value = self.lone_operand(frame, dot, operand);
        self.is_speculating = was_speculating;
        value.unwrap_or(Value::MISSING)
    }

    /// Calls the receiver's method, if it has one of this name.
    pub(super) fn method(
        &mut self,
        frame: &Frame<'a>,
        dot: Value<'a>,
        receiver: Value<'a>,
        name: &'a [u8],
        given: Given<'a>,
    ) -> Result<Option<Value<'a>>> {
        let own = match receiver.data {
            Data::Struct(object)
                if object.fields.iter().all(|field| field.name.as_bytes() != name) =>
            {
                object.methods.map(|methods| (object, methods))
            }
            _ => None,
        };
        if own.is_none() && !self.host.has_method(receiver, name) {
            return Ok(None);
        }
        let (name, place) =
            (std::str::from_utf8(name).unwrap_or_default(), frame.place(given.extent));
        let arguments: &'a [Value<'a>] = self.arguments(frame, dot, given)?;
        let marks =
            arguments.iter().fold(receiver.marks(), |marks, argument| marks | argument.marks());

        let outcome = match own {
            _ if marks.has(Marks::UNKNOWN) => Some(Ok(self.unknown())),
            Some((object, methods)) => methods(self.arena, object, name, arguments),
            None => Some(self.host.call_method(receiver, name, arguments)),
        };
        match outcome {
            Some(Ok(result)) => {
                let all = Value::list(
                    self.arena,
                    ListType::Any,
                    [receiver].into_iter().chain(arguments.iter().copied()),
                );
                Ok(Some(self.result(name, all.as_list().unwrap_or_default(), marks, result)))
            }
            Some(Err(error)) => self
                .fail(FaultKind::Type(Param::Str), place, arguments, error.to_string())
                .map(Some),
            None => Ok(None),
        }
    }
}

/// What it costs to go through a value once, without what lies deeper.
fn weight(value: Value) -> usize {
    match value.data {
        Data::Str(text) => text.len(),
        Data::List(items, _) => items.len() * limits::BYTES_PER_VALUE,
        Data::Map(map) => map.len() * limits::BYTES_PER_VALUE,
        _ => 0,
    }
}

fn is_harmless(operand: &Operand) -> bool {
    match &operand.term {
        Term::Function(Callee::Plain(_, traits)) => traits.is_harmless,
        Term::Function(callee) => matches!(callee, Callee::And | Callee::Or),
        Term::Group(pipeline) => {
            pipeline.variables.is_empty()
                && pipeline.commands.iter().all(|command| {
                    is_harmless(&command.head) && command.arguments.iter().all(is_harmless)
                })
        }
        _ => true,
    }
}

/// Gives the parts of a freshly parsed value an origin.
fn adopt<'a>(arena: &'a Arena, value: Value<'a>, origin: Option<&'a Origin<'a>>) -> Value<'a> {
    let data = match value.data {
        Data::List(items, list_type) => {
            Value::list(arena, list_type, items.iter().map(|&item| adopt(arena, item, origin))).data
        }
        Data::Map(map) => {
            map.iter().for_each(|(key, entry)| map.insert(key, adopt(arena, entry, origin)));
            value.data
        }
        scalar => scalar,
    };
    Value { data, origin: value.origin.or(origin) }
}

/// The argument as the parameter takes it. Go converts only constants and untyped nil.
fn convert<'a>(
    arena: &'a Arena,
    value: Value<'a>,
    param: Param,
    is_constant: bool,
) -> Option<Data<'a>> {
    let fits = match (param, value.data) {
        (Param::Any, Data::Missing) => return Some(Data::Nil),
        (Param::Map, Data::Missing) => {
            return Some(Data::Map(Map::of(arena, MapType::Nil, value.origin, [])));
        }

        (Param::List, Data::Missing) => return Some(Data::List(&[], ListType::Nil)),
        (Param::Float, Data::Int(number, _)) if is_constant => {
            return Some(Data::Float(number as f64));
        }
        (Param::Int | Param::Uint32, Data::Float(number))
            if is_constant && number.fract() == 0.0 =>
        {
            return Some(Data::Int(number as i64, IntType::Int));
        }
        (Param::Uint32, Data::Int(number, _)) => is_constant && number >= 0,
        (Param::Map, Data::Map(map)) => {
            !matches!(map.map_type, MapType::Strings | MapType::NilStrings | MapType::Files)
        }
        (Param::Struct(name), Data::Struct(object)) => name == object.type_name,
        (Param::Any, _)
        | (Param::Str, Data::Str(_))
        | (Param::Bool, Data::Bool(_))
        | (Param::Int, Data::Int(_, IntType::Int))
        | (Param::Float, Data::Float(_))
        | (Param::List, Data::List(_, ListType::Any | ListType::Nil)) => true,
        _ => false,
    };
    fits.then_some(value.data)
}

fn wanted(param: Param) -> &'static str {
    match param {
        Param::Str => "a string",
        Param::Bool => "a boolean",
        Param::Int | Param::Uint32 => "an int",
        Param::Float => "a float64",
        Param::Map => "a map",
        Param::List => "a list, as `list` makes",

        Param::Struct(name) => name,
        Param::Any => "a value",
    }
}
