//! Keeps a report from taking the place of an input.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;
use source::{display_path, read_file, real_path};

use super::arguments::LintArguments;
use crate::config::{Parsed, ReportFile};
use crate::discover::{Content, Subject};
use crate::failure::Failure;
use crate::report;

pub fn check(
    reports: &[Parsed<ReportFile>],
    subjects: &[Subject],
    arguments: &LintArguments,
    baseline: Option<&Path>,
) -> Result<(), Failure> {
    let mut files = reports.iter().map(|report| &report.0).filter(|it| !it.is_stream()).peekable();
    if files.peek().is_none() {
        return Ok(());
    }
    let named = arguments.layer.files(None).into_iter().chain(arguments.config.clone());
    let inputs = subjects.iter().flat_map(files_of).chain(named).chain(baseline.map(Into::into));
    let inputs: FxHashSet<PathBuf> = inputs.map(|path| real_path(&path)).collect();
    let mut written = FxHashSet::default();
    for file in files {
        let real = real_path(&file.path);
        // Any file of a chart, or of a folder of CRDs, may be read.
        let is_read = real.ancestors().any(|holder| inputs.contains(holder));
        let is_no_report =
            || read_file(&real).is_ok_and(|old| !report::is_earlier(file.format, &old));
        let victim = match () {
            () if inputs.contains(&real) || (is_read && is_no_report()) => "an input",
            () if !written.insert(real.clone()) => "another report",
            () => continue,
        };
        let message = format!("the report `{}` would overwrite {victim}", display_path(&file.path));
        return Err(Failure::new(message).with_help("name another file"));
    }
    Ok(())
}

fn files_of(subject: &Subject) -> Vec<PathBuf> {
    let mut paths = subject.config.files_of(&subject.path);
    match &subject.content {
        Content::Chart { .. } => paths.push(subject.path.clone()),
        Content::Manifests { files, neighbours } => {
            paths.extend(files.iter().chain(neighbours).map(|file| PathBuf::from(&file.path)));
        }
        Content::Built(_) | Content::Releases { .. } => paths.extend(subject.deployed_files()),
    }
    paths
}
