//! Turns layers of options into what the linter takes, and reads the files that they name.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use helm::{Install, SetKind};
use kube::Object;
use kube::api::Crds;
use rustc_hash::FxHashMap;
use source::{FileSystem, MAX_BYTES, SourceFile, Span, display_path, read_stream};

use super::Bounds;
use super::options::{CheckOptions, HelmOptions, Layer, in_chart, is_in_chart};
use super::own_rules::PolicyFiles;
use super::selection::Selection;
use crate::failure::Failure;
use crate::knowledge::image::Images;
use crate::knowledge::operator::Operators;
use crate::lint::{DEFAULT_BUDGET, Options};
use crate::rules::own::OwnRules;
use crate::rules::{self, Family, Settings};
use crate::upgrade;

/// Reads each file once, however many inputs need it.
#[derive(Default)]
pub struct Loader {
    pub file_system: FileSystem,
    /// The charts of `--charts`.
    pub shelf: helm::Shelf,
    files: FxHashMap<PathBuf, Arc<SourceFile>>,
    crds: FxHashMap<Vec<PathBuf>, Crds>,
    policies: PolicyFiles,
}

/// The setting of the last layer that has one.
fn last<'l, L, T>(layers: &[&'l L], setting: impl Fn(&'l L) -> Option<T>) -> Option<T> {
    layers.iter().rev().find_map(|layer| setting(layer))
}

fn joined<'l, L, T: Clone + 'l>(layers: &[&'l L], list: impl Fn(&'l L) -> &'l Vec<T>) -> Vec<T> {
    layers.iter().flat_map(|layer| list(layer)).cloned().collect()
}

impl Loader {
    pub fn over(file_system: FileSystem) -> Self {
        Self { file_system, ..Self::default() }
    }

    /// `chart` is `None` for manifests, which take no values.
    pub fn options(
        &mut self,
        layers: &[&Layer],
        chart: Option<&Path>,
    ) -> Result<(Options, Selection), Failure> {
        let checks: Vec<&CheckOptions> = layers.iter().map(|layer| &layer.check).collect();
        let helms: Vec<&HelmOptions> = layers.iter().map(|layer| &layer.helm).collect();
        let mut selection = Selection::default();
        checks.iter().for_each(|layer| selection.add(layer));
        let explores = last(&checks, |layer| layer.explore).unwrap_or(true);
        let options = Options {
            files: self.file_system.clone(),
            targets: last(&checks, |layer| layer.k8s.clone()).map(|parsed| parsed.0),
            settings: self.settings(&checks, &selection)?,
            install: self.install(&helms, chart)?,
            budget: explores.then(|| last(&checks, |layer| layer.budget).unwrap_or(DEFAULT_BUDGET)),
            is_third_party: false,
            upgrade: upgrade::Options {
                past: None,
                deployed: None,
                major_level: last(&checks, |layer| layer.major_upgrade).map(Into::into),
            },
            ..Options::default()
        };
        Ok((options, selection))
    }

    pub fn install(
        &mut self,
        layers: &[&HelmOptions],
        chart: Option<&Path>,
    ) -> Result<Install, Failure> {
        let paths = joined(layers, |layer| &layer.values);
        if let Some(chart) = chart {
            let mut own = paths.iter().filter(|path| is_in_chart(path));
            own.try_for_each(|path| Bounds::around(chart).check(&in_chart(path, chart)))?;
        }
        let values = paths.iter().filter_map(|path| Some(in_chart(path, chart?)));
        let sets = layers.iter().flat_map(|layer| layer.sets());
        Ok(Install {
            shelf: self.shelf.clone(),
            helm: last(layers, |layer| layer.helm).map(Into::into).unwrap_or_default(),
            release_name: last(layers, |layer| layer.release_name.clone()),
            namespace: last(layers, |layer| layer.namespace.clone()),
            is_upgrade: last(layers, |layer| layer.is_upgrade).unwrap_or_default(),
            api_versions: joined(layers, |layer| &layer.api_versions),
            values_files: values.map(|path| self.values_file(&path)).collect::<Result<_, _>>()?,
            sets: sets.map(|(kind, text)| (kind, text.clone())).collect(),
        })
    }

