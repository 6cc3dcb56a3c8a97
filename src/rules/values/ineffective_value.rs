use helm::KeyPath;
use serde_json::Value as Json;
use source::Span;

use super::Given;
use crate::diagnostic::{Finding, Severity};
use crate::rules::{Check, Family, Rule};

pub static RULE: Rule = Rule {
    name: "ineffective-value",
    family: Family::Values,
    severity: Severity::Warning,
    summary: "A given value lies behind a switch that is off",
    page: include_str!("../../../rules/ineffective-value.md"),
    check: Check::Fault,
};

/// How many further values of one block get a label.
const MAX_LABELS: usize = 3;

/// A value that must change for others to be read, as `consumer` found by experiment.
pub struct Switch<'s> {
    pub path: &'s KeyPath,
    pub wanted: &'s Json,
    /// The chart names the wanted value. Any other is only a sample.
    pub is_exact: bool,
    /// What the user has set it to.
    pub own: Option<&'s Json>,
    /// The word that it has now.
    pub word: Option<&'s str>,
    pub span: Option<Span>,
}

impl Switch<'_> {
    fn condition(&self) -> String {
        match self.wanted {
            Json::Bool(is_on) => format!("`{}` is {is_on}", self.path),
            Json::String(word) if self.is_exact && !word.is_empty() => {
                format!("`{}` is `{word}`", self.path)
            }
            Json::Number(_) => format!("`{}` is another number", self.path),
            Json::Null => format!("`{}` is empty", self.path),
            empty if *empty == "" || empty.as_array().is_some_and(Vec::is_empty) => {
                format!("`{}` is empty", self.path)
            }
            _ => match self.word {
                Some(word) => format!("`{}` is not `{word}`", self.path),
                None => format!("`{}` is set", self.path),
            },
        }
    }

    /// One word for another may be a slip. To turn something on, or to name it, is a decision.
    fn is_decision(&self) -> bool {
        self.own
            .is_some_and(|own| !own.is_string() || self.wanted.as_str().is_none_or(str::is_empty))
    }
}

/// `others` lie behind the same switches, which `guard` tests.
pub fn report(
    given: &Given,
    switches: &[Switch],
    guard: Option<&Span>,
    others: impl Iterator<Item = Span>,
) -> Finding {
    let conditions: Vec<String> = switches.iter().map(Switch::condition).collect();
    let fault = format!("has no effect: the chart reads it only when {}", conditions.join(" and "));
    let mut finding = given.finding(&RULE, &fault);
    for Switch { path, span, .. } in switches {
        if let Some(span) = span {
            finding = finding.with_label(span.clone(), format!("`{path}` is set here"));
        }
    }
    if let Some(guard) = guard {
        finding = finding.with_label(guard.clone(), "the chart asks for it here");
    }
    for span in others.take(MAX_LABELS) {
        finding = finding.with_label(span, "this has no effect either");
    }
    if let Some(switch) = switches.iter().find(|it| it.is_decision()) {
        finding.lower(Severity::Note, format!("your own `{}` takes its place", switch.path));
        return finding;
    }
    let paths: Vec<String> = switches.iter().map(|it| format!("`{}`", it.path)).collect();
    finding.with_help(format!("change {}, or remove what lies behind it", paths.join(" and ")))
}

/// For a tag that the chart adds a digest to.
pub fn report_tag(given: &Given) -> Finding {
    given
        .finding(&RULE, "has no effect: the chart's own digest decides which image runs")
        .with_help("give the digest of this tag too, or an empty one")
}

/// For a value that does nothing, and that no switch was found for.
pub fn report_unexplained(given: &Given) -> Finding {
    let mut finding = given.finding(&RULE, "changes nothing in this release");
    finding.lower(Severity::Note, "it may be for another cluster, or another value may replace it");
    finding
}
