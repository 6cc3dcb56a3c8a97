//! The structure of a template: text, actions, branches and definitions.

use std::ops::Range;

use memchr::memmem::Finder;
use rustc_hash::FxHashSet;
use source::Extent;

use super::ast::{Body, Control, Define, Guard, Keyword, Node, Slot, SyntaxError, Template};
use super::library::Library;
use super::recovery::unknown;

const MAX_NESTING: usize = 500;
const MAX_PARTS: usize = 100_000;

pub(super) type Result<T> = std::result::Result<T, Box<SyntaxError>>;

/// Parses all that can be made out, and ends each block that lacks its `end` where it must. That
/// serves to find one's way in a text, and [`parse`](crate::parse) to judge it.
pub fn parse_draft(text: &[u8], library: &Library) -> Template {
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
        errors: 0,
    };
    match parser.body(None) {
        Ok(body) => parser.template.body = body,
        Err(error) => {
            parser.note(*error);
            parser.template.body.is_broken = true;
        }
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
    is_broken: bool,
}

impl Scope<'_> {
    fn new() -> Self {
        Self { visible: vec![(b"$", 0)], lapsed: Vec::new(), slots: 1, loops: 0, is_broken: false }
    }
}

pub(super) struct Parser<'t> {
    pub text: &'t [u8],
    pub at: usize,
    pub library: &'t Library,
    pub scope: Scope<'t>,
    pub action_start: usize,
    opener: Finder<'static>,
    pub template: Template,
    pub errors: usize,
    /// The names of its definitions that are not blank.
    defined: FxHashSet<Box<[u8]>>,
    depth: usize,
}

/// What ends a list of nodes. `Else` leaves the parser right after that word.
#[derive(PartialEq)]
enum Closer {
    /// Or a `define`, which ends all blocks before it.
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

    /// After that, reading does not go on.
    pub fn is_past_limit(&self) -> bool {
        self.template.depth > MAX_NESTING || self.template.parts > MAX_PARTS
    }

    /// Notes an error that leaves the structure of the body in doubt.
    fn note_broken(&mut self, range: Range<usize>, message: &str) {
        self.note(*self.error(range, message));
        self.scope.is_broken = true;
    }

    /// Passes `}}`, and the white space after it if the action asks for that.
    pub fn close_action(&mut self) -> Result<Extent> {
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
        Ok(())
    }

    fn nodes(&mut self) -> Result<(Vec<Node>, Closer)> {
        let mut nodes = Vec::new();
        while self.open_action(&mut nodes) {
            self.count_part()?;
            if self.eat("/*") {
                self.scope.is_broken |= self.action(Self::comment)?.0.is_none();
                continue;
            }
            self.skip_space();
            let start = self.at;
            let word = if self.peek().is_ascii_lowercase() { self.word().ok() } else { None };
            match word.unwrap_or_default() {
                b"end" => return Ok((nodes, Closer::End(self.action(|_| Ok(()))?.1))),
                b"else" => return Ok((nodes, Closer::Else)),
                b"if" => nodes.push(self.control(Keyword::If)?),
                b"with" => nodes.push(self.control(Keyword::With)?),
                b"range" => nodes.push(self.control(Keyword::Range)?),
                b"define" if self.define()? => {}
                b"define" => break,
                b"template" => nodes.push(self.invocation(false)?),
                b"block" => nodes.push(self.invocation(true)?),
                b"break" => nodes.push(self.jump(Node::Break)?),
                b"continue" => nodes.push(self.jump(Node::Continue)?),
                _ => {
                    self.at = start;
                    let (pipeline, extent) = self.action(|parser| parser.pipeline(1))?;
                    // It may have begun its output with a line break, so it keeps its own line.
                    if let (None, Some(Node::Text(text))) = (&pipeline, nodes.last_mut())
                        && self.text[text.end as usize..extent.start as usize]
                            .iter()
                            .all(|&it| is_space(it))
                    {
                        text.end = extent.start;
                    }
                    nodes.push(Node::Action(pipeline.unwrap_or_else(|| unknown(extent)), extent));
                }
            }
        }
        Ok((nodes, Closer::Eof))
    }

    /// Reads up to an `end`, or as far as it can if there is none.
    fn nodes_to_end(&mut self, nodes: &mut Vec<Node>) -> Result<Option<Extent>> {
        loop {
            let (mut more, closer) = self.nested(Self::nodes)?;
            if nodes.is_empty() {
                *nodes = more;
            } else {
                nodes.append(&mut more);
            }
            match closer {
                Closer::End(extent) => return Ok(Some(extent)),
                Closer::Eof => return Ok(None),
                Closer::Else => {
                    let message = "this `else` has no `if`, `with` or `range` to belong to";
                    self.note_broken(self.action_start..self.at, message);
                    self.action(|_| Ok(()))?;
                }
            }
        }
    }

