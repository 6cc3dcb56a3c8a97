use serde_json::Value as Json;
use source::Span;
use yaml::Node;

use super::values_outline::{ValuesOutline, is_scalar};
use crate::diagnostic::{Finding, Severity};
use crate::reading::Reading;
use crate::rules::chart::maintained;
use crate::rules::sites::read_finding;
use crate::rules::{Check, Family, Rule};

pub static RULE: Rule = Rule {
    name: "schema-drift",
    family: Family::Policy,
    severity: Severity::Warning,
    summary: "values.yaml and values.schema.json differ in a key or a default",
    page: include_str!("../../../rules/schema-drift.md"),
    check: Check::Chart(check),
};

/// With one of these, `properties` is not all that a schema says of a map's keys.
const OTHER_KEYWORDS: [&str; 6] = ["$ref", "allOf", "anyOf", "oneOf", "patternProperties", "then"];

/// To place a finding parses the schema again.
const MAX_FINDINGS: usize = 200;

fn check(reading: &Reading, findings: &mut Vec<Finding>) {
    for chart in maintained(reading.root.chart) {
        let (Some(values), Some(schema)) = (ValuesOutline::of(chart), &chart.schema) else {
            continue;
        };
        let Ok(root) = schema.json() else { continue };
        let span_of = &|pointer: &str| schema.span_of(pointer);
        let mut comparison = Comparison { values: &values, root, span_of, found: Vec::new() };
        comparison.compare(values.root, root, String::new());
        findings.extend(comparison.found);
    }
}

struct Comparison<'c> {
    values: &'c ValuesOutline<'c>,
    root: &'c Json,
    span_of: &'c dyn Fn(&str) -> Span,
    found: Vec<Finding>,
}

impl<'c> Comparison<'c> {
    fn compare(&mut self, node: Node, schema: &'c Json, pointer: String) {
        if self.found.len() >= MAX_FINDINGS {
            return;
        }
        self.defaults(node, schema, &pointer);
        let referred = schema["$ref"].as_str().filter(|_| schema["properties"].is_null());
        let target = referred.and_then(|to| to.strip_prefix('#'));
        let (schema, pointer) = match target.and_then(|to| Some((self.root.pointer(to)?, to))) {
            Some((target, to)) => (target, to.to_owned()),
            None => (schema, pointer),
        };
        let Some(properties) = schema["properties"].as_object().filter(|it| !it.is_empty()) else {
            return;
        };
        let below = |key: &str| {
            format!("{pointer}/properties/{}", key.replace('~', "~0").replace('/', "~1"))
        };
        // `additionalProperties: false` is for `values-schema` to enforce.
        let lists_all = schema["additionalProperties"].is_null()
            && OTHER_KEYWORDS.iter().all(|keyword| schema[keyword].is_null());
        for (key, value) in node.entries() {
            match properties.get(key) {
                Some(property) => self.compare(value, property, below(key)),
                None if lists_all
                    && !(node == self.values.root && self.values.is_handed_on(key)) =>
                {
                    let message = format!("`{}` is not in values.schema.json", value.path());
                    self.found.push(finding(self.values.span(value.key()), message));
                }
                None => {}
            }
        }
        for key in
            properties.keys().filter(|key| self.values.has_dropped(node, key)).take(MAX_FINDINGS)
        {
            let message = format!("the schema describes `{key}`, which the chart does not have");
            self.found.push(finding((self.span_of)(&below(key)), message));
        }
    }

    fn defaults(&mut self, node: Node, schema: &Json, pointer: &str) {
        let (stated, actual) = (&schema["default"], || node.to_json());
        let is_same_number = || stated.is_number() && stated.as_f64() == actual().as_f64();
        if is_scalar(node) && !stated.is_null() && *stated != actual() && !is_same_number() {
            let message =
                format!("the schema gives `{}` another default than values.yaml", node.path());
            let finding = finding((self.span_of)(&format!("{pointer}/default")), message);
            self.found.push(finding.with_label(self.values.span(node), "Helm uses this one"));
        }
    }
}

fn finding(span: Span, message: String) -> Finding {
    read_finding(&RULE, RULE.severity, span, message)
}
