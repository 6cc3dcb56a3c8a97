//! Parses an expression, checks its names, and fits its tree to how it is run here.

use std::fmt;
use std::sync::Arc;

use cel::common::ast::operators::{ADD, EQUALS, LOGICAL_NOT, NOT_EQUALS};
use cel::common::ast::{CallExpr, EntryExpr, Expr, ListExpr, LiteralValue, SelectExpr, SourceInfo};
use cel::{Env, IdedExpr};
use kube::formats::Format;
use source::suggest;

use crate::library;

/// The variable that holds all inputs. No expression can spell it.
pub const INPUTS: &str = "@";

/// A server's limits.
const MAX_LENGTH: usize = 100_000;
const MAX_DEPTH: usize = 250;

/// CEL with Kubernetes' libraries.
pub struct Language(Arc<Env>);

pub struct Expression {
    pub(crate) tree: IdedExpr,
    pub(crate) env: Arc<Env>,
    inputs: Vec<String>,
}

/// A policy's `variables`. Each sees those before it, and is worked out when it is first read.
#[derive(Default)]
pub struct Variables {
    names: Vec<String>,
    trees: Vec<IdedExpr>,
}

#[derive(Debug)]
pub struct CompileError {
    pub message: String,
    /// Where it is in the expression, in bytes.
    pub offset: usize,
}

impl fmt::Display for CompileError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "this expression does not compile: {}", self.message)
    }
}

impl std::error::Error for CompileError {}

impl Expression {
    /// Whether its own text names this input.
    pub fn names(&self, input: &str) -> bool {
        self.inputs.iter().any(|name| name == input)
    }
}

impl Language {
    /// `formats` are those of the library `format`, by name.
    pub fn new(formats: &'static [(&'static str, Format)]) -> Self {
        Self(Arc::new(library::environment(formats).expect("each overload is declared once")))
    }

    pub fn compile(
        &self,
        text: &str,
        inputs: &[&str],
        variables: &Variables,
    ) -> Result<Expression, CompileError> {
        let (mut tree, inputs) = self.parse(text, inputs, variables)?;
        if !variables.trees.is_empty() {
            let slots = node(Expr::List(ListExpr::new(variables.trees.clone())));
            tree = node(call("cel.@block", vec![slots, tree]));
        }
        Ok(Expression { tree, env: Arc::clone(&self.0), inputs })
    }

    pub fn define(
        &self,
        name: &str,
        text: &str,
        inputs: &[&str],
        variables: &mut Variables,
    ) -> Result<(), CompileError> {
        variables.trees.push(self.parse(text, inputs, variables)?.0);
        variables.names.push(name.to_owned());
        Ok(())
    }

    fn parse(
        &self,
        text: &str,
        inputs: &[&str],
        variables: &Variables,
    ) -> Result<(IdedExpr, Vec<String>), CompileError> {
        if text.trim().is_empty() || text.len() > MAX_LENGTH {
            let message = format!("it must have from 1 to {MAX_LENGTH} characters");
            return Err(CompileError { message, offset: 0 });
        }
        let parser = self.0.parser().enable_ident_escape_syntax(true);
        let (mut tree, places) = parser.parse_with_source_info(text).map_err(|errors| {
            let first = errors.errors.first();
            let message = first.map_or("", |error| error.msg.trim_start_matches("Syntax error: "));
            CompileError {
                // The rest lists every token of the grammar.
                message: message.split(" expecting {").next().unwrap_or_default().to_owned(),
                offset: first.map_or(0, |error| offset_of(text, error.pos)),
            }
        })?;
        let (bound, named) = (Vec::new(), Vec::new());
        let mut walk = Walk { env: &self.0, places, inputs, variables, bound, named };
        walk.fit(&mut tree, 0)?;
        Ok((tree, walk.named))
    }
}

/// Lines and columns count from 1.
fn offset_of(text: &str, (line, column): (isize, isize)) -> usize {
    let before = |count: isize| usize::try_from(count - 1).unwrap_or_default();
    let start: usize = text.split_inclusive('\n').take(before(line)).map(str::len).sum();
    start + text[start..].chars().take(before(column)).map(char::len_utf8).sum::<usize>()
}

fn node(expr: Expr) -> IdedExpr {
    IdedExpr { id: 0, expr }
}

fn call(name: &str, args: Vec<IdedExpr>) -> Expr {
    Expr::Call(CallExpr { func_name: name.to_owned(), target: None, args })
}

fn dotted_name(tree: &IdedExpr) -> Option<String> {
    match &tree.expr {
        Expr::Ident(name) => Some(name.clone()),
        Expr::Select(SelectExpr { operand, field, test: false }) => match &operand.expr {
            Expr::Ident(first) => Some(format!("{first}.{field}")),
            Expr::Select(SelectExpr { operand, field: second, .. }) => match &operand.expr {
                Expr::Ident(first) => Some(format!("{first}.{second}.{field}")),
                _ => None,
            },
            _ => None,
        },
        _ => None,
    }
}

struct Walk<'w> {
    env: &'w Env,
    places: SourceInfo,
    inputs: &'w [&'w str],
    variables: &'w Variables,
    /// The variables of the loops around.
    bound: Vec<String>,
    named: Vec<String>,
}

