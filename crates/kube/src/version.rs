//! Kubernetes versions, and sets of them.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::{BitAnd, BitOr, BitOrAssign, Not, Sub};
use std::str::FromStr;

/// A set of minors, such as 28 for Kubernetes 1.28. Facts and findings hold on a set, so one
/// pass over an object checks it for every target.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Minors(u64);

impl Minors {
    pub const OLDEST: u8 = 16;
    pub const NEWEST: u8 = 37;
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self((1 << (Self::NEWEST + 1)) - (1 << Self::OLDEST));

    /// Bit 28 stands for 1.28.
    pub const fn from_bits(bits: u64) -> Self {
        Self(bits & Self::ALL.0)
    }

    pub const fn only(minor: u8) -> Self {
        Self::between(minor, minor)
    }

    pub const fn since(minor: u8) -> Self {
        Self::from_bits(u64::MAX << minor)
    }

    pub const fn before(minor: u8) -> Self {
        Self::from_bits(!(u64::MAX << minor))
    }

    /// Both ends are included.
    pub const fn between(first: u8, last: u8) -> Self {
        Self(Self::since(first).0 & Self::before(last + 1).0)
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn contains(self, minor: u8) -> bool {
        self.0 >> minor & 1 == 1
    }

    /// From the oldest to the newest.
    pub fn iter(self) -> impl DoubleEndedIterator<Item = u8> {
        (Self::OLDEST..=Self::NEWEST).filter(move |&minor| self.contains(minor))
    }

    pub fn oldest(self) -> Option<u8> {
        self.iter().next()
    }

    pub fn newest(self) -> Option<u8> {
        self.iter().next_back()
    }
}

impl FromIterator<u8> for Minors {
    fn from_iter<I: IntoIterator<Item = u8>>(minors: I) -> Self {
        minors.into_iter().map(Self::only).fold(Self::NONE, BitOr::bitor)
    }
}

impl BitAnd for Minors {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitOr for Minors {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Minors {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl Sub for Minors {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self & !other
    }
}

impl Not for Minors {
    type Output = Self;

    fn not(self) -> Self {
        Self::from_bits(!self.0)
    }
}

/// Runs are joined: `1.24 to 1.27, 1.30`.
impl fmt::Display for Minors {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let firsts = self.iter().filter(|minor| !self.contains(minor - 1));
        let lasts = self.iter().filter(|minor| !self.contains(minor + 1));
        let runs: Vec<String> = firsts
            .zip(lasts)
            .map(|(first, last)| match last - first {
                0 => format!("1.{first}"),
                1 => format!("1.{first}, 1.{last}"),
                _ => format!("1.{first} to 1.{last}"),
            })
            .collect();
        f.write_str(&runs.join(", "))
    }
}

impl fmt::Debug for Minors {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{self}]")
    }
}

/// The value of `--k8s`: minors, each with the full version that a chart sees.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Targets {
    pub minors: Minors,
    full_versions: BTreeMap<u8, String>,
}

impl Targets {
    /// As `.Capabilities.KubeVersion.Version` has it, such as `v1.28.0`.
    pub fn full_version(&self, minor: u8) -> String {
        self.full_versions.get(&minor).cloned().unwrap_or_else(|| format!("v1.{minor}.0"))
    }

    fn add(&mut self, text: &str) -> Result<u8, TargetError> {
        let bare = text.trim().trim_start_matches('v');
        let invalid = || TargetError::Malformed(text.to_owned());
        let rest = bare.strip_prefix("1.").ok_or_else(invalid)?;
        let minor =
            rest.split('.').next().and_then(|digits| digits.parse().ok()).ok_or_else(invalid)?;
        if !(Minors::OLDEST..=Minors::NEWEST).contains(&minor) {
            return Err(TargetError::Unknown(minor));
        }
        if rest.contains('.') {
            semver::Version::parse(bare).map_err(|_| invalid())?;
            self.full_versions.insert(minor, format!("v{bare}"));
        }
        self.minors |= Minors::only(minor);
        Ok(minor)
    }
}

impl From<Minors> for Targets {
    fn from(minors: Minors) -> Self {
        Self { minors, ..Self::default() }
    }
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum TargetError {
    #[error("`{0}` is not a Kubernetes version such as 1.28 or v1.28.12")]
    Malformed(String),
    #[error("Kubernetes 1.{0} is not known: use {all}", all = Minors::ALL)]
    Unknown(u8),
    #[error("the range `{0}` runs backwards")]
    Backwards(String),
}

impl FromStr for Targets {
    type Err = TargetError;

    fn from_str(text: &str) -> Result<Self, TargetError> {
        let mut targets = Self::default();
        for part in text.split(',') {
            let (first, last) = part.split_once("..").unwrap_or((part, part));
            let (first, last) = (targets.add(first)?, targets.add(last)?);
            if first > last {
                return Err(TargetError::Backwards(part.to_owned()));
            }
            targets.minors |= Minors::between(first, last);
        }
        Ok(targets)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_and_ranges_mix() {
        let targets: Targets = "1.24..1.27,v1.30.4-eks-1".parse().unwrap();
        assert_eq!(targets.minors.to_string(), "1.24 to 1.27, 1.30");
        assert_eq!(targets.full_version(30), "v1.30.4-eks-1");
        assert_eq!(targets.full_version(24), "v1.24.0");
    }

    #[test]
    fn bad_versions_are_named() {
        assert!("1.15".parse::<Targets>().unwrap_err().to_string().contains("1.15 is not known"));
        assert!("latest".parse::<Targets>().unwrap_err().to_string().contains("`latest`"));
        assert!("1.30..1.28".parse::<Targets>().unwrap_err().to_string().contains("backwards"));
    }
}
