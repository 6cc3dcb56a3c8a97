//! The functions that a server has. Those of strings, sets and addresses come with `cel`.

mod formats;
mod lists;
mod patterns;
mod quantities;
mod time;
mod urls;
mod versions;

use cel::common::functions::Function;
use cel::common::types::{CelBool, CelInt, CelList, CelString, DYN_TYPE, Type};
use cel::common::value::{CowVal, FromVal, Val};
use cel::{DeclarationError, Env, ExecutionError, RuntimeOptions, extensions};
use kube::formats::Format;
pub use time::{Duration, Time};

use crate::cost;

/// `==`, which the interpreter's own lists and maps deny to any other kind of list or map.
pub const EQUAL: &str = "@equal";
/// Passes on a value that was just built, and counts its size.
pub const BUILT: &str = "@built";
/// Passes on its first argument, and counts the second once for each part of it.
pub const FILLED: &str = "@filled";

/// They are never called, since `authorizer` is unknown.
pub const AUTHORIZER: &[&str] = &[
    "allowed",
    "check",
    "error",
    "errored",
    "fieldSelector",
    "group",
    "labelSelector",
    "name",
    "namespace",
    "path",
    "reason",
    "resource",
    "serviceAccount",
    "subresource",
];

type Answer<'b, 'v> = Result<CowVal<'b, 'v>, ExecutionError>;
type Declared = Result<(), DeclarationError>;

pub fn environment(formats: &'static [(&'static str, Format)]) -> Result<Env, DeclarationError> {
    let mut env = Env::stdlib();
    env.set_options(RuntimeOptions::default().with_max_iterations(cost::MAX_STEPS));
    for library in [
        extensions::bindings,
        extensions::network,
        extensions::sets,
        extensions::strings,
        extensions::two_var_comprehensions,
        lists::declare,
        patterns::declare,
        quantities::declare,
        time::declare,
        urls::declare,
        versions::declare,
    ] {
        library(&mut env)?;
    }
    env.add_library(extensions::Lists::default().with_max_range_size(cost::MAX_RANGE))?;
    formats::declare(&mut env, formats)?;
    function(&mut env, EQUAL, [DYN_TYPE, DYN_TYPE], |args| truth(are_equal(&*args[0], &*args[1])))?;
    function(&mut env, BUILT, [DYN_TYPE], |mut args| {
        cost::spend(size(&*args[0]))?;
        Ok(args.swap_remove(0))
    })?;
    function(&mut env, FILLED, [DYN_TYPE, DYN_TYPE], |mut args| {
        let count = args[0].as_sizer().map_or(0, |it| *it.size().inner() as usize);
        cost::spend(count.saturating_mul(size(&*args[1]).max(1)) / 10)?;
        Ok(args.swap_remove(0))
    })?;
    Ok(env)
}

/// In characters. An item of a list counts as ten.
fn size(value: &dyn Val) -> usize {
    match value.downcast_ref::<CelString>() {
        Some(text) => text.inner().len(),
        None => value.as_sizer().map_or(0, |it| 10 * *it.size().inner() as usize),
    }
}

pub fn are_equal(one: &dyn Val, other: &dyn Val) -> bool {
    let is_built_in = |it: &dyn Val| {
        it.downcast_ref::<CelList>().is_some()
            || it.downcast_ref::<cel::common::types::CelMap>().is_some()
    };
    if is_built_in(one) { other.equals(one) } else { one.equals(other) }
}

pub fn items<'b, 'v>(list: &'b (dyn Val + 'v)) -> Vec<&'b (dyn Val + 'v)> {
    let mut steps = list.as_iterable().map(|list| list.iter());
    std::iter::from_fn(|| steps.as_mut()?.next()).collect()
}

fn signature(name: &str, types: &[Type]) -> String {
    format!("{name}({})", types.iter().map(Type::name).collect::<Vec<_>>().join(","))
}

fn function<const N: usize>(env: &mut Env, name: &str, types: [Type; N], op: Function) -> Declared {
    env.add_overload(name, &signature(name, &types), Vec::from(types), op)
}

/// The first of `types` is that of the receiver.
fn method<const N: usize>(env: &mut Env, name: &str, types: [Type; N], op: Function) -> Declared {
    let (id, mut types) = (format!(".{}", signature(name, &types)), Vec::from(types));
    env.add_member_overload(name, &id, types.remove(0), types, op)
}

fn cast<'b, 'v, T: FromVal<'b, 'v>>(value: &'b (dyn Val + 'v)) -> Result<&'b T, ExecutionError> {
    let got = || value.get_type().name().to_owned();
    value.downcast_ref().ok_or_else(|| ExecutionError::UnexpectedType { got: got(), want: got() })
}

fn text<'b>(value: &'b CowVal) -> Result<&'b str, ExecutionError> {
    Ok(cast::<CelString>(value.as_ref())?.inner())
}

fn int(value: &CowVal) -> Result<i64, ExecutionError> {
    Ok(*cast::<CelInt>(value.as_ref())?.inner())
}

fn truth<'b, 'v>(value: bool) -> Answer<'b, 'v> {
    Ok(CowVal::owned(CelBool::from(value)))
}

fn number<'b, 'v>(value: impl Into<i64>) -> Answer<'b, 'v> {
    Ok(CowVal::owned(CelInt::from(value.into())))
}

fn string<'b, 'v>(value: impl Into<String>) -> Answer<'b, 'v> {
    Ok(CowVal::owned(CelString::from(value.into())))
}

fn strings(all: impl IntoIterator<Item = String>) -> CelList<'static> {
    let boxed = all.into_iter().map(|text| Box::new(CelString::from(text)) as Box<dyn Val>);
    boxed.collect::<Vec<_>>().into()
}

fn failure(function: &str, reason: &str) -> ExecutionError {
    ExecutionError::function_error(function, reason)
}

/// Makes a Rust type a value of CEL. Further items go into its `impl Val`.
macro_rules! value {
    ($value:ty, $type:expr $(, $item:item)*) => {
        impl cel::common::value::StaticVal for $value {}

        impl cel::common::value::Val for $value {
            fn get_type(&self) -> &cel::common::types::Type {
                Self::cel_type()
            }

            fn cel_type() -> &'static cel::common::types::Type {
                static SHARED: cel::common::types::Type = $type;
                &SHARED
            }

            fn equals(&self, other: &dyn cel::common::value::Val) -> bool {
                other.downcast_ref::<Self>() == Some(self)
            }

            fn clone_as_boxed<'v>(&self) -> Box<dyn cel::common::value::Val + 'v> {
                Box::new(self.clone())
            }

            fn as_any(&self) -> Option<&dyn std::any::Any> {
                Some(self)
            }

            $($item)*
        }
    };
}
use value;

/// Declares how two values of an ordered type compare.
fn comparisons<T: cel::common::value::StaticVal + Ord>(env: &mut Env) -> Declared {
    fn order<T: cel::common::value::StaticVal + Ord>(
        args: &[CowVal],
    ) -> Result<i8, ExecutionError> {
        Ok(cast::<T>(&*args[0])?.cmp(cast::<T>(&*args[1])?) as i8)
    }
    let both = || [T::cel_type().to_owned(), T::cel_type().to_owned()];
    method(env, "compareTo", both(), |args| number(order::<T>(&args)?))?;
    method(env, "isGreaterThan", both(), |args| truth(order::<T>(&args)? > 0))?;
    method(env, "isLessThan", both(), |args| truth(order::<T>(&args)? < 0))
}
