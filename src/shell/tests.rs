use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use source::UNKNOWN;

use super::Failure::{Fatal, Handled, Ignored};
use super::*;

fn read(script: &str) -> Vec<Command> {
    commands(script, false, &|name| (name == "HOME").then(|| "/home/app".to_owned()))
}

/// Each command's words, joined by commas.
fn lines(script: &str) -> Vec<String> {
    let texts = |command: Command| command.words.into_iter().map(|word| word.text);
    let line = |command| texts(command).collect::<Vec<_>>().join(",").replace(UNKNOWN, "?");
    read(script).into_iter().map(line).collect()
}

fn find(script: &str, program: &str) -> Command {
    read(script).into_iter().find(|command| command.program() == program).expect(script)
}

#[test]
fn quotes_and_escapes_are_removed() {
    assert_eq!(lines(r#"a 'b; $c' "d \"e\" \n" f\ g#h # i"#), [r#"a,b; $c,d "e" \n,f g#h"#]);
    assert_eq!(lines("a \\\n  b\r\nc $'d\\'; e'"), ["a,b", "c,?"]);
}

#[test]
fn variables_are_expanded() {
    assert_eq!(lines("D=$HOME/d; a \"${D}\" $E ${E:-/e} ${D%/*}"), ["a,/home/app/d,?,/e,?"]);
    assert_eq!(lines("a $(HOME) $((1 + (2)))"), ["a,/home/app,?"]);
    assert_eq!(lines("D=/a; if b; then D=/c; d $D; fi; e $D"), ["b", "d,/c", "e,?"]);
}

#[test]
fn substitutions_run_first() {
    assert_eq!(lines("a \"$(b \"c)\" | d)\":`e f` <(g)"), ["b,c)", "d", "e,f", "g", "a,?:?,?"]);
}

#[test]
fn loops_run_for_each_item() {
    let script = "all=(/a)\nall+=(\"/b\")\nfor it in \"${all[@]}\"; do c \"$it\"; done";
    assert_eq!(lines(script), ["c,/a", "c,/b"]);
    assert_eq!(lines("for ((i = 0; i < 2; i++)); do a; done; b"), ["a", "b"]);
}

#[test]
fn a_function_runs_only_when_called() {
    assert_eq!(lines("f() { a $1; }\nfunction g {\n b\n}\nf /x"), ["a,/x"]);
}

#[test]
fn here_documents_are_not_commands() {
    assert_eq!(lines("a <<-'END' | b\n\tc 'd\n\tEND\ne <<< f"), ["a", "b", "e"]);
}

#[test]
fn a_branch_that_cannot_run_is_left_out() {
    let run = |script| {
        let commands = read(script).into_iter().filter(|command| command.program().len() == 1);
        commands.map(|command| command.program().replace('[', "")).collect::<String>()
    };
    assert_eq!(run(r#"if [ "false" = "true" ]; then a; elif true; then b; else c; fi"#), "b");
    assert_eq!(run("if [[ -z $HOME ]] || [ 1 -gt 2 ]; then a; else b; fi"), "b");
    assert_eq!(run("[ -n '' ] && a; [ x = x ] || b; false && c || d"), "d");
    assert_eq!(run("case on in off|no) a;; on) b;; *) c;; esac"), "b");
    assert_eq!(run("if [ $OTHER = x ]; then a; else b; fi; case $OTHER in x) c;; esac"), "abc");
    assert_eq!(run("if ! true; then a; fi; V=1; read V; if [ $V = 2 ]; then b; fi"), "ab");
}

#[test]
fn branches_are_conditional() {
    for script in [
        "if b; then c; elif d; then a; fi",
        "case $x in (b|c) d ;; *) a ;; esac",
        "[[ -f b && ( c < d ) ]] && a",
        "while b; do a; done",
        "b || a",
    ] {
        assert!(find(script, "a").is_conditional, "{script}");
    }
    assert!(!find("if b; then c; fi; d && a", "a").is_conditional);
}

#[test]
fn failure_follows_the_shell() {
    for (script, failure) in [
        ("b; a", Fatal),
        ("a; b", Ignored),
        ("a && b", Fatal),
        ("set -eu; a; b", Fatal),
        ("set -o errexit; set +e; a; b", Ignored),
        ("set -e; a && b; c", Ignored),
        ("set -e; a | b", Ignored),
        ("set -eo pipefail; a | b; c", Fatal),
        ("set -e; a || true", Handled),
        ("(b; a) 2>/dev/null || :", Handled),
        ("a || { b; exit 1; }; c", Fatal),
        ("if ! a; then b; fi", Handled),
        ("if b; then a; else c; fi", Fatal),
    ] {
        assert_eq!(find(script, "a").failure, failure, "{script}");
    }
}

#[test]
fn wrappers_redirections_and_folders_are_seen() {
    let script = "cd /srv && X=1 exec env Y=2 /bin/a -v b <in 2>&1 >>'out'";
    let command = find(script, "a");
    assert_eq!(command.operands().map(|word| command.path(word)).collect::<Vec<_>>(), ["/srv/b"]);
    assert_eq!(command.inputs[0].text, "in");
    assert_eq!(&script[command.outputs[0].range.clone()], "'out'");
}

#[test]
fn depth_and_growth_are_bounded() {
    for opener in ["( ", "$(a ", "${a:-", "\"$(", "if ", "{ ", "f() ", "<( ", "a=("] {
        assert_eq!(lines(&format!("z; {}", opener.repeat(50_000)))[0], "z");
    }
    assert_eq!(lines("f() { f; f; }; z; f"), ["z"]);
    assert!(lines(&format!("a=b; {} z $a", "a=$a$a;".repeat(99)))[0].len() < 10_000);
}

const PIECES: &[&str] = &[
    " ",
    "\n",
    ";",
    ";;",
    "&",
    "&&",
    "|",
    "||",
    "(",
    ")",
    "{ ",
    "}",
    "$",
    "${",
    "$(",
    "`",
    "'",
    "\"",
    "\\",
    "<",
    "<<",
    ">",
    "#",
    "=",
    "+=",
    "a",
    "é",
    "2",
    "if ",
    "then ",
    "fi",
    "for ",
    " in ",
    "do ",
    "done",
    "case ",
    "esac",
    "[[ ",
    " ]]",
    "function ",
    "! ",
    ":-",
    "env ",
    "cd ",
    "set ",
];

proptest! {
    #![proptest_config(Config {
        cases: 5000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn any_text_gives_ranges_within_it(
        pieces in prop::collection::vec(prop::sample::select(PIECES), 0..40),
    ) {
        let script = pieces.concat();
        for command in read(&script) {
            for word in command.words.iter().chain(&command.inputs).chain(&command.outputs) {
                prop_assert!(script.get(word.range.clone()).is_some_and(|text| !text.is_empty()));
            }
        }
    }

    #[test]
    fn quoted_words_come_back(words in prop::collection::vec("[ -~\né]{0,8}", 0..5)) {
        let quoted = words.iter().map(|word| format!(" '{}'", word.replace('\'', r"'\''")));
        let command = find(&format!("a{}", quoted.collect::<String>()), "a");
        prop_assert!(command.arguments().iter().map(|word| &word.text).eq(&words));
    }
}
