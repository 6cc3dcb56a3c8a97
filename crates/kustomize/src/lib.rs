//! Builds kustomizations as kustomize 5.8 does, and keeps the origin of every node.
//!
//! Each kustomization gives a `Layer` of resources, which its generators add to and its
//! transformers change. What needs all layers, such as hashes and references, comes last.

mod builder;
mod chart;
mod defaults;
mod fields;
mod files;
mod finish;
mod generate;
mod kinds;
mod kustomization;
mod layer;
mod object;
mod patch;
mod plugins;
mod problem;
mod references;
mod resource;
mod select;
mod transform;
mod tree;
mod vars;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use source::Span;

pub use chart::Release;
pub use files::{FILE_NAMES, Files, Found};
pub use object::Object;
pub use problem::{Omission, OmissionKind, Problem, ProblemKind, Remark, RemarkKind};
pub use tree::Node;

/// Stands for one value that is not known. [`source::UNKNOWN`] alone may stand for whole lines.
pub const UNKNOWN_WORD: &str = "\u{FDD0}x";

#[derive(Clone)]
pub struct Options<'a> {
    pub files: &'a dyn Files,
    /// Nothing outside this folder is read, also through links.
    pub top: &'a Path,
    /// Lets a kustomization use files outside its own folder, as Flux does.
    pub is_unrestricted: bool,
    /// A map of fields for the root's kustomization, or all of it where the folder has none. Its
    /// lists follow the file's own, and its other values win.
    pub additions: Option<Node>,
    /// Objects that come before the root's own resources, such as those that a chart rendered.
    pub objects: Vec<Node>,
    /// Whether a later step gives this text its meaning, by decrypting or substituting it. Such
    /// text is not encoded or looked into, and no problem or remark rests on it.
    pub is_opaque: &'a dyn Fn(&str) -> bool,
    pub helm: helm::HelmVersion,
    /// The Kubernetes version that charts see, unless their entry names one.
    pub kube_version: Option<&'a str>,
}

impl<'a> Options<'a> {
    /// As in `kustomize build --enable-helm`.
    pub fn new(files: &'a dyn Files, top: &'a Path) -> Self {
        Self {
            files,
            top,
            is_unrestricted: false,
            additions: None,
            objects: Vec::new(),
            is_opaque: &|_| false,
            helm: helm::HelmVersion::default(),
            kube_version: None,
        }
    }
}

#[derive(Default)]
pub struct Build {
    /// In the order in which kustomize prints them. With problems, what could still be built.
    pub objects: Vec<Object>,
    pub problems: Vec<Problem>,
    pub remarks: Vec<Remark>,
    /// The entries that did match. A component's entry is only idle if no root has it here.
    pub effective: BTreeSet<Span>,
    pub omissions: Vec<Omission>,
    /// Some objects may be missing, because of an omission or a problem.
    pub is_partial: bool,
    /// What was read, with links resolved.
    pub files: BTreeSet<PathBuf>,
    /// The root, and the bases, components and charts that it uses.
    pub folders: BTreeSet<PathBuf>,
    pub releases: Vec<Release>,
}

impl Build {
    /// What `kustomize build` prints.
    pub fn text(&self) -> String {
        self.objects.iter().map(Object::text).collect::<Vec<_>>().join("---\n")
    }
}

/// Builds the kustomization in the folder `root`.
pub fn build(root: &Path, options: Options) -> Build {
    builder::Builder::new(options).run(root)
}
