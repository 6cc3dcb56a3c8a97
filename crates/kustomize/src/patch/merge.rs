//! Strategic merge, as kustomize does it, which is not quite as the API server does.
//!
//! A patch tidies the whole object, also where it says nothing: a key with nothing after it goes,
//! and so does an item whose merge key a later item repeats.

use super::schema::{CustomSchema, Schema};
use crate::problem::{Problem, ProblemKind, Remark, RemarkKind};
use crate::tree::{Data, Entry, Node};

const DIRECTIVE: &str = "$patch";
/// Merging compares each item with each other.
const MAX_ITEMS: usize = 10_000;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Directive {
    Merge,
    Replace,
    Delete,
}

/// What an item of a list has under each merge key.
type Identity = Vec<Option<String>>;

pub(crate) struct Merger<'s> {
    custom: Option<&'s CustomSchema>,
    /// Whether the merge is inside a part that the object lacks.
    is_adopting: bool,
    pub problems: Vec<Problem>,
    pub remarks: Vec<Remark>,
}

impl<'s> Merger<'s> {
    pub fn new(custom: Option<&'s CustomSchema>) -> Self {
        Self { custom, is_adopting: false, problems: Vec::new(), remarks: Vec::new() }
    }

    /// False if the patch deletes the object.
    pub fn merge_object(&mut self, object: &mut Node, patch: &Node) -> bool {
        self.merge_in_place(object, Some(patch), None)
    }

    /// kustomize loses what would replace an object or an item as a whole.
    fn merge_in_place(
        &mut self,
        node: &mut Node,
        patch: Option<&Node>,
        schema: Option<Schema<'s>>,
    ) -> bool {
        let is_replaced = patch.is_some_and(|it| self.directive(it) == Directive::Replace);
        is_replaced || self.merge(node, patch, schema)
    }

    fn directive(&mut self, patch: &Node) -> Directive {
        let Some(directive) = patch.get(DIRECTIVE) else { return Directive::Merge };
        match directive.text() {
            "replace" => return Directive::Replace,
            "delete" => return Directive::Delete,
            "merge" => {}
            _ => {
                let message = "`$patch` must be `merge`, `replace` or `delete`";
                self.problems.push(ProblemKind::Patch.at(&directive.span, message));
            }
        }
        Directive::Merge
    }

    /// Whether the node stays.
    fn merge(&mut self, node: &mut Node, patch: Option<&Node>, schema: Option<Schema<'s>>) -> bool {
        match patch {
            Some(patch) if patch.is_null() => return false,
            Some(patch) if node.is_null() => *node = blank_like(patch),
            Some(patch) if node.is_map() != patch.is_map() || node.is_list() != patch.is_list() => {
                let message = format!("{} cannot be merged into {}", patch.shape(), node.shape());
                let problem = ProblemKind::Patch.at(&patch.span, message);
                self.problems.push(problem.with_label(&node.span, "this is patched"));
                return true;
            }
            None if node.is_null() => return !node.text().is_empty(),
            _ => {}
        }
        if node.is_map() {
            return self.merge_maps(node, patch, schema);
        }
        let keys = schema.filter(|_| node.is_list()).map(Schema::merge_keys).unwrap_or_default();
        if !keys.is_empty() {
            return self.merge_lists(node, patch, &keys, schema.and_then(Schema::item));
        }
        patch.into_iter().for_each(|patch| node.assign(patch.clone()));
        true
    }

    /// What is left of a part of the patch that has nothing to merge into.
    fn adopt(&mut self, patch: &Node, schema: Option<Schema<'s>>) -> Option<Node> {
        if patch.as_scalar().is_some() {
            return (!patch.is_null()).then(|| patch.clone());
        }
        // Where the list is the very field that is new, kustomize takes a directive for an item.
        let key = schema.and_then(|schema| schema.merge_keys().first().copied());
        if let Some((key, item)) = key.zip(patch.items().iter().rfind(is_directive))
            && !self.is_adopting
        {
            self.remark_on_keyless(item, key);
            return Some(Node::list(vec![item.clone()], &patch.span));
        }
        let (mut node, was_adopting) = (blank_like(patch), self.is_adopting);
        self.is_adopting = true;
        let stays = self.merge(&mut node, Some(patch), schema);
        self.is_adopting = was_adopting;
        stays.then_some(node)
    }

    fn remark_on_keyless(&mut self, item: &Node, key: &str) {
        let kind = RemarkKind::ItemWithoutKey { key: key.to_owned() };
        self.remarks.push(Remark { kind, span: item.span.first_line() });
    }

    fn merge_maps(
        &mut self,
        map: &mut Node,
        patch: Option<&Node>,
        schema: Option<Schema<'s>>,
    ) -> bool {
        let schema = schema
            .or_else(|| Schema::of(map, self.custom))
            .or_else(|| Schema::of(patch?, self.custom));
        match patch.map(|patch| (self.directive(patch), patch)) {
            Some((Directive::Delete, _)) => return false,
            Some((Directive::Replace, patch)) => *map = blank_like(patch),
            _ => {}
        }
        let Data::Map(entries) = &mut map.data else { return true };
        let field = |key: &str| schema?.field(key);
        let mut added = Vec::new();
        for Entry { key, span, value, flaw } in patch.map_or(&[][..], Node::entries) {
            let is_known = entries.iter().chain(&added).any(|known| known.key == *key);
            if !is_known
                && key != DIRECTIVE
                && let Some(value) = self.adopt(value, field(key))
            {
                added.push(Entry { flaw: *flaw, ..Entry::new(key, span, value) });
            }
        }
        entries.retain_mut(|Entry { key, value, .. }| {
            self.merge(value, patch.and_then(|patch| patch.get(key)), field(key))
        });
        entries.append(&mut added);
        true
    }

