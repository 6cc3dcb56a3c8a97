//! The values files in `ci/`, with which a chart's authors test it.

use std::path::Path;
use std::sync::Arc;

use helm::{Chart, Key, KeyPath};
use serde_json::Value as Json;
use source::{SourceFile, Span};
use yaml::Document;

use crate::evaluate::{Knob, Provenance, Scenario};

pub struct TestedValues {
    pub file: Arc<SourceFile>,
    pub json: Json,
    document: Document,
}

impl TestedValues {
    /// A chart's folder is asked itself, since `.helmignore` often hides `ci/`.
    pub fn all(chart: &Chart, path: &Path) -> Vec<Self> {
        let is_yaml = |name: &str| name.ends_with(".yaml") || name.ends_with(".yml");
        let packed =
            chart.files.iter().filter(|(name, _)| name.starts_with("ci/") && is_yaml(name));
        let mut files: Vec<Arc<SourceFile>> = packed.map(|(_, file)| Arc::clone(file)).collect();
        let folder = Some(path.join("ci")).filter(|folder| !folder.is_symlink());
        for entry in folder.into_iter().flat_map(std::fs::read_dir).flatten().flatten() {
            let is_file = entry.file_type().is_ok_and(|kind| kind.is_file());
            if is_file && is_yaml(&entry.file_name().to_string_lossy()) {
                files.extend(chart.file_system.text(&entry.path()));
            }
        }
        files.sort_by(|one, other| one.path.cmp(&other.path));
        files.dedup_by(|one, other| one.path == other.path);
        let parse = |file: Arc<SourceFile>| {
            let document = yaml::parse_first(&file.bytes).ok()?;
            Some(Self { json: document.root().to_json(), file, document })
        };
        files.iter().map(SourceFile::as_yaml).filter_map(parse).collect()
    }

    /// chart-testing installs the chart with each file of such a name.
    pub fn is_deployment(&self) -> bool {
        self.file.path.ends_with("-values.yaml")
    }

    pub fn on_top_of(&self, scenario: &Scenario) -> Scenario {
        let mut scenario = scenario.clone();
        flatten(&self.json, &mut Vec::new(), &mut |path, value| {
            scenario.set(Knob::Value(path), value.clone(), Provenance::Given)
        });
        scenario
    }

    /// Exactly what `-f` gives: a number in a file is a float, where one in `--set` is an integer.
    pub fn as_file(&self) -> Scenario {
        let mut scenario = Scenario::default();
        flatten(&self.json, &mut Vec::new(), &mut |path, value| {
            let value = value.as_f64().map_or_else(|| value.clone(), Json::from);
            scenario.set(Knob::Value(path), value, Provenance::Given)
        });
        scenario
    }

    /// Where it sets a value.
    pub fn span_of(&self, path: &KeyPath) -> Option<Span> {
        let node = path.0.iter().try_fold(self.document.root(), |node, key| match key {
            Key::Name(name) => Some(node.get(name)).filter(|it| !it.is_absent()),
            Key::Index(index) => node.items().nth(*index),
        })?;
        let range = if node.text().is_empty() { node.key().range() } else { node.range() };
        Some(Span::new(&self.file, range).first_line())
    }
}

fn flatten(json: &Json, path: &mut Vec<Key>, leaf: &mut dyn FnMut(KeyPath, &Json)) {
    match json {
        Json::Object(entries) => {
            for (name, value) in entries {
                path.push(Key::Name(name.clone()));
                flatten(value, path, leaf);
                path.pop();
            }
        }
        _ if path.is_empty() => {}
        _ => leaf(KeyPath(path.clone()), json),
    }
}
