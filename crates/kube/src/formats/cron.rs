//! A CronJob's schedule.

use super::{Checked, Malformed, ensure};

struct Column {
    noun: &'static str,
    least: u32,
    most: u32,
    /// They count up from `least`.
    names: &'static str,
}

const COLUMNS: [Column; 5] = [
    Column { noun: "minute", least: 0, most: 59, names: "" },
    Column { noun: "hour", least: 0, most: 23, names: "" },
    Column { noun: "day of the month", least: 1, most: 31, names: "" },
    Column {
        noun: "month",
        least: 1,
        most: 12,
        names: "jan feb mar apr may jun jul aug sep oct nov dec",
    },
    Column { noun: "day of the week", least: 0, most: 6, names: "sun mon tue wed thu fri sat" },
];

pub fn schedule(text: &str) -> Checked {
    if let Some(interval) = text.strip_prefix("@every ") {
        return ensure(is_duration(interval), "`@every` takes a duration such as `1h30m`");
    }
    if let Some(word) = text.strip_prefix('@') {
        let words = ["yearly", "annually", "monthly", "weekly", "daily", "midnight", "hourly"];
        return ensure(words.contains(&word), "it is none of `@hourly`, `@daily` and the like");
    }
    let count = text.split_whitespace().count();
    if count != COLUMNS.len() {
        return Err(format!("it needs 5 fields, and has {count}").into());
    }
    COLUMNS.iter().zip(text.split_whitespace()).try_for_each(|(column, list)| {
        list.split(',').filter(|item| !item.is_empty()).try_for_each(|item| column.check(item))
    })
}

impl Column {
    fn check(&self, item: &str) -> Checked {
        let (range, step) = item.split_once('/').unwrap_or((item, "1"));
        ensure(step.parse::<u64>().is_ok_and(|step| step > 0), "a step must be a number above 0")?;
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        if matches!(first, "*" | "?") {
            return Ok(());
        }
        ensure(self.value(first)? <= self.value(last)?, "a range may not run backwards")
    }

    fn value(&self, text: &str) -> Result<u32, Malformed> {
        let Self { noun, least, most, names } = *self;
        let mut named = names.split_whitespace().zip(least..);
        let by_name = named.find(|(name, _)| name.eq_ignore_ascii_case(text)).map(|it| it.1);
        let value = by_name.or(text.parse().ok()).filter(|it| (least..=most).contains(it));
        value.ok_or_else(|| {
            format!("the {noun} must be from {least} to {most}, not `{text}`").into()
        })
    }
}

/// As Go's time.ParseDuration.
fn is_duration(text: &str) -> bool {
    let text = text.strip_prefix(['+', '-']).unwrap_or(text);
    let is_in_number = |it: char| it.is_ascii_digit() || it == '.';
    let mut units = text.split(is_in_number).filter(|unit| !unit.is_empty());
    text == "0"
        || (text.starts_with(is_in_number)
            && !text.ends_with(is_in_number)
            && units.all(|unit| ["ns", "us", "µs", "ms", "s", "m", "h"].contains(&unit)))
}
