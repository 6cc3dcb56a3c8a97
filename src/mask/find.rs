//! Finds the secrets in YAML.

use std::ops::Range;

use bstr::ByteSlice;
use kube::Object;
use yaml::{Document, Kind, Node};

use super::scan::{self, Word};
use crate::diagnostic::IGNORE_ANNOTATION;
use crate::knowledge::credential::{
    has_password_inside, is_public, may_hold_one, only_points_at_one, surely_holds_one,
};

/// kubectl keeps a copy of the whole object in it, the data of a Secret too.
const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// Text that is not to be shown.
#[derive(Clone)]
pub struct Secret {
    pub range: Range<usize>,
    pub text: String,
    /// False for a value that is a secret only if a template puts it into a Secret.
    pub is_certain: bool,
}

#[derive(Clone, Copy)]
pub enum Content<'k> {
    Manifests,
    /// With the key that they all stand under, if any.
    Values(&'k str),
    Template,
}

/// Sorted by their starts.
pub fn secrets(text: &[u8], content: Content) -> Vec<Secret> {
    let mut found = Vec::new();
    for range in yaml::split_documents(text) {
        let (first, text) = (found.len(), &text[range.clone()]);
        match content {
            Content::Template => in_template(text, &mut found),
            _ => match yaml::parse_first(text) {
                Ok(document) => in_document(&document, text, content, &mut found),
                Err(_) => in_broken(text, 0, &mut found),
            },
        }
        for secret in &mut found[first..] {
            secret.range = range.start + secret.range.start..range.start + secret.range.end;
        }
    }
    found.sort_by_key(|secret| secret.range.start);
    found
}

fn in_document(document: &Document, text: &[u8], content: Content, found: &mut Vec<Secret>) {
    let root = document.root();
    visit(root, matches!(content, Content::Values(key) if may_hold_one(key)), found);
    for (lost, kept) in document.duplicates() {
        let mut holders = std::iter::successors(Some(kept), |node| node.parent());
        visit(lost, holders.any(holds_secrets), found);
    }
    if let Some(start) = document.ignored_from() {
        in_broken(text, start, found);
    }
    if matches!(content, Content::Manifests) {
        let lost_kinds =
            document.duplicates().map(|(lost, _)| lost).filter(|it| it.name() == "kind");
        let has_lost_one = lost_kinds.into_iter().any(|kind| kind.text() == "Secret");
        for object in Object::all_in(root, "", "") {
            if has_lost_one || may_be_secret(object.kind) {
                let range = if object.node == root { 0..text.len() } else { object.node.range() };
                add_words(text, range, says_what_it_is, found);
            }
        }
    }
}

/// A slip in its `kind` does not make a Secret public.
pub fn may_be_secret(kind: &str) -> bool {
    let kind = kind.split(' ').next().unwrap_or_default();
    kind.is_empty() || strsim::osa_distance(&kind.to_lowercase(), "secret") <= 2
}

/// Broken YAML has no structure, so nothing says what in it is a secret.
fn in_broken(text: &[u8], start: usize, found: &mut Vec<Secret>) {
    let lower = text.to_ascii_lowercase();
    let may_be_secret = ["secret", "stringdata", "\ndata:"].iter().any(|it| lower.contains_str(it));
    add_words(
        text,
        start..text.len(),
        if may_be_secret { says_what_it_is } else { is_harmless },
        found,
    );
}

fn in_template(text: &[u8], found: &mut Vec<Secret>) {
    let is_secret = text.lines().any(|line| line.trim_ascii_end() == b"kind: Secret");
    let is_shown = |word: &Word| {
        let has_password = || has_password_inside(&word.unquoted());
        let is_credential = || may_hold_one(word.key) && !only_points_at_one(word.key);
        word.is_action()
            || if is_secret {
                says_what_it_is(word)
            } else {
                !(is_credential() || has_password()) || is_harmless(word)
            }
    };
    add_words(text, 0..text.len(), is_shown, found);
}

fn add_words(
    text: &[u8],
    range: Range<usize>,
    is_shown: impl Fn(&Word) -> bool,
    found: &mut Vec<Secret>,
) {
    let is_suppression =
        |word: &Word| word.text.contains_str(IGNORE_ANNOTATION) || word.key == IGNORE_ANNOTATION;
    let hidden =
        scan::words(text, range).into_iter().filter(|it| !is_shown(it) && !is_suppression(it));
    found.extend(hidden.map(|it| Secret {
        text: it.unquoted(),
        range: it.range,
        is_certain: true,
    }));
}

/// All else in a Secret may be its data, under a misspelt key or indented wrongly.
fn says_what_it_is(word: &Word) -> bool {
    match word.parent {
        "" | "items" => matches!(word.key, "apiVersion" | "kind" | "type" | "immutable"),
        "metadata" => matches!(word.key, "name" | "generateName" | "namespace"),
        "annotations" => word.key.starts_with("helm.sh/"),
        parent => parent == "labels",
    }
}

