//! What an edit changes in the output, as data: other spaces or quotes are no change.

use std::ops::Range;

use yaml::{Document, Kind, Node};

#[derive(Default)]
pub struct Changes {
    /// The keys and values of the new text that the old one has otherwise, or not at all.
    pub added: Vec<Range<usize>>,
    /// Something of the old text is gone.
    pub has_losses: bool,
    /// The new text's documents, as data.
    pub data: String,
}

impl Changes {
    /// What did not parse before, or was unknown, may now be anything.
    pub fn between(old: &[u8], new: &[u8]) -> Self {
        let mut changes = Self::default();
        let ((old, was_broken), (new, _)) = (documents(old), documents(new));
        let title = |document: &Document| {
            ["kind", "metadata.name"].map(|path| document.root().at(path).text().to_owned())
        };
        let are_in_step = !was_broken && old.len() == new.len();
        for (index, (offset, document)) in new.iter().enumerate() {
            let earlier = match are_in_step {
                true => old.get(index),
                false => old.iter().find(|(_, it)| title(it) == title(document)),
            };
            let first = changes.added.len();
            match earlier {
                Some((_, earlier)) if earlier.source() == document.source() => {}
                Some((_, earlier)) => changes.compare(earlier.root(), document.root()),
                None if was_broken => {}
                None => changes.added.push(document.root().range()),
            }
            for range in &mut changes.added[first..] {
                *range = offset + range.start..offset + range.end;
            }
            changes.data += &document.root().to_json().to_string();
        }
        changes
    }

    fn compare(&mut self, old: Node, new: Node) {
        let is_collection = old.is_map() || old.is_list();
        if (old.is_unknown() && !is_collection) || (is_blank(old) && is_blank(new)) {
            return;
        }
        match (old.kind(), new.kind()) {
            (_, Kind::Absent) => self.has_losses = true,
            (Kind::Absent, _) => self.added.push(new.key().range()),
            (Kind::Map, Kind::Map) => {
                new.entries().for_each(|(key, value)| self.compare(old.get(key), value));
                let is_lost = |(key, value)| !is_blank(value) && new.get(key).is_absent();
                self.has_losses |= old.entries().any(is_lost);
            }
            (Kind::List, Kind::List) if old.len() == new.len() => {
                old.items().zip(new.items()).for_each(|(old, new)| self.compare(old, new));
            }
            (Kind::List, Kind::List) if !old.is_unknown() => {
                let known: Vec<_> = old.items().map(Node::to_json).collect();
                let mut fresh = new.items().filter(|item| !known.contains(&item.to_json()));
                let first = fresh.next();
                let ends = first.zip(fresh.next_back().or(first));
                self.added.extend(ends.map(|(first, last)| first.range().start..last.range().end));
                self.has_losses |= new.len() < old.len();
            }
            _ if old.is_unknown() || old.to_json() == new.to_json() => {}
            // A value that prints as nothing stands at the end of its key's line.
            _ => {
                let (key, value) = (new.key().range(), new.range());
                self.added.push(key.start.min(value.start)..key.end.max(value.end));
            }
        }
    }
}

/// Kubernetes tells none of these from a field that is left out.
fn is_blank(node: Node) -> bool {
    node.is_empty() && node.text().is_empty()
}

/// Each with its offset, and whether any did not parse.
fn documents(text: &[u8]) -> (Vec<(usize, Document)>, bool) {
    let (mut all, mut is_broken) = (Vec::new(), false);
    for (offset, parsed) in yaml::parse_all(text) {
        is_broken |= parsed.as_ref().map_or(true, |it| it.ignored_from().is_some());
        all.extend(parsed.ok().filter(|it| it.root().is_set()).map(|it| (offset, it)));
    }
    all.retain(|(_, document)| document.ignored_from().is_none());
    (all, is_broken)
}

#[test]
fn only_other_data_is_a_change() {
    let changed = |old: &str, new: &'static str| {
        let changes = Changes::between(old.as_bytes(), new.as_bytes());
        (changes.added.into_iter().map(|range| &new[range]).collect::<Vec<_>>(), changes.has_losses)
    };
    assert_eq!(changed("a: x\nb:\nc: [1]", "a: 'x'\nb: ''\nc:\n- 1"), (vec![], false));
    assert_eq!(changed("a: 1\nb: {c: 2}", "a: '1'\nb: {d: 2}"), (vec!["a: '1'", "d"], true));
    assert_eq!(changed("a: b: c", "a:\n  b: c"), (vec![], false));
}
