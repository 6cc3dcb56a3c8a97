//! The verbs for integers and floats. Each says whether its letter fits the type.

use go::{number, text};
use value::IntType;

use super::verb::Verb;

impl Verb {
    pub(super) fn integer(self, number: i64, int_type: IntType, out: &mut Vec<u8>) -> bool {
        let is_unsigned = matches!(int_type, IntType::Uint8 | IntType::Uint64);
        let is_negative = number < 0 && !is_unsigned;
        let magnitude = if is_negative { number.unsigned_abs() } else { number as u64 };
        let alternate = |prefix| if self.sharp { prefix } else { "" };
        let (prefix, digits) = match self.letter {
            'v' if self.go_syntax && is_unsigned => ("0x", format!("{magnitude:x}")),
            'v' | 'd' => ("", magnitude.to_string()),
            'b' => (alternate("0b"), format!("{magnitude:b}")),
            'o' => ("", format!("{magnitude:o}")),
            'O' => ("0o", format!("{magnitude:o}")),
            'x' => (alternate("0x"), format!("{magnitude:x}")),
            'X' => (alternate("0X"), format!("{magnitude:X}")),
            'c' | 'q' | 'U' => {
                self.character(number, out);
                return true;
            }
            _ => return false,
        };
        let sign = self.sign(is_negative);
        let with_spaces = Self { zero: false, ..self };
        let least = match self.precision {
            Some(0) if number == 0 => {
                with_spaces.pad(b"", out);
                return true;
            }
            Some(precision) => precision,
            None if self.zero && !self.minus => self.width.saturating_sub(sign.len()),
            None => 0,
        };
        let needs_zero = self.sharp && matches!(self.letter, 'o' | 'O') && number != 0;
        let zeros = "0".repeat(least.saturating_sub(digits.len()).max(needs_zero.into()));
        with_spaces.pad([sign, prefix, &zeros, &digits].concat().as_bytes(), out);
        true
    }

    fn character(self, number: i64, out: &mut Vec<u8>) {
        let known = u32::try_from(number).ok().and_then(char::from_u32);
        let character = known.unwrap_or(char::REPLACEMENT_CHARACTER).to_string();
        match self.letter {
            'c' => self.pad(character.as_bytes(), out),
            'q' => {
                let mut quoted = Vec::new();
                text::write_quoted(&mut quoted, character.as_bytes(), b'\'', self.plus);
                self.pad(&quoted, out);
            }
            _ => {
                let digits = format!("{number:04X}");
                let zeros = "0".repeat(self.precision.unwrap_or(0).saturating_sub(digits.len()));
                let shown = known.filter(|known| self.sharp && text::is_printable(*known));
                let shown = shown.map(|shown| format!(" '{shown}'")).unwrap_or_default();
                let whole = format!("U+{zeros}{digits}{shown}");
                Self { zero: false, ..self }.pad(whole.as_bytes(), out);
            }
        }
    }

    fn sign(self, is_negative: bool) -> &'static str {
        match (is_negative, self.plus, self.space) {
            (true, ..) => "-",
            (_, true, _) => "+",
            (.., true) => " ",
            _ => "",
        }
    }

    pub(super) fn float(self, number: f64, out: &mut Vec<u8>) -> bool {
        if !"vgGeEfFbxX".contains(self.letter) {
            return false;
        }
        let sign = self.sign(number.is_sign_negative() && !number.is_nan());
        if !number.is_finite() {
            let sign = if sign.is_empty() && number.is_infinite() { "+" } else { sign };
            let name = if number.is_nan() { "NaN" } else { "Inf" };
            Self { zero: false, ..self }.pad([sign, name].concat().as_bytes(), out);
            return true;
        }
        let magnitude = number.abs();
        let mut digits = match self.letter {
            'e' | 'E' => number::scientific(magnitude, self.precision.or(Some(6))),
            'f' | 'F' => number::fixed(magnitude, self.precision.or(Some(6))),
            'b' => {
                let (mantissa, exponent) = binary_parts(magnitude);
                format!("{mantissa}p{exponent:+}")
            }
            'x' | 'X' => hexadecimal(magnitude, self.precision),
            _ => number::general(magnitude, self.precision),
        };
        if self.sharp && self.letter != 'b' {
            digits = self.with_point(&digits);
        }
        if self.letter.is_ascii_uppercase() {
            digits.make_ascii_uppercase();
        }
        if self.zero && !self.minus {
            out.extend(sign.bytes());
            Self { width: self.width.saturating_sub(sign.len()), ..self }
                .pad(digits.as_bytes(), out);
        } else {
            self.pad([sign, &digits].concat().as_bytes(), out);
        }
        true
    }

    /// The `#` flag keeps the decimal point, and the trailing zeros of `%g`.
    fn with_point(self, digits: &str) -> String {
        let marker = if matches!(self.letter, 'x' | 'X') { 'p' } else { 'e' };
        let (mantissa, exponent) = digits.split_at(digits.find(marker).unwrap_or(digits.len()));
        let wanted = if "vgGx".contains(self.letter) { self.precision.unwrap_or(6) } else { 0 };
        let present = mantissa.replace('.', "").trim_start_matches('0').len().max(1);
        let point = if mantissa.contains('.') { "" } else { "." };
        [mantissa, point, &"0".repeat(wanted.saturating_sub(present)), exponent].concat()
    }
}

/// The number is `mantissa * 2^exponent`.
fn binary_parts(magnitude: f64) -> (u64, i64) {
    let (fraction, biased) = (magnitude.to_bits() % (1 << 52), (magnitude.to_bits() >> 52) as i64);
    if biased == 0 { (fraction, -1074) } else { (fraction | 1 << 52, biased - 1075) }
}

fn hexadecimal(magnitude: f64, precision: Option<usize>) -> String {
    let (mut mantissa, mut exponent) = binary_parts(magnitude);
    if mantissa == 0 {
        exponent = 0;
    } else {
        let shift = mantissa.leading_zeros() - 11;
        (mantissa, exponent) = (mantissa << shift, exponent + 52 - i64::from(shift));
    }
    if let Some(kept @ 0..13) = precision {
        let unit = (1u64 << (52 - 4 * kept)) as f64;
        mantissa = ((mantissa as f64 / unit).round_ties_even() * unit) as u64;
        if mantissa >> 53 == 1 {
            (mantissa, exponent) = (mantissa >> 1, exponent + 1);
        }
    }
    let fraction = format!("{:013x}", mantissa % (1 << 52));
    let fraction = fraction.trim_end_matches('0');
    let zeros = "0".repeat(precision.unwrap_or(0).saturating_sub(fraction.len()));
    let point = if fraction.is_empty() && zeros.is_empty() { "" } else { "." };
    format!("0x{}{point}{fraction}{zeros}p{exponent:+03}", mantissa >> 52)
}
