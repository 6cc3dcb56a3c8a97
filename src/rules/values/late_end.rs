//! An `end` that comes late, so that one field's guard takes in the next field of the pod.

use kube::api::Type;
use template::ast::{Control, Keyword, Node};

use super::lost_option::HOLDERS;
use super::narrow_guard::{RULE, own_list};
use crate::diagnostic::Finding;
use crate::reading::{KeyId, Keys, Script};
use crate::rules::sites::read_finding;

/// The field that starts a block.
struct OptionalField<'s> {
    indent: usize,
    name: &'s str,
    /// The list or map that guards it.
    key: KeyId,
}

impl<'s> OptionalField<'s> {
    fn of(keys: &Keys, script: &'s Script, block: &Control) -> Option<Self> {
        let Some(Node::Text(header)) = block.then.first() else { return None };
        let (_, key) = own_list(keys, script, block).filter(|_| block.keyword != Keyword::Range)?;
        let line = script.text(*header).lines().find(|line| !line.trim().is_empty())?;
        let (name, _) = line.trim_start().split_once(':')?;
        Some(Self { indent: line.len() - line.trim_start().len(), name, key })
    }

    fn is_sibling(&self, other: &Self) -> bool {
        let has_both =
            |holder: &Type| holder.field(self.name).and(holder.field(other.name)).is_some();
        self.indent == other.indent
            && self.key != other.key
            && self.name != other.name
            && HOLDERS.into_iter().filter_map(Type::named).any(has_both)
    }
}

pub fn check(keys: &Keys, script: &Script, outer: &Control) -> Option<Finding> {
    let own = OptionalField::of(keys, script, outer)?;
    let mut inside = outer.then.iter().filter_map(|node| match node {
        Node::Control(inner) => Some((inner, OptionalField::of(keys, script, inner)?)),
        _ => None,
    });
    let (inner, next) = inside.find(|(_, field)| own.is_sibling(field))?;
    let (path, guard) = (keys.own_path(next.key), keys.own_path(own.key));
    let message = format!("`{path}` alone has no effect: it stands inside the guard of `{guard}`");
    let finding = read_finding(&RULE, RULE.severity, script.span(outer.condition.extent), message)
        .with_label(script.span(inner.condition.extent), "this is another field")
        .with_help(format!("move the guard's `end` up, to follow `{}`", own.name));
    Some(finding)
}
