//! What one build shares: its reading, its bounds and its log.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use source::{SourceFile, Span, display_path, normalize};

use crate::files::{FILE_NAMES, Found, is_url};
use crate::kustomization::{self, Checker, KUSTOMIZATION, Rigour, Type};
use crate::layer::{Layer, Step};
use crate::patch::CustomSchema;
use crate::problem::{Omission, OmissionKind, Problem, ProblemKind, Remark, Result};
use crate::resource::Resource;
use crate::tree::{Dialect, Node, Text};
use crate::{Build, Options};

/// Of all nodes that are read or made. A base counts each time that it is used.
const MAX_WEIGHT: usize = 8_000_000;
/// Bounds a build to 20,000 reads, however small the files.
const WEIGHT_OF_A_READ: usize = 400;
const MAX_PROBLEMS: usize = 1000;

pub(crate) struct Builder<'a> {
    pub options: Options<'a>,
    pub build: Build,
    /// From the first `openapi` that is met. It holds for the rest of the build.
    pub schema: Option<CustomSchema>,
    pub has_read_objects: bool,
    /// A file of resources holds none, as one does that a tool has yet to fill.
    pub has_placeholder: bool,
    top: PathBuf,
    weight: usize,
}

/// A folder with a kustomization, and the way by which the build came to it.
pub(crate) struct Folder<'f> {
    pub path: PathBuf,
    /// From the root.
    pub relative: PathBuf,
    pub kustomization: Node,
    pub parent: Option<&'f Folder<'f>>,
}

impl Folder<'_> {
    pub fn chain(&self) -> impl Iterator<Item = &Folder<'_>> {
        std::iter::successors(Some(self), |folder| folder.parent)
    }

    /// The path of a file of this folder from the root.
    pub fn relative_to_root(&self, name: &str) -> PathBuf {
        let mut path = self.relative.clone();
        for part in name.split('/').filter(|part| !matches!(*part, "" | ".")) {
            if part == ".." && path.file_name().is_some() {
                path.pop();
            } else {
                path.push(part);
            }
        }
        path
    }
}

impl<'a> Builder<'a> {
    pub fn new(options: Options<'a>) -> Self {
        let top = normalize(options.top);
        let top = options.files.find(&top).map_or(top, |found| found.path);
        Self {
            options,
            build: Build::default(),
            schema: None,
            has_read_objects: false,
            has_placeholder: false,
            top,
            weight: 0,
        }
    }

    pub fn run(mut self, root: &Path) -> Build {
        let place = Span::new(&SourceFile::new(display_path(root), Vec::new()), 0..0);
        let found = self.find(Path::new(""), &root.to_string_lossy(), &place);
        let folder = found.and_then(|found| self.open_root(found.path, &place));
        let mut layer = Layer { is_partial: folder.is_err(), ..Layer::default() };
        if let Some(folder) = self.attempt(folder) {
            for node in std::mem::take(&mut self.options.objects) {
                let unpacked = Resource::unpack(node, &mut layer.resources);
                self.attempt(unpacked);
            }
            let mut step = Step { builder: &mut self, folder: &folder, layer: &mut layer };
            step.accumulate();
            step.finish();
        }
        let Build { remarks, effective, .. } = &mut self.build;
        remarks.retain(|remark| !effective.contains(&remark.span));
        Build { is_partial: layer.is_partial, ..self.build }
    }

