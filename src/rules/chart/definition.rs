//! A Chart.yaml as it is written, with what loading it passes over.

use helm::{Chart, node_span};
use source::Span;
use yaml::{Document, Node};

use crate::diagnostic::Finding;
use crate::reading::Reading;
use crate::rules::Rule;
use crate::rules::sites::read_finding;

pub struct Definition<'c> {
    pub chart: &'c Chart,
    pub document: Document,
}

impl<'c> Definition<'c> {
    pub fn all(reading: &Reading<'c>) -> impl Iterator<Item = Self> {
        super::maintained(reading.root.chart).filter_map(|chart| {
            let document = yaml::parse_first(&chart.metadata.span.file.bytes).ok()?;
            Some(Self { chart, document })
        })
    }

    pub fn field(&self, name: &str) -> Node<'_> {
        helm::field(self.document.root(), name)
    }

    pub fn span(&self, node: Node) -> Span {
        node_span(&self.chart.metadata.span.file, node)
    }

    pub fn finding(&self, rule: &'static Rule, node: Node, message: impl Into<String>) -> Finding {
        let finding = read_finding(rule, rule.severity, self.span(node), message.into());
        Finding { topic: finding.message.clone(), ..finding }
    }
}
