//! Go's `fmt` package: `%v`, and `Sprintf` with its verbs, flags and error forms.

mod number;
mod printf;
mod verb;

pub use printf::printf;
use value::limits::LimitError;
use value::{Data, IntType, Value};

/// Go's `%v`.
pub fn print(value: Value, out: &mut Vec<u8>) -> Result<(), LimitError> {
    match value.data {
        Data::Str(text) => out.extend_from_slice(text),
        Data::Int(number, IntType::Int | IntType::Int64) => go::number::write_int(out, number),
        Data::Float(number) => go::number::write_float(out, number),
        _ => verb::Verb::new('v').write(value, out)?,
    }
    Ok(())
}

/// What the `String` method of a named integer type gives.
pub fn integer_name(number: i64, int_type: IntType) -> Option<String> {
    let name = |names: &[&str], index: i64| {
        names.get(usize::try_from(index).ok()?).map(|name| (*name).to_owned())
    };
    match int_type {
        IntType::Duration => Some(go::duration::format(number)),
        IntType::Month => name(&go::MONTHS, number - 1),
        IntType::Weekday => name(&go::WEEKDAYS, number),
        _ => None,
    }
}
