//! Faults in the form of a YAML document that parses: keys that are lost, and text that is skipped.

use std::ops::Range;

use helm::ValuesFile;
use source::{Span, line_around};
use yaml::{Document, Node};

use super::locate::{Locator, Trail, resource};
use crate::diagnostic::{Finding, Severity};
use crate::rules::templates::{duplicate_key, invalid_yaml};

/// A finding, with the ranges of the document that it is about.
pub type Flaw = (Finding, [Range<usize>; 2]);

pub fn check(document: &Document, locator: &dyn Locator) -> Vec<Flaw> {
    // Unknown text may hold the `else` that keeps two keys apart.
    let duplicates =
        document.duplicates().filter(|(lost, kept)| !lost.key().is_unknown() && !kept.is_unknown());
    let is_on_top = |node: Node| node.parent() == Some(document.root());
    let is_joined = duplicates.clone().any(|(_, kept)| is_on_top(kept) && kept.name() == "kind")
        && duplicates.clone().any(|(_, kept)| is_on_top(kept) && kept.name() == "metadata");
    let (on_top, inner): (Vec<_>, Vec<_>) =
        duplicates.partition(|(_, kept)| is_joined && is_on_top(*kept));
    let mut flaws: Vec<Flaw> =
        inner.into_iter().filter_map(|(lost, kept)| duplicate(lost, kept, locator)).collect();
    let seam = on_top.into_iter().min_by_key(|(_, kept)| kept.key().range().start);
    flaws.extend(seam.and_then(|(lost, kept)| duplicate(lost, kept, locator)).map(
        |(finding, ranges)| {
            let message = "two objects stand in one document, so the first one is lost".to_owned();
            (Finding { message, ..finding }.with_help("write `---` before each object"), ranges)
        },
    ));
    flaws.extend(document.ignored_from().filter(|_| !document.has_unknown()).and_then(|start| {
        let range = start..line_around(document.source().as_bytes(), start).end;
        let message = "this line is indented less than its document's first, so it and all after it are skipped";
        let finding = Finding::new(invalid_yaml::RULE.id(), Severity::Warning, locator.locate(document, range.clone())?.span, message);
        Some((finding, [range.clone(), range]))
    }));
    flaws
}

fn duplicate(lost: Node, kept: Node, locator: &dyn Locator) -> Option<Flaw> {
    let ranges = [kept.key().range(), lost.key().range()];
    let [later, earlier] = ranges.clone().map(|range| locator.locate(kept.document(), range));
    let (later, earlier) = (later?, earlier?);
    let is_same = lost.to_json() == kept.to_json();
    let effect = if is_same { "strict parsers refuse that" } else { "the first one is lost" };
    let mut finding = Finding::new(
        duplicate_key::RULE.id(),
        Severity::Warning,
        later.span,
        format!("`{}` stands twice in one map: {effect}", kept.name()),
    );
    finding.resource = resource(kept, locator);
    let (mut way, mut other_way) = (later.labels.into_iter(), earlier.labels.into_iter());
    finding = finding.with_label(earlier.span, "it is first set here");
    let labels = way.next().into_iter().chain(other_way.next()).chain(way);
    Some((
        labels.fold(finding, |finding, label| finding.with_label(label.span, label.message)),
        ranges,
    ))
}

impl Locator for (&ValuesFile, usize) {
    fn locate(&self, _: &Document, range: Range<usize>) -> Option<Trail> {
        Some(Trail {
            span: Span::new(&self.0.file, self.1 + range.start..self.1 + range.end),
            labels: Vec::new(),
        })
    }
}

pub fn check_values(values: &ValuesFile) -> impl Iterator<Item = Finding> {
    values
        .documents
        .iter()
        .flat_map(move |(offset, document)| check(document, &(values, *offset)))
        .map(|(finding, _)| finding)
}
