//! An entry of `replacements`.

use source::{SourceFile, Span};

use crate::builder::Builder;
use crate::kinds::Gvk;
use crate::kustomization::{REPLACEMENT, Rigour};
use crate::layer::Step;
use crate::problem::{ProblemKind, RemarkKind, Result};
use crate::resource::{Id, Resource, or_default};
use crate::select::{Selector, regex};
use crate::tree::path::{self, Part};
use crate::tree::{Data, Dialect, MAX_DEPTH, Node, Tag, Text};

const DEFAULT_PATH: &str = "metadata.name";

fn refuse<T>(span: &Span, message: impl Into<String>) -> Result<T> {
    Err(ProblemKind::Replacement.at(span, message))
}

/// The `delimiter` and the `index` of a source or a target.
fn cut_of(holder: &Node) -> Option<(&Node, isize)> {
    let options = holder.get("options")?;
    Some((options.given("delimiter")?, options.text_at("index").parse().unwrap_or(0)))
}

impl Step<'_, '_> {
    pub fn replace(&mut self, entry: &Node) {
        let Some(path) = entry.given("path") else {
            let replaced = self.replace_one(entry);
            self.builder.attempt(replaced);
            return;
        };
        if entry.get("source").is_some() || !entry.items_at("targets").is_empty() {
            let message = "a replacement with `path` can have no `source` or `targets`";
            return self.builder.refuse(ProblemKind::Replacement.at(&path.span, message));
        }
        let entries = match self.builder.read_settings(&self.folder.path, path) {
            Some(Node { data: Data::List(entries), .. }) => entries,
            Some(empty) if empty.is_null() => vec![Node::map([], &path.span)],
            file => file.into_iter().collect(),
        };
        for mut entry in entries {
            if self.builder.check(&mut entry, REPLACEMENT, Rigour::Loose) {
                let replaced = self.replace_one(&entry);
                self.builder.attempt(replaced);
            }
        }
    }

    fn replace_one(&mut self, entry: &Node) -> Result<()> {
        let value = match (entry.get("source"), entry.get("sourceValue"), entry.get("targets")) {
            (Some(source), None, Some(_)) => self.source_value(source)?,
            (None, Some(value), Some(_)) => {
                Some(Node::scalar(value.text(), Tag::Open, &value.span))
            }
            _ => {
                let message = "a replacement needs `targets`, and `source` or else `sourceValue`";
                return refuse(&entry.span, message);
            }
        };
        let Some(value) = value else { return Ok(()) };
        for target in entry.items_at("targets") {
            let replaced = self.replace_in(target, &value);
            self.builder.attempt(replaced);
        }
        Ok(())
    }

    /// `None` if there is no such object, which is logged.
    fn source_value(&mut self, source: &Node) -> Result<Option<Node>> {
        let (gvk, name) = (Gvk::of_fields(source), source.text_at("name"));
        let fits = |id: Id| {
            (name.is_empty() || name == id.name)
                && source.given("namespace").is_none_or(|it| it.text() == id.namespace)
                && gvk.admits(id.gvk)
        };
        let is_source = |it: &Resource| {
            it.earlier_ids().any(fits)
                || fits(Id { namespace: or_default(it.namespace()), ..it.id() })
        };
        let span = source.span_at("name");
        let Some(index) = self.only(span, &"this source", is_source)? else {
            self.refuse_missing(name, ProblemKind::NoTarget.at(span, "no object fits this source"));
            return Ok(None);
        };
        let resource = &self.layer.resources[index];
        let path = source.given("fieldPath").map_or(DEFAULT_PATH, Node::text);
        let Some(value) = resource.node.follow(&path::parse(path)).filter(|it| !it.is_empty())
        else {
            return refuse(
                source.span_at("fieldPath"),
                format!("{} has no `{path}`", resource.id()),
            );
        };
        let cut = cut_of(source).filter(|_| !self.builder.is_opaque(value.text()));
        let Some((delimiter, index)) = cut else { return Ok(Some(value.clone())) };
        let mut parts =
            value.as_scalar().into_iter().flat_map(|it| it.text.split(delimiter.text()));
        match usize::try_from(index).ok().and_then(|index| parts.nth(index)) {
            Some(part) => Ok(Some(Node::scalar(part, Tag::Open, &value.span))),
            None => refuse(&delimiter.span, format!("`{path}` has no part with the index {index}")),
        }
    }

