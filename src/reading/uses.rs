//! What each name in a template stands for. Only an editor asks for this.

use helm::{RELEASE_FIELDS, ROOT_FIELDS, TemplateFile};
use template::Callee;
use template::ast::{self, Command, Node, Operand, Term};

use super::frame::Frame;
use super::reader::Reader;
use super::shape::{Choice, Object, Shape};
use super::{KeyId, syntax};

const CHART_FIELDS: &[&str] = &[
    "APIVersion",
    "Annotations",
    "AppVersion",
    "Dependencies",
    "Deprecated",
    "Description",
    "Home",
    "Icon",
    "IsRoot",
    "Keywords",
    "KubeVersion",
    "Maintainers",
    "Name",
    "Sources",
    "Type",
    "Version",
];
const FILES_METHODS: &[&str] = &["AsConfig", "AsSecrets", "Get", "GetBytes", "Glob", "Lines"];

/// One of the meanings of a name. A helper that several templates call may give it many.
#[derive(Clone, Copy)]
pub struct Use<'a> {
    /// A part of the very text that it stands in, so its address tells its place.
    pub name: &'a [u8],
    pub meaning: Meaning<'a>,
}

#[derive(Clone, Copy)]
pub enum Meaning<'a> {
    Value(KeyId),
    Helper,
    /// It is no field of the `dict` or built-in object that it is asked of, which has this one.
    NoneBut(&'a str),
}

impl<'a> Reader<'a> {
    /// Notes that `name` was looked up in `holder`.
    pub(super) fn note_use(&mut self, name: &'a [u8], holder: Shape<'a>) {
        let Some(uses) = &mut self.seen.uses else { return };
        let Ok(text) = std::str::from_utf8(name) else { return };
        holder.each(&mut |holder| {
            let fields: Vec<&str> = match holder {
                Shape::Setting(map) => {
                    let meaning = Meaning::Value(self.keys.child(map, text));
                    return uses.push(Use { name, meaning });
                }
                Shape::Dict(entries) => {
                    entries.iter().flat_map(|(key, _)| std::str::from_utf8(key)).collect()
                }
                Shape::Object(Object::Root, _) => ROOT_FIELDS.to_vec(),
                Shape::Object(Object::Release, _) => RELEASE_FIELDS.to_vec(),
                Shape::Object(Object::Chart, _) => CHART_FIELDS.to_vec(),
                Shape::Object(Object::Files, _) => FILES_METHODS.to_vec(),
                Shape::Object(Object::Template, _) => vec!["BasePath", "Name"],
                Shape::Object(Object::Subcharts, scope) => {
                    self.scopes[scope].0.children.iter().map(|child| child.name).collect()
                }
                _ => return,
            };
            if !fields.contains(&text) {
                uses.extend(
                    fields.into_iter().map(|it| Use { name, meaning: Meaning::NoneBut(it) }),
                );
            }
        });
    }

    /// Notes the strings by which a function names a helper or a key.
    pub(super) fn note_named(
        &mut self,
        frame: &Frame<'a>,
        command: &Command,
        arguments: &[Shape<'a>],
    ) {
        let (Some(uses), Term::Function(callee)) = (&mut self.seen.uses, &command.head.term) else {
            return;
        };
        let written = |at: usize| verbatim(command.arguments.get(at)?, frame.unit.text);
        let count = arguments.len();
        let (mut holder, keys, descends) = match (callee.name(), arguments) {
            ("include", _) => {
                return uses.extend(written(0).map(|name| Use { name, meaning: Meaning::Helper }));
            }
            ("index" | "get" | "hasKey", &[holder, ..]) => (holder, 1..count, true),
            ("set" | "unset", &[holder, _, ..]) => (holder, 1..2, false),
            ("pick" | "omit", &[holder, ..]) => (holder, 1..count, false),
            ("dig", &[.., _, holder]) => (holder, 0..count - 2, true),
            ("pluck", [_, holders @ ..]) => (self.choice(Choice::Either, holders), 0..1, false),
            _ => return,
        };
        for at in keys {
            written(at).into_iter().for_each(|name| self.note_use(name, holder));
            if descends {
                holder = self.index(frame, holder, arguments[at]);
            }
        }
    }
}

fn verbatim<'a>(operand: &Operand, text: &'a [u8]) -> Option<&'a [u8]> {
    if let Term::Verbatim(extent) = operand.term { Some(&text[extent.range()]) } else { None }
}

/// The names by which a file calls helpers, in the branches and helpers that nothing reaches too.
pub fn called_names(file: &TemplateFile) -> Vec<&[u8]> {
    let (template, text, mut names) = (file.parsed(), &file.file.bytes[..], Vec::new());
    for body in template.defines.iter().map(|define| &define.body).chain([&template.body]) {
        ast::walk(&body.nodes, &mut |node| {
            if let Node::Template { name_extent, .. } = node {
                names
                    .extend(text.get(name_extent.start as usize + 1..name_extent.end as usize - 1));
            }
            syntax::each_command(node, &mut |command| {
                if matches!(command.head.term, Term::Function(Callee::Include)) {
                    names.extend(command.arguments.first().and_then(|name| verbatim(name, text)));
                }
            });
        });
    }
    names
}
