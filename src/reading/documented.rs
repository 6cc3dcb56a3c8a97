//! The optional keys that a chart tells of without giving them a default.

use helm::Chart;
use memchr::memmem::Finder;
use serde_json::Value as Json;
use yaml::Node;

use super::keys::{KeyId, Keys};

/// Bounds the way through a schema that refers to itself.
const MAX_SCHEMA_PARTS: usize = 50_000;
const MAX_SCHEMA_DEPTH: usize = 16;

pub(super) fn mark<'a>(keys: &mut Keys<'a>, scope: KeyId, chart: &'a Chart) {
    let text = |bytes| std::str::from_utf8(bytes).unwrap_or_default();
    if let Some(values) = &chart.values {
        in_comments(keys, scope, text(&values.file.bytes));
    }
    if let Some(schema) = chart.schema.as_ref().and_then(|schema| schema.json().ok()) {
        SchemaWalk { keys, root: schema, parts: 0 }.visit(scope, schema, 0);
    }
    for (_, readme) in chart.files.iter().filter(|(name, _)| name.eq_ignore_ascii_case("README.md"))
    {
        in_readme(keys, scope, text(&readme.bytes));
    }
}

/// In `--set` flags, and in the first column of tables.
fn in_readme<'a>(keys: &mut Keys<'a>, scope: KeyId, text: &'a str) {
    let (mut rows, set) = (text.lines().peekable(), Finder::new("--set"));
    while let Some(row) = rows.next() {
        let flags = set.find(row.as_bytes()).map(|_| row.split("--set").skip(1));
        for flag in flags.into_iter().flatten() {
            let assignment = flag.split_once(' ').and_then(|(_, it)| it.split_once('='));
            let path = assignment.map_or("", |(path, _)| path.trim_start_matches(['"', '\'']));
            mark_path(keys, scope, path);
        }
        let row = row.trim_ascii_start().trim_start_matches('|');
        if let Some(bar) = memchr::memchr(b'|', row.as_bytes())
            && !rows.peek().is_some_and(|next| ends_table_head(next))
        {
            let cell = row[..bar].trim_ascii_start().trim_start_matches(['`', '*', '[']);
            let end = memchr::memchr3(b' ', b'`', b'(', cell.as_bytes()).unwrap_or(cell.len());
            mark_path(keys, scope, cell[..end].trim_end_matches('*'));
        }
    }
}

fn ends_table_head(row: &str) -> bool {
    row.bytes().all(|byte| matches!(byte, b'|' | b'-' | b':' | b' ')) && row.contains("--")
}

fn is_name(name: &str) -> bool {
    name.bytes().any(|byte| byte.is_ascii_alphanumeric())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-./".contains(&byte))
}

fn mark_child<'a>(keys: &mut Keys<'a>, parent: KeyId, name: Option<&'a str>) -> KeyId {
    let key = match name {
        Some(name) => keys.child(parent, name),
        None => keys.any_child(parent),
    };
    keys[key].is_documented = true;
    key
}

/// As in `ingress.hosts[0].name`.
fn mark_path<'a>(keys: &mut Keys<'a>, mut key: KeyId, path: &'a str) {
    for step in path.split('.') {
        if let Some(known) = keys.find(key, step) {
            (key, keys[known].is_documented) = (known, true);
            continue;
        }
        let (name, index) = step.split_once('[').unwrap_or((step.trim_end_matches(']'), ""));
        if !is_name(name) {
            return;
        }
        key = mark_child(keys, key, Some(name));
        if !index.is_empty() {
            key = mark_child(keys, key, None);
        }
    }
}

/// Marks the keys that a sentence names in full, as in "set `service.nodePort` to pin it".
fn mark_mentioned(keys: &mut Keys, scope: KeyId, sentence: &str) {
    let is_in_path =
        |byte: &&u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.');
    let (bytes, mut end) = (sentence.as_bytes(), 0);
    while let Some(dot) = memchr::memchr(b'.', &bytes[end..]).map(|at| end + at) {
        let start = dot - bytes[..dot].iter().rev().take_while(is_in_path).count();
        end = dot + bytes[dot..].iter().take_while(is_in_path).count();
        let word = sentence[start..end].trim_matches('.');
        if word.contains('.') {
            let mut path = word.strip_prefix("Values.").unwrap_or(word).split('.');
            let found = path.try_fold(scope, |key, name| keys.find(key, name));
            for key in found.iter().flat_map(|&key| keys.ancestry(key)).collect::<Vec<_>>() {
                keys[key].is_documented = true;
            }
        }
    }
}

/// A line of YAML that starts an entry.
struct Entry<'a> {
    column: usize,
    /// The column of the dash before it.
    dash: Option<usize>,
    name: &'a str,
}

