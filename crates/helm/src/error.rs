//! Why Helm cannot start on a chart. What is wrong inside one is a [`Problem`](crate::Problem).

use std::io;

use super::assignment::KeyPath;
use super::files::{MAX_FILES, MAX_FOLDER_LINKS, MAX_UNPACKED_BYTES};
use super::set;

/// Each names the path that it is about.
#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error("cannot read {0}: {1}")]
    Unreadable(String, io::Error),
    #[error("{0}: {reason}", reason = ArchiveError::ChartTooLarge)]
    TooLarge(String),
    #[error("{0}: the chart passes the limit of {MAX_FILES} files")]
    TooManyFiles(String),
    #[error("{0}: the chart passes the limit of {MAX_FOLDER_LINKS} links to folders")]
    TooManyLinks(String),
}

#[derive(Clone, Debug, thiserror::Error)]
pub(super) enum ArchiveError {
    #[error("this is not a gzipped chart archive: {0}")]
    Broken(String),
    #[error("`{0}` lies outside the archive's chart folder")]
    Escapes(String),
    #[error("`{0}` is over Helm's limit of 5 MiB")]
    FileTooLarge(String),
    #[error("the archive passes the limit of 100 MiB or {MAX_FILES} files")]
    TooLarge,
    #[error("the chart with its archives unpacked passes the limit of {} MiB", MAX_UNPACKED_BYTES >> 20)]
    ChartTooLarge,
    #[error("this archive holds no chart")]
    Empty,
}

/// None of these repeats a value, since it may be a secret.
#[derive(Debug, thiserror::Error)]
pub enum FlagError {
    #[error("{flag}: {error}")]
    Set { flag: &'static str, error: set::Error },
    #[error("--set-file: cannot read {0}: {1}")]
    Unreadable(String, io::Error),
    #[error("`{0}` leads through a value of another type")]
    Clash(KeyPath),
    #[error(
        "Helm refuses the release name `{0}`: use at most 53 lower-case letters, digits, `-` and `.`"
    )]
    ReleaseName(String),
    #[error("no template `{0}` gives any output")]
    ShowOnly(String),
}
