//! Reading a time by a layout.

use go::{MONTHS, WEEKDAYS};
use jiff::ZonedDateTime;
use jiff::civil::{Date, Time};
use jiff::tz::{Offset, TimeZone};

use super::layout::{Token, tokens};

/// `local` is the zone of a time that names none.
pub fn parse(layout: &str, text: &str, local: TimeZone) -> Option<ZonedDateTime> {
    let mut reader = TimeParser { rest: text, ..TimeParser::default() };
    let mut tokens = tokens(layout).peekable();
    while let Some(token) = tokens.next() {
        match token {
            Token::Literal(' ') => {
                while tokens.next_if(|next| matches!(next, Token::Literal(' '))).is_some() {}
                reader.spaces()?;
            }
            Token::Literal(character) => reader.rest = reader.rest.strip_prefix(character)?,
            Token::Fraction(shape) => {
                let digits = reader.fraction();
                if shape.ends_with('0') && digits + 1 != shape.len() {
                    return None;
                }
            }
            Token::Element(element) => {
                reader.element(element)?;
                // Seconds may have a fraction that the layout does not show.
                if matches!(element, "5" | "05")
                    && !matches!(tokens.peek(), Some(Token::Fraction(_)))
                {
                    reader.fraction();
                }
            }
        }
    }
    reader.finish(local)
}

#[derive(Default)]
struct TimeParser<'t> {
    rest: &'t str,
    year: i16,
    month: Option<i16>,
    day: Option<i16>,
    day_of_year: Option<i16>,
    hour: i16,
    minute: i16,
    second: i16,
    nanosecond: i32,
    is_afternoon: Option<bool>,
    zone: Option<TimeZone>,
}

impl TimeParser<'_> {
    fn take(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn spaces(&mut self) -> Option<()> {
        (self.rest.is_empty() || self.take(" "))
            .then(|| self.rest = self.rest.trim_start_matches(' '))
    }

    fn number(&mut self, least: usize, most: usize) -> Option<i16> {
        let count = self.rest.bytes().take(most).take_while(u8::is_ascii_digit).count();
        let (digits, rest) = self.rest.split_at(count);
        self.rest = rest;
        digits.parse().ok().filter(|_| count >= least)
    }

    /// The index of the name that comes next, cut to `length` and in any case.
    fn name(&mut self, names: &[&str], length: usize) -> Option<i16> {
        let index = names.iter().position(|name| {
            let name = &name[..name.len().min(length)];
            let found = self.rest.split_at_checked(name.len());
            found
                .filter(|found| found.0.eq_ignore_ascii_case(name))
                .map(|found| self.rest = found.1)
                .is_some()
        });
        index.map(|index| index as i16)
    }

    /// Gives the number of digits.
    fn fraction(&mut self) -> usize {
        let digits = self.rest.strip_prefix(['.', ',']).unwrap_or_default();
        let count = digits.bytes().take_while(u8::is_ascii_digit).count();
        if count > 0 {
            self.nanosecond = format!("{:0<9.9}", &digits[..count]).parse().unwrap_or(0);
            self.rest = &digits[count..];
        }
        count
    }

    fn element(&mut self, element: &str) -> Option<()> {
        let width = element.len();
        let name_length = if width == 3 { 3 } else { usize::MAX };
        match element {
            "January" | "Jan" => self.month = Some(self.name(&MONTHS, name_length)? + 1),
            "Monday" | "Mon" => drop(self.name(&WEEKDAYS, name_length)?),
            "2006" => self.year = self.number(4, 4)?,
            "06" => self.year = (self.number(2, 2)? + 31) % 100 + 1969,
            "1" | "01" => self.month = Some(self.number(width, 2)?),
            "2" | "02" => self.day = Some(self.number(width, 2)?),
            "_2" => {
                self.take(" ");
                self.day = Some(self.number(1, 2)?);
            }
            "002" => self.day_of_year = Some(self.number(3, 3)?),
            "__2" => {
                let _ = self.take("  ") || self.take(" ");
                self.day_of_year = Some(self.number(1, 3)?);
            }
            "15" => self.hour = self.number(1, 2)?,
            "3" | "03" => self.hour = self.number(width, 2).filter(|hour| *hour <= 12)?,
            "4" | "04" => self.minute = self.number(width, 2)?,
            "5" | "05" => self.second = self.number(width, 2)?,
            "PM" | "pm" => {
                let morning = if element == "PM" { "AM" } else { "am" };
                let is_afternoon = self.take(element);
                self.is_afternoon =
                    Some((is_afternoon || self.take(morning)).then_some(is_afternoon)?);
            }
            "MST" => self.abbreviation()?,
            _ => self.offset(element)?,
        }
        Some(())
    }

    /// Go gives the offset 0 to an abbreviation that is not the local zone's.
    fn abbreviation(&mut self) -> Option<()> {
        let length = self.rest.bytes().take_while(u8::is_ascii_uppercase).count();
        let (name, rest) = self.rest.split_at(length);
        self.rest = rest;
        self.zone.get_or_insert(TimeZone::UTC);
        (length == 3 || matches!(length, 4 | 5) && name.ends_with('T')).then_some(())
    }

    fn offset(&mut self, shape: &str) -> Option<()> {
        if shape.starts_with('Z') && self.take("Z") {
            self.zone = Some(TimeZone::UTC);
            return Some(());
        }
        let sign = if self.take("-") { -1 } else { self.take("+").then_some(1)? };
        let parts = shape.bytes().filter(u8::is_ascii_digit).count() / 2;
        let mut seconds = 0;
        for (unit, most) in [(3600, 24), (60, 60), (1, 60)].into_iter().take(parts) {
            if unit < 3600 && shape.contains(':') && !self.take(":") {
                return None;
            }
            seconds += unit * i32::from(self.number(2, 2).filter(|count| *count <= most)?);
        }
        self.zone = Some(TimeZone::fixed(Offset::from_seconds(sign * seconds).ok()?));
        Some(())
    }

    fn finish(self, local: TimeZone) -> Option<ZonedDateTime> {
        let mut date =
            Date::new(self.year, self.month.unwrap_or(1) as i8, self.day.unwrap_or(1) as i8)
                .ok()?;
        if let Some(day) = self.day_of_year {
            date = date.with().day_of_year(day).build().ok()?;
        }
        let agrees =
            |given: Option<i16>, found: i8| given.is_none_or(|given| given == i16::from(found));
        if !self.rest.is_empty()
            || !agrees(self.month, date.month())
            || !agrees(self.day, date.day())
        {
            return None;
        }
        let hour = match (self.is_afternoon, self.hour) {
            (Some(true), ..12) => self.hour + 12,
            (Some(false), 12) => 0,
            _ => self.hour,
        };
        let time =
            Time::new(hour as i8, self.minute as i8, self.second as i8, self.nanosecond).ok()?;
        date.to_datetime(time).to_zoned_datetime(self.zone.unwrap_or(local)).ok()
    }
}
