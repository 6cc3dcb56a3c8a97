//! chartlint.toml.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use helm::{Assignment, SetKind};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IntoDeserializer};
use source::{SourceFile, Span, display_path, normalize};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::Bounds;
use super::options::{Layer, RunOptions, is_in_chart, set_files};
use super::own_rules::{self, OwnKeys, PolicyFiles};
use super::patterns::Patterns;
use super::schema;
use super::selection::RuleName;
use super::words::Parsed;
use crate::failure::Failure;
use crate::mask;
use crate::rules::own::ShortRule;

// Serde loses the places of errors inside a flattened struct. So the options that a table shares
// with others are skipped at first, and then read from that table in a pass of their own.

/// chartlint's configuration. Paths and globs start at the folder of this file.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(title = "chartlint.toml", deny_unknown_fields)]
pub struct Config {
    /// Globs of the charts, manifests and folders to leave out.
    pub exclude: Patterns,
    /// Globs of the charts that are someone else's, which are checked only as your values configure
    /// them.
    #[serde(rename = "third-party")]
    pub third_party: Patterns,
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
    /// A name for its cluster. Two deployments of one cluster may not create the same object.
    #[serde(rename = "in-cluster")]
    pub in_cluster: Option<String>,
    #[serde(skip)]
    #[schemars(!skip, flatten)]
    pub layer: Layer,
    #[serde(skip)]
    pub places: Places,
}

/// Where a deployment is written, and each of its `paths` and `values`.
#[derive(Default)]
pub struct Places {
    pub table: Range<usize>,
    pub paths: Vec<Range<usize>>,
    pub values: Vec<Range<usize>>,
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
        let config = ConfigParser { source: &source, folder: &folder }.config()?;
        Ok(Self { folder, source: Some(source), ..config })
    }
}

/// Where a key's value is written, or each item of it.
fn places(table: &Spanned<DeValue>, key: &str) -> Vec<Range<usize>> {
    let Some(value) = table.get_ref().get(key) else { return Vec::new() };
    let items = value.get_ref().as_array();
    items.map_or_else(|| vec![value.span()], |items| items.iter().map(Spanned::span).collect())
}

struct ConfigParser<'a> {
    source: &'a Arc<SourceFile>,
    folder: &'a Path,
}

impl ConfigParser<'_> {
    fn config(&self) -> Result<Config, Failure> {
        let text = std::str::from_utf8(&self.source.bytes).map_err(|error| {
            let at = error.valid_up_to();
            self.failure("this is not UTF-8 text", at..at + 1).with_help("save the file as UTF-8")
        })?;
        let table = DeTable::parse(text).map_err(|error| self.explain(&error))?;
        let root = Spanned::new(table.span(), DeValue::Table(table.into_inner()));
        schema::check_keys(root.get_ref(), self.source)?;

        let tables = |key| root.get_ref().get(key).and_then(|list| list.get_ref().as_array());
        // Any part of the file may name the rules that another defines.
        let inner = ["override", "deployment"].into_iter().filter_map(tables).flatten();
        std::iter::once(&root).chain(inner).try_for_each(|it| self.own_rules(it).map(drop))?;

        let mut config: Config = self.part(&root)?;
        config.run = self.part(&root)?;
        for (Parsed(file), place) in config.run.report.iter_mut().zip(places(&root, "report")) {
            if !file.is_standard_output() {
                self.anchor(&mut file.path, place)?;
            }
        }
        for (path, place) in config.run.baseline.iter_mut().zip(places(&root, "baseline")) {
            self.anchor(path, place)?;
        }
        config.layer = self.layer(&root)?;
        for (entry, table) in
            config.overrides.iter_mut().zip(tables("override").into_iter().flatten())
        {
            entry.layer = self.layer(table)?;
        }
        for (entry, table) in
            config.deployments.iter_mut().zip(tables("deployment").into_iter().flatten())
        {
            entry.layer = self.layer(table)?;
            let [paths, values] = ["paths", "values"].map(|key| places(table, key));
            entry.places = Places { table: table.span(), paths, values };
        }
        let mut reasons = config.suppressions.iter().map(|suppression| &suppression.reason);
        match reasons.find(|reason| reason.get_ref().trim().is_empty()) {
            Some(blank) => Err(self.failure("a suppression needs a reason", blank.span())),
            None => Ok(config),
        }
    }

    fn layer(&self, table: &Spanned<DeValue>) -> Result<Layer, Failure> {
        let mut layer = Layer { check: self.part(table)?, helm: self.part(table)? };
        (layer.check.policy, layer.check.rule) = self.own_rules(table)?;
        let values = layer.helm.values.iter_mut().zip(places(table, "values"));
        let crds = layer.check.crds.iter_mut().zip(places(table, "crds"));
        for (path, place) in values.filter(|(path, _)| !is_in_chart(path)).chain(crds) {
            self.anchor(path, place)?;
        }
        let flags = std::mem::take(&mut layer.helm.set_file);
        for (flag, place) in flags.iter().zip(places(table, "set-file")) {
            let files =
                set_files(flag).ok_or_else(|| self.failure("write KEY=FILE", place.clone()));
            for (key, mut path) in files? {
                self.anchor(&mut path, place.clone())?;
                let value = display_path(&path).into();
                let [_, flag] = Assignment { kind: SetKind::File, path: key, value }.to_flag();
                layer.helm.set_file.push(flag);
            }
        }
        Ok(layer)
    }

    fn own_rules(
        &self,
        table: &Spanned<DeValue>,
    ) -> Result<(Vec<PathBuf>, Vec<Arc<ShortRule>>), Failure> {
        let OwnKeys { mut policy, rule } = self.part(table)?;
        for (path, place) in policy.iter_mut().zip(places(table, "policy")) {
            self.anchor(path, place)?;
        }
        PolicyFiles::default().read(&policy)?;
        Ok((policy, own_rules::compile(&rule, self.source)?))
    }

    /// Makes a path start at the configuration's folder.
    fn anchor(&self, path: &mut PathBuf, place: Range<usize>) -> Result<(), Failure> {
        *path = normalize(&self.folder.join(&path));
        Bounds::around(self.folder).check(path).map_err(|it| it.at(Span::new(self.source, place)))
    }

    fn part<T: DeserializeOwned>(&self, table: &Spanned<DeValue>) -> Result<T, Failure> {
        T::deserialize(table.clone().into_deserializer()).map_err(|error| self.explain(&error))
    }

    fn explain(&self, error: &toml::de::Error) -> Failure {
        let message = error.message().trim().replace("a sequence", "a list in brackets");
        let message = message.replace("missing field", "this table lacks the key");
        let message = message.replace("unknown variant", "unknown value");
        self.failure(&mask::without_credentials(&message), error.span().unwrap_or_default())
    }

    fn failure(&self, message: &str, range: Range<usize>) -> Failure {
        Failure::new(message).at(Span::new(self.source, range).first_line())
    }
}
