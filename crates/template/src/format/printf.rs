//! Reading a format string, and pairing its verbs with arguments.

use std::io::Write;
use std::ops::Range;

use go::text;
use value::limits::LimitError;
use value::{Data, Value, limits};

use super::verb::Verb;

/// Go's bound on a width or precision.
const MAX_WIDTH: usize = 1_000_000;

/// Go's `Sprintf`. For each verb, `mark` gets its range in `format`, the index of the argument
/// that it printed, and its range in `out`. The text between verbs is copied as it is.
pub fn printf(
    format: &[u8],
    arguments: &[Value],
    out: &mut Vec<u8>,
    mark: &mut dyn FnMut(Range<usize>, Option<usize>, Range<usize>),
) -> Result<(), LimitError> {
    let mut reader = FormatParser {
        format,
        arguments,
        at: 0,
        next: 0,
        is_reordered: false,
        has_bad_index: false,
    };
    while let Some(length) = memchr::memchr(b'%', &format[reader.at..]) {
        let start = reader.at + length;
        out.extend_from_slice(&format[reader.at..start]);
        let written = out.len();
        reader.at = start + 1;
        let argument = reader.directive(out)?;
        mark(start..reader.at, argument, written..out.len());
        limits::check_bytes(out.len())?;
    }
    out.extend_from_slice(&format[reader.at..]);
    if reader.is_reordered || reader.next >= arguments.len() {
        return Ok(());
    }
    let written = out.len();
    for (index, extra) in arguments[reader.next..].iter().enumerate() {
        out.extend_from_slice(if index == 0 { b"%!(EXTRA " } else { b", " });
        if !extra.is_nil() {
            let _ = write!(out, "{}=", extra.type_name());
        }
        super::print(*extra, out)?;
    }
    out.push(b')');
    mark(format.len()..format.len(), Some(reader.next), written..out.len());
    Ok(())
}

struct FormatParser<'f, 'a> {
    format: &'f [u8],
    arguments: &'f [Value<'a>],
    at: usize,
    /// The argument that the next verb takes.
    next: usize,
    is_reordered: bool,
    has_bad_index: bool,
}

impl FormatParser<'_, '_> {
    /// Writes what follows a `%`, and gives the index of the argument that it used.
    fn directive(&mut self, out: &mut Vec<u8>) -> Result<Option<usize>, LimitError> {
        self.has_bad_index = false;
        let mut verb = self.flags();
        let mut is_indexed = self.index();
        if self.take(b'*') {
            match self.star() {
                Some(width) => {
                    verb.width = width.unsigned_abs() as usize;
                    verb.minus |= width < 0;
                }
                None => out.extend(b"%!(BADWIDTH)"),
            }
            is_indexed = false;
        } else if let Some(width) = self.number() {
            verb.width = width;
            self.has_bad_index |= is_indexed;
        }
        if self.at + 1 < self.format.len() && self.take(b'.') {
            self.has_bad_index |= is_indexed;
            is_indexed = self.index();
            if self.take(b'*') {
                verb.precision = self.star().and_then(|precision| precision.try_into().ok());
                if verb.precision.is_none() {
                    out.extend(b"%!(BADPREC)");
                }
                is_indexed = false;
            } else {
                verb.precision = self.number().or(Some(0));
            }
        }
        if !is_indexed {
            self.index();
        }
        let Some((letter, bytes)) = text::characters(&self.format[self.at..]).next() else {
            out.extend(b"%!(NOVERB)");
            return Ok(None);
        };
        self.at += bytes.len();
        let _ = match self.arguments.get(self.next) {
            _ if letter == '%' => write!(out, "%"),
            _ if self.has_bad_index => write!(out, "%!{letter}(BADINDEX)"),
            None => write!(out, "%!{letter}(MISSING)"),
            Some(argument) => {
                Verb { letter, ..verb }.write(*argument, out)?;
                self.next += 1;
                return Ok(Some(self.next - 1));
            }
        };
        Ok(None)
    }

    fn take(&mut self, byte: u8) -> bool {
        let found = self.format.get(self.at) == Some(&byte);
        self.at += usize::from(found);
        found
    }

    fn flags(&mut self) -> Verb {
        let mut verb = Verb::default();
        loop {
            match self.format.get(self.at) {
                Some(b'#') => verb.sharp = true,
                Some(b'0') => verb.zero = true,
                Some(b'+') => verb.plus = true,
                Some(b'-') => verb.minus = true,
                Some(b' ') => verb.space = true,
                _ => return verb,
            }
            self.at += 1;
        }
    }

    /// Digits. Where there are too many, Go gives up on the rest of the format.
    fn number(&mut self) -> Option<usize> {
        let mut number = None;
        while let Some(digit @ b'0'..=b'9') = self.format.get(self.at) {
            if number > Some(MAX_WIDTH) {
                self.at = self.format.len();
                return None;
            }
            number = Some(number.unwrap_or(0) * 10 + usize::from(digit - b'0'));
            self.at += 1;
        }
        number
    }

    /// A width or precision from the arguments.
    fn star(&mut self) -> Option<i64> {
        let argument = self.arguments.get(self.next)?;
        self.next += 1;
        let Data::Int(number, _) = argument.data else { return None };
        (number.unsigned_abs() <= MAX_WIDTH as u64).then_some(number)
    }

    /// Reads `[2]`, and says whether it was there and well formed.
    fn index(&mut self) -> bool {
        if !self.take(b'[') {
            return false;
        }
        self.is_reordered = true;
        let rest = &self.format[self.at..];
        let length = memchr::memchr(b']', rest).filter(|_| rest.len() > 1);
        self.at += length.map_or(0, |length| length + 1);
        let digits = length.map(|length| &rest[..length]);
        let digits = digits.filter(|digits| digits.iter().all(u8::is_ascii_digit));
        let position = digits.and_then(|digits| text::lossy(digits).parse::<usize>().ok());
        match position {
            Some(position) if (1..=self.arguments.len()).contains(&position) => {
                self.next = position - 1;
            }
            _ => self.has_bad_index = true,
        }
        position.is_some()
    }
}
