//! The objects or pods under one key of an index. Each of many namespaces may have a copy.

use std::borrow::Cow;
use std::hash::BuildHasher;
use std::sync::OnceLock;

use rustc_hash::{FxBuildHasher, FxHashMap};

/// So few are quicker to go through than to index.
const FEW: usize = 16;

#[derive(Default)]
pub(super) struct Bucket {
    pub all: Vec<usize>,
    /// By the hash of the namespace.
    by_namespace: OnceLock<FxHashMap<u64, Vec<usize>>>,
}

impl Bucket {
    /// In order, all that are in one of two namespaces, and perhaps a few others.
    pub fn near<'a>(
        &self,
        namespaces: Option<[&str; 2]>,
        namespace_of: &dyn Fn(usize) -> &'a str,
    ) -> impl Iterator<Item = usize> + use<'_> {
        let hash = |namespace: &str| FxBuildHasher.hash_one(namespace);
        let near: Cow<[usize]> = match namespaces.filter(|_| self.all.len() > FEW) {
            None => Cow::Borrowed(&self.all),
            Some(namespaces) => {
                let index = self.by_namespace.get_or_init(|| {
                    let mut index: FxHashMap<_, Vec<_>> = FxHashMap::default();
                    for &it in &self.all {
                        index.entry(hash(namespace_of(it))).or_default().push(it);
                    }
                    index
                });
                match namespaces.map(|it| index.get(&hash(it)).map_or(&[][..], Vec::as_slice)) {
                    [only, []] | [[], only] => Cow::Borrowed(only),
                    [one, other] if std::ptr::eq(one, other) => Cow::Borrowed(one),
                    both => {
                        let mut both = both.concat();
                        both.sort_unstable();
                        Cow::Owned(both)
                    }
                }
            }
        };
        (0..near.len()).map(move |at| near[at])
    }
}

#[test]
fn a_large_bucket_gives_only_the_wanted_namespaces() {
    let bucket = Bucket { all: (0..20).collect(), ..Bucket::default() };
    let namespace_of =
        |index: usize| ["a", "b", "c", "d", "e", "f", "g", "h", "i", "j"][index % 10];
    assert!(bucket.near(Some(["c", "a"]), &namespace_of).eq([0, 2, 10, 12]));
    assert!(bucket.near(Some(["c", "c"]), &namespace_of).eq([2, 12]));
    assert!(bucket.near(None, &namespace_of).eq(0..20));
}
