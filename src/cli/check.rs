//! The main command: find the inputs, lint them, and report.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use source::{FileSystem, checkout_of, display_path, normalize, top_of};

use super::arguments::LintArguments;
use super::jobs::Job;
use super::offers::{Fixing, Offers};
use super::reach::Reach;
use super::{
    Status, baselining, gather, hook, jobs, mend, output, overwrite, progress, releases, settle,
    terminal, together, upgrades, upkeep,
};
use crate::config::{Configs, FailOn, Loader, PolicyFiles, RunOptions, has_yaml_extension};
use crate::discover::{self, Cause, Changes, Found, common_ancestor};
use crate::evaluate::Cancel;
use crate::failure::Failure;
use crate::report::{self, Report};

/// What a run has beside its flags.
#[derive(Clone, Default)]
pub struct Setup {
    pub files: FileSystem,
    pub cancel: Cancel,
    /// See [`Options::focus`](crate::lint::Options::focus).
    pub focus: Option<PathBuf>,
    /// It gives no warnings on standard error.
    pub is_quiet: bool,
    /// The files that a commit deletes, if the paths are its other files.
    pub deleted: Option<Vec<PathBuf>>,
    /// `None` to give findings no fixes.
    pub fixing: Option<Fixing>,
    /// Fill in [`Report::fixers`].
    pub keeps_fixers: bool,
}

pub enum Examined {
    Report(Box<Report>, RunOptions),
    /// The flags ask for no report.
    Done(Status),
}

pub fn run(mut arguments: LintArguments) -> Result<Status, Failure> {
    let deleted = arguments.pre_commit.then(hook::deleted_files);
    expand_shorthands(&mut arguments, deleted.as_deref());
    let setup = Setup { deleted, fixing: Some(Fixing::of(&arguments)), ..Setup::default() };
    if arguments.fix || arguments.diff {
        mend::run(&arguments, setup)
    } else {
        run_with(&arguments, &setup)
    }
}

pub fn run_with(arguments: &LintArguments, setup: &Setup) -> Result<Status, Failure> {
    let (report, options) = match examine(arguments, setup)? {
        Examined::Report(report, options) => (report, options),
        Examined::Done(status) => return Ok(status),
    };
    output::publish(&report, &options)?;
    Ok(status_of(&report))
}

pub fn status_of(report: &Report) -> Status {
    if !report.failures.is_empty() {
        return Status::Failed;
    }
    if report.fails() { Status::Findings } else { Status::Passed }
}

