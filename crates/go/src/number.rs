//! Numbers to and from text, as Go's `strconv` has them.

use std::io::Write;

/// No `f64` has a digit other than zero beyond this many places.
const MAX_EXACT_DIGITS: usize = 1100;

pub fn write_int(out: &mut Vec<u8>, number: i64) {
    out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
}

/// The `%f` form. Without a precision, it has the fewest digits that read back the same.
pub fn fixed(number: f64, precision: Option<usize>) -> String {
    let Some(precision) = precision else {
        let shortest = number.to_string();
        let places = shortest.split_once('.').map_or(0, |(_, fraction)| fraction.len());
        return if places == 0 {
            shortest
        } else {
            evenly(number, shortest, || format!("{number:.places$}"))
        };
    };
    let exact = precision.min(MAX_EXACT_DIGITS);
    format!("{number:.exact$}") + &"0".repeat(precision - exact)
}

/// Of two shortest forms that are equally near, Rust takes the larger and Go the even one.
fn evenly(number: f64, shortest: String, rounded: impl Fn() -> String) -> String {
    let may_tie = shortest.len() > f64::DIGITS as usize;
    may_tie.then(rounded).filter(|text| text.parse() == Ok(number)).unwrap_or(shortest)
}

fn mantissa_and_exponent(number: f64, precision: Option<usize>) -> (String, i64) {
    let text = match precision {
        Some(precision) => format!("{number:.*e}", precision.min(MAX_EXACT_DIGITS)),
        None => {
            let shortest = format!("{number:e}");
            let digits = shortest
                .bytes()
                .take_while(|byte| *byte != b'e')
                .filter(u8::is_ascii_digit)
                .count();
            evenly(number, shortest, || format!("{number:.*e}", digits.saturating_sub(1)))
        }
    };
    let (mantissa, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    let zeros = "0".repeat(precision.unwrap_or(0).saturating_sub(MAX_EXACT_DIGITS));
    (format!("{mantissa}{zeros}"), exponent.parse().unwrap_or(0))
}

/// The `%e` form.
pub fn scientific(number: f64, precision: Option<usize>) -> String {
    let (mantissa, exponent) = mantissa_and_exponent(number, precision);
    format!("{mantissa}e{exponent:+03}")
}

/// The `%g` form, whose precision counts significant digits.
pub fn general(number: f64, precision: Option<usize>) -> String {
    let trimmed = |text: &str| match text.contains('.') {
        true => text.trim_end_matches('0').trim_end_matches('.').to_owned(),
        false => text.to_owned(),
    };
    let digits = precision.map(|digits| digits.clamp(1, MAX_EXACT_DIGITS));
    let (mantissa, exponent) = mantissa_and_exponent(number, digits.map(|digits| digits - 1));
    if exponent < -4 || exponent >= digits.unwrap_or(6) as i64 {
        return format!("{}e{exponent:+03}", trimmed(&mantissa));
    }
    trimmed(&fixed(number, digits.map(|digits| (digits as i64 - 1 - exponent) as usize)))
}

/// The text that a float from YAML has where a string is wanted: `%g`, with 32 bits.
pub fn narrowed(number: f64) -> String {
    let shortest = (number as f32).to_string().parse().unwrap_or(number);
    if shortest.is_finite() { general(shortest, None) } else { format!("{shortest:+}") }
}

/// The `%v` form: `999999`, `1e+06`, `NaN`.
pub fn write_float(out: &mut Vec<u8>, number: f64) {
    if number.fract() == 0.0 && (1.0..1e6).contains(&number.abs()) {
        write_int(out, number as i64);
    } else if number.is_infinite() {
        out.extend_from_slice(if number > 0.0 { b"+Inf" } else { b"-Inf" });
    } else if number.is_nan() || number == 0.0 {
        let _ = write!(out, "{number}");
    } else {
        out.extend_from_slice(general(number, None).as_bytes());
    }
}

/// Go's conversion on amd64, where a number out of range becomes the lowest one.
pub fn truncate(number: f64) -> i64 {
    if number < i64::MAX as f64 { number as i64 } else { i64::MIN }
}

/// `ParseInt` with base 0: the prefix chooses the base, and `_` may stand between digits.
pub fn parse_int(text: &str) -> Option<i64> {
    let text = without_underscores(text)?;
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(&text);
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0', ..] => (8, unsigned),
        _ => (10, unsigned),
    };
    let magnitude = u64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))?;
    let sign = if text.starts_with('-') { -1 } else { 1 };
    i64::try_from(sign * i128::from(magnitude)).ok()
}

/// `ParseFloat`. A number too large to hold is `None`.
pub fn parse_float(text: &str) -> Option<f64> {
    let text = without_underscores(text)?;
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(&text);
    if unsigned.starts_with(char::is_alphabetic) {
        let is_signed = unsigned.len() < text.len();
        return text.parse().ok().filter(|number: &f64| !(number.is_nan() && is_signed));
    }
    let number = match unsigned.strip_prefix("0x").or_else(|| unsigned.strip_prefix("0X")) {
        Some(digits) => parse_hex_float(digits)? * if text.starts_with('-') { -1.0 } else { 1.0 },
        None => text.parse().ok()?,
    };
    number.is_finite().then_some(number)
}

fn parse_hex_float(text: &str) -> Option<f64> {
    let (mantissa, exponent) = text.split_once(['p', 'P'])?;
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = format!("{whole}{fraction}");
    let number = u128::from_str_radix(&digits, 16).ok().filter(|_| !digits.starts_with('+'))?;
    let exponent = exponent.parse::<i32>().ok()?.checked_sub(4 * fraction.len() as i32)?;
    Some(number as f64 * 2f64.powi(exponent))
}

/// `None` where an underscore follows neither a digit nor a base prefix, or precedes no digit.
fn without_underscores(text: &str) -> Option<std::borrow::Cow<'_, str>> {
    if !text.contains('_') {
        return Some(text.into());
    }
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text).to_ascii_lowercase();
    let has_prefix = ["0x", "0o", "0b"].iter().any(|prefix| unsigned.starts_with(prefix));
    let radix = if unsigned.starts_with("0x") { 16 } else { 10 };
    let is_digit = |character: char| character.is_digit(radix);
    let is_sound = unsigned.match_indices('_').all(|(at, _)| {
        (unsigned[..at].ends_with(is_digit) || has_prefix && at == 2)
            && unsigned[at + 1..].starts_with(is_digit)
    });
    is_sound.then(|| text.replace('_', "").into())
}
