//! Pieces of messages.

use yaml::{Kind, Node};

/// Longer values are cut short, so that a message stays one line.
const LONGEST_QUOTE: usize = 80;

/// A value in backticks.
pub fn quoted(text: &str) -> String {
    if text.is_empty() {
        return "an empty string".to_owned();
    }
    let shown: String = text.chars().take(LONGEST_QUOTE).collect();
    let ellipsis = if shown.len() < text.len() { "…" } else { "" };
    format!("`{}{ellipsis}`", shown.replace('\n', "\\n").replace('\r', "\\r"))
}

/// Such as "`a`, `b` or `c`".
pub fn choices(words: &[&str]) -> String {
    let words: Vec<String> = words.iter().map(|word| quoted(word)).collect();
    match words.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} or {last}", rest.join(", ")),
        _ => words.concat(),
    }
}

/// A node by its key, which stays the same when the items around it move.
pub fn subject(node: Node) -> String {
    match node.parent() {
        Some(list) if list.is_list() && node.get("apiVersion").is_absent() => {
            format!("an item of {}", subject(list))
        }
        _ if !node.name().is_empty() => quoted(node.name()),
        _ => match node.get("kind").text() {
            "" => "the document".to_owned(),
            kind => format!("the {kind}"),
        },
    }
}

pub fn type_of(node: Node) -> &'static str {
    match node.kind() {
        Kind::Absent | Kind::Null => "null",
        Kind::Bool(_) => "a boolean",
        Kind::Float(_) if node.as_int().is_none() => "a fraction",
        Kind::Int(_) | Kind::Float(_) => "a number",
        Kind::String => "a string",
        Kind::List => "a list",
        Kind::Map => "a map",
    }
}

/// The way to a node, with `[]` for each index.
pub fn place(node: Node) -> String {
    match node.parent() {
        Some(list) if list.is_list() => format!("{}[]", place(list)),
        Some(map) => joined(&place(map), node.name()),
        None => String::new(),
    }
}

pub fn joined(path: &str, step: &str) -> String {
    let dot = if path.is_empty() || step.is_empty() { "" } else { "." };
    format!("{path}{dot}{step}")
}
