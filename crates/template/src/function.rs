//! What a template function is: its Go signature, and its body.

use std::borrow::Cow;
use std::cell::Cell;

use value::limits::MAX_LIST_ITEMS;
use value::{Arena, CallError, Data, ListType, Map, Value, limits};

/// A parameter's Go type. Go converts nothing but constants, so the evaluator refuses an
/// argument of another type, and a function's body can rely on these.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Param {
    /// `interface{}`
    Any,
    Str,
    Bool,
    Int,
    /// `uint32`, which only a constant can be.
    Uint32,
    Float,
    /// `map[string]interface{}`
    Map,
    /// `[]interface{}`
    List,
    /// The struct with this type name.
    Struct(&'static str),
}

pub type Outcome<'a> = Result<Value<'a>, CallError>;

pub struct Function {
    pub name: &'static str,
    pub params: &'static [Param],
    /// The type of any further arguments.
    pub rest: Option<Param>,
    /// Whether its result changes from run to run, as random text and the time do.
    pub is_random: bool,
    pub body: Body,
}

pub type Body = for<'a> fn(&Call<'a, '_>) -> Outcome<'a>;

impl Function {
    pub const fn new(name: &'static str, params: &'static [Param], body: Body) -> Self {
        Self { name, params, rest: None, is_random: false, body }
    }

    pub const fn variadic(self, rest: Param) -> Self {
        Self { rest: Some(rest), ..self }
    }

    pub const fn random(self) -> Self {
        Self { is_random: true, ..self }
    }
}

/// The clock and the dice of one render.
pub struct Environment {
    /// Fixed while linting, so that a run can be repeated.
    pub now: jiff::Timestamp,
    /// The state of the random number generator. The evaluator seeds it.
    pub random: Cell<u64>,
    /// Whether random values must be fresh, as for `render`, and not drawn from `random`.
    pub fresh: bool,
    /// Set when a function gave a key or certificate that only has the right shape.
    pub used_stand_in: Cell<bool>,
}

impl Environment {
    pub fn fill_randomly(&self, bytes: &mut [u8]) -> Result<(), CallError> {
        if self.fresh {
            return getrandom::fill(bytes)
                .map_err(|error| CallError::Argument(format!("no random numbers: {error}")));
        }
        let mut generator = fastrand::Rng::with_seed(self.random.get());
        generator.fill(bytes);
        self.random.set(generator.get_seed());
        Ok(())
    }
}

/// One call, with arguments that fit the function's parameters.
pub struct Call<'a, 'e> {
    pub arena: &'a Arena,
    pub arguments: &'a [Value<'a>],
    pub environment: &'e Environment,
}

impl<'a> Call<'a, '_> {
    pub fn any(&self, index: usize) -> Value<'a> {
        self.arguments[index]
    }

    pub fn bytes(&self, index: usize) -> &'a [u8] {
        self.arguments[index].as_bytes().unwrap_or_default()
    }

    pub fn int(&self, index: usize) -> i64 {
        if let Data::Int(number, _) = self.arguments[index].data { number } else { 0 }
    }

    pub fn map(&self, index: usize) -> &'a Map<'a> {
        self.arguments[index].as_map().unwrap_or_else(|| Map::new(self.arena))
    }

    /// A string argument, for functions that read characters and not bytes.
    pub fn text(&self, index: usize) -> Cow<'a, str> {
        go::text::lossy(self.bytes(index))
    }

    /// An argument of any type, which the function itself needs to be a list.
    pub fn items(&self, index: usize) -> Result<&'a [Value<'a>], CallError> {
        let value = self.any(index);
        value.as_list().ok_or_else(|| {
            CallError::Argument(format!("expected a list, but got {}", value.type_name()))
        })
    }

    /// A string result.
    pub fn string(&self, text: impl AsRef<[u8]>) -> Outcome<'a> {
        limits::check_bytes(text.as_ref().len())?;
        Ok(Value::copied(self.arena, text))
    }

    /// A list result.
    pub fn list(
        &self,
        list_type: ListType,
        items: impl IntoIterator<Item = Value<'a>>,
    ) -> Outcome<'a> {
        let mut items = items.into_iter();
        limits::check_items(items.size_hint().0)?;
        let list = Value::list(self.arena, list_type, items.by_ref().take(MAX_LIST_ITEMS));
        if items.next().is_some() {
            limits::check_items(MAX_LIST_ITEMS + 1)?;
        }
        Ok(list)
    }
}
