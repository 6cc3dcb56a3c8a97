//! `[[rule]]`: one expression, for each object, pod or container.

use expression::{Data, Input, Variables};
use schemars::JsonSchema;
use serde::Deserialize;
use source::Span;

use super::stored::{Store, Stored};
use super::test::{Test, Trial};
use super::{Flaw, registry};
use crate::diagnostic::Severity;
use crate::rules::api::language::{LANGUAGE, one_line};
use crate::rules::{Context, Rule};

#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
pub enum Each {
    #[default]
    Object,
    Pod,
    Container,
}

pub struct ShortRule {
    pub rule: &'static Rule,
    each: Each,
    kinds: Vec<String>,
    test: Test,
}

impl Each {
    fn inputs(self) -> &'static [&'static str] {
        &["object", "release", "pod", "container"][..self as usize + 2]
    }
}

impl ShortRule {
    /// The name and the expression come with their places.
    pub fn new(
        (name, name_span): (&str, Span),
        (require, require_span): (&str, Span),
        each: Each,
        kinds: Vec<String>,
        message: Option<&str>,
        severity: Severity,
    ) -> Result<Self, Flaw> {
        let compiled = LANGUAGE.compile(require, each.inputs(), &Variables::default());
        let expression =
            compiled.map_err(|error| Flaw::in_expression(&require_span, require, &error))?;
        let message =
            message.map_or_else(|| format!("it must meet `{}`", one_line(require)), one_line);
        let noun = ["object", "pod", "container"][each as usize];
        let among =
            if kinds.is_empty() { String::new() } else { format!(" ({})", kinds.join(", ")) };
        let details = format!("Each {noun}{among} must meet:\n\n```cel\n{}\n```\n", require.trim());
        let rule = registry::define(name, name_span, severity, &message, &details)?;
        Ok(Self { rule, each, kinds, test: Test { expression, message, message_expression: None } })
    }

    pub(super) fn check<'a>(&self, store: &Store<'_, 'a>, cx: &mut Context<'a>) {
        for stored in &store.objects {
            let is_named = self.kinds.iter().any(|kind| kind == stored.object.kind);
            if !is_named && !self.kinds.is_empty() {
                continue;
            }
            if self.each == Each::Object {
                self.try_on(store, stored, &[], cx);
                continue;
            }
            // An operator completes a template in its resource, so such a kind must be asked for.
            for pod in stored.object.pods().into_iter().filter(|pod| is_named || !pod.is_embedded) {
                let made = (stored.object.kind != "Pod").then(|| Stored::pod(pod));
                let pod = made.as_ref().unwrap_or(stored).data();
                if self.each == Each::Pod {
                    self.try_on(store, stored, &[pod], cx);
                    continue;
                }
                let lists = ["initContainers", "containers"].map(|key| pod.get("spec")?.get(key));
                for container in lists.into_iter().flatten().flat_map(Data::items) {
                    self.try_on(store, stored, &[pod, container], cx);
                }
            }
        }
    }

    /// `parts` are the pod and the container, as far as it has them.
    fn try_on<'a>(
        &self,
        store: &Store<'_, 'a>,
        stored: &Stored<'a>,
        parts: &[&Data<'a>],
        cx: &mut Context<'a>,
    ) {
        let mut inputs = vec![Input::subject("object", stored.data())];
        inputs.extend(
            ["pod", "container"].into_iter().zip(parts).map(|(name, it)| Input::subject(name, it)),
        );
        if self.test.expression.names("release") {
            inputs.push(Input::beside("release", store.all()));
        }
        let subject = parts.last().and_then(|part| part.place).unwrap_or(stored.node());
        let (rule, severity) = (self.rule, self.rule.severity);
        Trial { rule, severity, subject, fails_closed: true, doubt: None }
            .run(&self.test, &inputs, cx);
    }
}
