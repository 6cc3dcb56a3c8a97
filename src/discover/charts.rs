//! Which chart a path belongs to, and which charts use it.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use source::{SourceFile, normalize, repository_root};
use yaml::Document;

use super::walk;

/// How much of an archive is unpacked in search of a Chart.yaml, which Helm packs first.
const ARCHIVE_PEEK: u64 = 16 << 20;

pub fn is_chart(folder: &Path) -> bool {
    folder.join("Chart.yaml").symlink_metadata().is_ok()
        || ["Chart.yml", "chart.yaml", "chart.yml"].iter().any(|name| is_misnamed(folder, name))
}

/// A manifest or some tool's settings may have such a name too.
fn is_misnamed(folder: &Path, name: &str) -> bool {
    document(folder, name).is_some_and(|document| {
        let has = |key| document.root().get(key).is_set();
        let is_marked = has("apiVersion") || folder.join("templates").is_dir();
        has("name") && has("version") && !has("kind") && is_marked
    })
}

pub fn has_archive_extension(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    name.ends_with(".tgz") || name.ends_with(".tar.gz")
}

/// An archive that is no chart, and no part of one.
pub fn is_foreign_archive(path: &Path) -> bool {
    has_archive_extension(path) && owner(&normalize(path)).is_none() && !may_be_packaged_chart(path)
}

pub fn may_be_packaged_chart(path: &Path) -> bool {
    let Ok(file) = File::open(path) else { return true };
    let mut archive = tar::Archive::new(flate2::read::GzDecoder::new(file).take(ARCHIVE_PEEK));
    let is_metadata = |path: &Path| path.ends_with("Chart.yaml") && path.iter().count() == 2;
    archive.entries().is_ok_and(|entries| {
        entries.map_while(Result::ok).any(|entry| entry.path().is_ok_and(|path| is_metadata(&path)))
    })
}

/// The chart that holds a path. For a path in a subchart, that is the outermost parent.
pub fn owner(path: &Path) -> Option<PathBuf> {
    // The top of a repository belongs to nothing above it.
    let mut folders = path.ancestors().skip(1).filter(|_| !path.join(".git").exists());
    let mut owner = folders.find(|folder| is_chart(folder) || folder.join(".git").exists())?;
    while let Some(parent) = parent_chart(owner) {
        owner = parent;
    }
    is_chart(owner).then(|| owner.to_owned())
}

fn parent_chart(chart: &Path) -> Option<&Path> {
    let holder = chart.parent().filter(|folder| folder.ends_with("charts"))?;
    holder.parent().filter(|parent| is_chart(parent) && is_chart(chart))
}

pub fn document(chart: &Path, name: &str) -> Option<Document> {
    let path = Some(chart.join(name)).filter(|path| path.is_file())?;
    yaml::parse_first(&SourceFile::read(&path).ok()?.bytes).ok()
}

pub fn is_library(chart: &Path) -> bool {
    document(chart, "Chart.yaml").is_some_and(|chart| chart.root().get("type").text() == "library")
}

/// What a chart takes from its repository.
#[derive(Default)]
struct Needs {
    folders: Vec<PathBuf>,
    /// The dependencies that have a remote repository, for which a local chart may stand in.
    names: Vec<String>,
}

impl Needs {
    fn of(chart: &Path) -> Self {
        let mut needs = Self::default();
        for file in
            ["Chart.yaml", "requirements.yaml"].iter().filter_map(|name| document(chart, name))
        {
            for dependency in file.root().get("dependencies").items() {
                match dependency.get("repository").text().strip_prefix("file://") {
                    Some(folder) => needs.folders.push(normalize(&chart.join(folder))),
                    None => needs.names.push(dependency.get("name").text().to_owned()),
                }
            }
        }
        for subchart in chart.join("charts").read_dir().into_iter().flatten().flatten() {
            let path = subchart.path();
            if path.is_symlink() {
                needs.folders.extend(path.canonicalize());
            } else if is_chart(&path) {
                let Self { folders, names } = Self::of(&path);
                needs.folders.extend(folders);
                needs.names.extend(names);
            }
        }
        needs
    }
}

/// The chart that keeps this one in its own folder, and names it with `file://`.
pub fn keeper_of(chart: &Path) -> Option<&Path> {
    let around = chart.ancestors().skip(1).find(|folder| is_chart(folder))?;
    Needs::of(around).folders.iter().any(|folder| folder == chart).then_some(around)
}

/// The charts that use any of these, however indirectly, each with the folder that was searched.
/// A library is known by its name too, and any other chart only by a path to it.
pub fn users_of(changed: &BTreeSet<PathBuf>) -> Vec<(PathBuf, PathBuf)> {
    let surroundings = |chart: &PathBuf| {
        repository_root(chart)
            .or_else(|| chart.parent().filter(|_| is_library(chart)).map(Into::into))
    };
    let mut users = Vec::new();
    for root in changed.iter().filter_map(surroundings).collect::<BTreeSet<_>>() {
        let charts = walk::list(&root, true).charts.into_iter();
        let mut others: Vec<_> = charts.map(|chart| (Needs::of(&chart), chart)).collect();
        let mut pending: Vec<PathBuf> = changed.iter().cloned().collect();
        while let Some(used) = pending.pop() {
            let metadata = document(&used, "Chart.yaml").filter(|_| is_library(&used));
            let name = metadata.as_ref().map(|metadata| metadata.root().get("name").text());
            let uses = |(needs, _): &mut (Needs, PathBuf)| {
                needs.folders.iter().any(|folder| folder.starts_with(&used))
                    || needs.names.iter().any(|needed| Some(needed.as_str()) == name)
            };
            for (_, user) in others.extract_if(.., uses) {
                pending.push(user.clone());
                users.push((user, root.clone()));
            }
        }
    }
    users
}

pub fn is_starter(chart: &Path) -> bool {
    document(chart, "Chart.yaml").is_some_and(|it| it.root().get("name").text() == "<CHARTNAME>")
}
