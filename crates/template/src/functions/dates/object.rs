//! Go's `time.Time` as a template value, with its methods.

use go::duration::SECOND;
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Span, Timestamp, ZonedDateTime};
use value::{Arena, CallError, Data, Field, IntType, Struct, Value};

use super::{duration_value, layout};
use crate::function::Outcome;

pub const TYPE_NAME: &str = "time.Time";
const LOCATION_TYPE_NAME: &str = "*time.Location";
pub const OUT_OF_RANGE: &str = "the time is past chartlint's limit of the year 9999";

/// The start of the year 1.
const ZERO: Timestamp = Timestamp::constant(-62_135_596_800, 0);

pub fn zero() -> ZonedDateTime {
    ZERO.to_zoned_datetime(TimeZone::UTC)
}

pub fn new<'a>(arena: &'a Arena, time: &ZonedDateTime) -> Value<'a> {
    located(arena, time, time.time_zone().iana_name().unwrap_or_default())
}

/// A time in the machine's zone, which Go names after `TZ` if that is set.
pub fn local<'a>(arena: &'a Arena, time: &ZonedDateTime) -> Value<'a> {
    located(arena, time, std::env::var("TZ").as_deref().unwrap_or("Local"))
}

/// A time whose zone has the name of `model`'s.
pub fn like<'a>(arena: &'a Arena, time: &ZonedDateTime, model: Value) -> Value<'a> {
    let name = if let Data::Struct(model) = model.data { model.field("location") } else { None };
    located(arena, time, name.and_then(Value::as_str).unwrap_or_default())
}

fn located<'a>(arena: &'a Arena, time: &ZonedDateTime, location: &str) -> Value<'a> {
    let written = |layout| Value::copied(arena, layout::format(layout, time));
    let fields = [
        ("seconds", Value::int64(time.timestamp().as_second())),
        ("nanoseconds", Value::int(time.timestamp().subsec_nanosecond().into())),
        ("offset", Value::int(time.offset().seconds().into())),
        ("zone", Value::copied(arena, time.time_zone().iana_name().unwrap_or_default())),
        ("location", Value::copied(arena, location)),
        (Struct::MARSHALLED, written("2006-01-02T15:04:05.999999999Z07:00")),
    ];
    let fields = arena.alloc(fields.map(|(name, value)| Field { name, json_name: None, value }));
    let text = written("2006-01-02 15:04:05.999999999 -0700 MST").as_bytes();
    let object = Struct { type_name: TYPE_NAME, fields, text, methods: Some(method) };
    Value::new(Data::Struct(arena.alloc(object)))
}

/// Go's `*time.Location`, which holds the time that it was taken from.
fn location<'a>(arena: &'a Arena, time: &'a Struct<'a>) -> Value<'a> {
    let value = Value::new(Data::Struct(time));
    Value::new(Data::Struct(arena.alloc(Struct {
        type_name: LOCATION_TYPE_NAME,
        fields: arena.alloc([Field { name: "time", json_name: None, value }]),
        text: time.field("location").and_then(Value::as_bytes),
        methods: Some(|_, this, name, arguments| {
            this.text.filter(|_| name == "String" && arguments.is_empty()).map(|it| Ok(it.into()))
        }),
    })))
}

fn integer(value: Value) -> Option<i64> {
    if let Data::Int(number, _) = value.data { Some(number) } else { None }
}

pub fn read(value: Value) -> Option<ZonedDateTime> {
    let Data::Struct(object @ Struct { type_name: TYPE_NAME, .. }) = value.data else {
        return None;
    };
    let number = |name| object.field(name).and_then(integer);
    let zone = match object.field("zone")?.as_str()? {
        "" => TimeZone::fixed(Offset::from_seconds(number("offset")? as i32).ok()?),
        "UTC" => TimeZone::UTC,
        name => TimeZone::get(name).ok()?,
    };
    Some(
        Timestamp::new(number("seconds")?, number("nanoseconds")? as i32)
            .ok()?
            .to_zoned_datetime(zone),
    )
}

pub fn unix_seconds(time: Timestamp) -> i64 {
    time.as_nanosecond().div_euclid(SECOND.into()) as i64
}

/// In nanoseconds, which reach 292 years.
pub fn between(earlier: Timestamp, later: Timestamp) -> i64 {
    (later.as_nanosecond() - earlier.as_nanosecond()).clamp(i64::MIN.into(), i64::MAX.into()) as i64
}

