//! Kubernetes' library of quantities.

use cel::common::types::{CelDouble, INT_TYPE, Kind, STRING_TYPE, Type};
use cel::common::value::CowVal;
use cel::{Env, ExecutionError};

use super::{
    Answer, Declared, cast, comparisons, failure, function, int, method, number, text, truth, value,
};

const TYPE: Type = Type::simple_type(Kind::Opaque, "kubernetes.Quantity");
const ONE: i128 = 1_000_000_000;

/// In billionths.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Quantity(i128);

value!(Quantity, TYPE);

pub fn declare(env: &mut Env) -> Declared {
    function(env, "isQuantity", [STRING_TYPE], |args| truth(parse(text(&args[0])?).is_some()))?;
    function(env, "quantity", [STRING_TYPE], |args| {
        made(parse(text(&args[0])?).ok_or_else(|| failure("quantity", "this is no quantity"))?)
    })?;
    function(env, "sign", [TYPE], |args| number(amount(&args[0])?.signum() as i64))?;
    method(env, "isInteger", [TYPE], |args| truth(whole(amount(&args[0])?).is_some()))?;
    method(env, "asInteger", [TYPE], |args| {
        number(whole(amount(&args[0])?).ok_or_else(|| failure("asInteger", "this is no integer"))?)
    })?;
    method(env, "asApproximateFloat", [TYPE], |args| {
        Ok(CowVal::owned(CelDouble::from(amount(&args[0])? as f64 / ONE as f64)))
    })?;
    for other in [TYPE, INT_TYPE] {
        method(env, "add", [TYPE, other.to_owned()], |args| {
            made(amount(&args[0])?.saturating_add(amount(&args[1])?))
        })?;
        method(env, "sub", [TYPE, other], |args| {
            made(amount(&args[0])?.saturating_sub(amount(&args[1])?))
        })?;
    }
    comparisons::<Quantity>(env)
}

fn parse(text: &str) -> Option<i128> {
    kube::Quantity::scaled(text, 9).filter(|_| !text.contains(' '))
}

fn made<'b, 'v>(amount: i128) -> Answer<'b, 'v> {
    Ok(CowVal::owned(Quantity(amount)))
}

/// That of a quantity or an integer.
fn amount(value: &CowVal) -> Result<i128, ExecutionError> {
    let quantity = cast::<Quantity>(value.as_ref()).map(|quantity| quantity.0);
    quantity.or_else(|_| Ok(i128::from(int(value)?) * ONE))
}

fn whole(amount: i128) -> Option<i64> {
    i64::try_from(amount / ONE).ok().filter(|_| amount % ONE == 0)
}
