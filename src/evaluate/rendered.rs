//! The documents of one render, and the way from their text back to the chart.

use std::cell::{Cell, OnceCell};
use std::collections::BTreeSet;
use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::Arc;

use helm::{HelmVersion, Key, KeyPath, Render, RenderedFile, documents, trail};
use kube::Object;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use template::{Strand, trace};
use value::{Marks, Value};
use yaml::{Document, Node};

use super::documents::{DocumentIndex, Origins};
use super::locate::Trail;
use super::notes::{Answers, FileNotes};
use super::parsed::{DocumentCache, Parsed, Parsing};
use super::traced::{Traced, given_settings};
use super::{FileId, Grounds, Slip, Use};
use crate::rules::{Claim, Mark, TextSources, Traceable};

/// The text that holds a document.
#[derive(Clone, Copy)]
pub enum Holder<'a, 'r> {
    Output(&'r RenderedFile<'a>),
    /// A file of `crds/`, or a manifest beside the chart.
    Verbatim(Value<'a>),
}

pub struct Placed<'a, 'r> {
    pub parsed: Arc<Parsed>,
    pub holder: Holder<'a, 'r>,
    pub offset: usize,
    pub chart: &'a str,
    pub template: FileId,
}

impl<'a, 'r> Placed<'a, 'r> {
    pub fn file(&self) -> Option<&'r RenderedFile<'a>> {
        if let Holder::Output(file) = self.holder { Some(file) } else { None }
    }

    pub fn marks(&self) -> Marks {
        self.file().map_or(Marks::NONE, RenderedFile::marks)
    }

    fn notes(&self) -> Option<&'r FileNotes> {
        FileNotes::of(self.file()?)
    }

