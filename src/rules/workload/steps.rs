//! The commands that a container runs: its own, and those of the scripts that it starts.

use std::ops::Range;

use kube::{Container, Datum, Environment, Filesystem, Found};
use memchr::memmem;
use yaml::Node;

use super::recent::Recent;
use crate::rules::Mark;
use crate::shell::{self, Command, Failure, Word};

pub const SHELLS: &[&str] = &["sh", "bash", "ash", "dash", "ksh", "zsh"];

/// How many scripts are read for one container, since scripts can start each other.
const MOST_SCRIPTS: usize = 32;

thread_local!(static COMMANDS: Recent<Command> = Recent::default());

/// What the ranges of a command's words refer to.
#[derive(Clone)]
enum WrittenIn<'a> {
    /// They are places in a list such as `args`.
    Items(Vec<Node<'a>>),
    /// They are parts of this text.
    Text(Node<'a>),
    /// Nothing: the script is encoded, or quoted within another.
    Opaque(Mark<'a>),
}

pub struct Step<'a> {
    pub command: Command,
    origin: WrittenIn<'a>,
}

impl<'a> Step<'a> {
    pub fn mark(&self, word: &Word) -> Mark<'a> {
        self.mark_range(word.range.clone())
    }

    /// The command from one of its words to its end, or that word alone in a list.
    pub fn mark_from(&self, word: &Word) -> Mark<'a> {
        let last = self.command.words.last().unwrap_or(word);
        self.mark_range(word.range.start..last.range.end)
    }

    fn mark_range(&self, range: Range<usize>) -> Mark<'a> {
        match &self.origin {
            WrittenIn::Items(items) => items[range.start].into(),
            WrittenIn::Text(node) => (*node, range).into(),
            WrittenIn::Opaque(mark) => mark.clone(),
        }
    }

    /// Whether it is written in the script that a node holds.
    pub fn is_in(&self, script: Node<'a>) -> bool {
        match &self.origin {
            WrittenIn::Items(_) => false,
            WrittenIn::Text(node) | WrittenIn::Opaque(Mark { node, .. }) => *node == script,
        }
    }
}

pub fn arguments<'a>(container: &Container<'a>) -> impl Iterator<Item = Node<'a>> + use<'a> {
    container.node.get("command").items().chain(container.node.get("args").items())
}

/// The `command` of each of its probes and lifecycle hooks.
pub fn handler_commands<'a>(container: &Container<'a>) -> impl Iterator<Item = Node<'a>> + use<'a> {
    let node = container.node;
    let probes = ["startupProbe", "readinessProbe", "livenessProbe"].map(|it| node.get(it));
    let hooks = node.get("lifecycle").entries().map(|(_, hook)| hook);
    probes.into_iter().chain(hooks).map(|handler| handler.at("exec.command"))
}

/// Whether a word of a command may start a shell, which reads the words after it.
pub fn may_start_shell(word: &Node) -> bool {
    let program = word.text().rsplit('/').next().unwrap_or_default();
    word.is_unknown() || SHELLS.contains(&program) || program.ends_with(".sh") || program == "-c"
}

fn start_hook<'a>(container: &Container<'a>) -> impl Iterator<Item = Node<'a>> + use<'a> {
    container.node.at("lifecycle.postStart.exec.command").items()
}

/// Whether a mounted file is meant for a shell.
pub fn is_script(datum: &Datum) -> bool {
    let first_line = datum.node.text().strip_prefix("#!").and_then(|rest| rest.lines().next());
    let names_shell = |line: &str| line.split(['/', ' ']).any(|word| SHELLS.contains(&word));
    datum.key.ends_with(".sh") || first_line.is_some_and(names_shell)
}

/// A cheap test of whether [`steps`] could hold one of these texts.
pub fn may_run(files: Filesystem, texts: &[&str]) -> bool {
    let holds = |script: &str| {
        texts.iter().any(|text| match script.len() {
            ..256 => script.contains(text),
            _ => memmem::find(script.as_bytes(), text.as_bytes()).is_some(),
        })
    };
    let words = || arguments(&files.container).chain(start_hook(&files.container));
    let may_start_file =
        || words().any(|word| word.text().contains('/') || word.text().contains("sh"));
    words().any(|word| holds(word.text()))
        || may_start_file()
            && files.files().filter_map(|(_, file)| file.datum).any(|datum| {
                (is_script(&datum) || !datum.key.contains('.') && !datum.is_encoded)
                    && datum.text().is_some_and(|text| holds(&text))
            })
}

/// What a container runs as it starts, in order.
pub fn steps<'a>(files: Filesystem<'_, 'a>) -> Vec<Step<'a>> {
    let environment = files.release.environment(files.pod, &files.container);
    let mut reader = StepCollector { files, environment, scripts: 0, steps: Vec::new() };
    reader.add_list(arguments(&files.container).collect());
    reader.add_list(start_hook(&files.container).collect());
    reader.steps
}

