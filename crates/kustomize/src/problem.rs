//! What a build has to say beside its objects.

use std::fmt;

use source::{Label, Span};

pub(crate) type Result<T> = std::result::Result<T, Problem>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProblemKind {
    /// A file or a folder that is not there, or cannot be read.
    Missing,
    /// A path that leaves the kustomization's folder, or the top folder.
    Outside,
    Cycle,
    Yaml,
    /// A field of a kustomization, or of a file that configures one.
    Field,
    /// A document that is no object, or has a shape that kustomize cannot work on.
    Object,
    Duplicate,
    /// An entry that must name an object, and names none.
    NoTarget,
    /// An entry or a reference that must name one object, and names several.
    Ambiguous,
    Patch,
    Generator,
    Replacement,
    Chart,
    /// One of chartlint's own bounds.
    Limit,
}

/// Something that kustomize refuses.
#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    pub kind: ProblemKind,
    /// The text that a person would edit.
    pub span: Span,
    pub message: String,
    pub help: Option<String>,
    pub labels: Vec<Label>,
}

impl ProblemKind {
    pub(crate) fn at(self, span: &Span, message: impl Into<String>) -> Problem {
        let (span, message) = (span.first_line(), message.into());
        Problem { kind: self, span, message, help: None, labels: Vec::new() }
    }
}

impl Problem {
    pub(crate) fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    pub(crate) fn with_label(mut self, span: &Span, message: impl Into<String>) -> Self {
        Label::add(&mut self.labels, &self.span, span.first_line(), message.into());
        self
    }

    /// Offers the candidate that `name` is a slip of, if there is one.
    pub(crate) fn suggesting<'c>(
        self,
        name: &str,
        candidates: impl IntoIterator<Item = &'c str>,
    ) -> Self {
        match source::suggest::nearest(name, candidates) {
            Some(meant) => self.with_help(format!("did you mean `{meant}`?")),
            None => self,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum RemarkKind {
    IdlePatch,
    IdleImage {
        name: String,
        nearest: Option<String>,
    },
    IdleReplacement,
    /// An item of a patch lacks the key that its list is merged by.
    ItemWithoutKey {
        key: String,
    },
    /// A field still holds the name that a generated object had before it got its hash.
    StaleReference {
        name: String,
        generated: String,
        generator: Span,
    },
}

/// Something that kustomize passes in silence, and that was hardly meant.
#[derive(Clone, Debug, PartialEq)]
pub struct Remark {
    pub kind: RemarkKind,
    pub span: Span,
}

impl fmt::Display for Remark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.kind {
            RemarkKind::IdlePatch => write!(f, "the patch's target matches no object"),
            RemarkKind::IdleImage { name, .. } => write!(f, "no object has the image `{name}`"),
            RemarkKind::IdleReplacement => write!(f, "the replacement's target matches no object"),
            RemarkKind::ItemWithoutKey { key } => {
                write!(f, "this item has no `{key}`, so the patch drops the list's other items")
            }
            RemarkKind::StaleReference { name, generated, .. } => {
                write!(f, "`{name}` is renamed to `{generated}`, and this field does not follow")
            }
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OmissionKind {
    Remote,
    Plugin,
    /// A chart that kustomize would pull.
    Chart,
    /// A file that [`Options::is_opaque`](crate::Options::is_opaque) holds back.
    Opaque,
}

/// Something that the build went on without.
#[derive(Clone, Debug, PartialEq)]
pub struct Omission {
    pub kind: OmissionKind,
    pub name: String,
    pub span: Span,
}

impl fmt::Display for Omission {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let reason = match self.kind {
            OmissionKind::Remote => "chartlint fetches nothing",
            OmissionKind::Plugin => "chartlint runs no plugin",
            OmissionKind::Chart => "the chart is not on disk, and chartlint pulls none",
            OmissionKind::Opaque => "it cannot be read as it is stored",
        };
        write!(f, "`{}` is left out: {reason}", self.name)
    }
}
