//! The helper that was probably meant, where a template calls one that is not defined.

use std::cell::Cell;
use std::cmp::Reverse;

use source::suggest::nearest;

/// Each search reads all names, so a chart that lacks thousands of helpers would take minutes.
const MAX_COMPARISONS: usize = 100_000;

#[derive(Default)]
pub struct HelperNames<'n> {
    names: Vec<&'n str>,
    compared: Cell<usize>,
}

impl<'n> HelperNames<'n> {
    /// Takes those of the definitions' names that a `define` gave, and that are no file's.
    pub fn of(defined: impl Iterator<Item = &'n [u8]>) -> Self {
        let names = defined.flat_map(std::str::from_utf8).filter(|name| !name.contains('/'));
        Self { names: names.collect(), compared: Cell::new(0) }
    }

    /// All names, for one search. Past the limit there are none.
    pub fn for_search(&self) -> &[&'n str] {
        let compared = self.compared.replace(self.compared.get() + self.names.len());
        if compared < MAX_COMPARISONS { &self.names } else { &[] }
    }

    /// A near name, or the same one under another prefix.
    pub fn nearest(&self, name: &str) -> Option<&'n str> {
        let defined = self.for_search().iter().copied();
        let shared = |other: &str| {
            let parts = other.rsplit('.').zip(name.rsplit('.'));
            parts.take_while(|(theirs, ours)| theirs == ours).count()
        };
        let same_end = || {
            let kin = defined.clone().filter(|other| shared(other) > 0);
            kin.min_by_key(|it| (Reverse(shared(it)), strsim::osa_distance(name, it), *it))
        };
        nearest(name, defined.clone()).or_else(same_end)
    }
}

#[test]
fn searches_end_at_the_limit() {
    let defined: Vec<String> = (0..1000).map(|index| format!("shop.name{index}")).collect();
    let names = HelperNames::of(defined.iter().map(String::as_bytes));
    let found = std::iter::repeat_with(|| names.nearest("shop.nme7")).take(200);
    assert_eq!(found.filter(|it| *it == Some("shop.name7")).count(), MAX_COMPARISONS / 1000);
}
