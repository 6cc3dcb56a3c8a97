//! The actions of a template, each with the blocks around it.

use std::ops::Range;
use std::sync::Arc;

use helm::TemplateFile;
use source::SourceFile;
use template::Callee;
use template::ast::{Command, Keyword, Node, Operand, Pipeline, Template, Term};

pub struct Script<'s> {
    pub file: &'s Arc<SourceFile>,
    pub template: &'s Template,
    /// In the order of the text.
    pub actions: Vec<Action<'s>>,
}

#[derive(Clone)]
pub struct Action<'s> {
    pub node: &'s Node,
    /// With its braces.
    pub range: Range<usize>,
    pub pipeline: Option<&'s Pipeline>,
    /// Where the `range` or `with` starts that gave it its dot.
    pub scope: Option<usize>,
    /// 0 for the file itself, and a number of its own for each `define`.
    pub body: usize,
}

/// An `include` or a `template` with a constant name.
pub struct Call<'s> {
    pub name: &'s str,
    pub name_range: Range<usize>,
    /// From `include` to the end of its argument.
    pub range: Range<usize>,
    pub argument: Option<Range<usize>>,
}

pub fn overlap(one: &Range<usize>, other: &Range<usize>) -> bool {
    one.start < other.end && other.start < one.end
}

impl<'s> Script<'s> {
    pub fn of(source: &'s TemplateFile) -> Self {
        let template = source.parsed();
        let mut script = Self { file: &source.file, template, actions: Vec::new() };
        let bodies =
            std::iter::once(&template.body).chain(template.defines.iter().map(|it| &it.body));
        for (index, body) in bodies.enumerate() {
            script.gather(&body.nodes, None, index);
        }
        script.actions.sort_by_key(|action| action.range.start);
        script
    }

    fn gather(&mut self, nodes: &'s [Node], scope: Option<usize>, body: usize) {
        for node in nodes {
            let (extent, pipeline) = match node {
                Node::Action(pipeline, extent) => (*extent, Some(pipeline)),
                Node::Template { argument, extent, .. } => (*extent, argument.as_ref()),
                Node::Control(control) => {
                    let Some(guard) = self.template.guards.get(control.guard as usize) else {
                        continue;
                    };
                    let own =
                        (control.keyword != Keyword::If).then_some(guard.extent.start as usize);
                    self.gather(&control.then, own.or(scope), body);
                    self.gather(&control.otherwise, scope, body);
                    (guard.extent, Some(&control.condition))
                }
                _ => continue,
            };
            self.actions.push(Action { node, range: extent.range(), pipeline, scope, body });
        }
    }

    pub fn text(&self, range: Range<usize>) -> &'s str {
        self.file.bytes.get(range).and_then(|it| std::str::from_utf8(it).ok()).unwrap_or_default()
    }

    pub fn actions_in(&self, range: &Range<usize>) -> impl Iterator<Item = &Action<'s>> {
        self.actions.iter().filter(move |action| overlap(&action.range, range))
    }

    /// Those of the `define` of this name.
    pub fn actions_of(&self, helper: &str) -> impl Iterator<Item = &Action<'s>> + use<'_, 's> {
        let index = self.template.defines.iter().position(|it| *it.name == *helper.as_bytes());
        self.actions.iter().filter(move |action| Some(action.body) == index.map(|it| it + 1))
    }

    pub fn fields(&self, operand: &Operand) -> Vec<&'s str> {
        operand.fields.iter().map(|field| self.text(field.range())).collect()
    }

    /// The innermost block whose opening action this is.
    pub fn block_of(&self, action: &Action) -> Option<Range<usize>> {
        let Node::Control(control) = action.node else { return None };
        Some(self.template.guards.get(control.guard as usize)?.whole.range())
    }

    /// The branches that hold an offset, each by where its `if` or `else` starts.
    pub fn branches_around(&self, offset: usize) -> Vec<u32> {
        let around = self.template.guards.iter().filter(|it| it.whole.range().contains(&offset));
        let branches = around.map(|guard| {
            guard.otherwise.filter(|it| it.start as usize <= offset).unwrap_or(guard.extent).start
        });
        branches.collect()
    }

    pub fn calls(&self, action: &Action<'s>) -> Vec<Call<'s>> {
        let included = action.commands().into_iter().filter_map(|command| {
            let Term::Function(Callee::Include) = command.head.term else { return None };
            let Term::Verbatim(name) = command.arguments.first()?.term else { return None };
            Some(Call {
                name: self.text(name.range()),
                name_range: name.range(),
                range: command.extent.range(),
                argument: command.arguments.get(1).map(|it| it.extent.range()),
            })
        });
        self.template_call(action).into_iter().chain(included).collect()
    }

    fn template_call(&self, action: &Action) -> Option<Call<'s>> {
        let Node::Template { name, name_extent, argument, .. } = action.node else { return None };
        let keyword = action.range.start + self.text(action.range.clone()).find("template")?;
        let start = name_extent.start as usize
            + memchr::memmem::find(&self.file.bytes[name_extent.range()], name)?;
        let argument = argument.as_ref().map(|it| it.extent.range());
        Some(Call {
            name: self.text(start..start + name.len()),
            name_range: start..start + name.len(),
            range: keyword..argument.as_ref().map_or(name_extent.end as usize, |it| it.end),
            argument,
        })
    }
}

pub fn function_of(command: &Command) -> &'static str {
    if let Term::Function(callee) = command.head.term { callee.name() } else { "" }
}

impl<'s> Action<'s> {
    /// Its pipeline, if it prints the result.
    pub fn printed(&self) -> Option<&'s Pipeline> {
        self.pipeline.filter(|it| matches!(self.node, Node::Action(..)) && it.variables.is_empty())
    }

    pub fn prints(&self) -> bool {
        self.printed().is_some() || matches!(self.node, Node::Template { .. })
    }

    /// Those in parentheses included.
    pub fn commands(&self) -> Vec<&'s Command> {
        let mut commands: Vec<&Command> =
            self.pipeline.iter().flat_map(|it| &it.commands).collect();
        let mut next = 0;
        while let Some(&command) = commands.get(next) {
            for operand in std::iter::once(&command.head).chain(&command.arguments) {
                if let Term::Group(inner) = &operand.term {
                    commands.extend(&inner.commands);
                }
            }
            next += 1;
        }
        commands
    }

    pub fn operands(&self) -> impl Iterator<Item = &'s Operand> + use<'s> {
        self.commands().into_iter().flat_map(|it| std::iter::once(&it.head).chain(&it.arguments))
    }

    pub fn uses(&self, functions: &[&str]) -> bool {
        self.commands().iter().any(|command| functions.contains(&function_of(command)))
    }

    /// Its last call of `indent` or `nindent` with a constant width.
    pub fn indentation(&self) -> Option<Indentation<'s>> {
        self.printed()?.commands.iter().rev().find_map(|command| {
            let (operand, function) = (command.arguments.first()?, function_of(command));
            let (Term::Int(width), "indent" | "nindent") = (&operand.term, function) else {
                return None;
            };
            let width = usize::try_from(*width).ok()?;
            Some(Indentation { command, width, width_range: operand.extent.range() })
        })
    }
}

#[derive(Clone)]
pub struct Indentation<'s> {
    pub command: &'s Command,
    pub width: usize,
    pub width_range: Range<usize>,
}
