//! RFC 6902, with the liberties that kustomize takes: `replace` adds a key that is absent, and a
//! negative index counts from the end.

use crate::problem::{ProblemKind, Result};
use crate::tree::{Data, MAX_DEPTH, Node, Tag};

/// The `path` or the `from` of an operation.
struct Pointer<'o> {
    written: &'o Node,
    parents: Vec<String>,
    key: String,
}

impl<'o> Pointer<'o> {
    fn read(operation: &'o Node, field: &str) -> Result<Self> {
        let needs = |span, what| ProblemKind::Patch.at(span, format!("`{field}` {what}"));
        let written = operation.get(field).ok_or_else(|| needs(&operation.span, "is missing"))?;
        // Whatever stands before the first slash is skipped.
        let parts = written.text().split('/').skip(1);
        let mut parents: Vec<_> =
            parts.map(|it| it.replace("~1", "/").replace("~0", "~")).collect();
        let key = parents.pop().ok_or_else(|| needs(&written.span, "must start with `/`"))?;
        Ok(Self { written, parents, key })
    }

    fn absent(&self, key: &str, holder: &Node) -> crate::Problem {
        let message = format!("`{}` leads nowhere: there is no `{key}`", self.written.text());
        let keys = holder.entries().iter().map(|entry| entry.key.as_str());
        ProblemKind::Patch.at(&self.written.span, message).suggesting(key, keys)
    }

    /// The collection that holds the place.
    fn holder<'n>(&self, mut node: &'n mut Node) -> Result<&'n mut Node> {
        for key in &self.parents {
            let is_collection = |child: &Node| child.as_scalar().is_none();
            let place = place(node, key).filter(|&at| is_collection(child(node, at)));
            node = child(node, place.ok_or_else(|| self.absent(key, node))?);
        }
        Ok(node)
    }

    /// A key that is absent reads as null.
    fn get(&self, root: &mut Node) -> Result<Node> {
        let holder = self.holder(root)?;
        match place(holder, &self.key) {
            Some(at) => Ok(child(holder, at).clone()),
            None if holder.is_map() => Ok(Node::scalar("null", Tag::Null, &self.written.span)),
            None => Err(self.absent(&self.key, holder)),
        }
    }

    fn remove(&self, root: &mut Node) -> Result<Node> {
        let holder = self.holder(root)?;
        match (place(holder, &self.key), &mut holder.data) {
            (Some(at), Data::List(items)) => Ok(items.remove(at)),
            (Some(at), Data::Map(entries)) => Ok(entries.remove(at).value),
            _ => Err(self.absent(&self.key, holder)),
        }
    }

    fn put(&self, root: &mut Node, value: Node, inserts: bool) -> Result<()> {
        if self.parents.len() + value.depth() >= MAX_DEPTH {
            let message = format!("this nests values past the limit of {MAX_DEPTH} levels");
            return Err(ProblemKind::Limit.at(&self.written.span, message));
        }
        let holder = self.holder(root)?;
        let Data::List(items) = &mut holder.data else {
            holder.set(&self.key, &self.written.span, value);
            return Ok(());
        };
        match index(&self.key, items.len() + usize::from(inserts)) {
            Some(at) if inserts => items.insert(at, value),
            Some(at) => items[at] = value,
            None if inserts && self.key == "-" => items.push(value),
            None => return Err(self.absent(&self.key, holder)),
        }
        Ok(())
    }
}

fn index(key: &str, length: usize) -> Option<usize> {
    let index: isize = key.parse().ok()?;
    let index = if index < 0 { length.checked_add_signed(index)? } else { index.unsigned_abs() };
    (index < length).then_some(index)
}

fn place(holder: &Node, key: &str) -> Option<usize> {
    let in_map = holder.entries().iter().position(|entry| entry.key == key);
    in_map.or_else(|| index(key, holder.items().len()))
}

fn child(holder: &mut Node, place: usize) -> &mut Node {
    if holder.is_list() {
        &mut holder.items_mut()[place]
    } else {
        &mut holder.entries_mut()[place].value
    }
}

pub(super) fn apply(
    root: &mut Node,
    operation: &Node,
    spend: &mut dyn FnMut(usize) -> Result<()>,
) -> Result<()> {
    let null = Node::scalar("null", Tag::Null, &operation.span);
    let value = operation.get("value").unwrap_or(&null);
    let (name, path) = (operation.text_at("op"), || Pointer::read(operation, "path"));
    spend(value.weight())?;
    match name {
        "replace"
            if value.is_map() && operation.get("path").is_some_and(|it| it.text().is_empty()) =>
        {
            *root = value.clone();
            Ok(())
        }
        "add" | "replace" => path()?.put(root, value.clone(), name == "add"),
        "remove" => path()?.remove(root).map(drop),
        "move" => {
            let moved = Pointer::read(operation, "from")?.remove(root)?;
            path()?.put(root, moved, true)
        }
        "copy" => {
            let copy = Pointer::read(operation, "from")?.get(root)?;
            spend(copy.weight())?;
            path()?.put(root, copy, true)
        }
        "test" if path()?.get(root)?.to_json() == value.to_json() => Ok(()),
        "test" => {
            let message = format!("the test of `{}` fails", operation.text_at("path"));
            Err(ProblemKind::Patch.at(&value.span, message))
        }
        _ => {
            let message = "`op` must be `add`, `remove`, `replace`, `move`, `copy` or `test`";
            Err(ProblemKind::Patch.at(operation.span_at("op"), message))
        }
    }
}

/// An object goes through JSON to be patched, and forgets how its scalars were written.
pub(super) fn normalize(node: &mut Node) {
    match &mut node.data {
        Data::Scalar(scalar) if scalar.fits_tag() => scalar.normalize(),
        Data::Scalar(_) => {}
        Data::List(items) => items.iter_mut().for_each(normalize),
        Data::Map(entries) => entries.iter_mut().for_each(|entry| normalize(&mut entry.value)),
    }
}
