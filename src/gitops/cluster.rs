//! All that is built for one cluster.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use kustomize::{Build, Problem, ProblemKind, Remark, RemarkKind};
use source::{Span, UNKNOWN};

use super::{Applied, finding};
use crate::diagnostic::Finding;
use crate::rules::gitops::{
    idle_entry, kustomize_error, lossy_patch, not_followed, stale_reference,
};
use crate::rules::templates::invalid_yaml;

#[derive(Default)]
pub struct Cluster {
    /// The folder that it starts from.
    pub path: PathBuf,
    pub objects: Vec<Arc<Applied>>,
    /// What showed while it was built. Their targets are yet to be filled in.
    pub findings: Vec<Finding>,
    /// What was read, with links resolved.
    pub files: BTreeSet<PathBuf>,
    pub folders: BTreeSet<PathBuf>,
    /// How many kustomizations were built for it, not counting their bases.
    pub builds: usize,
    /// A fault has cost it objects.
    pub is_broken: bool,
    /// It gets further objects, from charts or from sources that were not followed.
    pub has_unseen: bool,
    /// The entries of kustomizations that matched something.
    pub(super) effective: BTreeSet<Span>,
}

impl Cluster {
    pub(super) fn at(path: &Path) -> Self {
        Self { path: path.to_owned(), ..Self::default() }
    }

    /// The files that it was built from, or has a finding in.
    pub fn places(&self) -> impl Iterator<Item = PathBuf> {
        let faulty = self.findings.iter().map(|it| source::normalize(it.span.file.path.as_ref()));
        self.files.iter().cloned().chain(faulty)
    }

    /// Takes in all that a build has to say, and gives back its objects.
    pub(super) fn absorb(&mut self, mut build: Build) -> Vec<kustomize::Object> {
        self.builds += 1;
        self.is_broken |= build.is_partial && !build.problems.is_empty();
        self.findings.extend(build.problems.into_iter().map(of_problem));
        self.findings.extend(build.remarks.iter().map(of_remark));
        for omission in build.omissions {
            self.leave_out(omission.span.clone(), omission.to_string());
        }
        self.effective.append(&mut build.effective);
        self.files.extend(build.files);
        self.folders.extend(build.folders);
        build.objects
    }

    pub(super) fn leave_out(&mut self, span: Span, message: String) {
        self.has_unseen = true;
        let note = finding(&not_followed::RULE, span, message);
        self.findings.push(Finding { limits_check: true, ..note });
    }
}

fn of_problem(Problem { kind, span, message, help, labels }: Problem) -> Finding {
    let rule = if kind == ProblemKind::Yaml { &invalid_yaml::RULE } else { &kustomize_error::RULE };
    Finding { help, labels, ..finding(rule, span, message) }
}

fn of_remark(remark: &Remark) -> Finding {
    let of = |rule| finding(rule, remark.span.clone(), remark.to_string());
    match &remark.kind {
        RemarkKind::IdleImage { nearest: Some(nearest), .. } => {
            of(&idle_entry::RULE).with_help(format!("did you mean `{nearest}`?"))
        }
        RemarkKind::IdleImage { .. } | RemarkKind::IdlePatch | RemarkKind::IdleReplacement => {
            of(&idle_entry::RULE).with_help("kustomize skips it without a word: mend or remove it")
        }
        RemarkKind::ItemWithoutKey { key } => {
            of(&lossy_patch::RULE).with_help(format!("give it the `{key}` of the item to change"))
        }
        RemarkKind::StaleReference { name, generator, .. } => {
            // The hash changes with the data, and a message must not.
            let message = format!("`{name}` gets a hash, and this field does not follow it");
            finding(&stale_reference::RULE, remark.span.clone(), message)
                .with_label(generator.first_line(), "it is generated here")
                .with_help(
                    "give both one namespace, name the field in `configurations`, or set \
                     `disableNameSuffixHash`",
                )
        }
    }
}

/// An object that names no namespace may be applied to any.
pub(super) fn may_be_same(one: &str, other: &str) -> bool {
    one == other || [one, other].iter().any(|it| it.is_empty() || it.contains(UNKNOWN))
}

pub(super) fn find<'o>(
    objects: &'o [Arc<Applied>],
    kind: &str,
    namespace: &str,
    name: &str,
) -> Option<&'o Arc<Applied>> {
    let mut named = objects.iter().filter(|it| it.kind() == kind && it.name() == name);
    let exact = named.clone().find(|it| it.namespace() == namespace);
    exact.or_else(|| named.find(|it| may_be_same(it.namespace(), namespace)))
}