    fn replace_in(&mut self, target: &Node, value: &Node) -> Result<()> {
        let Some(select) = target.get("select") else {
            return refuse(&target.span, "a replacement's target needs `select`");
        };
        let selector = Selector::read(select)?;
        let rejections: Vec<_> =
            target.items_at("reject").iter().map(Selector::read).collect::<Result<_>>()?;
        let default = [Node::string(DEFAULT_PATH, &select.span)];
        let paths =
            Some(target.items_at("fieldPaths")).filter(|it| !it.is_empty()).unwrap_or(&default);
        let creates = target.get("options").is_some_and(|options| options.flag("create"));
        let mut is_found = false;
        for resource in &mut self.layer.resources {
            let is_selected = selector.matches_an_id(resource) && selector.matches_marks(resource);
            is_found |= is_selected;
            if !is_selected || rejections.iter().any(|it| it.rejects(resource)) {
                continue;
            }
            if resource.has_notes() {
                resource.table_mut("annotations", &target.span);
            }
            for written in paths {
                let cut = cut_of(target);
                let mut writer = Writer { builder: self.builder, value, written, creates, cut };
                if let Err(problem) = writer.write_all(&mut resource.node) {
                    let label = format!("in {}", resource.id());
                    self.builder.refuse(problem.with_label(resource.name_span(), label));
                }
            }
        }
        self.note_selection(select, (!is_found).then_some(RemarkKind::IdleReplacement));
        Ok(())
    }
}

/// Puts a value wherever one of `fieldPaths` leads.
struct Writer<'w, 'a> {
    builder: &'w mut Builder<'a>,
    value: &'w Node,
    written: &'w Node,
    creates: bool,
    cut: Option<(&'w Node, isize)>,
}

impl Writer<'_, '_> {
    fn write_all(&mut self, object: &mut Node) -> Result<()> {
        let (text, span) = (self.written.text(), &self.written.span);
        let path = path::parse(text);
        if path.len() + self.value.depth() >= MAX_DEPTH {
            let message = format!("this nests values past the limit of {MAX_DEPTH} levels");
            return Err(ProblemKind::Limit.at(span, message));
        }
        match self.descend(object, &path)? {
            true => Ok(()),
            false if self.creates => refuse(span, format!("`{text}` cannot be found or created")),
            false => refuse(span, format!("the target has no `{text}`")),
        }
    }

    /// What to create for the rest of a path to go on in.
    fn blank(&self, rest: &[Part]) -> Node {
        let span = &self.written.span;
        match rest.first() {
            None if self.value.as_scalar().is_some() => Node::scalar("", Tag::Open, span),
            Some(Part::Index(_) | Part::Item { .. }) => Node::list(Vec::new(), span),
            _ => Node::map([], span),
        }
    }

    /// Whether the path led anywhere.
    fn descend(&mut self, node: &mut Node, path: &[Part]) -> Result<bool> {
        let [part, rest @ ..] = path else { return self.write(node).map(|()| true) };
        let span = &self.written.span;
        match (part, &mut node.data) {
            (_, Data::Scalar(scalar)) if scalar.tag == Tag::String => self.write_inside(node, path),
            // kustomize creates the field in a copy of the `null`, and loses it.
            (Part::Key(_), Data::Scalar(it)) if it.tag == Tag::Null && !it.text.is_empty() => {
                Ok(self.creates)
            }
            (Part::Key(key), Data::Map(_)) => {
                if self.creates && node.get(key).is_none() {
                    node.set(key, span, self.blank(rest));
                }
                node.get_mut(key).map_or(Ok(false), |field| self.descend(field, rest))
            }
            (Part::Index(index), Data::List(items)) => {
                if self.creates && *index == items.len() {
                    items.push(self.blank(rest));
                }
                items.get_mut(*index).map_or(Ok(false), |item| self.descend(item, rest))
            }
            (Part::Each, Data::List(items)) => self.descend_each(items.iter_mut(), rest),
            (Part::Item { key, value }, Data::List(items)) => {
                let pattern = regex(value, span)?;
                let fits = |item: &&mut Node| {
                    item.field_or_self(key).is_some_and(|field| pattern.is_match(field.text()))
                };
                let is_found = self.descend_each(items.iter_mut().filter(fits), rest)?;
                if is_found || !self.creates {
                    return Ok(is_found);
                }
                let name = Node::scalar(value, Tag::Open, span);
                let mut item =
                    if key.is_empty() { name } else { Node::map([(&**key, name)], span) };
                let is_found = self.descend(&mut item, rest)?;
                items.push(item);
                Ok(is_found)
            }
            _ => Ok(false),
        }
    }

