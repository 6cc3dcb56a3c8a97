//! Names for a finding that stay the same when lines move or the working directory changes.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use sha2::{Digest, Sha256};
use source::{SourceFile, Span, is_path, normalize};

use super::Report;

/// How far from a mark its line is read. A minified file is all one line.
const REACH: usize = 200;

fn digest(parts: &[&[u8]], bytes: usize) -> String {
    Sha256::digest(parts.join(&0))[..bytes].iter().map(|byte| format!("{byte:02x}")).collect()
}

/// A path as it is shown, made to start at `folder`.
pub fn path_from(folder: &Path, shown: &str) -> String {
    if !is_path(shown) {
        return shown.to_owned();
    }
    let path = normalize(shown.as_ref());
    let shared = path.iter().zip(folder).take_while(|(ours, theirs)| ours == theirs).count();
    let up = folder.iter().skip(shared).map(|_| "..".into());
    up.chain(path.iter().skip(shared).map(|part| part.to_string_lossy()))
        .collect::<Vec<_>>()
        .join("/")
}

/// A digest of the line that a span starts on, without its spaces and its secrets.
pub fn line_digest(span: &Span, hidden: &[Span]) -> String {
    let line = span.file.line_around(span.range.start);
    let near = line.start.max(span.range.start.saturating_sub(REACH))
        ..line.end.min(span.range.start + REACH);
    let is_secret = |at: &usize| {
        hidden.iter().any(|secret| secret.range.contains(at) && secret.file.path == span.file.path)
    };
    let bytes = near.filter(|at| !is_secret(at)).map(|at| span.file.bytes[at]);
    digest(&[&bytes.filter(|byte| !byte.is_ascii_whitespace()).collect::<Vec<_>>()], 4)
}

/// Whether a line of the file has this digest. That of a long line depends on its mark.
pub fn may_have_line(file: &Arc<SourceFile>, hidden: &[Span], digest: &str) -> bool {
    let mut start = 0;
    file.bytes.split_inclusive(|byte| b"\r\n".contains(byte)).any(|line| {
        let span = Span::new(file, start..start);
        start += line.len();
        line.len() > REACH || line_digest(&span, hidden) == digest
    })
}

/// Findings that are alike in all but their place are told apart by their order.
pub fn fingerprint_all(report: &mut Report) {
    let mut seen: FxHashMap<String, usize> = FxHashMap::default();
    for entry in report.entries.iter_mut().chain(report.dismissed.iter_mut().flatten()) {
        let span = &entry.finding.span;
        let (path, line) =
            (path_from(&report.root, &span.file.path), line_digest(span, &entry.hidden));
        let alike = [entry.finding.rule.name, &path, &line, &entry.finding.topic].join("\0");
        let count = seen.entry(alike.clone()).or_default();
        entry.fingerprint = digest(&[alike.as_bytes(), count.to_string().as_bytes()], 8);
        *count += 1;
    }
}
