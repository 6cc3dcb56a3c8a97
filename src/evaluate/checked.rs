//! What the rules found in a text, which serves each scenario that renders it alike.

use std::hash::{BuildHasher, Hash};
use std::sync::Arc;

use kube::{AROUND_PODS, Release};
use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Observation;
use super::rendered::{Placed, Rendered};

/// By the hash of all that the rules read.
#[derive(Default)]
pub struct Checked(Mutex<FxHashMap<u64, Vec<Arc<Observation>>>>);

/// The hashes of what pods get from the rest of a release.
#[derive(Clone, Copy, Default)]
pub struct Surroundings {
    text: u64,
    origins: u64,
}

impl Surroundings {
    pub fn of(rendered: &Rendered, release: &Release) -> Self {
        let around = AROUND_PODS.into_iter().flat_map(|kind| release.of_kind(kind));
        let none = Self { text: release.is_complete.into(), origins: 0 };
        around.filter_map(|it| rendered.place(it.node.document())).fold(none, |all, placed| Self {
            text: FxBuildHasher.hash_one((all.text, placed.parsed.hash, placed.chart)),
            origins: FxBuildHasher.hash_one((all.origins, origins_of(rendered, placed))),
        })
    }
}

fn origins_of(rendered: &Rendered, placed: &Placed) -> u64 {
    let branches = placed.file().map(|file| rendered.render.branches(file));
    FxBuildHasher.hash_one((placed.chart, placed.template, placed.offset, branches))
}

impl Checked {
    /// `check` may depend on nothing but a document, the `surroundings` and `rest`. A result that
    /// asked for origins holds only where the templates took the same branches.
    pub fn recall(
        &self,
        rendered: &Rendered,
        (placed, surroundings): (&Placed, Surroundings),
        rest: impl Hash,
        check: impl FnOnce() -> Vec<Observation>,
    ) -> Vec<Arc<Observation>> {
        let by_text = FxBuildHasher.hash_one((placed.parsed.hash, surroundings.text, rest));
        if let Some(known) = self.0.lock().get(&by_text) {
            return known.clone();
        }
        let by_origin =
            FxBuildHasher.hash_one((by_text, origins_of(rendered, placed), surroundings.origins));
        if let Some(known) = self.0.lock().get(&by_origin) {
            return known.clone();
        }
        let questions = rendered.questions.get();
        let found: Vec<_> = check().into_iter().map(Arc::new).collect();
        let key = if rendered.questions.get() == questions { by_text } else { by_origin };
        self.0.lock().insert(key, found.clone());
        found
    }
}
