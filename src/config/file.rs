//! chartlint.toml.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IntoDeserializer};
use source::{SourceFile, Span, normalize};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::options::{Layer, RunOptions};
use super::patterns::Patterns;
use super::schema;
use super::selection::RuleName;
use super::words::Parsed;
use crate::failure::Failure;

// Serde loses the places of errors inside a flattened struct. So the options that a table shares
// with others are skipped at first, and then read from that table in a pass of their own.

/// chartlint's configuration. Paths and globs start at the folder of this file.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(title = "chartlint.toml", deny_unknown_fields)]
pub struct Config {
    /// Globs of the charts, manifests and folders to leave out.
    pub exclude: Patterns,
    #[serde(skip)]
    #[schemars(!skip, flatten)]
    pub run: RunOptions,
    #[serde(skip)]
    #[schemars(!skip, flatten)]
    pub layer: Layer,
    /// Other options for some paths. The last one wins.
    #[serde(rename = "override")]
    pub overrides: Vec<Override>,
    /// Named sets of values, each linted as a release of its own.
    #[serde(rename = "deployment")]
    pub deployments: Vec<Deployment>,
    /// Findings to accept, in files that you cannot edit.
    #[serde(rename = "suppress")]
    pub suppressions: Vec<Suppression>,
    #[serde(skip)]
    pub folder: PathBuf,
    #[serde(skip)]
    pub source: Option<Arc<SourceFile>>,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct Override {
    /// Globs of the charts' folders, the manifests, or the folders that hold them.
    pub paths: Patterns,
    #[serde(skip)]
    #[schemars(!skip, flatten)]
    pub layer: Layer,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct Deployment {
    /// What reports and `--deployment` call it.
    pub name: String,
    /// Globs of the charts that it deploys. Default: all.
    pub paths: Option<Patterns>,
    #[serde(skip)]
    #[schemars(!skip, flatten)]
    pub layer: Layer,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct Suppression {
    /// The names of the rules.
    #[schemars(with = "Vec<String>")]
    pub rules: Vec<Spanned<Parsed<RuleName>>>,
    /// Globs of the files that the findings point at, or of the folders that hold them.
    pub paths: Patterns,
    /// Globs of the objects, as `Kind/name`. Default: any.
    pub resources: Option<Patterns>,
    /// Why the findings are accepted.
    #[schemars(with = "String")]
    pub reason: Spanned<String>,
}

impl Config {
    pub fn read(path: &Path) -> Result<Self, Failure> {
        let source = SourceFile::read(path).map_err(|error| Failure::io("read", path, &error))?;
        let folder = normalize(path).parent().map(Path::to_path_buf).unwrap_or_default();
        let config = Reader { source: &source, folder: &folder }.config()?;
        Ok(Self { folder, source: Some(source), ..config })
    }
}

struct Reader<'a> {
    source: &'a Arc<SourceFile>,
    folder: &'a Path,
}

impl Reader<'_> {
    fn config(&self) -> Result<Config, Failure> {
        let text = std::str::from_utf8(&self.source.bytes).map_err(|error| {
            let at = error.valid_up_to();
            self.failure("this is not UTF-8 text", at..at + 1).with_help("save the file as UTF-8")
        })?;
        let table = DeTable::parse(text).map_err(|error| self.explain(&error))?;
        let root = Spanned::new(table.span(), DeValue::Table(table.into_inner()));
        schema::check_keys(root.get_ref(), self.source)?;

        let mut config: Config = self.part(&root)?;
        config.run = self.part(&root)?;
        config.run.anchor(self.folder);
        config.layer = self.layer(&root)?;
        let tables = |key| root.get_ref().get(key).and_then(|list| list.get_ref().as_array());
        for (entry, table) in
            config.overrides.iter_mut().zip(tables("override").into_iter().flatten())
        {
            entry.layer = self.layer(table)?;
        }
        for (entry, table) in
            config.deployments.iter_mut().zip(tables("deployment").into_iter().flatten())
        {
            entry.layer = self.layer(table)?;
        }
        let mut reasons = config.suppressions.iter().map(|suppression| &suppression.reason);
        match reasons.find(|reason| reason.get_ref().trim().is_empty()) {
            Some(blank) => Err(self.failure("a suppression needs a reason", blank.span())),
            None => Ok(config),
        }
    }

    fn layer(&self, table: &Spanned<DeValue>) -> Result<Layer, Failure> {
        let mut layer = Layer { check: self.part(table)?, helm: self.part(table)? };
        layer.anchor(self.folder);
        Ok(layer)
    }

    fn part<T: DeserializeOwned>(&self, table: &Spanned<DeValue>) -> Result<T, Failure> {
        T::deserialize(table.clone().into_deserializer()).map_err(|error| self.explain(&error))
    }

    fn explain(&self, error: &toml::de::Error) -> Failure {
        let message = error.message().trim().replace("a sequence", "a list in brackets");
        let message = message.replace("missing field", "this table lacks the key");
        let message = message.replace("unknown variant", "unknown value");
        self.failure(&message, error.span().unwrap_or_default())
    }

    fn failure(&self, message: &str, range: Range<usize>) -> Failure {
        Failure::new(message).at(Span::new(self.source, range).first_line())
    }
}
