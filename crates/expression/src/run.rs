//! Evaluates a compiled expression.

use std::sync::Arc;

use cel::{Context, ExecutionError, Value};
use parking_lot::Mutex;
use yaml::Node;

use crate::compile::{Expression, INPUTS};
use crate::cost;
use crate::data::Data;
use crate::view::{InputsView, Trail};

#[derive(Clone, Copy, Debug)]
pub struct Input<'v, 'a> {
    pub name: &'static str,
    pub data: &'v Data<'a>,
    /// It is what the expression judges, so a fault lies in one of its fields.
    pub is_subject: bool,
}

impl<'v, 'a> Input<'v, 'a> {
    pub fn subject(name: &'static str, data: &'v Data<'a>) -> Self {
        Self { name, data, is_subject: true }
    }

    pub fn beside(name: &'static str, data: &'v Data<'a>) -> Self {
        Self { name, data, is_subject: false }
    }
}

/// Why an expression has no value.
#[derive(Clone, Debug, PartialEq)]
pub enum Stop {
    /// It depends on this, which is not known.
    Unknown(&'static str),
    /// It would fail on a server too, for this reason.
    Failed(String),
    TooCostly,
}

pub struct Outcome<'a> {
    pub result: Result<bool, Stop>,
    /// The field of the subject that was asked for last. It may be absent.
    pub last: Option<Node<'a>>,
    /// The scalars that were read, in order.
    pub scalars: Vec<Node<'a>>,
}

impl Expression {
    pub fn test<'a>(&self, inputs: &[Input<'_, 'a>]) -> Outcome<'a> {
        let (result, Trail { last, scalars, .. }) = self.run(inputs);
        let result = result.and_then(|value| match value {
            Value::Bool(truth) => Ok(truth),
            _ => Err(Stop::Failed("its value is neither true nor false".to_owned())),
        });
        Outcome { result, last, scalars }
    }

    /// The value of a `messageExpression`, if a server would use it.
    pub fn message(&self, inputs: &[Input]) -> Option<String> {
        let Ok(Value::String(text)) = self.run(inputs).0 else { return None };
        Some(text.trim().to_owned()).filter(|text| !text.is_empty() && !text.contains('\n'))
    }

    fn run<'a>(&self, inputs: &[Input<'_, 'a>]) -> (Result<Value, Stop>, Trail<'a>) {
        let trail = Mutex::default();
        cost::reset();
        let result = {
            let mut context = Context::with_env(Arc::clone(&self.env));
            context.add_variable_as_val(INPUTS, Box::new(InputsView { inputs, trail: &trail }));
            context.resolve(&self.tree)
        };
        let trail: Trail = trail.into_inner();
        let result = match (result, trail.tainted, trail.missed) {
            (Err(ExecutionError::IterationBudgetExceeded { .. }), ..) => Err(Stop::TooCostly),
            (_, Some(what), _) | (Err(_), _, Some(what)) => Err(Stop::Unknown(what)),
            (result, ..) => result.map_err(|error| Stop::Failed(reason(&error))),
        };
        (result, trail)
    }
}

/// The interpreter's own words would print whole values.
fn reason(error: &ExecutionError) -> String {
    match error {
        ExecutionError::NoSuchKey(key) => format!("there is no `{key}`"),
        ExecutionError::IndexOutOfBounds(_) => "a list has no such item".to_owned(),
        ExecutionError::DivisionByZero(_) | ExecutionError::RemainderByZero(_) => {
            "it divides by zero".to_owned()
        }
        ExecutionError::Overflow(..) => "a number is too large".to_owned(),
        ExecutionError::FunctionError { function, message } => format!("`{function}`: {message}"),
        ExecutionError::NoSuchOverload(overload) => overload.to_string(),
        _ => "a value has another type than it takes".to_owned(),
    }
}
