//! What Helm refuses in a chart, or reads otherwise than it was meant.

use source::{Label, Severity, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProblemKind {
    /// The make-up of the chart: its Chart.yaml, its files and its subcharts.
    Metadata,
    MissingDependency,
    KubeVersion,
    Schema,
    Yaml,
    Syntax,
    UndefinedHelper,
    Render,
}

#[derive(Clone, Debug)]
pub struct Problem {
    pub kind: ProblemKind,
    /// An error stops Helm.
    pub severity: Severity,
    /// The text that a person would edit.
    pub span: Span,
    pub message: String,
    pub help: Option<String>,
    pub labels: Vec<Label>,
    /// Tells apart the problems of one kind at one span.
    pub topic: String,
    /// A part of the chart could not be read because of it.
    pub limits_check: bool,
}

impl Problem {
    pub fn new(
        kind: ProblemKind,
        severity: Severity,
        span: Span,
        message: impl Into<String>,
    ) -> Self {
        Self {
            kind,
            severity,
            span,
            message: message.into(),
            help: None,
            labels: Vec::new(),
            topic: String::new(),
            limits_check: false,
        }
    }

    /// A fault in the make-up of a chart, which stops Helm from loading it.
    pub fn metadata(span: Span, message: impl Into<String>) -> Self {
        Self::new(ProblemKind::Metadata, Severity::Error, span, message)
    }

    pub fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    pub fn with_label(mut self, span: Span, message: impl Into<String>) -> Self {
        Label::add(&mut self.labels, &self.span, span, message.into());
        self
    }
}
