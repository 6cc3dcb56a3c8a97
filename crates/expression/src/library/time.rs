//! CEL's durations and timestamps, read as Go reads them.

use std::cmp::Ordering;

use cel::common::traits::{Adder, Comparer, Subtractor};
use cel::common::types::{DURATION_TYPE, INT_TYPE, STRING_TYPE, TIMESTAMP_TYPE};
use cel::common::value::{CowVal, Val};
use cel::{Env, ExecutionError};
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::fmt::temporal::DateTimeParser;

use super::{Answer, Declared, cast, failure, function, int, method, number, string, text, value};

const SECOND: i64 = 1_000_000_000;

/// In nanoseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Duration(pub i64);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Time(pub Timestamp);

macro_rules! measure {
    ($value:ty, $type:expr) => {
        value!(
            $value,
            $type,
            fn as_adder<'b, 'v>(&'b self) -> Option<&'b (dyn Adder + 'v)>
            where
                Self: 'v,
            {
                Some(self)
            },
            fn as_subtractor<'b, 'v>(&'b self) -> Option<&'b (dyn Subtractor + 'v)>
            where
                Self: 'v,
            {
                Some(self)
            },
            fn as_comparer(&self) -> Option<&dyn Comparer> {
                Some(self)
            }
        );

        impl Comparer for $value {
            fn compare(&self, other: &dyn Val) -> Result<Ordering, ExecutionError> {
                Ok(self.cmp(cast(other)?))
            }
        }

        impl Adder for $value {
            fn add<'b, 'v>(&'b self, other: &(dyn Val + 'v)) -> Answer<'b, 'v>
            where
                Self: 'v,
            {
                combine(self, 1, other)
            }
        }

        impl Subtractor for $value {
            fn sub<'b, 'v>(&'b self, other: &(dyn Val + 'v)) -> Answer<'b, 'v>
            where
                Self: 'v,
            {
                combine(self, -1, other)
            }
        }
    };
}

measure!(Duration, DURATION_TYPE);
measure!(Time, TIMESTAMP_TYPE);

/// A time counts as one moment and a duration as none, so a sum must hold one or none.
fn combine<'b, 'v>(one: &dyn Val, sign: i128, other: &dyn Val) -> Answer<'b, 'v> {
    let parts = |value: &dyn Val| match value.downcast_ref::<Time>() {
        Some(time) => Ok((1, time.0.as_nanosecond())),
        None => cast::<Duration>(value).map(|duration| (0, i128::from(duration.0))),
    };
    let (one, other) = (parts(one)?, parts(other)?);
    let sum = one.1 + sign * other.1;
    let result = match one.0 + sign * other.0 {
        0 => i64::try_from(sum).ok().map(|it| CowVal::owned(Duration(it))),
        1 => Timestamp::from_nanosecond(sum).ok().map(|it| CowVal::owned(Time(it))),
        _ => None,
    };
    result.ok_or_else(|| failure(if sign < 0 { "-" } else { "+" }, "no time comes of this"))
}

pub fn declare(env: &mut Env) -> Declared {
    env.add_type(DURATION_TYPE)?;
    env.add_type(TIMESTAMP_TYPE)?;
    function(env, "duration", [DURATION_TYPE], |mut args| Ok(args.swap_remove(0)))?;
    function(env, "duration", [STRING_TYPE], |args| {
        let parsed = go::duration::parse(text(&args[0])?).map(Duration);
        parsed.map(CowVal::owned).ok_or_else(|| failure("duration", "this is no duration"))
    })?;
    function(env, "int", [DURATION_TYPE], |args| number(length(&args)?))?;
    function(env, "string", [DURATION_TYPE], |args| {
        string(format!("{}s", length(&args)? as f64 / SECOND as f64))
    })?;
    method(env, "getHours", [DURATION_TYPE], |args| number(length(&args)? / (3600 * SECOND)))?;
    method(env, "getMinutes", [DURATION_TYPE], |args| number(length(&args)? / (60 * SECOND)))?;
    method(env, "getSeconds", [DURATION_TYPE], |args| number(length(&args)? / SECOND))?;
    method(env, "getMilliseconds", [DURATION_TYPE], |args| number(length(&args)? / 1_000_000))?;

    function(env, "timestamp", [TIMESTAMP_TYPE], |mut args| Ok(args.swap_remove(0)))?;
    function(env, "timestamp", [STRING_TYPE], |args| time(text(&args[0])?.parse().ok()))?;
    function(env, "timestamp", [INT_TYPE], |args| {
        time(Timestamp::from_second(int(&args[0])?).ok())
    })?;
    function(env, "int", [TIMESTAMP_TYPE], |args| number(cast::<Time>(&*args[0])?.0.as_second()))?;
    function(env, "string", [TIMESTAMP_TYPE], |args| {
        string(cast::<Time>(&*args[0])?.0.to_string())
    })?;
    macro_rules! part {
        ($name:literal, $part:expr) => {
            method(env, $name, [TIMESTAMP_TYPE], |args| part(&args, $part))?;
            method(env, $name, [TIMESTAMP_TYPE, STRING_TYPE], |args| part(&args, $part))?;
        };
    }
    part!("getFullYear", |it| it.year());
    part!("getMonth", |it| i16::from(it.month()) - 1);
    part!("getDate", |it| it.day().into());
    part!("getDayOfMonth", |it| i16::from(it.day()) - 1);
    part!("getDayOfYear", |it| it.day_of_year() - 1);
    part!("getDayOfWeek", |it| it.weekday().to_sunday_zero_offset().into());
    part!("getHours", |it| it.hour().into());
    part!("getMinutes", |it| it.minute().into());
    part!("getSeconds", |it| it.second().into());
    part!("getMilliseconds", |it| it.millisecond());
    Ok(())
}

fn length(args: &[CowVal]) -> Result<i64, ExecutionError> {
    Ok(cast::<Duration>(&*args[0])?.0)
}

fn time<'b, 'v>(moment: Option<Timestamp>) -> Answer<'b, 'v> {
    moment.map(|it| CowVal::owned(Time(it))).ok_or_else(|| failure("timestamp", "this is no time"))
}

/// A second argument names a time zone, or gives an offset.
fn part<'b, 'v>(args: &[CowVal], part: fn(DateTime) -> i16) -> Answer<'b, 'v> {
    let zone = match args.get(1) {
        Some(name) => DateTimeParser::new().parse_time_zone(text(name)?),
        None => Ok(jiff::tz::TimeZone::UTC),
    };
    let zone = zone.map_err(|_| failure("timestamp", "this is no time zone"))?;
    number(part(zone.to_datetime(cast::<Time>(&*args[0])?.0)))
}
