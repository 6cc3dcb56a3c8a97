//! Sends a report where the user wants it.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use same_file::Handle;
use source::real_path;
use tempfile::NamedTempFile;

use super::terminal;
use crate::config::{Format, Parsed, ReportFile, RunOptions};
use crate::failure::Failure;
use crate::report::{self, Look, Report};

pub fn publish(report: &Report, options: &RunOptions) -> Result<(), Failure> {
    report.failures.iter().for_each(terminal::complain);
    let format = options.format.unwrap_or_default();
    if options.report.iter().any(|file| file.0.is_standard_output()) {
        terminal::remark(&report.write(format, terminal::look(&io::stderr())));
    } else {
        terminal::print(report.write(format, terminal::look(&io::stdout())).as_bytes())?;
    }
    if !matches!(format, Format::Text | Format::Github | Format::Json) {
        terminal::remark(&report::summary(report, terminal::look(&io::stderr())));
    }
    for Parsed(file) in &options.report {
        send(file, &report.write(file.format, Look::PLAIN))?;
    }
    let summary = std::env::var_os("GITHUB_STEP_SUMMARY").filter(|path| !path.is_empty());
    match summary.map(PathBuf::from).filter(|_| format == Format::Github) {
        Some(path) => append(&path, &report::step_summary(report))
            .map_err(|error| Failure::io("write", &path, &error)),
        None => Ok(()),
    }
}

/// What is open already, such as the log that standard output goes to, must not be replaced.
fn send(file: &ReportFile, text: &str) -> Result<(), Failure> {
    let is_open_as = |stream: io::Result<Handle>| {
        file.path.is_file() && stream.is_ok_and(|it| Handle::from_path(&file.path).ok() == Some(it))
    };
    if file.is_standard_output() || is_open_as(Handle::stdout()) {
        terminal::print(text.as_bytes())
    } else if is_open_as(Handle::stderr()) {
        terminal::remark(text);
        Ok(())
    } else if file.is_stream() {
        append(&file.path, text).map_err(|error| Failure::io("write", &file.path, &error))
    } else {
        save(&file.path, text)
    }
}

/// Leaves the old file or the new one, whatever happens on the way.
pub fn save(path: &Path, text: &str) -> Result<(), Failure> {
    replace(path, text).map_err(|error| Failure::io("write", path, &error))
}

fn replace(path: &Path, text: &str) -> io::Result<()> {
    if fs::metadata(path).is_ok_and(|old| !old.is_file()) {
        // A device or a pipe must not be replaced.
        return append(path, text);
    }
    let path = real_path(path);
    stage(&path, text.as_bytes())?.persist(&path).map(drop).map_err(|error| error.error)
}

/// A file beside a real path, which is ready to take its place.
pub fn stage(path: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    // Opened as any file is, so that it has the user's usual permissions.
    let mut draft = tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
    draft.write_all(bytes)?;
    if let Ok(old) = fs::metadata(path) {
        draft.as_file().set_permissions(old.permissions())?;
    }
    draft.as_file().sync_all()?;
    Ok(draft)
}

fn append(path: &Path, text: &str) -> io::Result<()> {
    OpenOptions::new().create(true).append(true).open(path)?.write_all(text.as_bytes())
}
