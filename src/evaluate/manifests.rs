//! Evaluates files that are applied as they are.

use std::ops::Range;
use std::sync::Arc;

use helm::yaml_problem;
use kube::api::Crds;
use kube::{Minors, Object, Release};
use rayon::iter::Either;
use rayon::prelude::*;
use source::{SourceFile, Span};
use yaml::Document;

use super::documents::{Checks, DocumentIndex, Origins};
use super::locate::Trail;
use super::{Evaluation, Observation};
use crate::diagnostic::Finding;
use crate::gitops::hidden::{Variables, conceal};
use crate::rules::{self, Claim, Mark, ObjectName, Settings, TextSources, Traceable};

struct Manifest<'a> {
    file: &'a Arc<SourceFile>,
    offset: usize,
    document: Document,
}

struct Manifests<'a> {
    all: Vec<Manifest<'a>>,
    index: DocumentIndex,
}

impl Origins for Manifests<'_> {
    fn locate(&self, document: &Document, range: Range<usize>) -> Option<Trail> {
        let id = self.index.find(document, self.all.iter().map(|it| &it.document))?;
        let Manifest { file, offset, .. } = self.all[id.index()];
        let span = Span::new(file, offset + range.start..offset + range.end).first_line();
        Some(span.into())
    }
}

impl Traceable for Manifests<'_> {
    fn sources(&self, _: &Mark) -> TextSources {
        TextSources { literal: true, ..TextSources::default() }
    }
}

pub fn evaluate(
    files: &[Arc<SourceFile>],
    namespace: &str,
    targets: Minors,
    settings: &Settings,
) -> Evaluation {
    let read = |file| {
        let file: &Arc<SourceFile> = file;
        let text = conceal(&file.bytes, Variables::Open);
        let read = yaml::parse_all(&text).map(|(offset, parsed)| match parsed {
            Ok(document) => Either::Left(Manifest { file, offset, document }),
            Err(error) => {
                let finding = Finding::from(yaml_problem(file, offset, &error)).on(targets);
                Either::Right(Observation::plain(finding, Claim::Layout))
            }
        });
        read.collect::<Vec<_>>()
    };
    let (all, broken): (Vec<_>, Vec<_>) =
        files.par_iter().flat_map_iter(read).partition_map(|read| read);
    let manifests = Manifests { all, index: DocumentIndex::default() };
    let documents: Vec<&Document> = manifests.all.iter().map(|it| &it.document).collect();
    let (observations, objects) = check(&documents, &manifests, namespace, true, targets, settings);
    Evaluation {
        observations: broken.into_iter().chain(observations).map(Arc::new).collect(),
        objects,
        minors: targets,
        ..Evaluation::default()
    }
}

/// Runs all rules on documents that no chart rendered.
pub(super) fn check(
    documents: &[&Document],
    origins: &(impl Origins + Sync),
    namespace: &str,
    is_complete: bool,
    targets: Minors,
    settings: &Settings,
) -> (Vec<Observation>, Vec<ObjectName>) {
    let is_test = |it: &Document| Object::all_in(it.root(), "", "").iter().any(Object::is_test);
    let documents = documents.iter().copied().filter(|it| !settings.skips_tests || !is_test(it));
    let documents: Vec<&Document> = documents.collect();
    let objects = documents.par_iter().map(|it| Object::all_in(it.root(), namespace, ""));
    let objects: Vec<Vec<Object>> = objects.collect();
    let mut crds = Crds::default();
    for object in objects.iter().flatten() {
        crds.add(object.node);
    }
    let checks = Checks { origins, targets, settings, crds: &crds, wants_notes: true };
    let on_release = || {
        let release = Release::new(None, namespace, objects.concat(), is_complete);
        let all: Vec<_> = rules::release_checks(settings).collect();
        let all = all.into_par_iter().with_max_len(1);
        all.flat_map_iter(|rule| checks.on_release(&release, rule)).collect()
    };
    let on_documents = || {
        let all = documents.par_iter().zip(&objects);
        all.flat_map_iter(|(document, objects)| checks.on_document(document, objects)).collect()
    };
    let (of_release, mut observations): (Vec<_>, Vec<_>) = rayon::join(on_release, on_documents);
    observations.extend(of_release);
    (observations, objects.iter().flatten().map(ObjectName::of).collect())
}
