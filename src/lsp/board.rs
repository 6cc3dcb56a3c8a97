//! The findings of each target, and what the editor has been told of them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use lsp_types::{
    Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity, Location, NumberOrString,
    PublishDiagnosticsParams, Range, Uri,
};
use source::{Span, real_path};

use super::documents::{Documents, identity};
use super::fixable::Fixable;
use super::linter::{Depth, Linted, Task};
use super::target::Target;
use crate::diagnostic::{Finding, Severity};
use crate::failure::Failure;
use crate::report::{Entry, Report, shell_word};
use crate::suppress;

pub const SOURCE: &str = "chartlint";

pub struct Posted {
    /// By real path.
    file: PathBuf,
    uri: Uri,
    pub diagnostic: Diagnostic,
    pub fixable: Option<Fixable>,
    /// Only exploring shows it.
    needs_values: bool,
}

#[derive(Default)]
pub struct Board {
    by_target: BTreeMap<Target, Vec<Posted>>,
    published: BTreeMap<PathBuf, (Uri, Vec<Diagnostic>)>,
    /// The documents that changed, and that get an answer even if it is the same as before.
    awaited: BTreeMap<PathBuf, Target>,
}

impl Board {
    /// What was found in a file's old text has lost its place.
    pub fn expect(&mut self, path: &Path, target: &Target) {
        let file = real_path(path);
        self.by_target.values_mut().for_each(|posted| posted.retain(|it| it.file != file));
        self.awaited.insert(file, target.clone());
    }

    pub fn keep_only(&mut self, targets: &[Target]) {
        self.by_target.retain(|target, _| targets.contains(target));
        self.awaited.retain(|_, target| targets.contains(target));
    }

    /// `home` is an open document of the target, for what has no other place.
    pub fn post(&mut self, task: &Task, linted: &Linted, home: &Path, documents: &Documents) {
        let poster = Poster { documents, home, target: &task.target };
        let (mut posted, failures) = match linted {
            Ok(report) => (
                report.shown().filter_map(|it| poster.entry(report, it)).collect(),
                &report.failures[..],
            ),
            Err(failure) => (Vec::new(), std::slice::from_ref(failure)),
        };
        posted.extend(failures.iter().filter_map(|failure| poster.failure(failure)));
        let earlier = self.by_target.remove(&task.target).unwrap_or_default();
        // In the files that did not change, they would flicker with each keystroke.
        posted.extend(
            earlier
                .into_iter()
                .filter(|it| it.needs_values && task.depth == Depth::Given && failures.is_empty()),
        );
        self.by_target.insert(task.target.clone(), posted);
    }

    /// Takes what a quick look found in the edited file, and leaves all other findings as they are.
    pub fn post_glance(
        &mut self,
        target: &Target,
        report: &Report,
        edited: &Path,
        documents: &Documents,
    ) {
        let (poster, file) = (Poster { documents, home: edited, target }, real_path(edited));
        let shown = report.shown().filter(|it| identity(&it.finding.span.file) == file);
        self.by_target
            .entry(target.clone())
            .or_default()
            .extend(shown.filter_map(|it| poster.entry(report, it)));
    }

    /// What the editor has yet to learn, now that `answered` has new findings.
    pub fn news(
        &mut self,
        answered: Option<&Target>,
        documents: &Documents,
    ) -> Vec<PublishDiagnosticsParams> {
        let due: BTreeSet<PathBuf> = self
            .awaited
            .iter()
            .filter(|(_, it)| Some(*it) == answered)
            .map(|(file, _)| file.clone())
            .collect();
        self.awaited.retain(|file, _| !due.contains(file));
        let mut now: BTreeMap<PathBuf, (Uri, Vec<Diagnostic>)> = BTreeMap::new();
        for Posted { file, uri, diagnostic, .. } in self.by_target.values().flatten() {
            let (_, known) = now.entry(file.clone()).or_insert_with(|| (uri.clone(), Vec::new()));
            let headline = |it: &Diagnostic| it.message.lines().next().map(str::to_owned);
            let is_same = |it: &Diagnostic| {
                (it.range, &it.code) == (diagnostic.range, &diagnostic.code)
                    && headline(it) == headline(diagnostic)
            };
            if !known.iter().any(is_same) {
                known.push(diagnostic.clone());
            }
        }
        let emptied = self.published.iter().map(|(file, (uri, _))| (file, uri));
        let open = due.iter().filter_map(|file| Some((file, &documents.get(file)?.uri)));
        for (file, uri) in open.chain(emptied) {
            now.entry(file.clone()).or_insert_with(|| (uri.clone(), Vec::new()));
        }
        now.retain(|file, it| {
            due.contains(file)
                || (!self.awaited.contains_key(file) && self.published.get(file) != Some(it))
        });
        self.published.extend(now.clone());
        self.published.retain(|_, (_, diagnostics)| !diagnostics.is_empty());
        let news = now.into_iter().map(|(file, (uri, diagnostics))| PublishDiagnosticsParams {
            uri,
            diagnostics,
            version: documents.get(&file).map(|it| it.version),
        });
        news.collect()
    }

