use super::Given;
use crate::diagnostic::{Finding, Severity};
use crate::rules::{Check, Family, Rule};

pub static RULE: Rule = Rule {
    name: "unmatched-value",
    family: Family::Values,
    severity: Severity::Warning,
    summary: "A given word is none of those that the templates compare it with",
    page: include_str!("../../../rules/unmatched-value.md"),
    check: Check::Fault,
};

/// Shorter words are often a keystroke away from other real ones, as `http` is from `https`.
const MIN_LETTERS: usize = 6;
/// How many words the help lists.
const MAX_WORDS: usize = 8;

/// Whether `word` is a slip for `other`. One that is also printed or handed on `goes_further`.
pub fn is_near(word: &str, other: &str, goes_further: bool) -> bool {
    let [word, other] = [word, other].map(str::to_lowercase);
    let letters = |it: &str| it.replace(|it: char| it.is_ascii_digit(), "");
    let distance = strsim::osa_distance(&word, &other);
    // Opposites differ at the start, as `internal` and `external` do.
    letters(&word) != letters(&other)
        && word.chars().next() == other.chars().next()
        && match goes_further {
            true => word.len().max(other.len()) >= MIN_LETTERS && distance == 1,
            false => word.len() > 3 && distance <= 2 && distance * 3 <= other.len(),
        }
}

pub fn report(given: &Given, word: &str, known: &[&str], near: Option<&str>) -> Finding {
    let help = match near {
        Some(near) => format!("did you mean `{near}`?"),
        None => format!("the chart knows `{}`", known[..known.len().min(MAX_WORDS)].join("`, `")),
    };
    given
        .finding(&RULE, &format!("is `{word}`, which matches none of the chart's words"))
        .with_help(help)
}
