//! The values that the user gives with `-f` and `--set`.

use serde_json::Value as Json;
use value::{Arena, Giver, Importer, Map, MapType, Written};

use super::assignment::Assignment;
use super::error::FlagError;
use super::values_file::{ValuesFile, overlay};
use super::{Install, SetKind, set};
use crate::Problem;

pub struct Given {
    pub files: Vec<ValuesFile>,
    pub assignments: Vec<Assignment>,
}

impl Given {
    /// A broken file is a problem, and a broken flag an error.
    pub fn new(install: &Install, problems: &mut Vec<Problem>) -> Result<Self, FlagError> {
        let files = install
            .values_files
            .iter()
            .map(|file| ValuesFile::parse(file, install.helm, problems))
            .collect();
        let mut assignments = Vec::new();
        for (kind, text) in &install.sets {
            let in_flag = |error| FlagError::Set { flag: kind.flag(), error };
            for mut assignment in set::parse(*kind, text, install.helm).map_err(in_flag)? {
                if *kind == SetKind::File {
                    read_files(&mut assignment.value)?;
                }
                assignments.push(assignment);
            }
        }
        let given = Self { files, assignments };
        given.import(&Arena::new(), &[])?;
        Ok(given)
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && self.assignments.is_empty()
    }

    /// A fresh copy of the values, with the explorer's as further flags.
    pub fn import<'a>(
        &'a self,
        arena: &'a Arena,
        invented: &'a [Assignment],
    ) -> Result<&'a Map<'a>, FlagError> {
        let importer =
            |giver| Importer { arena, written: arena.alloc(Written { giver, file: None }) };
        let (user, explorer) = (importer(Giver::User), importer(Giver::Explorer));
        let empty =
            Map::of(arena, MapType::Any, Some(importer(Giver::Chart).origin(None, None)), []);
        let values = self
            .files
            .iter()
            .filter_map(|file| file.import(arena, Giver::User, None))
            .fold(empty, overlay);
        let mut flags: Vec<_> = self
            .assignments
            .iter()
            .map(|flag| (flag, user))
            .chain(invented.iter().map(|flag| (flag, explorer)))
            .collect();
        flags.sort_by_key(|(flag, _)| flag.kind);
        flags.into_iter().try_for_each(|(flag, importer)| flag.apply(values, importer))?;
        Ok(values)
    }
}

fn read_files(paths: &mut Json) -> Result<(), FlagError> {
    match paths {
        Json::Array(paths) => paths.iter_mut().try_for_each(read_files),
        Json::String(path) if !path.is_empty() => {
            let bytes = source::read_file(path.as_ref())
                .map_err(|error| FlagError::Unreadable(path.clone(), error))?;
            *path = String::from_utf8_lossy(&bytes).into_owned();
            Ok(())
        }
        _ => Ok(()),
    }
}
