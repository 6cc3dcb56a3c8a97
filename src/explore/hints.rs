//! What a chart itself says about a setting: in `ci/*.yaml`, its schema, and its comments.

use helm::{Chart, Instance, Key, KeyPath};
use serde_json::Value as Json;
use value::{Arena, Setting};
use yaml::Node;

use super::comments::commented;
use super::solve::is_empty;
use super::tested::TestedValues;
use crate::evaluate::at;

pub struct Hints<'c> {
    pub chart: &'c Chart,
    pub tested: Vec<TestedValues>,
    pub conditions: Vec<Condition>,
}

/// The value that turns a dependency on and off.
pub struct Condition {
    pub path: KeyPath,
    /// Its default.
    pub is_on: bool,
}

impl<'c> Hints<'c> {
    pub fn new(chart: &'c Chart, tested: Vec<TestedValues>) -> Self {
        Self { chart, tested, conditions: conditions(Instance::whole(&Arena::new(), chart)) }
    }

    /// The first key of this name that values.yaml leaves blank.
    pub fn blank_named(&self, name: &str) -> Option<KeyPath> {
        let mut pending =
            vec![(Vec::new(), self.chart.values.as_ref()?.documents.first()?.1.root())];
        while let Some((path, map)) = pending.pop() {
            let own = map.get(name);
            if !own.is_absent() && own.is_empty() && own.text().is_empty() {
                return Some(KeyPath::of_names(path.into_iter().chain([name])));
            }
            let inner = map.entries().rev().filter(|(_, value)| value.is_map());
            pending.extend(inner.map(|(key, value)| ([&path[..], &[key]].concat(), value)));
        }
        None
    }

    /// What the values.yaml files give for a setting: a parent's wins.
    pub fn default_at(&self, path: &[Key]) -> Option<Node<'c>> {
        let (mut chart, mut path) = (self.chart, path);
        loop {
            if let Some(node) = written_in(chart, path) {
                return Some(node);
            }
            (chart, path) = (subchart(chart, path.first()?)?, &path[1..]);
        }
    }

    pub fn has_no_defaults(&self) -> bool {
        self.default_at(&[]).is_none_or(|top| top.is_empty())
    }

    /// The subchart whose setting this is, where the parent's values.yaml does not have it.
    pub fn subchart_behind(&self, path: &[Key]) -> Option<&'c Chart> {
        subchart(self.chart, path.first()?).filter(|_| written_in(self.chart, path).is_none())
    }

    /// The part of the schema that describes a setting.
    pub fn schema(&self, path: &KeyPath) -> Option<&'c Json> {
        let (mut chart, mut keys) = (self.chart, &path.0[..]);
        while let Some((subchart, rest)) = keys.split_first().and_then(|(key, rest)| {
            Some((subchart(chart, key).filter(|it| it.schema.is_some())?, rest))
        }) {
            (chart, keys) = (subchart, rest);
        }
        let root = chart.schema.as_ref()?.json().ok()?;
        let resolve = |part: &'c Json| {
            part["$ref"]
                .as_str()
                .and_then(|target| root.pointer(target.strip_prefix('#')?))
                .unwrap_or(part)
        };
        keys.iter().try_fold(resolve(root), |part, key| match key {
            Key::Name(name) => part["properties"].get(name).map(resolve),
            Key::Index(_) => part.get("items").map(resolve),
        })
    }

    /// The values that the schema lists for a setting.
    pub fn allowed(&self, path: &KeyPath) -> Vec<Json> {
        self.schema(path).and_then(|schema| schema["enum"].as_array()).cloned().unwrap_or_default()
    }

    /// What a comment shows for a setting, or for the key of this name beside it.
    pub fn commented(&self, setting: &Setting, name: &str) -> Option<Json> {
        commented(setting, name, self.default_at(&[]))
    }

    /// Values that the authors gave or showed for a setting.
    pub fn examples(&self, path: &KeyPath, setting: Option<&Setting>) -> Vec<Json> {
        let tested =
            self.tested.iter().filter_map(|values| at(&values.json, &path.0)).take(2).cloned();
        let listed = self.schema(path).and_then(|schema| schema["examples"].get(0)).cloned();
        let commented =
            setting.and_then(|setting| self.commented(setting, super::samples::last_name(path)));
        commented
            .into_iter()
            .chain(tested)
            .chain(listed)
            .filter(|example| !is_prose(example))
            .filter(|example| !is_empty(example) && example.to_string().len() < 600)
            .collect()
    }
}

fn written_in<'c>(chart: &'c Chart, path: &[Key]) -> Option<Node<'c>> {
    let mut documents = chart.values.iter().flat_map(|values| values.documents.iter().rev());
    documents.find_map(|(_, document)| {
        path.iter().try_fold(document.root(), |node, key| match key {
            Key::Name(name) => Some(node.get(name)).filter(|it| !it.is_absent()),
            Key::Index(index) => node.items().nth(*index),
        })
    })
}

/// Those of the user's own charts.
fn conditions(root: &Instance) -> Vec<Condition> {
    let mut conditions = Vec::new();
    for instance in root.all().into_iter().filter(|instance| instance.chart.is_own) {
        for dependency in instance.enabled {
            let condition = dependency.condition.split(',').next().filter(|path| !path.is_empty());
            // Helm takes an expression for a path too, but no user gives a value of that name.
            if condition.is_some_and(|path| path.trim().contains(' ')) {
                continue;
            }
            let child = instance.child(dependency.key().as_bytes());
            // Nobody turns off the helpers that the templates are written with.
            if child.is_some_and(|it| has_only_helpers(it.chart)) {
                continue;
            }
            let path = match (condition, dependency.tags.first()) {
                (Some(condition), _) => {
                    instance.scope.iter().copied().chain(condition.trim().split('.')).collect()
                }
                (None, Some(tag)) if child.is_some() => vec!["tags", tag],
                _ => continue,
            };
            let is_on = root.default_at(&path).and_then(|node| node.as_bool()).unwrap_or(true);
            conditions.push(Condition { path: KeyPath::of_names(path), is_on });
        }
    }
    conditions
}

/// A library, whether or not its Chart.yaml says so.
fn has_only_helpers(chart: &Chart) -> bool {
    chart.metadata.is_library()
        || (chart.subcharts.iter().all(has_only_helpers)
            && !chart.templates.is_empty()
            && chart.templates.iter().all(|it| it.is_partial()))
}

/// A sentence with a colon in it reads as a map.
fn is_prose(example: &Json) -> bool {
    example.as_object().is_some_and(|map| map.keys().any(|key| key.split(' ').count() > 2))
}

fn subchart<'c>(chart: &'c Chart, key: &Key) -> Option<&'c Chart> {
    let Key::Name(key) = key else { return None };
    let name = chart
        .metadata
        .dependencies()
        .iter()
        .find(|dependency| dependency.key() == key)
        .map_or(key, |dependency| &dependency.name);
    chart.subcharts.iter().find(|subchart| subchart.metadata.name == *name)
}

#[test]
fn a_sentence_is_no_example() {
    assert!(is_prose(&serde_json::json!({"Where it is read from": "a Secret"})));
    assert!(!is_prose(&serde_json::json!({"read from": "a Secret"})));
}
