//! The structure of a template: text, actions, branches and definitions.

use std::ops::Range;

use memchr::memmem::Finder;
use rustc_hash::FxHashSet;
use source::Extent;

use super::ast::{Body, Control, Define, Guard, Keyword, Node, Slot, SyntaxError, Template};
use super::library::Library;

const MAX_NESTING: usize = 500;
const MAX_PARTS: usize = 100_000;

pub(super) type Result<T> = std::result::Result<T, Box<SyntaxError>>;

pub fn parse(text: &[u8], library: &Library) -> Template {
    let mut parser = Parser {
        text,
        at: 0,
        library,
        opener: Finder::new(b"{{"),
        template: Template::default(),
        defined: FxHashSet::default(),
        scope: Scope::new(),
        depth: 0,
        action_start: 0,
    };
    match parser.body(None) {
        Ok(body) => parser.template.body = body,
        Err(error) => parser.template.error = Some(*error),
    }
    parser.template
}

/// The variables of the body that is being read.
pub(super) struct Scope<'t> {
    pub visible: Vec<(&'t [u8], Slot)>,
    /// Declared in the branch before an `else`. Go parses them after it, and fails on reading one.
    pub lapsed: Vec<&'t [u8]>,
    pub slots: usize,
    loops: usize,
}

impl Scope<'_> {
    fn new() -> Self {
        Self { visible: vec![(b"$", 0)], lapsed: Vec::new(), slots: 1, loops: 0 }
    }
}

pub(super) struct Parser<'t> {
    pub text: &'t [u8],
    pub at: usize,
    pub library: &'t Library,
    pub scope: Scope<'t>,
    pub action_start: usize,
    opener: Finder<'static>,
    template: Template,
    /// The names of its definitions that are not blank.
    defined: FxHashSet<Box<[u8]>>,
    depth: usize,
}

/// What ends a list of nodes. `Else` leaves the parser right after that word.
#[derive(PartialEq)]
enum Closer {
    Eof,
    End(Extent),
    Else,
}

pub(super) fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r' | b'\n')
}

impl<'t> Parser<'t> {
    pub fn error(&self, range: Range<usize>, message: impl Into<String>) -> Box<SyntaxError> {
        let range = range.start.min(self.text.len())..range.end.min(self.text.len());
        Box::new(SyntaxError { message: message.into(), help: None, extent: Extent::new(range) })
    }

    pub fn peek(&self) -> u8 {
        self.text.get(self.at).copied().unwrap_or(0)
    }

    pub fn looks_at(&self, text: &str) -> bool {
        self.text[self.at..].starts_with(text.as_bytes())
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.looks_at(text);
        self.at += if found { text.len() } else { 0 };
        found
    }

    /// Says whether there was any.
    pub fn skip_space(&mut self) -> bool {
        let start = self.at;
        while is_space(self.peek()) {
            self.at += 1;
        }
        self.at > start
    }

