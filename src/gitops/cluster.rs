//! All that is built for one cluster.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use kustomize::Build;
use source::{Span, UNKNOWN};

use super::{Address, Applied};
use crate::diagnostic::Finding;
use crate::rules::check_remark;
use crate::rules::gitops::kustomize_error;
use crate::rules::gitops::not_followed::{self, Gap};

#[derive(Default)]
pub struct Cluster {
    /// The folder that it starts from.
    pub path: PathBuf,
    pub address: Address,
    pub objects: Vec<Arc<Applied>>,
    /// What showed while it was built. Their targets are yet to be filled in.
    pub findings: Vec<Finding>,
    /// What was read, with links resolved.
    pub files: BTreeSet<PathBuf>,
    /// Further files that decide what it gets: those that lead to it, and those that it lacks.
    pub(super) shaped_by: BTreeSet<PathBuf>,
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
        let address = Address { root: path.to_owned(), name: String::new() };
        Self { path: path.to_owned(), address, ..Self::default() }
    }

    /// The files that it was built from, or has a finding in.
    pub fn places(&self) -> impl Iterator<Item = PathBuf> {
        let faulty = self.findings.iter().map(|it| source::normalize(it.span.file.path.as_ref()));
        self.files.iter().chain(&self.shaped_by).cloned().chain(faulty)
    }

    /// Takes in all that a build has to say, and gives back its objects.
    pub(super) fn absorb(&mut self, mut build: Build) -> Vec<kustomize::Object> {
        self.builds += 1;
        self.is_broken |= build.is_partial && !build.problems.is_empty();
        self.findings.extend(build.problems.into_iter().map(kustomize_error::report));
        self.findings.extend(build.remarks.iter().flat_map(check_remark));
        for omission in build.omissions {
            self.leave_out(omission.span.clone(), Gap::OfBuild(omission));
        }
        self.effective.append(&mut build.effective);
        self.files.extend(build.files);
        self.folders.extend(build.folders);
        build.objects
    }

    pub(super) fn leave_out(&mut self, span: Span, gap: Gap) {
        self.has_unseen = true;
        self.findings.push(not_followed::report(gap, span));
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
