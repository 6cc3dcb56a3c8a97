//! The objects of a release as its cluster gets them, which is after its post-renderers.

use std::sync::Arc;

use source::Span;

use super::Options;
use crate::diagnostic::{Finding, Severity};
use crate::evaluate::company::Comparer;
use crate::gitops::{Applied, Helm, Output, Release};

/// On the newest target. `None` if the chart is absent, or fails.
pub fn objects_of(release: &Release, options: &Options) -> Option<Vec<Arc<Applied>>> {
    let minor = super::targets_of(options).newest()?;
    let version = options.targets.clone().unwrap_or_default().full_version(minor);
    let helm =
        Helm { files: &options.files, usual: &options.install, target: Some((&version, minor)) };
    Output::of(release, helm)?.objects()
}

/// Takes out the findings that the release's post-renderers mend, and adds those that they cause.
pub fn post_render(release: &Release, options: &Options, findings: &mut Vec<Finding>) {
    let Some(before) = objects_of(release, options) else {
        return findings.retain(|it| it.resource.is_none());
    };
    let after = release.post_render(before.clone());
    let comparer = Comparer { targets: super::targets_of(options), settings: &options.settings };
    let difference = comparer.patched(&before, &after.objects);
    findings.retain(|it| !difference.gone.iter().any(|(_, gone)| is_same_slip(it, gone)));
    let is_refused = after.findings.iter().any(|it| it.severity == Severity::Error);
    let caused = difference.new.into_iter().map(|(_, seen)| seen.finding).filter(|_| !is_refused);
    // With other values, a patch may find its target.
    let of_build = after.findings.into_iter().filter(|_| !release.is_uncertain);
    findings.extend(caused.chain(of_build).filter_map(|it| place(it, release)));
}

/// Whether a finding is what its rule `saw` in the same object. It may have been moved since.
pub fn is_same_slip(finding: &Finding, saw: &Finding) -> bool {
    let object = |it: &Finding| it.resource.as_ref().map(|it| (it.kind.clone(), it.name.clone()));
    let touches =
        |it: &Span| it.file.path == saw.span.file.path && it.range.contains(&saw.span.range.start);
    finding.rule == saw.rule
        && object(finding) == object(saw)
        && (finding.message == saw.message || finding.spans().any(touches))
}

/// Moves a finding on one of these objects to text that the user can edit. Where values are not
/// known, it must stand on a known one.
pub fn place(mut finding: Finding, release: &Release) -> Option<Finding> {
    let is_written = |span: &Span| release.gives(span) || release.patches_with(span);
    finding.reproduce = None;
    if is_written(&finding.span) {
        return Some(finding);
    } else if release.is_uncertain {
        return None;
    } else if release.owns(&finding.span) {
        return Some(finding.with_label(release.entry.clone(), "it shows in this release"));
    }
    let written = finding.spans().find(|span| is_written(span)).unwrap_or(&release.entry).clone();
    finding.move_to(written, "it shows here");
    Some(finding)
}
