//! Reads POSIX shell and bash far enough to say which commands a script runs, with which
//! words, and what becomes of their failure. Text that no shell would accept is read past.

mod outcome;
mod parser;
mod syntax;
#[cfg(test)]
mod tests;
mod trace;
mod words;

use std::ops::Range;

/// A simple command, as it would be run.
#[derive(Clone, Debug, Default)]
pub struct Command {
    /// The program and its arguments. Empty for a bare redirection.
    pub words: Vec<Word>,
    /// The files of `<`.
    pub inputs: Vec<Word>,
    /// The files of `>` and `>>`.
    pub outputs: Vec<Word>,
    /// The folder that `cd` went to, or `""`.
    pub directory: String,
    pub failure: Failure,
    /// It stands in a branch, after `||`, or after a test and `&&`.
    pub is_conditional: bool,
    /// Its input is the output of the command before it.
    pub is_piped: bool,
}

#[derive(Clone, Debug)]
pub struct Word {
    /// Unquoted and expanded, with [`source::UNKNOWN`] for what only a run would tell.
    pub text: String,
    /// Where it is written.
    pub range: Range<usize>,
}

/// What happens when a command fails.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Failure {
    /// The script expects it: the command is a condition, or `||` follows.
    Handled,
    /// The script goes on as if nothing had happened.
    Ignored,
    /// The script fails.
    #[default]
    Fatal,
}

/// The value of a variable that a script inherits.
pub type Inherited<'e> = &'e dyn Fn(&str) -> Option<String>;

/// The commands of a script, in order. `exits_on_error` is the shell's `-e`.
pub fn commands(script: &str, exits_on_error: bool, inherited: Inherited) -> Vec<Command> {
    trace::run(&parser::parse(script), exits_on_error, inherited)
}

/// Programs that run their arguments as the same user.
const WRAPPERS: &[&str] =
    &["exec", "env", "nohup", "nice", "time", "timeout", "tini", "dumb-init", "busybox"];

impl Command {
    /// Its words, from the program that does the work.
    pub fn unwrapped(&self) -> &[Word] {
        let mut words = &self.words[..];
        while words.first().is_some_and(|word| WRAPPERS.contains(&word.file_name())) {
            let is_for_wrapper = |word: &&Word| {
                word.text.starts_with(|first: char| first == '-' || first.is_ascii_digit())
                    || word.text.contains('=')
            };
            words = &words[1 + words[1..].iter().take_while(is_for_wrapper).count()..];
        }
        words
    }

    /// The name of the program, without its folder.
    pub fn program(&self) -> &str {
        self.unwrapped().first().map_or("", Word::file_name)
    }

    pub fn is_test(&self) -> bool {
        matches!(self.program(), "test" | "[" | "[[")
    }

    pub fn arguments(&self) -> &[Word] {
        self.unwrapped().get(1..).unwrap_or_default()
    }

    /// The arguments that are not options.
    pub fn operands(&self) -> impl DoubleEndedIterator<Item = &Word> {
        self.arguments().iter().filter(|word| !word.text.starts_with('-'))
    }

    /// A word as a path. It stays relative when the folder is not known.
    pub fn path(&self, word: &Word) -> String {
        if word.text.starts_with('/') || word.is_unknown_from_start() || self.directory.is_empty() {
            return word.text.clone();
        }
        format!("{}/{}", self.directory, word.text)
    }
}

impl Word {
    pub fn file_name(&self) -> &str {
        self.text.rsplit('/').next().unwrap_or_default()
    }

    fn is_unknown_from_start(&self) -> bool {
        self.text.starts_with(source::UNKNOWN)
    }
}