    /// Where the block ends that `opening` starts.
    fn expect_end(&mut self, end: Option<Extent>, opening: Extent) -> u32 {
        if end.is_none() {
            self.note_broken(opening.range(), "this block has no `{{ end }}`");
        }
        end.map_or(self.at as u32, |end| end.end)
    }

    /// Reads a file, or the definition that `opening` starts.
    fn body(&mut self, opening: Option<Extent>) -> Result<Body> {
        let (outer, mut nodes) = (std::mem::replace(&mut self.scope, Scope::new()), Vec::new());
        loop {
            match (self.nodes_to_end(&mut nodes)?, opening) {
                (end, Some(opening)) => {
                    self.expect_end(end, opening);
                    break;
                }
                (Some(end), None) => {
                    self.note_broken(end.range(), "this `end` has no block to close");
                    // It may be the true end of the definition before it.
                    self.template
                        .defines
                        .last_mut()
                        .into_iter()
                        .for_each(|it| it.body.is_broken = true);
                }
                (None, None) if self.at < self.text.len() => {}
                (None, None) => break,
            }
        }
        let Scope { slots, is_broken, .. } = std::mem::replace(&mut self.scope, outer);
        Ok(Body { nodes, slots, is_broken })
    }

    fn control(&mut self, keyword: Keyword) -> Result<Node> {
        let visible = self.scope.visible.len();
        let is_loop = usize::from(keyword == Keyword::Range);
        let (condition, extent) = self.action(|parser| parser.pipeline(1 + is_loop))?;
        let condition = condition.unwrap_or_else(|| unknown(extent));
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
            Closer::End(end) => (Vec::new(), end.end),
            Closer::Eof => (Vec::new(), self.expect_end(None, extent)),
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
        let start = self.at;
        match (keyword, self.word().unwrap_or_default()) {
            (Keyword::If, b"if") | (Keyword::With, b"with") => {
                let chained = self.template.guards.len();
                let node = self.nested(|parser| parser.control(keyword))?;
                return Ok((vec![node], self.template.guards[chained].whole.end));
            }
            (_, b"") => self.at = start,
            (_, word) => {
                let message =
                    format!("`else {}` cannot follow this block", String::from_utf8_lossy(word));
                self.note_broken(self.action_start..self.at, &message);
            }
        }
        let (read, extent) = self.action(|parser| parser.word())?;
        self.scope.is_broken |= read.is_none();
        self.template.guards[guard].otherwise = Some(extent);
        let mut nodes = Vec::new();
        let end = self.nodes_to_end(&mut nodes)?;
        Ok((nodes, self.expect_end(end, self.template.guards[guard].extent)))
    }

    fn jump(&mut self, node: Node) -> Result<Node> {
        let (_, extent) = self.action(|_| Ok(()))?;
        if self.scope.loops == 0 {
            self.note_broken(extent.range(), "`break` and `continue` must stand inside a `range`");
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

    /// False inside another block, where it leaves the parser before its action.
    fn define(&mut self) -> Result<bool> {
        let (name, extent) = self.action(Self::template_name)?;
        if self.depth > 1 {
            self.note_broken(
                extent.range(),
                "`define` cannot stand inside another block: an `{{ end }}` is missing before it",
            );
            self.at = extent.start as usize;
            return Ok(false);
        }
        self.definition(name.map(|(name, _)| name), extent).map(|()| true)
    }

    fn definition(&mut self, name: Option<Box<[u8]>>, extent: Extent) -> Result<()> {
        let body = self.body(Some(extent))?;
        let Some(name) = name else { return Ok(()) };
        let is_blank = body.nodes.iter().all(|node| matches!(node, Node::Text(text) if self.text[text.range()].trim_ascii().is_empty()));
        if is_blank || self.defined.insert(name.clone()) {
            let end = self.text[..self.at].trim_ascii_end().len() as u32;
            self.template.defines.push(Define { name, extent, end, body, is_blank });
        } else {
            let message =
                format!("`{}` is defined twice in this file", String::from_utf8_lossy(&name));
            self.note(*self.error(extent.range(), message));
        }
        Ok(())
    }

    /// Reads `template`, or `block`, which also defines what it runs.
    fn invocation(&mut self, defines: bool) -> Result<Node> {
        let (read, extent) = self.action(|parser| {
            let name = parser.template_name()?;
            parser.skip_space();
            let has_argument = defines || !parser.at_action_end();
            Ok((name, has_argument.then(|| parser.pipeline(1)).transpose()?))
        })?;
        if defines {
            self.definition(read.as_ref().map(|((name, _), _)| name.clone()), extent)?;
        }
        Ok(match read {
            Some(((name, name_extent), argument)) => {
                Node::Template { name, name_extent, argument, extent }
            }
            None => Node::Action(unknown(extent), extent),
        })
    }
}
