//! What was found in long texts, as scenario after scenario renders the same scripts and files.

use std::cell::RefCell;
use std::hash::{BuildHasher, Hash};

use rustc_hash::{FxBuildHasher, FxHashMap};

/// A shorter text is as quickly read again.
const LONG_TEXT: usize = 128;
/// Past so many finds, it starts anew.
const MAX_FINDS: usize = 1 << 14;

/// The finds of one search, by the hash of all that it read.
pub struct Recent<T>(RefCell<(FxHashMap<u64, Vec<T>>, usize)>);

impl<T> Default for Recent<T> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<T: Clone> Recent<T> {
    /// `search` may depend on nothing but the text and `rest`.
    pub fn recall(&self, text: &str, rest: impl Hash, search: impl FnOnce() -> Vec<T>) -> Vec<T> {
        if text.len() < LONG_TEXT {
            return search();
        }
        let (known, finds) = &mut *self.0.borrow_mut();
        if *finds > MAX_FINDS {
            (*known, *finds) = Default::default();
        }
        let found = known.entry(FxBuildHasher.hash_one((text, rest))).or_insert_with(|| {
            let found = search();
            *finds += 1 + found.len();
            found
        });
        found.clone()
    }
}

#[test]
fn a_long_text_is_searched_once_for_each_question() {
    let (recent, text) = (Recent::default(), "a".repeat(LONG_TEXT));
    assert_eq!(recent.recall(&text, "host", || vec![1]), [1]);
    assert_eq!(recent.recall(&text, "host", || vec![2]), [1]);
    assert_eq!(recent.recall(&text, "port", || vec![3]), [3]);
    assert_eq!(recent.recall(&(text + "b"), "host", || vec![4]), [4]);
}
