//! Turns a rule's report, which points at nodes, into a finding, which points at source text.

use std::ops::Range;

use source::Span;
use yaml::{Kind, Node};

use super::documents::Origins;
use super::{Grounds, Observation, Slip};
use crate::diagnostic::{Finding, IGNORE_ANNOTATION, Label, Resource, Severity};
use crate::rules::api::unknown_field;
use crate::rules::{Claim, Family, Harm, Mark, Report};

/// The text to edit, and the way from it to the output.
#[derive(Clone)]
pub struct Trail {
    pub span: Span,
    pub labels: Vec<Label>,
    /// Where a helper builds the text.
    pub built: Option<Span>,
}

impl From<Span> for Trail {
    fn from(span: Span) -> Self {
        Self { span, labels: Vec::new(), built: None }
    }
}

impl From<helm::trail::Trail<'_>> for Trail {
    fn from(trail: helm::trail::Trail) -> Self {
        Self { span: trail.span, labels: trail.labels, built: trail.built }
    }
}

impl Trail {
    pub fn spans(&self) -> Vec<Span> {
        let labels = self.labels.iter().map(|label| label.span.clone());
        std::iter::once(self.span.clone()).chain(labels).collect()
    }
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

pub fn observation(mut report: Report, origins: &dyn Origins) -> Option<Observation> {
    if report.minors.is_empty()
        || report.mark.node.is_unknown()
        || report.message.contains(source::UNKNOWN)
    {
        return None;
    }
    let claim = report.claim.take().unwrap_or_else(|| Claim::implied_by(&report));
    let is_weighed = report.severity > Severity::Note || claim.lack().is_some();
    let marks: Vec<Mark> = report.labels.iter().map(|(mark, _)| mark.clone()).collect();
    let mut grounds =
        if is_weighed { origins.grounds(&report.mark, &marks, &claim) } else { Grounds::default() };
    let (document, range) = (report.mark.node.document(), shown_range(&report.mark));
    let trail = match grounds.slip.or(report.blames_action.then_some(Slip::Printing)) {
        Some(slip) => origins.locate_action(document, range, slip),
        None => origins.locate(document, range),
    }?;
    let evidence = report.labels.into_iter().filter_map(|(mark, message)| {
        Some((origins.locate(mark.node.document(), shown_range(&mark))?, message))
    });
    let evidence: Vec<(Trail, String)> = evidence.collect();
    grounds.way = trail.spans();
    grounds.other_way = evidence.first().map_or(Vec::new(), |(trail, _)| trail.spans());

    let mut finding = Finding::new(report.rule.id(), report.severity, trail.span, report.message)
        .with_remedy(report.remedy)
        .on(report.minors);
    (finding.help, finding.topic) = (report.help, report.topic);
    finding.resource = resource(report.mark.node, origins);
    let evidence = evidence.into_iter().map(|(trail, message)| Label { span: trail.span, message });
    let mut way = trail.labels.into_iter();
    let labels = way.next().into_iter().chain(evidence).chain(way);
    let finding =
        labels.fold(finding, |finding, label| finding.with_label(label.span, label.message));
    // What one line lacks, one helper misnames or one action misplaces is mended at once.
    let is_one_edit = grounds.slip == Some(Slip::Indentation) || claim.lack().is_some();
    let built = trail.built;
    let name = claim.lack().and_then(|lack| lack.object.as_ref()).zip(built.as_ref());
    // Each variable or field that a block lacks takes an edit of its own.
    let lacks_part = claim.lack().is_some_and(|it| it.object.is_none()) && grounds.slip.is_none();
    let place = name.map_or_else(
        || format!("{} {}", finding.span, if lacks_part { &finding.topic } else { "" }),
        |(object, built)| format!("{} {built}", object.kind),
    );
    // The branches of one line print one field.
    let line =
        || format!("{}:{} {}", finding.span.file.path, finding.span.start().line, finding.message);
    // A misplaced block brings its own key and those inside it.
    let block = (claim == Claim::Key && report.rule.id() == unknown_field::RULE.id())
        .then(|| format!("{}:{}", finding.span.file.path, finding.span.start().line));
    let block = block.filter(|_| !grounds.marked.is_empty() || report.mark.node.is_empty());
    let own = report.cause.filter(|_| grounds.slip != Some(Slip::Indentation));
    // A blank, or a helper that builds a bad text, spoils each place that it is printed in.
    let is_bad_text = report.rule.family == Family::Api
        && (claim == Claim::Value || claim.lack().is_some_and(|it| it.harm == Harm::Incomplete));
    let blank = grounds.marked.iter().find(|it| it.is_empty).map(|it| it.path.to_string());
    let source = blank.or(built.map(|it| it.to_string())).filter(|_| is_bad_text);
    let cause = own
        .or(source)
        .or(block)
        .or(is_one_edit.then_some(place))
        .or_else(|| (claim == Claim::Type).then(line));
    Some(Observation { finding, claim, grounds, cause, pass: None })
}

/// The object that a node is a part of.
pub fn resource(node: Node, origins: &dyn Origins) -> Option<Resource> {
    let ancestors: Vec<Node> =
        std::iter::successors(Some(node.nearest()), |node| node.parent()).collect();
    let is_object = |node: &Node| node.get("kind").is_set() && node.get("items").is_absent();
    let object = ancestors.into_iter().rev().find(is_object)?;
    let annotation = object.at("metadata.annotations").get(IGNORE_ANNOTATION);
    let ignores = annotation.as_str().and_then(|rules| {
        Some((rules.to_owned(), origins.locate(node.document(), annotation.range())?.span))
    });
    let name = object.at("metadata.name").text().replace(source::UNKNOWN, "?");
    Some(Resource { kind: object.get("kind").text().to_owned(), name, ignores })
}
