//! Findings that the user has accepted: by a comment, an annotation, the configuration, or the
//! baseline.

pub mod baseline;
mod directive;

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use directive::Directive;
use rustc_hash::{FxHashMap, FxHashSet};
use source::{SourceFile, Span, normalize};

use crate::config::{Config, Patterns, Selection};
use crate::diagnostic::Finding;
use crate::rules::suppressions::{invalid_suppression, unused_suppression};

/// A rule of one suppression: its file, its line, and the rule.
type Use = (String, usize, &'static str);

fn use_at(span: &Span, rule: &'static str) -> Use {
    (span.file.path.clone(), span.start().line, rule)
}

/// Applies suppressions, and remembers which were of use.
#[derive(Default)]
pub struct Suppressions {
    by_file: FxHashMap<String, Vec<Directive>>,
    used: FxHashSet<Use>,
}

impl Suppressions {
    pub fn accept(&mut self, finding: &Finding, config: &Config) -> bool {
        let mut uses = self.comments(finding);
        uses.extend(annotation(finding));
        uses.extend(tables(finding, config));
        self.used.extend(uses.iter().map(|span| use_at(span, finding.rule.name)));
        !uses.is_empty()
    }

    fn comments(&mut self, finding: &Finding) -> Vec<Span> {
        let mut uses = Vec::new();
        for span in places(finding) {
            let directives = self.by_file.entry(span.file.path.clone());
            let directives = directives.or_insert_with(|| directive::find_all(&span.file)).iter();
            let covering = directives.filter(|directive| {
                directive.scope.contains(&span.range.start)
                    && directive
                        .rules
                        .as_ref()
                        .is_ok_and(|rules| rules.contains(&finding.rule.name))
            });
            uses.extend(covering.map(|directive| directive.span.clone()));
        }
        uses
    }

    /// The faults of a file's suppressions. One can be unused only if its scope `was_checked`.
    pub fn review_file(
        &self,
        file: &Arc<SourceFile>,
        selection: &Selection,
        was_checked: impl Fn(Range<usize>) -> bool,
    ) -> Vec<Finding> {
        let mut findings = Vec::new();
        for Directive { span, rules, scope } in directive::find_all(file) {
            let scope = if scope.is_empty() { span.range.clone() } else { scope };
            match rules {
                Err(fault) => findings.push(invalid_suppression::report(span, fault)),
                Ok(rules)
                    if was_checked(scope) && !rules.contains(&unused_suppression::RULE.name) =>
                {
                    let judged = rules.into_iter().filter(|rule| selection.is_on(rule));
                    findings.extend(judged.filter_map(|rule| self.unused(&span, rule)));
                }
                Ok(_) => {}
            }
        }
        findings
    }

    /// The unused `[[suppress]]` tables, among those whose paths were all linted.
    pub fn review_config(
        &self,
        config: &Config,
        selection: &Selection,
        was_linted: impl Fn(&Path) -> bool,
    ) -> Vec<Finding> {
        let Some(source) = &config.source else { return Vec::new() };
        let judged = config.suppressions.iter().filter(|table| {
            table.paths.stems().all(|stem| was_linted(&config.folder.join(stem)))
                && table
                    .rules
                    .iter()
                    .all(|rule| rule.get_ref().0.0 != unused_suppression::RULE.name)
        });
        let rules = judged.flat_map(|table| &table.rules);
        let rules = rules.map(|rule| (Span::new(source, rule.span()), rule.get_ref().0.0));
        let selected = rules.filter(|(_, rule)| selection.is_on(rule));
        selected.filter_map(|(span, rule)| self.unused(&span, rule)).collect()
    }

    fn unused(&self, span: &Span, rule: &'static str) -> Option<Finding> {
        let is_unused = !self.used.contains(&use_at(span, rule));
        is_unused.then(|| unused_suppression::report(span.clone(), rule))
    }
}

/// A label counts too, so that a comment at an `include` reaches into the helper.
pub fn places(finding: &Finding) -> impl Iterator<Item = &Span> {
    std::iter::once(&finding.span).chain(finding.labels.iter().map(|label| &label.span))
}

fn annotation(finding: &Finding) -> Option<Span> {
    let (text, span) = finding.resource.as_ref()?.ignores.as_ref()?;
    directive::parse_rules(text).ok()?.contains(&finding.rule.name).then(|| span.clone())
}

fn tables(finding: &Finding, config: &Config) -> Vec<Span> {
    let Some(source) = config.source.as_ref().filter(|_| !config.suppressions.is_empty()) else {
        return Vec::new();
    };
    let paths: Vec<_> = places(finding).map(|span| normalize(span.file.path.as_ref())).collect();
    let resource = finding.resource.as_ref().map(|it| Path::new(&it.kind).join(&it.name));
    let covering = config.suppressions.iter().filter(|table| {
        let covers_resource =
            |globs: &Patterns| resource.as_ref().is_some_and(|it| globs.cover(it));
        paths.iter().any(|path| table.paths.cover(config.relative(path)))
            && table.resources.as_ref().is_none_or(covers_resource)
    });
    let naming = covering
        .flat_map(|table| &table.rules)
        .filter(|rule| rule.get_ref().0.0 == finding.rule.name);
    naming.map(|rule| Span::new(source, rule.span())).collect()
}