    /// Those that are known to hold for a file's present text.
    pub fn of_file(&self, real: &Path) -> impl Iterator<Item = &Posted> {
        self.by_target.values().flatten().filter(move |it| it.file == real)
    }

    /// Whether an edit has yet to get its first findings.
    pub fn is_behind(&self) -> bool {
        !self.awaited.is_empty()
    }
}

struct Poster<'p> {
    documents: &'p Documents,
    home: &'p Path,
    target: &'p Target,
}

impl Poster<'_> {
    /// The first of the spans that an editor can show, or else the top of the home document.
    fn place<'s>(&self, spans: impl IntoIterator<Item = &'s Span>) -> Option<(PathBuf, Location)> {
        let mut placed = spans
            .into_iter()
            .filter_map(|it| Some((identity(&it.file), self.documents.location(it)?)));
        placed.next().or_else(|| {
            let file = real_path(self.home);
            let uri = self.documents.get(&file)?.uri.clone();
            Some((file, Location { uri, range: Range::default() }))
        })
    }

    fn entry(&self, report: &Report, entry: &Entry) -> Option<Posted> {
        let finding = &entry.finding;
        let mut places: Vec<&Span> = suppress::places(finding).collect();
        if let Target::Values { file, .. } = self.target {
            // It may be one of several files that are given together, so only its own text is judged.
            places.retain(|span| identity(&span.file) == real_path(file));
            places.first()?;
        }
        let (file, Location { uri, range }) = self.place(places)?;
        let own = self.documents.location(&finding.span);
        let is_moved = own.as_ref().is_none_or(|own| (&own.uri, own.range) != (&uri, range));
        let labels = finding
            .labels
            .iter()
            .filter_map(|it| Some((self.documents.location(&it.span)?, &*it.message)));
        let related =
            own.filter(|_| is_moved).map(|own| (own, "it shows here")).into_iter().chain(labels);
        let related = related.map(|(location, message)| DiagnosticRelatedInformation {
            location,
            message: message.into(),
        });
        let diagnostic = Diagnostic {
            range,
            severity: Some(match finding.severity {
                Severity::Error => DiagnosticSeverity::ERROR,
                Severity::Warning => DiagnosticSeverity::WARNING,
                Severity::Note => DiagnosticSeverity::INFORMATION,
            }),
            code: Some(NumberOrString::String(finding.rule.name.into())),
            source: Some(SOURCE.into()),
            message: message(finding, is_moved),
            related_information: Some(related.collect::<Vec<_>>()).filter(|it| !it.is_empty()),
            ..Diagnostic::default()
        };
        let needs_values = finding.reproduce.as_ref().is_some_and(|flags| !flags.is_empty());
        Some(Posted { file, uri, diagnostic, fixable: Fixable::of(report, entry), needs_values })
    }

    fn failure(&self, failure: &Failure) -> Option<Posted> {
        let (file, Location { uri, range }) = self.place(&failure.span)?;
        let help = failure.help.iter().map(|help| format!("\nhelp: {help}")).collect::<String>();
        let (severity, message) =
            (Some(DiagnosticSeverity::ERROR), format!("{}{help}", failure.message));
        let diagnostic = Diagnostic {
            range,
            severity,
            message,
            source: Some(SOURCE.into()),
            ..Diagnostic::default()
        };
        Some(Posted { file, uri, diagnostic, fixable: None, needs_values: false })
    }
}

fn message(finding: &Finding, is_moved: bool) -> String {
    let mut lines = vec![finding.message.clone()];
    lines.extend(is_moved.then(|| format!("at: {}", finding.span)));
    let flags: Vec<_> = finding.reproduce.iter().flatten().map(|flag| shell_word(flag)).collect();
    lines.extend((!flags.is_empty()).then(|| format!("with: {}", flags.join(" "))));
    lines.extend(finding.help.iter().map(|help| format!("help: {help}")));
    lines.join("\n")
}
