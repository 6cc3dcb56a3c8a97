//! Turns a script into statements. It accepts any text.

use super::syntax::{Assignment, Joint, Part, Simple, Statement, Token};
use super::words::{ends_word, name_length};

/// What is nested deeper is not read, which bounds the stack.
const DEEPEST: usize = 48;

const CLOSERS: &[&str] = &["then", "elif", "else", "fi", "do", "done", "esac", "}"];
const DECLARERS: &[&str] = &["export", "local", "readonly", "declare"];

pub struct Parser<'s> {
    text: &'s str,
    pub at: usize,
    depth: usize,
    /// The end markers of the here-documents that start after this line.
    here_documents: Vec<String>,
}

pub fn parse(text: &str) -> Statement<'_> {
    Parser { text, at: 0, depth: 0, here_documents: Vec::new() }.script()
}

/// Moving through the text.
impl<'s> Parser<'s> {
    pub fn rest(&self) -> &'s str {
        &self.text[self.at..]
    }

    fn bytes(&self) -> &'s [u8] {
        &self.text.as_bytes()[self.at..]
    }

    pub fn take(&mut self, length: usize) -> &'s str {
        self.at += length;
        &self.text[self.at - length..self.at]
    }

    #[inline]
    pub fn eat(&mut self, expected: &str) -> bool {
        let found = self.bytes().starts_with(expected.as_bytes());
        self.at += if found { expected.len() } else { 0 };
        found
    }

    /// The text before `end`, or all that is left.
    pub fn take_through(&mut self, end: &str) -> &'s str {
        let text = self.take(self.rest().find(end).unwrap_or(self.rest().len()));
        self.eat(end);
        text
    }

    pub fn take_unescaped_through(&mut self, end: u8) -> &'s str {
        let mut is_escaped = false;
        let found = self.rest().bytes().position(|byte| {
            let ends = byte == end && !is_escaped;
            is_escaped = byte == b'\\' && !is_escaped;
            ends
        });
        let text = self.take(found.unwrap_or(self.rest().len()));
        self.at += usize::from(found.is_some());
        text
    }

    /// Skips from a `(` to its `)`.
    pub fn skip_parentheses(&mut self) {
        let mut open = 0;
        let last = self.rest().bytes().position(|byte| {
            open += isize::from(byte == b'(') - isize::from(byte == b')');
            open == 0
        });
        self.at = last.map_or(self.text.len(), |last| self.at + last + 1);
    }

    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        if self.depth >= DEEPEST {
            self.at = self.text.len();
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    /// Skips blanks and a comment, within the line.
    fn skip_blanks(&mut self) {
        loop {
            self.at += match self.bytes() {
                [b' ' | b'\t' | b'\r', ..] => 1,
                [b'\\', b'\n', ..] => 2,
                rest @ [b'#', ..] => memchr::memchr(b'\n', rest).unwrap_or(rest.len()),
                _ => return,
            };
        }
    }

    fn skip_lines(&mut self) {
        self.skip_blanks();
        while self.eat("\n") {
            for marker in std::mem::take(&mut self.here_documents) {
                while !self.rest().is_empty() && self.take_through("\n").trim() != marker {}
            }
            self.skip_blanks();
        }
    }

    fn at_keyword(&self, keyword: &str) -> bool {
        let rest = self.bytes();
        rest.get(keyword.len()).is_none_or(|&next| ends_word(next))
            && rest.starts_with(keyword.as_bytes())
    }

    fn eat_keyword(&mut self, keyword: &str) -> bool {
        self.skip_blanks();
        self.at_keyword(keyword) && self.eat(keyword)
    }

    fn eat_operator(&mut self, operator: &str) -> bool {
        self.skip_blanks();
        let found = self.eat(operator);
        if found {
            self.skip_lines();
        }
        found
    }
}

