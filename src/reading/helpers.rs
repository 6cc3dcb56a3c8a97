//! The one namespace that the helpers of all charts share.

use std::cmp::Reverse;

use helm::{Chart, Instance, TemplateFile};
use rustc_hash::FxHashMap;
use source::Span;
use template::ast::{Body, Define};
use value::Arena;

use super::{Home, Unit};

/// What `include` can run.
#[derive(Clone, Copy)]
pub struct Helper<'a> {
    pub chart: &'a Chart,
    pub file: &'a TemplateFile,
    /// `None` for a whole file, which goes by its path.
    pub define: Option<&'a Define>,
}

impl<'a> Helper<'a> {
    pub fn body(self) -> &'a Body {
        self.define.map_or_else(|| &self.file.parsed().body, |define| &define.body)
    }

    pub fn span(self) -> Span {
        let range = self.define.map_or(0..0, |define| define.extent.range());
        Span::new(&self.file.file, range).first_line()
    }
}

pub(super) fn unit<'a>(arena: &'a Arena, chart: &Chart, file: &'a TemplateFile) -> &'a Unit<'a> {
    arena.alloc(Unit { text: &file.file.bytes, home: Home::File(&file.file), is_own: chart.is_own })
}

#[derive(Default)]
pub struct Helpers<'a> {
    winners: FxHashMap<&'a [u8], Helper<'a>>,
    /// The definitions that another of the same name replaces.
    pub replaced: Vec<(&'a [u8], Helper<'a>)>,
}

impl<'a> Helpers<'a> {
    pub(super) fn new(arena: &'a Arena, root: &'a Instance<'a>) -> Self {
        let mut files = Vec::new();
        for instance in root.all() {
            for file in &instance.chart.templates {
                let path = &*arena.alloc_str(&[instance.path, "/", &file.name].concat());
                files.push((path, Helper { chart: instance.chart, file, define: None }));
            }
        }
        // Helm's order, in which the last definition wins.
        files.sort_by_cached_key(|(path, _)| Reverse((path.matches('/').count(), *path)));
        let mut helpers = Self::default();
        for (path, whole) in files {
            helpers.winners.insert(path.as_bytes(), whole);
            // This spares parsing the files of a subchart that is off.
            let has = |word: &[u8]| memchr::memmem::find(&whole.file.file.bytes, word).is_some();
            if whole.chart.is_own || has(b"define") || has(b"block") {
                whole.file.parsed().defines.iter().for_each(|define| helpers.add(define, whole));
            }
        }
        helpers
    }

    fn add(&mut self, define: &'a Define, file: Helper<'a>) {
        if define.is_blank && self.winners.contains_key(&*define.name) {
            return;
        }
        let replaced = self.winners.insert(&define.name, Helper { define: Some(define), ..file });
        self.replaced.extend(replaced.map(|helper| (&*define.name, helper)));
    }

    pub fn get(&self, name: &[u8]) -> Option<Helper<'a>> {
        self.winners.get(name).copied()
    }

    /// In no order.
    pub fn iter(&self) -> impl Iterator<Item = (&'a [u8], Helper<'a>)> {
        self.winners.iter().map(|(&name, &helper)| (name, helper))
    }
}
