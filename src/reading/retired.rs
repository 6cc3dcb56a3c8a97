//! Guards that look for a key's old name, in order to refuse it or to warn of it.

use template::ast::{self, Control, Node, Pipeline};

use super::frame::Frame;
use super::keys::KeyId;
use super::reader::Reader;
use super::syntax;

impl<'a> Reader<'a> {
    /// `first_read` is where the reads of the condition start.
    pub(super) fn note_retired(&mut self, frame: &Frame<'a>, control: &Control, first_read: usize) {
        let reads = self.seen.reads[first_read..].iter().map(|&(key, _)| key);
        let absent: Vec<KeyId> = reads.filter(|&key| !self.keys[key].is_declared()).collect();
        if absent.is_empty() {
            return;
        }
        let guard = frame.site(control.condition.extent);
        if let Some(call) = refusal(&control.then) {
            self.seen.refusals.extend([guard, frame.site(call.extent)]);
        }
        for key in absent {
            let path = self.keys.path(self.keys.scope_of(key), key);
            // In a manifest, a single word is likelier the field that the value goes into.
            let is_prose = guard.is_in_notes() || path.contains('.');
            self.keys[key].is_retired |= tells_of(frame, &control.then, &path, is_prose);
        }
    }
}

/// The call of `fail` that the nodes make, whatever the values are.
fn refusal(nodes: &[Node]) -> Option<&Pipeline> {
    nodes.iter().find_map(|node| match node {
        Node::Action(pipeline, _) if syntax::calls(pipeline.commands.last()?, &["fail"]) => {
            Some(pipeline)
        }
        _ => None,
    })
}

/// Whether a sentence among the nodes names the path. Their plain text counts if it `is_prose`.
fn tells_of(frame: &Frame, nodes: &[Node], path: &str, is_prose: bool) -> bool {
    let mut is_named = false;
    ast::walk(nodes, &mut |node| {
        if let (Node::Text(extent), true) = (node, is_prose) {
            is_named |= names(frame.text(*extent), path);
        }
        syntax::each_command(node, &mut |command| {
            let operands = std::iter::once(&command.head).chain(&command.arguments);
            let mut strings = operands.filter_map(|operand| operand.string(frame.unit.text));
            is_named |= strings.any(|text| names(text, path));
        });
    });
    is_named
}

/// Whether the path is one word of a sentence, and not the name in a `name: value` or `name=value`.
fn names(text: &[u8], path: &str) -> bool {
    String::from_utf8_lossy(text).lines().any(|line| {
        let words = || line.split_ascii_whitespace();
        let is_path = |word: &str| {
            let word = word.trim_matches(['`', '"', '\'', '(', ')', ',', '.', '*']);
            word.strip_prefix("Values.").unwrap_or(word) == path
        };
        words().filter(|word| word.chars().any(char::is_alphabetic)).count() > 2
            && words().any(is_path)
    })
}
