//! CEL, as the rules of CRDs and a team's own rules share it.

use std::sync::LazyLock;

use expression::{Language, Outcome, Stop};
use kube::formats::{
    Checked, Format, dns_label, dns_label_from_letter, label_value, prefix_of, qualified_name,
    subdomain,
};

use super::custom::string_formats::allows;
use crate::rules::Context;

/// It is built when the first expression is compiled.
pub static LANGUAGE: LazyLock<Language> = LazyLock::new(|| Language::new(FORMATS));

const FORMATS: &[(&str, Format)] = &[
    ("byte", |text| of_schema("byte", text)),
    ("date", |text| of_schema("date", text)),
    ("datetime", |text| of_schema("datetime", text)),
    ("dns1035Label", dns_label_from_letter),
    ("dns1035LabelPrefix", |text| prefix_of(dns_label_from_letter, text)),
    ("dns1123Label", dns_label),
    ("dns1123LabelPrefix", |text| prefix_of(dns_label, text)),
    ("dns1123Subdomain", subdomain),
    ("dns1123SubdomainPrefix", |text| prefix_of(subdomain, text)),
    ("labelValue", label_value),
    ("qualifiedName", qualified_name),
    ("uri", |text| of_schema("uri", text)),
    ("uuid", |text| of_schema("uuid", text)),
];

/// How many of the values that an expression read last are traced to their origins.
const MAX_TRACED: usize = 32;

fn of_schema(format: &str, text: &str) -> Checked {
    allows(format, text)
        .then_some(())
        .ok_or_else(|| format!("it lacks the format `{format}`").into())
}

/// What an expression gave. A refusal that rests on a random value, or on `lookup`, is none.
pub fn result<'a>(outcome: &Outcome<'a>, cx: &Context<'a>) -> Result<bool, Stop> {
    let is_refusal = matches!(outcome.result, Ok(false) | Err(Stop::Failed(_)));
    let mut traced = outcome.scalars.iter().rev().take(MAX_TRACED);
    match is_refusal && traced.any(|node| cx.sources(*node).uncertain) {
        true => Err(Stop::Unknown("a value that is random, or comes from `lookup`")),
        false => outcome.result.clone(),
    }
}

/// An expression on one line.
pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
