//! Words after a shell's script, which only become its `$0`, `$1` and so on.

use kube::Pod;
use yaml::Node;

use crate::diagnostic::Severity;
use crate::rules::workload::steps::{SHELLS, arguments, handler_commands, has_letter};
use crate::rules::{Check, Context, Family, Rule};

pub static RULE: Rule = Rule {
    name: "ignored-arguments",
    family: Family::Wiring,
    severity: Severity::Warning,
    summary: "Arguments follow the script of `sh -c`, which never uses them",
    page: include_str!("../../../../rules/ignored-arguments.md"),
    check: Check::Pod(check),
};

fn check<'a>(pod: &Pod<'a>, cx: &mut Context<'a>) {
    for container in pod.containers() {
        check_words(&arguments(&container).collect::<Vec<_>>(), cx);
        for command in handler_commands(&container) {
            check_words(&command.items().collect::<Vec<_>>(), cx);
        }
    }
}

fn check_words<'a>(words: &[Node<'a>], cx: &mut Context<'a>) {
    let [shell, option, script, rest @ ..] = words else { return };
    let (program, code) = (shell.text().rsplit('/').next().unwrap_or_default(), script.text());
    if !SHELLS.contains(&program)
        || !has_letter(option.text(), 'c')
        || has_letter(option.text(), 'o')
        || code.starts_with(['-', '+'])
        || script.is_unknown()
        || may_use_arguments(code)
    {
        return;
    }
    // One word after a script may well be its name, which is `$0`.
    let is_program = !code.trim().contains(char::is_whitespace);
    let is_lost = |word: &&Node| {
        !matches!(word.text(), "" | "-" | "--") && (is_program || word.text().starts_with('-'))
    };
    let Some(&lost) = rest.iter().find(is_lost) else { return };
    let message = format!("`{program} -c` runs only this, so the words after it have no effect");
    cx.report(&RULE, *script, message)
        .label(lost, "the script does not use this")
        .help("make them one script, or pass them on with `\"$@\"`");
}

fn may_use_arguments(script: &str) -> bool {
    let names_one = |after: &str| {
        let name = after.trim_start_matches(['{', '!']);
        name.starts_with(|it: char| it.is_ascii_digit() || "@*#".contains(it))
    };
    // A sourced file and `getopts` read them without a `$` here.
    script.split('$').skip(1).any(names_one)
        || script.split_whitespace().any(|word| matches!(word, "." | "source" | "getopts"))
}
