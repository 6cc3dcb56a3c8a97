//! The text of `--set` and its kin, read and written.

use std::fmt;

use serde_json::Value as Json;

use super::assignment::{Assignment, Key, KeyPath, escape};
use super::{HelmVersion, SetKind};

/// Helm's own limits.
const MAX_INDEX: usize = 65536;
const MAX_NESTING: usize = 30;

/// What is wrong with a flag. It holds none of the flag's text: what looks like a key may be the
/// rest of a password with a comma in it.
#[derive(Debug, PartialEq)]
pub struct Error {
    fault: Fault,
    /// How many assignments come before it.
    earlier: usize,
}

#[derive(Debug, PartialEq)]
enum Fault {
    NoValue,
    BadIndex,
    TextAfterIndex,
    TooDeep,
    EndsInDot,
    OpenList,
    NotJson(String),
}

impl From<serde_json::Error> for Fault {
    fn from(error: serde_json::Error) -> Self {
        Self::NotJson(error.to_string())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.earlier > 0 {
            write!(f, "in part {}, ", self.earlier + 1)?;
        }
        match &self.fault {
            Fault::NoValue => write!(f, "the key has no value"),
            Fault::BadIndex => write!(f, "an index must be a number from 0 to {MAX_INDEX}"),
            Fault::TextAfterIndex => write!(f, "only `.`, `[` or `=` can follow an index"),
            Fault::TooDeep => write!(f, "the key nests past the limit of {MAX_NESTING} levels"),
            Fault::EndsInDot => write!(f, "the key ends in a dot"),
            Fault::OpenList => write!(f, "a list must end with `}}`"),
            Fault::NotJson(reason) => write!(f, "this is not JSON: {reason}"),
        }?;
        if self.earlier > 0 {
            write!(f, "; a comma starts a new `key=value`, so write `\\,` for one in a value")?;
        }
        Ok(())
    }
}

impl SetKind {
    pub fn flag(self) -> &'static str {
        match self {
            Self::Json => "--set-json",
            Self::Typed => "--set",
            Self::String => "--set-string",
            Self::File => "--set-file",
            Self::Literal => "--set-literal",
        }
    }
}

impl Assignment {
    /// An assignment by the plainest flag that can give this value.
    pub fn plain(path: KeyPath, value: Json) -> Self {
        let kind = match &value {
            Json::String(text) if typed(text) != value => SetKind::String,
            Json::Number(number) if !number.is_i64() => SetKind::Json,
            Json::Array(_) | Json::Object(_) => SetKind::Json,
            _ => SetKind::Typed,
        };
        Self { kind, path, value }
    }

    /// The flag and its argument.
    pub fn to_flag(&self) -> [String; 2] {
        let value = match &self.value {
            Json::String(text) if self.kind != SetKind::Json => {
                escape(text, if text.starts_with('{') { &[',', '\\', '{'] } else { &[',', '\\'] })
            }
            value => value.to_string().into(),
        };
        [self.kind.flag().to_owned(), format!("{}={value}", self.path)]
    }
}

fn typed(text: &str) -> Json {
    match text.to_ascii_lowercase().as_str() {
        "true" => true.into(),
        "false" => false.into(),
        "null" => Json::Null,
        "0" => 0.into(),
        _ => text
            .parse::<i64>()
            .ok()
            .filter(|_| !text.starts_with('0'))
            .map_or(text.into(), Into::into),
    }
}

/// Reads one flag's text. The values of `--set-file` are the paths of its files.
pub fn parse(kind: SetKind, text: &str, helm: HelmVersion) -> Result<Vec<Assignment>, Error> {
    let mut assignments = Vec::new();
    if kind == SetKind::Json && helm == HelmVersion::V4 && text.trim_start().starts_with('{') {
        let object = serde_json::from_str(text)
            .map_err(|error| Error { fault: error.into(), earlier: 0 })?;
        flatten(object, &mut Vec::new(), &mut assignments);
        return Ok(assignments);
    }
    let mut parser = FlagParser { kind, rest: text };
    while !parser.rest.is_empty() {
        let (path, value) =
            parser.assignment().map_err(|fault| Error { fault, earlier: assignments.len() })?;
        if path.0[0] != Key::Name(String::new()) {
            assignments.push(Assignment { kind, path, value });
        }
    }
    Ok(assignments)
}

fn flatten(json: Json, path: &mut Vec<Key>, assignments: &mut Vec<Assignment>) {
    match json {
        Json::Object(entries) if path.is_empty() || !entries.is_empty() => {
            for (name, value) in entries {
                path.push(Key::Name(name));
                flatten(value, path, assignments);
                path.pop();
            }
        }
        value => {
            assignments.push(Assignment { kind: SetKind::Json, path: KeyPath(path.clone()), value })
        }
    }
}

struct FlagParser<'t> {
    kind: SetKind,
    rest: &'t str,
}

