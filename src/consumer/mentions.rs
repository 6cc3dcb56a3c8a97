//! Which of some keys the actions of a block name, in the helpers that it calls too.
//! That only puts the experiments in order.

use rustc_hash::FxHashMap;
use source::Extent;
use template::ast::{self, Node};

use crate::reading::Helpers;

/// A set of terms. Beyond its size, terms share a place.
pub type Terms = u128;

pub struct Mentions<'m> {
    helpers: &'m Helpers<'m>,
    /// Names such as `host`, and pairs such as `external.host`.
    terms: FxHashMap<Vec<u8>, Terms>,
    of_helpers: FxHashMap<Vec<u8>, Terms>,
}

impl<'m> Mentions<'m> {
    pub fn new(helpers: &'m Helpers<'m>) -> Self {
        Self { helpers, terms: FxHashMap::default(), of_helpers: FxHashMap::default() }
    }

    /// All terms are added before the first block is read.
    pub fn add(&mut self, term: &str) -> Terms {
        let next = 1 << (self.terms.len() as u32 % Terms::BITS);
        *self.terms.entry(term.into()).or_insert(next)
    }

    pub fn in_nodes(&mut self, text: &[u8], nodes: &[Node]) -> Terms {
        let mut terms = 0;
        ast::walk(nodes, &mut |node| match node {
            Node::Action(_, extent) | Node::Template { extent, .. } => {
                terms |= self.in_action(text, *extent)
            }
            Node::Control(control) => terms |= self.in_action(text, control.condition.extent),
            _ => {}
        });
        terms
    }

    pub fn in_action(&mut self, text: &[u8], action: Extent) -> Terms {
        let is_gap = |byte: &u8| !byte.is_ascii_alphanumeric() && !b"._-".contains(byte);
        let mut terms = 0;
        for word in text[action.range()].split(is_gap).filter(|word| word.len() > 1) {
            let (mut start, mut start_before) = (0, 0);
            for name in word.split(|byte| *byte == b'.') {
                let pair = &word[start_before..start + name.len()];
                terms |=
                    [name, pair].iter().filter_map(|it| self.terms.get(*it)).fold(0, |a, b| a | b);
                (start_before, start) = (start, start + name.len() + 1);
            }
            terms |= self.in_helper(word);
        }
        terms
    }

    fn in_helper(&mut self, name: &[u8]) -> Terms {
        let Some(helper) = self.helpers.get(name) else { return 0 };
        if let Some(&terms) = self.of_helpers.get(name) {
            return terms;
        }
        // A helper may call itself.
        self.of_helpers.insert(name.to_vec(), 0);
        let terms = self.in_nodes(&helper.file.file.bytes, &helper.body().nodes);
        self.of_helpers.insert(name.to_vec(), terms);
        terms
    }
}
