//! A template file as it is written, with the keys that its operands give.

use helm::{Chart, TemplateFile};
use rustc_hash::FxHashMap;
use source::{Extent, Span};
use template::ast::{self, Command, Node, Operand, Pipeline, Term};

use super::{KeyId, Keys, Site, syntax};

pub struct Script<'a> {
    pub chart: &'a Chart,
    pub file: &'a TemplateFile,
    /// In the order of the text. An operand of a helper is there once for each key that it gives.
    reads: Vec<(Extent, KeyId)>,
}

/// Those of the user's own charts.
pub(super) fn all<'a>(root: &'a Chart, reads: &[(KeyId, Site<'a>)]) -> Vec<Script<'a>> {
    let mut by_text = FxHashMap::<*const u8, Vec<(Extent, KeyId)>>::default();
    for &(key, site) in reads {
        by_text.entry(site.unit.text.as_ptr()).or_default().push((site.extent, key));
    }
    let charts = root.all().into_iter().filter(|chart| chart.is_own);
    let files = charts.flat_map(|chart| chart.templates.iter().map(move |file| (chart, file)));
    let script = |(chart, file): (&'a Chart, &'a TemplateFile)| {
        let mut reads = by_text.remove(&file.file.bytes.as_ptr()).unwrap_or_default();
        reads.sort_unstable_by_key(|&(extent, key)| (extent.start, extent.end, key));
        reads.dedup();
        Script { chart, file, reads }
    };
    files.map(script).collect()
}

impl<'a> Script<'a> {
    pub fn source(&self) -> &'a [u8] {
        &self.file.file.bytes
    }

    pub fn text(&self, extent: Extent) -> &'a str {
        std::str::from_utf8(&self.source()[extent.range()]).unwrap_or_default()
    }

    pub fn span(&self, extent: Extent) -> Span {
        Span::new(&self.file.file, extent.range()).first_line()
    }

    /// Whether these bytes stand anywhere in it, which spares most files a walk.
    pub fn mentions(&self, word: &str) -> bool {
        memchr::memmem::find(self.source(), word.as_bytes()).is_some()
    }

    /// The nodes of the file itself, unless it is a partial, and those of each `define`.
    pub fn bodies(&self) -> impl Iterator<Item = &'a [Node]> + use<'a> {
        let template = self.file.parsed();
        let own = Some(&template.body).filter(|_| !self.file.is_partial());
        let defines = template.defines.iter().map(|define| &define.body);
        own.into_iter().chain(defines).map(|body| &body.nodes[..])
    }

    pub fn each_node(&self, mut visit: impl FnMut(&'a Node)) {
        self.bodies().for_each(|nodes| ast::walk(nodes, &mut visit));
    }

    /// Visits each pipeline with the node that holds it, those in parentheses included.
    pub fn each_pipeline(&self, mut visit: impl FnMut(&'a Node, &'a Pipeline)) {
        self.each_node(|node| syntax::each_pipeline(node, &mut |pipeline| visit(node, pipeline)));
    }

    /// Whether it reads a key, or something below it.
    pub fn reads_below(&self, keys: &Keys, key: KeyId) -> bool {
        let depth = keys[key].depth;
        let above = |read: KeyId| keys.ancestry(read).nth(keys[read].depth.checked_sub(depth)?);
        self.reads.iter().any(|&(_, read)| above(read) == Some(key))
    }

    /// The operands that give a key, in the order of the text.
    pub fn reads(&self) -> &[(Extent, KeyId)] {
        &self.reads
    }

    /// The operands within a part of the text that give a key.
    pub fn reads_in(&self, part: Extent) -> &[(Extent, KeyId)] {
        let rest = &self.reads[self.reads.partition_point(|(at, _)| at.start < part.start)..];
        &rest[..rest.partition_point(|(at, _)| at.start < part.end)]
    }

    /// The same for all actions of these nodes, those in branches included.
    pub fn reads_of(&self, nodes: &[Node]) -> Vec<(Extent, KeyId)> {
        let mut reads = Vec::new();
        ast::walk(nodes, &mut |node| {
            if let Some(pipeline) = syntax::pipeline_of(node) {
                reads.extend(self.reads_in(pipeline.extent));
            }
        });
        reads
    }

    /// The key that an operand gives, if it is the same on every run.
    pub fn key_of(&self, operand: &Operand) -> Option<KeyId> {
        if let (Term::Group(inner), []) = (&operand.term, &operand.fields[..]) {
            return self.key_of(lone_operand(inner)?);
        }
        let mut own = self.reads_in(operand.extent).iter().filter(|(at, _)| *at == operand.extent);
        own.next().map(|&(_, key)| key).filter(|_| own.next().is_none())
    }
}

/// The function that a command calls.
pub fn function_of(command: &Command) -> Option<&'static str> {
    if let Term::Function(callee) = command.head.term { Some(callee.name()) } else { None }
}

/// The operand that is all of a pipeline.
pub fn lone_operand(pipeline: &Pipeline) -> Option<&Operand> {
    match &pipeline.commands[..] {
        [only] if only.arguments.is_empty() => Some(&only.head),
        _ => None,
    }
}