struct StepCollector<'r, 'a> {
    files: Filesystem<'r, 'a>,
    environment: Environment<'a>,
    scripts: usize,
    steps: Vec<Step<'a>>,
}

impl<'a> StepCollector<'_, 'a> {
    fn add_list(&mut self, items: Vec<Node<'a>>) {
        let word = |(index, item): (usize, &Node)| Word {
            text: self.environment.expand(item.text()).into_owned(),
            range: index..index + 1,
        };
        let command = Command {
            words: items.iter().enumerate().map(word).collect(),
            directory: self.files.container.node.get("workingDir").text().to_owned(),
            ..Command::default()
        };
        if !items.is_empty() {
            self.add(Step { command, origin: WrittenIn::Items(items) });
        }
    }

    fn add(&mut self, step: Step<'a>) {
        let started = (self.scripts < MOST_SCRIPTS).then(|| self.started_by(&step)).flatten();
        let Some((commands, origin)) = started else { return self.steps.push(step) };
        self.scripts += 1;
        for mut command in commands {
            command.failure = command.failure.min(step.command.failure);
            command.is_conditional |= step.command.is_conditional;
            if command.directory.is_empty() {
                command.directory.clone_from(&step.command.directory);
            }
            self.add(Step { command, origin: origin.clone() });
        }
    }

    /// The commands of the script that a step starts, if it starts one that can be read.
    fn started_by(&self, step: &Step<'a>) -> Option<(Vec<Command>, WrittenIn<'a>)> {
        let command = &step.command;
        let read = |script: &str, exits_on_error| {
            let inherited = |name: &str| Some(self.environment.get(name)?.value.to_string());
            let search = || shell::commands(script, exits_on_error, &inherited);
            COMMANDS.with(|known| known.recall(script, (exits_on_error, &self.environment), search))
        };
        let is_shell = SHELLS.contains(&command.program()) || command.program() == "-c";
        let is_option = |word: &&Word| word.text.starts_with(['-', '+']) || is_option_name(word);
        let words = command.unwrapped();
        let words = &words[usize::from(is_shell && command.program() != "-c")..];
        let (options, operands) = words.split_at(words.iter().take_while(is_option).count());
        let has = |letter| options.iter().any(|word| has_letter(&word.text, letter));
        let exits_on_error = has('e') || options.iter().any(|word| word.text == "errexit");
        let script = operands.get(usize::from(matches!(command.program(), "." | "source")))?;
        if is_shell && has('c') {
            return Some(match step.mark(script) {
                Mark { node, .. } if matches!(step.origin, WrittenIn::Items(_)) => {
                    (read(node.text(), exits_on_error), WrittenIn::Text(node))
                }
                mark => (read(&script.text, exits_on_error), WrittenIn::Opaque(mark)),
            });
        }
        // Flags that come first are for the image's entrypoint, and so is the file after them.
        if !is_shell && !options.is_empty() {
            return None;
        }
        let path = Some(command.path(script)).filter(|path| path.starts_with('/'))?;
        let Found::File(file) = self.files.find(&path) else { return None };
        let datum = file.datum.filter(|datum| is_shell || is_script(datum))?;
        let text = datum.text()?;
        let header = text.lines().next().filter(|line| line.starts_with("#!") && !is_shell);
        let header_exits = header.is_some_and(|line| line.split(' ').any(|it| has_letter(it, 'e')));
        let origin = match datum.is_encoded {
            true => WrittenIn::Opaque(datum.node.key().into()),
            false => WrittenIn::Text(datum.node),
        };
        Some((read(&text, exits_on_error || header_exits), origin))
    }
}

/// What follows a shell's `-o`.
fn is_option_name(word: &Word) -> bool {
    matches!(word.text.as_str(), "errexit" | "pipefail" | "nounset" | "xtrace")
}

pub fn has_letter(option: &str, letter: char) -> bool {
    option.strip_prefix('-').is_some_and(|rest| !rest.starts_with('-') && rest.contains(letter))
}

/// Whether a script asks who runs it, and so may leave out what needs root.
pub fn asks_for_user(steps: &[Step]) -> bool {
    steps.iter().any(|Step { command, origin }| {
        let names_user = |word: &Word| match origin {
            WrittenIn::Text(node) => {
                let written = &node.text()[word.range.clone()];
                ["UID", "id -u", "whoami"].iter().any(|sign| written.contains(sign))
            }
            _ => false,
        };
        command.program().split(['_', '-']).any(|word| word == "root")
            && command.failure == Failure::Handled
            || command.is_test() && command.words.iter().any(names_user)
    })
}

/// The paths that a command may create or write to.
pub fn written_paths(command: &Command) -> impl Iterator<Item = &Word> {
    let operands = command.operands().count();
    let skipped = match command.program() {
        "cp" | "mv" | "ln" | "install" | "rsync" => operands.saturating_sub(1),
        "mkdir" | "touch" | "tee" => 0,
        _ => operands,
    };
    command.operands().skip(skipped).chain(&command.outputs)
}
