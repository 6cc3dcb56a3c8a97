//! The file of known findings.

use std::collections::{BTreeSet, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use source::{SourceFile, Span, is_path, normalize};

use crate::config::Level;
use crate::failure::Failure;

pub const FILE_NAME: &str = "chartlint-baseline.json";
const VERSION: u32 = 1;

/// A finding without its place in the file, so that it survives when lines move.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Record {
    /// From the baseline's folder.
    pub file: String,
    pub rule: String,
    pub level: Level,
    pub message: String,
    /// A digest of the line that the finding points at.
    pub code: String,
    /// The deployments that showed it, unless the input showed it as it is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deployments: Option<BTreeSet<String>>,
    /// The flags that changed what its run could find, such as `--k8s`.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub flags: String,
    /// The folder of the manifests that were linted with it, unless that was the baseline's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub within: Option<String>,
}

/// A finding of this run.
pub struct Candidate {
    pub record: Record,
    /// Its records if it pointed at each of its labels, as it may have done before.
    pub at_labels: Vec<Record>,
}

/// Where a record puts a finding that it knows.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Main,
    Label,
    /// In a file of the same name, which is gone.
    Moved,
    /// In any file that is gone.
    Renamed,
}

/// What a finding still shares with its record.
#[derive(Clone, Copy, PartialEq)]
enum Likeness {
    Both,
    Message,
    Line,
}

const PASSES: [(Place, Likeness); 10] = [
    (Place::Main, Likeness::Both),
    (Place::Main, Likeness::Message),
    (Place::Main, Likeness::Line),
    (Place::Label, Likeness::Both),
    (Place::Label, Likeness::Line),
    (Place::Label, Likeness::Message),
    (Place::Moved, Likeness::Both),
    (Place::Renamed, Likeness::Both),
    (Place::Moved, Likeness::Message),
    (Place::Moved, Likeness::Line),
];

#[derive(Deserialize)]
struct Header {
    version: u32,
}

#[derive(Deserialize)]
struct Content {
    findings: Vec<Record>,
}

pub struct Baseline {
    pub path: PathBuf,
    pub records: Vec<Record>,
}

/// The baseline nearest to a path, within its repository.
pub fn nearest(path: &Path) -> Option<PathBuf> {
    let is_last = |folder: &&Path| folder.join(FILE_NAME).is_file() || folder.join(".git").exists();
    Some(path.ancestors().find(is_last)?.join(FILE_NAME)).filter(|path| path.is_file())
}

impl Baseline {
    pub fn empty(path: &Path) -> Self {
        Self { path: normalize(path), records: Vec::new() }
    }

    pub fn read(path: &Path) -> Result<Self, Failure> {
        let source = SourceFile::read(path).map_err(|error| Failure::io("read", path, &error))?;
        if source.bytes.trim_ascii().is_empty() {
            return Ok(Self::empty(path));
        }
        let broken = |error| broken(&source, &error);
        let Header { version } = serde_json::from_slice(&source.bytes).map_err(broken)?;
        if version != VERSION {
            let message = format!("`{}` has format version {version}, not {VERSION}", source.path);
            return Err(Failure::new(message).with_help("use the chartlint that wrote it"));
        }
        let Content { findings } = serde_json::from_slice(&source.bytes).map_err(broken)?;
        Ok(Self { records: findings, ..Self::empty(path) })
    }

    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    /// For each finding, the index of the record that knows it. A record knows one finding, of
    /// its rule and no graver than it was. The closest matches choose first.
    pub fn recognise(&self, findings: &[Candidate]) -> Vec<Option<usize>> {
        let mut matches = vec![None; findings.len()];
        let mut is_taken = vec![false; self.records.len()];
        let is_lost: Vec<_> = self.records.iter().map(|record| self.is_lost(record)).collect();
        for (place, likeness) in PASSES {
            let mut free: FxHashMap<_, VecDeque<usize>> = FxHashMap::default();
            for (index, record) in self.records.iter().enumerate() {
                if !is_taken[index]
                    && (is_lost[index] || matches!(place, Place::Main | Place::Label))
                {
                    free.entry(record.key(place, likeness)).or_default().push_back(index);
                }
            }
            for (finding, found) in
                findings.iter().zip(&mut matches).filter(|(_, found)| found.is_none())
            {
                *found = finding.at(place).iter().find_map(|finding| {
                    let records = free.get_mut(&finding.key(place, likeness))?;
                    let fits = |&index: &usize| self.records[index].level >= finding.level;
                    records.remove(records.iter().position(fits)?)
                });
                found.iter().for_each(|&index| is_taken[index] = true);
            }
        }
        matches
    }

    /// Whether a record's file, or the archive that held it, is no longer there.
    pub fn is_lost(&self, record: &Record) -> bool {
        let path = self.folder().join(&record.file);
        is_path(&record.file) && !path.ancestors().any(Path::is_file)
    }

