//! Finds the version of a chart that is installed: in a folder, an archive or a git revision.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use helm::{Chart, Given, Install, Loaded, Renderer};
use source::{SourceFile, Span, display_path, is_path, real_path};
use tempfile::TempDir;

use crate::failure::Failure;
use crate::git::{self, Repository, Tree};

/// What `--upgrade-from` names.
pub enum Past {
    Chart(PathBuf),
    Revision(Tree),
    /// A chart with the values that a release gave it.
    Release(PathBuf, Box<Install>),
}

/// The old chart, with the values that it was installed with.
pub struct Predecessor {
    pub renderer: Renderer,
    /// The folder that a revision was written to, and what the user calls that revision.
    export: Option<(String, String)>,
}

impl Past {
    /// A path that exists wins. `place` is where the charts are.
    pub fn named(name: &str, place: &Path) -> Result<Self, Failure> {
        let path = Path::new(name);
        if path.exists() {
            return Ok(Self::Chart(path.to_owned()));
        }
        let revision = Repository::around(place).and_then(|repository| repository.revision(name));
        let revision = revision.map_err(|error| {
            let failure = Failure::from(error);
            let message =
                format!("`--upgrade-from`: there is no path `{name}`, and {}", failure.message);
            Failure { message, ..failure }
        })?;
        Ok(Self::Revision(Tree::of(revision)?))
    }

    /// `None` for a chart that is new.
    pub fn predecessor(
        &self,
        path: &Path,
        install: &Install,
    ) -> Result<Option<Predecessor>, Failure> {
        let tree = match self {
            Self::Chart(old) => {
                let renderer = load(old, old, &display_path(old), install)?;
                return Ok(Some(Predecessor { renderer, export: None }));
            }
            Self::Release(old, install) => {
                return Self::Chart(old.clone()).predecessor(path, install);
            }
            Self::Revision(tree) => tree,
        };
        let real = real_path(path);
        let Ok(inner) = real.strip_prefix(tree.root()) else { return Ok(None) };
        let definition = if real.is_dir() { inner.join("Chart.yaml") } else { inner.to_owned() };
        if !tree.paths().any(|it| it == definition) {
            return Ok(None);
        }
        let folder = TempDir::new()
            .map_err(|error| Failure::io("write to", &std::env::temp_dir(), &error))?;
        Export { tree, folder: folder.path(), done: BTreeSet::new() }.chart(inner)?;
        let values_files = install.values_files.iter().map(|file| as_it_was(file, tree));
        let install =
            Install { values_files: values_files.collect::<Result<_, _>>()?, ..install.clone() };
        let name = &tree.revision.name;
        let shown = format!("{name}:{}", inner.display());
        let renderer = load(&folder.path().join(inner), folder.path(), &shown, &install)?;
        Ok(Some(Predecessor {
            renderer,
            export: Some((display_path(folder.path()), name.clone())),
        }))
    }
}

/// Writes all files of a revision to a folder, which counts as the top of a repository.
pub fn export(tree: &Tree) -> Result<TempDir, Failure> {
    let folder =
        TempDir::new().map_err(|error| Failure::io("write to", &std::env::temp_dir(), &error))?;
    let export = Export { tree, folder: folder.path(), done: BTreeSet::new() };
    export.write(Path::new(".git/HEAD"), b"")?;
    tree.read(Path::new(""))?.iter().try_for_each(|(path, bytes)| export.write(path, bytes))?;
    Ok(folder)
}

fn load(path: &Path, within: &Path, shown: &str, install: &Install) -> Result<Renderer, Failure> {
    let Loaded { chart, mut problems } =
        helm::load_for(&source::FileSystem::default(), path, within, install)
            .map_err(Failure::new)?;
    let chart = chart.ok_or_else(|| {
        let cause = problems.first().map_or("it is empty", |problem| &problem.message);
        Failure::new(format!("`--upgrade-from`: `{shown}` is no chart: {cause}"))
    })?;
    let given = Given::new(install, &mut problems).map_err(Failure::new)?;
    Ok(Renderer::new(chart, given, install.helm))
}

/// A values file that the revision lacks serves both sides.
fn as_it_was(file: &Arc<SourceFile>, tree: &Tree) -> Result<Arc<SourceFile>, git::Error> {
    let real = is_path(&file.path).then(|| real_path(file.path.as_ref()));
    let Some(inner) = real.as_ref().and_then(|it| it.strip_prefix(tree.root()).ok()) else {
        return Ok(Arc::clone(file));
    };
    let shown = format!("{}:{}", tree.revision.name, inner.display());
    Ok(tree
        .read(inner)?
        .pop()
        .map_or_else(|| Arc::clone(file), |(_, bytes)| SourceFile::decoded(shown, bytes)))
}

