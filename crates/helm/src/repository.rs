//! Finds a dependency that a checkout holds somewhere else than in `charts/`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use parking_lot::Mutex;
use source::{normalize, read_file, repository_root};

use super::metadata::{Dependency, in_range};

struct Listed {
    folder: PathBuf,
    name: String,
    version: String,
}

/// The charts of each repository that was searched. One run lints many charts of one.
static INDEXES: LazyLock<Mutex<HashMap<PathBuf, Arc<[Listed]>>>> = LazyLock::new(Mutex::default);

/// The folder of the chart that `dependency` means, which is none of `excluded`.
pub fn find(
    dependency: &Dependency,
    chart: &Path,
    within: &Path,
    excluded: &[PathBuf],
) -> Option<PathBuf> {
    let is_named =
        |listed: &Listed| listed.name == dependency.name && !excluded.contains(&listed.folder);
    if let Some(relative) = dependency.repository.strip_prefix("file://") {
        return listed(normalize(&chart.join(relative)))
            .filter(is_named)
            .map(|listed| listed.folder);
    }
    let root = repository_root(chart).unwrap_or_else(|| normalize(within));
    let fits =
        |listed: &&Listed| is_named(listed) && in_range(&dependency.version, &listed.version);
    let sibling = Some(normalize(&chart.join("..").join(&dependency.name)))
        .filter(|folder| folder.starts_with(&root))
        .and_then(listed);
    match sibling.as_ref().filter(fits) {
        Some(sibling) => Some(sibling.folder.clone()),
        None => index(root).iter().find(fits).map(|listed| listed.folder.clone()),
    }
}

fn listed(folder: PathBuf) -> Option<Listed> {
    let definition = Some(folder.join("Chart.yaml")).filter(|path| path.is_file())?;
    let document = yaml::parse_first(&read_file(&definition).ok()?).ok()?;
    let [name, version] = ["name", "version"].map(|key| document.root().get(key).text().to_owned());
    Some(Listed { folder, name, version })
}

fn index(root: PathBuf) -> Arc<[Listed]> {
    let mut indexes = INDEXES.lock();
    let index = indexes.entry(root).or_insert_with_key(|root| {
        let may_hold_charts = |entry: &walkdir::DirEntry| {
            let name = entry.file_name().to_string_lossy();
            entry.depth() == 0
                || (entry.file_type().is_dir()
                    && !name.starts_with('.')
                    && !matches!(&*name, "templates" | "node_modules" | "target"))
        };
        let folders = walkdir::WalkDir::new(root)
            .max_depth(8)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(may_hold_charts);
        folders.flatten().filter_map(|entry| listed(entry.into_path())).collect()
    });
    Arc::clone(index)
}