    /// Where a range of the document is in its holder.
    fn within(&self, range: Range<usize>) -> Range<usize> {
        self.offset + range.start..self.offset + range.end
    }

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
    pub documents: Vec<Placed<'a, 'r>>,
    /// The documents that Helm leaves out, as they name a hook that it does not know.
    pub dropped: Vec<Placed<'a, 'r>>,
    pub broken: Vec<Broken<'a, 'r>>,
    /// False when something that failed may hide objects.
    pub is_complete: bool,
    /// It passed a limit, so the last documents were not read.
    pub is_cut: bool,
    /// The templates that gave any of the documents.
    pub templates: FxHashSet<FileId>,
    index: DocumentIndex,
    naming_settings: OnceCell<BTreeSet<KeyPath>>,
    naming_questions: Cell<usize>,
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
            naming_questions: Cell::new(0),
            questions: Cell::new(0),
        };
        let (mut allowance, mut placed) = (yaml::Allowance::default(), FxHashSet::default());
        let is_applied = |it: &&RenderedFile| !it.template.is_notes() && !it.template.is_partial();
        for file in render.files.iter().rev().filter(is_applied) {
            rendered.is_complete &= file.text().is_some();
            if !allowance.is_spent() {
                cache.read(file, helm, |range, parsed| {
                    if !parsed.as_ref().is_ok_and(|it| !it.document.root().is_set()) {
                        rendered.templates.insert(FileId::of(&file.template.file));
                    }
                    let taken = allowance.take(parsed.as_ref().map(|it| &it.document));
                    let own = taken.and(parsed).and_then(|it| {
                        let is_twin = it.document.root().is_set() && !placed.insert(it.hash);
                        if is_twin { it.again() } else { Ok(it) }
                    });
                    rendered.add(file, range, own);
                    !allowance.is_spent()
                });
            }
        }
        rendered.is_cut = allowance.is_spent();
        rendered
    }

    fn add(&mut self, file: &'r RenderedFile<'a>, range: Range<usize>, parsed: Parsing) {
        let parsed = match parsed {
            Ok(parsed) => parsed,
            Err(error) => {
                self.is_complete = false;
                return self.broken.push(Broken { file, range, error });
            }
        };
        let (chart, template) = (file.instance.path, FileId::of(&file.template.file));
        let placed =
            Placed { parsed, holder: Holder::Output(file), offset: range.start, chart, template };
        let root = placed.parsed.document.root();
        if documents::role(root) == documents::Role::Dropped {
            self.dropped.push(placed);
        } else {
            self.is_complete &= !root.get("kind").is_unknown();
            self.documents.push(placed);
        }
    }

    pub(super) fn place(&self, document: &Document) -> Option<&Placed<'a, 'r>> {
        self.questions.set(self.questions.get() + 1);
        let all = || self.documents.iter().chain(&self.dropped);
        let id = self.index.find(document, all().map(|placed| &placed.parsed.document))?;
        all().nth(id.index())
    }

    /// The text that holds a document, with its origins.
    pub fn output(&self, placed: &Placed<'a, 'r>) -> Value<'a> {
        match placed.holder {
            Holder::Output(file) => self.render.output(file).unwrap_or(Value::NIL),
            Holder::Verbatim(text) => text,
        }
    }

    pub fn strands(&self, document: &Document, range: Range<usize>) -> Vec<Strand<'a>> {
        self.place(document).map_or(Vec::new(), |it| trace(self.output(it), it.within(range)))
    }

    fn trail(&self, document: &Document, range: Range<usize>, slip: Option<Slip>) -> Option<Trail> {
        let placed = self.place(document)?;
        let (chart, range) = (self.render.helm.root.chart, placed.within(range));
        let question = (range.clone(), slip.map(|slip| slip as u8));
        Answers::recall(placed.notes().map(|notes| &notes.trails), question, || {
            let output = self.output(placed);
            let trail = match slip {
                None => trail::field(chart, output, range, trail::Blame::Setting),
                Some(Slip::Printing) => trail::field(chart, output, range, trail::Blame::Action),
                Some(Slip::Indentation) => trail::indentation(chart, output, range),
            };
            trail.map(Trail::from)
        })
    }

    pub(super) fn traced(&self, document: &Document, range: Range<usize>) -> Arc<Traced> {
        let Some(placed) = self.place(document) else { return Arc::default() };
        let range = placed.within(range);
        Answers::recall(placed.notes().map(|notes| &notes.traced), range.clone(), || {
            Arc::new(Traced::of(&trace(self.output(placed), range)))
        })
    }

    /// Where answers about a mark are kept, and what stands for it there.
    fn notes_on(&self, mark: &Mark) -> Option<(&'r FileNotes, u64)> {
        let placed = self.place(mark.node.document())?;
        Some((
            placed.notes()?,
            FxBuildHasher.hash_one((placed.offset, mark.node.place(), &mark.part)),
        ))
    }

    fn own_grounds(&self, mark: &Mark, claim: &Claim) -> Grounds {
        let Some((notes, question)) = self.notes_on(mark) else {
            return self.grounds_of(mark, claim);
        };
        let naming = || FxBuildHasher.hash_one(self.naming_settings());
        let known = notes.grounds.get((question, claim));
        if let Some((grounds, _)) = known.filter(|(_, its)| its.is_none_or(|its| its == naming())) {
            return grounds;
        }
        let asked = self.naming_questions.get();
        let grounds = self.grounds_of(mark, claim);
        let naming = (self.naming_questions.get() > asked).then(naming);
        notes.grounds.put((question, claim), (grounds.clone(), naming));
        grounds
    }

    /// Whether text has given values in it, and each is one that the chart builds its names from.
    pub fn renames(&self, strands: &[Strand]) -> bool {
        self.are_naming(&given_settings(strands))
    }

    fn are_naming(&self, given: &[KeyPath]) -> bool {
        !given.is_empty() && given.iter().all(|path| self.naming_settings().contains(path))
    }

    /// The given values that name a workload or a Service, or that move a workload or most objects
    /// to another namespace. One in a list belongs to an item that the user describes.
    fn naming_settings(&self) -> &BTreeSet<KeyPath> {
        self.naming_questions.set(self.naming_questions.get() + 1);
        self.naming_settings.get_or_init(|| {
            let objects: Vec<Object> =
                self.documents.iter().flat_map(|it| it.objects("")).collect();
            let given_in = |object: &Object, field: &str| -> Vec<KeyPath> {
                let node: Node = object.metadata().get(field);
                let range = Some(node).filter(|it| it.is_set()).map(Node::range);
                range.map_or(Vec::new(), |it| self.traced(node.document(), it).given.clone())
            };
            let (mut naming, mut moved) = (BTreeSet::new(), FxHashMap::default());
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

impl Origins for Rendered<'_, '_> {
    fn locate(&self, document: &Document, range: Range<usize>) -> Option<Trail> {
        self.trail(document, range, None)
    }

    fn locate_action(&self, document: &Document, range: Range<usize>, slip: Slip) -> Option<Trail> {
        self.trail(document, range, Some(slip))
    }

    fn grounds(&self, mark: &Mark, evidence: &[Mark], claim: &Claim) -> Grounds {
        let evidence = evidence.iter().flat_map(|mark| {
            let (notes, question) = self.notes_on(mark).unzip();
            Answers::recall(notes.map(|it| &it.uses), question, || {
                Use::all_in(&self.strands_of(mark))
            })
        });
        Grounds { evidence: evidence.collect(), ..self.own_grounds(mark, claim) }
    }
}

impl Traceable for Rendered<'_, '_> {
    fn sources(&self, mark: &Mark) -> TextSources {
        let node = mark.node.nearest();
        let range = match &mark.part {
            Some(part) => node.range_of(part.clone()),
            None if !node.text().is_empty() => node.range_of(0..node.text().len()),
            None => node.range(),
        };
        let Traced { sources, given, is_computed, .. } = &*self.traced(node.document(), range);
        let chart_version = *is_computed && self.names_version(node.text());
        TextSources { renames: self.are_naming(given), chart_version, ..sources.clone() }
    }

    fn is_upgrade(&self) -> bool {
        self.render.request.is_upgrade
    }

    fn is_redrawn(&self, node: Node) -> bool {
        self.draws_anew(node)
    }
}
