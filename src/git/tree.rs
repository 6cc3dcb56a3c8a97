//! The files of a revision.

use std::collections::BTreeMap;
use std::io::{Seek, Write};
use std::ops::Bound;
use std::path::{Component, Path, PathBuf};
use std::process::Command;

use bstr::ByteSlice;

use super::{Error, Revision};

/// How many links may lead to one another.
const MAX_LINKS: usize = 8;
/// Links to folders that hold such links multiply the ways to one file.
const MAX_FILES: usize = 100_000;

struct Blob {
    id: String,
    is_link: bool,
}

/// Paths are from the repository's root.
pub struct Tree {
    pub revision: Revision,
    blobs: BTreeMap<PathBuf, Blob>,
}

impl Tree {
    pub fn of(revision: Revision) -> Result<Self, Error> {
        let listing = revision.repository.ask(&["ls-tree", "-r", "-z", &revision.commit])?;
        let blob = |entry: &[u8]| {
            let (facts, path) = entry.split_once_str("\t")?;
            let [mode, "blob", id] = facts.to_str().ok()?.split(' ').collect::<Vec<_>>()[..] else {
                return None;
            };
            let path = path.to_path_lossy().into_owned();
            let is_plain = path.components().all(|part| matches!(part, Component::Normal(_)));
            is_plain.then(|| (path, Blob { id: id.to_owned(), is_link: mode == "120000" }))
        };
        Ok(Self {
            blobs: listing.unwrap_or_default().split_str("\0").filter_map(blob).collect(),
            revision,
        })
    }

    /// Where the work tree is.
    pub fn root(&self) -> &Path {
        &self.revision.repository.root
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.blobs.keys().map(PathBuf::as_path)
    }

    /// A file, or all in a folder. A link stands for what it leads to, if that is in the tree.
    pub fn read(&self, path: &Path) -> Result<Vec<(PathBuf, Vec<u8>)>, Error> {
        let (mut files, mut pending) = (Vec::new(), vec![(path.to_owned(), path.to_owned(), 0)]);
        while let Some((shown, real, links)) = pending.pop().filter(|_| files.len() < MAX_FILES) {
            let from_here =
                self.blobs.range::<Path, _>((Bound::Included(&*real), Bound::Unbounded));
            let blobs: Vec<_> = from_here.take_while(|(it, _)| it.starts_with(&real)).collect();
            let contents = self.contents(blobs.iter().map(|(_, blob)| &*blob.id))?;
            for ((own, blob), bytes) in blobs.into_iter().zip(contents) {
                let shown: PathBuf =
                    shown.iter().chain(own.iter().skip(real.iter().count())).collect();
                if !blob.is_link {
                    files.push((shown, bytes));
                } else if let Some(target) =
                    Self::resolve(&own.with_file_name(bytes.to_path_lossy().as_os_str()))
                    && links < MAX_LINKS
                    && !own.starts_with(&target)
                {
                    pending.push((shown, target, links + 1));
                }
            }
        }
        Ok(files)
    }

    /// One process reads them all.
    fn contents<'i>(&self, ids: impl Iterator<Item = &'i str>) -> Result<Vec<Vec<u8>>, Error> {
        let ids: String = ids.flat_map(|id| [id, "\n"]).collect();
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        let ask = || {
            let mut input = tempfile::tempfile()?;
            input.write_all(ids.as_bytes())?;
            input.rewind()?;
            let mut git = Command::new("git");
            git.args(["cat-file", "--batch"]).current_dir(self.root()).stdin(input).output()
        };
        let output = ask().map_err(Error::NoProgram)?.stdout;
        let mut rest = &output[..];
        let mut next = || {
            let (header, body) = rest.split_once_str("\n")?;
            let size = header.rsplit_str(" ").next()?.to_str().ok()?.parse().ok()?;
            rest = body.get(size + 1..)?;
            Some(body[..size].to_vec())
        };
        let lacking = |id| Error::Refused(format!("this clone lacks the object {id}"));
        ids.lines().map(|id| next().ok_or_else(|| lacking(id))).collect()
    }

    /// A path without `.` and `..`, unless it leaves the tree.
    pub fn resolve(path: &Path) -> Option<PathBuf> {
        let mut plain = PathBuf::new();
        for part in path.components() {
            match part {
                Component::Normal(name) => plain.push(name),
                Component::ParentDir if plain.pop() => {}
                Component::CurDir => {}
                _ => return None,
            }
        }
        Some(plain)
    }
}
