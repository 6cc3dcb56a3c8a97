//! The documents of one render, and the way from their text back to the chart.

use std::cell::{Cell, OnceCell};
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use helm::{HelmVersion, Key, KeyPath, Render, RenderedFile, documents, trail};
use kube::Object;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use template::{Source, Strand, trace};
use value::{Builtin, Giver, Marks, Value};
use yaml::{Document, Node};

use super::documents::{DocumentIndex, Origins};
use super::grounds::setting;
use super::locate::Trail;
use super::{FileId, Grounds, Slip};
use crate::rules::{Claim, Ingredients, Makeup, Mark};

const MAX_CACHED_BYTES: usize = 12 << 20;

pub struct Parsed {
    pub document: Document,
    pub hash: u64,
}

/// Most documents come out the same in most scenarios, and are parsed once.
#[derive(Default)]
pub struct DocumentCache(Mutex<(FxHashMap<u64, Arc<Parsed>>, usize)>);

impl DocumentCache {
    pub fn parse(&self, text: &[u8]) -> Result<Arc<Parsed>, yaml::Error> {
        let hash = std::hash::BuildHasher::hash_one(&FxBuildHasher, text);
        let lock = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let known = lock().0.get(&hash).cloned();
        if let Some(known) = known.filter(|known| known.document.source().as_bytes() == text) {
            return Ok(known);
        }
        let parsed = Arc::new(Parsed { document: documents::parse(text)?, hash });
        let (cached, bytes) = &mut *lock();
        if *bytes + text.len() < MAX_CACHED_BYTES {
            *bytes += text.len();
            cached.insert(hash, Arc::clone(&parsed));
        }
        Ok(parsed)
    }
}

/// A document at its place in the output of a template, or in a file of `crds/`.
pub struct Placed<'a> {
    pub parsed: Arc<Parsed>,
    pub output: Value<'a>,
    pub offset: usize,
    pub chart: &'a str,
    pub template: FileId,
}

impl Placed<'_> {
    pub fn objects<'p>(&'p self, namespace: &'p str) -> Vec<Object<'p>> {
        Object::all_in(self.parsed.document.root(), namespace, self.chart)
    }
}

/// A document that does not parse.
pub struct Broken<'a, 'r> {
    pub file: &'r RenderedFile<'a>,
    pub range: Range<usize>,
    pub error: yaml::Error,
}

pub struct Rendered<'a, 'r> {
    pub render: &'r Render<'a>,
    pub documents: Vec<Placed<'a>>,
    /// The documents that Helm leaves out, as they name a hook that it does not know.
    pub dropped: Vec<Placed<'a>>,
    pub broken: Vec<Broken<'a, 'r>>,
    /// False when something that failed may hide objects.
    pub is_complete: bool,
    /// It passed a limit, so the last documents were not read.
    pub is_cut: bool,
    /// The templates that gave any of the documents.
    pub templates: FxHashSet<FileId>,
    index: DocumentIndex,
    naming_settings: OnceCell<FxHashSet<KeyPath>>,
    /// How often anyone asked where text came from.
    pub questions: Cell<usize>,
}

impl<'a, 'r> Rendered<'a, 'r> {
    pub fn new(render: &'r Render<'a>, cache: &DocumentCache, helm: HelmVersion) -> Self {
        let is_complete = render.helm.unknown_scopes.is_empty();
        let mut rendered = Self {
            render,
            documents: Vec::new(),
            dropped: Vec::new(),
            broken: Vec::new(),
            is_complete,
            is_cut: false,
            templates: FxHashSet::default(),
            index: DocumentIndex::default(),
            naming_settings: OnceCell::new(),
            questions: Cell::new(0),
        };
        let mut allowance = yaml::Allowance::default();
        for file in render
            .files
            .iter()
            .rev()
            .filter(|file| !file.template.is_notes() && !file.template.is_partial())
        {
            let Some((output, text)) =
                file.output.and_then(|output| Some((output, output.as_bytes()?)))
            else {
                rendered.is_complete = false;
                continue;
            };
            for range in documents::split(text, helm) {
                if allowance.is_spent() {
                    break;
                }
                let parsed = cache.parse(&text[range.clone()]);
                if !parsed.as_ref().is_ok_and(|it| !it.document.root().is_set()) {
                    rendered.templates.insert(FileId::of(&file.template.file));
                }
                match allowance.take(parsed.as_ref().map(|it| &it.document)).and(parsed) {
                    Ok(parsed) => {
                        let (chart, template) =
                            (file.instance.path, FileId::of(&file.template.file));
                        let placed =
                            Placed { parsed, output, offset: range.start, chart, template };
                        let root = placed.parsed.document.root();
                        if documents::role(root) == documents::Role::Dropped {
                            rendered.dropped.push(placed);
                        } else {
                            rendered.is_complete &= !root.get("kind").is_unknown();
                            rendered.documents.push(placed);
                        }
                    }
                    Err(error) => {
                        rendered.is_complete = false;
                        rendered.broken.push(Broken { file, range, error });
                    }
                }
            }
        }
        rendered.is_cut = allowance.is_spent();
        rendered
    }

