//! The output formats. Users' text reaches each of them through `escape`.

mod escape;
mod excerpt;
mod fixes;
mod frame;
mod github;
mod gitlab;
mod identity;
mod json;
mod junit;
mod look;
mod matrix;
mod patch;
mod ranking;
mod sarif;
mod snippet;
mod summary;
#[cfg(test)]
mod tests;
mod text;

use std::cmp::Reverse;
use std::path::PathBuf;
use std::sync::Arc;

use bstr::ByteSlice;
pub use escape::shell_word;
pub use fixes::{Fixed, fixable};
pub use github::step_summary;
pub use identity::{fingerprint_all, line_digest, may_have_line, path_from};
use kube::{Minors, Targets};
pub use look::Look;
pub use patch::patch;
pub use snippet::Snippet;
use source::Span;
pub use summary::summary;
pub use text::{failure, lone_finding, warning};

use crate::config::{FailOn, Format};
use crate::diagnostic::{Finding, Severity};
use crate::failure::Failure;
use crate::fix::{Fix, Fixer};
use crate::rules::PodSecurityLevel;

#[derive(Default)]
pub struct Report {
    /// Sorted by place.
    pub entries: Vec<Entry>,
    /// What triage dropped, if the user asked to see it.
    pub dismissed: Option<Vec<Entry>>,
    pub inputs: Vec<Checked>,
    pub failures: Vec<Failure>,
    /// What was not checked, and why.
    pub skipped: Vec<String>,
    pub changed_since: Option<String>,
    pub suppressed: usize,
    /// How many findings the baseline knew.
    pub known: usize,
    /// How many of the baseline's findings are gone.
    pub mended: usize,
    pub fixed: Vec<Fixed>,
    /// One for each input, if fixes are to be asked for later.
    pub fixers: Vec<Arc<Fixer>>,
    /// More findings may have fixes than those that say so.
    pub has_untried_fixes: bool,
    /// The folder at which paths start for a code host.
    pub root: PathBuf,
    pub show_notes: bool,
    pub coverage: bool,
}

/// A fault, however many inputs show it.
pub struct Entry {
    pub finding: Finding,
    /// The inputs that show it. The first is the one that `reproduce` is for.
    pub sightings: Vec<Sighting>,
    /// Source text that is a secret.
    pub hidden: Vec<Span>,
    pub fingerprint: String,
    /// The shorter form of its flags, for people.
    pub snippet: Option<Snippet>,
    pub fix: Option<Fix>,
}

impl Entry {
    pub fn new(finding: Finding, sighting: Sighting, hidden: Vec<Span>) -> Self {
        let sightings = vec![sighting];
        Self { finding, sightings, hidden, fingerprint: String::new(), snippet: None, fix: None }
    }
}

pub struct Sighting {
    /// An index into `Report::inputs`.
    pub input: usize,
    pub fails_on: Minors,
    /// Whether it takes other values than the given ones.
    pub needs_values: bool,
}

/// What kustomize, Flux and Argo CD make of an input.
#[derive(Clone, Copy, Default)]
pub struct Deployed {
    pub builds: usize,
    pub releases: usize,
    /// Their charts are not at hand.
    pub unchecked_releases: usize,
}

/// A chart, one deployment of it, or a set of manifests.
#[derive(Default)]
pub struct Checked {
    pub name: String,
    pub deployment: Option<String>,
    /// `None` for a chart.
    pub manifests: Option<usize>,
    pub deployed: Deployed,
    pub fail_on: FailOn,
    pub targets: Minors,
    /// `None` when the targets are the default ones.
    pub named_targets: Option<Targets>,
    /// Helm's flags for what the user gave, apart from the deployment.
    pub given_flags: Vec<String>,
    pub deployment_flags: Vec<String>,
    /// The paths of the values files that the user gave.
    pub values_files: Vec<String>,
    /// The targets on which it has an error that the baseline knows.
    pub known_to_fail_on: Minors,
    pub is_partly_checked: bool,
    pub needs: Option<u8>,
    pub pod_security: Option<PodSecurityLevel>,
    pub objects: usize,
    pub renders: usize,
    pub branches: usize,
    pub unrendered: Vec<(Span, Option<String>)>,
    pub untried: usize,
}

impl Report {
    pub fn write(&self, format: Format, look: Look) -> String {
        match format {
            Format::Text => text::write(self, look),
            Format::Short => text::write_short(self, look),
            Format::Json => json::write(self),
            Format::Sarif => sarif::write(self),
            Format::Github => github::write(self),
            Format::Gitlab => gitlab::write(self),
            Format::Junit => junit::write(self),
        }
    }

    pub fn fails(&self) -> bool {
        self.entries.iter().any(|entry| self.is_failed_by(entry))
    }

    /// Each input has the `fail-on` of its own configuration.
    pub fn is_failed_by(&self, entry: &Entry) -> bool {
        let mut levels = entry.sightings.iter().map(|it| self.inputs[it.input].fail_on);
        levels.any(|level| level.is_reached_by(entry.finding.severity))
    }

    /// Whether it is shown without `--show-notes`. Whatever fails the run is, note or not.
    pub fn is_prominent(&self, entry: &Entry) -> bool {
        let finding = &entry.finding;
        finding.severity > Severity::Note || finding.limits_check || self.is_failed_by(entry)
    }