impl<'a> Entry<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let text = line.trim_ascii_start();
        let (dash, text) = match text.strip_prefix("- ") {
            Some(item) => (Some(line.len() - text.len()), item.trim_ascii_start()),
            None => (None, text),
        };
        let (name, rest) = text.split_at(memchr::memchr2(b':', b' ', text.as_bytes())?);
        let rest = rest.strip_prefix(':')?;
        let name = name.trim_matches(['"', '\'']);
        (is_name(name) && rest.chars().next().is_none_or(char::is_whitespace)).then_some(Self {
            column: line.len() - text.len(),
            dash,
            name,
        })
    }
}

fn is_scalar(node: Node) -> bool {
    node.is_set() && !node.is_map() && !node.is_list()
}

/// The keys that are open at a line, each with its column.
#[derive(Clone)]
struct Outline(Vec<(usize, KeyId)>);

impl Outline {
    /// Takes in an entry that is written `shift` columns too far right.
    fn add<'a>(
        &mut self,
        keys: &mut Keys<'a>,
        scope: KeyId,
        entry: &Entry<'a>,
        shift: usize,
    ) -> KeyId {
        let column = entry.column.saturating_sub(shift);
        self.0.truncate(self.0.partition_point(|&(start, _)| start < column));
        // An example in a comment may be indented below a key that cannot hold it.
        self.0.pop_if(|(_, key)| keys[*key].default_value().is_some_and(is_scalar));
        let mut parent = self.0.last().map_or(scope, |&(_, key)| key);
        if let Some(dash) = entry.dash.filter(|_| !keys[parent].is_any()) {
            parent = mark_child(keys, parent, None);
            self.0.push(((dash + 1).saturating_sub(shift), parent));
        }
        let key = mark_child(keys, parent, Some(entry.name));
        self.0.push((column, key));
        key
    }
}

fn in_comments<'a>(keys: &mut Keys<'a>, scope: KeyId, text: &'a str) {
    let mut outline = Outline(Vec::new());
    // `# key:` may stand where its `#` is, or where its name is, so both are followed.
    let mut readings: Vec<(Outline, usize)> = Vec::new();
    for line in text.lines() {
        let Some(comment) = line.trim_ascii_start().strip_prefix('#') else {
            if let Some(entry) = Entry::parse(line) {
                let key = outline.add(keys, scope, &entry, 0);
                // As in `image: {} # tag: latest`.
                let map = line.find('{').and_then(|at| line[at..].split_once("{}"));
                let example = map.and_then(|(_, rest)| rest.split_once('#'));
                if let Some(inner) = example.and_then(|(_, comment)| Entry::parse(comment)) {
                    mark_child(keys, key, Some(inner.name));
                }
                readings.clear();
            }
            continue;
        };
        let comment = comment.trim_start_matches('#');
        let mut words = comment.split_ascii_whitespace();
        match (words.next(), words.next()) {
            (Some("@param" | "@extra" | "@skip"), Some(path)) | (Some(path), Some("--")) => {
                mark_path(keys, scope, path);
            }
            _ => mark_mentioned(keys, scope, comment),
        }
        let Some(entry) = Entry::parse(comment) else { continue };
        let (indent, before) =
            (line.len() - line.trim_ascii_start().len(), line.len() - comment.len());
        let entry = Entry {
            column: entry.column + before,
            dash: entry.dash.map(|dash| dash + before),
            ..entry
        };
        let marks = before - indent + usize::from(comment.starts_with(' '));
        if readings.is_empty() {
            readings = vec![(outline.clone(), 0), (outline.clone(), 0)];
        }
        (readings[0].1, readings[1].1) = (marks, 0);
        for (outline, shift) in &mut readings {
            outline.add(keys, scope, &entry, *shift);
        }
    }
}

struct SchemaWalk<'k, 'a> {
    keys: &'k mut Keys<'a>,
    root: &'a Json,
    parts: usize,
}

impl<'a> SchemaWalk<'_, 'a> {
    fn visit(&mut self, key: KeyId, schema: &'a Json, depth: usize) {
        self.parts += 1;
        // Below a key that nothing reads in parts, no name is asked for.
        if depth > MAX_SCHEMA_DEPTH || self.parts > MAX_SCHEMA_PARTS || !self.keys[key].is_read {
            return;
        }
        for (name, part) in schema["properties"].as_object().into_iter().flatten() {
            let child = mark_child(self.keys, key, Some(name));
            self.visit(child, part, depth + 1);
        }
        for part in [&schema["items"], &schema["additionalProperties"]]
            .into_iter()
            .filter(|part| part.is_object())
        {
            let child = mark_child(self.keys, key, None);
            self.visit(child, part, depth + 1);
        }
        let target =
            schema["$ref"].as_str().and_then(|to| self.root.pointer(to.strip_prefix('#')?));
        let choices =
            ["allOf", "anyOf", "oneOf"].into_iter().filter_map(|name| schema[name].as_array());
        let conditional =
            [&schema["then"], &schema["else"]].into_iter().filter(|part| part.is_object());
        for part in choices.flatten().chain(conditional).chain(target) {
            self.visit(key, part, depth + 1);
        }
    }
}
