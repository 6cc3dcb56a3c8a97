//! Turns a rule's report, which points at nodes, into a finding, which points at source text.

use std::ops::Range;

use source::Span;
use yaml::{Document, Kind, Node};

use crate::diagnostic::{Finding, IGNORE_ANNOTATION, Label, Resource};
use crate::rules::{Mark, Report};

/// The text to edit, and the way from it to the output.
pub struct Trail {
    pub span: Span,
    pub labels: Vec<Label>,
}

pub trait Locator {
    /// Where a range of a document's source came from.
    fn locate(&self, document: &Document, range: Range<usize>) -> Option<Trail>;
}

/// The text of its document that stands for a mark.
pub fn shown_range(mark: &Mark) -> Range<usize> {
    let node = mark.node.nearest();
    match (&mark.part, node.kind()) {
        (Some(part), _) => node.range_of(part.clone()),
        (None, Kind::Map | Kind::List | Kind::Null) if node.key() != node => node.key().range(),
        (None, Kind::Map) => {
            let name =
                [node.get("kind"), node.get("name")].into_iter().find(|entry| entry.is_set());
            let entry = name.or(node.entries().next().map(|(_, first)| first));
            entry.map_or(node.range(), |entry| {
                entry.key().range().start..entry.range().end.max(entry.key().range().end)
            })
        }
        (None, _) => node.range(),
    }
}

pub fn finding(report: Report, locator: &dyn Locator) -> Option<Finding> {
    if report.minors.is_empty()
        || report.mark.node.is_unknown()
        || report.message.contains(source::UNKNOWN)
    {
        return None;
    }
    let locate = |mark: &Mark| locator.locate(mark.node.document(), shown_range(mark));
    let trail = locate(&report.mark)?;
    let mut finding = Finding::new(report.rule.id(), report.severity, trail.span, report.message)
        .on(report.minors);
    (finding.help, finding.topic) = (report.help, report.topic);
    finding.resource = resource(report.mark.node, locator);
    let evidence = report
        .labels
        .into_iter()
        .filter_map(|(mark, message)| Some(Label { span: locate(&mark)?.span, message }));
    let mut way = trail.labels.into_iter();
    let labels = way.next().into_iter().chain(evidence).chain(way);
    Some(labels.fold(finding, |finding, label| finding.with_label(label.span, label.message)))
}

/// The object that a node is a part of.
pub fn resource(node: Node, locator: &dyn Locator) -> Option<Resource> {
    let ancestors: Vec<Node> =
        std::iter::successors(Some(node.nearest()), |node| node.parent()).collect();
    let is_object = |node: &Node| node.get("kind").is_set() && node.get("items").is_absent();
    let object = ancestors.into_iter().rev().find(is_object)?;
    let annotation = object.at("metadata.annotations").get(IGNORE_ANNOTATION);
    let ignores = annotation.as_str().and_then(|rules| {
        Some((rules.to_owned(), locator.locate(node.document(), annotation.range())?.span))
    });
    let name = object.at("metadata.name").text().replace(source::UNKNOWN, "?");
    Some(Resource { kind: object.get("kind").text().to_owned(), name, ignores })
}
