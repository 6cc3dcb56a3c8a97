//! Choosing between values. What Sprig calls empty is what `if` calls false.

use value::Value;

use crate::function::Function;
use crate::function::Param::{Any, Bool};

pub static FUNCTIONS: &[Function] = &[
    Function::new("default", &[Any], |call| {
        Ok(call.arguments.get(1).copied().filter(|given| given.is_true()).unwrap_or(call.any(0)))
    })
    .variadic(Any),
    Function::new("empty", &[Any], |call| Ok((!call.any(0).is_true()).into())),
    Function::new("coalesce", &[], |call| {
        Ok(call.arguments.iter().copied().find(|value| value.is_true()).unwrap_or(Value::NIL))
    })
    .variadic(Any),
    Function::new("all", &[], |call| Ok(call.arguments.iter().copied().all(Value::is_true).into()))
        .variadic(Any),
    Function::new("any", &[], |call| Ok(call.arguments.iter().copied().any(Value::is_true).into()))
        .variadic(Any),
    Function::new("ternary", &[Any, Any, Bool], |call| {
        Ok(call.any(if call.any(2).is_true() { 0 } else { 1 }))
    }),
];
