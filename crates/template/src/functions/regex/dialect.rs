//! Rewrites a pattern of Go's dialect for Rust's engines, and refuses what Go refuses.
//!
//! Each literal that is not a letter or digit is written as `\x{..}`, so that none of Rust's
//! further syntax (`&&` and `[` in a class, `\<`) can arise.

use std::fmt::Write;

const MAX_REPEAT: u32 = 1000;

pub struct Translation {
    pub text: String,
    pub names: Vec<(String, usize)>,
}

type Result<T> = std::result::Result<T, &'static str>;

pub fn translate(pattern: &str) -> Result<Translation> {
    let mut reader = Translator { rest: pattern, out: String::new(), names: Vec::new(), groups: 0 };
    let mut is_repeated = false;
    while let Some(character) = reader.next() {
        let repetition = reader.repetition(character)?;
        if std::mem::replace(&mut is_repeated, repetition) && repetition {
            return Err("a repetition is repeated");
        }
        match character {
            _ if repetition => {}
            '.' | '^' | '$' | '|' | ')' => reader.out.push(character),
            '(' => reader.group()?,
            '[' => reader.class()?,
            '\\' => reader.escape_outside_class()?,
            _ => reader.literal(character),
        }
    }
    Ok(Translation { text: reader.out, names: reader.names })
}

struct Translator<'p> {
    rest: &'p str,
    out: String,
    names: Vec<(String, usize)>,
    groups: usize,
}

impl<'p> Translator<'p> {
    fn next(&mut self) -> Option<char> {
        let character = self.rest.chars().next()?;
        self.rest = &self.rest[character.len_utf8()..];
        Some(character)
    }

    fn take(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn until(&mut self, end: &str) -> Option<&'p str> {
        let (taken, rest) = self.rest.split_once(end)?;
        self.rest = rest;
        Some(taken)
    }

    fn literal(&mut self, character: char) {
        if character.is_ascii_alphanumeric() {
            self.out.push(character);
        } else {
            let _ = write!(self.out, "\\x{{{:X}}}", u32::from(character));
        }
    }

    /// Copies a repetition that starts with `first`. A `{` that starts none is a literal.
    fn repetition(&mut self, first: char) -> Result<bool> {
        match first {
            '*' | '+' | '?' => self.out.push(first),
            '{' => {
                let Some((counts, rest)) = self.rest.split_once('}') else { return Ok(false) };
                let (least, most) = counts.split_once(',').unwrap_or((counts, counts));
                let most = if most.is_empty() { least } else { most };
                let is_count = |count: &str| {
                    matches!(count.as_bytes(), [b'0'] | [b'1'..=b'9', ..])
                        && count.bytes().all(|byte| byte.is_ascii_digit())
                };
                if !is_count(least) || !is_count(most) {
                    return Ok(false);
                }
                if !most.parse().is_ok_and(|most: u32| most <= MAX_REPEAT) {
                    return Err("a repetition counts past 1000");
                }
                let _ = write!(self.out, "{{{counts}}}");
                self.rest = rest;
            }
            _ => return Ok(false),
        }
        if self.take("?") {
            self.out.push('?');
        }
        Ok(true)
    }

    fn group(&mut self) -> Result<()> {
        if self.take("?P<") || self.take("?<") {
            let is_word = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
            let name = self.until(">").filter(|name| !name.is_empty() && name.bytes().all(is_word));
            let name = name.ok_or("a group's name is bad, and there is no look-behind")?;
            self.names.push((name.to_owned(), self.groups + 1));
        } else if self.take("?") {
            return self.flags();
        }
        self.groups += 1;
        self.out.push('(');
        Ok(())
    }

    fn flags(&mut self) -> Result<()> {
        let rest = self.rest.trim_start_matches(['i', 'm', 's', 'U', '-']);
        let flags = &self.rest[..self.rest.len() - rest.len()];
        self.rest = rest;
        match self.next() {
            Some(')') if flags.is_empty() => {}
            Some(end @ (':' | ')')) => drop(write!(self.out, "(?{flags}{end}")),
            _ => return Err("`(?` takes only the flags i, m, s and U, and there is no look-ahead"),
        }
        Ok(())
    }

