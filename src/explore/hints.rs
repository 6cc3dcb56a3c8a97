//! What a chart itself says about a setting: in `ci/*.yaml`, its schema, and its comments.

use helm::{Chart, Key, KeyPath};
use serde_json::Value as Json;
use source::line_around;
use value::{Cause, Setting};

use super::scenario::at;
use super::solve::is_empty;

/// How far from a key its example may stand.
const MAX_COMMENT_LINES: usize = 80;

pub struct Hints<'c> {
    chart: &'c Chart,
    /// The values files with which the chart's authors test it.
    pub tested: Vec<Json>,
}

impl<'c> Hints<'c> {
    pub fn new(chart: &'c Chart) -> Self {
        let files = chart.files.iter().filter(|(name, _)| {
            name.starts_with("ci/") && (name.ends_with(".yaml") || name.ends_with(".yml"))
        });
        Self {
            chart,
            tested: files
                .flat_map(|(_, file)| yaml::parse_first(&file.bytes))
                .map(|document| document.root().to_json())
                .collect(),
        }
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

    /// Values that the authors gave or showed for a setting.
    pub fn examples(&self, path: &KeyPath, setting: Option<&Setting>) -> Vec<Json> {
        let tested = self.tested.iter().filter_map(|values| at(values, &path.0)).take(2).cloned();
        let listed = self.schema(path).and_then(|schema| schema["examples"].get(0)).cloned();
        let commented =
            setting.and_then(|setting| commented(setting, super::samples::last_name(path)));
        commented
            .into_iter()
            .chain(tested)
            .chain(listed)
            .filter(|example| !is_prose(example))
            .filter(|example| !is_empty(example) && example.to_string().len() < 600)
            .collect()
    }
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

/// A comment's text at its own column, with its `#` marks as spaces.
fn uncomment(line: &str) -> Option<String> {
    let text = line.trim_start().strip_prefix('#')?.trim_start_matches('#');
    Some(" ".repeat(line.len() - line.trim_start().len() + 1) + text)
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

/// The YAML that `lines` start with, up to the first line that does not belong to it.
fn leading_yaml(lines: &[String]) -> Option<Json> {
    let first = lines.first()?;
    let belongs = |line: &&String| !line.trim().is_empty() && indent(line) >= indent(first);
    let lines: Vec<&str> = lines.iter().take_while(belongs).take(30).map(String::as_str).collect();
    (1..=lines.len())
        .rev()
        .find_map(|count| yaml::parse_first(lines[..count].join("\n").as_bytes()).ok())
        .map(|document| document.root().to_json())
}

/// The example in the comments around a key, or inside the map that lacks it.
fn commented(setting: &Setting, name: &str) -> Option<Json> {
    let is_written = setting.written.is_some();
    let holder = match &setting.parent?.0.cause {
        Cause::Setting(parent) if !is_written => parent,
        _ => setting,
    };
    let node = holder.written?.1?;
    let text = node.document().source();
    let line = line_around(text.as_bytes(), node.key().range().start);
    let after = text[line.end..].lines().skip(1);
    let below: Vec<String> = if is_written {
        after.map_while(uncomment).take(MAX_COMMENT_LINES).collect()
    } else {
        let is_inside = |next: &&str| {
            node.key() == node
                || next.trim().is_empty()
                || next.trim_start().starts_with('#')
                || indent(next) > indent(&text[line.clone()])
        };
        after.take_while(is_inside).map(|next| uncomment(next).unwrap_or_default()).collect()
    };
    let mut above: Vec<String> = text[..line.start]
        .lines()
        .rev()
        .map_while(uncomment)
        .take(if is_written { MAX_COMMENT_LINES } else { 0 })
        .collect();
    above.reverse();
    let named = |lines: &[String]| {
        let start = lines.iter().position(|line| {
            line.trim_start().strip_prefix(name).is_some_and(|rest| rest.starts_with(':'))
        })?;
        leading_yaml(&lines[start..])?.get(name).cloned()
    };
    // Right under `key: []`, items need no heading. Under `key: {}` they must be indented, or be the next key.
    let is_item = |first: &String| {
        first.trim_start().starts_with("- ") || indent(first) > indent(&text[line.clone()]) + 2
    };
    let bare = || {
        leading_yaml(&below).filter(|json| is_written && is_item(&below[0]) && !json.is_string())
    };
    named(&above).or_else(|| named(&below)).or_else(bare)
}

#[test]
fn a_sentence_is_no_example() {
    assert!(is_prose(&serde_json::json!({"Where it is read from": "a Secret"})));
    assert!(!is_prose(&serde_json::json!({"read from": "a Secret"})));
}