    fn descend_each<'n>(
        &mut self,
        mut items: impl Iterator<Item = &'n mut Node>,
        rest: &[Part],
    ) -> Result<bool> {
        items.try_fold(false, |is_found, item| Ok(self.descend(item, rest)? || is_found))
    }

    /// A scalar takes only the text, and keeps its type.
    fn write(&mut self, field: &mut Node) -> Result<()> {
        self.builder.spend(self.value.weight(), &self.written.span)?;
        let Data::Scalar(scalar) = &mut field.data else {
            if let Some((delimiter, _)) = self.cut {
                return refuse(&delimiter.span, format!("{} has no parts", field.shape()));
            }
            *field = self.value.clone();
            return Ok(());
        };
        let text = self.value.text();
        scalar.text = match self.cut {
            None => text.to_owned(),
            Some((delimiter, index)) => {
                let mut parts: Vec<_> = scalar.text.split(delimiter.text()).collect();
                match usize::try_from(index).map(|index| parts.get_mut(index)) {
                    Ok(Some(part)) => *part = text,
                    Ok(None) => parts.push(text),
                    Err(_) => parts.insert(0, text),
                }
                parts.join(delimiter.text())
            }
        };
        if self.builder.is_opaque(text) {
            scalar.tag = Tag::String;
        }
        field.span = self.value.span.clone();
        Ok(())
    }

    /// Follows the path into the JSON or YAML that a string holds.
    fn write_inside(&mut self, string: &mut Node, path: &[Part]) -> Result<bool> {
        if self.builder.is_opaque(string.text()) {
            return Ok(true);
        }
        let file = SourceFile::new("", string.text().into());
        let parsed = Text::of_file(&file).first(Dialect::Object);
        let Some(before) = parsed.ok().filter(|it| it.as_scalar().is_none()) else {
            return Ok(false);
        };
        let (mut after, cut) = (before.clone(), self.cut.take());
        let is_found = self.descend(&mut after, path);
        self.cut = cut;
        if !is_found? {
            return Ok(false);
        }
        let old = &*String::from_utf8_lossy(&file.bytes);
        let text = if old.trim_start().starts_with(['{', '[']) {
            after.to_json_text(old.contains('\n') && old.contains("  "))
        } else {
            let mut text = old.to_owned();
            let is_edited = splice(&mut text, &before, &after);
            if is_edited { text } else { after.to_yaml()? }.trim().to_owned()
        };
        string.rewrite(text);
        Ok(true)
    }
}

/// Edits the scalars that differ, last first, so that comments and order stay. False if more
/// than scalars differ.
fn splice(text: &mut String, before: &Node, after: &Node) -> bool {
    match (&before.data, &after.data) {
        (Data::Scalar(old), Data::Scalar(new)) if old.text == new.text => true,
        (Data::Scalar(_), Data::Scalar(new)) => {
            let written = match before.span.text().first() {
                Some(b'"') => serde_json::Value::from(&*new.text).to_string(),
                Some(b'\'') => format!("'{}'", new.text.replace('\'', "''")),
                _ => after.to_yaml().unwrap_or_default().trim_end().to_owned(),
            };
            let range = before.span.range.clone();
            let fits = !written.contains('\n')
                && !range.is_empty()
                && text.get(range.clone()).map(str::as_bytes) == Some(before.span.text());
            if fits {
                text.replace_range(range, &written);
            }
            fits
        }
        (Data::List(old), Data::List(new)) if old.len() == new.len() => {
            old.iter().zip(new).rev().all(|(old, new)| splice(text, old, new))
        }
        (Data::Map(old), Data::Map(new)) if old.len() == new.len() => {
            let mut pairs = old.iter().zip(new).rev();
            pairs.all(|(old, new)| old.key == new.key && splice(text, &old.value, &new.value))
        }
        _ => false,
    }
}
