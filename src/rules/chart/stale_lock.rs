use helm::{Dependency, Lock, Metadata, in_range};
use serde_json::{Value as Json, json};
use sha2::{Digest, Sha256};
use source::Span;

use super::maintained;
use crate::diagnostic::{Finding, Severity};
use crate::reading::Reading;
use crate::rules::sites::read_finding;
use crate::rules::{Check, Family, Rule};

pub static RULE: Rule = Rule {
    name: "stale-lock",
    family: Family::Chart,
    severity: Severity::Warning,
    summary: "Chart.lock does not fit the dependencies, so `helm dependency build` fails",
    page: include_str!("../../../rules/stale-lock.md"),
    check: Check::Chart(check),
};

fn check(reading: &Reading, findings: &mut Vec<Finding>) {
    for chart in maintained(reading.root.chart).filter(|chart| !chart.is_packed) {
        let Some(lock) = chart.lock.as_ref().filter(|lock| !fits(&chart.metadata, lock)) else {
            continue;
        };
        let (span, difference) = difference(&chart.metadata, lock);
        let file = lock.span.file.path.rsplit('/').next().unwrap_or_default();
        let is_own_build = std::ptr::eq(chart, reading.root.chart);
        findings.push(
            read_finding(
                &RULE,
                if is_own_build { RULE.severity } else { Severity::Note },
                span,
                format!("{file} is out of date: {difference}"),
            )
            .with_label(lock.span.clone(), "`helm dependency build` refuses this digest")
            .with_help("run `helm dependency update`"),
        );
    }
}

/// Helm compares one digest, of the dependencies as they are declared and as they are locked.
pub fn fits(metadata: &Metadata, lock: &Lock) -> bool {
    let locked = lock.dependencies.as_deref();
    let as_written = list(metadata.dependencies.as_deref(), |it| &it.repository);
    // Helm takes the URL of a repository's short name from the machine, as the lock did.
    let resolved = list(metadata.dependencies.as_deref(), |wanted| {
        let same = locked.into_iter().flatten().find(|it| it.name == wanted.name);
        &same.filter(|_| has_short_name(wanted)).unwrap_or(wanted).repository
    });
    let is_of_helm_2 = || digest(&json!({"dependencies": as_written})) == lock.digest;
    digest(&json!([resolved, list(locked, |it| &it.repository)])) == lock.digest
        || (metadata.api_version == "v1" && is_of_helm_2())
}

fn has_short_name(dependency: &Dependency) -> bool {
    dependency.repository.starts_with('@') || dependency.repository.starts_with("alias:")
}

/// As Go writes it in JSON: fields in their order, and the keys of maps sorted.
fn list<'d>(
    dependencies: Option<&'d [Dependency]>,
    repository: impl Fn(&'d Dependency) -> &'d String,
) -> Json {
    let entry = |it: &'d Dependency| {
        let mut imports = json!(it.written_imports);
        imports.sort_all_objects();
        let fields = [
            ("name", json!(it.name), true),
            ("version", json!(it.version), !it.version.is_empty()),
            ("repository", json!(repository(it)), true),
            ("condition", json!(it.condition), !it.condition.is_empty()),
            ("tags", json!(it.tags), !it.tags.is_empty()),
            ("enabled", json!(it.enabled), it.enabled),
            ("import-values", imports, !it.written_imports.is_empty()),
            ("alias", json!(it.alias), !it.alias.is_empty()),
        ];
        let written = fields.into_iter().filter(|(_, _, is_written)| *is_written);
        written.map(|(name, value, _)| (name, value)).collect::<Json>()
    };
    dependencies.map_or(Json::Null, |all| all.iter().map(entry).collect())
}

fn digest(json: &Json) -> String {
    let text =
        json.to_string().replace('<', r"\u003c").replace('>', r"\u003e").replace('&', r"\u0026");
    let hex: String = Sha256::digest(text).iter().map(|byte| format!("{byte:02x}")).collect();
    format!("sha256:{hex}")
}

/// The first change that the lock's entries show.
fn difference(metadata: &Metadata, lock: &Lock) -> (Span, String) {
    let (declared, locked) =
        (metadata.dependencies(), lock.dependencies.as_deref().unwrap_or_default());
    let changed = |wanted: &Dependency| {
        let name = &wanted.name;
        let mut namesakes = locked.iter().filter(|it| it.name == *name);
        let Some(first) = namesakes.clone().next() else {
            return Some((wanted.span.clone(), format!("it lacks `{name}`")));
        };
        let is_wanted = |it: &Dependency| {
            it.version == wanted.version || in_range(&wanted.version, &it.version)
        };
        if !namesakes.clone().any(is_wanted) {
            return Some((
                wanted.version_span.clone(),
                format!("it pins `{name}` at {}", first.version),
            ));
        }
        (!has_short_name(wanted) && !namesakes.any(|it| it.repository == wanted.repository)).then(
            || {
                (
                    wanted.repository_span.clone(),
                    format!("it takes `{name}` from another repository"),
                )
            },
        )
    };
    let dropped = || {
        let gone = locked.iter().find(|it| declared.iter().all(|wanted| wanted.name != it.name))?;
        Some((gone.span.clone(), format!("`{}` is no longer a dependency", gone.name)))
    };
    declared.iter().find_map(changed).or_else(dropped).unwrap_or_else(|| {
        let span = declared.first().map_or(&lock.span, |first| &first.span);
        (span.clone(), "it or the dependencies were edited after it was written".to_owned())
    })
}
