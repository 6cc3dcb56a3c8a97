//! Ranges such as `>=1.21-0 <1.30 || 2.x`.

use semver::BuildMetadata;

use super::VersionError;
use super::{Version, split_suffixes};

#[derive(Clone, Debug)]
pub struct Constraint {
    /// A version must meet all bounds of one alternative.
    alternatives: Vec<Vec<Bound>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Operator {
    Equal,
    NotEqual,
    Above,
    Below,
    AtLeast,
    AtMost,
    Tilde,
    Caret,
}

/// Each comes before those that it starts with.
const OPERATORS: [(&str, Operator); 11] = [
    (">=", Operator::AtLeast),
    ("=>", Operator::AtLeast),
    ("<=", Operator::AtMost),
    ("=<", Operator::AtMost),
    ("!=", Operator::NotEqual),
    ("~>", Operator::Tilde),
    (">", Operator::Above),
    ("<", Operator::Below),
    ("=", Operator::Equal),
    ("~", Operator::Tilde),
    ("^", Operator::Caret),
];

#[derive(Clone, Debug)]
struct Bound {
    operator: Operator,
    /// With zero for each number that is left out or a wildcard.
    version: Version,
    /// How many of its three numbers were given.
    given: usize,
}

impl Constraint {
    pub fn parse(text: &str) -> Result<Self, VersionError> {
        let alternatives = text.split("||").map(read_bounds).collect::<Option<_>>();
        let alternatives = alternatives.ok_or_else(|| VersionError::Range(text.to_owned()))?;
        Ok(Self { alternatives })
    }

    /// A prerelease matches only an alternative that names a prerelease.
    pub fn matches(&self, version: &Version) -> bool {
        self.alternatives.iter().any(|bounds| {
            (version.prerelease.is_empty()
                || bounds.iter().any(|bound| !bound.version.prerelease.is_empty()))
                && bounds.iter().all(|bound| bound.admits(version))
        })
    }
}

fn read_bounds(text: &str) -> Option<Vec<Bound>> {
    let mut bounds = Vec::new();
    let mut rest = text.trim_ascii();
    loop {
        let written = OPERATORS.iter().find(|(sign, _)| rest.starts_with(sign));
        let (sign, operator) = written.copied().unwrap_or(("", Operator::Equal));
        let (version, tail) = split_word(&rest[sign.len()..]);
        rest = tail;
        let range_end = tail.strip_prefix('-').filter(|end| end.starts_with(char::is_whitespace));
        match range_end {
            Some(end) if written.is_none() => {
                let (highest, tail) = split_word(end);
                bounds.push(Bound::read(Operator::AtLeast, version)?);
                bounds.push(Bound::read(Operator::AtMost, highest)?);
                rest = tail;
            }
            _ => bounds.push(Bound::read(operator, version)?),
        }
        if rest.is_empty() {
            return Some(bounds);
        }
        rest = rest.strip_prefix(',').unwrap_or(rest).trim_ascii_start();
    }
}

/// The text up to a space or comma, and what follows the spaces after it.
fn split_word(text: &str) -> (&str, &str) {
    let text = text.trim_ascii_start();
    let end = text.find(|c: char| c == ',' || c.is_ascii_whitespace()).unwrap_or(text.len());
    (&text[..end], text[end..].trim_ascii_start())
}

impl Bound {
    fn read(operator: Operator, text: &str) -> Option<Self> {
        let (core, prerelease, metadata) = split_suffixes(text.strip_prefix('v').unwrap_or(text))?;
        metadata.parse::<BuildMetadata>().ok()?;
        let is_part = |part: &str| {
            !part.is_empty() && part.bytes().all(|byte| b"0123456789xX*|".contains(&byte))
        };
        if core.split('.').count() > 3 || !core.split('.').all(is_part) {
            return None;
        }
        let (mut numbers, mut given) = ([0; 3], 0);
        for part in core.split('.').take_while(|part| !matches!(*part, "x" | "X" | "*")) {
            numbers[given] = part.parse().ok()?;
            given += 1;
        }
        let ([major, minor, patch], prerelease) = (numbers, prerelease.parse().ok()?);
        let version = Version { major, minor, patch, prerelease, metadata: BuildMetadata::EMPTY };
        Some(Self { operator, version, given })
    }

    fn admits(&self, version: &Version) -> bool {
        let (bound, given) = (&self.version, self.given);
        let leading = |count: usize| version.numbers()[..count].cmp(&bound.numbers()[..count]);
        let shares = |count: usize| version >= bound && leading(count).is_eq();
        match (self.operator, given) {
            (Operator::AtLeast, _) => version >= bound,
            (Operator::Below, _) => version < bound,
            (Operator::Above, 1 | 2) => leading(given).is_gt(),
            (Operator::Above, _) => version > bound,
            (Operator::AtMost, 3) => version <= bound,
            (Operator::AtMost, 0) => leading(2).is_le(),
            (Operator::AtMost, _) => leading(given).is_le(),
            (Operator::NotEqual, 1) => leading(1).is_ne(),
            (Operator::NotEqual, 2) => leading(2).is_ne() || version.prerelease != bound.prerelease,
            (Operator::NotEqual, _) => version != bound,
            (Operator::Equal, 3) => version == bound,
            (Operator::Tilde, 3) if bound.numbers() == [0; 3] => version >= bound,
            (Operator::Equal | Operator::Tilde, _) => shares(given.min(2)),
            (Operator::Caret, _) if bound.major > 0 || given == 1 => shares(1),
            (Operator::Caret, _) if bound.minor > 0 || given == 2 => shares(2),
            (Operator::Caret, _) => shares(3),
        }
    }
}
