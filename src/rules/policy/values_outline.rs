//! The keys that a chart has, for the rules that hold them against a description.

use std::cell::OnceCell;

use helm::{Chart, ValuesFile};
use memchr::memmem;
use rustc_hash::FxHashMap;
use source::Span;
use yaml::Node;

pub struct ValuesOutline<'c> {
    chart: &'c Chart,
    values: &'c ValuesFile,
    offset: usize,
    pub root: Node<'c>,
    annotations: OnceCell<FxHashMap<&'c str, Vec<&'c str>>>,
}

impl<'c> ValuesOutline<'c> {
    /// `None` unless the chart's values are one document.
    pub fn of(chart: &'c Chart) -> Option<Self> {
        let values = chart.values.as_ref().filter(|values| !values.is_broken)?;
        let [(offset, document)] = &values.documents[..] else { return None };
        Some(Self {
            chart,
            values,
            offset: *offset,
            root: document.root(),
            annotations: OnceCell::new(),
        })
    }

    pub fn span(&self, node: Node) -> Span {
        let range = node.range();
        Span::new(&self.values.file, self.offset + range.start..self.offset + range.end)
            .first_line()
    }

    /// Whether a key at the top holds values of other charts, which describe them themselves.
    pub fn is_handed_on(&self, key: &str) -> bool {
        matches!(key, "global" | "tags")
            || self.chart.metadata.dependencies().iter().any(|it| it.key() == key)
            || self.chart.subcharts.iter().any(|it| it.metadata.name == key)
    }

    /// Whether `map` lacks a key that nothing speaks of: no comment in the values, and no template.
    /// A map that is empty, or that templates pass on whole, is for the user to fill and lacks none.
    pub fn has_dropped(&self, map: Node, key: &str) -> bool {
        let in_templates = |word: &str| {
            let mut templates = self.chart.all().into_iter().flat_map(|chart| &chart.templates);
            templates.any(|template| has_word(&template.file.bytes, word))
        };
        let in_comments = || {
            let lines = self.root.document().source().lines();
            lines.filter_map(|line| line.split_once('#')).any(|it| has_word(it.1.as_bytes(), key))
        };
        // `enabled` is often all that is read of a map before it is passed on.
        let is_closed = || match map == self.root {
            true => !self.is_handed_on(key),
            false => map.entries().any(|(name, _)| {
                name != "enabled" && in_templates(&format!("{}.{name}", map.name()))
            }),
        };
        map.is_map()
            && !map.is_empty()
            && map.get(key).is_absent()
            && !in_comments()
            && !in_templates(key)
            && is_closed()
    }

    /// The comments such as `## @param PATH ...` that are about a key.
    pub fn annotations_of(&self, path: &str) -> impl Iterator<Item = &'c str> {
        let annotations = self.annotations.get_or_init(|| {
            let mut by_path = FxHashMap::<_, Vec<_>>::default();
            for line in self.root.document().source().lines() {
                let tagged = line.trim_start_matches([' ', '#']).strip_prefix('@');
                if let Some(path) = tagged.and_then(|rest| rest.split_ascii_whitespace().nth(1)) {
                    by_path.entry(path).or_default().push(line);
                }
            }
            by_path
        });
        annotations.get(path).into_iter().flatten().copied()
    }

    /// The lines of comments right above a key.
    pub fn comment_above(&self, node: Node<'c>) -> impl Iterator<Item = &'c str> {
        let before = &node.document().source()[..node.key().range().start];
        before.rsplit('\n').skip(1).map(str::trim).take_while(|line| line.starts_with('#'))
    }
}

fn has_word(text: &[u8], word: &str) -> bool {
    let is_letter = |byte: Option<&u8>| byte.is_some_and(u8::is_ascii_alphanumeric);
    memmem::find_iter(text, word)
        .any(|at| !is_letter(text[..at].last()) && !is_letter(text.get(at + word.len())))
}

pub fn is_scalar(node: Node) -> bool {
    node.is_set() && !node.is_map() && !node.is_list()
}
