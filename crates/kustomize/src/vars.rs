//! `vars`, and the `$(NAME)` that they fill in.

use rustc_hash::FxHashMap;

use crate::builder::Builder;
use crate::fields::Purpose;
use crate::kinds::Gvk;
use crate::layer::Step;
use crate::problem::{ProblemKind, Result};
use crate::resource::{Id, Resource};
use crate::tree::{Data, Node, Tag, path};

type Values = FxHashMap<String, Node>;

impl Step<'_, '_> {
    /// Ties a var to its object, whose value is read only when the build ends.
    pub fn declare(&mut self, var: &Node) {
        let reference = var.get("objref").unwrap_or(var);
        let mut gvk = Gvk::of_fields(reference);
        if let Some(version) = reference.given("apiVersion") {
            let named = Gvk::new(version.text(), gvk.kind);
            gvk = if named.group.is_empty() { Gvk { group: gvk.group, ..named } } else { named };
        }
        let fits = |id: Id| {
            (id.gvk, id.name) == (gvk, reference.text_at("name"))
                && reference.given("namespace").is_none_or(|it| it.text() == id.namespace)
        };
        match self.only(&reference.span, &"this `objref`", |it| it.ids().any(fits)) {
            Ok(Some(index)) => self.layer.resources[index].vars.push(var.text_at("name").into()),
            Ok(None) => {}
            Err(problem) => return self.builder.refuse(problem),
        }
        self.add_var(var.clone());
    }

    pub fn add_var(&mut self, var: Node) {
        let name = var.text_at("name");
        match self.layer.vars.iter().find(|known| known.text_at("name") == name) {
            None => self.layer.vars.push(var),
            Some(first) => self.builder.refuse(
                ProblemKind::Duplicate
                    .at(var.span_at("name"), format!("the var `{name}` is declared twice"))
                    .with_label(first.span_at("name"), "it is here too"),
            ),
        }
    }

    pub fn expand_vars(&mut self) {
        if self.layer.vars.is_empty() {
            return;
        }
        let mut values = Values::default();
        for var in std::mem::take(&mut self.layer.vars) {
            let name = var.text_at("name");
            let holds = |it: &&Resource| it.vars.iter().any(|known| known == name);
            let Some(resource) = self.layer.resources.iter().find(holds) else {
                let reference = var.get("objref").unwrap_or(&var);
                let message = format!("no object fits the `objref` of the var `{name}`");
                let problem = ProblemKind::NoTarget.at(reference.span_at("name"), message);
                self.refuse_missing(reference.text_at("name"), problem);
                continue;
            };
            let value = self.builder.attempt(value_of(&var, resource));
            values.extend(value.filter(|it| it.as_scalar().is_some()).map(|it| (name.into(), it)));
        }
        for spec in self.layer.config.specs(&Purpose::Vars) {
            for resource in &mut self.layer.resources {
                let each = &mut |field: &mut Node| expand_field(field, &values, self.builder);
                let expanded = spec.visit(&mut resource.node, None, each);
                self.builder.attempt(expanded);
            }
        }
    }
}

fn value_of(var: &Node, resource: &Resource) -> Result<Node> {
    let written = var.get("fieldref").and_then(|it| it.given("fieldPath"));
    let text = written.map_or("metadata.name", Node::text);
    // Here an index may also follow its key, as in `ports[0]`.
    let parts = path::parse(text).into_iter().flat_map(|part| {
        let indexed = match &part {
            path::Part::Key(key) => key.strip_suffix(']').and_then(|it| it.rsplit_once('[')),
            _ => None,
        };
        match indexed.and_then(|(key, index)| Some((key.to_owned(), index.parse().ok()?))) {
            Some((key, index)) => vec![path::Part::Key(key), path::Part::Index(index)],
            None => vec![part],
        }
    });
    resource.node.follow(&parts.collect::<Vec<_>>()).cloned().ok_or_else(|| {
        let message = format!("{} has no `{text}`", resource.id());
        ProblemKind::Replacement.at(&written.unwrap_or(var).span, message)
    })
}

fn expand_field(field: &mut Node, values: &Values, builder: &mut Builder) -> Result<()> {
    let is_string =
        |it: &Node| it.as_scalar().is_some_and(|it| matches!(it.tag, Tag::String | Tag::Open));
    if let Some(item) = field.items().iter().find(|item| !is_string(item)) {
        let message = format!("with `vars`, kustomize needs a string here, not {}", item.shape());
        return Err(ProblemKind::Object.at(&item.span, message));
    }
    let mut expand =
        |it: &mut Node| if is_string(it) { expand(it, values, builder) } else { Ok(()) };
    match &mut field.data {
        Data::Scalar(_) => expand(field),
        Data::List(items) => items.iter_mut().try_for_each(expand),
        Data::Map(entries) => entries.iter_mut().try_for_each(|entry| expand(&mut entry.value)),
    }
}

/// A string that is one var takes that var's type. `$$` stands for `$`.
fn expand(string: &mut Node, values: &Values, builder: &mut Builder) -> Result<()> {
    let (mut expanded, mut rest) = (String::new(), string.text());
    while let Some((before, after)) = rest.split_once('$') {
        expanded.push_str(before);
        let reference = after.strip_prefix('(').and_then(|inner| inner.split_once(')'));
        rest = match reference.map(|(name, tail)| (name, values.get(name), tail)) {
            Some((_, Some(value), ""))
                if after.len() + 1 == string.text().len() && !value.is_null() =>
            {
                builder.spend(value.weight(), &string.span)?;
                *string = value.clone();
                return Ok(());
            }
            Some((_, Some(value), tail)) => {
                builder.spend(value.weight(), &string.span)?;
                expanded.push_str(value.text());
                tail
            }
            Some((name, None, tail)) => {
                expanded.extend(["$(", name, ")"]);
                tail
            }
            None => {
                expanded.push('$');
                after.strip_prefix('$').unwrap_or(after)
            }
        };
    }
    if rest.len() < string.text().len() {
        string.rewrite(expanded + rest);
    }
    Ok(())
}