    fn open_root(&mut self, path: PathBuf, place: &Span) -> Result<Folder<'static>> {
        let kustomization = match self.options.additions.clone() {
            None => self.kustomization(&path, place)?,
            Some(mut additions) => {
                let has_file = !self.kustomization_files(&path).is_empty();
                let mut own = match has_file {
                    true => self.kustomization(&path, place)?,
                    false => Node::map([], &additions.span),
                };
                self.options.additions = None;
                self.check(&mut additions, KUSTOMIZATION, Rigour::Strict);
                kustomization::extend(&mut own, &additions);
                own
            }
        };
        self.build.folders.insert(path.clone());
        Ok(Folder { path, relative: PathBuf::new(), kustomization, parent: None })
    }

    fn kustomization_files(&self, folder: &Path) -> Vec<&'static str> {
        let is_file = |name: &&str| {
            self.options.files.find(&folder.join(name)).is_ok_and(|found| !found.is_folder)
        };
        FILE_NAMES.into_iter().filter(is_file).collect()
    }

    /// Reads the kustomization of a folder, which `entry` names.
    pub fn kustomization(&mut self, folder: &Path, entry: &Span) -> Result<Node> {
        let shown = || display_path(folder);
        let name = match self.kustomization_files(folder)[..] {
            [name] => name,
            [] => {
                let message = format!("the folder `{}` has no kustomization.yaml", shown());
                return Err(ProblemKind::Missing.at(entry, message));
            }
            [one, other, ..] => {
                let message = format!("the folder `{}` has both {one} and {other}", shown());
                return Err(ProblemKind::Ambiguous.at(entry, message));
            }
        };
        let found = self.find(folder, name, entry)?;
        let (path, bytes) = self.read_found(folder, found, entry)?;
        let file = SourceFile::decoded(path, bytes);
        let mut node = Text::of_file(&file).first(Dialect::Json)?;
        self.spend(node.weight(), entry)?;
        let known = self.build.problems.len();
        if !self.check(&mut node, KUSTOMIZATION, Rigour::Strict) {
            node = Node::map([], &node.span);
        }
        // Flux adds a field to an empty root.
        let is_whole = self.build.problems.len() == known && self.options.additions.is_none();
        if is_whole && kustomization::is_empty(&node) {
            let problem = ProblemKind::Field.at(&node.span, "the kustomization is empty");
            self.refuse(problem.with_help("give it at least `resources: []`"));
        }
        kustomization::head_problem(&node).into_iter().for_each(|problem| self.refuse(problem));
        Ok(node)
    }

    /// Drops what does not fit from a file's fields. False if nothing fits.
    pub fn check(&mut self, node: &mut Node, wanted: Type, rigour: Rigour) -> bool {
        let mut problems = Vec::new();
        let fits = Checker { rigour, problems: &mut problems }.check(node, wanted, "the file");
        problems.into_iter().for_each(|problem| self.refuse(problem));
        fits
    }

    pub fn find(&self, folder: &Path, name: &str, entry: &Span) -> Result<Found> {
        let outside = || {
            let message = format!("`{name}` leads out of `{}`", display_path(&self.top));
            ProblemKind::Outside.at(entry, message).with_help("chartlint reads nothing outside it")
        };
        let path = normalize(&folder.join(name));
        match self.options.files.find(&path) {
            Ok(found) if found.path.starts_with(&self.top) => Ok(found),
            Err(error) if path.starts_with(&self.top) => Err(unreadable(name, entry, &error)),
            _ => Err(outside()),
        }
    }

    /// The path to show, and the bytes.
    pub fn read_found(
        &mut self,
        folder: &Path,
        found: Found,
        entry: &Span,
    ) -> Result<(String, Vec<u8>)> {
        self.spend(WEIGHT_OF_A_READ, entry)?;
        let shown = display_path(&found.path);
        if found.is_folder {
            return Err(
                ProblemKind::Missing.at(entry, format!("`{shown}` is a folder, not a file"))
            );
        } else if !self.options.is_unrestricted && !found.path.starts_with(folder) {
            let message = format!("`{shown}` is outside the folder of its kustomization");
            let help = "move it there, or list a folder with a kustomization that holds it";
            self.refuse(ProblemKind::Outside.at(entry, message).with_help(help));
        }
        let bytes = self.options.files.read(&found.path);
        let bytes = bytes.map_err(|error| unreadable(&shown, entry, &error))?;
        self.build.files.insert(found.path);
        self.spend(bytes.len() / size_of::<Node>(), entry)?;
        Ok((shown, bytes))
    }

    /// Reads the file that an entry names, or logs why not.
    pub fn read(&mut self, folder: &Path, name: &str, entry: &Span) -> Option<(String, Vec<u8>)> {
        if is_url(name) {
            self.omit(OmissionKind::Remote, name, entry);
            return None;
        }
        let read = self.find(folder, name, entry).and_then(|it| self.read_found(folder, it, entry));
        self.attempt(read)
    }

    pub fn read_yaml(&mut self, folder: &Path, entry: &Node) -> Option<Arc<SourceFile>> {
        let (path, bytes) = self.read(folder, entry.text(), &entry.span)?;
        Some(SourceFile::decoded(path, bytes))
    }

    /// The first document of a file that configures the build.
    pub fn read_settings(&mut self, folder: &Path, entry: &Node) -> Option<Node> {
        let file = self.read_yaml(folder, entry)?;
        let node = Text::of_file(&file).first(Dialect::Json);
        let node = node.and_then(|node| self.spend(node.weight(), &entry.span).map(|()| node));
        self.attempt(node)
    }

    /// The objects of a text, and the problems of those that could not be read.
    pub fn objects(&mut self, text: &Text) -> (Vec<Resource>, Vec<Problem>) {
        let (mut resources, mut problems) = (Vec::new(), Vec::new());
        for document in text.documents(Dialect::Object) {
            let unpacked = document.and_then(|node| {
                self.spend(node.weight(), &node.span)?;
                Resource::unpack(node, &mut resources)
            });
            problems.extend(unpacked.err());
        }
        if let Some(schema) = &self.schema {
            resources.iter_mut().for_each(|it| it.is_declared_global = schema.is_global(it.gvk()));
        }
        self.has_read_objects |= !resources.is_empty();
        (resources, problems)
    }

    pub fn spend(&mut self, weight: usize, cause: &Span) -> Result<()> {
        self.weight = self.weight.saturating_add(weight);
        if self.is_spent() {
            let message = format!("the build passes chartlint's limit of {MAX_WEIGHT} values");
            return Err(ProblemKind::Limit.at(cause, message));
        }
        Ok(())
    }

    pub fn is_spent(&self) -> bool {
        self.weight > MAX_WEIGHT
    }

    pub fn is_opaque(&self, text: &str) -> bool {
        (self.options.is_opaque)(text)
    }

    pub fn attempt<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|problem| self.refuse(problem)).ok()
    }

    pub fn refuse(&mut self, problem: Problem) {
        let problems = &mut self.build.problems;
        let is_same = |known: &Problem| match problem.kind {
            ProblemKind::Limit => known.kind == problem.kind,
            kind => known.kind == kind && known.span == problem.span,
        };
        if problems.len() < MAX_PROBLEMS && !problems.iter().any(is_same) {
            problems.push(problem);
        }
    }

    pub fn remark(&mut self, remark: Remark) {
        let remarks = &mut self.build.remarks;
        if remarks.len() < MAX_PROBLEMS && remarks.iter().all(|known| known.span != remark.span) {
            remarks.push(remark);
        }
    }

    pub fn omit(&mut self, kind: OmissionKind, name: &str, span: &Span) {
        let omission = Omission { kind, name: name.to_owned(), span: span.first_line() };
        if !self.build.omissions.contains(&omission) {
            self.build.omissions.push(omission);
        }
    }
}

fn unreadable(name: &str, entry: &Span, error: &io::Error) -> Problem {
    let message = match error.kind() {
        io::ErrorKind::NotFound => format!("`{name}` does not exist"),
        _ => format!("`{name}` cannot be read: {error}"),
    };
    ProblemKind::Missing.at(entry, message)
}
