//! The findings on a repository, not on what it deploys: its configuration and its history.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use source::{SourceFile, real_path};

use super::jobs::Job;
use crate::config::{self, Config};
use crate::diagnostic::Finding;
use crate::discover::{Changes, Subject};
use crate::failure::Failure;
use crate::rules::version_not_bumped;

type ByConfig = Vec<(Arc<Config>, Vec<Finding>)>;

pub fn unmatched_deployments(subjects: &[Subject], given: &[PathBuf]) -> ByConfig {
    let was_searched = |folder: &Path| {
        given.iter().any(|path| {
            let configured = path.parent().filter(|_| path.ends_with(config::FILE_NAME));
            folder.starts_with(configured.unwrap_or(path))
        })
    };
    let mut reviewed = ByConfig::new();
    for Subject { config, .. } in subjects {
        if !reviewed.iter().any(|(other, _)| Arc::ptr_eq(other, config)) {
            let configured = subjects.iter().filter(|subject| Arc::ptr_eq(&subject.config, config));
            let charts: Vec<&Path> = configured.filter_map(Subject::chart).collect();
            reviewed
                .push((Arc::clone(config), config.unmatched_deployments(&charts, was_searched)));
        }
    }
    reviewed
}

/// Gives each finding to a job, by whose rules and levels it is reported.
pub fn add(
    jobs: &mut [Job],
    unmatched: ByConfig,
    changes: Option<&Changes>,
) -> Result<(), Failure> {
    for (config, findings) in unmatched {
        if let Some(job) = jobs.iter_mut().find(|job| Arc::ptr_eq(&job.subject.config, &config)) {
            job.upkeep.extend(findings);
        }
    }
    let rule = version_not_bumped::RULE.name;
    for job in jobs.iter_mut().filter(|job| job.selection.is_on(rule)) {
        match (changes, job.subject.chart()) {
            (Some(changes), Some(chart)) => job.upkeep.extend(check_version(chart, changes)?),
            // Then its suppressions are not unused, nor its records gone.
            _ => job.selection.turn_off(rule),
        }
    }
    Ok(())
}

fn check_version(chart: &Path, changes: &Changes) -> Result<Option<Finding>, Failure> {
    let path = chart.join("Chart.yaml");
    if !path.is_file() || !changes.touch_chart(chart) {
        return Ok(None);
    }
    let Some(old) = changes.base.read(&real_path(&path))? else { return Ok(None) };
    let new = SourceFile::read(&path).map_err(|error| Failure::io("read", &path, &error))?;
    Ok(version_not_bumped::check(&SourceFile::decoded("", old), &new, &changes.base.name))
}