    fn settings(
        &mut self,
        layers: &[&CheckOptions],
        selection: &Selection,
    ) -> Result<Settings, Failure> {
        let policies = rules::all().filter(|rule| rule.family == Family::Policy);
        let winner_first: Vec<_> = layers.iter().rev().copied().collect();
        let gates = last(layers, |layer| layer.feature_gates.clone());
        Ok(Settings {
            feature_gates: gates.map(|parsed| parsed.0).unwrap_or_default(),
            crds: self.crds(joined(layers, |layer| &layer.crds))?,
            cluster: last(layers, |layer| layer.cluster.clone()).map(|parsed| parsed.0),
            pod_security: last(layers, |layer| layer.pod_security).map(Into::into),
            images: Images::new(joined(&winner_first, |layer| &layer.image)),
            operators: Operators::new(
                joined(&winner_first, |layer| &layer.operator),
                joined(layers, |layer| &layer.external),
            ),
            policies: policies.map(|rule| rule.name).filter(|name| selection.is_on(name)).collect(),
            required_labels: last(layers, |layer| layer.required_labels.clone()),
            skips_tests: last(layers, |layer| layer.skip_tests).unwrap_or_default(),
            manifests: Vec::new(),
            shares_cluster: false,
            own: OwnRules::new(
                self.policies.admission(&joined(layers, |layer| &layer.policy))?,
                joined(&winner_first, |layer| &layer.rule),
            ),
        })
    }

    /// `-` is standard input.
    /// As it is saved, since Helm 4 refuses UTF-16 there.
    fn values_file(&mut self, path: &Path) -> Result<Arc<SourceFile>, Failure> {
        if path == Path::new("-") || !path.is_file() {
            return self.file(path);
        }
        let file = self.file_system.file(path, display_path(path), MAX_BYTES);
        file.map_err(|error| Failure::io("read", path, &error))
    }

    pub fn file(&mut self, path: &Path) -> Result<Arc<SourceFile>, Failure> {
        if let Some(known) = self.files.get(path) {
            return Ok(Arc::clone(known));
        }
        let file = if path == Path::new("-") { read_stdin() } else { self.file_system.text(path) };
        let file = file.map_err(|error| Failure::io("read", path, &error))?;
        self.files.insert(path.to_owned(), Arc::clone(&file));
        Ok(file)
    }

    fn crds(&mut self, paths: Vec<PathBuf>) -> Result<Crds, Failure> {
        if let Some(known) = self.crds.get(&paths) {
            return Ok(known.clone());
        }
        let mut crds = Crds::default();
        for path in &paths {
            let mut found = false;
            for file in yaml_files(path)? {
                found |= add_crds(&self.file(&file)?, &mut crds)?;
            }
            if !found {
                let path = display_path(path);
                return Err(Failure::new(format!("`{path}` holds no CustomResourceDefinition")));
            }
        }
        self.crds.insert(paths, crds.clone());
        Ok(crds)
    }
}

fn read_stdin() -> io::Result<Arc<SourceFile>> {
    Ok(SourceFile::decoded("<stdin>", read_stream(io::stdin(), 0)?))
}

pub fn has_yaml_extension(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    ["yaml", "yml", "json"].iter().any(|known| extension.eq_ignore_ascii_case(known))
}

pub fn yaml_files(path: &Path) -> Result<Vec<PathBuf>, Failure> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let mut files = Vec::new();
    for entry in walkdir::WalkDir::new(path).sort_by_file_name() {
        let entry = entry.map_err(|error| Failure::io("read", path, &error.into()))?;
        if has_yaml_extension(entry.path()) && entry.path().is_file() {
            if entry.path_is_symlink() {
                Bounds::around(path).check(entry.path())?;
            }
            files.push(entry.into_path());
        }
    }
    Ok(files)
}

/// Says whether the file held any.
fn add_crds(file: &Arc<SourceFile>, crds: &mut Crds) -> Result<bool, Failure> {
    let mut found = false;
    for (offset, parsed) in yaml::parse_all(&file.bytes) {
        let document = parsed.map_err(|error| {
            let at = offset + error.offset;
            Failure::new(format!("cannot read the CRDs: {}", error.message))
                .at(Span::new(file, at..at + 1))
        })?;
        for object in Object::all_in(document.root(), "", "") {
            found |= crds.add(object.node);
        }
    }
    Ok(found)
}

/// The flags that tell Helm what one layer says.
pub fn helm_flags(layer: &HelmOptions, chart: &Path) -> Vec<String> {
    let values = layer.values.iter().map(|path| ("-f", display_path(&in_chart(path, chart))));
    let sets = layer.sets().map(|(kind, text)| {
        let flag = match kind {
            SetKind::Json => "--set-json",
            SetKind::Typed => "--set",
            SetKind::String => "--set-string",
            SetKind::File => "--set-file",
            SetKind::Literal => "--set-literal",
        };
        (flag, text.clone())
    });
    let name = layer.release_name.iter().map(|name| ("--name-template", name.clone()));
    let namespace = layer.namespace.iter().map(|name| ("--namespace", name.clone()));
    let apis = layer.api_versions.iter().map(|api| ("--api-versions", api.clone()));
    let pairs = values.chain(sets).chain(name).chain(namespace).chain(apis);
    let upgrade = (layer.is_upgrade == Some(true)).then(|| "--is-upgrade".to_owned());
    pairs.flat_map(|(flag, value)| [flag.to_owned(), value]).chain(upgrade).collect()
}