fn method<'a>(
    arena: &'a Arena,
    this: &'a Struct<'a>,
    name: &str,
    arguments: &[Value<'a>],
) -> Option<Outcome<'a>> {
    let time = read(Value::new(Data::Struct(this)))?;
    let result = match name {
        "Format" | "Add" | "AddDate" | "Truncate" | "Round" | "Sub" | "Before" | "After"
        | "Equal" | "Compare" | "In" => with_arguments(arena, this, &time, name, arguments),
        "Location" => arguments.is_empty().then(|| location(arena, this)),
        "String" => this.text.map(Value::from).filter(|_| arguments.is_empty()),
        _ => Some(property(arena, &time, name)?).filter(|_| arguments.is_empty()),
    };
    Some(
        result.ok_or_else(|| CallError::argument("the arguments do not fit this method of a time")),
    )
}

fn property<'a>(arena: &'a Arena, time: &ZonedDateTime, name: &str) -> Option<Value<'a>> {
    let named = |number: i8, int_type| Value::new(Data::Int(number.into(), int_type));
    let since_1970 =
        |unit: i128| Value::int64(time.timestamp().as_nanosecond().div_euclid(unit) as i64);
    Some(match name {
        "Year" => Value::int(time.year().into()),
        "Month" => named(time.month(), IntType::Month),
        "Day" => Value::int(time.day().into()),
        "YearDay" => Value::int(time.day_of_year().into()),
        "Weekday" => named(time.weekday().to_sunday_zero_offset(), IntType::Weekday),
        "Hour" => Value::int(time.hour().into()),
        "Minute" => Value::int(time.minute().into()),
        "Second" => Value::int(time.second().into()),
        "Nanosecond" => Value::int(time.subsec_nanosecond().into()),
        "Unix" => since_1970(1_000_000_000),
        "UnixMilli" => since_1970(1_000_000),
        "UnixMicro" => since_1970(1_000),
        "UnixNano" => since_1970(1),
        "IsZero" => (time.timestamp() == ZERO).into(),
        "UTC" => new(arena, &time.with_time_zone(TimeZone::UTC)),
        "IsDST" => time.time_zone().to_offset_info(time.timestamp()).dst().is_dst().into(),
        "Local" => local(arena, &time.with_time_zone(TimeZone::system())),
        _ => return None,
    })
}

fn with_arguments<'a>(
    arena: &'a Arena,
    this: &'a Struct<'a>,
    time: &ZonedDateTime,
    name: &str,
    arguments: &[Value],
) -> Option<Value<'a>> {
    let moved = |time: &ZonedDateTime| like(arena, time, Value::new(Data::Struct(this)));
    let shifted = |nanoseconds: i64| {
        Some(moved(&time.checked_add(SignedDuration::from_nanos(nanoseconds)).ok()?))
    };
    let since = |other: &Value| Some(between(read(*other)?.timestamp(), time.timestamp()));
    match (name, arguments) {
        ("Format", [layout]) => Some(Value::copied(arena, layout::format(layout.as_str()?, time))),
        ("Add", [length]) => shifted(integer(*length)?),
        ("AddDate", [years, months, days]) => {
            // Go lets a day past the month's end run into the next month.
            let months = integer(*years)?.checked_mul(12)?.checked_add(integer(*months)?)?;
            let days = integer(*days)?.checked_add(i64::from(time.day()) - 1)?;
            let month =
                time.first_of_month().ok()?.checked_add(Span::new().try_months(months).ok()?);
            Some(moved(&month.ok()?.checked_add(Span::new().try_days(days).ok()?).ok()?))
        }
        ("Truncate" | "Round", [unit]) => {
            let unit = integer(*unit)?.max(1);
            let elapsed = time.timestamp().as_nanosecond() - ZERO.as_nanosecond();
            let excess = elapsed.rem_euclid(unit.into()) as i64;
            shifted(if name == "Round" && excess >= unit - excess {
                unit - excess
            } else {
                -excess
            })
        }
        ("In", [Value { data: Data::Struct(zone), .. }])
            if zone.type_name == LOCATION_TYPE_NAME =>
        {
            let model = zone.field("time")?;
            Some(like(arena, &time.with_time_zone(read(model)?.time_zone().clone()), model))
        }
        ("Sub", [other]) => since(other).map(duration_value),
        ("Before", [other]) => Some((since(other)? < 0).into()),
        ("After", [other]) => Some((since(other)? > 0).into()),
        ("Equal", [other]) => Some((since(other)? == 0).into()),
        ("Compare", [other]) => Some(Value::int(since(other)?.signum())),
        _ => None,
    }
}
