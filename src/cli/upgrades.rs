//! Tells each job which chart it is an upgrade of.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use super::jobs::Job;
use crate::failure::Failure;
use crate::rules::upgrade::RULES;
use crate::upgrade::Past;

pub fn plan(jobs: &mut [Job], from: Option<&str>, place: &Path) -> Result<(), Failure> {
    let Some(from) = from else {
        // Then their suppressions are not unused, nor their records gone.
        for job in jobs {
            RULES.iter().for_each(|rule| job.selection.turn_off(rule.name));
        }
        return Ok(());
    };
    let past = Arc::new(Past::named(from, place)?);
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
