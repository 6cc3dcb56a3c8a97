//! Text that only gets its meaning on the way to the cluster: what SOPS encrypted, and `${VAR}`.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use bstr::ByteSlice;
use regex_lite::Regex;
use source::UNKNOWN;
use yaml::Node;

const ENCRYPTED: &str = "ENC[AES256_GCM,";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Variables {
    /// Some tool may yet substitute them.
    Open,
    /// What is left of them reaches the cluster as it stands.
    Settled,
}

pub fn is_opaque(text: &str) -> bool {
    text.contains(ENCRYPTED) || text.contains("${") || text.contains(UNKNOWN)
}

/// Marks such text as unknown. Every offset stays as it is.
pub fn conceal(text: &[u8], variables: Variables) -> Cow<'_, [u8]> {
    let is_open = variables == Variables::Open && text.contains_str("${");
    if !is_open && !text.contains_str(ENCRYPTED) {
        return text.into();
    }
    let mut hidden: Vec<_> = text.find_iter(ENCRYPTED).map(|at| at..at + UNKNOWN.len()).collect();
    let mut blanks = Vec::new();
    for whole in yaml::split_documents(text) {
        let mut ranges = Vec::new();
        match yaml::parse_first(&text[whole.clone()]) {
            Ok(document) => {
                let entry = sops_entry(&document);
                blanks.extend(entry.map(|it| whole.start + it.start..whole.start + it.end));
                if is_open {
                    add_variables(document.root(), &mut ranges);
                }
            }
            // Between braces, a variable is only YAML once it is substituted.
            Err(_) if is_open => {
                ranges.extend(text[whole.clone()].to_str().into_iter().flat_map(variables_in));
            }
            Err(_) => {}
        }
        hidden.extend(ranges.into_iter().map(|it| whole.start + it.start..whole.start + it.end));
    }
    let mut text = text.to_vec();
    for range in hidden.into_iter().filter(|range| range.len() >= UNKNOWN.len()) {
        let (mark, rest) = text[range].split_at_mut(UNKNOWN.len());
        mark.copy_from_slice(UNKNOWN.as_bytes());
        rest.fill(b'x');
    }
    for range in blanks {
        text[range].iter_mut().filter(|it| !b"\r\n".contains(it)).for_each(|it| *it = b' ');
    }
    text.into()
}

/// What SOPS adds as the last entry, and takes away when it decrypts.
fn sops_entry(document: &yaml::Document) -> Option<Range<usize>> {
    let sops = Some(document.root().get("sops")).filter(|it| it.get("mac").is_set())?;
    let (text, start) = (document.source(), sops.key().range().start);
    let is_json = text[document.root().range()].starts_with('{');
    let comma = text[..start].trim_end().strip_suffix(',').filter(|_| is_json);
    Some(comma.map_or(start, str::len)..sops.range().end)
}

fn variables_in(text: &str) -> impl Iterator<Item = Range<usize>> {
    static VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"\$\{[A-Za-z_][^}\n"'\\]*\}"#).expect("the pattern is valid")
    });
    VARIABLE.find_iter(text).map(|found| found.range())
}

/// In a command or a script, the same form is the shell's own.
fn add_variables(node: Node, ranges: &mut Vec<Range<usize>>) {
    if node.text().contains("${") && !node.text().trim_end().contains('\n') {
        let Range { start, end } = node.range();
        let found = variables_in(&node.document().source()[start..end]);
        ranges.extend(found.map(|it| start + it.start..start + it.end));
    }
    node.items().for_each(|item| add_variables(item, ranges));
    for (_, value) in node.entries().filter(|(key, _)| !matches!(*key, "command" | "args")) {
        add_variables(value.key(), ranges);
        add_variables(value, ranges);
    }
}
