//! Tells from the origins of a faulty text whether an action spoiled a sound value.

use std::ops::Range;

use bstr::ByteSlice;
use helm::Key;
use template::{Source, Strand, span_of};
use value::Giver;
use yaml::{Kind, Node};

use super::grounds::{MAX_ENTRIES, Use, setting, type_of};
use super::rendered::Rendered;
use crate::rules::Claim;

/// How an action spoils a value that is right as it stands in the values.
#[derive(Clone, Copy, PartialEq)]
pub enum Slip {
    /// It lacks a `quote`, a `toYaml` or a `b64enc`, or has a `quote` too many.
    Printing,
    /// It is indented so that a map's keys land beside the key that should hold them.
    Indentation,
}

impl Rendered<'_, '_> {
    /// The innermost action that printed the start of a range.
    fn action_at(&self, node: Node, range: Range<usize>) -> Option<(usize, u32)> {
        let strands = self.strands(node.document(), range);
        let strand = strands.iter().find(|it| setting(it).is_some()).or(strands.first())?;
        strand.way.last().map(|place| (std::ptr::from_ref(place.unit).addr(), place.start))
    }

    /// Whether a value is printed by another action than the `:` or the `-` before it.
    pub(super) fn has_own_action(&self, node: Node) -> bool {
        let range = node.range();
        let before = node.document().source()[..range.start].trim_end().len();
        self.action_at(node, before.saturating_sub(1)..before) != self.action_at(node, range)
    }

    /// Whether an entry that an action printed follows a key that the template left without a value.
    pub(super) fn has_left_its_parent<'n>(&self, node: Node<'n>, setting: Option<&Use>) -> bool {
        let ways = |entry: Node| {
            self.strands(entry.document(), entry.key().range()).into_iter().next().map(|it| it.way)
        };
        let Some(own) = ways(node).filter(|way| !way.is_empty()) else { return false };
        let is_from_further_out =
            |entry: &Node| ways(*entry).is_some_and(|way| way.len() < own.len());
        let siblings = node.parent().into_iter().flat_map(Node::entries).map(|(_, value)| value);
        let before: Vec<Node> = siblings.take_while(|it| *it != node).collect();
        let holder = before.into_iter().rev().take(MAX_ENTRIES).find(is_from_further_out);
        // The entry may have left several maps and lists.
        let last_in = |it: &Node<'n>| it.entries().map(|(_, value)| value).chain(it.items()).last();
        let holder = std::iter::successors(holder, last_in).last();
        setting.is_none_or(
            |it| matches!(it.path.0.last(), Some(Key::Name(name)) if name == node.name()),
        ) && holder.is_some_and(|holder| holder.kind() == Kind::Null && takes_map(holder))
    }

    /// Whether a scalar is one setting, which a function such as `quote` would make fit its place.
    pub(super) fn is_misprinted(&self, node: Node, strands: &[Strand], claim: &Claim) -> bool {
        let [only] = strands.iter().filter_map(setting).collect::<Vec<_>>()[..] else {
            return false;
        };
        if node.text().is_empty() {
            return false;
        }
        let root = node.document().root();
        let is_encoded =
            root.get("kind").text() == "Secret" && node.parent() == Some(root.get("data"));
        // A made-up value shows a missing `quote` only where a user may give any text.
        let is_free_text = || {
            let holder = node.parent().and_then(type_of);
            holder.is_some_and(|it| {
                it.starts_with("map[")
                    || (it == "EnvVar" && node.name() == "value")
                    || it == "[]string"
            })
        };
        let is_made_up = only.giver() == Some(Giver::Explorer);
        let takes_text = || {
            if is_made_up {
                is_free_text() && !is_encoded
            } else {
                type_of(node).is_none_or(|name| name == "string")
            }
        };
        let default = only.written.and_then(|(_, node)| node);
        let changed_type =
            default.is_some_and(|it| it.as_str().is_some() != node.as_str().is_some());
        // Text is traced to a part of itself, and anything else as a whole.
        let is_formatted = |it: &Strand| matches!(&it.source, Source::Setting { part, .. } if part.end == usize::MAX);
        let is_go_map = node.text().starts_with("map[") && strands.iter().any(is_formatted);
        match claim {
            Claim::Type if is_go_map && type_of(node).is_some() && takes_map(node) => true,
            Claim::Type => changed_type || (node.as_str().is_none() && takes_text()),
            Claim::Value => is_encoded && (!is_made_up || self.stands_among_encoded(node)),
            _ => false,
        }
    }

    /// Whether the template encodes another value of the same Secret itself.
    fn stands_among_encoded(&self, node: Node) -> bool {
        let encodes = |strand: &Strand| {
            let mut actions = strand.way.iter().filter_map(|place| span_of(*place));
            setting(strand).is_some() && actions.any(|it| it.text().contains_str("b64enc"))
        };
        let is_encoded = |it: Node| self.strands(it.document(), it.range()).iter().any(encodes);
        let mut entries = node.parent().into_iter().flat_map(Node::entries).take(MAX_ENTRIES);
        !is_encoded(node) && entries.any(|(_, other)| is_encoded(other))
    }
}

fn takes_map(node: Node) -> bool {
    type_of(node)
        .is_none_or(|name| name.starts_with("map[") || name.starts_with(char::is_uppercase))
}
