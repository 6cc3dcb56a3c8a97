use super::Given;
use crate::diagnostic::{Finding, Severity};
use crate::rules::{Check, Family, Rule};

pub static RULE: Rule = Rule {
    name: "misread-value",
    family: Family::Values,
    severity: Severity::Warning,
    summary: "A given value has a type that the templates take for something else",
    page: include_str!("../../../rules/misread-value.md"),
    check: Check::Fault,
};

/// What the chart makes of a value, as `consumer` found by experiment.
pub enum Misreading<'m> {
    /// A text where a boolean would take another branch.
    QuotedBoolean {
        text: &'m str,
        meant: bool,
    },
    /// A version such as `1.20`.
    LostZero {
        text: &'m str,
        number: f64,
    },
    PrintedMap,
    PrintedList,
    Exponent,
    /// An action in a value that the chart does not give to `tpl`.
    Unexpanded,
    /// A repository that starts with `host`.
    SecondRegistry {
        host: &'m str,
        registry: &'m str,
    },
}

pub fn report(given: &Given, misreading: Misreading) -> Finding {
    let printed = |what, form| format!("is {what}, which the chart prints as {form}");
    let (fault, help) = match misreading {
        Misreading::QuotedBoolean { text, meant } => (
            format!("is the text \"{text}\", which the chart does not take for {meant}"),
            format!("write `{meant}`, without quotes"),
        ),
        Misreading::LostZero { text, number } => (
            format!("is a number, so the chart prints `{text}` as `{number}`"),
            format!("write `\"{text}\"`"),
        ),
        Misreading::PrintedMap => {
            (printed("a map", "`map[...]`"), "give a single value there".into())
        }
        Misreading::PrintedList => {
            (printed("a list", "`[...]`, with no commas"), "give a single value there".into())
        }
        Misreading::Exponent => {
            (printed("a large number", "a power of ten, as in `1e+06`"), "put it in quotes".into())
        }
        Misreading::Unexpanded => (
            "holds a template, which the chart prints as it is".into(),
            "the chart does not give this value to `tpl`: write the text out".into(),
        ),
        Misreading::SecondRegistry { host, registry } => (
            format!("names a registry, but the chart puts `{registry}/` before it"),
            format!("give `{host}` as the chart's value for the registry, and leave it out here"),
        ),
    };
    given.finding(&RULE, &fault).with_help(help)
}
