//! Paths into an object, such as `spec.containers.[name=web].image`.

use super::Node;

/// Splits at each separator that no backslash stands before.
pub(crate) fn split(path: &str, separator: char) -> Vec<String> {
    let mut parts: Vec<String> = Vec::new();
    for part in path.strip_prefix(separator).unwrap_or(path).split(separator) {
        match parts.last_mut().filter(|last| last.ends_with('\\')) {
            Some(last) => {
                last.pop();
                last.push(separator);
                last.push_str(part);
            }
            None => parts.push(part.to_owned()),
        }
    }
    parts
}

#[derive(Debug, PartialEq)]
pub(crate) enum Part {
    Key(String),
    Index(usize),
    /// `*`
    Each,
    /// `[key=value]`, or `[=value]` in a list of scalars.
    Item {
        key: String,
        value: String,
    },
}

/// Reads a path with dots, in which brackets keep a key with dots whole.
pub(crate) fn parse(path: &str) -> Vec<Part> {
    let (mut pieces, mut parts) = (split(path, '.').into_iter(), Vec::new());
    while let Some(mut piece) = pieces.next() {
        while piece.starts_with('[')
            && !piece.ends_with(']')
            && let Some(next) = pieces.next()
        {
            piece.extend([".", &next]);
        }
        let inner = piece.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
        parts.push(match (inner.and_then(|inner| inner.split_once('=')), inner) {
            (Some((key, value)), _) => Part::Item { key: key.into(), value: value.into() },
            // Brackets around a key without a dot stay, so that it is not found.
            (None, Some(key)) if key.contains('.') => Part::Key(key.into()),
            _ if piece == "*" => Part::Each,
            _ => piece.parse().map_or(Part::Key(piece), Part::Index),
        });
    }
    parts
}

impl Node {
    /// The one node that a path leads to.
    pub(crate) fn follow(&self, path: &[Part]) -> Option<&Self> {
        path.iter().try_fold(self, |node, part| match part {
            Part::Key(key) if key.trim().is_empty() => Some(node),
            Part::Key(key) if key == "-" => node.items().last(),
            Part::Key(key) => node.get(key.trim()),
            Part::Index(index) => node.items().get(*index),
            Part::Each => None,
            Part::Item { key, value } => node
                .items()
                .iter()
                .find(|item| item.field_or_self(key).is_some_and(|field| field.text() == value)),
        })
    }

    /// What an item of a list is known by. A list of scalars has `""` for its key.
    pub(crate) fn field_or_self(&self, key: &str) -> Option<&Self> {
        if key.is_empty() { Some(self) } else { self.get(key) }
    }
}
