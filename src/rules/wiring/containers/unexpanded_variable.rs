//! A shell's syntax for a variable, where no shell runs.

use std::ops::Range;

use kube::{Container, Pod};
use yaml::Node;

use crate::diagnostic::Severity;
use crate::rules::workload::steps::{arguments, handler_commands, may_start_shell};
use crate::rules::{Check, Claim, Context, Family, Rule};

pub static RULE: Rule = Rule {
    name: "unexpanded-variable",
    family: Family::Wiring,
    severity: Severity::Warning,
    summary: "`${VAR}` stands in a command that no shell runs, so it stays as text",
    page: include_str!("../../../../rules/unexpanded-variable.md"),
    check: Check::Pod(check),
};

fn check<'a>(pod: &Pod<'a>, cx: &mut Context<'a>) {
    for container in pod.containers() {
        // Without a `command`, the image's entrypoint may be a script that evaluates its arguments.
        if !container.node.get("command").is_empty() {
            let help = "write `$(NAME)`, which the kubelet expands";
            check_words(&container, arguments(&container).collect(), help, cx);
        }
        for command in handler_commands(&container) {
            check_words(&container, command.items().collect(), "run the command with `sh -c`", cx);
        }
    }
}

fn check_words<'a>(
    container: &Container<'a>,
    words: Vec<Node<'a>>,
    help: &str,
    cx: &mut Context<'a>,
) {
    if !words.iter().any(|word| word.text().contains('$')) || words.iter().any(may_start_shell) {
        return;
    }
    let entries = container.node.get("env").items().map(|entry| entry.get("name"));
    // Several lines are a script or a configuration, which has its own variables.
    for &word in words.iter().filter(|word| !word.text().trim_end().contains('\n')) {
        let mut uses =
            entries.clone().filter_map(|name| Some((name, find(word.text(), name.text())?)));
        let Some((name, range)) = uses.next() else { continue };
        let written = &word.text()[range.clone()];
        let message = format!(
            "no shell runs this command of container `{}`, so `{written}` stays as text",
            container.name
        );
        cx.report(&RULE, (word, range), message)
            .claim(Claim::Clash { are_rivals: false })
            .label(words[0], "this is the program")
            .label(name, "the variable is defined here")
            .help(help.replace("NAME", name.text()));
    }
}

/// Where `$NAME` or `${NAME}` stands in a text.
fn find(text: &str, name: &str) -> Option<Range<usize>> {
    let is_in_name = |it: char| it.is_ascii_alphanumeric() || it == '_';
    text.match_indices('$').filter(|_| !name.is_empty()).find_map(|(at, _)| {
        let rest = match text[at + 1..].strip_prefix('{') {
            Some(braced) => braced.strip_prefix(name)?.strip_prefix('}')?,
            None => {
                text[at + 1..].strip_prefix(name).filter(|rest| !rest.starts_with(is_in_name))?
            }
        };
        (!text[..at].ends_with(['$', '\\'])).then_some(at..text.len() - rest.len())
    })
}
