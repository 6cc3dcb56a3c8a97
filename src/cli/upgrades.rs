//! Tells each job what it is an upgrade of.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use source::real_path;

use super::arguments::LintArguments;
use super::jobs::Job;
use super::releases::is_deployed;
use crate::discover::survey_folder;
use crate::failure::Failure;
use crate::gitops::Shelf;
use crate::rules::upgrade::RULES;
use crate::upgrade::{self, Deployed, Past};

/// `surveyed` is the folder in which deployments were looked for.
pub fn plan(
    jobs: &mut [Job],
    arguments: &LintArguments,
    place: &Path,
    surveyed: Option<&Path>,
) -> Result<(), Failure> {
    let Some(from) = &arguments.upgrade_from else {
        // Then their suppressions are not unused, nor their records gone.
        for job in jobs {
            RULES.iter().for_each(|rule| job.selection.turn_off(rule.name));
        }
        return Ok(());
    };
    let past = Arc::new(Past::named(from, place)?);
    if let Some(folder) = surveyed.filter(|_| jobs.iter().any(|job| is_deployed(job.subject)))
        && let Some(mut deployed) = deployed(&past, folder)?
    {
        let charts: Vec<&Path> = jobs.iter().filter_map(|job| job.subject.chart()).collect();
        let shelf = Shelf::new(&charts, &arguments.charts);
        deployed.survey.releases.iter_mut().for_each(|release| shelf.supply(release));
        let deployed = Arc::new(deployed);
        jobs.iter_mut().for_each(|job| job.options.upgrade.deployed = Some(Arc::clone(&deployed)));
        if matches!(*past, Past::Chart(_)) {
            return Ok(());
        }
    }
    let charts: BTreeSet<&Path> = jobs.iter().filter_map(|job| job.subject.chart()).collect();
    if matches!(*past, Past::Chart(_)) && charts.len() != 1 && !jobs.is_empty() {
        let message =
            format!("`--upgrade-from {from}` names one chart, but {} are linted", charts.len());
        let help = "name the new version of that chart, or compare with a git revision";
        return Err(Failure::new(message).with_help(help));
    }
    for job in jobs.iter_mut().filter(|job| job.subject.chart().is_some()) {
        job.options.upgrade.past = Some(Arc::clone(&past));
    }
    Ok(())
}

/// What `folder` deployed in a revision, or in a copy of it. `None` if the past is a chart.
fn deployed(past: &Past, folder: &Path) -> Result<Option<Deployed>, Failure> {
    match past {
        Past::Revision(tree) => {
            let Ok(inner) = folder.strip_prefix(tree.root()) else { return Ok(None) };
            let export = upgrade::export(tree)?;
            let (then, now) = (real_path(export.path()), tree.root().to_owned());
            let (survey, name) = (survey_folder(&then.join(inner)), tree.revision.name.clone());
            Ok(Some(Deployed { survey, then, now, export: Some((export, name)) }))
        }
        Past::Chart(copy) if copy.is_dir() && !copy.join("Chart.yaml").exists() => {
            let (then, now) = (real_path(copy), folder.to_owned());
            Ok(Some(Deployed { survey: survey_folder(&then), then, now, export: None }))
        }
        _ => Ok(None),
    }
}
