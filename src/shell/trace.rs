//! Walks a script as a shell would, but through every branch that may run.

use rustc_hash::FxHashMap;
use source::UNKNOWN;

use super::syntax::{Assignment, Joint, Part, Simple, Statement, Token};
use super::{Command, Failure, Inherited, Word, outcome};

/// Loops, recursion and values that double themselves end at these.
const MOST_STEPS: usize = 100_000;
const DEEPEST: usize = 400;
const MOST_ITEMS: usize = 16;
const LONGEST_EXPANSION: usize = 4096;

/// Where a statement stands.
#[derive(Clone, Copy, Default)]
struct Place {
    is_handled: bool,
    /// `set -e` does not apply here.
    is_exempt: bool,
    /// Its status becomes the script's.
    is_last: bool,
    is_conditional: bool,
    is_piped: bool,
}

struct Tracer<'t, 's> {
    inherited: Inherited<'t>,
    /// A plain variable is an array of one.
    variables: FxHashMap<&'s str, Vec<String>>,
    /// The names that were assigned since the open branches began.
    assigned: Vec<&'s str>,
    functions: FxHashMap<&'s str, &'t Statement<'s>>,
    exits_on_error: bool,
    fails_with_pipe: bool,
    steps: usize,
    depth: usize,
    commands: Vec<Command>,
}

pub fn run(script: &Statement, exits_on_error: bool, inherited: Inherited) -> Vec<Command> {
    let mut tracer = Tracer {
        inherited,
        variables: FxHashMap::default(),
        assigned: Vec::new(),
        functions: FxHashMap::default(),
        exits_on_error,
        fails_with_pipe: false,
        steps: 0,
        depth: 0,
        commands: Vec::new(),
    };
    tracer.walk(script, Place { is_last: true, ..Place::default() });
    tracer.commands
}

impl<'t, 's> Tracer<'t, 's> {
    /// Gives whether it succeeds, if that is known.
    fn walk(&mut self, statement: &'t Statement<'s>, place: Place) -> Option<bool> {
        self.steps += 1;
        if self.steps > MOST_STEPS || self.depth > DEEPEST {
            return None;
        }
        self.depth += 1;
        let mut outcome = None;
        match statement {
            Statement::Simple(simple) => outcome = self.simple(simple, place),
            Statement::Sequence(statements) => {
                for (index, statement) in statements.iter().enumerate() {
                    let is_last = place.is_last && index + 1 == statements.len();
                    outcome = self.walk(statement, Place { is_last, ..place });
                }
            }
            Statement::Subshell(body) => outcome = self.apart(body, place),
            Statement::Branch(body) => self.branch(body, place),
            Statement::If(clauses) => self.conditional(clauses, place),
            Statement::Case { subject, arms } => self.case(subject.as_ref(), arms, place),
            Statement::Tested(body) => drop(self.walk(body, Place { is_handled: true, ..place })),
            Statement::Pipeline(stages) => outcome = self.pipeline(stages, place),
            Statement::Chain(links) => outcome = self.chain(links, place),
            Statement::For { name, items, body } => self.for_loop(name, items, body, place),
            Statement::Function { name, body } => drop(self.functions.insert(name, body)),
        }
        self.depth -= 1;
        outcome
    }

    fn branch(&mut self, body: &'t Statement<'s>, place: Place) {
        self.apart(body, Place { is_conditional: true, ..place });
    }

    fn conditional(&mut self, clauses: &'t [(Option<Statement<'s>>, Statement<'s>)], place: Place) {
        let tested = Place { is_handled: true, is_last: false, ..place };
        for (condition, body) in clauses {
            let holds = condition.as_ref().and_then(|condition| self.walk(condition, tested));
            if holds != Some(false) {
                self.branch(body, place);
            }
            if holds == Some(true) {
                break;
            }
        }
    }

    fn case(
        &mut self,
        subject: Option<&'t Token<'s>>,
        arms: &'t [(Vec<Token<'s>>, Statement<'s>)],
        place: Place,
    ) {
        let tested = Place { is_handled: true, is_last: false, ..place };
        let subject = subject.map(|token| self.expand(&token.parts, tested)).unwrap_or_default();
        for (patterns, body) in arms {
            let patterns = self.words(patterns, tested);
            let results = || patterns.iter().map(|word| outcome::matches(&subject, &word.text));
            if results().any(|result| result != Some(false)) {
                self.branch(body, place);
            }
            if results().any(|result| result == Some(true)) {
                break;
            }
        }
    }

