//! A shell's or YAML's quotes, where neither reads them.

use kube::{Container, Pod};
use yaml::Node;

use crate::diagnostic::Severity;
use crate::rules::workload::steps::{arguments, may_start_shell};
use crate::rules::{Check, Claim, Context, Family, Rule};

pub static RULE: Rule = Rule {
    name: "literal-quotes",
    family: Family::Wiring,
    severity: Severity::Warning,
    summary: "Quotes stand inside an argument or a variable, and no shell removes them",
    page: include_str!("../../../../rules/literal-quotes.md"),
    check: Check::Pod(check),
};

fn check<'a>(pod: &Pod<'a>, cx: &mut Context<'a>) {
    for container in pod.containers() {
        let has_shell = || arguments(&container).any(|word| may_start_shell(&word));
        for word in arguments(&container) {
            if let Some(at) = in_flag(word.text()).filter(|_| !has_shell()) {
                report(&container, word, at, cx);
            }
        }
        for value in container.node.get("env").items().map(|entry| entry.get("value")) {
            if let Some(at) = in_name(value.text()) {
                report(&container, value, at, cx);
            }
        }
    }
}

/// Where the quotes open in `--host="db"`. Go's flag parsers read a list with commas as CSV, and
/// so take its quotes off.
fn in_flag(word: &str) -> Option<usize> {
    let (flag, value) = word.strip_prefix('-')?.split_once('=')?;
    let quote = value.chars().next().filter(|it| matches!(it, '"' | '\''))?;
    let inner = value[1..].strip_suffix(quote)?;
    (flag.chars().all(is_of_name) && !inner.contains([quote, ','])).then_some(flag.len() + 2)
}

/// Where they open in `https://"db"`, which is a name or an address and no code.
fn in_name(text: &str) -> Option<usize> {
    let (before, rest) = text.split_once('"')?;
    let (inner, after) = rest.split_once('"')?;
    let is_name = |part: &str| part.chars().all(|it| is_of_name(it) || "/:@".contains(it));
    let is_joined = !(before.ends_with(':') || before.is_empty() && after.is_empty());
    (is_joined && [before, inner, after].into_iter().all(is_name)).then_some(before.len())
}

fn is_of_name(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || "-_.".contains(letter)
}

fn report<'a>(container: &Container, text: Node<'a>, at: usize, cx: &mut Context<'a>) {
    // Who escapes a quote means it.
    if text.document().source()[text.range()].contains("=\\\"") {
        return;
    }
    let message = format!("container `{}` gets these quotes as part of the value", container.name);
    let quote = (text, at..at + 1);
    let is_in_value = !cx.sources(quote.clone()).settings.is_empty();
    cx.report(&RULE, quote, message)
        .claim(if is_in_value { Claim::Value } else { Claim::Code })
        .help("quote the whole text, and not a part of it");
}
