//! Amounts such as `500m` and `2Gi`.

use yaml::{Kind, Node};

/// In thousandths, rounded up as servers do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Quantity(i128);

const DECIMAL: &[(&str, i32)] = &[
    ("n", -9),
    ("u", -6),
    ("m", -3),
    ("", 0),
    ("k", 3),
    ("M", 6),
    ("G", 9),
    ("T", 12),
    ("P", 15),
    ("E", 18),
];
const BINARY: &[&str] = &["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];

/// Splits `1.5Gi` after its number.
fn split(text: &str) -> (&str, &str) {
    let is_in_number = |it: char| it.is_ascii_digit() || matches!(it, '.' | '+' | '-');
    text.split_at(text.find(|it| !is_in_number(it)).unwrap_or(text.len()))
}

impl Quantity {
    pub const ZERO: Self = Self(0);
    pub const ONE: Self = Self(1000);

    pub fn of(node: Node) -> Option<Self> {
        match node.kind() {
            Kind::Int(number) => Some(Self(i128::from(number) * 1000)),
            Kind::Float(number) => Self::parse(&number.to_string()),
            Kind::Null => Some(Self::ZERO),
            _ => Self::parse(node.as_str()?),
        }
    }

    pub fn parse(text: &str) -> Option<Self> {
        Self::scaled(text, 3).map(Self)
    }

    /// The amount with this many decimal places, rounded up.
    pub fn scaled(text: &str, places: i64) -> Option<i128> {
        let text = Some(text.trim_matches(' ')).filter(|text| !text.is_empty())?;
        let (number, suffix) = split(text);
        let unsigned = number.strip_prefix(['+', '-']).unwrap_or(number);
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        let digits = whole.chars().chain(fraction.chars()).try_fold(0_u128, |sum, digit| {
            Some(sum.saturating_mul(10).saturating_add(digit.to_digit(10)?.into()))
        })?;
        let (factor, exponent) = match BINARY.iter().position(|it| *it == suffix) {
            Some(index) => (1 << (10 * (index + 1)), 0),
            None => match DECIMAL.iter().find(|it| it.0 == suffix) {
                Some(&(_, exponent)) => (1, exponent),
                None => (1, suffix.strip_prefix(['e', 'E'])?.parse().ok()?),
            },
        };
        let exponent = i64::from(exponent) + places - fraction.len() as i64;
        let scale = 10_u128.saturating_pow(exponent.unsigned_abs().min(40) as u32);
        let scaled = digits.saturating_mul(factor);
        let size = if exponent < 0 { scaled.div_ceil(scale) } else { scaled.saturating_mul(scale) };
        let size = i128::try_from(size).unwrap_or(i128::MAX);
        Some(if number.starts_with('-') { -size } else { size })
    }

    /// As a server writes it back: whole, with the largest unit of its family that divides it.
    pub fn canonical(text: &str) -> Option<String> {
        const BILLION: i128 = 1_000_000_000;
        let (billionths, suffix) = (Self::scaled(text, 9)?, split(text.trim()).1);
        if billionths == 0 {
            return Some("0".to_owned());
        }
        let reduced = |amount: i128, step: i128, most: usize| {
            let fits = |power: &usize| amount % step.pow(*power as u32) == 0;
            let power = (0..=most).take_while(fits).count() - 1;
            (amount / step.pow(power as u32), power)
        };
        let is_large_whole = billionths % BILLION == 0 && billionths.abs() >= 1024 * BILLION;
        if BINARY.contains(&suffix) && is_large_whole {
            let (amount, power) = reduced(billionths / BILLION, 1024, BINARY.len());
            return Some(format!("{amount}{}", power.checked_sub(1).map_or("", |it| BINARY[it])));
        }
        let (amount, power) = reduced(billionths, 1000, DECIMAL.len() - 1);
        let has_exponent = suffix.len() > 1 && !BINARY.contains(&suffix);
        Some(match DECIMAL[power] {
            (_, exponent) if has_exponent && exponent != 0 => format!("{amount}e{exponent}"),
            (unit, _) => format!("{amount}{unit}"),
        })
    }

    pub fn is_whole(self) -> bool {
        self.is_multiple_of(Self::ONE)
    }

    pub fn is_multiple_of(self, unit: Self) -> bool {
        self.0.checked_rem(unit.0) == Some(0)
    }

    pub fn plus(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }

    /// What text such as `2GB` or `512 mi` was meant to be.
    pub fn mend(text: &str) -> Option<String> {
        let (number, suffix) = split(text.trim());
        let unit = suffix.trim().trim_end_matches(['b', 'B']);
        let is_meant = |known: &&str| known.eq_ignore_ascii_case(unit);
        let large = DECIMAL.iter().filter(|it| it.1 > 0).map(|it| it.0);
        let unit = if suffix.trim() == "m" {
            "m"
        } else {
            BINARY.iter().copied().chain(large).find(is_meant)?
        };
        Some(format!("{number}{unit}")).filter(|mended| Self::parse(mended).is_some())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn units_compare() {
        let parse = |text| Quantity::parse(text).unwrap();
        assert_eq!(parse("0.1"), parse("100m"));
        assert_eq!(parse("1.5Gi"), parse("1536Mi"));
        assert_eq!(parse("1e3"), parse("1k"));
        assert_eq!(parse("1n"), parse("1m"));
        assert!(parse("1G") < parse("1Gi") && parse("-1") < Quantity::ZERO);
        assert!(parse("9e999") > parse("1Ei"));
    }

    #[test]
    fn servers_write_one_form() {
        let forms = ["0.5", "1000m", "1.5Gi", "1024Mi", "2000", "0Gi", "12e6", "0.5Ki"];
        let written = forms.map(|text| Quantity::canonical(text).unwrap());
        assert_eq!(written, ["500m", "1", "1536Mi", "1Gi", "2k", "0", "12e6", "512"]);
    }

    #[test]
    fn slips_are_mended() {
        assert_eq!(Quantity::mend("2GB").unwrap(), "2G");
        assert_eq!(Quantity::mend("512 mi").unwrap(), "512Mi");
        assert_eq!(Quantity::mend("much"), None);
    }
}