    /// Walks a statement whose effects may not last.
    fn apart(&mut self, body: &'t Statement<'s>, place: Place) -> Option<bool> {
        let (options, first) = ((self.exits_on_error, self.fails_with_pipe), self.assigned.len());
        let outcome = self.walk(body, place);
        (self.exits_on_error, self.fails_with_pipe) = options;
        for name in self.assigned.drain(first..) {
            self.variables.insert(name, vec![UNKNOWN.to_owned()]);
        }
        outcome
    }

    fn pipeline(&mut self, stages: &'t [Statement<'s>], place: Place) -> Option<bool> {
        let mut outcome = None;
        for (index, stage) in stages.iter().enumerate() {
            let counts = self.fails_with_pipe || index + 1 == stages.len();
            let (is_exempt, is_last) = (place.is_exempt || !counts, place.is_last && counts);
            outcome = self.walk(stage, Place { is_exempt, is_last, is_piped: index > 0, ..place });
        }
        outcome.filter(|_| stages.len() == 1)
    }

    fn chain(&mut self, links: &'t [(Joint, Statement<'s>)], place: Place) -> Option<bool> {
        let last_fallback = links.iter().rposition(|(joint, _)| *joint == Joint::Or);
        let gives_up = last_fallback.is_some_and(|index| gives_up(&links[index].1));
        let (mut is_conditional, mut outcome) = (place.is_conditional, Some(true));
        for (index, (joint, statement)) in links.iter().enumerate() {
            // The outcome at which the shell passes over this link.
            let settled = Some(*joint == Joint::Or);
            if outcome == settled {
                continue;
            }
            is_conditional |= *joint == Joint::Or;
            let has_fallback = last_fallback.is_some_and(|fallback| index < fallback);
            let link = Place {
                is_handled: place.is_handled || (has_fallback && !gives_up),
                is_exempt: place.is_exempt || index + 1 < links.len(),
                is_last: place.is_last || has_fallback,
                is_conditional,
                is_piped: place.is_piped,
            };
            let own = match is_conditional && index > 0 {
                true => self.apart(statement, link),
                false => self.walk(statement, link),
            };
            outcome = own.filter(|_| outcome.is_some() || own == settled);
            is_conditional |= self.commands.last().is_some_and(Command::is_test);
        }
        outcome
    }

    fn for_loop(
        &mut self,
        name: &'s str,
        items: &'t [Token<'s>],
        body: &'t Statement<'s>,
        place: Place,
    ) {
        let mut values = Vec::new();
        for word in self.words(items, place) {
            values.extend(word.text.split_whitespace().map(str::to_owned));
        }
        if values.is_empty() {
            values.push(UNKNOWN.to_owned());
        }
        for value in values.into_iter().take(MOST_ITEMS) {
            self.set(name, vec![value]);
            self.walk(body, place);
        }
    }

    fn simple(&mut self, simple: &'t Simple<'s>, place: Place) -> Option<bool> {
        let is_fatal = place.is_last || (self.exits_on_error && !place.is_exempt);
        let command = Command {
            words: self.words(&simple.words, place),
            inputs: self.words(&simple.inputs, place),
            outputs: self.words(&simple.outputs, place),
            directory: self.variables.get("PWD").map(|path| path.concat()).unwrap_or_default(),
            failure: match (place.is_handled, is_fatal) {
                (true, _) => Failure::Handled,
                (false, true) => Failure::Fatal,
                (false, false) => Failure::Ignored,
            },
            is_conditional: place.is_conditional,
            is_piped: place.is_piped,
        };
        simple.assignments.iter().for_each(|assignment| self.assign(assignment, place));
        if let Some(&body) = self.functions.get(command.program()) {
            let argument = |index| command.arguments().get(index).map(|word: &Word| &word.text);
            for (index, name) in ["1", "2", "3", "4"].into_iter().enumerate() {
                self.set(name, argument(index).into_iter().cloned().collect());
            }
            // Any `return` in it may give the result.
            return self.walk(body, place).and(None);
        }
        match command.program() {
            "set" => self.set_options(command.arguments()),
            "cd" | "pushd" => {
                let folder = command.operands().next().map(|word| command.path(word));
                self.set("PWD", folder.into_iter().collect());
            }
            "read" | "unset" | "getopts" => {
                let is_named = |name: &&str| command.operands().any(|word| word.text == *name);
                let names: Vec<_> = self.variables.keys().copied().filter(is_named).collect();
                names.into_iter().for_each(|name| self.set(name, vec![UNKNOWN.to_owned()]));
            }
            _ => {}
        }
        let outcome = outcome::of(&command);
        if [&command.words, &command.inputs, &command.outputs].iter().any(|it| !it.is_empty()) {
            self.commands.push(command);
        }
        outcome
    }

    fn set_options(&mut self, arguments: &[Word]) {
        let mut is_on = true;
        for argument in arguments.iter().take_while(|argument| argument.text != "--") {
            let letters = argument.text.strip_prefix(['-', '+']);
            if letters.is_some() {
                is_on = argument.text.starts_with('-');
            }
            if argument.text == "errexit" || letters.is_some_and(|letters| letters.contains('e')) {
                self.exits_on_error = is_on;
            } else if argument.text == "pipefail" {
                self.fails_with_pipe = is_on;
            }
        }
    }

    fn assign(&mut self, assignment: &'t Assignment<'s>, place: Place) {
        let mut values =
            if assignment.appends { self.get(assignment.name).unwrap_or_default() } else { vec![] };
        values.extend(self.words(&assignment.values, place).into_iter().map(|word| word.text));
        self.set(assignment.name, if assignment.is_array { values } else { vec![values.concat()] });
    }

    fn set(&mut self, name: &'s str, mut values: Vec<String>) {
        values.truncate(MOST_ITEMS);
        if values.iter().map(String::len).sum::<usize>() > LONGEST_EXPANSION {
            values = vec![UNKNOWN.to_owned()];
        }
        self.variables.insert(name, values);
        self.assigned.push(name);
    }

    fn get(&self, name: &str) -> Option<Vec<String>> {
        self.variables.get(name).cloned().or_else(|| Some(vec![(self.inherited)(name)?]))
    }

    fn words(&mut self, tokens: &'t [Token<'s>], place: Place) -> Vec<Word> {
        self.steps += tokens.len();
        let mut words = Vec::with_capacity(tokens.len());
        for token in tokens {
            let array = match token.parts[..] {
                [Part::Variable { name, default: None }] => self.get(name),
                _ => None,
            };
            let texts = array.unwrap_or_else(|| vec![self.expand(&token.parts, place)]);
            words.extend(texts.into_iter().map(|text| Word { text, range: token.range.clone() }));
        }
        words
    }

    fn expand(&mut self, parts: &'t [Part<'s>], place: Place) -> String {
        let mut text = String::new();
        for part in parts {
            let value = match part {
                Part::Text(literal) => {
                    text.push_str(literal);
                    continue;
                }
                Part::Variable { name, default } => {
                    let value = self.get(name).map(|values| values.join(" "));
                    match default {
                        Some(default) if value.as_ref().is_none_or(String::is_empty) => {
                            Some(self.expand(default, place))
                        }
                        _ => value,
                    }
                }
                Part::Substitution(body) => self.substitute(body, place),
                Part::Unknown => None,
            };
            let value = value.filter(|value| text.len() + value.len() <= LONGEST_EXPANSION);
            text.push_str(value.as_deref().unwrap_or(UNKNOWN));
        }
        text
    }

    /// The kubelet replaces `$(NAME)` with the variable before the shell sees it.
    fn substitute(&mut self, body: &'t Statement<'s>, place: Place) -> Option<String> {
        let first = self.commands.len();
        self.walk(body, Place { is_exempt: true, is_last: false, is_piped: false, ..place });
        let [Command { words, .. }] = &self.commands[first..] else { return None };
        let [name] = &words[..] else { return None };
        (self.inherited)(&name.text).inspect(|_| self.commands.truncate(first))
    }
}

/// Whether a statement ends by failing the script, as `{ echo failed; exit 1; }` does.
fn gives_up(statement: &Statement) -> bool {
    match statement {
        Statement::Simple(simple) => {
            let is = |index: usize, expected: &str| {
                let parts = simple.words.get(index).map(|word| &word.parts[..]);
                matches!(parts, Some([Part::Text(text)]) if *text == expected)
            };
            is(0, "exit") && !is(1, "0")
        }
        Statement::Sequence(all) | Statement::Pipeline(all) => all.last().is_some_and(gives_up),
        Statement::Chain(links) => links.last().is_some_and(|(_, last)| gives_up(last)),
        _ => false,
    }
}
