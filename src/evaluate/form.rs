//! Faults in the form of a YAML document that parses: keys that are lost, and text that is skipped.

use std::ops::Range;

use helm::ValuesFile;
use source::{Span, line_around};
use yaml::{Document, Node};

use super::Observation;
use super::documents::Origins;
use super::locate::{Trail, resource};
use crate::diagnostic::{Finding, Severity};
use crate::rules::templates::{duplicate_key, invalid_yaml};
use crate::rules::{Claim, Ingredients, Makeup, Mark};

pub fn check(document: &Document, origins: &dyn Origins) -> Vec<Observation> {
    // Unknown text may hold the `else` that keeps two keys apart.
    let duplicates =
        document.duplicates().filter(|(lost, kept)| !lost.key().is_unknown() && !kept.is_unknown());
    let is_on_top = |node: Node| node.parent() == Some(document.root());
    let is_joined = duplicates.clone().any(|(_, kept)| is_on_top(kept) && kept.name() == "kind")
        && duplicates.clone().any(|(_, kept)| is_on_top(kept) && kept.name() == "metadata");
    let (on_top, inner): (Vec<_>, Vec<_>) =
        duplicates.partition(|(_, kept)| is_joined && is_on_top(*kept));
    let mut flaws: Vec<Observation> =
        inner.into_iter().filter_map(|(lost, kept)| duplicate(lost, kept, origins)).collect();
    let seam = on_top.into_iter().min_by_key(|(_, kept)| kept.key().range().start);
    flaws.extend(seam.and_then(|(lost, kept)| duplicate(lost, kept, origins)).map(|seam| {
        let message = "two objects stand in one document, so the first one is lost".to_owned();
        let finding =
            Finding { message, ..seam.finding }.with_help("write `---` before each object");
        Observation { finding, claim: Claim::Clash { are_rivals: false }, ..seam }
    }));
    flaws.extend(skipped_text(document, origins));
    flaws
}

fn skipped_text(document: &Document, origins: &dyn Origins) -> Option<Observation> {
    let start = document.ignored_from().filter(|_| !document.has_unknown())?;
    let trail =
        origins.locate(document, start..line_around(document.source().as_bytes(), start).end)?;
    let message =
        "this line is indented less than its document's first, so it and all after it are skipped";
    let way = trail.spans();
    let finding = Finding::new(invalid_yaml::RULE.id(), Severity::Warning, trail.span, message);
    let mut observation = Observation::plain(finding, Claim::Value);
    observation.grounds.way = way;
    Some(observation)
}

fn duplicate(lost: Node, kept: Node, origins: &dyn Origins) -> Option<Observation> {
    let [later, earlier] = [kept, lost].map(|it| origins.locate(it.document(), it.key().range()));
    let (later, earlier) = (later?, earlier?);
    let claim = Claim::Clash { are_rivals: !can_merge(lost, kept) };
    let mut grounds = origins.grounds(&kept.key().into(), &[lost.key().into()], &claim);
    (grounds.way, grounds.other_way) = (later.spans(), earlier.spans());
    let is_same = lost.to_json() == kept.to_json();
    let effect = if is_same { "strict parsers refuse that" } else { "the first one is lost" };
    let mut finding = Finding::new(
        duplicate_key::RULE.id(),
        Severity::Warning,
        later.span,
        format!("`{}` stands twice in one map: {effect}", kept.name()),
    );
    finding.resource = resource(kept, origins);
    let (mut way, mut other_way) = (later.labels.into_iter(), earlier.labels.into_iter());
    // To take it out where it is first set would mend each place that repeats it.
    let cause = is_same.then(|| earlier.span.to_string());
    finding = finding.with_label(earlier.span, "it is first set here");
    let labels = way.next().into_iter().chain(other_way.next()).chain(way);
    let finding =
        labels.fold(finding, |finding, label| finding.with_label(label.span, label.message));
    Some(Observation { finding, claim, grounds, cause })
}

/// Whether one value could say all that both do. Two maps with a key in common each describe the
/// whole thing.
fn can_merge(one: Node, other: Node) -> bool {
    let has_no_common_key = || one.entries().all(|(key, _)| other.get(key).is_absent());
    (one.is_list() && other.is_list())
        || (one.is_map() && other.is_map() && has_no_common_key())
        || !one.is_set()
        || !other.is_set()
        || one.to_json() == other.to_json()
}

/// One document of a values file, with its offset there.
struct Written<'v>(&'v ValuesFile, usize);

impl Ingredients for Written<'_> {
    fn makeup(&self, _: &Mark) -> Makeup {
        Makeup::default()
    }
}

impl Origins for Written<'_> {
    fn locate(&self, _: &Document, range: Range<usize>) -> Option<Trail> {
        let span = Span::new(&self.0.file, self.1 + range.start..self.1 + range.end);
        Some(span.into())
    }
}

pub fn check_values(values: &ValuesFile) -> impl Iterator<Item = Finding> {
    let documents = values.documents.iter();
    documents
        .flat_map(move |(offset, document)| check(document, &Written(values, *offset)))
        .map(|observation| observation.finding)
}
