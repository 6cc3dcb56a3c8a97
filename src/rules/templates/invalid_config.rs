//! A file in a ConfigMap or a Secret that is not what its ending says.

use kube::{Datum, Object};
use serde::de::IgnoredAny;
use source::line_around;

use crate::diagnostic::Severity;
use crate::rules::{Check, Context, Family, Mark, Rule};

pub static RULE: Rule = Rule {
    name: "invalid-config",
    family: Family::Templates,
    severity: Severity::Warning,
    summary: "A YAML, JSON, TOML or INI file in a ConfigMap or Secret does not parse",
    page: include_str!("../../../rules/invalid-config.md"),
    check: Check::Object(check),
};

/// What opens a part that another program fills in before the file is read.
const PLACEHOLDERS: [&str; 3] = ["{{", "{%", "<%"];

/// Why a text does not parse, and where.
struct Flaw {
    offset: usize,
    reason: String,
}

fn check<'a>(object: &Object<'a>, cx: &mut Context<'a>) {
    if !matches!(object.kind, "ConfigMap" | "Secret") || !object.is_built_in() {
        return;
    }
    for datum in object.data().filter(|datum| !datum.node.is_unknown()) {
        let (format, read): (_, fn(&str) -> Option<Flaw>) = match datum.key.rsplit_once('.') {
            Some((_, "yaml" | "yml")) => ("YAML", read_yaml),
            Some((_, "json")) => ("JSON", read_json),
            Some((_, "toml")) => ("TOML", read_toml),
            Some((_, "ini")) => ("INI", read_ini),
            _ => continue,
        };
        if let Some(text) = datum.text()
            && let Some(flaw) = read(&text)
            && !is_template(&text, flaw.offset)
        {
            report(object, datum, &text, format, flaw, cx);
        }
    }
}

/// Whether the flaw may be gone once the file is filled in, or its comments are stripped.
fn is_template(text: &str, offset: usize) -> bool {
    let line = &text[line_around(text.as_bytes(), offset)];
    let opens_comment =
        ["//", "/*"].iter().any(|it| text.get(offset..).is_some_and(|rest| rest.starts_with(it)));
    PLACEHOLDERS.iter().any(|opener| text.contains(opener))
        || line.contains(['$', '%', '@'])
        || opens_comment
}

fn read_yaml(text: &str) -> Option<Flaw> {
    let is_one_word = |document: &yaml::Document| document.root().as_str().is_some();
    yaml::parse_all(text.as_bytes()).find_map(|(start, parsed)| match parsed {
        Err(error) => Some(Flaw { offset: start + error.offset, reason: error.message }),
        Ok(document) if is_one_word(&document) => None,
        Ok(document) => {
            let twice = document.duplicates().next().map(|(_, kept)| Flaw {
                offset: start + kept.key().range().start,
                reason: format!("`{}` stands twice in one map", kept.name()),
            });
            let reason = "this line is indented less than the first".to_owned();
            twice.or(document.ignored_from().map(|offset| Flaw { offset: start + offset, reason }))
        }
    })
}

fn read_json(text: &str) -> Option<Flaw> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
    let error = values.find_map(Result::err)?;
    let lines = text.split_inclusive('\n').take(error.line().saturating_sub(1));
    let offset = lines.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
    let reason = error.to_string().split(" at line ").next().unwrap_or_default().to_owned();
    Some(Flaw { offset, reason })
}

fn read_toml(text: &str) -> Option<Flaw> {
    let error = text.parse::<toml::Table>().err()?;
    Some(Flaw { offset: error.span()?.start, reason: error.message().to_owned() })
}

/// INI has many dialects. In all of them, a section's header is closed and has its line to itself.
fn read_ini(text: &str) -> Option<Flaw> {
    let mut offset = 0;
    text.split_inclusive('\n').find_map(|line| {
        offset += line.len();
        let rest = line.strip_prefix('[')?.rsplit_once(']').map(|(_, rest)| rest.trim());
        let reason = match rest {
            None => "the section's name is not closed",
            Some(rest) if rest.contains('=') && !rest.starts_with([';', '#']) => {
                "a setting stands on the line of its section"
            }
            Some(_) => return None,
        };
        Some(Flaw { offset: offset - line.len(), reason: reason.to_owned() })
    })
}

fn report<'a>(
    object: &Object<'a>,
    datum: Datum<'a>,
    text: &str,
    format: &str,
    flaw: Flaw,
    cx: &mut Context<'a>,
) {
    let line = line_around(text.as_bytes(), flaw.offset.min(text.trim_end().len()));
    let start = line.end - text[line.clone()].trim_start().len();
    let mark = Mark {
        node: datum.node,
        part: Some(start..line.end).filter(|it| !datum.is_encoded && !it.is_empty()),
    };
    let sources = cx.sources(mark.clone());
    // A default of one line for a whole file says what the user is to put there.
    let is_placeholder =
        sources.default_value && !sources.literal && !text.trim_end().contains('\n');
    // One bare line in a Secret is the file's address in a vault, or the file encoded once more.
    let is_stand_in =
        object.kind == "Secret" && !text.contains(['{', '[', '"']) && !text.trim().contains('\n');
    if sources.uncertain || is_placeholder || is_stand_in {
        return;
    }
    // A parser's words may quote the text.
    let reason = if object.kind == "Secret" { String::new() } else { format!(": {}", flaw.reason) };
    let Datum { key, node, .. } = datum;
    let message =
        format!("`{key}` in {} `{}` is not valid {format}{reason}", object.kind, object.name);
    cx.report(&RULE, mark, message).label(node.key(), "the file starts here");
}
