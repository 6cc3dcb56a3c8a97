//! The main command: find the inputs, lint them, and report.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use source::{normalize, repository_root};

use super::arguments::LintArguments;
use super::gather::{self, Reach};
use super::{Status, hook, jobs, known, output, progress, terminal};
use crate::config::{Configs, FailOn, Loader};
use crate::discover::{self, common_ancestor};
use crate::failure::Failure;
use crate::report::{self, Report};

pub fn run(mut arguments: LintArguments) -> Result<Status, Failure> {
    if arguments.pre_commit {
        arguments.paths = hook::paths(arguments.paths);
    } else if arguments.paths.is_empty() {
        arguments.paths.push(".".into());
    }
    if arguments.no_explore {
        arguments.layer.check.explore = Some(false);
    }
    if arguments.strict {
        arguments.run.fail_on = Some(FailOn::Warning);
    }
    let paths: Vec<PathBuf> = arguments.paths.iter().map(|path| normalize(path)).collect();
    let place = common_ancestor(paths.iter().map(PathBuf::as_path));
    let mut configs = Configs::new(arguments.config.as_deref())?;
    let config = configs.of(place)?;
    let options = arguments.run.clone().or(&config.run);
    let root = root_of(place);
    let home = if config.source.is_some() { &config.folder } else { &root };
    let baseline = known::open(&arguments, options.baseline.as_deref(), place, home)?;

    let mut loader = Loader::default();
    let found = discover::discover(&arguments.paths, &mut configs, &mut loader)?;
    found.skipped.iter().for_each(|reason| terminal::warn(&format!("not checked: {reason}")));
    if arguments.pre_commit && found.subjects.is_empty() && found.failures.is_empty() {
        return Ok(Status::Passed);
    }
    let jobs = jobs::plan(&found.subjects, &arguments, &mut loader)?;
    let results = progress::show(jobs.len(), |progress| {
        jobs.par_iter().with_max_len(1).map(|job| (job, job.run(progress))).collect()
    });

    let mut report = Report {
        failures: found.failures,
        root,
        dismissed: options.show_dismissed.then(Vec::new),
        show_notes: options.show_notes,
        coverage: options.coverage,
        ..Report::default()
    };
    let reach = Reach::new(&arguments, &paths, &jobs);
    gather::into(&mut report, results, &reach, options.fail_on.unwrap_or_default());
    report::fingerprint_all(&mut report);
    if let Some(baseline) = baseline {
        known::apply(baseline, arguments.write_baseline, &mut report, &reach);
    }
    output::publish(&report, &options)?;
    if !report.failures.is_empty() {
        return Ok(Status::Failed);
    }
    Ok(if report.fails() { Status::Findings } else { Status::Passed })
}

/// The top of the repository. A CI job may have its files without `.git`.
fn root_of(place: &Path) -> PathBuf {
    let checkouts = ["GITHUB_WORKSPACE", "CI_PROJECT_DIR"].into_iter().filter_map(std::env::var_os);
    let checkout = || checkouts.map(PathBuf::from).find(|checkout| place.starts_with(checkout));
    repository_root(place).or_else(checkout).unwrap_or_else(|| normalize(Path::new(".")))
}
