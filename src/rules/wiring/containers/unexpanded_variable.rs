//! A shell's syntax for a variable, where no shell runs.

use std::ops::Range;

use kube::{Container, Pod};
use yaml::Node;

use crate::diagnostic::Severity;
use crate::rules::workload::steps::{SHELLS, arguments};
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
        let node = container.node;
        // Without a `command`, the image's entrypoint may be a script that evaluates its arguments.
        if !node.get("command").is_empty() {
            let help = "write `$(NAME)`, which the kubelet expands";
            check_words(&container, arguments(&container).collect(), help, cx);
        }
        let probes = ["startupProbe", "readinessProbe", "livenessProbe"].map(|it| node.get(it));
        for handler in probes.into_iter().chain(node.get("lifecycle").entries().map(|(_, it)| it)) {
            let words = handler.at("exec.command").items().collect();
            check_words(&container, words, "run the command with `sh -c`", cx);
        }
    }
}

fn check_words<'a>(
    container: &Container<'a>,
    words: Vec<Node<'a>>,
    help: &str,
    cx: &mut Context<'a>,
) {
    let may_expand = |word: &Node| {
        let program = word.text().rsplit('/').next().unwrap_or_default();
        word.is_unknown()
            || SHELLS.contains(&program)
            || program.ends_with(".sh")
            || program == "-c"
    };
    if !words.iter().any(|word| word.text().contains('$')) || words.iter().any(may_expand) {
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