impl Walk<'_> {
    fn error(&self, id: u64, message: String) -> CompileError {
        let offset = self.places.offset_for(id).map_or(0, |(start, _)| start as usize);
        CompileError { message, offset }
    }

    fn unknown<'n>(
        &self,
        id: u64,
        name: &str,
        known: impl Iterator<Item = &'n str>,
    ) -> CompileError {
        let near = suggest::nearest(name, known).map(|near| format!("; did you mean `{near}`?"));
        self.error(id, format!("`{name}` is not defined here{}", near.unwrap_or_default()))
    }

    fn is_bound(&self, name: &str) -> bool {
        name.starts_with(['@', '#']) || self.bound.iter().any(|bound| bound == name)
    }

    fn fit(&mut self, tree: &mut IdedExpr, depth: usize) -> Result<(), CompileError> {
        let (id, depth) = (tree.id, depth + 1);
        if depth > MAX_DEPTH {
            return Err(self.error(id, format!("it is nested deeper than {MAX_DEPTH} levels")));
        }
        if dotted_name(tree).is_some_and(|name| self.env.types().find_type(&name).is_some()) {
            return Ok(());
        }
        match &mut tree.expr {
            Expr::Ident(name) if self.is_bound(name) => {}
            Expr::Ident(name) if self.inputs.contains(&name.as_str()) => {
                self.named.push(name.clone());
                let operand = Box::new(node(Expr::Ident(INPUTS.to_owned())));
                tree.expr = Expr::Select(SelectExpr { operand, field: name.clone(), test: false });
            }
            Expr::Ident(name) => {
                let bound = self.bound.iter().map(String::as_str);
                return Err(self.unknown(id, name, self.inputs.iter().copied().chain(bound)));
            }
            Expr::Select(select)
                if matches!(&select.operand.expr, Expr::Ident(name) if name == "variables")
                    && !self.is_bound("variables") =>
            {
                let names = self.variables.names.iter().map(String::as_str);
                let index = names.clone().position(|name| name == select.field);
                let index = index.ok_or_else(|| self.unknown(id, &select.field, names))?;
                tree.expr = match select.test {
                    true => Expr::Literal(LiteralValue::Boolean(true.into())),
                    false => Expr::Ident(format!("@index{index}")),
                };
            }
            Expr::Select(select) => self.fit(&mut select.operand, depth)?,
            Expr::Call(called) => tree.expr = self.fit_call(id, std::mem::take(called), depth)?,
            Expr::Comprehension(fold) => {
                self.fit(&mut fold.iter_range, depth)?;
                self.fit(&mut fold.accu_init, depth)?;
                let outer = self.bound.len();
                self.bound.extend([fold.accu_var.clone(), fold.iter_var.clone()]);
                self.bound.extend(fold.iter_var2.clone());
                for part in [&mut fold.loop_cond, &mut fold.loop_step, &mut fold.result] {
                    self.fit(part, depth)?;
                }
                self.bound.truncate(outer);
            }
            Expr::List(list) => list.elements.iter_mut().try_for_each(|it| self.fit(it, depth))?,
            Expr::Map(map) => {
                for entry in &mut map.entries {
                    if let EntryExpr::MapEntry(entry) = &mut entry.expr {
                        self.fit(&mut entry.key, depth)?;
                        self.fit(&mut entry.value, depth)?;
                    }
                }
            }
            Expr::Struct(made) => return Err(self.unknown(id, &made.type_name, [].into_iter())),
            Expr::Literal(_) => {}
            Expr::Unspecified => return Err(self.error(id, "a part is missing".to_owned())),
        }
        Ok(())
    }

    fn fit_call(&mut self, id: u64, mut it: CallExpr, depth: usize) -> Result<Expr, CompileError> {
        let space = it.target.as_deref().and_then(dotted_name);
        let qualified = space.map(|space| format!("{space}.{}", it.func_name));
        if let Some(name) = qualified.filter(|name| self.env.function(name).is_some()) {
            (it.func_name, it.target) = (name, None);
        }
        let name = it.func_name.as_str();
        let is_operator = name.contains(['@', '_']) && it.target.is_none() && !is_word(name);
        if !is_operator && !library::AUTHORIZER.contains(&name) {
            let function = self.env.function(name);
            let function = function.ok_or_else(|| self.unknown(id, name, [].into_iter()))?;
            let count = it.args.len() + usize::from(it.target.is_some());
            if !function.overloads().any(|overload| {
                overload.is_member_function() == it.target.is_some()
                    && overload.arg_types().len() == count
            }) {
                return Err(self.error(id, format!("`{name}` does not take these arguments")));
            }
        }
        let pattern = if it.target.is_some() { it.args.first() } else { it.args.get(1) };
        if let Some(IdedExpr { id, expr: Expr::Literal(LiteralValue::String(pattern)) }) = pattern
            && matches!(name, "matches" | "find" | "findAll")
            && let Err(reason) =
                template::functions::Pattern::cached(pattern.inner().as_bytes(), b"")
        {
            return Err(self.error(*id, reason.to_string()));
        }
        for part in it.target.as_deref_mut().into_iter().chain(&mut it.args) {
            self.fit(part, depth)?;
        }
        // The interpreter knows a loop's own step by its form.
        let is_step = matches!(it.args.first(), Some(IdedExpr { expr: Expr::Ident(name), .. }) if name == "@result");
        Ok(match it.func_name.as_str() {
            EQUALS => call(library::EQUAL, it.args),
            NOT_EQUALS => call(LOGICAL_NOT, vec![node(call(library::EQUAL, it.args))]),
            ADD | "format" | "lists.range" if !is_step => {
                call(library::BUILT, vec![node(Expr::Call(it))])
            }
            "replace" | "join" if it.target.is_some() && !it.args.is_empty() => {
                let filler = it.args[usize::from(it.args.len() > 1)].clone();
                let guard = |target: Box<_>| node(call(library::FILLED, vec![*target, filler]));
                Expr::Call(CallExpr { target: it.target.map(guard).map(Box::new), ..it })
            }
            _ => Expr::Call(it),
        })
    }
}

fn is_word(name: &str) -> bool {
    name.chars().all(|it| it.is_alphanumeric() || it == '_')
}
