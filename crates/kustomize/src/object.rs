//! A built object: its text, and the way back from that text to the files.

use std::ops::Range;
use std::sync::OnceLock;

use source::Span;

use crate::problem::Result;
use crate::tree::Node;

pub struct Object {
    /// Its names before each prefix, suffix or hash.
    pub former_names: Vec<String>,
    node: Node,
    text: String,
    origins: OnceLock<Vec<(Range<usize>, Span)>>,
}

impl Object {
    pub fn new(node: Node) -> Result<Self> {
        Ok(Self { text: node.to_yaml()?, node, former_names: Vec::new(), origins: OnceLock::new() })
    }

    pub(crate) fn formerly(self, former_names: Vec<String>) -> Self {
        Self { former_names, ..self }
    }

    /// One YAML document, as kustomize prints it.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The range in [`Object::text`] of each key and value, with the text that a person would
    /// edit to change it. A collection comes before what it holds. It is worked out on first use.
    pub fn origins(&self) -> &[(Range<usize>, Span)] {
        self.origins.get_or_init(|| {
            let mut origins = Vec::new();
            if let Ok(document) = yaml::parse_first(self.text.as_bytes()) {
                pair_up(document.root(), &self.node, &mut origins);
            }
            origins
        })
    }

    /// The origin of the smallest key or value that holds this range of [`Object::text`].
    pub fn origin_of(&self, range: Range<usize>) -> &Span {
        let origins = self.origins();
        let before = &origins[..origins.partition_point(|(known, _)| known.start <= range.start)];
        let holder = before.iter().rfind(|(known, _)| known.end >= range.end);
        holder.map_or(&self.node.span, |(_, span)| span)
    }
}

fn pair_up(printed: yaml::Node, node: &Node, origins: &mut Vec<(Range<usize>, Span)>) {
    origins.push((printed.range(), node.span.clone()));
    printed.items().zip(node.items()).for_each(|(printed, item)| pair_up(printed, item, origins));
    for (key, value) in printed.entries() {
        if let Some(entry) = node.entry(key) {
            origins.push((value.key().range(), entry.span.clone()));
            pair_up(value, &entry.value, origins);
        }
    }
}