    fn class(&mut self) -> Result<()> {
        let opening = if self.take("^") { "[^" } else { "[" };
        self.out.push_str(opening);
        loop {
            if self.rest.starts_with("[:")
                && let Some(end) = self.rest[2..].find(":]")
            {
                self.out.push_str(named_class(&self.rest[..end + 4])?);
                self.rest = &self.rest[end + 4..];
            } else if let Some(low) = self.class_member()? {
                self.literal(low);
                if !self.rest.starts_with("-]") && self.take("-") {
                    let high = self.class_member()?.filter(|high| *high >= low);
                    self.out.push('-');
                    self.literal(high.ok_or("a range of characters is bad")?);
                }
            }
            if self.take("]") {
                self.out.push(']');
                return Ok(());
            }
        }
    }

    /// One character, or `None` where it wrote a whole class.
    fn class_member(&mut self) -> Result<Option<char>> {
        match self.next().ok_or("a `[` is not closed")? {
            '\\' => self.escape(true),
            character => Ok(Some(character)),
        }
    }

    fn escape_outside_class(&mut self) -> Result<()> {
        if self.take("Q") {
            let quoted = self.until(r"\E").unwrap_or_else(|| std::mem::take(&mut self.rest));
            quoted.chars().for_each(|character| self.literal(character));
        } else if let Some(anchor) = ["A", "z", "b", "B"].into_iter().find(|name| self.take(name)) {
            let _ = write!(self.out, "(?:\\{anchor})");
        } else if let Some(character) = self.escape(false)? {
            self.literal(character);
        }
        Ok(())
    }

    fn escape(&mut self, in_class: bool) -> Result<Option<char>> {
        const BAD: &str = "an escape is unknown, and there are no back-references";
        let is_octal = |character: char| character.is_digit(8);
        let letter = self.next().ok_or("it ends in a backslash")?;
        let code = match letter {
            'd' | 'D' | 'w' | 'W' | 's' | 'S' => {
                let ranges = perl_class(letter);
                let _ = if in_class {
                    write!(self.out, "{ranges}")
                } else {
                    write!(self.out, "[{ranges}]")
                };
                return Ok(None);
            }
            'p' | 'P' => return self.unicode_class(letter == 'P').ok_or(BAD).map(|()| None),
            'a' => 7,
            't' => 9,
            'n' => 10,
            'v' => 11,
            'f' => 12,
            'r' => 13,
            'x' => self.hexadecimal().ok_or(BAD)?,
            '0'..='7' if letter == '0' || self.rest.starts_with(is_octal) => {
                let count = self.rest.chars().take(2).take_while(|next| is_octal(*next)).count();
                let (digits, rest) = self.rest.split_at(count);
                self.rest = rest;
                u32::from_str_radix(&format!("{letter}{digits}"), 8).map_err(|_| BAD)?
            }
            _ if letter.is_ascii() && !letter.is_ascii_alphanumeric() => letter.into(),
            _ => return Err(BAD),
        };
        char::from_u32(code).map(Some).ok_or(BAD)
    }

    fn hexadecimal(&mut self) -> Option<u32> {
        let digits = match self.take("{") {
            true => self.until("}")?.to_owned(),
            false => String::from_iter([self.next()?, self.next()?]),
        };
        u32::from_str_radix(&digits, 16).ok().filter(|_| !digits.starts_with('+'))
    }

    fn unicode_class(&mut self, is_negated: bool) -> Option<()> {
        let name = match self.take("{") {
            true => self.until("}")?.to_owned(),
            false => self.next()?.to_string(),
        };
        let letter = if is_negated == name.starts_with('^') { 'p' } else { 'P' };
        write!(self.out, "\\{letter}{{{}}}", name.trim_start_matches('^')).ok()
    }
}

/// These are ASCII in Go, and `\s` lacks the vertical tab.
fn perl_class(letter: char) -> &'static str {
    match letter {
        'd' => "0-9",
        'D' => "[:^digit:]",
        'w' => "0-9A-Za-z_",
        'W' => "[:^word:]",
        's' => r"\t\n\f\r\x20",
        _ => r"\x0B[:^space:]",
    }
}

fn named_class(class: &str) -> Result<&str> {
    const NAMES: &str =
        "alnum alpha ascii blank cntrl digit graph lower print punct space upper word xdigit";
    let name = &class[2..class.len() - 2];
    let is_known = NAMES.split(' ').any(|known| known == name.strip_prefix('^').unwrap_or(name));
    if is_known { Ok(class) } else { Err("a named class is unknown") }
}
