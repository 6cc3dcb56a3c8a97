//! Arithmetic and sequences. Integers wrap, and floats are worked out in decimal.

use bigdecimal::{BigDecimal, RoundingMode, Zero};
use go::number;
use value::{CallError, ListType, Value, limits};

use super::cast::{to_float, to_int};
use crate::function::Param::{Any, Float, Int};
use crate::function::{Call, Function, Outcome};

/// The decimal places of a quotient in shopspring/decimal.
const QUOTIENT_PLACES: i64 = 16;

pub static FUNCTIONS: &[Function] = &[
    Function::new("add", &[], |call| integers(call, i64::wrapping_add)).variadic(Any),
    Function::new("add1", &[Any], |call| Ok(Value::int64(to_int(call.any(0)).wrapping_add(1)))),
    Function::new("sub", &[Any, Any], |call| integers(call, i64::wrapping_sub)),
    Function::new("mul", &[Any], |call| integers(call, i64::wrapping_mul)).variadic(Any),
    Function::new("div", &[Any, Any], |call| divide(call, i64::wrapping_div)),
    Function::new("mod", &[Any, Any], |call| divide(call, i64::wrapping_rem)),
    Function::new("max", &[Any], |call| integers(call, i64::max)).variadic(Any),
    Function::new("biggest", &[Any], |call| integers(call, i64::max)).variadic(Any),
    Function::new("min", &[Any], |call| integers(call, i64::min)).variadic(Any),
    Function::new("addf", &[], |call| decimals(call.arguments, |a, b| Some(a + b))).variadic(Any),
    Function::new("add1f", &[Any], |call| decimals(&[call.any(0), 1.0.into()], |a, b| Some(a + b))),
    Function::new("subf", &[Any], |call| decimals(call.arguments, |a, b| Some(a - b)))
        .variadic(Any),
    Function::new("mulf", &[Any], |call| decimals(call.arguments, |a, b| Some(a * b)))
        .variadic(Any),
    Function::new("divf", &[Any], |call| decimals(call.arguments, quotient)).variadic(Any),
    Function::new("maxf", &[Any], |call| extreme(call, f64::max)).variadic(Any),
    Function::new("minf", &[Any], |call| extreme(call, f64::min)).variadic(Any),
    Function::new("ceil", &[Any], |call| Ok(to_float(call.any(0)).ceil().into())),
    Function::new("floor", &[Any], |call| Ok(to_float(call.any(0)).floor().into())),
    Function::new("round", &[Any, Int], round).variadic(Float),
    Function::new("until", &[Int], |call| {
        call.list(ListType::Ints, steps(0, call.int(0), call.int(0).signum())?.map(Value::int))
    }),
    Function::new("untilStep", &[Int, Int, Int], |call| {
        call.list(ListType::Ints, steps(call.int(0), call.int(1), call.int(2))?.map(Value::int))
    }),
    Function::new("seq", &[], seq).variadic(Int),
];

fn integers<'a>(call: &Call<'a, '_>, combine: fn(i64, i64) -> i64) -> Outcome<'a> {
    Ok(Value::int64(call.arguments.iter().copied().map(to_int).reduce(combine).unwrap_or(0)))
}

fn divide<'a>(call: &Call<'a, '_>, combine: fn(i64, i64) -> i64) -> Outcome<'a> {
    if to_int(call.any(1)) == 0 { Err(CallError::DivisionByZero) } else { integers(call, combine) }
}

fn decimals<'a>(
    operands: &[Value],
    combine: fn(BigDecimal, BigDecimal) -> Option<BigDecimal>,
) -> Outcome<'a> {
    let mut decimals = operands.iter().map(|operand| {
        let number = to_float(*operand);
        number::scientific(number, None)
            .parse::<BigDecimal>()
            .map_err(|_| CallError::Argument(format!("{number} is not finite")))
    });
    let first = decimals.next().unwrap_or_else(|| Ok(BigDecimal::zero()))?;
    let result = decimals
        .try_fold(first, |total, next| combine(total, next?).ok_or(CallError::DivisionByZero))?;
    let (digits, places) = result.into_bigint_and_exponent();
    Ok(format!("{digits}e{}", -places).parse::<f64>().unwrap_or(f64::NAN).into())
}

fn quotient(dividend: BigDecimal, divisor: BigDecimal) -> Option<BigDecimal> {
    (!divisor.is_zero())
        .then(|| (dividend / divisor).with_scale_round(QUOTIENT_PLACES, RoundingMode::HalfUp))
}

fn extreme<'a>(call: &Call<'a, '_>, choose: fn(f64, f64) -> f64) -> Outcome<'a> {
    let numbers = call.arguments.iter().copied().map(to_float);
    let unbeatable = choose(f64::INFINITY, f64::NEG_INFINITY);
    let chosen = numbers.clone().reduce(choose).unwrap_or(0.0);
    let is_nan = chosen != unbeatable && numbers.clone().any(f64::is_nan);
    Ok(if is_nan { f64::NAN } else { chosen }.into())
}

fn round<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    let threshold = call.arguments.get(2).copied().map_or(0.5, to_float);
    let scale = 10f64.powi(call.int(1).clamp(-400, 400) as i32);
    let scaled = scale * to_float(call.any(0));
    let rounded = if scaled.fract() >= threshold { scaled.ceil() } else { scaled.floor() };
    Ok((rounded / scale).into())
}

/// From `start` up to `stop`, which is left out. It is empty where `step` leads away.
fn steps(start: i64, stop: i64, step: i64) -> Result<impl Iterator<Item = i64>, CallError> {
    let leads_there = step != 0 && (stop < start) == (step < 0);
    let count = if leads_there { stop.abs_diff(start).div_ceil(step.unsigned_abs()) } else { 0 };
    limits::check_items(count as usize)?;
    Ok((0..count as i64).map(move |index| start.wrapping_add(index.wrapping_mul(step))))
}

fn seq<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    let (start, step, end) = match call.arguments.len() {
        1 => (1, None, call.int(0)),
        2 => (call.int(0), None, call.int(1)),
        3 => (call.int(0), Some(call.int(1)), call.int(2)),
        _ => return Ok("".into()),
    };
    let direction = if end < start { -1 } else { 1 };
    let mut out = Vec::new();
    for number in steps(start, end.wrapping_add(direction), step.unwrap_or(direction))? {
        number::write_int(&mut out, number);
        out.push(b' ');
    }
    out.pop();
    call.string(out)
}