    pub fn shown(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|entry| self.show_notes || self.is_prominent(entry))
    }

    /// For hosts that take only so many. Those that the given values show lead their level.
    fn gravest_first(&self) -> Vec<&Entry> {
        let mut entries: Vec<_> = self.shown().collect();
        entries.sort_by_key(|Entry { finding, sightings, .. }| {
            let needs_values = sightings.iter().all(|sighting| sighting.needs_values);
            (Reverse(finding.severity), needs_values, Reverse(finding.k8s.iter().count()))
        });
        entries
    }

    fn charts(&self) -> usize {
        let charts = self.inputs.iter().filter(|input| input.manifests.is_none());
        charts.map(|chart| &chart.name).collect::<rustc_hash::FxHashSet<_>>().len()
    }

    fn total(&self, count: impl Fn(&Checked) -> usize) -> usize {
        self.inputs.iter().map(count).sum()
    }

    /// The charts with their own values. A deployment has the same branches again.
    fn explored(&self) -> impl Iterator<Item = &Checked> {
        let has_base = self.inputs.iter().any(|input| input.deployment.is_none());
        let charts = self.inputs.iter().filter(|input| input.manifests.is_none());
        charts.filter(move |chart| chart.deployment.is_none() || !has_base)
    }

    pub fn input_of(&self, entry: &Entry) -> &Checked {
        &self.inputs[entry.sightings[0].input]
    }

    /// The deployments that show a finding, unless a chart shows it by itself.
    fn deployments_of(&self, entry: &Entry) -> Vec<&str> {
        let names = entry.sightings.iter().map(|it| self.inputs[it.input].deployment.as_deref());
        let mut names: Vec<_> = names.collect::<Option<_>>().unwrap_or_default();
        names.sort_unstable();
        names.dedup();
        names
    }

    fn reproduce(&self, entry: &Entry) -> Option<Vec<String>> {
        Some(
            [&self.input_of(entry).deployment_flags[..], entry.finding.reproduce.as_ref()?]
                .concat(),
        )
    }

    /// The command that shows a finding, if the given values do not.
    fn helm_command(&self, entry: &Entry, own_flags: &[String]) -> Option<String> {
        let input = self.input_of(entry);
        let flags =
            Some([&input.deployment_flags, own_flags].concat()).filter(|it| !it.is_empty())?;
        let Finding { fails_on, k8s, .. } = entry.finding;
        let minor = (fails_on & input.targets).newest().or((k8s & input.targets).newest())?;
        let version = input.named_targets.clone().unwrap_or_default().full_version(minor);
        let start =
            ["helm", "template", &input.name, "--kube-version", version.trim_start_matches('v')];
        let words =
            start.into_iter().chain(input.given_flags.iter().chain(&flags).map(String::as_str));
        Some(words.map(escape::shell_word).collect::<Vec<_>>().join(" "))
    }

    /// What follows a finding's message, as pairs of a heading and a text.
    fn remarks(&self, entry: &Entry) -> Vec<(&'static str, String)> {
        self.remarks_with(entry, entry.finding.reproduce.as_deref())
    }

    fn remarks_with(&self, entry: &Entry, flags: Option<&[String]>) -> Vec<(&'static str, String)> {
        let Entry { finding, sightings, .. } = entry;
        let targets =
            sightings.iter().fold(Minors::NONE, |all, it| all | self.inputs[it.input].targets);
        let is_on_some = !finding.k8s.is_empty() && !(targets - finding.k8s).is_empty();
        let deployments = self.deployments_of(entry);
        let remarks = [
            ("help", finding.help.clone()),
            ("reason", finding.reason.clone()),
            ("on", is_on_some.then(|| format!("Kubernetes {}", finding.k8s))),
            ("deployment", (!deployments.is_empty()).then(|| deployments.join(", "))),
            (text::COMMAND_HEADING, flags.and_then(|flags| self.helm_command(entry, flags))),
        ];
        remarks.into_iter().filter_map(|(heading, text)| Some((heading, text?))).collect()
    }

    /// A finding's message and all that goes with it, for formats that have no excerpts.
    fn details(&self, entry: &Entry) -> String {
        let labels = entry.finding.labels.iter().map(|label| {
            format!(
                "{}:{}: {}",
                self.hosted_path(&label.span),
                label.span.start().line,
                label.message
            )
        });
        let remarks =
            self.remarks(entry).into_iter().map(|(heading, text)| format!("{heading}: {text}"));
        let lines = [entry.finding.message.clone()].into_iter().chain(labels).chain(remarks);
        lines.map(|line| escape::line(&line)).collect::<Vec<_>>().join("\n")
    }

    fn hosted_path(&self, span: &Span) -> String {
        path_from(&self.root, &span.file.path)
    }
}

impl Checked {
    fn title(&self) -> String {
        match &self.deployment {
            Some(deployment) => format!("{} ({deployment})", self.name),
            None => self.name.clone(),
        }
    }
}

/// Whether a file's text is nothing, or what an earlier run wrote in this format.
pub fn is_earlier(format: Format, text: &[u8]) -> bool {
    let mark = match format {
        Format::Text | Format::Github => "Checked ",
        Format::Short => "]: ",
        Format::Json => "\"in_baseline\"",
        Format::Sarif => "\"name\": \"chartlint\"",
        Format::Gitlab => "\"check_name\"",
        Format::Junit => "name=\"chartlint\"",
    };
    matches!(text.trim_ascii(), b"" | b"[]")
        || text.starts_with(b"Nothing to check")
        || text.contains_str(mark)
}

/// `1 error`, or `2 errors`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
