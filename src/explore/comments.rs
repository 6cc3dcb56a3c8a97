//! The examples in the comments of values.yaml.

use memchr::memmem;
use serde_json::Value as Json;
use source::line_around;
use value::{Cause, Setting};
use yaml::Node;

/// How many lines of comments around a key are read.
const MAX_COMMENT_LINES: usize = 80;
const MAX_EXAMPLE_LINES: usize = 30;

/// A comment's text at its own column, with its `#` marks as spaces.
fn uncomment(line: &str) -> Option<String> {
    Some(" ".repeat(indent(line) + 1) + comment(line)?)
}

fn comment(line: &str) -> Option<&str> {
    Some(line.trim_start().strip_prefix('#')?.trim_start_matches('#'))
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

/// The YAML that `lines` start with, up to the first line that does not belong to it.
fn leading_yaml(lines: &[String]) -> Option<Json> {
    let first = lines.first()?;
    let belongs = |line: &&String| !line.trim().is_empty() && indent(line) >= indent(first);
    let lines: Vec<&str> =
        lines.iter().take_while(belongs).take(MAX_EXAMPLE_LINES).map(String::as_str).collect();
    (1..=lines.len())
        .rev()
        .find_map(|count| yaml::parse_first(lines[..count].join("\n").as_bytes()).ok())
        .map(|document| document.root().to_json())
}

/// The example in the comments around a key, or inside the map that lacks it.
pub fn commented(setting: &Setting, name: &str, top: Option<Node>) -> Option<Json> {
    let is_written = setting.written.is_some();
    let holder = match &setting.parent?.0.cause {
        Cause::Setting(parent) if !is_written => parent,
        _ => setting,
    };
    // `.Values` itself is merged from many files, and so is written in none.
    let node = if holder.parent.is_none() { top? } else { holder.written?.1? };
    // Helm drops a key that is written with no value, but its comments stand where it does.
    let own = Some(node.get(name)).filter(|own| !is_written && !own.is_absent());
    let (node, is_written) = own.map_or((node, is_written), |own| (own, true));
    let text = node.document().source();
    let line = line_around(text.as_bytes(), node.key().range().start);
    let after = text[line.end..].lines().skip(1);
    let starts_example =
        |line: &str| line.trim_start().strip_prefix(name).is_some_and(|rest| rest.starts_with(':'));
    let below: Vec<String> = if is_written {
        after.map_while(uncomment).take(MAX_COMMENT_LINES).collect()
    } else if memmem::find(text.as_bytes(), name.as_bytes()).is_none() {
        // For a key at the top, all lines of the file would be read in vain.
        return None;
    } else {
        let is_inside = |next: &&str| {
            node.key() == node
                || next.trim().is_empty()
                || next.trim_start().starts_with('#')
                || indent(next) > indent(&text[line.clone()])
        };
        let inside = after.take_while(is_inside);
        let example = inside.skip_while(|next| !comment(next).is_some_and(starts_example));
        example.take(MAX_EXAMPLE_LINES).map(|next| uncomment(next).unwrap_or_default()).collect()
    };
    let mut above: Vec<String> = text[..line.start]
        .lines()
        .rev()
        .map_while(uncomment)
        .take(if is_written { MAX_COMMENT_LINES } else { 0 })
        .collect();
    above.reverse();
    let named = |lines: &[String]| {
        let start = lines.iter().position(|line| starts_example(line))?;
        leading_yaml(&lines[start..])?.get(name).cloned()
    };
    // Right under `key: []`, items need no heading. Under `key: {}` they must be indented, or be the next key.
    let is_item = |first: &String| {
        first.trim_start().starts_with("- ") || indent(first) > indent(&text[line.clone()]) + 2
    };
    let has_items = is_written && below.first().is_some_and(is_item);
    let bare = || has_items.then(|| leading_yaml(&below))?.filter(|json| !json.is_string());
    named(&above).or_else(|| named(&below)).or_else(bare)
}
