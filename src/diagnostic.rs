//! The finding.

use helm::Problem;
use kube::Minors;
use source::Span;
pub use source::{Label, Severity};

use crate::rules::{self, Remedy, RuleId};

#[derive(Clone, Debug)]
pub struct Finding {
    pub rule: RuleId,
    pub severity: Severity,
    /// How sure it is, whatever level the user gives its rule.
    pub confidence: Confidence,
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
    /// Why triage lowered or dropped it.
    pub reason: Option<String>,
    /// The places that fail because of it. What a render finds there is folded into it.
    pub explains: Vec<Span>,
    /// What its rule knows of the right answer.
    pub remedy: Option<Box<Remedy>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Confidence {
    Possible,
    Likely,
    Certain,
}

impl From<Severity> for Confidence {
    fn from(severity: Severity) -> Self {
        match severity {
            Severity::Note => Self::Possible,
            Severity::Warning => Self::Likely,
            Severity::Error => Self::Certain,
        }
    }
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
    pub fn new(rule: RuleId, severity: Severity, span: Span, message: impl Into<String>) -> Self {
        Self {
            rule,
            severity,
            confidence: severity.into(),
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
            reason: None,
            explains: Vec::new(),
            remedy: None,
        }
    }

    pub fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    pub fn with_remedy(self, remedy: impl Into<Option<Remedy>>) -> Self {
        Self { remedy: remedy.into().map(Box::new), ..self }
    }

    pub fn with_label(mut self, span: Span, message: impl Into<String>) -> Self {
        Label::add(&mut self.labels, &self.span, span, message.into());
        self
    }

    pub fn on(self, k8s: Minors) -> Self {
        let fails_on = if self.severity == Severity::Error { k8s } else { Minors::NONE };
        Self { k8s, fails_on, ..self }
    }

    /// Lowers it to at most `level`, and keeps the reason.
    pub fn lower(&mut self, level: Severity, reason: impl Into<String>) {
        if level < self.severity {
            (self.severity, self.confidence) = (level, level.into());
            (self.fails_on, self.reason) = (Minors::NONE, Some(reason.into()));
        }
    }

    /// Its own, and those of its labels.
    pub fn spans(&self) -> impl Iterator<Item = &Span> {
        [&self.span].into_iter().chain(self.labels.iter().map(|label| &label.span))
    }

    pub fn spans_mut(&mut self) -> impl Iterator<Item = &mut Span> {
        [&mut self.span].into_iter().chain(self.labels.iter_mut().map(|label| &mut label.span))
    }

    /// Moves it to a place that the user can edit, and keeps the old one as its first label.
    pub fn move_to(&mut self, place: Span, label: &str) {
        let span = std::mem::replace(&mut self.span, place);
        // Several faults may lead to one place.
        self.topic = format!("{} {}", self.topic, self.message);
        self.labels.retain(|label| label.span != self.span);
        self.labels.insert(0, Label { span, message: label.into() });
    }

    pub fn is_same_fault(&self, other: &Self) -> bool {
        (&self.span, self.rule, &self.topic) == (&other.span, other.rule, &other.topic)
    }

    /// Findings with one identity are one fault.
    pub fn identity(&self) -> Identity {
        (self.span.clone(), self.rule, self.topic.clone())
    }
}

pub type Identity = (Span, RuleId, String);

impl From<Problem> for Finding {
    fn from(problem: Problem) -> Self {
        let Problem { kind, severity, span, message, help, labels, topic, limits_check } = problem;
        let finding = Self::new(rules::for_problem(kind), severity, span, message);
        Self { help, labels, topic, limits_check, ..finding }
    }
}
