//! Cuts a file's output into documents as Helm does: by text, without knowing YAML.

use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem::Finder;
use yaml::{Document, Node};

use super::HelmVersion;

static MARKER: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new(b"\n---"));

pub const HOOKS: &[&str] = &[
    "pre-install",
    "post-install",
    "pre-delete",
    "post-delete",
    "pre-upgrade",
    "post-upgrade",
    "pre-rollback",
    "post-rollback",
    "test",
    "test-success",
];

/// The range without its leading white space, in Unicode's sense.
fn trim_start(text: &[u8], range: Range<usize>) -> Range<usize> {
    let mut start = range.end - text[range.clone()].trim_ascii_start().len();
    if text[start..range.end].first().is_some_and(|byte| !byte.is_ascii_graphic()) {
        let valid = text[start..range.end].utf8_chunks().next().map_or("", |chunk| chunk.valid());
        start += valid.len() - valid.trim_start().len();
    }
    start..range.end
}

/// The range without the white space around it.
pub fn trim(text: &[u8], range: Range<usize>) -> Range<usize> {
    let Range { start, end } = trim_start(text, range);
    let mut end = start + text[start..end].trim_ascii_end().len();
    if text[start..end].last().is_some_and(|byte| !byte.is_ascii_graphic()) {
        let last = text[start..end].utf8_chunks().last().filter(|chunk| chunk.invalid().is_empty());
        end -= last.map_or(0, |chunk| chunk.valid().len() - chunk.valid().trim_end().len());
    }
    start..end
}

/// Any line that starts with `---` cuts, and the white space around the cut is lost.
pub fn split(text: &[u8], helm: HelmVersion) -> impl Iterator<Item = Range<usize>> {
    let trimmed = if helm == HelmVersion::V3 { trim } else { trim_start };
    let Range { start, end } = trimmed(text, 0..text.len());
    let after_marker = move |at: usize| end - text[at + 3..end].trim_ascii_start().len();
    let mut next =
        Some(if text[start..end].starts_with(b"---") { after_marker(start) } else { start });
    let parts = std::iter::from_fn(move || {
        let start = next.take()?;
        let Some(length) = MARKER.find(&text[start..end]) else { return Some(start..end) };
        next = Some(after_marker(start + length + 1));
        Some(start..start + text[start..start + length].trim_ascii_end().len())
    });
    // Helm 4 drops a blank document, and Helm 3 only an empty one.
    let is_kept = move |part: &Range<usize>| {
        !part.is_empty() && (helm == HelmVersion::V3 || !trim_start(text, part.clone()).is_empty())
    };
    parts.filter(is_kept).map(move |part| trimmed(text, part))
}

/// Parses a document, and refuses what Helm cannot read a kind, a name and annotations from.
pub fn parse(text: &[u8]) -> Result<Document, yaml::Error> {
    let document = yaml::parse_first(text)?;
    check_head(document.root())?;
    Ok(document)
}

fn check_head(root: Node) -> Result<(), yaml::Error> {
    let (metadata, annotations) = (root.get("metadata"), root.at("metadata.annotations"));
    let not_a_map = [root, metadata, annotations]
        .into_iter()
        .find(|node| node.is_set() && !node.is_map())
        .map(|node| (node, "a map"));
    let mut strings = [root.get("apiVersion"), root.get("kind"), metadata.get("name")]
        .into_iter()
        .chain(annotations.entries().map(|(_, value)| value));
    let Some((node, wanted)) = not_a_map.or_else(|| {
        strings.find(|node| node.is_map() || node.is_list()).map(|node| (node, "a string"))
    }) else {
        return Ok(());
    };
    let subject = if node == root { "a document".to_owned() } else { format!("`{}`", node.path()) };
    Err(yaml::Error {
        message: format!("{subject} must be {wanted}"),
        offset: node.range().start,
        context: None,
    })
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Resource,
    Hook {
        is_test: bool,
    },
    /// It names a hook that Helm does not know, so Helm leaves it out.
    Dropped,
}

/// The items of a list in an annotation as Helm reads them, each with its place in the text.
pub fn words(text: &str) -> impl Iterator<Item = (String, Range<usize>)> {
    text.split(',').scan(0, |next, item| {
        let start = *next + item.len() - item.trim_start().len();
        *next += item.len() + 1;
        Some((item.trim().to_lowercase(), start..start + item.trim().len()))
    })
}

pub fn role(root: Node) -> Role {
    let annotation = root.get("metadata").get("annotations").get("helm.sh/hook");
    if annotation.is_absent() {
        return Role::Resource;
    }
    let events: Vec<String> = words(annotation.text()).map(|(event, _)| event).collect();
    if events.iter().all(|event| HOOKS.contains(&event.as_str())) {
        Role::Hook { is_test: events.iter().any(|event| event.starts_with("test")) }
    } else {
        Role::Dropped
    }
}
