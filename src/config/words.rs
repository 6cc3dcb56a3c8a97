//! The values that options take, read alike from a flag and from TOML.

use std::borrow::Cow;
use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use clap::ValueEnum;
use helm::HelmVersion;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{self, Deserializer, SeqAccess, Visitor};
use serde::{Deserialize, Serialize};

use super::Slip;
use crate::diagnostic::Severity;
use crate::rules::PodSecurityLevel;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
pub enum Format {
    #[default]
    Text,
    Short,
    Json,
    Sarif,
    Github,
    Gitlab,
    Junit,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
pub enum FailOn {
    #[default]
    Error,
    Warning,
    Note,
    Never,
}

impl FailOn {
    pub fn is_reached_by(self, severity: Severity) -> bool {
        match self {
            Self::Error => severity >= Severity::Error,
            Self::Warning => severity >= Severity::Warning,
            Self::Note => true,
            Self::Never => false,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
pub enum Level {
    Note,
    Warning,
    Error,
}

impl From<Severity> for Level {
    fn from(severity: Severity) -> Self {
        match severity {
            Severity::Error => Self::Error,
            Severity::Warning => Self::Warning,
            Severity::Note => Self::Note,
        }
    }
}

impl From<Level> for Severity {
    fn from(level: Level) -> Self {
        match level {
            Level::Error => Self::Error,
            Level::Warning => Self::Warning,
            Level::Note => Self::Note,
        }
    }
}

#[derive(Clone, Copy, ValueEnum, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
pub enum PodSecurity {
    Privileged,
    Baseline,
    Restricted,
}

impl From<PodSecurityLevel> for PodSecurity {
    fn from(level: PodSecurityLevel) -> Self {
        match level {
            PodSecurityLevel::Privileged => Self::Privileged,
            PodSecurityLevel::Baseline => Self::Baseline,
            PodSecurityLevel::Restricted => Self::Restricted,
        }
    }
}

impl From<PodSecurity> for PodSecurityLevel {
    fn from(level: PodSecurity) -> Self {
        match level {
            PodSecurity::Privileged => Self::Privileged,
            PodSecurity::Baseline => Self::Baseline,
            PodSecurity::Restricted => Self::Restricted,
        }
    }
}

#[derive(Clone, Copy, ValueEnum, Deserialize, JsonSchema)]
#[serde(try_from = "u8")]
#[schemars(inline, extend("enum" = [3, 4]))]
pub enum Helm {
    #[value(name = "3")]
    Three,
    #[value(name = "4")]
    Four,
}

impl TryFrom<u8> for Helm {
    type Error = Slip;

    fn try_from(major: u8) -> Result<Self, Slip> {
        Self::from_str(&major.to_string(), false).map_err(|_| Slip::UnknownHelm(major))
    }
}

impl From<Helm> for HelmVersion {
    fn from(helm: Helm) -> Self {
        match helm {
            Helm::Three => Self::V3,
            Helm::Four => Self::V4,
        }
    }
}

#[derive(Clone)]
pub struct ReportFile {
    pub format: Format,
    pub path: PathBuf,
}

impl ReportFile {
    pub fn is_standard_output(&self) -> bool {
        self.path == Path::new("-")
    }

    /// Whether it goes to something that is open already, and not to a file of its own.
    pub fn is_stream(&self) -> bool {
        let is_descriptor = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"];
        self.is_standard_output()
            || is_descriptor.iter().any(|start| self.path.starts_with(start))
            || self.path.metadata().is_ok_and(|entry| !entry.is_file())
    }
}

impl FromStr for ReportFile {
    type Err = Slip;

    fn from_str(text: &str) -> Result<Self, Slip> {
        let parts = text.split_once('=').filter(|(_, path)| !path.is_empty());
        let (format, path) = parts.ok_or(Slip::NoReportFile)?;
        let format = <Format as ValueEnum>::from_str(format, false).map_err(|_| {
            let known = Format::value_variants().iter().filter_map(ValueEnum::to_possible_value);
            let known = known.map(|value| value.get_name().to_owned()).collect();
            Slip::UnknownFormat { name: format.into(), known }
        })?;
        Ok(Self { format, path: path.into() })
    }
}

/// A value that TOML holds as the text of its flag. A list stands for its items joined by commas.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Parsed<T>(pub T);

impl<T: FromStr> FromStr for Parsed<T> {
    type Err = T::Err;

    fn from_str(text: &str) -> Result<Self, T::Err> {
        text.parse().map(Self)
    }
}

impl<'de, T: FromStr<Err: fmt::Display>> Deserialize<'de> for Parsed<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(TextVisitor(std::marker::PhantomData))
    }
}

struct TextVisitor<T>(std::marker::PhantomData<T>);

impl<'de, T: FromStr<Err: fmt::Display>> Visitor<'de> for TextVisitor<T> {
    type Value = Parsed<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("text in quotes")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Parsed<T>, E> {
        text.parse().map_err(E::custom)
    }

    fn visit_f64<E: de::Error>(self, _: f64) -> Result<Parsed<T>, E> {
        Err(E::custom("put this in quotes: as a number, 1.30 is the same as 1.3"))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Parsed<T>, A::Error> {
        let mut items: Vec<String> = Vec::new();
        while let Some(item) = list.next_element()? {
            items.push(item);
        }
        self.visit_str(&items.join(","))
    }
}

impl<T> JsonSchema for Parsed<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Text".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": ["string", "array"], "items": {"type": "string"}})
    }
}