    pub fn at_action_end(&self) -> bool {
        self.looks_at("}}") || (self.looks_at("-}}") && is_space(self.text[self.at - 1]))
    }

    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.depth += 1;
        self.template.depth = self.template.depth.max(self.depth);
        if self.depth > MAX_NESTING {
            return Err(self.error(
                self.action_start..self.at,
                format!("the template nests past the limit of {MAX_NESTING} levels"),
            ));
        }
        let result = read(self);
        self.depth -= 1;
        result
    }

    pub fn count_part(&mut self) -> Result<()> {
        self.template.parts += 1;
        if self.template.parts > MAX_PARTS {
            let message =
                format!("the template passes the limit of {MAX_PARTS} actions and operands");
            return Err(self.error(self.action_start..self.at, message));
        }
        Ok(())
    }

    /// Passes `}}`, and the white space after it if the action asks for that.
    fn close_action(&mut self) -> Result<Extent> {
        self.skip_space();
        if !self.at_action_end() {
            return Err(self.unexpected());
        }
        let trims = self.eat("-");
        self.at += 2;
        let extent = Extent::new(self.action_start..self.at);
        if trims {
            self.skip_space();
        }
        Ok(extent)
    }

    /// Passes the text up to the next action, and that action's `{{`. False at the end.
    fn open_action(&mut self, nodes: &mut Vec<Node>) -> bool {
        let start = self.at;
        let found = self.opener.find(&self.text[start..]).map(|offset| start + offset);
        let mut end = found.unwrap_or(self.text.len());
        (self.action_start, self.at) = (end, end);
        if self.eat("{{")
            && self.peek() == b'-'
            && self.text.get(self.at + 1).copied().is_some_and(is_space)
        {
            self.at += 2;
            while end > start && is_space(self.text[end - 1]) {
                end -= 1;
            }
        }
        if end > start {
            nodes.push(Node::Text(Extent::new(start..end)));
        }
        found.is_some()
    }

    fn comment(&mut self) -> Result<()> {
        let opening = self.action_start..self.at;
        let length = memchr::memmem::find(&self.text[self.at..], b"*/");
        self.at += length.ok_or_else(|| self.error(opening, "this comment is never closed"))? + 2;
        let trims = is_space(self.peek()) && self.text[self.at + 1..].starts_with(b"-}}");
        if !trims && !self.looks_at("}}") {
            return Err(
                self.error(self.at - 2..self.at, "a comment must end with `*/}}` or `*/ -}}`")
            );
        }
        self.close_action().map(drop)
    }

    fn nodes(&mut self) -> Result<(Vec<Node>, Closer)> {
        let mut nodes = Vec::new();
        while self.open_action(&mut nodes) {
            self.count_part()?;
            if self.eat("/*") {
                self.comment()?;
                continue;
            }
            self.skip_space();
            let start = self.at;
            match if self.peek().is_ascii_lowercase() { self.word()? } else { b"" } {
                b"end" => return Ok((nodes, Closer::End(self.close_action()?))),
                b"else" => return Ok((nodes, Closer::Else)),
                b"if" => nodes.push(self.control(Keyword::If)?),
                b"with" => nodes.push(self.control(Keyword::With)?),
                b"range" => nodes.push(self.control(Keyword::Range)?),
                b"define" => self.define()?,
                b"template" => nodes.push(self.invocation(false)?),
                b"block" => nodes.push(self.invocation(true)?),
                b"break" => nodes.push(self.jump(Node::Break)?),
                b"continue" => nodes.push(self.jump(Node::Continue)?),
                _ => {
                    self.at = start;
                    nodes.push(Node::Action(self.pipeline(1)?, self.close_action()?));
                }
            }
        }
        Ok((nodes, Closer::Eof))
    }

    fn expect_end(&self, closer: Closer, opening: Extent) -> Result<Extent> {
        match closer {
            Closer::End(extent) => Ok(extent),
            Closer::Else => Err(self.error(
                self.action_start..self.at,
                "this `else` has no `if`, `with` or `range` to belong to",
            )),
            Closer::Eof => Err(self.error(opening.range(), "this block has no `{{ end }}`")),
        }
    }

    /// Reads a file, or the definition that `opening` starts.
    fn body(&mut self, opening: Option<Extent>) -> Result<Body> {
        let outer = std::mem::replace(&mut self.scope, Scope::new());
        let (nodes, closer) = self.nested(Self::nodes)?;
        match (closer, opening) {
            (Closer::Eof, None) => {}
            (Closer::End(extent), None) => {
                return Err(self.error(extent.range(), "this `end` has no block to close"));
            }
            (closer, _) => drop(self.expect_end(closer, opening.unwrap_or_default())?),
        }
        Ok(Body { nodes, slots: std::mem::replace(&mut self.scope, outer).slots })
    }

    fn control(&mut self, keyword: Keyword) -> Result<Node> {
        let visible = self.scope.visible.len();
        let is_loop = usize::from(keyword == Keyword::Range);
        let condition = self.pipeline(1 + is_loop)?;
        let extent = self.close_action()?;
        let guard = self.template.guards.len();
        self.template.guards.push(Guard { extent, otherwise: None, whole: extent });
        let declared = self.scope.visible.len();
        self.scope.loops += is_loop;
        let (then, closer) = self.nested(Self::nodes)?;
        self.scope.loops -= is_loop;
        let lapsed = self.scope.lapsed.len();
        self.scope.lapsed.extend(self.scope.visible.drain(declared..).map(|(name, _)| name));
        let (otherwise, end) = match closer {
            Closer::Else => self.otherwise(keyword, guard)?,
            closer => (Vec::new(), self.expect_end(closer, extent)?.end),
        };
        self.template.guards[guard].whole.end = end;
        self.scope.visible.truncate(visible);
        self.scope.lapsed.truncate(lapsed);
        Ok(Node::Control(Box::new(Control {
            keyword,
            guard: guard as u32,
            condition,
            then,
            otherwise,
        })))
    }

    /// Reads what follows `else`, and gives the end of the whole block too.
    fn otherwise(&mut self, keyword: Keyword, guard: usize) -> Result<(Vec<Node>, u32)> {
        self.skip_space();
        match (keyword, self.word()?) {
            (_, b"") => {
                self.template.guards[guard].otherwise = Some(self.close_action()?);
                let (nodes, closer) = self.nested(Self::nodes)?;
                Ok((nodes, self.expect_end(closer, self.template.guards[guard].extent)?.end))
            }
            (Keyword::If, b"if") | (Keyword::With, b"with") => {
                let chained = self.template.guards.len();
                let node = self.nested(|parser| parser.control(keyword))?;
                Ok((vec![node], self.template.guards[chained].whole.end))
            }
            (_, word) => Err(self.error(
                self.action_start..self.at,
                format!("`else {}` cannot follow this block", String::from_utf8_lossy(word)),
            )),
        }
    }

    fn jump(&mut self, node: Node) -> Result<Node> {
        let extent = self.close_action()?;
        if self.scope.loops == 0 {
            return Err(
                self.error(extent.range(), "`break` and `continue` must stand inside a `range`")
            );
        }
        Ok(node)
    }

    fn template_name(&mut self) -> Result<(Box<[u8]>, Extent)> {
        self.skip_space();
        let start = self.at;
        if !matches!(self.peek(), b'"' | b'`') {
            return Err(self.error(
                self.action_start..self.at + 1,
                "a template's name must be a string constant here",
            ));
        }
        let name = self.operand()?;
        Ok((name.string(self.text).unwrap_or_default().into(), Extent::new(start..self.at)))
    }

    fn define(&mut self) -> Result<()> {
        let (name, _) = self.template_name()?;
        let extent = self.close_action()?;
        if self.depth > 1 {
            return Err(self.error(
                extent.range(),
                "`define` cannot stand inside another block: an `{{ end }}` is missing before it",
            ));
        }
        self.definition(name, extent)
    }

    fn definition(&mut self, name: Box<[u8]>, extent: Extent) -> Result<()> {
        let body = self.body(Some(extent))?;
        let is_blank = body.nodes.iter().all(|node| matches!(node, Node::Text(text) if self.text[text.range()].trim_ascii().is_empty()));
        if !is_blank && !self.defined.insert(name.clone()) {
            return Err(self.error(
                extent.range(),
                format!("`{}` is defined twice in this file", String::from_utf8_lossy(&name)),
            ));
        }
        self.template.defines.push(Define { name, extent, body, is_blank });
        Ok(())
    }

    /// Reads `template`, or `block`, which also defines what it runs.
    fn invocation(&mut self, defines: bool) -> Result<Node> {
        let (name, name_extent) = self.template_name()?;
        self.skip_space();
        let argument =
            if self.at_action_end() && !defines { None } else { Some(self.pipeline(1)?) };
        let extent = self.close_action()?;
        if defines {
            self.definition(name.clone(), extent)?;
        }
        Ok(Node::Template { name, name_extent, argument, extent })
    }
}
