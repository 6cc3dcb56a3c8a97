//! Kubernetes' library of lists.

use std::cmp::Ordering;

use cel::common::types::{CelList, CelOptional, DYN_TYPE, LIST_TYPE};
use cel::common::value::{CowVal, Val};
use cel::{Env, ExecutionError};

use super::{Answer, Declared, are_equal, cast, failure, function, items, method, number, truth};

pub fn declare(env: &mut Env) -> Declared {
    method(env, "isSorted", [LIST_TYPE], |args| {
        let all = items(&*args[0]);
        let orders: Result<Vec<_>, _> = all.windows(2).map(|it| compare(it[0], it[1])).collect();
        truth(orders?.into_iter().all(Ordering::is_le))
    })?;
    method(env, "min", [LIST_TYPE], |args| extreme("min", &args[0], Ordering::Less))?;
    method(env, "max", [LIST_TYPE], |args| extreme("max", &args[0], Ordering::Greater))?;
    method(env, "sum", [LIST_TYPE], |args| {
        let all = items(&*args[0]);
        let Some((first, rest)) = all.split_first() else { return number(0) };
        let sum = rest.iter().try_fold(first.clone_as_boxed(), |sum, item| {
            let adder = sum.as_adder().ok_or_else(|| failure("sum", "the items do not add up"))?;
            adder.add(*item).map(CowVal::into_owned)
        });
        sum.map(CowVal::Owned)
    })?;
    method(env, "indexOf", [LIST_TYPE, DYN_TYPE], |args| {
        index(items(&*args[0]).iter().position(|item| are_equal(*item, &*args[1])))
    })?;
    method(env, "lastIndexOf", [LIST_TYPE, DYN_TYPE], |args| {
        index(items(&*args[0]).iter().rposition(|item| are_equal(*item, &*args[1])))
    })?;
    method(env, "first", [LIST_TYPE], |args| optional(items(&*args[0]).first().copied()))?;
    method(env, "last", [LIST_TYPE], |args| optional(items(&*args[0]).last().copied()))?;
    method(env, "unwrapOpt", [LIST_TYPE], present)?;
    function(env, "optional.unwrap", [LIST_TYPE], present)
}

fn compare(one: &dyn Val, other: &dyn Val) -> Result<Ordering, ExecutionError> {
    one.as_comparer().ok_or_else(|| failure("<", "the items have no order"))?.compare(other)
}

fn extreme<'b, 'v>(name: &str, list: &CowVal<'_, 'v>, wanted: Ordering) -> Answer<'b, 'v> {
    let mut all = items(list.as_ref()).into_iter();
    let first = all.next().ok_or_else(|| failure(name, "the list is empty"))?;
    let best = all.try_fold(first, |best, item| {
        compare(item, best).map(|order| if order == wanted { item } else { best })
    });
    Ok(CowVal::Owned(best?.clone_as_boxed()))
}

fn index<'b, 'v>(position: Option<usize>) -> Answer<'b, 'v> {
    number(position.map_or(-1, |position| position as i64))
}

fn optional<'b, 'v>(item: Option<&(dyn Val + 'v)>) -> Answer<'b, 'v> {
    Ok(CowVal::owned(CelOptional::from(item.map(|item| item.clone_as_boxed()))))
}

fn present<'b, 'v>(args: Vec<CowVal<'b, 'v>>) -> Answer<'b, 'v> {
    let mut values = Vec::new();
    for item in items(&*args[0]) {
        values.extend(cast::<CelOptional>(item)?.inner().map(|value| value.clone_as_boxed()));
    }
    Ok(CowVal::owned(CelList::from(values)))
}