/// The grammar.
impl<'s> Parser<'s> {
    fn script(&mut self) -> Statement<'s> {
        let mut sequences = vec![self.sequence()];
        while let Some(stray) = self.rest().chars().next() {
            self.at += name_length(self.rest()).max(stray.len_utf8());
            sequences.push(self.sequence());
        }
        Statement::Sequence(sequences)
    }

    /// What follows a `(`.
    pub fn subshell(&mut self) -> Statement<'s> {
        let body = self.nested(Self::sequence);
        self.eat(")");
        Statement::Subshell(body.into())
    }

    /// What follows a backquote.
    pub fn backquoted(&mut self) -> Statement<'s> {
        let at = self.at;
        let text = &self.text[..at + self.take_unescaped_through(b'`').len()];
        let mut inner = Parser { text, at, depth: self.depth, here_documents: Vec::new() };
        Statement::Subshell(inner.nested(Parser::script).into())
    }

    fn sequence(&mut self) -> Statement<'s> {
        let mut statements = Vec::new();
        loop {
            self.skip_lines();
            let start = self.at;
            let ends_branch = self.rest().starts_with(";;") || self.rest().starts_with(";&");
            if ends_branch || CLOSERS.iter().any(|closer| self.at_keyword(closer)) {
                break;
            }
            if self.eat(";") {
                continue;
            }
            let chain = self.chain();
            if self.at == start {
                break;
            }
            statements.push(if self.eat("&") { Statement::Tested(chain.into()) } else { chain });
        }
        Statement::Sequence(statements)
    }

    fn chain(&mut self) -> Statement<'s> {
        let mut links = vec![(Joint::And, self.pipeline())];
        loop {
            if self.eat_operator("&&") {
                links.push((Joint::And, self.pipeline()));
            } else if self.eat_operator("||") {
                links.push((Joint::Or, self.pipeline()));
            } else {
                return Statement::Chain(links);
            }
        }
    }

    fn pipeline(&mut self) -> Statement<'s> {
        let is_negated = self.eat_keyword("!");
        let mut stages = vec![self.nested(Self::command)];
        while !self.rest().starts_with("||") && (self.eat_operator("|&") || self.eat_operator("|"))
        {
            stages.push(self.nested(Self::command));
        }
        let pipeline = Statement::Pipeline(stages);
        if is_negated { Statement::Tested(pipeline.into()) } else { pipeline }
    }

    fn command(&mut self) -> Statement<'s> {
        let Some(compound) = self.compound() else { return self.simple() };
        let mut redirections = Simple::default();
        while self.redirection(&mut redirections) {}
        if redirections.inputs.is_empty() && redirections.outputs.is_empty() {
            return compound;
        }
        Statement::Sequence(vec![Statement::Simple(redirections), compound])
    }

    fn compound(&mut self) -> Option<Statement<'s>> {
        Some(if self.eat_keyword("if") {
            self.conditional()
        } else if self.eat_keyword("while") || self.eat_keyword("until") {
            let condition = Statement::Tested(self.sequence().into());
            Statement::Sequence(vec![condition, Statement::Branch(self.loop_body().into())])
        } else if self.eat_keyword("for") {
            self.for_loop()
        } else if self.eat_keyword("case") {
            self.case()
        } else if self.eat_keyword("function") {
            self.skip_blanks();
            let name = self.token().map_or("", |token| &self.text[token.range]);
            self.function(name)
        } else if self.eat_keyword("{") {
            let body = self.sequence();
            self.eat_keyword("}");
            body
        } else if self.at_keyword("[[") {
            self.extended_test()
        } else if self.rest().starts_with("((") {
            self.skip_parentheses();
            Statement::Sequence(Vec::new())
        } else if self.eat("(") {
            self.subshell()
        } else {
            return None;
        })
    }

    fn conditional(&mut self) -> Statement<'s> {
        let (mut clauses, mut condition) = (Vec::new(), Some(self.sequence()));
        loop {
            if self.eat_keyword("then") || self.eat_keyword("else") {
                clauses.push((condition.take(), self.sequence()));
            } else if self.eat_keyword("elif") {
                condition = Some(self.sequence());
            } else {
                self.eat_keyword("fi");
                return Statement::If(clauses);
            }
        }
    }

    fn loop_body(&mut self) -> Statement<'s> {
        self.eat_keyword("do");
        let body = self.sequence();
        self.eat_keyword("done");
        body
    }

    fn for_loop(&mut self) -> Statement<'s> {
        self.skip_blanks();
        if self.rest().starts_with('(') {
            self.skip_parentheses();
        }
        let name = self.take(name_length(self.rest()));
        let items = if self.eat_keyword("in") { self.tokens(Self::skip_blanks) } else { vec![] };
        self.eat(";");
        self.skip_lines();
        Statement::For { name, items, body: self.loop_body().into() }
    }

    fn tokens(&mut self, skip: fn(&mut Self)) -> Vec<Token<'s>> {
        std::iter::from_fn(|| {
            skip(self);
            self.token()
        })
        .collect()
    }

    fn case(&mut self) -> Statement<'s> {
        self.skip_blanks();
        let subject = self.token();
        self.skip_lines();
        self.eat_keyword("in");
        let mut arms = Vec::new();
        loop {
            self.skip_lines();
            if self.eat_keyword("esac") {
                break;
            }
            self.eat("(");
            let mut patterns = self.tokens(Self::skip_blanks);
            while !patterns.is_empty() && self.eat("|") {
                patterns.extend(self.tokens(Self::skip_blanks));
            }
            if !self.eat(")") {
                break;
            }
            arms.push((patterns, self.sequence()));
            let _ = self.eat(";;&") || self.eat(";;") || self.eat(";&");
        }
        Statement::Case { subject, arms }
    }

    fn function(&mut self, name: &'s str) -> Statement<'s> {
        if self.eat_operator("(") {
            self.eat(")");
        }
        self.skip_lines();
        Statement::Function { name, body: self.nested(Self::command).into() }
    }

    /// `[[ … ]]`, in which `&&`, `(` and `<` belong to the expression.
    fn extended_test(&mut self) -> Statement<'s> {
        let mut test = Simple::default();
        while !self.rest().is_empty() && !self.eat_keyword("]]") {
            match self.token() {
                Some(token) => test.words.push(token),
                None => self.at += self.rest().len().min(1),
            }
        }
        Statement::Simple(test)
    }

    fn simple(&mut self) -> Statement<'s> {
        let mut simple = Simple::default();
        loop {
            if self.redirection(&mut simple) {
                continue;
            }
            let program = simple.words.first().map(|word| &self.text[word.range.clone()]);
            if program.is_none_or(|program| DECLARERS.contains(&program))
                && let Some(assignment) = self.assignment()
            {
                simple.assignments.push(assignment);
            } else if let Some(token) = self.token() {
                simple.words.push(token);
            } else {
                return match program {
                    Some(name) if self.rest().starts_with("()") => self.function(name),
                    _ => Statement::Simple(simple),
                };
            }
        }
    }

    fn assignment(&mut self) -> Option<Assignment<'s>> {
        let (name, after) = self.rest().split_at(name_length(self.rest()));
        let appends = after.starts_with("+=");
        if name.is_empty() || !(appends || after.starts_with('=')) {
            return None;
        }
        self.at += name.len() + 1 + usize::from(appends);
        if !self.eat("(") {
            let values = self.token().into_iter().collect();
            return Some(Assignment { name, appends, is_array: false, values });
        }
        let values = self.tokens(Self::skip_lines);
        self.eat(")");
        Some(Assignment { name, appends, is_array: true, values })
    }

    fn redirection(&mut self, simple: &mut Simple<'s>) -> bool {
        const OPERATORS: &[&str] =
            &["<<<", "<<-", "<<", "<&", "<>", "<", "&>>", "&>", ">>", ">&", ">|", ">"];
        self.skip_blanks();
        let rest = self.rest().trim_start_matches(|letter: char| letter.is_ascii_digit());
        let operator = OPERATORS.iter().find(|operator| rest.starts_with(**operator));
        let Some(&operator) = operator.filter(|_| !rest[1..].starts_with('(')) else {
            return false;
        };
        self.at = self.text.len() - rest.len() + operator.len();
        self.skip_blanks();
        let Some(target) = self.token() else { return true };
        match operator {
            "<<" | "<<-" => {
                let text = |part| if let Part::Text(text) = part { text } else { "" };
                self.here_documents.push(target.parts.into_iter().map(text).collect());
            }
            "<<<" | "<&" | ">&" => {}
            "<" => simple.inputs.push(target),
            _ => simple.outputs.push(target),
        }
        true
    }
}
