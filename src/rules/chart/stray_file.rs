use std::sync::Arc;

use helm::Chart;
use source::{SourceFile, Span};

use super::{first_line, if_linted, maintained};
use crate::diagnostic::{Finding, Severity};
use crate::reading::Reading;
use crate::rules::sites::{read_finding, with_other_places};
use crate::rules::{Check, Family, Rule};

pub static RULE: Rule = Rule {
    name: "stray-file",
    family: Family::Chart,
    severity: Severity::Error,
    summary: "A file's name or place does not fit what Helm does with it",
    page: include_str!("../../../rules/stray-file.md"),
    check: Check::Chart(check),
};

const TEMPLATE_ENDINGS: [&str; 4] = [".yaml", ".yml", ".tpl", ".txt"];

fn check(reading: &Reading, findings: &mut Vec<Finding>) {
    for chart in maintained(reading.root.chart) {
        let odd = odd_templates(chart).into_iter();
        let odd = odd.chain(chart.crds().filter_map(|(_, file)| other_kinds_among_crds(file)));
        findings.extend(odd.map(|finding| if_linted(reading, chart, finding)));
        for (name, file) in chart.files.iter().filter(|it| matches!(&*it.0, "templates" | "crds")) {
            findings.push(error(first_line(file), format!("`{name}` must be a folder")));
        }
        findings.extend(chart.misnamed_values().map(|(name, file)| {
            let message = format!("Helm reads only values.yaml, and not `{name}`");
            read_finding(&RULE, Severity::Warning, first_line(file), message)
                .with_help("rename the file to values.yaml")
        }));
    }
}

fn error(span: Span, message: String) -> Finding {
    read_finding(&RULE, RULE.severity, span, message)
}

fn one_error(mut places: impl Iterator<Item = Span>, message: &str) -> Option<Finding> {
    let first = error(places.next()?, message.to_owned());
    Some(with_other_places(first, places))
}

fn odd_templates(chart: &Chart) -> Option<Finding> {
    let all = chart.templates.iter().chain(&chart.skipped_templates);
    let odd = all.filter(|it| !TEMPLATE_ENDINGS.iter().any(|end| it.name.ends_with(end)));
    let message = "a file in `templates/` must end in `.yaml`, `.yml`, `.tpl` or `.txt`";
    let help = "rename it, or list it in `.helmignore`: Helm takes it for a template all the same";
    Some(one_error(odd.map(|it| first_line(&it.file)), message)?.with_help(help))
}

fn other_kinds_among_crds(file: &Arc<SourceFile>) -> Option<Finding> {
    let others = yaml::split_documents(&file.bytes).into_iter().filter_map(|range| {
        let text = Some(&file.bytes[range.clone()]).filter(|text| !is_plainly_a_crd(text))?;
        let document = yaml::parse_first(text).ok()?;
        let root = document.root();
        let (kind, api_version) = (root.get("kind"), root.get("apiVersion"));
        let culprit = match kind.text() {
            _ if !root.is_set() => return None,
            "CustomResourceDefinition"
                if api_version.text().starts_with("apiextensions.k8s.io") =>
            {
                return None;
            }
            "CustomResourceDefinition" => api_version,
            _ => kind,
        };
        let at = culprit.nearest().range();
        Some(Span::new(file, range.start + at.start..range.start + at.end).first_line())
    });
    let help = "move it to `templates/`: Helm neither upgrades nor deletes what is in `crds/`";
    Some(one_error(others, "`crds/` may hold only CustomResourceDefinitions")?.with_help(help))
}

/// CRDs are large, and most say what they are without being parsed.
fn is_plainly_a_crd(text: &[u8]) -> bool {
    let has_line = |start: &[u8]| text.split(|&byte| byte == b'\n').any(|it| it.starts_with(start));
    has_line(b"kind: CustomResourceDefinition") && has_line(b"apiVersion: apiextensions.k8s.io")
}
