//! The settings of chart-testing's `ct.yaml`, in chartlint's terms.

use std::path::{Path, PathBuf};

use source::{SourceFile, Span, normalize};
use toml::{Table, Value};
use yaml::{Kind, Node};

use crate::discover::document;
use crate::failure::Failure;
use crate::rules::version_not_bumped;

/// `ct --config` takes any name, but these are the usual ones.
const STEMS: &[&str] = &["ct-lint", "ct", ".ct", "chart-testing"];

/// Checks of `ct lint` that chartlint does not have.
const OTHER_CHECKS: &[&str] =
    &["additional-commands", "chart-yaml-schema", "lint-conf", "validate-maintainers"];

#[derive(Default)]
pub struct Settings {
    pub keys: Table,
    pub excluded: Vec<PathBuf>,
    /// The revision to compare with.
    pub target: Option<String>,
    /// A warning for each setting that has no counterpart.
    pub left_out: Vec<String>,
}

pub fn read<'p>(
    files: impl Iterator<Item = &'p PathBuf>,
    charts: &[PathBuf],
) -> Result<Option<Settings>, Failure> {
    let ranked = files.filter_map(|path| {
        let rank = STEMS.iter().position(|stem| path.file_stem() == Some(stem.as_ref()))?;
        Some((path.iter().count(), rank, path))
    });
    let Some((.., path)) = ranked.min() else { return Ok(None) };
    let file = SourceFile::read(path).map_err(|error| Failure::io("read", path, &error))?;
    let broken = |message: &str, at: usize| {
        Failure::new(format!("cannot read chart-testing's settings: {message}"))
            .at(Span::new(&file, at..at + 1))
    };
    let parsed = yaml::parse_first(&file.bytes).map_err(|it| broken(&it.message, it.offset))?;
    let root = parsed.root();
    if root.is_set() && !root.is_map() {
        return Err(broken("they are no map of keys", root.range().start));
    }

    let mut settings = Settings::default();
    settings.excluded.extend(charts.iter().filter(|chart| is_excluded(chart, root)).cloned());
    let text_or =
        |key, default| Some(root.get(key).text()).filter(|it| !it.is_empty()).unwrap_or(default);
    settings.target =
        Some(format!("{}/{}", text_or("remote", "origin"), text_or("target-branch", "main")));
    if switch(root.get("check-version-increment")).unwrap_or(true) {
        settings
            .keys
            .insert("select".into(), vec!["default", version_not_bumped::RULE.name].into());
    }
    let mut left_out = Vec::new();
    for key in ["helm-extra-args", "helm-lint-extra-args"] {
        left_out.extend(take_flags(root.get(key).text(), &mut settings.keys));
    }
    let is_on = |key: &&str| root.get(key).is_set() && switch(root.get(key)) != Some(false);
    left_out.extend(OTHER_CHECKS.iter().copied().filter(is_on));
    let warn = |name| format!("`{name}` of `{}` has no counterpart in chartlint", file.path);
    settings.left_out = left_out.into_iter().map(warn).collect();
    Ok(Some(settings))
}

fn switch(node: Node) -> Option<bool> {
    node.as_bool().or_else(|| node.text().to_lowercase().parse().ok())
}

/// chart-testing takes a list, or text with commas.
fn list(node: Node<'_>) -> Vec<&str> {
    match node.kind() {
        Kind::List => node.items().map(Node::text).collect(),
        _ if node.is_set() => node.text().split(',').map(str::trim).collect(),
        _ => Vec::new(),
    }
}

fn is_excluded(chart: &Path, root: Node) -> bool {
    // Without either list, the workflow's flags say which charts to take.
    let folders = Some(list(root.get("charts"))).filter(|charts| !charts.is_empty());
    let folders = folders.unwrap_or_else(|| list(root.get("chart-dirs")));
    let is_taken = folders.iter().any(|folder| chart.starts_with(normalize(folder.as_ref())));
    let is_deprecated =
        || document(chart, "Chart.yaml").is_some_and(|it| it.root().get("deprecated").is_true());
    (!folders.is_empty() && !is_taken)
        || list(root.get("excluded-charts"))
            .iter()
            .any(|name| chart.ends_with(name) && !name.is_empty())
        || (switch(root.get("exclude-deprecated")) == Some(true) && is_deprecated())
}

/// Adds the keys for Helm's flags, and gives the flags that have none.
fn take_flags<'t>(text: &'t str, keys: &mut Table) -> Vec<&'t str> {
    let (mut words, mut others) = (text.split_whitespace().peekable(), Vec::new());
    while let Some(word) = words.next() {
        let (flag, value) = match word.split_once('=') {
            Some(pair) => pair,
            None => (word, words.next_if(|next| !next.starts_with('-')).unwrap_or_default()),
        };
        let value = value.trim_matches(['"', '\'']);
        let (key, value): (_, Value) = match flag {
            "--strict" if value != "false" => ("fail-on", "warning".into()),
            "--kube-version" => ("k8s", value.into()),
            "--namespace" | "-n" => ("namespace", value.into()),
            "--values" | "-f" => ("values", value.split(',').collect::<Vec<_>>().into()),
            "--set" | "--set-string" | "--set-json" | "--set-file" | "--set-literal" => {
                (&flag[2..], vec![value].into())
            }
            // They change nothing that a lint finds.
            "--strict" | "--timeout" | "--debug" | "--quiet" | "--with-subcharts" => continue,
            _ => {
                others.push(flag);
                continue;
            }
        };
        match (keys.get_mut(key), value) {
            (Some(Value::Array(known)), Value::Array(more)) => known.extend(more),
            (_, value) => drop(keys.insert(key.into(), value)),
        }
    }
    others
}
