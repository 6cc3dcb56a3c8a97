//! `--changed-since`: what a change touches.

use std::collections::BTreeSet;
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use source::{SourceFile, is_path, real_path};

use super::{Content, Subject, charts};
use crate::git::{self, Repository, Revision};
use crate::gitops::ChartSource;

pub struct Changes {
    repository: Repository,
    pub base: Revision,
    paths: BTreeSet<PathBuf>,
}

impl Changes {
    pub fn since(name: &str, place: &Path) -> Result<Self, git::Error> {
        let repository = Repository::around(place)?;
        let base = repository.revision(name)?.merge_base()?;
        Ok(Self { paths: base.changed_paths()?.into_iter().collect(), repository, base })
    }

    /// Whether a file has changed, or any in a folder.
    pub fn touch(&self, path: &Path) -> bool {
        let real = real_path(path);
        let from_here = (Bound::Included(&*real), Bound::Unbounded);
        real.ancestors().any(|holder| self.paths.contains(holder))
            || self.paths.range::<Path, _>(from_here).next().is_some_and(|it| it.starts_with(&real))
    }

    /// Keeps what is touched. Manifests that are not become neighbours of those that are.
    pub fn narrow(&self, subjects: &mut Vec<Subject>) {
        let own = subjects.iter().filter_map(Subject::chart).filter(|it| self.touch_chart(it));
        let mut touched: BTreeSet<PathBuf> = own.map(real_path).collect();
        touched.extend(self.paths.iter().filter_map(|path| {
            // A deleted chart owns nothing any more.
            let deleted = path.parent().filter(|_| path.ends_with("Chart.yaml"));
            charts::owner(path).or(deleted.map(Path::to_path_buf))
        }));
        touched.extend(charts::users_of(&touched).into_iter().map(|(user, _)| user));
        subjects.retain_mut(|subject| {
            let is_reconfigured =
                subject.config.files_of(&subject.path).iter().any(|it| self.touch(it));
            match &mut subject.content {
                _ if is_reconfigured => true,
                // A link has led there, and what has changed there is not known.
                _ if !self.repository.holds(&real_path(&subject.path)) => true,
                Content::Chart { .. } => touched.contains(&real_path(&subject.path)),
                Content::Manifests { files, neighbours } => {
                    let is_same = |file: &mut Arc<SourceFile>| {
                        is_path(&file.path) && !self.touch(file.path.as_ref())
                    };
                    neighbours.extend(files.extract_if(.., is_same));
                    !files.is_empty()
                }
                // A file that is gone was in one of its folders.
                Content::Built(cluster) => cluster
                    .places()
                    .chain(cluster.folders.iter().cloned())
                    .any(|it| self.touch(&it)),
                Content::Releases { releases, neighbours, destinations } => {
                    neighbours.extend(releases.extract_if(.., |release| {
                        let is_new =
                            matches!(&release.chart, ChartSource::Own(it) if touched.contains(it));
                        !is_new && !release.files().iter().any(|file| self.touch(file))
                    }));
                    destinations.retain(|it| it.concerns(releases, |file| self.touch(file)));
                    !releases.is_empty() || !destinations.is_empty()
                }
            }
        });
    }

    /// A chart also holds what its links lead to.
    pub fn touch_chart(&self, chart: &Path) -> bool {
        let entries = walkdir::WalkDir::new(chart).into_iter().flatten();
        let mut links = entries.filter(walkdir::DirEntry::path_is_symlink);
        self.touch(chart) || links.any(|link| self.touch(link.path()))
    }
}
