//! How a rule reports. It points at a node, and the linter finds the line to edit.

use std::ops::Range;

use kube::Minors;
use kube::api::Crds;
use yaml::Node;

use super::{Claim, Harm, Lack, Remedy, Rule, Settings};
use crate::diagnostic::Severity;

pub struct Context<'a> {
    /// The minors to check. A report holds on all of them unless it says otherwise.
    pub targets: Minors,
    pub settings: &'a Settings,
    /// The CRDs that come with the input.
    pub input_crds: &'a Crds,
    documents: &'a dyn Traceable,
    pub reports: Vec<Report<'a>>,
}

/// A node, or a part of a scalar's text. A collection is shown by its key.
#[derive(Clone)]
pub struct Mark<'a> {
    pub node: Node<'a>,
    pub part: Option<Range<usize>>,
}

impl<'a> From<Node<'a>> for Mark<'a> {
    fn from(node: Node<'a>) -> Self {
        Self { node, part: None }
    }
}

/// A range of [`Node::text`].
impl<'a> From<(Node<'a>, Range<usize>)> for Mark<'a> {
    fn from((node, part): (Node<'a>, Range<usize>)) -> Self {
        Self { node, part: Some(part) }
    }
}

/// What a piece of rendered text is made of. In a plain manifest, all of it is `literal`.
#[derive(Clone, Debug, Default)]
pub struct TextSources {
    /// Text of a template, a constant in one, or a chart's file.
    pub literal: bool,
    pub release_name: bool,
    pub chart_name: bool,
    pub namespace: bool,
    /// A value from a chart's values.yaml.
    pub default_value: bool,
    /// A value that stands in place of a default, as one from `-f` or `--set` does.
    pub given_value: bool,
    /// Each given value in it also names or places a workload or a Service, as `nameOverride` does.
    pub renames: bool,
    /// Random, or from `lookup`: never evidence.
    pub uncertain: bool,
    /// The values in it, such as `auth.existingSecret`.
    pub settings: Vec<String>,
    /// It holds a key of the values, such as one of a map that a loop prints.
    pub has_key: bool,
    /// A value in it that is no text, and that Go printed: a number as it is written, or else `""`.
    pub formatted: Option<String>,
    /// It holds a chart's `version` or `appVersion`.
    pub chart_version: bool,
    /// A guard right above its line tests the value that it prints, so the user can leave it out.
    pub is_optional: bool,
}

impl TextSources {
    /// Whether the user chose this name, and not only what the chart builds its names from.
    pub fn is_chosen(&self) -> bool {
        self.given_value && !self.renames
    }
}

/// Knows what the text of documents is made of.
pub trait Traceable {
    fn sources(&self, mark: &Mark) -> TextSources;

    /// Whether they were rendered for an upgrade.
    fn is_upgrade(&self) -> bool {
        false
    }

    /// Whether a text is random, and its chart does nothing to keep it over an upgrade.
    fn is_redrawn(&self, _: Node) -> bool {
        false
    }
}

#[derive(Clone)]
pub struct Report<'a> {
    pub rule: &'static Rule,
    pub severity: Severity,
    pub mark: Mark<'a>,
    pub message: String,
    pub help: Option<String>,
    pub labels: Vec<(Mark<'a>, String)>,
    pub minors: Minors,
    pub topic: String,
    /// `None` for the one that its rule implies.
    pub claim: Option<Claim>,
    /// Reports of one rule with the same cause are one finding, wherever they point.
    pub cause: Option<String>,
    pub remedy: Option<Remedy>,
    /// It is shown at the action that printed the text, and never at the value.
    pub blames_action: bool,
}

impl<'a> Context<'a> {
    pub fn new(
        targets: Minors,
        settings: &'a Settings,
        input_crds: &'a Crds,
        documents: &'a dyn Traceable,
    ) -> Self {
        Self { targets, settings, input_crds, documents, reports: Vec::new() }
    }

    /// Reports a fault at the rule's usual level. A report on a node that is unknown is dropped.
    pub fn report(
        &mut self,
        rule: &'static Rule,
        mark: impl Into<Mark<'a>>,
        message: impl Into<String>,
    ) -> &mut Report<'a> {
        let index = self.reports.len();
        self.reports.push(Report {
            rule,
            severity: rule.severity,
            mark: mark.into(),
            message: message.into(),
            help: None,
            labels: Vec::new(),
            minors: self.targets,
            topic: String::new(),
            claim: None,
            cause: None,
            remedy: None,
            blames_action: false,
        });
        &mut self.reports[index]
    }

    /// Traces text back through the templates. That is slow, so ask only about a suspect.
    pub fn sources(&self, mark: impl Into<Mark<'a>>) -> TextSources {
        self.documents.sources(&mark.into())
    }

    pub fn is_upgrade(&self) -> bool {
        self.documents.is_upgrade()
    }

    /// Whether each upgrade draws this text anew. It is cheap to ask.
    pub fn is_redrawn(&self, node: Node) -> bool {
        self.documents.is_redrawn(node)
    }
}

impl<'a> Report<'a> {
    pub fn severity(&mut self, severity: Severity) -> &mut Self {
        self.severity = severity;
        self
    }

    /// Gives the edit to make.
    pub fn help(&mut self, help: impl Into<String>) -> &mut Self {
        self.help = Some(help.into());
        self
    }

    /// Gives the right answer, from which `--fix` makes the edit.
    pub fn remedy(&mut self, remedy: impl Into<Option<Remedy>>) -> &mut Self {
        self.remedy = remedy.into();
        self
    }

    /// Shows evidence, in any object of the release.
    pub fn label(&mut self, mark: impl Into<Mark<'a>>, message: impl Into<String>) -> &mut Self {
        self.labels.push((mark.into(), message.into()));
        self
    }

    /// Says that the value is right as it stands, so that the template's action is the text to edit.
    pub fn at_action(&mut self) -> &mut Self {
        self.blames_action = true;
        self
    }

    /// Narrows it to the targets among `minors`. With none left, it is dropped.
    pub fn on(&mut self, minors: Minors) -> &mut Self {
        self.minors = self.minors & minors;
        self
    }

    /// Reports of one rule at one source span are merged, unless their topics differ. A topic
    /// stays the same under other values and release names.
    pub fn topic(&mut self, topic: impl Into<String>) -> &mut Self {
        self.topic = topic.into();
        self
    }

    /// Says that it is unsafe or new, and not broken. An option that the user must turn on is their
    /// choice, so such a report counts only under the values that were given.
    pub fn by_choice(&mut self) -> &mut Self {
        self.claim(Claim::Choice)
    }

    /// Says that something is not there, so that triage looks for values that supply it. `text` is
    /// what a template would write for it.
    pub fn lacks(&mut self, text: impl Into<String>, harm: Harm) -> &mut Self {
        self.claim(Claim::Lack(Lack::of(text, harm)))
    }

    pub fn claim(&mut self, claim: Claim) -> &mut Self {
        self.claim = Some(claim);
        self
    }

    /// Names what one edit would mend, so that a chart's reports of it are one finding.
    pub fn cause(&mut self, cause: impl Into<String>) -> &mut Self {
        self.cause = Some(cause.into());
        self
    }
}
