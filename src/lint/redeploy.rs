//! `--upgrade-from` for what is built or released.

use std::sync::Arc;

use kustomize::FILE_NAMES;
use source::Span;

use super::{Options, releases};
use crate::diagnostic::{Finding, Severity};
use crate::evaluate::built;
use crate::gitops::{ChartSource, Cluster, Release};
use crate::rules::Family;
use crate::rules::gitops::not_followed::{self, Gap};
use crate::rules::upgrade::{removed_value, upgrade_refused};
use crate::upgrade::{Deployed, Past};

pub fn of_cluster(new: &Cluster, options: &Options) -> Option<Vec<Finding>> {
    let deployed = options.upgrade.deployed.as_ref()?;
    let found =
        built::upgrade(deployed.cluster(new)?, new, super::targets_of(options), &options.settings);
    let own = FILE_NAMES.iter().map(|name| new.path.join(name)).chain(new.places());
    let file = own.filter_map(|path| options.files.text(&path).ok()).next()?;
    let anchor = Span::new(&file, 0..file.bytes.len()).first_line();
    Some(found.into_iter().map(|finding| deployed.finish(finding, &anchor)).collect())
}

pub fn of_release(new: &Release, options: &Options, on_render: &(dyn Fn() + Sync)) -> Vec<Finding> {
    let Some(deployed) = options.upgrade.deployed.as_ref().filter(|_| new.chart.path().is_some())
    else {
        return Vec::new();
    };
    let changed = deployed.releases(new).filter(|old| old.content() != new.content());
    changed.flat_map(|old| compare(old, new, deployed, options, on_render)).collect()
}

fn compare(
    old: &Release,
    new: &Release,
    deployed: &Deployed,
    options: &Options,
    on_render: &(dyn Fn() + Sync),
) -> Vec<Finding> {
    let path = match &old.chart {
        ChartSource::Own(path) | ChartSource::Fetched(path) => path,
        ChartSource::Absent(wanted) => {
            let gap = Gap::AbsentOldChart { chart: wanted.to_string() };
            return vec![not_followed::report(gap, new.entry.clone())];
        }
    };
    let mut options = options.clone();
    let install = Box::new(old.install(options.install.clone()));
    options.upgrade.past = Some(Arc::new(Past::Release(path.clone(), install)));
    let is_uncertain = [old, new].iter().any(|it| it.is_uncertain || !it.post_renderers.is_empty());
    let mut findings = releases::lint_chart(new, &options, on_render).unwrap_or_default().findings;
    // The values that the new chart no longer reads are reported where they are given.
    findings.retain(|it| it.rule.family == Family::Upgrade && it.rule != removed_value::RULE.id());
    findings.retain(|it| {
        !is_uncertain || it.rule != upgrade_refused::RULE.id() || it.resource.is_some()
    });
    let finish = |mut finding: Finding| {
        if is_uncertain {
            finding.lower(
                Severity::Warning,
                "unknown values or a post-renderer may keep it as it was",
            );
        }
        finding
            .spans_mut()
            .for_each(|span| *span = old.locate(span).unwrap_or_else(|| span.clone()));
        releases::relocate(deployed.finish(finding, &new.entry), new)
    };
    findings.into_iter().map(finish).collect()
}
