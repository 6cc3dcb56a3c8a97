//! Faults in the form of a YAML document that parses: keys that are lost, and text that is skipped.

use std::ops::Range;

use helm::ValuesFile;
use rustc_hash::FxHashMap;
use source::{Span, line_around};
use yaml::{Document, Node};

use super::Observation;
use super::documents::Origins;
use super::locate::{Trail, resource};
use crate::diagnostic::{Finding, Severity};
use crate::rules::templates::duplicate_key::{self, Duplicate};
use crate::rules::templates::invalid_yaml;
use crate::rules::{Claim, Mark, TextSources, Traceable};

pub fn check(document: &Document, origins: &dyn Origins) -> Vec<Observation> {
    let (mut flaws, mut repeats) = (Vec::new(), FxHashMap::default());
    for found in duplicate_key::find(document) {
        let Some(mut flaw) = duplicate(found, origins) else { continue };
        // A block that is printed twice repeats each of its keys.
        if found.is_same() {
            flaw.cause = repeats.entry(found.kept.parent()).or_insert(flaw.cause).clone();
        }
        flaws.push(flaw);
    }
    flaws.extend(skipped_text(document, origins));
    flaws
}

fn skipped_text(document: &Document, origins: &dyn Origins) -> Option<Observation> {
    let start = document.ignored_from().filter(|_| !document.has_unknown())?;
    let trail =
        origins.locate(document, start..line_around(document.source().as_bytes(), start).end)?;
    let way = trail.spans();
    let mut observation = Observation::plain(invalid_yaml::skipped_text(trail.span), Claim::Value);
    observation.grounds.way = way;
    Some(observation)
}

fn duplicate(duplicate: Duplicate, origins: &dyn Origins) -> Option<Observation> {
    let Duplicate { lost, kept, .. } = duplicate;
    let [later, earlier] = [kept, lost].map(|it| origins.locate(it.document(), it.key().range()));
    let (later, earlier) = (later?, earlier?);
    let claim = duplicate.claim();
    let mut grounds = origins.grounds(&kept.key().into(), &[lost.key().into()], &claim);
    (grounds.way, grounds.other_way) = (later.spans(), earlier.spans());
    // A helper that is included twice repeats all of its keys.
    let call = later.labels.first().filter(|_| later.span == earlier.span).map(|it| &it.span);
    let first_set = call.unwrap_or(&earlier.span).to_string();
    let (mut way, mut other_way) = (later.labels.into_iter(), earlier.labels.into_iter());
    // To take it out where it is first set would mend each place that repeats or overrides it.
    let is_shared = duplicate.is_same() || earlier.span.file.path != later.span.file.path;
    // A list item that lacks its dash repeats all keys of the one before.
    let item = kept.parent().filter(|it| {
        let mut all = it.document().duplicates();
        it.parent().is_some_and(Node::is_list)
            && all.any(|(first, _)| first.key().range().start == it.range().start)
    });
    let item =
        item.and_then(|it| origins.locate(it.document(), it.range().start..it.range().start + 1));
    let cause = is_shared.then_some(first_set).or(item.map(|it| it.span.to_string()));
    let mut finding = duplicate.report(later.span, earlier.span);
    if duplicate.is_same() && !origins.reaches_cluster() {
        finding.lower(Severity::Note, "only Helm reads this file, and it takes either");
    }
    finding.resource = resource(kept, origins);
    let labels = way.next().into_iter().chain(other_way.next()).chain(way);
    let finding =
        labels.fold(finding, |finding, label| finding.with_label(label.span, label.message));
    Some(Observation { finding, claim, grounds, cause, pass: None })
}

/// One document of a values file, with its offset there.
struct Written<'v>(&'v ValuesFile, usize);

impl Traceable for Written<'_> {
    fn sources(&self, _: &Mark) -> TextSources {
        TextSources::default()
    }
}

impl Origins for Written<'_> {
    fn locate(&self, _: &Document, range: Range<usize>) -> Option<Trail> {
        let span = Span::new(&self.0.file, self.1 + range.start..self.1 + range.end);
        Some(span.into())
    }

    fn reaches_cluster(&self) -> bool {
        false
    }
}

pub fn check_values(values: &ValuesFile) -> impl Iterator<Item = Finding> {
    let documents = values.documents.iter();
    documents
        .flat_map(move |(offset, document)| check(document, &Written(values, *offset)))
        .map(|observation| observation.finding)
}
