//! Dates and durations.

mod layout;
mod object;
mod parse;

use go::duration::{self, HOUR, MINUTE, SECOND};
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Timestamp, ZonedDateTime};
use value::{Arena, CallError, Data, IntType, Value};

use super::cast::saturating_decimal;
use crate::format::integer_name;
use crate::function::Param::{self, Any, Str};
use crate::function::{Call, Function, Outcome};

const TIME: Param = Param::Struct(object::TYPE_NAME);
const HTML_DATE: &str = "2006-01-02";

pub static FUNCTIONS: &[Function] = &[
    Function::new("now", &[], |call| {
        Ok(object::local(call.arena, &call.environment.now.to_zoned_datetime(local(call))))
    })
    .random(),
    Function::new("date", &[Str, Any], |call| written(call, &call.text(0), 1, "Local")),
    Function::new("dateInZone", &[Str, Any, Str], date_in_zone),
    Function::new("date_in_zone", &[Str, Any, Str], date_in_zone),
    Function::new("htmlDate", &[Any], |call| written(call, HTML_DATE, 0, "Local")),
    Function::new("htmlDateInZone", &[Any, Str], |call| written(call, HTML_DATE, 0, &call.text(1))),
    Function::new("dateModify", &[Str, TIME], |call| modified(call).or(Ok(call.any(1)))),
    Function::new("date_modify", &[Str, TIME], |call| modified(call).or(Ok(call.any(1)))),
    Function::new("mustDateModify", &[Str, TIME], modified),
    Function::new("must_date_modify", &[Str, TIME], modified),
    Function::new("toDate", &[Str, Str], |call| {
        to_date(call).or_else(|_| Ok(object::new(call.arena, &object::zero())))
    }),
    Function::new("mustToDate", &[Str, Str], to_date),
    Function::new("unixEpoch", &[TIME], |call| {
        call.string(object::unix_seconds(instant(call, 0)?).to_string())
    }),
    Function::new("ago", &[Any], |call| {
        let elapsed = object::between(instant(call, 0)?, call.environment.now);
        let rounded = (elapsed as f64 / SECOND as f64).round() as i64;
        call.string(duration::format(rounded.saturating_mul(SECOND)))
    })
    .random(),
    Function::new("duration", &[Any], |call| {
        let seconds = match call.any(0).data {
            Data::Str(_) => saturating_decimal(&call.text(0)),
            Data::Int(seconds, IntType::Int64) => seconds,
            _ => 0,
        };
        call.string(duration::format(seconds.wrapping_mul(SECOND)))
    }),
    Function::new("durationRound", &[Any], duration_round),
];

/// A lint gives the same result on every machine, so its local zone is UTC.
fn local(call: &Call) -> TimeZone {
    if call.environment.fresh { TimeZone::system() } else { TimeZone::UTC }
}

/// A time or a count of seconds. Sprig takes anything else, floats too, for the present.
fn instant(call: &Call, index: usize) -> Result<Timestamp, CallError> {
    match call.any(index).data {
        Data::Int(seconds, IntType::Int | IntType::Int64) => {
            Timestamp::from_second(seconds).map_err(|_| CallError::argument(object::OUT_OF_RANGE))
        }
        _ => {
            Ok(object::read(call.any(index)).map_or(call.environment.now, |time| time.timestamp()))
        }
    }
}

fn written<'a>(call: &Call<'a, '_>, layout: &str, index: usize, zone: &str) -> Outcome<'a> {
    let zone = match zone {
        "Local" => local(call),
        "" | "UTC" => TimeZone::UTC,
        name => TimeZone::get(name).unwrap_or(TimeZone::UTC),
    };
    call.string(layout::format(layout, &instant(call, index)?.to_zoned_datetime(zone)))
}

fn date_in_zone<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    written(call, &call.text(0), 1, &call.text(2))
}

fn modified<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    let text = call.text(0);
    let change = duration::parse(&text)
        .ok_or_else(|| CallError::Argument(format!("`{text}` is not a duration")))?;
    let time = object::read(call.any(1)).ok_or_else(|| CallError::argument("expected a time"))?;
    let later = time.checked_add(SignedDuration::from_nanos(change));
    Ok(object::like(
        call.arena,
        &later.map_err(|_| CallError::argument(object::OUT_OF_RANGE))?,
        call.any(1),
    ))
}

fn to_date<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    let (layout, text) = (call.text(0), call.text(1));
    let time = parse::parse(&layout, &text, local(call));
    Ok(object::new(
        call.arena,
        &time.ok_or_else(|| CallError::Argument(format!("`{text}` is no time like `{layout}`")))?,
    ))
}

fn duration_round<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    const DAY: i64 = 24 * HOUR;
    let length = match (call.any(0).data, object::read(call.any(0))) {
        (Data::Str(_), _) => duration::parse(&call.text(0)).unwrap_or(0),
        (Data::Int(nanoseconds, IntType::Int64), _) => nanoseconds,
        (_, Some(time)) => object::between(time.timestamp(), call.environment.now),
        _ => 0,
    };
    let length = length.saturating_abs();
    let units =
        [(365 * DAY, "y"), (30 * DAY, "mo"), (DAY, "d"), (HOUR, "h"), (MINUTE, "m"), (SECOND, "s")];
    match units.iter().find(|(unit, _)| length > *unit) {
        Some((unit, name)) => call.string(format!("{}{name}", length / unit)),
        None => Ok("0s".into()),
    }
}

/// A TOML date or time. What it leaves out is the start of the year 0, in UTC.
pub fn toml_time<'a>(call: &Call<'a, '_>, time: &toml::value::Datetime) -> Outcome<'a> {
    let date = time.date.map_or("0000-01-01".to_owned(), |date| date.to_string());
    let clock = time.time.map_or("00:00:00".to_owned(), |clock| clock.to_string());
    let zone = match time.offset {
        Some(toml::value::Offset::Custom { minutes }) => {
            Offset::from_seconds(i32::from(minutes) * 60).map(TimeZone::fixed)
        }
        _ => Ok(TimeZone::UTC),
    };
    let civil = format!("{date}T{clock}").parse::<jiff::civil::DateTime>();
    let zoned: Result<ZonedDateTime, _> = civil.and_then(|civil| civil.to_zoned_datetime(zone?));
    zoned.map(|zoned| object::new(call.arena, &zoned)).map_err(CallError::argument)
}

/// A method of a duration, month or weekday that takes no arguments.
pub fn integer_property<'a>(
    arena: &'a Arena,
    number: i64,
    int_type: IntType,
    name: &[u8],
) -> Option<Value<'a>> {
    let fractional = |unit: i64| (number / unit) as f64 + (number % unit) as f64 / unit as f64;
    Some(match name {
        b"String" => Value::copied(arena, integer_name(number, int_type)?),
        _ if int_type != IntType::Duration => return None,
        b"Hours" => fractional(HOUR).into(),
        b"Minutes" => fractional(MINUTE).into(),
        b"Seconds" => fractional(SECOND).into(),
        b"Milliseconds" => Value::int64(number / 1_000_000),
        b"Microseconds" => Value::int64(number / 1_000),
        b"Nanoseconds" => Value::int64(number),
        b"Abs" => duration_value(number.saturating_abs()),
        _ => return None,
    })
}

fn duration_value<'a>(nanoseconds: i64) -> Value<'a> {
    Value::new(Data::Int(nanoseconds, IntType::Duration))
}
