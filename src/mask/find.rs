//! Finds the secrets in YAML.

use std::ops::Range;

use yaml::{Kind, Node};

use crate::knowledge::credential::{has_password_inside, may_hold_one, only_points_at_one};

/// A scalar that is not to be shown.
#[derive(Clone)]
pub struct Secret {
    pub range: Range<usize>,
    pub text: String,
    /// False for a value that is a secret only if a template puts it into a Secret.
    pub is_certain: bool,
}

/// In the order of the text. `outer_key` is the key that the whole text stands under, if any.
pub fn secrets(text: &[u8], outer_key: &str) -> Vec<Secret> {
    let mut found = Vec::new();
    for range in yaml::split_documents(text) {
        let first = found.len();
        match yaml::parse_first(&text[range.clone()]) {
            Ok(document) => {
                visit(document.root(), may_hold_one(outer_key), &mut found);
                for (lost, kept) in document.duplicates() {
                    let mut holders = std::iter::successors(Some(kept), |node| node.parent());
                    visit(lost, holders.any(holds_secrets), &mut found);
                }
            }
            Err(_) => scan_lines(&text[range.clone()], &mut found),
        }
        for secret in &mut found[first..] {
            secret.range = range.start + secret.range.start..range.start + secret.range.end;
        }
    }
    found.sort_by_key(|secret| secret.range.start);
    found
}

fn is_secret_data(node: Node) -> bool {
    matches!(node.name(), "data" | "stringData")
        && node.parent().is_some_and(|object| object.get("kind").text() == "Secret")
}

fn holds_secrets(node: Node) -> bool {
    // In an object, these keys lead to the name of a Secret.
    let is_reference =
        node.document().root().get("apiVersion").is_set() && (node.is_map() || node.is_list());
    match node.name() {
        "value" => node.parent().is_some_and(|entry| {
            let name = entry.get("name").text();
            may_hold_one(name) && !only_points_at_one(name)
        }),
        "stringData" => true,
        name => {
            is_secret_data(node)
                || (!is_reference && may_hold_one(name) && !only_points_at_one(name))
        }
    }
}

fn visit(node: Node, is_inside: bool, found: &mut Vec<Secret>) {
    let is_public = only_points_at_one(node.name()) && !node.parent().is_some_and(is_secret_data);
    let is_certain = holds_secrets(node) || (is_inside && !is_public);
    match node.kind() {
        Kind::Absent | Kind::Null | Kind::Bool(_) => {}
        Kind::List | Kind::Map => {
            for child in node.items().chain(node.entries().map(|(_, value)| value)) {
                visit(child, is_certain, found);
            }
        }
        _ if is_public || node.text().is_empty() => {}
        _ => {
            let is_certain = is_certain || has_password_inside(node.text());
            found.push(Secret { range: node.range(), text: node.text().to_owned(), is_certain });
        }
    }
}

/// Broken YAML has no structure, so indentation and the look of a line must do.
fn scan_lines(text: &[u8], found: &mut Vec<Secret>) {
    let is_secret_object = memchr::memmem::find(text, b"Secret").is_some();
    let opens = |key: &str| {
        (may_hold_one(key) && !only_points_at_one(key))
            || (is_secret_object && matches!(key.trim_matches('"'), "data" | "stringData"))
    };
    let (mut start, mut block_indent, mut follows_secret_name) = (0, None, false);
    for bytes in text.split_inclusive(|&byte| byte == b'\n') {
        let line = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid()).trim_end();
        let indent = line.len() - line.trim_start().len();
        block_indent = block_indent.filter(|&opened| indent > opened || line.is_empty());
        let mut colons = line.match_indices(':').map(|(at, _)| at);
        let first_colon = colons.clone().next();
        let opening = colons.find(|&at| {
            let key = line[..at].rsplit([' ', '{', ',']).next().unwrap_or_default();
            opens(key) || (follows_secret_name && key.contains("value"))
        });
        let value_start = match block_indent {
            Some(_) => Some(first_colon.map_or(indent, |at| at + 1)),
            None if has_password_inside(line) => first_colon.map(|at| at + 1),
            None => opening.map(|at| at + 1),
        };
        let value = value_start.map_or("", |at| line[at..].trim_start());
        if !value.is_empty() {
            let range = start + line.len() - value.len()..start + line.len();
            found.push(Secret {
                range,
                text: value.trim_matches(['"', '\'']).to_owned(),
                is_certain: true,
            });
        }
        block_indent = block_indent.or(opening.map(|_| indent));
        follows_secret_name = line.split_once("name:").is_some_and(|(_, name)| opens(name));
        start += bytes.len();
    }
}

#[cfg(test)]
mod tests {
    fn certain(text: &str) -> Vec<&str> {
        let found = super::secrets(text.as_bytes(), "").into_iter();
        found.filter(|secret| secret.is_certain).map(|secret| &text[secret.range]).collect()
    }

    #[test]
    fn values_are_known_by_their_keys() {
        let values = "auth: {password: a, existingSecret: b, user: c}\nsecrets:\n  db: [d]\n\
            env: [{name: API_TOKEN, value: e}, {name: MODE, value: f}]\nurl: pg://u:g@db/x\n";
        assert_eq!(certain(values), ["a", "d", "e", "pg://u:g@db/x"]);
    }

    #[test]
    fn all_data_of_a_secret_counts() {
        assert_eq!(
            certain("kind: A\ndata: {a: b}\n---\nkind: Secret\ndata: {name: c, d: e, d: f}"),
            ["c", "e", "f"]
        );
    }

    #[test]
    fn broken_yaml_keeps_its_secrets() {
        assert_eq!(
            certain("a: [\npassword: b\nc: d\ntoken: |\n  e\n- name: PASSWORD\n  value: f"),
            ["b", "|", "e", "f"]
        );
    }
}