impl FlagParser<'_> {
    /// Reads up to one of `stops`, which is passed too.
    fn until(&mut self, stops: &str) -> (String, Option<char>) {
        let (mut text, mut characters) = (String::new(), self.rest.chars());
        let stop = loop {
            match characters.next() {
                Some('\\') if self.kind != SetKind::Literal => text.extend(characters.next()),
                Some(character) if !stops.contains(character) => text.push(character),
                stop => break stop,
            }
        };
        self.rest = characters.as_str();
        (text, stop)
    }

    fn assignment(&mut self) -> Result<(KeyPath, Json), Fault> {
        Ok((self.path()?, self.value()?))
    }

    fn path(&mut self) -> Result<KeyPath, Fault> {
        let mut path = KeyPath::default();
        loop {
            let (name, mut stop) =
                self.until(if self.kind == SetKind::Literal { "=[." } else { "=[,." });
            path.0.push(Key::Name(name));
            while stop == Some('[') {
                let digits = self.until("]").0;
                let index = digits.parse().ok().filter(|index| *index <= MAX_INDEX);
                path.0.push(Key::Index(index.ok_or(Fault::BadIndex)?));
                let after;
                (after, stop) = self.until("=[.");
                if !after.is_empty() {
                    return Err(Fault::TextAfterIndex);
                }
            }
            let names = path.0.iter().filter(|key| matches!(key, Key::Name(_))).count();
            match stop {
                _ if names > MAX_NESTING + 1 || path.0.len() > 4 * MAX_NESTING => {
                    return Err(Fault::TooDeep);
                }
                Some('=')
                    if path.0.len() > 1 && path.0.last() == Some(&Key::Name(String::new())) =>
                {
                    return Err(Fault::EndsInDot);
                }
                Some('=') => return Ok(path),
                Some('.') => {}
                _ => return Err(Fault::NoValue),
            }
        }
    }

    fn scalar(&self, text: String) -> Json {
        if self.kind == SetKind::Typed { typed(&text) } else { text.into() }
    }

    fn value(&mut self) -> Result<Json, Fault> {
        let value = match self.kind {
            SetKind::Literal => return Ok(std::mem::take(&mut self.rest).into()),
            SetKind::Json => self.json()?,
            _ if self.rest.starts_with('{') => self.list()?,
            _ => {
                let text = self.until(",").0;
                return Ok(self.scalar(text));
            }
        };
        self.rest = self.rest.strip_prefix(',').unwrap_or(self.rest);
        Ok(value)
    }

    fn list(&mut self) -> Result<Json, Fault> {
        self.rest = &self.rest[1..];
        let mut items = Vec::new();
        loop {
            let (item, stop) = self.until(",}");
            items.push(self.scalar(item));
            match stop {
                Some('}') => return Ok(items.into()),
                Some(_) => {}
                None => return Err(Fault::OpenList),
            }
        }
    }

    fn json(&mut self) -> Result<Json, Fault> {
        self.rest = self.rest.trim_start();
        if self.rest.is_empty() || self.rest.starts_with(',') {
            return Ok(Json::Null);
        }
        let mut stream = serde_json::Deserializer::from_str(self.rest).into_iter();
        let value = stream.next().unwrap_or(Ok(Json::Null))?;
        self.rest = self.rest[stream.byte_offset()..].trim_start();
        Ok(value)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn flags(kind: SetKind, text: &str) -> Vec<String> {
        parse(kind, text, HelmVersion::V4)
            .unwrap()
            .iter()
            .map(|assignment| format!("{}={}", assignment.path, assignment.value))
            .collect()
    }

    #[test]
    fn only_booleans_null_and_integers_are_typed() {
        assert_eq!(
            flags(SetKind::Typed, r"a=1,b=1.5,c=007,d\.e[2].f=TRUE,g={1,x\,y}"),
            ["a=1", r#"b="1.5""#, r#"c="007""#, r"d\.e[2].f=true", r#"g=[1,"x,y"]"#]
        );
        assert_eq!(
            flags(SetKind::Json, r#"a=[1,2], b={"c":null}"#),
            ["a=[1,2]", r#" b={"c":null}"#]
        );
    }

    #[test]
    fn a_key_that_starts_with_a_brace_is_not_read_as_a_whole_json_object() {
        let path = KeyPath(vec![Key::Name("{a".into())]);
        let assignment = Assignment::plain(path, serde_json::json!([1]));
        let [_, argument] = assignment.to_flag();
        assert_eq!(parse(assignment.kind, &argument, HelmVersion::V4), Ok(vec![assignment]));
    }

    #[test]
    fn an_error_repeats_nothing_of_the_flag() {
        for rest in ["REST", "REST.", "REST.=1", "a[REST]=1", "a[0]REST=1", "REST={a"] {
            let text = format!("password=a,{rest}");
            let error = parse(SetKind::Typed, &text, HelmVersion::V4).unwrap_err().to_string();
            assert!(error.starts_with("in part 2, ") && !error.contains("REST"), "{error}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn a_written_flag_reads_back(name in r"[a-c.,=\[\\]{1,6}", text in r"[a1,{}\\= ]{0,6}|true") {
            let assignment = Assignment::plain(KeyPath(vec![Key::Name(name), Key::Index(1)]), text.into());
            let [_, argument] = assignment.to_flag();
            prop_assert_eq!(parse(assignment.kind, &argument, HelmVersion::V4), Ok(vec![assignment]));
        }
    }
}
