//! Asking for a value's Go type, and comparing whole values.

use value::{CallError, Data, IntType, Value, limits};

use crate::function::Function;
use crate::function::Param::{Any, Str};

pub static FUNCTIONS: &[Function] =
    &[
        Function::new("typeOf", &[Any], |call| Ok(call.any(0).type_name().into())),
        Function::new("typeIs", &[Str, Any], |call| {
            Ok((call.bytes(0) == call.any(1).type_name().as_bytes()).into())
        }),
        Function::new("typeIsLike", &[Str, Any], |call| {
            let (wanted, name) = (call.bytes(0), call.any(1).type_name().as_bytes());
            Ok((wanted == name || name.strip_prefix(b"*") == Some(wanted)).into())
        }),
        Function::new("kindOf", &[Any], |call| Ok(kind(call.any(0)).into())),
        Function::new("kindIs", &[Str, Any], |call| {
            Ok((call.bytes(0) == kind(call.any(1)).as_bytes()).into())
        }),
        Function::new("deepEqual", &[Any, Any], |call| {
            Ok(deep_equal(call.any(0), call.any(1))?.into())
        }),
    ];

fn kind(value: Value) -> &'static str {
    match value.data {
        Data::Missing | Data::Nil => "invalid",
        Data::Int(_, IntType::Duration) => "int64",
        Data::Int(_, IntType::Month | IntType::Weekday) => "int",
        Data::List(..) => "slice",
        Data::Map(_) => "map",
        Data::Struct(object) if object.type_name.starts_with('*') => "ptr",
        Data::Struct(_) => "struct",
        _ => value.type_name(),
    }
}

/// Counts the collections that a walk enters. Shared ones can make a small value a huge tree.
#[derive(Default)]
pub(super) struct Walk {
    visited: usize,
}

impl Walk {
    pub fn enter(&mut self, depth: usize, items: usize) -> Result<(), CallError> {
        self.visited += items;
        limits::spend(items * limits::BYTES_PER_VALUE);
        limits::check_depth(depth)?;
        Ok(limits::check_items(self.visited)?)
    }

    pub fn contains(&mut self, items: &[Value], wanted: Value) -> Result<bool, CallError> {
        let mut comparisons = items.iter().map(|item| self.equal(*item, wanted, 0));
        comparisons.find(|equal| *equal != Ok(false)).unwrap_or(Ok(false))
    }

    fn all_equal<'a, 'b>(
        &mut self,
        pairs: impl Iterator<Item = (Value<'a>, Value<'b>)>,
        depth: usize,
    ) -> Result<bool, CallError> {
        for (left, right) in pairs {
            self.enter(depth, 1)?;
            if !self.equal(left, right, depth + 1)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn equal(&mut self, left: Value, right: Value, depth: usize) -> Result<bool, CallError> {
        Ok(match (left.data, right.data) {
            (Data::Str(left), Data::Str(right)) => {
                limits::spend(left.len().min(right.len()) / 8);
                left == right
            }
            (Data::Bool(left), Data::Bool(right)) => left == right,
            (Data::Float(left), Data::Float(right)) => left == right,
            (Data::Int(left, left_type), Data::Int(right, right_type)) => {
                left == right && left_type == right_type
            }
            (Data::List(left, left_type), Data::List(right, right_type)) => {
                (left_type, left.len()) == (right_type, right.len())
                    && self.all_equal(left.iter().copied().zip(right.iter().copied()), depth)?
            }
            (Data::Map(left), Data::Map(right)) => {
                let pairs = || left.iter().zip(right.iter());
                (left.map_type, left.len()) == (right.map_type, right.len())
                    && (left.is(right)
                        || pairs().all(|(left, right)| left.0 == right.0)
                            && self
                                .all_equal(pairs().map(|(left, right)| (left.1, right.1)), depth)?)
            }
            (Data::Struct(left), Data::Struct(right)) => {
                let pairs = left.fields.iter().zip(right.fields);
                left.type_name == right.type_name
                    && self
                        .all_equal(pairs.map(|(left, right)| (left.value, right.value)), depth)?
            }
            _ => left.is_nil() && right.is_nil(),
        })
    }
}

/// Go's `reflect.DeepEqual`, for which values of two types always differ.
pub(super) fn deep_equal(left: Value, right: Value) -> Result<bool, CallError> {
    Walk::default().equal(left, right, 0)
}