/// Whether a value may be shown wherever it stands.
pub fn is_harmless(word: &Word) -> bool {
    let text = word.unquoted();
    let is_small_number = text.len() <= 5 && text.bytes().all(|byte| byte.is_ascii_digit());
    let is_plain =
        is_public(word.key) || matches!(word.parent, "labels" | "matchLabels" | "selector");
    matches!(&*text, "true" | "false" | "null" | "~" | "")
        || (is_small_number && !may_hold_one(word.key))
        || (is_plain && !text.contains([' ', '=']) && !has_password_inside(&text))
}

/// Where a credential is given inside some text, as in `--password=x` or `TOKEN=x`.
pub fn assigned(text: &str) -> impl Iterator<Item = Range<usize>> {
    let is_of_name = |letter: char| letter.is_ascii_alphanumeric() || "_-.".contains(letter);
    text.match_indices('=').filter_map(move |(at, _)| {
        let name = &text[text[..at].trim_end_matches(is_of_name).len()..at];
        let rest = &text[at + 1..];
        let (start, length) = match rest.chars().next()? {
            quote @ ('"' | '\'') => (at + 2, rest[1..].find(quote)),
            _ => (at + 1, rest.find([' ', '\n', '"', '\''])),
        };
        let range = start..length.map_or(text.len(), |length| start + length);
        let is_literal = !range.is_empty() && !text[start..].starts_with(['$', '{', '/']);
        let is_switch = matches!(&text[range.clone()], "true" | "false");
        (is_literal && !is_switch && may_hold_one(name) && !only_points_at_one(name))
            .then_some(range)
    })
}

fn is_secret_data(node: Node) -> bool {
    matches!(node.name(), "data" | "stringData")
        && node.parent().is_some_and(|object| object.get("kind").text() == "Secret")
}

fn holds_secrets(node: Node) -> bool {
    // In an object, these keys lead to the name of a Secret.
    let is_reference =
        || (node.is_map() || node.is_list()) && node.document().root().get("apiVersion").is_set();
    match node.name() {
        "value" => node.parent().is_some_and(|entry| {
            let name = entry.get("name").text();
            may_hold_one(name) && !only_points_at_one(name)
        }),
        "stringData" | LAST_APPLIED => true,
        name => {
            is_secret_data(node)
                || (may_hold_one(name) && !only_points_at_one(name) && !is_reference())
        }
    }
}

fn visit(node: Node, is_inside: bool, found: &mut Vec<Secret>) {
    if node.is_empty() && node.text().is_empty() || node.as_bool().is_some() {
        return;
    }
    let is_pointer = only_points_at_one(node.name()) && !node.parent().is_some_and(is_secret_data);
    let is_certain = (is_inside && !is_pointer) || holds_secrets(node);
    match node.kind() {
        Kind::List | Kind::Map => {
            let mut follows_flag = false;
            for child in node.items().chain(node.entries().map(|(_, value)| value)) {
                let text = child.text();
                visit(
                    child,
                    is_certain || (follows_flag && !text.starts_with(['-', '$', '/'])),
                    found,
                );
                follows_flag = node.is_list()
                    && text.starts_with("--")
                    && !text.contains('=')
                    && surely_holds_one(text);
            }
        }
        _ if is_pointer => {}
        _ => {
            let is_certain = is_certain || has_password_inside(node.text());
            found.push(Secret { range: node.range(), text: node.text().to_owned(), is_certain });
            // An `env` as Docker writes it is refused, and so gets marked.
            let is_variable =
                node.parent().is_some_and(|list| list.is_list() && list.name() == "env");
            let variable =
                node.text().find('=').filter(|_| is_variable).map(|at| at + 1..node.text().len());
            found.extend(assigned(node.text()).chain(variable).map(|part| Secret {
                text: node.text()[part.clone()].to_owned(),
                range: node.range_of(part),
                is_certain: true,
            }));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn certain<'t>(text: &'t str, content: Content) -> Vec<&'t str> {
        let found = secrets(text.as_bytes(), content).into_iter().filter(|it| it.is_certain);
        let mut found: Vec<_> = found.map(|secret| &text[secret.range]).collect();
        found.dedup();
        found
    }

    #[test]
    fn values_are_known_by_their_keys() {
        let values = "auth: {password: a, existingSecret: b, user: c}\nsecrets:\n  db: [d]\n\
            env: [{name: API_TOKEN, value: e}, {name: MODE, value: f}]\nurl: pg://u:g@db/x\n\
            args: [--token=h, --token-file=i, --password, j, --port, k]";
        assert_eq!(
            certain(values, Content::Values("")),
            ["a", "d", "e", "pg://u:g@db/x", "h", "j"]
        );
    }

    #[test]
    fn all_data_of_a_secret_counts() {
        let text = "kind: A\ndata: {a: b}\n---\nkind: Secret\nmetadata: {name: g}\ndata: {name: c, d: e, d: f}";
        assert_eq!(certain(text, Content::Manifests), ["c", "e", "f"]);
    }

    #[test]
    fn broken_yaml_shows_only_what_is_harmless() {
        let text = "a: [\nport: 80\nc: d\ne: |\n  f\n- name: G\n  value: h";
        assert_eq!(certain(text, Content::Values("")), ["d", "f", "h"]);
    }
}
