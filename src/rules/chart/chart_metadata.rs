//! What stops Helm is found while the chart is loaded. This adds what only `helm lint` refuses.

use go::versions::Version;
use helm::field;
use source::suggest;
use yaml::{Kind, Node};

use super::definition::Definition;
use super::if_linted;
use crate::diagnostic::{Finding, Severity};
use crate::reading::Reading;
use crate::rules::sites::lowered;
use crate::rules::templates::duplicate_key;
use crate::rules::{Check, Family, Rule};

pub static RULE: Rule = Rule {
    name: "chart-metadata",
    family: Family::Chart,
    severity: Severity::Error,
    summary: "Helm cannot load the chart, or `helm lint` refuses its Chart.yaml",
    page: include_str!("../../../rules/chart-metadata.md"),
    check: Check::Chart(check),
};

const CHART_FIELDS: &[&str] = &[
    "annotations",
    "apiVersion",
    "appVersion",
    "condition",
    "dependencies",
    "deprecated",
    "description",
    "home",
    "icon",
    "keywords",
    "kubeVersion",
    "maintainers",
    "name",
    "sources",
    "tags",
    "type",
    "version",
];
const MAINTAINER_FIELDS: &[&str] = &["email", "name", "url"];
const DEPENDENCY_FIELDS: &[&str] =
    &["alias", "condition", "enabled", "import-values", "name", "repository", "tags", "version"];

fn check(reading: &Reading, findings: &mut Vec<Finding>) {
    for definition in Definition::all(reading) {
        findings.extend(definition.chart.metadata.api_version_problem().map(Finding::from));
        let lax = lax_api_version(&definition).into_iter();
        findings.extend(lax.map(|finding| if_linted(reading, definition.chart, finding)));
        findings.extend(not_text(&definition, "version").or_else(|| loose_version(&definition)));
        findings.extend(not_text(&definition, "appVersion"));
        nameless_maintainers(&definition, findings);
        stray_fields(&definition, findings);
        repeated_fields(&definition, findings);
    }
}

fn lax_api_version(definition: &Definition) -> Vec<Finding> {
    let node = definition.field("apiVersion");
    if node.text().is_empty() {
        let finding = definition.finding(&RULE, node, "Chart.yaml has no `apiVersion`");
        return vec![finding.with_help("add `apiVersion: v2`")];
    }
    let fields = ["type", "dependencies"].map(|name| definition.field(name));
    let newer = fields.into_iter().filter(|it| {
        definition.chart.metadata.api_version == "v1" && (!it.is_empty() || !it.text().is_empty())
    });
    let report = |newer: Node| {
        let message = format!("`{}` needs `apiVersion: v2`", newer.name());
        let finding = definition.finding(&RULE, newer.key(), message);
        finding.with_label(definition.span(node), "the chart is `v1`")
    };
    newer.map(report).collect()
}

fn not_text(definition: &Definition, name: &str) -> Option<Finding> {
    let (metadata, node) = (&definition.chart.metadata, definition.document.root().get(name));
    let read = if name == "version" { &metadata.version } else { &metadata.app_version };
    let (written, is_number) = (node.text(), matches!(node.kind(), Kind::Int(_) | Kind::Float(_)));
    let message = match node.kind() {
        _ if is_number && written != read => {
            format!("Helm reads `{written}` as the number `{read}`")
        }
        _ if is_number => format!("`{name}` must be a string, but is a number"),
        // Loading reports these in a `version`.
        _ if name == "version" => return None,
        Kind::Bool(_) => format!("`{name}` must be a string, but is a boolean"),
        Kind::Null => format!("`{name}` must be a string, but is null"),
        _ => return None,
    };
    Some(
        definition
            .finding(&RULE, node, message)
            .with_help(format!("write \"{written}\" in quotes")),
    )
}

fn loose_version(definition: &Definition) -> Option<Finding> {
    let (written, node) = (&definition.chart.metadata.version, definition.field("version"));
    let version = Version::parse(written).ok()?;
    if Version::parse("0.0.0-0").is_ok_and(|least| version == least) {
        return Some(definition.finding(&RULE, node, "`version` must be above `0.0.0-0`"));
    }
    let strict = Some(version.to_string()).filter(|strict| strict != written)?;
    let message = format!("`{written}` is not strictly a semantic version");
    Some(warning(definition, &RULE, node, message).with_help(format!("write `{strict}`")))
}

fn nameless_maintainers(definition: &Definition, findings: &mut Vec<Finding>) {
    for entry in definition.field("maintainers").items().filter(|entry| entry.is_map()) {
        let name = field(entry, "name");
        if name.text().is_empty() {
            findings.push(definition.finding(&RULE, name, "a maintainer needs a `name`"));
        }
    }
}

fn stray_fields(definition: &Definition, findings: &mut Vec<Finding>) {
    let entries = |list, known| definition.field(list).items().map(move |entry| (entry, known));
    let maps = [(definition.document.root(), CHART_FIELDS)]
        .into_iter()
        .chain(entries("maintainers", MAINTAINER_FIELDS))
        .chain(entries("dependencies", DEPENDENCY_FIELDS));
    for (map, known) in maps {
        let is_known = |key: &str| known.iter().any(|name| name.eq_ignore_ascii_case(key));
        for (key, value) in map.entries().filter(|(key, _)| !is_known(key)) {
            let near = suggest::nearest(key, known.iter().copied());
            let help = match near {
                Some(near) => format!("did you mean `{near}`?"),
                None => "remove it, or move it to the chart's `annotations`".to_owned(),
            };
            let message = format!("Helm knows no field `{key}` here, and ignores it");
            let finding = warning(definition, &RULE, value.key(), message).with_help(help);
            findings.push(lowered(finding, near.is_none().then_some("it does no harm")));
        }
    }
}

fn repeated_fields(definition: &Definition, findings: &mut Vec<Finding>) {
    findings.extend(definition.document.duplicates().map(|(lost, kept)| {
        let message = format!("`{}` stands twice in one map: the first one is lost", kept.name());
        warning(definition, &duplicate_key::RULE, kept.key(), message)
            .with_label(definition.span(lost.key()), "it is first set here")
    }));
}

fn warning(definition: &Definition, rule: &'static Rule, node: Node, message: String) -> Finding {
    Finding { severity: Severity::Warning, ..definition.finding(rule, node, message) }
}
