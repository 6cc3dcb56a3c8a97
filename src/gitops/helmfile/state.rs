//! A helmfile as one of its environments reads it: part by part, each with the values before it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bstr::ByteSlice;
use source::{SourceFile, Span, UNKNOWN, normalize};
use yaml::Node;

use super::templates::{self, Rendered, Scope};
use crate::diagnostic::Finding;
use crate::gitops::applied::Delivery;
use crate::gitops::hidden::Variables;
use crate::gitops::release::Values;
use crate::gitops::repository::is_pattern;
use crate::gitops::{Applied, Cluster, Repository};
use crate::rules::gitops::finding;
use crate::rules::gitops::missing_path::{self, Sought};
use crate::rules::gitops::not_followed::Gap;
use crate::rules::templates::invalid_yaml;

/// What a parent hands to a helmfile that it lists.
#[derive(Clone, Default)]
pub struct Inherited {
    pub values: Vec<Arc<Values>>,
    pub is_open: bool,
}

/// Why a text gives no document.
#[derive(Debug, thiserror::Error)]
enum Unreadable {
    #[error("{message}")]
    Yaml { span: Span, message: String },
    #[error("it cannot be worked out offline")]
    Unknown,
}

/// A value that a template reads, and that the environment lacks.
pub struct Miss {
    pub path: Vec<String>,
    pub span: Span,
}

pub struct State<'s> {
    pub repository: &'s Repository,
    pub path: PathBuf,
    pub folder: PathBuf,
    pub environment: String,
    pub parts: Vec<Arc<Applied>>,
    pub values: Vec<Arc<Values>>,
    /// How many of them are a parent's. Those win, and so stay last.
    inherited: usize,
    /// Further values may come from what cannot be read.
    pub is_open: bool,
    /// A block of a part is unknown.
    pub has_gap: bool,
    pub misses: Vec<Miss>,
    pub bases: BTreeSet<PathBuf>,
    /// For its findings and files.
    pub log: Cluster,
}

/// What an entry of `values` gives.
pub enum Layer {
    Known(Values),
    /// A block of it is unknown.
    Partial(Values),
    Unknown,
}

impl<'s> State<'s> {
    pub fn load(
        repository: &'s Repository,
        path: &Path,
        file: &Arc<SourceFile>,
        environment: &str,
        inherited: Inherited,
    ) -> Self {
        let mut state = Self {
            repository,
            path: path.to_owned(),
            folder: path.parent().unwrap_or(path).to_owned(),
            environment: environment.to_owned(),
            parts: Vec::new(),
            inherited: inherited.values.len(),
            values: inherited.values,
            is_open: inherited.is_open,
            has_gap: false,
            misses: Vec::new(),
            bases: BTreeSet::new(),
            log: Cluster::default(),
        };
        state.add_file(file);
        state
    }

    pub fn scope<'r>(&'r self, release: &'r [(&'r str, &'r str)]) -> Scope<'r> {
        Scope {
            environment: &self.environment,
            values: &self.values,
            is_open: self.is_open,
            release,
        }
    }

