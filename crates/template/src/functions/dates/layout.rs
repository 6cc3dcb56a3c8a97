//! Go's layouts, which show how the time `Mon Jan 2 15:04:05 MST 2006` would be written.

use std::fmt::Write;

use go::{MONTHS, WEEKDAYS};
use jiff::ZonedDateTime;

/// Each comes before those that it starts with.
const ELEMENTS: [&str; 32] = [
    "January",
    "Jan",
    "Monday",
    "Mon",
    "MST",
    "2006",
    "002",
    "01",
    "02",
    "03",
    "04",
    "05",
    "06",
    "15",
    "1",
    "2",
    "__2",
    "_2",
    "3",
    "4",
    "5",
    "PM",
    "pm",
    "-070000",
    "-07:00:00",
    "-0700",
    "-07:00",
    "-07",
    "Z070000",
    "Z07:00:00",
    "Z0700",
    "Z07:00",
];

#[derive(Clone, Copy)]
pub enum Token<'l> {
    Literal(char),
    Element(&'l str),
    /// `.000` or `,999`
    Fraction(&'l str),
}

pub fn tokens(mut rest: &str) -> impl Iterator<Item = Token<'_>> {
    std::iter::from_fn(move || {
        let first = rest.chars().next()?;
        let (token, length) = match (fraction(rest), element(rest)) {
            (Some(fraction), _) => (Token::Fraction(fraction), fraction.len()),
            (_, Some(element)) => (Token::Element(element), element.len()),
            _ => (Token::Literal(first), first.len_utf8()),
        };
        rest = &rest[length..];
        Some(token)
    })
}

fn element(layout: &str) -> Option<&'static str> {
    let element = ELEMENTS.into_iter().chain(["Z07"]).find(|name| layout.starts_with(name))?;
    let after = &layout[element.len()..];
    let is_literal = match element {
        "Jan" | "Mon" => after.starts_with(|next: char| next.is_ascii_lowercase()),
        "_2" => after.starts_with("006"),
        _ => false,
    };
    (!is_literal).then_some(element)
}

fn fraction(layout: &str) -> Option<&str> {
    let digits = layout.strip_prefix(['.', ','])?;
    let after =
        digits.trim_start_matches(digits.chars().next().filter(|digit| "09".contains(*digit))?);
    (!after.starts_with(|next: char| next.is_ascii_digit()))
        .then(|| &layout[..layout.len() - after.len()])
}

pub fn format(layout: &str, time: &ZonedDateTime) -> String {
    let mut out = String::new();
    for token in tokens(layout) {
        match token {
            Token::Literal(character) => out.push(character),
            Token::Element(element) => drop(write_element(&mut out, element, time)),
            Token::Fraction(shape) => {
                let whole = format!("{}{:09}", &shape[..1], time.subsec_nanosecond());
                let cut = &whole[..shape.len().min(whole.len())];
                let trimmed = cut.trim_end_matches('0').trim_end_matches(['.', ',']);
                out.push_str(if shape.ends_with('9') { trimmed } else { cut });
            }
        }
    }
    out
}

fn write_element(out: &mut String, element: &str, time: &ZonedDateTime) -> std::fmt::Result {
    let month = MONTHS[time.month() as usize - 1];
    let weekday = WEEKDAYS[time.weekday().to_sunday_zero_offset() as usize];
    let width = element.len();
    match element {
        "January" => write!(out, "{month}"),
        "Jan" => write!(out, "{month:.3}"),
        "Monday" => write!(out, "{weekday}"),
        "Mon" => write!(out, "{weekday:.3}"),
        "2006" => write!(out, "{:01$}", time.year(), if time.year() < 0 { 5 } else { 4 }),
        "06" => write!(out, "{:02}", time.year().max(0) % 100),
        "1" | "01" => write!(out, "{:0width$}", time.month()),
        "2" | "02" => write!(out, "{:0width$}", time.day()),
        "_2" => write!(out, "{:2}", time.day()),
        "002" => write!(out, "{:03}", time.day_of_year()),
        "__2" => write!(out, "{:3}", time.day_of_year()),
        "15" => write!(out, "{:02}", time.hour()),
        "3" | "03" => write!(out, "{:0width$}", (time.hour() + 11) % 12 + 1),
        "4" | "04" => write!(out, "{:0width$}", time.minute()),
        "5" | "05" => write!(out, "{:0width$}", time.second()),
        "PM" => out.write_str(if time.hour() < 12 { "AM" } else { "PM" }),
        "pm" => out.write_str(if time.hour() < 12 { "am" } else { "pm" }),
        "MST" if time.time_zone().iana_name().is_some() || time.offset().is_zero() => {
            out.write_str(time.time_zone().to_offset_info(time.timestamp()).abbreviation())
        }
        "MST" => write_offset(out, "-0700", time.offset().seconds()),
        _ => write_offset(out, element, time.offset().seconds()),
    }
}

fn write_offset(out: &mut String, shape: &str, offset: i32) -> std::fmt::Result {
    if offset == 0 && shape.starts_with('Z') {
        return out.write_char('Z');
    }
    let (sign, seconds) = (if offset < 0 { '-' } else { '+' }, offset.abs());
    let colon = if shape.contains(':') { ":" } else { "" };
    let whole = format!(
        "{sign}{:02}{colon}{:02}{colon}{:02}",
        seconds / 3600,
        seconds / 60 % 60,
        seconds % 60
    );
    out.write_str(&whole[..shape.len()])
}
