//! The documents of one render, and the way from their text back to the chart.

use std::cell::{Cell, OnceCell};
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use helm::{KeyPath, Render, RenderedFile, documents, trail};
use rustc_hash::{FxBuildHasher, FxHashMap};
use template::{Source, Strand, trace};
use value::{Builtin, Data, Giver, Map, Marks, Value};
use yaml::Document;

use crate::lint::locate::{Locator, Trail};
use crate::rules::{Makeup, Mark, Provenance, Switch};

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
    pub broken: Vec<Broken<'a, 'r>>,
    /// False when something that failed may hide objects.
    pub is_complete: bool,
    /// It passed a limit, so the last documents were not read.
    pub is_cut: bool,
    /// The index of each document, by its address. Built when the first is looked for.
    indexes: OnceCell<FxHashMap<usize, usize>>,
    switches: OnceCell<Vec<Switch>>,
    /// How often anyone asked where text came from.
    pub questions: Cell<usize>,
}

impl<'a, 'r> Rendered<'a, 'r> {
    pub fn new(render: &'r Render<'a>, cache: &DocumentCache, helm: helm::HelmVersion) -> Self {
        let is_complete = render.helm.unknown_scopes.is_empty();
        let mut rendered = Self {
            render,
            documents: Vec::new(),
            broken: Vec::new(),
            is_complete,
            is_cut: false,
            indexes: OnceCell::new(),
            switches: OnceCell::new(),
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
                match allowance.take(parsed.as_ref().map(|it| &it.document)).and(parsed) {
                    Ok(parsed)
                        if documents::role(parsed.document.root()) == documents::Role::Dropped => {}
                    Ok(parsed) => {
                        rendered.is_complete &= !parsed.document.root().get("kind").is_unknown();
                        rendered.documents.push(Placed {
                            parsed,
                            output,
                            offset: range.start,
                            chart: file.instance.path,
                        });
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

    fn place(&self, document: &Document, range: Range<usize>) -> Option<(Value<'a>, Range<usize>)> {
        self.questions.set(self.questions.get() + 1);
        let address = |document: &Document| std::ptr::from_ref(document).addr();
        let index = || {
            self.documents
                .iter()
                .enumerate()
                .rev()
                .map(|(index, placed)| (address(&placed.parsed.document), index))
                .collect()
        };
        let placed = &self.documents[*self.indexes.get_or_init(index).get(&address(document))?];
        Some((placed.output, placed.offset + range.start..placed.offset + range.end))
    }

    pub fn strands(&self, document: &Document, range: Range<usize>) -> Vec<Strand<'a>> {
        self.place(document, range).map_or(Vec::new(), |(output, range)| trace(output, range))
    }
}

impl Locator for Rendered<'_, '_> {
    fn locate(&self, document: &Document, range: Range<usize>) -> Option<Trail> {
        let (output, range) = self.place(document, range)?;
        trail::field(self.render.helm.root.chart, output, range)
            .map(|trail| Trail { span: trail.span, labels: trail.labels })
    }
}

impl Provenance for Rendered<'_, '_> {
    fn makeup(&self, mark: &Mark) -> Makeup {
        let node = mark.node.nearest();
        let range = match &mark.part {
            Some(part) => node.range_of(part.clone()),
            None if !node.text().is_empty() => node.range_of(0..node.text().len()),
            None => node.range(),
        };
        let mut makeup = Makeup::default();
        for strand in self.strands(node.document(), range) {
            makeup.uncertain |= strand.marks.has(Marks::RANDOM | Marks::CLUSTER);
            match strand.source {
                Source::Text(_) | Source::Constant(_) => makeup.literal = true,
                Source::Builtin(Builtin::ReleaseName) => makeup.release_name = true,
                Source::Builtin(Builtin::ChartName) => makeup.chart_name = true,
                Source::Builtin(Builtin::Namespace) => makeup.namespace = true,
                Source::Builtin(Builtin::Unknown) => makeup.uncertain = true,
                Source::Setting { setting, .. } => {
                    match setting.giver() {
                        Some(Giver::User) => makeup.user_value = true,
                        Some(Giver::Explorer) => makeup.invented_value = true,
                        Some(Giver::Chart) | None => makeup.default_value = true,
                    }
                    makeup.settings.push(KeyPath::from(setting.steps()).to_string());
                }
                Source::Builtin(_) | Source::Computed => {}
            }
        }
        makeup.settings.dedup();
        makeup
    }

    fn switched_off(&self) -> &[Switch] {
        self.switches.get_or_init(|| {
            let mut switches = Vec::new();
            find_switches(self.render.values, &mut Vec::new(), &mut switches);
            switches
        })
    }
}

fn find_switches<'a>(map: &Map<'a>, path: &mut Vec<&'a [u8]>, found: &mut Vec<Switch>) {
    // A template may have put a map inside itself.
    if path.len() > 8 || found.len() > 10_000 {
        return;
    }
    for (key, value) in map.iter() {
        path.push(key);
        match (value.data, value.origin.and_then(|origin| origin.setting())) {
            (Data::Map(inner), Some((_, setting)))
                if setting.parent.is_some_and(|(_, step)| step == value::Step::Key(key)) =>
            {
                find_switches(inner, path, found)
            }
            (Data::Bool(false) | Data::Int(0, ..) | Data::Float(0.0), setting) => {
                let is_given = setting
                    .and_then(|(_, setting)| setting.giver())
                    .is_some_and(|giver| giver != Giver::Chart);
                found.push(Switch::new(
                    String::from_utf8_lossy(&path.join(&b'.')).into_owned(),
                    is_given,
                ));
            }
            _ => {}
        }
        path.pop();
    }
}
