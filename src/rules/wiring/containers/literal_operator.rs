//! A shell's operator, in a command that no shell runs.

use kube::Pod;
use yaml::Node;

use crate::diagnostic::Severity;
use crate::rules::workload::steps::{arguments, handler_commands, may_start_shell};
use crate::rules::{Check, Context, Family, Rule};

pub static RULE: Rule = Rule {
    name: "literal-operator",
    family: Family::Wiring,
    severity: Severity::Warning,
    summary: "`&&`, `|` or `>` is a word of a command that no shell runs",
    page: include_str!("../../../../rules/literal-operator.md"),
    check: Check::Pod(check),
};

/// Not `;`, which `find` takes.
const OPERATORS: [&str; 6] = ["&&", "||", "|", ">", ">>", "2>&1"];

fn check<'a>(pod: &Pod<'a>, cx: &mut Context<'a>) {
    for container in pod.containers() {
        // Without a `command`, the image's entrypoint may be a script that evaluates its arguments.
        if !container.node.get("command").is_empty() {
            check_words(arguments(&container).collect(), cx);
        }
        for command in handler_commands(&container) {
            check_words(command.items().collect(), cx);
        }
    }
}

fn check_words<'a>(words: Vec<Node<'a>>, cx: &mut Context<'a>) {
    let Some(&operator) = words.iter().find(|word| OPERATORS.contains(&word.text())) else {
        return;
    };
    if !words.iter().any(may_start_shell) {
        let (sign, program) = (operator.text(), words[0].text());
        let message =
            format!("no shell runs this command, so `{program}` gets `{sign}` as an argument");
        cx.report(&RULE, operator, message).help("make it one script, and run that with `sh -c`");
    }
}