    fn merge_lists(
        &mut self,
        list: &mut Node,
        patch: Option<&Node>,
        keys: &[&str],
        schema: Option<Schema<'s>>,
    ) -> bool {
        let Data::List(items) = &mut list.data else { return true };
        if items.len() + patch.map_or(0, |patch| patch.items().len()) > MAX_ITEMS {
            let message = format!("chartlint merges lists of at most {MAX_ITEMS} items");
            self.problems.push(ProblemKind::Limit.at(&list.span, message));
            return true;
        }
        let (directives, changes): (Vec<_>, Vec<_>) =
            patch.map_or(&[][..], Node::items).iter().partition(is_directive);
        match directives.first().map(|item| self.directive(item)) {
            Some(Directive::Delete) => return false,
            Some(Directive::Replace) => items.clear(),
            _ => {}
        }
        // A key that no item has does not count.
        let is_used = |key: &&str| {
            items.iter().chain(changes.iter().copied()).any(|it| value_of(it, key).is_some())
        };
        let used: Vec<_> = keys.iter().copied().filter(is_used).collect();
        let keys = if used.is_empty() { keys } else { &used };
        let identity = |item: &Node| keys.iter().map(|key| value_of(item, key)).collect();
        let changes: Vec<(Identity, _)> =
            changes.into_iter().map(|it| (identity(it), it)).collect();
        let mut old: Vec<(Identity, _)> = items.drain(..).map(|it| (identity(&it), it)).collect();
        let loses_items = old.len() + changes.len() > 1;
        if old.is_empty() {
            // kustomize merges a new list with itself, which keeps an item without a key.
            let keyless = changes.iter().filter(|it| it.0.iter().all(Option::is_none));
            old.extend(keyless.map(|(id, item)| (id.clone(), (*item).clone())));
        }

        // The patch's items lead. A place without a node is kept for an old item.
        let mut merged: Vec<(Identity, Option<Node>)> = Vec::new();
        for id in identities(changes.iter().map(|it| &it.0).chain(old.iter().map(|it| &it.0))) {
            let change = changes.iter().find(|it| covers(&id, &it.0)).map(|it| it.1);
            if id.iter().all(Option::is_none) {
                if let Some((_, item)) = changes.iter().find(|it| it.0 == id && loses_items) {
                    self.remark_on_keyless(item, keys[0]);
                }
                old.retain(|it| it.0.contains(&None));
                continue;
            }
            let place = match old.iter_mut().find(|it| covers(&id, &it.0)) {
                Some((_, item)) => self.merge_in_place(item, change, schema).then_some(None),
                None => change.and_then(|change| self.adopt(change, schema)).map(Some),
            };
            match place {
                Some(node) => merged.push((id, node)),
                None => old.retain(|it| it.0.contains(&None) || !covers(&id, &it.0)),
            }
        }
        for (id, item) in old.into_iter().filter(|(_, item)| !item.is_empty()) {
            // With several keys, an old item moves to the end, and pushes out all that it covers.
            if keys.len() > 1 || id.contains(&None) {
                merged.retain(|it| !id.iter().all(Option::is_none) && !covers(&id, &it.0));
            }
            match merged.iter_mut().find(|it| it.0 == id) {
                Some((_, place)) => *place = Some(item),
                None => merged.push((id, Some(item))),
            }
        }
        items.extend(merged.into_iter().filter_map(|(_, item)| item));
        true
    }
}

fn is_directive(item: &&Node) -> bool {
    matches!(item.entries(), [only] if only.key == DIRECTIVE)
}

fn blank_like(patch: &Node) -> Node {
    match patch.data {
        Data::Scalar(_) => Node::string("", &patch.span),
        Data::List(_) => Node::list(Vec::new(), &patch.span),
        Data::Map(_) => Node::map([], &patch.span),
    }
}

fn value_of(item: &Node, key: &str) -> Option<String> {
    let field = item.field_or_self(key).filter(|it| !it.is_null() && !it.text().is_empty());
    field.map(|field| field.text().to_owned())
}

/// Whether an item has all that `id` gives.
fn covers(id: &Identity, item: &Identity) -> bool {
    id.iter().zip(item).all(|(wanted, has)| wanted.is_none() || wanted == has)
}

/// Each identity once. One that lacks a key gives way to one that has it: `80` to `80/TCP`.
fn identities<'i>(all: impl Iterator<Item = &'i Identity> + Clone) -> Vec<Identity> {
    let mut distinct: Vec<Identity> = Vec::new();
    for id in all.clone() {
        let is_partial = id.contains(&None) && id.iter().any(Option::is_some);
        let fuller = all.clone().take_while(|_| is_partial).find(|it| *it != id && covers(id, it));
        let id = fuller.unwrap_or(id);
        if !distinct.contains(id) {
            distinct.push(id.clone());
        }
    }
    distinct
}
