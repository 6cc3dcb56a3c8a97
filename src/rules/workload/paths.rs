//! The absolute paths that a container names, in its arguments, variables and mounted files.

use std::ops::Range;

use kube::{Datum, Filesystem};
use yaml::Node;

use super::recent::Recent;
use super::steps::{arguments, is_script};
use crate::rules::Mark;

/// Larger files are data, such as dashboards, and not configuration.
const LONGEST_CONFIGURATION: usize = 64 * 1024;

#[derive(Clone, Copy, PartialEq)]
pub enum Place<'t> {
    Argument,
    Variable(&'t str),
    /// A script in `command` or `args`, or a mounted one.
    Script,
    /// Any other mounted file.
    Configuration,
}

pub struct NamedPath<'t, 'a> {
    pub path: &'t str,
    pub place: Place<'t>,
    /// The scalar that it is written in.
    pub node: Node<'a>,
    text: &'t str,
    start: usize,
    /// The argument before it.
    previous: &'t str,
}

impl<'t, 'a> NamedPath<'t, 'a> {
    pub fn mark(&self) -> Mark<'a> {
        let part = self.start..self.start + self.path.len();
        Mark { node: self.node, part: (self.node.text() == self.text).then_some(part) }
    }

    /// The text of its line that comes before it.
    fn lead(&self) -> &'t str {
        self.text[..self.start].rsplit('\n').next().unwrap_or_default()
    }

    /// The flag, variable or key that it is the value of.
    pub fn setting(&self) -> &'t str {
        let lead = self.lead().trim_end_matches([' ', '\t', '=', ':', '"', '\'']);
        match self.place {
            Place::Variable(name) if lead.is_empty() => name,
            Place::Argument if lead.is_empty() => self.previous,
            _ => lead.rsplit([' ', '\t', '"', '\'', ',', '{', '&', '?']).next().unwrap_or_default(),
        }
    }

    pub fn is_in_comment(&self) -> bool {
        let lead = self.lead().trim_start();
        ["#", ";", "//", "%", "<!--", "*"].iter().any(|opener| lead.starts_with(opener))
            || lead.contains(" # ")
    }
}

/// The ranges of the whole absolute paths in a text. One with a wildcard or a variable is none.
fn find_paths(text: &str) -> impl Iterator<Item = Range<usize>> {
    let is_in_path = |byte: &&u8| byte.is_ascii_alphanumeric() || b"/._-+@".contains(byte);
    let bytes = text.as_bytes();
    let mut at = 0;
    std::iter::from_fn(move || {
        loop {
            let slash = at + memchr::memchr(b'/', &bytes[at..])?;
            at = slash + bytes[slash..].iter().take_while(is_in_path).count();
            let start = match text[..slash].ends_with("file:") && text[slash..].starts_with("///") {
                true => slash + 2,
                false => slash,
            };
            let begins = slash == 0 || b" \t\n=\"':,([<>@".contains(&bytes[slash - 1]);
            let ends = bytes.get(at).is_none_or(|next| b" \t\r\n\"',;:)]}<>&|`\\".contains(next));
            let is_tag = text[..slash].ends_with('<') && text[at..].starts_with('>');
            if begins
                && ends
                && !is_tag
                && !text[start..].starts_with("//")
                && bytes[at - 1] != b'/'
            {
                return Some(start..at);
            }
        }
    })
}

pub fn for_each<'a>(files: Filesystem<'_, 'a>, mut visit: impl FnMut(&NamedPath<'_, 'a>)) {
    thread_local!(static FOUND: Recent<Range<usize>> = Recent::default());
    let environment = files.release.environment(files.pod, &files.container);
    let mut scan = |text: &str, node, place: Place<'_>, previous: &str| {
        for range in FOUND.with(|found| found.recall(text, (), || find_paths(text).collect())) {
            let start = range.start;
            visit(&NamedPath { path: &text[range], place, node, text, start, previous });
        }
    };
    for variable in &environment.variables {
        scan(&variable.value, variable.written(), Place::Variable(&variable.name), "");
    }
    let mut previous = "";
    for node in arguments(&files.container) {
        let is_code = previous.starts_with('-')
            && !previous.starts_with("--")
            && previous.contains('c')
            && node.text().contains(' ');
        match is_code || node.text().contains('\n') {
            true => scan(node.text(), node, Place::Script, ""),
            false => scan(&environment.expand(node.text()), node, Place::Argument, previous),
        }
        previous = node.text();
    }
    let is_worth_reading = |datum: &Datum| {
        let is_key = [".crt", ".key", ".pem"].iter().any(|ending| datum.key.ends_with(ending));
        !is_key && datum.node.text().len() <= LONGEST_CONFIGURATION
    };
    for (_, file) in files.files() {
        let Some(datum) = file.datum.filter(is_worth_reading) else { continue };
        let place = if is_script(&datum) { Place::Script } else { Place::Configuration };
        // The paths in a template for other pods are theirs.
        if let Some(text) = datum.text().filter(|text| !text.contains("mountPath")) {
            scan(&text, datum.node, place, "");
        }
    }
}

#[test]
fn only_whole_absolute_paths_are_found() {
    let text = "--a=/b/c.d '/e' https://f/g h/i /j/$K /l/*.m file:///n /o/ ${P}/q <r></r>";
    assert!(find_paths(text).map(|range| &text[range]).eq(["/b/c.d", "/e", "/n"]));
}
