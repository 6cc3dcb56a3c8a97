//! All that chartlint asks of the `git` program. Nothing here changes the work tree or the index.

mod tree;

use std::fmt;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use bstr::ByteSlice;
use source::{display_path, repository_root};

pub use self::tree::Tree;
use crate::failure::Failure;

#[derive(Debug)]
pub enum Error {
    NoRepository(PathBuf),
    NoProgram(io::Error),
    /// What git said.
    Refused(String),
    UnknownRevision {
        name: String,
        is_shallow: bool,
    },
    NoMergeBase {
        name: String,
        is_shallow: bool,
    },
}

#[derive(Clone)]
pub struct Repository {
    /// With links resolved, as in all paths that it gives.
    root: PathBuf,
}

pub struct Revision {
    repository: Repository,
    commit: String,
    /// What the user calls it.
    pub name: String,
}

impl Repository {
    pub fn around(path: &Path) -> Result<Self, Error> {
        let root = repository_root(path).and_then(|root| root.canonicalize().ok());
        root.map(|root| Self { root }).ok_or_else(|| Error::NoRepository(path.to_owned()))
    }

    pub fn holds(&self, real_path: &Path) -> bool {
        real_path.starts_with(&self.root)
    }

    pub fn revision(&self, name: &str) -> Result<Revision, Error> {
        let wanted = format!("{name}^{{commit}}");
        match self.answer(&["rev-parse", "--quiet", "--verify", "--end-of-options", &wanted])? {
            Some(commit) => Ok(Revision { repository: self.clone(), commit, name: name.into() }),
            None => {
                Err(Error::UnknownRevision { name: name.into(), is_shallow: self.is_shallow() })
            }
        }
    }

    /// The files that the next commit deletes.
    pub fn staged_deletions(&self) -> Result<Vec<PathBuf>, Error> {
        self.paths(&["diff", "--cached", "--no-renames", "--diff-filter=D", "--name-only", "-z"])
    }

    /// The files that are committed although a `.gitignore` matches them.
    pub fn tracked_but_ignored(&self) -> Result<Vec<PathBuf>, Error> {
        self.paths(&[
            "ls-files",
            "--cached",
            "--ignored",
            "--exclude-per-directory=.gitignore",
            "-z",
        ])
    }

    fn is_shallow(&self) -> bool {
        self.answer(&["rev-parse", "--is-shallow-repository"])
            .is_ok_and(|it| it.as_deref() == Some("true"))
    }

    fn paths(&self, query: &[&str]) -> Result<Vec<PathBuf>, Error> {
        Ok(self.listed(&self.ask(query)?.unwrap_or_default(), 0).collect())
    }

    /// Each name follows `lead` bytes that say something about it.
    fn listed(&self, output: &[u8], lead: usize) -> impl Iterator<Item = PathBuf> {
        let names = output.split_str("\0").filter_map(move |entry| entry.get(lead..));
        names.filter(|name| !name.is_empty()).map(|name| self.root.join(name.to_path_lossy()))
    }

    fn answer(&self, query: &[&str]) -> Result<Option<String>, Error> {
        Ok(self.ask(query)?.map(|output| output.trim().to_str_lossy().into_owned()))
    }

    /// `None` when git's answer is no, which it gives as status 1.
    fn ask(&self, query: &[&str]) -> Result<Option<Vec<u8>>, Error> {
        let mut git = Command::new("git");
        // Without these, git refreshes the index, and starts the monitor that the repository names.
        git.args(["--no-optional-locks", "-c", "core.fsmonitor=false"]).args(query);
        let output = git.current_dir(&self.root).stdin(Stdio::null()).output();
        let output = output.map_err(Error::NoProgram)?;
        match output.status.code() {
            Some(0) => Ok(Some(output.stdout)),
            Some(1) => Ok(None),
            _ => {
                let said = output.stderr.lines().next().unwrap_or_default();
                Err(Error::Refused(said.to_str_lossy().into_owned()))
            }
        }
    }
}

impl Revision {
    /// The commit at which `HEAD` left this revision's history.
    pub fn merge_base(self) -> Result<Self, Error> {
        match self.repository.answer(&["merge-base", &self.commit, "HEAD"])? {
            Some(commit) => Ok(Self { commit, ..self }),
            None => Err(Error::NoMergeBase {
                name: self.name,
                is_shallow: self.repository.is_shallow(),
            }),
        }
    }

    /// What was added, edited or deleted since, committed or not. A submodule is one path.
    pub fn changed_paths(&self) -> Result<Vec<PathBuf>, Error> {
        let Self { repository, commit, .. } = self;
        // `git diff` would do both at once, but it writes to the index.
        let mut paths =
            repository.paths(&["diff-tree", "-r", "--name-only", "-z", commit, "HEAD"])?;
        let query = ["status", "--porcelain", "--no-renames", "--untracked-files=all", "-z"];
        paths.extend(repository.listed(&repository.ask(&query)?.unwrap_or_default(), "XY ".len()));
        Ok(paths)
    }

    /// What a file of the work tree held, if it was there.
    pub fn read(&self, real_path: &Path) -> Result<Option<Vec<u8>>, Error> {
        let Ok(inner) = real_path.strip_prefix(&self.repository.root) else { return Ok(None) };
        let parts: Vec<_> = inner.iter().map(|part| part.to_string_lossy()).collect();
        let name = format!("{}:{}", self.commit, parts.join("/"));
        match self.repository.answer(&["rev-parse", "--quiet", "--verify", &name])? {
            Some(blob) => self.repository.ask(&["cat-file", "blob", &blob]),
            None => Ok(None),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoRepository(path) => {
                write!(f, "`{}` is in no git repository", display_path(path))
            }
            Self::NoProgram(error) => write!(f, "cannot run `git`: {error}"),
            Self::Refused(said) => write!(f, "git failed: {said}"),
            Self::UnknownRevision { name, .. } => write!(f, "git knows no revision `{name}`"),
            Self::NoMergeBase { name, .. } => write!(f, "`{name}` and `HEAD` share no history"),
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let help = match error {
            Error::UnknownRevision { is_shallow: true, .. }
            | Error::NoMergeBase { is_shallow: true, .. } => {
                "this is a shallow clone, which lacks the history: use `fetch-depth: 0` on GitHub, \
                 `GIT_DEPTH: 0` on GitLab, or `git fetch --unshallow`, and fetch the branch"
            }
            Error::UnknownRevision { .. } => {
                "in CI a branch is often only `origin/NAME`, or not fetched"
            }
            _ => return Self::new(error),
        };
        Self::new(error).with_help(help)
    }
}
