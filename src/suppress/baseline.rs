//! The file of known findings.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use source::{SourceFile, Span, normalize};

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
}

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
    /// its rule and file and no graver than it was. Either the line or the message may have
    /// changed, but the findings in which neither did choose first.
    pub fn recognise(&self, findings: &[Record]) -> Vec<Option<usize>> {
        let mut matches = vec![None; findings.len()];
        let mut is_taken = vec![false; self.records.len()];
        for (by_code, by_message) in [(true, true), (false, true), (true, false)] {
            let mut free: FxHashMap<_, VecDeque<usize>> = FxHashMap::default();
            for (index, record) in
                self.records.iter().enumerate().filter(|(index, _)| !is_taken[*index])
            {
                free.entry(record.key(by_code, by_message)).or_default().push_back(index);
            }
            for (finding, found) in
                findings.iter().zip(&mut matches).filter(|(_, found)| found.is_none())
            {
                let Some(candidates) = free.get_mut(&finding.key(by_code, by_message)) else {
                    continue;
                };
                let fits =
                    candidates.iter().position(|&index| self.records[index].level >= finding.level);
                *found = fits.and_then(|place| candidates.remove(place));
                found.iter().for_each(|&index| is_taken[index] = true);
            }
        }
        matches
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
    fn key(&self, by_code: bool, by_message: bool) -> [Option<&str>; 4] {
        [
            Some(&self.file),
            Some(&self.rule),
            by_code.then_some(&self.code),
            by_message.then_some(&self.message),
        ]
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

#[test]
fn each_record_knows_one_finding() {
    let record = |level, message: &str, code: &str| Record {
        file: "a.yaml".into(),
        rule: "rule".into(),
        level,
        message: message.into(),
        code: code.into(),
    };
    let warning = |message, code| record(Level::Warning, message, code);
    let baseline = Baseline { path: PathBuf::new(), records: vec![warning("old", "1")] };
    assert_eq!(baseline.recognise(&[warning("new", "1"), warning("old", "1")]), [None, Some(0)]);
    assert_eq!(baseline.recognise(&[warning("old", "edited")]), [Some(0)]);
    assert_eq!(baseline.recognise(&[warning("reworded", "1")]), [Some(0)]);
    assert_eq!(baseline.recognise(&[warning("new", "2")]), [None]);
    assert_eq!(baseline.recognise(&[record(Level::Error, "old", "1")]), [None]);
}
