//! Manifests that lie in a chart's folder, but which Helm does not install with it.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use source::read_file;

use super::manifests;

/// What Helm, or exploring, reads at the top of a chart.
const PARTS: &[&str] = &[
    "Chart.yaml",
    "charts",
    "ci",
    "crds",
    "requirements.yaml",
    "templates",
    "values.schema.json",
    "values.yaml",
];

pub fn is_named_as_part(path: &Path) -> bool {
    path.file_name().is_some_and(|name| PARTS.iter().any(|part| name == *part))
}

/// Whether linting the chart takes care of a path inside it.
pub fn is_part(chart: &Path, path: &Path) -> bool {
    top_of(chart, path).is_none_or(|top| PARTS.contains(&&*top))
}

/// The manifests among a chart's other files, but for those that its templates read.
pub fn among(chart: &Path, mut files: Vec<PathBuf>) -> Vec<PathBuf> {
    files.retain(|file| manifests::looks_like_one(file));
    if !files.is_empty() {
        let readers = readers(chart);
        files.retain(|file| !is_named_in(&readers, chart, file));
    }
    manifests::without_patches(files)
}

pub fn is_read(chart: &Path, file: &Path) -> bool {
    is_named_in(&readers(chart), chart, file)
}

/// The text of the templates that read files.
fn readers(chart: &Path) -> Vec<Vec<u8>> {
    let entries = walkdir::WalkDir::new(chart.join("templates")).into_iter().flatten();
    let templates = entries.filter(|entry| entry.file_type().is_file());
    let texts = templates.filter_map(|entry| read_file(entry.path()).ok());
    texts.filter(|text| text.contains_str(".Files")).collect()
}

/// A template may build the rest of a path, or match it with a glob.
fn is_named_in(readers: &[Vec<u8>], chart: &Path, file: &Path) -> bool {
    let start = format!("\"{}", top_of(chart, file).unwrap_or_default());
    readers.iter().any(|text| text.contains_str(&start))
}

fn top_of(chart: &Path, path: &Path) -> Option<String> {
    Some(path.strip_prefix(chart).ok()?.iter().next()?.to_string_lossy().into_owned())
}