    pub(super) fn place(
        &self,
        document: &Document,
        range: Range<usize>,
    ) -> Option<(Value<'a>, Range<usize>)> {
        self.questions.set(self.questions.get() + 1);
        let all = self.documents.iter().chain(&self.dropped).map(|placed| &placed.parsed.document);
        let index = self.index.find(document, all)?.index();
        let placed = self.documents.iter().chain(&self.dropped).nth(index)?;
        Some((placed.output, placed.offset + range.start..placed.offset + range.end))
    }

    pub fn strands(&self, document: &Document, range: Range<usize>) -> Vec<Strand<'a>> {
        self.place(document, range).map_or(Vec::new(), |(output, range)| trace(output, range))
    }

    /// Whether text has given values in it, and each is one that the chart builds its names from.
    pub fn renames(&self, strands: &[Strand]) -> bool {
        let mut given = given_settings(strands).peekable();
        given.peek().is_some() && given.all(|path| self.naming_settings().contains(&path))
    }

    /// The given values that name a workload or a Service, or that move a workload or most objects
    /// to another namespace. One in a list belongs to an item that the user describes.
    fn naming_settings(&self) -> &FxHashSet<KeyPath> {
        self.naming_settings.get_or_init(|| {
            let objects: Vec<Object> =
                self.documents.iter().flat_map(|it| it.objects("")).collect();
            let given_in = |object: &Object, field: &str| -> Vec<KeyPath> {
                let node: Node = object.metadata().get(field);
                let range = Some(node).filter(|it| it.is_set()).map(Node::range);
                let strands = range.map_or(Vec::new(), |it| self.strands(node.document(), it));
                given_settings(&strands).collect()
            };
            let (mut naming, mut moved) = (FxHashSet::default(), FxHashMap::default());
            for object in &objects {
                let has_pods = !object.pods().is_empty() && object.hooks().next().is_none();
                if has_pods || object.is_service() {
                    naming.extend(given_in(object, "name"));
                }
                for path in given_in(object, "namespace") {
                    *moved.entry(path).or_insert(0) += if has_pods { objects.len() } else { 2 };
                }
            }
            let moves_most = |(_, weight): &(KeyPath, usize)| *weight >= objects.len().max(3);
            naming.extend(moved.into_iter().filter(moves_most).map(|(path, _)| path));
            naming.retain(|path| path.0.iter().all(|key| matches!(key, Key::Name(_))));
            naming
        })
    }
}

fn given_settings(strands: &[Strand]) -> impl Iterator<Item = KeyPath> {
    let settings = strands.iter().filter_map(setting);
    let given = settings.filter(|it| it.giver().is_some_and(|giver| giver != Giver::Chart));
    given.map(|setting| setting.steps().into())
}

impl Origins for Rendered<'_, '_> {
    fn locate(&self, document: &Document, range: Range<usize>) -> Option<Trail> {
        let (output, range) = self.place(document, range)?;
        trail::field(self.render.helm.root.chart, output, range, trail::Blame::Setting)
            .map(Trail::from)
    }

    fn locate_action(&self, document: &Document, range: Range<usize>, slip: Slip) -> Option<Trail> {
        let (output, range) = self.place(document, range)?;
        let chart = self.render.helm.root.chart;
        let trail = match slip {
            Slip::Printing => trail::field(chart, output, range, trail::Blame::Action),
            Slip::Indentation => trail::indentation(chart, output, range),
        };
        trail.map(Trail::from)
    }

    fn grounds(&self, mark: &Mark, evidence: &[Mark], claim: &Claim) -> Grounds {
        self.grounds_of(mark, evidence, claim)
    }
}

impl Ingredients for Rendered<'_, '_> {
    fn makeup(&self, mark: &Mark) -> Makeup {
        let node = mark.node.nearest();
        let range = match &mark.part {
            Some(part) => node.range_of(part.clone()),
            None if !node.text().is_empty() => node.range_of(0..node.text().len()),
            None => node.range(),
        };
        let strands = self.strands(node.document(), range);
        let mut makeup = Makeup { renames: self.renames(&strands), ..Makeup::default() };
        for strand in strands {
            makeup.uncertain |= strand.marks.has(Marks::RANDOM | Marks::CLUSTER);
            match strand.source {
                Source::Text(_) | Source::Constant(_) => makeup.literal = true,
                Source::Builtin(Builtin::ReleaseName) => makeup.release_name = true,
                Source::Builtin(Builtin::ChartName) => makeup.chart_name = true,
                Source::Builtin(Builtin::Namespace) => makeup.namespace = true,
                Source::Builtin(Builtin::Unknown) => makeup.uncertain = true,
                Source::Setting { setting, is_key, part } => {
                    // Text is traced to a part of itself, and anything else as a whole.
                    if !is_key && part.end == usize::MAX {
                        let written = setting.written.and_then(|(_, node)| node);
                        makeup.formatted = Some(written.map_or("", Node::text).to_owned());
                    }
                    match setting.giver() {
                        Some(Giver::User | Giver::Explorer) => makeup.given_value = true,
                        Some(Giver::Chart) | None => makeup.default_value = true,
                    }
                    makeup.settings.push(KeyPath::from(setting.steps()).to_string());
                }
                Source::Computed => makeup.chart_version |= self.names_version(node.text()),
                Source::Builtin(_) => {}
            }
        }
        makeup.settings.dedup();
        makeup
    }

    fn is_redrawn(&self, node: Node) -> bool {
        self.draws_anew(node)
    }
}
