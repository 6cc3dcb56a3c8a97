//! Most documents come out the same in most scenarios, and are parsed once.

use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::Arc;

use helm::{HelmVersion, RenderedFile, documents};
use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashMap};
use yaml::Document;

use super::notes::FileNotes;

const BYTES_PER_GENERATION: usize = 5 << 20;

pub struct Parsed {
    pub document: Document,
    pub hash: u64,
}

impl Parsed {
    /// The rules' results are kept under the hash, so it has to stand for the text.
    pub fn new(document: Document) -> Arc<Self> {
        let hash = FxBuildHasher.hash_one(document.source().as_bytes());
        Arc::new(Self { document, hash })
    }

    /// A document is known by its address, so a text that stands twice in a render needs two.
    pub fn again(&self) -> Parsing {
        let document = documents::parse(self.document.source().as_bytes())?;
        Ok(Arc::new(Self { document, hash: self.hash }))
    }
}

pub type Parsing = Result<Arc<Parsed>, yaml::Error>;

#[derive(Default)]
pub struct DocumentCache(Mutex<Generations>);

/// What no scenario asks for during a whole generation is dropped.
#[derive(Default)]
struct Generations {
    young: FxHashMap<u64, Arc<Parsed>>,
    young_bytes: usize,
    old: FxHashMap<u64, Arc<Parsed>>,
}

impl Generations {
    fn get(&mut self, hash: u64) -> Option<Arc<Parsed>> {
        self.young.get(&hash).cloned().or_else(|| {
            let parsed = self.old.remove(&hash)?;
            self.keep(&parsed);
            Some(parsed)
        })
    }

    fn keep(&mut self, parsed: &Arc<Parsed>) {
        if self.young_bytes > BYTES_PER_GENERATION {
            (self.old, self.young_bytes) = (std::mem::take(&mut self.young), 0);
        }
        self.young_bytes += parsed.document.source().len();
        self.young.insert(parsed.hash, Arc::clone(parsed));
    }
}

impl DocumentCache {
    fn parse(&self, text: &[u8], hash: u64) -> Parsing {
        let known = self.0.lock().get(hash);
        if let Some(known) = known.filter(|known| known.document.source().as_bytes() == text) {
            return Ok(known);
        }
        let parsed = Arc::new(Parsed { document: documents::parse(text)?, hash });
        self.0.lock().keep(&parsed);
        Ok(parsed)
    }

    /// Gives `take` the documents of a file's output, for as long as it asks for more.
    pub fn read(
        &self,
        file: &RenderedFile,
        helm: HelmVersion,
        mut take: impl FnMut(Range<usize>, Parsing) -> bool,
    ) {
        let text = file.text().unwrap_or_default();
        let split = || -> Vec<_> {
            let ranges = documents::split(text, helm);
            ranges.map(|it| (it.clone(), FxBuildHasher.hash_one(&text[it]))).collect()
        };
        let parts = match FileNotes::of(file) {
            Some(notes) => notes.documents.get_or_init(split),
            None => &split(),
        };
        parts
            .iter()
            .all(|(range, hash)| take(range.clone(), self.parse(&text[range.clone()], *hash)));
    }
}
