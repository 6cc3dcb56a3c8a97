//! Completion inside an action: values, helpers, variables and functions.

use std::collections::BTreeSet;

use bstr::ByteSlice;
use helm::HelmVersion;
use lsp_types::{CompletionItem, CompletionItemKind as Kind};
use template::Callee;
use template::function::Param;

use super::action::Action;
use super::{PROBE, described, holders_of_probe, item, keys_under, probed};
use crate::lsp::charts::ChartUse;
use crate::lsp::documents::Cursor;
use crate::lsp::index::{Index, Role, Symbol};
use crate::lsp::requests::Context;

const KEYWORDS: [&str; 10] =
    ["block", "break", "continue", "define", "else", "end", "if", "range", "template", "with"];

/// The reading of templates does not look into these, as they hold no values.
const CAPABILITIES: [(&str, &[&str]); 4] = [
    (".Capabilities.", &["APIVersions", "HelmVersion", "KubeVersion"]),
    (".Capabilities.APIVersions.", &["Has"]),
    (".Capabilities.HelmVersion.", &["GitCommit", "GitTreeState", "GoVersion", "Version"]),
    (".Capabilities.KubeVersion.", &["GitVersion", "Major", "Minor", "Version"]),
];

pub fn complete(cx: &Context, cursor: &Cursor, action: &Action) -> Vec<CompletionItem> {
    let text = &cursor.file.bytes;
    let before = &text[action.before.clone()];
    let (range, whole) = action.with_probe();
    let files = probed(cx, cursor, range, &whole);
    let chart = || ChartUse::near(&cursor.path, &files, cx.arguments).into_iter().next();
    let index = || Index::of(&chart()?);
    let caller = before
        .trim_end_with(|it| "\"` \t".contains(it))
        .rsplit(|byte| !byte.is_ascii_alphanumeric())
        .next();
    let items = if action.is_comment(text) {
        None
    } else if action.quote.is_some() && matches!(caller, Some(b"include" | b"template")) {
        index().map(|index| helpers(&index))
    } else if let Some((_, names)) = CAPABILITIES.iter().find(|(way, _)| before.ends_with_str(way))
    {
        Some(names.iter().map(|name| item(name, Kind::FIELD)).collect())
    } else if action.quote.is_some() || before.ends_with(b".") {
        index().map(|index| fields(&index, action.quote.is_some()))
    } else if before.ends_with(b"$") {
        Some(variables(&text[..action.before.end - 1]))
    } else {
        let starts_action = before.trim_with(|it| it == '-' || it.is_whitespace()).is_empty()
            || caller == Some(b"else");
        Some(functions(
            chart().map(|it| it.options.install.helm).unwrap_or_default(),
            starts_action,
        ))
    };
    items.unwrap_or_default()
}

fn helpers(index: &Index) -> Vec<CompletionItem> {
    let defined = index.occurrences.iter().filter(|it| it.role == Role::Definition);
    let items = defined.filter_map(|it| match &it.symbol {
        Symbol::Helper(name) => Some(described(index, name, Kind::FUNCTION, it)),
        Symbol::Value(_) => None,
    });
    items.collect()
}

fn fields(index: &Index, is_in_string: bool) -> Vec<CompletionItem> {
    let mut items = keys_under(index, &holders_of_probe(index));
    // Only `index` can read a key such as `my-key`.
    items.retain(|it| is_in_string || it.label.chars().all(|it| it.is_alphanumeric() || it == '_'));
    let others = index.other_fields.iter().filter(|(span, _)| span.text() == PROBE.as_bytes());
    let others: BTreeSet<&str> = others
        .map(|(_, name)| name.as_str())
        .filter(|name| items.iter().all(|it| it.label != *name))
        .collect();
    items.extend(others.into_iter().map(|name| item(name, Kind::PROPERTY)));
    items
}

/// Those that the file, or the `define` that it ends in, has named so far.
fn variables(text: &[u8]) -> Vec<CompletionItem> {
    let body = &text[text.rfind("define \"").unwrap_or(0)..];
    let in_actions = body.find_iter("$").filter(|&at| super::open_action(body, at).is_some());
    let names = in_actions.filter_map(|at| {
        body[at + 1..].split(|it| !it.is_ascii_alphanumeric() && *it != b'_').next()
    });
    let names: BTreeSet<_> = names.filter(|name| !name.is_empty() && *name != b"_").collect();
    names.into_iter().map(|name| item(&name.to_str_lossy(), Kind::VARIABLE)).collect()
}

fn functions(helm: HelmVersion, with_keywords: bool) -> Vec<CompletionItem> {
    let library = helm::library(helm);
    let names: BTreeSet<&str> = library.names().collect();
    let functions = names.into_iter().map(|name| CompletionItem {
        detail: library.get(name.as_bytes()).map(signature),
        ..item(name, Kind::FUNCTION)
    });
    functions
        .chain(KEYWORDS.iter().filter(|_| with_keywords).map(|word| item(word, Kind::KEYWORD)))
        .collect()
}

/// Such as `nindent INT STRING`.
fn signature(callee: Callee) -> String {
    let word = |param: &Param| match param {
        Param::Any => "VALUE",
        Param::Str => "STRING",
        Param::Bool => "BOOL",
        Param::Int | Param::Uint32 => "INT",
        Param::Float => "FLOAT",
        Param::Map => "MAP",
        Param::List => "LIST",
        Param::Struct(name) => name,
    };
    let params = match callee {
        Callee::And | Callee::Or => " VALUE...".to_owned(),
        Callee::Include => " NAME DOT".to_owned(),
        Callee::Expand => " STRING DOT".to_owned(),
        Callee::Plain(function, _) => {
            let rest = function.rest.iter().map(|it| format!(" {}...", word(it)));
            function.params.iter().map(|it| format!(" {}", word(it))).chain(rest).collect()
        }
    };
    format!("{}{params}", callee.name())
}