    /// A top-level field of each part.
    pub fn fields(&self, name: &str) -> impl Iterator<Item = Node<'_>> {
        self.parts.iter().map(move |part| part.root().get(name))
    }

    fn add_file(&mut self, file: &Arc<SourceFile>) {
        // Helmfile 0 renders any file. Helmfile 1 leaves a plain one's actions to each release.
        let is_for_releases =
            file.bytes.contains_str(".Release.") && !file.bytes.contains_str("`{{");
        let is_template = file.path.ends_with(".gotmpl") || !is_for_releases;
        for range in yaml::split_documents(&file.bytes) {
            let place = Span::new(file, range);
            // Helmfile 0 lets a part use the values that it brings itself.
            let known = self.misses.len();
            let Some((first, mut has_gap)) = self.document(&place, is_template, &[]) else {
                self.is_open |= place.text().contains_str("environments:");
                continue;
            };
            let mut part = Arc::clone(&first);
            if self.add_values(&first) {
                self.misses.truncate(known);
                (part, has_gap) =
                    self.document(&place, is_template, &[]).unwrap_or((first, has_gap));
            }
            self.has_gap |= has_gap;
            self.parts.push(part);
        }
    }

    /// Says whether the part has brought any.
    fn add_values(&mut self, part: &Applied) -> bool {
        let (root, known) = (part.root(), (self.values.len(), self.is_open));
        for entry in root.get("bases").items() {
            match self.read(entry.text()) {
                Some((path, file)) if self.bases.insert(path.clone()) => self.add_file(&file),
                Some(_) => {}
                None => self.is_open = true,
            }
        }
        let own = root.get("environments").get(&self.environment);
        self.is_open |= !own.get("secrets").is_empty();
        let defaults = root.get("values").items().map(|entry| (entry, true));
        let mut next_default = 0;
        for (entry, is_default) in defaults.chain(own.get("values").items().map(|it| (it, false))) {
            for layer in self.layers(part, entry, own, None) {
                let Layer::Known(values) = layer else {
                    self.is_open = true;
                    continue;
                };
                let place =
                    if is_default { next_default } else { self.values.len() - self.inherited };
                self.values.insert(place, Arc::new(values));
                next_default += usize::from(is_default);
            }
        }
        (self.values.len(), self.is_open) != known
    }

    fn read(&mut self, name: &str) -> Option<(PathBuf, Arc<SourceFile>)> {
        let path = self.repository.find_from(&self.folder, name)?;
        let file = self.repository.text(&path)?;
        self.log.files.insert(path.clone());
        Some((path, file))
    }

    pub fn lacks(&mut self, sought: Sought, name: &str, span: Span) {
        self.log.shaped_by.insert(normalize(&self.folder.join(name)));
        self.log.findings.push(missing_path::report(sought, name, span, false));
    }

    /// `holder` is the release or the environment that names a file.
    pub fn tolerates_absence(&self, part: &Applied, holder: Node) -> bool {
        let own = [part.root(), holder].map(|it| it.get("missingFileHandler"));
        let handlers = self.fields("missingFileHandler").chain(own);
        handlers.filter_map(Node::as_str).any(|handler| handler != "Error")
    }

    /// What an entry of the `values` of `holder` gives. `release` has the fields of `.Release`, if
    /// that is one.
    pub fn layers(
        &mut self,
        part: &Applied,
        entry: Node,
        holder: Node,
        release: Option<&[(&str, &str)]>,
    ) -> Vec<Layer> {
        if entry.is_map() {
            let is_plain = release.is_none() || !entry.to_json().to_string().contains("{{");
            let values = Values::of(part, entry).filter(|_| is_plain);
            return vec![values.map_or(Layer::Unknown, Layer::Known)];
        }
        let fields = release.unwrap_or_default();
        let name = self.text(part, entry, fields);
        if name.contains(':')
            || name.contains(UNKNOWN)
            || self.repository.is_beyond(&self.folder, &name)
        {
            return vec![Layer::Unknown];
        }
        let paths = self.repository.glob(&self.folder, &name);
        if paths.is_empty() && !self.tolerates_absence(part, holder) {
            if holder.get("hooks").is_absent() && !is_pattern(&name) {
                let sought =
                    release.map_or(Sought::ValuesOfEnvironment, |_| Sought::ValuesOfRelease);
                self.lacks(sought, &name, part.span(entry));
            }
            return vec![Layer::Unknown];
        }
        // Helmfile lets a pattern match several files only for an environment.
        if release.is_some() && paths.len() > 1 {
            return vec![Layer::Unknown];
        }
        paths.into_iter().filter_map(|path| self.layer(path, fields)).collect()
    }

    /// `None` for a file that gives nothing.
    fn layer(&mut self, path: PathBuf, release: &[(&str, &str)]) -> Option<Layer> {
        let Some(file) = self.repository.text(&path) else { return Some(Layer::Unknown) };
        self.log.files.insert(path);
        if !file.path.ends_with(".gotmpl") {
            let values = Values::of_file(file).filter(|it| !it.file.path.ends_with(".hcl"));
            return Some(values.map_or(Layer::Unknown, Layer::Known));
        }
        let whole = Span::new(&file, 0..file.bytes.len());
        let Some((document, has_gap)) = self.document(&whole, true, release) else {
            return Some(Layer::Unknown);
        };
        match Values::of(&document, document.root()) {
            Some(values) if has_gap => Some(Layer::Partial(values)),
            Some(values) => Some(Layer::Known(values)),
            None => has_gap.then_some(Layer::Unknown),
        }
    }

    /// A string of a release, which may be a template itself.
    pub fn text(&self, part: &Applied, node: Node, release: &[(&str, &str)]) -> String {
        if !node.text().contains("{{") {
            return node.text().to_owned();
        }
        let read = |it: Rendered| String::from_utf8_lossy(it.text).into_owned();
        templates::render(node.text().as_bytes(), &part.span(node), self.scope(release), read)
            .unwrap_or(UNKNOWN.into())
    }

    /// The YAML at a place, and whether a block of it is unknown.
    fn document(
        &mut self,
        place: &Span,
        is_template: bool,
        release: &[(&str, &str)],
    ) -> Option<(Arc<Applied>, bool)> {
        let read = |Rendered { text, locate, misses }: Rendered| {
            // Further documents of a values file are not read here.
            let has_more = yaml::parse_all(text)
                .filter(|it| it.1.as_ref().is_ok_and(|it| it.root().is_set()))
                .count()
                > 1;
            let node = match yaml::parse_first(text) {
                Ok(document) => Ok(kustomize::Node::from_yaml(document.root(), locate)),
                Err(_) if text.contains_str(UNKNOWN) => Err(Unreadable::Unknown),
                Err(error) => {
                    let span = locate(error.offset..text.len());
                    Err(Unreadable::Yaml { span, message: error.message })
                }
            };
            (node, has_more || templates::has_gap(text), misses)
        };
        let start = place.range.start;
        let locate =
            |it: std::ops::Range<usize>| Span::new(&place.file, start + it.start..start + it.end);
        let read = match is_template {
            true => templates::render(place.text(), place, self.scope(release), read),
            false => {
                Some(read(Rendered { text: place.text(), locate: &locate, misses: Vec::new() }))
            }
        };
        let (node, has_gap, misses) = read.unwrap_or((Err(Unreadable::Unknown), true, Vec::new()));
        for path in misses {
            let field = format!(".{}", path.last().map_or("", String::as_str));
            let ends = |&at: &usize| {
                !place
                    .text()
                    .get(at + field.len())
                    .is_some_and(|it| it.is_ascii_alphanumeric() || *it == b'_')
            };
            let at = place.text().find_iter(&field).find(ends);
            self.misses.extend(at.map(|at| Miss { path, span: locate(at..at + field.len()) }));
        }
        match node {
            Ok(node) => Some((
                Applied::built(
                    kustomize::Object::new(node).ok()?,
                    Variables::Settled,
                    &Delivery::default(),
                )?,
                has_gap,
            )),
            Err(Unreadable::Yaml { span, message }) => {
                let fault = finding(&invalid_yaml::RULE, span, message);
                self.log.findings.push(Finding { limits_check: true, ..fault });
                None
            }
            Err(Unreadable::Unknown) => {
                self.log.leave_out(place.clone(), Gap::Template);
                None
            }
        }
    }

    /// The map of each layer that is at a path, the winning one first.
    pub fn with_values_at<T>(
        &self,
        path: &[String],
        read: impl Fn(Node, &dyn Fn(Node) -> Span) -> Option<T>,
    ) -> Option<T> {
        self.values.iter().rev().find_map(|values| {
            let document = yaml::parse_first(&values.file.bytes).ok()?;
            let node = path.iter().fold(document.root(), |node, key| node.get(key));
            let locate = |node: Node| {
                let span = Span::new(&values.file, node.range());
                values.locate(&span).unwrap_or(span)
            };
            if node.is_absent() { None } else { read(node, &locate) }
        })
    }
}
