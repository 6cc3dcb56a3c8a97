//! Most documents come out the same in most scenarios, and are parsed once.

use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::Arc;

use helm::{HelmVersion, RenderedFile, documents};
use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashMap};
use yaml::Document;

use super::notes::FileNotes;

const MAX_CACHED_BYTES: usize = 12 << 20;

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
pub struct DocumentCache(Mutex<(FxHashMap<u64, Arc<Parsed>>, usize)>);

impl DocumentCache {
    /// With whether the cache holds it.
    fn parse(&self, text: &[u8]) -> (Parsing, bool) {
        let hash = FxBuildHasher.hash_one(text);
        let known = self.0.lock().0.get(&hash).cloned();
        if let Some(known) = known.filter(|known| known.document.source().as_bytes() == text) {
            return (Ok(known), true);
        }
        let parsed = documents::parse(text).map(|document| Arc::new(Parsed { document, hash }));
        let (cached, bytes) = &mut *self.0.lock();
        let kept = parsed.as_ref().ok().filter(|_| *bytes + text.len() < MAX_CACHED_BYTES);
        if let Some(kept) = kept {
            *bytes += text.len();
            cached.insert(hash, Arc::clone(kept));
        }
        let is_kept = kept.is_some();
        (parsed, is_kept)
    }

    /// Gives `take` the documents of a file's output, for as long as it asks for more.
    pub fn read(
        &self,
        file: &RenderedFile,
        helm: HelmVersion,
        mut take: impl FnMut(Range<usize>, Parsing) -> bool,
    ) {
        let noted = FileNotes::of(file).map(|notes| &notes.documents);
        if let Some(known) = noted.and_then(|noted| noted.get()) {
            known.iter().all(|(range, parsed)| take(range.clone(), Ok(Arc::clone(parsed))));
            return;
        }
        let (text, mut all) = (file.text().unwrap_or_default(), noted.map(|_| Vec::new()));
        for range in documents::split(text, helm) {
            let (parsed, is_kept) = self.parse(&text[range.clone()]);
            match (&mut all, &parsed) {
                (Some(all), Ok(parsed)) if is_kept => all.push((range.clone(), Arc::clone(parsed))),
                _ => all = None,
            }
            if !take(range, parsed) {
                return;
            }
        }
        if let Some((noted, all)) = noted.zip(all) {
            noted.get_or_init(|| all);
        }
    }
}
