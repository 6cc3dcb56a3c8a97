//! The finding.

use std::fmt;

use crate::kube::Minors;
use crate::source::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Severity {
    /// Cannot be decided offline, or is advice.
    Note,
    /// Probably broken, or unsafe.
    Warning,
    /// Certain: Helm, the API server or the kubelet refuses it, or the pod cannot start.
    Error,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        })
    }
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub rule: &'static str,
    pub severity: Severity,
    /// Holds no line number and nothing random, so that it survives other edits.
    pub message: String,
    pub help: Option<String>,
    /// The text that a person would edit.
    pub span: Span,
    pub labels: Vec<Label>,
    pub resource: Option<Resource>,
    /// The targets on which it holds.
    pub k8s: Minors,
    /// The targets on which it is an error.
    pub fails_on: Minors,
    /// Helm's flags that show it: none when the given values do, `None` when no flags can.
    pub reproduce: Option<Vec<String>>,
    /// Tells apart the faults that one rule finds at one span.
    pub topic: String,
    /// It says that the input was only partly checked, so it is shown even as a note.
    pub limits_check: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Label {
    pub message: String,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Resource {
    pub kind: String,
    pub name: String,
    /// Its annotation that lists rules to ignore.
    pub ignores: Option<(String, Span)>,
}

/// The annotation by which an object suppresses findings.
pub const IGNORE_ANNOTATION: &str = "chartlint/ignore";

impl Finding {
    /// A finding that the given values show. Its targets are yet to be filled in.
    pub fn new(
        rule: &'static str,
        severity: Severity,
        span: Span,
        message: impl Into<String>,
    ) -> Self {
        Self {
            rule,
            severity,
            message: message.into(),
            help: None,
            span,
            labels: Vec::new(),
            resource: None,
            k8s: Minors::NONE,
            fails_on: Minors::NONE,
            reproduce: Some(Vec::new()),
            topic: String::new(),
            limits_check: false,
        }
    }

    pub fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    pub fn with_label(mut self, span: Span, message: impl Into<String>) -> Self {
        if span != self.span && self.labels.iter().all(|label| label.span != span) {
            self.labels.push(Label { message: message.into(), span });
        }
        self
    }

    pub fn on(self, k8s: Minors) -> Self {
        let fails_on = if self.severity == Severity::Error { k8s } else { Minors::NONE };
        Self { k8s, fails_on, ..self }
    }

    pub fn is_same_fault(&self, other: &Self) -> bool {
        (&self.span, self.rule, &self.topic) == (&other.span, other.rule, &other.topic)
    }

    /// Findings with one identity are one fault.
    pub fn identity(&self) -> Identity {
        (self.span.clone(), self.rule, self.topic.clone())
    }
}

pub type Identity = (Span, &'static str, String);
