//! Sends a report where the user wants it.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use source::normalize;

use super::terminal;
use crate::config::{Format, Parsed, RunOptions};
use crate::failure::Failure;
use crate::report::{self, Look, Report};

pub fn publish(report: &Report, options: &RunOptions) -> Result<(), Failure> {
    report.failures.iter().for_each(terminal::complain);
    let format = options.format.unwrap_or_default();
    terminal::print(report.write(format, terminal::look(&io::stdout())).as_bytes())?;
    if !matches!(format, Format::Text | Format::Github | Format::Json) {
        terminal::remark(&report::summary(report, terminal::look(&io::stderr())));
    }
    for Parsed(file) in &options.report {
        save(&file.path, &report.write(file.format, Look::PLAIN))?;
    }
    let summary = std::env::var_os("GITHUB_STEP_SUMMARY").filter(|path| !path.is_empty());
    match summary.map(PathBuf::from).filter(|_| format == Format::Github) {
        Some(path) => append(&path, &report::step_summary(report))
            .map_err(|error| Failure::io("write", &path, &error)),
        None => Ok(()),
    }
}

/// Leaves the old file or the new one, whatever happens on the way.
pub fn save(path: &Path, text: &str) -> Result<(), Failure> {
    replace(path, text).map_err(|error| Failure::io("write", path, &error))
}

fn replace(path: &Path, text: &str) -> io::Result<()> {
    let old = fs::metadata(path).ok();
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        // A device or a pipe, such as /dev/stderr, must not be replaced.
        return append(path, text);
    }
    let path = path.canonicalize().unwrap_or_else(|_| normalize(path));
    let folder = path.parent().unwrap_or(&path);
    fs::create_dir_all(folder)?;
    // Opened as any file is, so that it has the user's usual permissions.
    let mut draft = tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
    draft.write_all(text.as_bytes())?;
    if let Some(old) = old {
        draft.as_file().set_permissions(old.permissions())?;
    }
    draft.as_file().sync_all()?;
    draft.persist(&path).map(drop).map_err(|error| error.error)
}

fn append(path: &Path, text: &str) -> io::Result<()> {
    OpenOptions::new().create(true).append(true).open(path)?.write_all(text.as_bytes())
}