/// Finds the inputs and lints them, with suppressions and the baseline applied.
pub fn examine(arguments: &LintArguments, setup: &Setup) -> Result<Examined, Failure> {
    let paths: Vec<PathBuf> = arguments.paths.iter().map(|path| normalize(path)).collect();
    let place = common_ancestor(paths.iter().map(PathBuf::as_path));
    // The configuration may name them as rules.
    PolicyFiles::default().read(&arguments.layer.check.policy)?;
    let mut configs = Configs::new(arguments.config.as_deref())?;
    let config = configs.of(place)?;
    let options = arguments.run.clone().or(&config.run);
    let top = top_of(place).unwrap_or_else(|| normalize(Path::new(".")));
    let home = if config.source.is_some() { &config.folder } else { &top };
    let baseline = baselining::open(arguments, options.baseline.as_deref(), place, home)?;
    let changes = arguments.changed_since.as_ref().map(|name| Changes::since(name, place));
    let changes = changes.transpose()?;

    let mut loader = Loader::over(setup.files.clone());
    loader.shelf = helm::Shelf::in_folders(arguments.charts.iter().cloned());
    let mut found =
        discover::discover(&arguments.paths, setup.deleted.as_deref(), &mut configs, &mut loader)?;
    releases::find_charts(&mut found.subjects, &arguments.charts);
    if arguments.missing_charts && found.failures.is_empty() {
        return releases::print_missing(&found.subjects, &arguments.charts, &loader.shelf)
            .map(Examined::Done);
    }
    together::forget_strays(&mut found, arguments);
    let skipped = review_skipped(&mut found, arguments, changes.as_ref());
    for folder in arguments.charts.iter().filter(|it| !it.exists() && !setup.is_quiet) {
        terminal::warn(&format!("`--charts`: there is no folder `{}`", display_path(folder)));
    }
    for warning in skipped.iter().filter(|_| !setup.is_quiet) {
        terminal::warn(&format!("not checked: {warning}"));
    }
    if arguments.pre_commit && found.subjects.is_empty() && found.failures.is_empty() {
        return Ok(Examined::Done(Status::Passed));
    }
    let baseline_path = baseline.as_ref().map(|baseline| &*baseline.path);
    overwrite::check(&options.report, &found.subjects, arguments, baseline_path)?;
    jobs::check_deployment_names(&found.subjects, arguments)?;
    let unmatched = upkeep::unmatched_deployments(&found.subjects, &paths);
    if let Some(changes) = &changes
        && !arguments.layer.files(None).iter().any(|file| changes.touch(file))
    {
        changes.narrow(&mut found.subjects);
    }
    let mut jobs = jobs::plan(&found.subjects, arguments, &mut loader)?;
    for job in &mut jobs {
        (job.options.cancel, job.options.focus) = (setup.cancel.clone(), setup.focus.clone());
    }
    // The proofs of its fixes start from its lint. Many charts would be too much to keep until then.
    if let ([only], Some(_)) = (&mut jobs[..], &setup.fixing) {
        only.options.files = only.options.files.remembered();
        only.options.keeps_groundwork = true;
    }
    together::add_manifests(&mut jobs, &found.subjects, arguments);
    upkeep::add(&mut jobs, unmatched, changes.as_ref())?;
    upgrades::plan(&mut jobs, arguments, place, found.surveyed.as_deref())?;
    let mut results: Vec<_> = progress::show(jobs.len(), |progress| {
        let earlier = setup.fixing.as_ref().and_then(|it| it.earlier.as_deref());
        let run = |job| {
            earlier.map_or_else(|| Job::run(job, progress), |it| it.recall_or_run(job, progress))
        };
        jobs.par_iter().with_max_len(1).map(run).collect()
    });
    settle::by_releases(&jobs, &mut results);
    together::excuse_shared_values(&jobs, &mut results);
    together::report_collisions(&jobs, &mut results);

    let mut report = Report {
        failures: found.failures,
        skipped,
        changed_since: arguments.changed_since.clone(),
        root: hosted_root(place).unwrap_or(top),
        dismissed: options.show_dismissed.then(Vec::new),
        show_notes: options.show_notes,
        coverage: options.coverage,
        ..Report::default()
    };
    let reach = Reach::new(arguments, &paths, &jobs, &results);
    let offers = setup.fixing.as_ref().map(|fixing| Offers::prepare(fixing, &jobs, &results));
    if setup.keeps_fixers {
        let fixer = |(job, result): (&Job, &Result<_, _>)| Some(job.fixer(result.as_ref().ok()?));
        report.fixers = jobs.iter().zip(&results).filter_map(fixer).collect();
    }
    gather::into(
        &mut report,
        jobs.iter().zip(results),
        &reach,
        options.fail_on.unwrap_or_default(),
    );
    report::fingerprint_all(&mut report);
    if let Some(baseline) = baseline {
        baselining::Run { arguments, reach: &reach, place }.apply(baseline, &mut report);
    }
    offers.into_iter().for_each(|offers| offers.make(&mut report));
    let remembered: Vec<_> = jobs.into_iter().map(|job| job.options.files).collect();
    rayon::spawn(|| drop(remembered));
    Ok(Examined::Report(Box::new(report), options))
}

pub fn expand_shorthands(arguments: &mut LintArguments, deleted: Option<&[PathBuf]>) {
    if let Some(deleted) = deleted {
        arguments.paths = hook::paths(std::mem::take(&mut arguments.paths), deleted);
    } else if arguments.paths.is_empty() {
        arguments.paths.push(".".into());
    }
    if arguments.no_explore {
        arguments.layer.check.explore = Some(false);
    }
    if arguments.strict {
        arguments.run.fail_on = Some(FailOn::Warning);
    }
}

/// Gives a warning for each thing that was not checked.
fn review_skipped(
    found: &mut Found,
    arguments: &LintArguments,
    changes: Option<&Changes>,
) -> Vec<String> {
    let is_named = |path: &Path| arguments.paths.iter().any(|given| normalize(given) == path);
    let mut warnings = Vec::new();
    for skipped in &found.skipped {
        match skipped.cause {
            Cause::NoInput | Cause::Excluded if arguments.pre_commit => {}
            // The shell has made paths of all but the first file of `-f env/*.yaml`.
            Cause::NoInput
                if !arguments.layer.helm.values.is_empty() && has_yaml_extension(&skipped.path) =>
            {
                let help =
                    format!("if it holds values, write `-f {}`", display_path(&skipped.path));
                found.failures.push(Failure::new(skipped).with_help(help));
            }
            Cause::TooLarge if !arguments.pre_commit && is_named(&skipped.path) => {
                found.failures.push(Failure::new(skipped));
            }
            _ if changes.is_some_and(|changes| !changes.touch(&skipped.path)) => {}
            _ => warnings.push(skipped.to_string()),
        }
    }
    warnings
}

/// Where paths start for the code host of a CI job. The `.git` of a submodule is no folder.
fn hosted_root(place: &Path) -> Option<PathBuf> {
    let checkout = checkout_of(place)?;
    let mut folders = place.ancestors().take_while(|folder| folder.starts_with(&checkout));
    folders.find(|folder| folder.join(".git").is_dir()).map(Path::to_path_buf).or(Some(checkout))
}
