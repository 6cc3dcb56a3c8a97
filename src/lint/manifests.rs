//! Lints files that are applied as they are.

use std::ops::Range;
use std::sync::Arc;

use helm::yaml_problem;
use kube::api::Crds;
use kube::{Minors, Object, Release};
use rayon::iter::Either;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use source::{SourceFile, Span};
use yaml::Document;

use super::findings::Findings;
use super::locate::{self, Locator, Trail};
use super::{Options, Outcome, newest};
use crate::diagnostic::Finding;
use crate::rules::{self, Context, Makeup, Mark, Provenance};

struct Manifest<'a> {
    file: &'a Arc<SourceFile>,
    offset: usize,
    document: Document,
}

/// The file that each document is in, by the document's address.
struct Places<'a>(FxHashMap<usize, &'a Manifest<'a>>);

impl Locator for Places<'_> {
    fn locate(&self, document: &Document, range: Range<usize>) -> Option<Trail> {
        let Manifest { file, offset, .. } = self.0.get(&std::ptr::from_ref(document).addr())?;
        Some(Trail {
            span: Span::new(file, offset + range.start..offset + range.end).first_line(),
            labels: Vec::new(),
        })
    }
}

impl Provenance for Places<'_> {
    fn makeup(&self, _: &Mark) -> Makeup {
        Makeup { literal: true, ..Makeup::default() }
    }
}

pub fn lint(files: &[Arc<SourceFile>], options: &Options) -> Outcome {
    let targets = options.targets.clone().unwrap_or_else(|| newest(Minors::ALL)).minors;
    let mut findings = Findings::default();
    let read = |file| {
        let file: &Arc<SourceFile> = file;
        yaml::parse_all(&file.bytes).map(move |(offset, parsed)| match parsed {
            Ok(document) => Either::Left(Manifest { file, offset, document }),
            Err(error) => {
                Either::Right(Finding::from(yaml_problem(file, offset, &error)).on(targets))
            }
        })
    };
    let (manifests, problems): (Vec<_>, Vec<_>) =
        files.par_iter().flat_map_iter(read).partition_map(|read| read);
    findings.extend(problems);
    let namespace = options.install.namespace();
    let objects: Vec<Object> = manifests
        .iter()
        .flat_map(|manifest| Object::all_in(manifest.document.root(), namespace, ""))
        .collect();
    let mut crds = Crds::default();
    for object in &objects {
        crds.add(object.node);
    }
    let places = Places(
        manifests
            .iter()
            .map(|manifest| (std::ptr::from_ref(&manifest.document).addr(), manifest))
            .collect(),
    );
    let flaws =
        manifests.iter().flat_map(|manifest| super::documents::check(&manifest.document, &places));
    findings.extend(flaws.map(|(finding, _)| finding.on(targets)));
    let context = || Context::new(targets, &options.settings, &crds, &places);
    let located = |cx: Context| -> Vec<Finding> {
        cx.reports.into_iter().filter_map(|report| locate::finding(report, &places)).collect()
    };
    let of_object = |object| {
        let mut cx = context();
        rules::check_object(object, &mut cx);
        located(cx)
    };
    let of_release = || {
        let release = Release::new(None, namespace, objects.clone(), true);
        let checks: Vec<_> = rules::release_checks(&options.settings).collect();
        let run = |check: rules::ReleaseCheck| {
            let mut cx = context();
            check(&release, &mut cx);
            located(cx)
        };
        checks.into_par_iter().with_max_len(1).flat_map_iter(run).collect()
    };
    let (of_release, of_objects): (Vec<_>, Vec<_>) =
        rayon::join(of_release, || objects.par_iter().flat_map_iter(of_object).collect());
    findings.extend(of_objects.into_iter().chain(of_release));
    Outcome {
        findings: findings.into_sorted(),
        targets,
        files: files.to_vec(),
        objects: objects.len(),
        ..Outcome::default()
    }
}