    /// One finding a line, sorted, so that a diff shows what came and went.
    pub fn to_text(&self) -> String {
        let mut records: Vec<&Record> = self.records.iter().collect();
        records.sort();
        let lines: Vec<_> =
            records.iter().map(|record| format!("\n    {}", serde_json::json!(record))).collect();
        format!("{{\n  \"version\": {VERSION},\n  \"findings\": [{}\n  ]\n}}\n", lines.join(","))
    }
}

impl Record {
    /// A fault that was accepted for some deployments is new when it reaches another.
    pub fn excuses(&self, finding: &Self) -> bool {
        self.deployments.as_ref().is_none_or(|accepted| {
            finding.deployments.as_ref().is_some_and(|showing| showing.is_subset(accepted))
        })
    }

    /// Takes in the deployments that an earlier run has seen.
    pub fn widen(&mut self, earlier: &Self) {
        let both = self.deployments.as_ref().zip(earlier.deployments.as_ref());
        self.deployments = both.map(|(ours, theirs)| ours | theirs);
    }

    fn key(&self, place: Place, likeness: Likeness) -> [Option<&str>; 4] {
        let file = match place {
            Place::Main | Place::Label => Some(&*self.file),
            Place::Moved => self.file.rsplit('/').next(),
            Place::Renamed => None,
        };
        let code = (likeness != Likeness::Message).then_some(&*self.code);
        let message = (likeness != Likeness::Line).then_some(&*self.message);
        [file, Some(&self.rule), code, message]
    }
}

impl Candidate {
    fn at(&self, place: Place) -> &[Record] {
        if place == Place::Label { &self.at_labels } else { std::slice::from_ref(&self.record) }
    }
}

fn broken(source: &Arc<SourceFile>, error: &serde_json::Error) -> Failure {
    let lines = source.bytes.split_inclusive(|&byte| byte == b'\n');
    let line_start: usize = lines.take(error.line().saturating_sub(1)).map(<[u8]>::len).sum();
    let at = line_start + error.column().saturating_sub(1);
    let cause = error.to_string();
    let cause = cause.split(" at line ").next().unwrap_or_default();
    Failure::new(format!("this is not a baseline: {cause}"))
        .at(Span::new(source, at..at + 1))
        .with_help("mend the file, or delete it and run with --write-baseline")
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A warning, from its file, message and code.
    fn record(words: &str) -> Record {
        let [file, message, code] = words.split(' ').collect::<Vec<_>>()[..] else { panic!() };
        let [file, message, code, rule] = [file, message, code, "rule"].map(String::from);
        let (deployments, flags, within) = Default::default();
        Record { file, rule, level: Level::Warning, message, code, deployments, flags, within }
    }

    /// Which of the findings a record of `Cargo.toml` or of a lost file knows. Labels follow a comma.
    fn known(stored: &str, findings: &[&str]) -> Option<usize> {
        let candidate = |text: &&str| {
            let mut records = text.split(", ").map(record);
            Candidate { record: records.next().unwrap(), at_labels: records.collect() }
        };
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(FILE_NAME);
        let baseline = Baseline { path, records: vec![record(stored)] };
        let matches = baseline.recognise(&findings.iter().map(candidate).collect::<Vec<_>>());
        assert!(matches.iter().flatten().count() <= 1);
        matches.iter().position(Option::is_some)
    }

    #[test]
    fn a_record_knows_its_closest_finding() {
        let stored = "Cargo.toml old 1";
        assert_eq!(known(stored, &["Cargo.toml new 1", "Cargo.toml old 1"]), Some(1));
        assert_eq!(known(stored, &["Cargo.toml old edited"]), Some(0));
        assert_eq!(known(stored, &["Cargo.toml reworded 1"]), Some(0));
        assert_eq!(known(stored, &["Cargo.toml new 2", "copy/Cargo.toml old 1"]), None);
    }

    #[test]
    fn a_record_knows_a_finding_by_a_label() {
        let (stored, moved) = ("Cargo.toml old 1", "template reworded 2, Cargo.toml reworded 1");
        assert_eq!(known(stored, &[moved]), Some(0));
        assert_eq!(known(stored, &[moved, stored]), Some(1));
        assert_eq!(known(stored, &["template new 2, Cargo.toml new 3"]), None);
    }

    #[test]
    fn a_record_follows_a_file_that_is_gone() {
        assert_eq!(known("db-1.tgz/db/a.yaml old 1", &["db-2.tgz/db/a.yaml old 2"]), Some(0));
        assert_eq!(known("a.yaml old 1", &["b.yaml new 1", "b.yaml old 1"]), Some(1));
    }

    #[test]
    fn a_record_does_not_know_a_graver_finding() {
        let baseline = Baseline { path: PathBuf::new(), records: vec![record("a old 1")] };
        let record = Record { level: Level::Error, ..record("a old 1") };
        assert_eq!(baseline.recognise(&[Candidate { record, at_labels: Vec::new() }]), [None]);
    }
}
