//! What the blocks that a render did not enter would write.

use bstr::ByteSlice;
use helm::{KeyPath, RenderedFile};
use rustc_hash::FxHashSet;
use source::Span;
use template::{Decision, ast};
use value::Unit;

use crate::evaluate::{FileNotes, Grounds, Skipped};
use crate::rules::Lack;

/// What a block should supply.
pub struct Sought<'s> {
    pub lack: &'s Lack,
    pub way: &'s [Span],
    /// A number is known in the templates by the key that gives it.
    pub keys: Vec<String>,
}

impl<'s> Sought<'s> {
    pub fn new(lack: &'s Lack, grounds: &'s Grounds) -> Self {
        let marked =
            grounds.marked.iter().filter(|_| lack.object.is_none() && !lack.harm.is_refused());
        let keys =
            marked.map(|it| KeyPath(it.path.0[it.path.0.len().saturating_sub(2)..].to_vec()));
        Self { lack, way: &grounds.way, keys: keys.map(|it| it.to_string()).collect() }
    }

    pub fn leads_through(&self, file: &RenderedFile) -> bool {
        self.way.iter().any(|span| span.file.path == file.template.file.path)
    }

    /// Whether a file's cached result is known to have no block worth entering.
    pub fn is_not_in(&self, file: &RenderedFile) -> bool {
        let lacks_it = |Skipped { text, has_outer_part }: &Skipped| {
            let is_near = *has_outer_part && self.lack.object.is_some();
            !is_near && self.keys.iter().chain([&self.lack.text]).all(|it| !text.contains_str(it))
        };
        let skipped = FileNotes::of(file).and_then(|notes| notes.skipped.get());
        !self.leads_through(file) && (self.lack.harm.is_refused() || skipped.is_some_and(lacks_it))
    }
}

/// The text and the actions of the side of a guard that did not run, apart from white space.
pub fn skipped_text<'a>(decision: &Decision<'a>) -> Vec<&'a [u8]> {
    let Unit::File(file) = decision.place.unit else { return Vec::new() };
    let side = if decision.taken { &decision.control.otherwise } else { &decision.control.then };
    let mut texts = Vec::new();
    ast::walk(side, &mut |node| {
        if let ast::Node::Text(text) | ast::Node::Action(_, text) = node {
            texts.extend(Some(file.bytes[text.range()].trim_ascii()).filter(|it| !it.is_empty()));
        }
    });
    texts
}

pub fn is_outer_part(decision: &Decision, skipped: &[&[u8]]) -> bool {
    decision.within.is_none()
        && !decision.taken
        && !skipped.iter().any(|it| it.contains_str("kind:"))
}

pub fn skipped_in(decisions: &[Decision]) -> Skipped {
    let (mut text, mut has_outer_part, mut seen) = (Vec::new(), false, FxHashSet::default());
    for decision in decisions {
        let side =
            (std::ptr::from_ref(decision.control), decision.taken, decision.within.is_none());
        if seen.insert(side) {
            let skipped = skipped_text(decision);
            has_outer_part |= is_outer_part(decision, &skipped);
            skipped.iter().for_each(|part| text.extend_from_slice(part));
        }
    }
    Skipped { text, has_outer_part }
}
