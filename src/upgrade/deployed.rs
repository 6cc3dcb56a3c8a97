//! What an earlier state of a repository deploys.

use std::path::{Path, PathBuf};

use source::{SourceFile, Span, normalize};
use tempfile::TempDir;

use crate::diagnostic::Finding;
use crate::gitops::{Address, Cluster, Release, Survey};

pub struct Deployed {
    pub survey: Survey,
    /// A folder of the earlier state, and what that folder is now. Links are resolved.
    pub then: PathBuf,
    pub now: PathBuf,
    /// The files of a revision, and what the user calls it.
    pub export: Option<(TempDir, String)>,
}

impl Deployed {
    fn earlier(&self, Address { root, name }: &Address) -> Option<Address> {
        Some(Address {
            root: self.then.join(root.strip_prefix(&self.now).ok()?),
            name: name.clone(),
        })
    }

    /// `None` if it is new, or cannot be told from another.
    pub fn cluster(&self, new: &Cluster) -> Option<&Cluster> {
        let address = self.earlier(&new.address)?;
        let mut alike = self.survey.clusters.iter().filter(|it| it.address == address);
        alike.next().filter(|_| alike.next().is_none())
    }

    /// What a release replaces, in any of its destinations.
    pub fn releases<'d>(&'d self, new: &'d Release) -> impl Iterator<Item = &'d Release> {
        let addresses: Vec<_> = new.addresses.iter().filter_map(|it| self.earlier(it)).collect();
        self.survey.releases.iter().filter(move |old| {
            (&old.name, &old.namespace) == (&new.name, &new.namespace)
                && addresses.iter().any(|address| old.addresses.contains(address))
        })
    }

    /// The path of an earlier file from the earlier folder.
    fn inner(&self, span: &Span) -> Option<PathBuf> {
        normalize(span.file.path.as_ref()).strip_prefix(&self.then).ok().map(Path::to_path_buf)
    }

    /// What is gone has no new line, so its finding moves to `anchor`. A file of a revision is named
    /// as git does: `main:base/web.yaml`.
    pub fn finish(&self, mut finding: Finding, anchor: &Span) -> Finding {
        if self.inner(&finding.span).is_some() {
            finding.move_to(anchor.clone(), "as installed");
        }
        let ignores =
            finding.resource.as_mut().and_then(|it| it.ignores.as_mut()).map(|it| &mut it.1);
        for span in finding.labels.iter_mut().map(|label| &mut label.span).chain(ignores) {
            if let Some((inner, (_, revision))) = self.inner(span).zip(self.export.as_ref()) {
                let shown = format!("{revision}:{}", inner.display());
                *span =
                    Span::new(&SourceFile::new(shown, span.file.bytes.clone()), span.range.clone());
            }
        }
        finding
    }
}