impl Predecessor {
    /// Whether a span lies in the old chart or its values, and not in `new`.
    pub fn holds(&self, span: &Span, new: &Chart) -> bool {
        let holds = |chart: &Chart| {
            chart.all().into_iter().any(|chart| {
                let templates = chart.templates.iter().map(|it| &it.file);
                let others = chart.files.iter().map(|(_, file)| file);
                let values = chart.values.iter().map(|it| &it.file);
                templates.chain(others).chain(values).any(|file| file.path == span.file.path)
            })
        };
        holds(&self.renderer.chart) && !holds(new)
    }

    /// Names a file of a revision as git does: `main:shop/values.yaml`.
    pub fn shown(&self, span: &Span) -> Span {
        let renamed = self.export.as_ref().and_then(|(folder, revision)| {
            let inner = span.file.path.strip_prefix(folder)?.trim_start_matches('/');
            Some(SourceFile::new(format!("{revision}:{inner}"), span.file.bytes.clone()))
        });
        renamed.map_or_else(|| span.clone(), |file| Span::new(&file, span.range.clone()))
    }
}

/// Writes charts of a revision to a folder, where they are loaded as any other.
struct Export<'e> {
    tree: &'e Tree,
    folder: &'e Path,
    done: BTreeSet<PathBuf>,
}

impl Export<'_> {
    /// With the charts of the revision that it may depend on.
    fn chart(&mut self, chart: &Path) -> Result<(), Failure> {
        if !self.done.insert(chart.to_owned()) {
            return Ok(());
        }
        for (path, bytes) in self.tree.read(chart)? {
            self.write(&path, &bytes)?;
            let is_definition = path.ends_with("Chart.yaml") || path.ends_with("requirements.yaml");
            let Some(Ok(document)) = is_definition.then(|| yaml::parse_first(&bytes)) else {
                continue;
            };
            for dependency in document.root().get("dependencies").items() {
                self.dependency(path.parent().unwrap_or(chart), dependency)?;
            }
        }
        Ok(())
    }

    fn dependency(&mut self, chart: &Path, dependency: yaml::Node) -> Result<(), Failure> {
        let [name, range, repository] =
            ["name", "version", "repository"].map(|key| dependency.get(key).text());
        if let Some(relative) = repository.strip_prefix("file://") {
            return Tree::resolve(&chart.join(relative)).map_or(Ok(()), |it| self.chart(&it));
        }
        let (tree, definition) = (self.tree, Path::new(name).join("Chart.yaml"));
        let mut namesakes =
            tree.paths().filter(|it| it.ends_with(&definition)).filter_map(Path::parent);
        namesakes.try_for_each(|it| self.chart(it))?;
        self.borrow_archive(&chart.join("charts"), name, range)
    }

    /// `helm dependency build` fetches what git does not hold. It serves the old chart too, if it
    /// fits that one's range.
    fn borrow_archive(&self, charts: &Path, name: &str, range: &str) -> Result<(), Failure> {
        let version = |path: &Path| {
            let rest = path.file_name()?.to_str()?.strip_prefix(name)?.strip_prefix('-')?;
            rest.strip_suffix(".tgz").filter(|it| helm::in_range(range, it)).map(str::to_owned)
        };
        let mut committed = self.tree.paths().filter(|it| it.starts_with(charts));
        if committed.any(|it| it.starts_with(charts.join(name)) || version(it).is_some()) {
            return Ok(());
        }
        let entries = fs::read_dir(self.tree.root().join(charts)).into_iter().flatten().flatten();
        let files = entries.filter(|it| it.file_type().is_ok_and(|kind| kind.is_file()));
        let Some(entry) =
            files.filter(|it| version(&it.path()).is_some()).min_by_key(fs::DirEntry::path)
        else {
            return Ok(());
        };
        let bytes = source::read_file(&entry.path())
            .map_err(|it| Failure::io("read", &entry.path(), &it))?;
        self.write(&charts.join(entry.file_name()), &bytes)
    }

    fn write(&self, inner: &Path, bytes: &[u8]) -> Result<(), Failure> {
        let path = self.folder.join(inner);
        let written = fs::create_dir_all(path.parent().unwrap_or(self.folder))
            .and_then(|()| fs::write(&path, bytes));
        written.map_err(|error| Failure::io("write", &path, &error))
    }
}
