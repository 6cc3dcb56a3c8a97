//! Whether a name stands as a word in some texts.

use std::cell::{Cell, OnceCell};

use memchr::memmem::Finder;
use rustc_hash::FxHashSet;

/// To index the words takes about as long as so many searches.
const SEARCHES_PER_INDEX: usize = 32;

pub struct Mentions<'a> {
    texts: Vec<&'a str>,
    searches: Cell<usize>,
    words: OnceCell<FxHashSet<&'a str>>,
}

fn is_gap(letter: char) -> bool {
    !letter.is_ascii_alphanumeric() && !matches!(letter, '-' | '.')
}

impl<'a> Mentions<'a> {
    pub fn new(texts: Vec<&'a str>) -> Self {
        Self { texts, searches: Cell::new(0), words: OnceCell::new() }
    }

    pub fn has(&self, name: &str) -> bool {
        let texts = self.texts.iter();
        if name.len() < 2 {
            false
        } else if self.searches.replace(self.searches.get() + 1) < SEARCHES_PER_INDEX {
            let finder = Finder::new(name);
            let holders = texts.filter(|text| finder.find(text.as_bytes()).is_some());
            holders.flat_map(|text| text.split(is_gap)).any(|word| word == name)
        } else {
            let index = || texts.flat_map(|text| text.split(is_gap)).collect();
            self.words.get_or_init(index).contains(name)
        }
    }
}

#[test]
fn the_search_and_the_index_find_whole_words() {
    let mentions = Mentions::new(vec!["--secret=shop-tls", "x shop-db.old"]);
    for _ in 0..SEARCHES_PER_INDEX {
        assert!(mentions.has("shop-tls") && !mentions.has("shop-db") && !mentions.has("x"));
    }
}
