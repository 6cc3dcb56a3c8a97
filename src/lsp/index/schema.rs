//! Where a values.schema.json names a value.

use helm::Instance;
use source::Span;
use value::Arena;
use yaml::Node;

use super::{ANY, Index};

const COMBINERS: [&str; 7] = ["allOf", "anyOf", "oneOf", "not", "if", "then", "else"];

/// The keys under `properties` and the items of `required`, in each chart on the way to it.
pub fn mentions(index: &Index, path: &[String]) -> Vec<Span> {
    let (arena, mut spans) = (Arena::new(), Vec::new());
    for instance in Instance::whole(&arena, &index.renderer.chart).all() {
        let depth = if path[0] == "global" { 0 } else { instance.scope.len() };
        let is_on_way = path.len() > depth
            && path[..depth].iter().zip(instance.scope).all(|(key, name)| key == name);
        let Some(schema) = instance.chart.schema.as_ref().filter(|_| is_on_way) else { continue };
        let Ok(document) = yaml::parse_first(&schema.file.bytes) else { continue };
        let Some((name, way)) = path[depth..].split_last() else { continue };
        let holders = way.iter().fold(parts(vec![document.root()]), |holders, key| {
            parts(holders.into_iter().flat_map(|holder| below(holder, key)).collect())
        });
        for holder in holders {
            let property = Some(holder.get("properties").get(name))
                .filter(|it| !it.is_absent())
                .map(Node::key);
            let named =
                holder.get("required").items().filter(|item| item.text() == name).chain(property);
            spans.extend(named.map(|node| Span::new(&schema.file, node.range_of(0..name.len()))));
        }
    }
    spans
}

fn below<'d>(holder: Node<'d>, key: &str) -> Vec<Node<'d>> {
    let properties =
        holder.get("properties").entries().filter(|(name, _)| key == ANY || *name == key);
    let others = ["items", "additionalProperties"].map(|word| holder.get(word));
    properties.map(|(_, node)| node).chain(others).filter(|it| it.is_map()).collect()
}

/// The schemas, with all that they combine or refer to in the same file.
fn parts(mut all: Vec<Node>) -> Vec<Node> {
    let mut next = 0;
    while let Some(&schema) = all.get(next) {
        next += 1;
        let pointer = schema.get("$ref").text().strip_prefix("#/");
        let referred = pointer.map(|it| it.split('/').fold(schema.document().root(), Node::get));
        let combined =
            COMBINERS.iter().map(|word| schema.get(word)).flat_map(|it| it.items().chain([it]));
        for part in combined.chain(referred).filter(|it| it.is_map()) {
            if !all.contains(&part) {
                all.push(part);
            }
        }
    }
    all
}
