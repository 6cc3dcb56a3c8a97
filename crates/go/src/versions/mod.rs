//! Versions and ranges of them, as Helm's Masterminds/semver reads and compares them.

mod constraint;

use std::cmp::Ordering;
use std::fmt;

pub use constraint::Constraint;
use semver::{BuildMetadata, Prerelease};

/// Build metadata plays no part in comparisons.
#[derive(Clone, Debug)]
pub struct Version {
    pub major: u64,
    pub minor: u64,
    pub patch: u64,
    pub prerelease: Prerelease,
    pub metadata: BuildMetadata,
}

impl Version {
    /// Also reads `v1.2`, `1` and `01.2.3`.
    pub fn parse(text: &str) -> Result<Self, VersionError> {
        Self::read(text.strip_prefix('v').unwrap_or(text))
            .ok_or_else(|| VersionError::Version(text.to_owned()))
    }

    fn read(text: &str) -> Option<Self> {
        let (core, prerelease, metadata) = split_suffixes(text)?;
        let mut parts = core.split('.');
        let mut number = || parts.next().map_or(Some(0), |part| part.parse().ok());
        let (major, minor, patch) = (number()?, number()?, number()?);
        let (prerelease, metadata) = (prerelease.parse().ok()?, metadata.parse().ok()?);
        parts.next().is_none().then_some(Self { major, minor, patch, prerelease, metadata })
    }

    fn numbers(&self) -> [u64; 3] {
        [self.major, self.minor, self.patch]
    }
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum VersionError {
    #[error("`{0}` is not a semantic version")]
    Version(String),
    #[error("`{0}` is not a version range")]
    Range(String),
}

/// The parts of `core-prerelease+metadata`, or `None` where one is announced and empty.
fn split_suffixes(text: &str) -> Option<(&str, &str, &str)> {
    fn split(text: &str, separator: char) -> Option<(&str, &str)> {
        text.split_once(separator)
            .map_or(Some((text, "")), |parts| (!parts.1.is_empty()).then_some(parts))
    }
    let (rest, metadata) = split(text, '+')?;
    let (core, prerelease) = split(rest, '-')?;
    Some((core, prerelease, metadata))
}

impl Ord for Version {
    fn cmp(&self, other: &Self) -> Ordering {
        (self.numbers(), &self.prerelease).cmp(&(other.numbers(), &other.prerelease))
    }
}

impl PartialOrd for Version {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Version {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Version {}

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}.{}.{}", self.major, self.minor, self.patch)?;
        if !self.prerelease.is_empty() {
            write!(formatter, "-{}", self.prerelease)?;
        }
        if !self.metadata.is_empty() {
            write!(formatter, "+{}", self.metadata)?;
        }
        Ok(())
    }
}
