//! What a value's default is, what a helper does, and what an action renders.

use bstr::ByteSlice;
use helm::TemplateFile;
use lsp_types::{Hover, HoverContents, MarkupContent, MarkupKind};
use source::{SourceFile, Span, UNKNOWN};
use template::ast::{self, Node};

use super::charts::ChartUse;
use super::documents::Cursor;
use super::index::{Index, Occurrence, Role, Symbol, is_same_file};
use super::navigate::{definitions, symbols};
use super::rendering::{self, Results};
use super::requests::Context;

const MOST_LINES: usize = 25;
const MOST_COLUMNS: usize = 200;
const MOST_DEFINITIONS: usize = 3;

pub fn at(cx: &Context, cursor: &Cursor) -> Option<Hover> {
    let (chart, index) = Index::around(cx, cursor)?;
    let here = index.at(&cursor.span());
    let defined = definitions(&index, &symbols(&here));
    let mut parts: Vec<String> =
        defined.iter().take(MOST_DEFINITIONS).map(|it| describe(&index, it)).collect();
    if let Some(Occurrence { symbol: symbol @ Symbol::Value(_), .. }) =
        here.first().filter(|_| defined.is_empty())
    {
        parts.push(format!("{} has no default.", code(&symbol.to_string())));
    }
    let action = action_at(&index, cursor);
    parts.extend(action.iter().map(|action| rendered(&chart, action)));
    let span = here.first().map(|it| &it.span).or(action.as_ref())?;
    let contents = HoverContents::Markup(markdown(parts.join("\n\n---\n\n")));
    (!parts.is_empty()).then(|| Hover { contents, range: Some(cx.documents.range(span)) })
}

pub fn markdown(value: String) -> MarkupContent {
    MarkupContent { kind: MarkupKind::Markdown, value }
}

/// A definition as it is written, with its comment.
pub fn describe(index: &Index, Occurrence { symbol, span, role }: &Occurrence) -> String {
    let folder =
        index.renderer.chart.metadata.span.file.path.strip_suffix("Chart.yaml").unwrap_or_default();
    let file = span.file.path.strip_prefix(folder).unwrap_or(&span.file.path);
    let title = format!("{} in {}", code(&symbol.to_string()), code(file));
    match symbol {
        _ if *role == Role::Subchart => {
            format!("The values of the subchart {}", code(&symbol.to_string()))
        }
        Symbol::Value(path) => {
            let own_path = path.strip_prefix(&index.scope_of(&span.file)[..]).unwrap_or(path);
            format!("{title}\n\n{}", block("yaml", &entry(span, &own_path.join("."))))
        }
        Symbol::Helper(_) => format!("{title}\n\n{}", block("helm", &helper(index, span))),
    }
}

fn lines_before(file: &SourceFile, offset: usize) -> impl Iterator<Item = &[u8]> {
    file.bytes[..file.line_around(offset).start].lines().rev()
}

fn indentation(line: &[u8]) -> usize {
    line.len() - line.trim_ascii_start().len()
}

/// A key with all that is nested under it, and the comment above it.
fn entry(key: &Span, path: &str) -> String {
    let (file, line) = (&key.file, key.file.line_around(key.range.start));
    let depth = file.bytes[line.clone()].iter().take_while(|byte| b" -".contains(byte)).count();
    let is_comment = |line: &&[u8]| line.trim_ascii_start().starts_with(b"#");
    let above =
        lines_before(file, line.start).take_while(|it| is_comment(it) && indentation(it) <= depth);
    let mut lines: Vec<&[u8]> = above.take(MOST_LINES / 2).map(<[u8]>::trim_ascii).collect();
    lines.reverse();
    // The README generator's `@param` may stand above any of the maps that hold the key.
    let tagged = file.bytes.find(format!("# @param {path} "));
    if let Some(tagged) = tagged
        .map(|at| file.bytes[file.line_around(at)].trim_ascii())
        .filter(|it| !lines.contains(it))
    {
        lines = vec![tagged];
    }
    let mut own = file.bytes[line.start..].lines();
    lines.extend(own.next().map(|first| &first[depth..]));
    let is_nested = |it: &&[u8]| {
        indentation(it) > depth
            || it.trim_ascii().is_empty()
            || is_comment(it)
            || (indentation(it) == depth && it[depth..].starts_with(b"- "))
    };
    let nested =
        own.take_while(is_nested).filter(|it| !is_comment(it) && !it.trim_ascii().is_empty());
    lines.extend(nested.take(MOST_LINES).map(|it| &it[depth..]));
    bstr::join("\n", lines).to_str_lossy().into_owned()
}

fn templates(index: &Index) -> impl Iterator<Item = &TemplateFile> {
    index.renderer.chart.all().into_iter().flat_map(|chart| &chart.templates)
}

/// A `define` up to its `end`, and the comment before it.
fn helper(index: &Index, name: &Span) -> String {
    let text = &name.file.bytes;
    let template = templates(index).find(|it| is_same_file(&it.file, &name.file));
    let mut defines = template.into_iter().flat_map(|it| &it.parsed().defines);
    let Some(define) = defines.find(|it| it.extent.range().contains(&name.range.start)) else {
        return String::new();
    };
    let before = text[..define.extent.start as usize].trim_ascii_end();
    let has_comment = ["*/}}", "*/ -}}"].iter().any(|end| before.ends_with_str(end));
    let comment = ["{{/*", "{{- /*"]
        .iter()
        .filter_map(|start| before.rfind(start))
        .max()
        .filter(|_| has_comment);
    text[comment.unwrap_or(define.extent.start as usize)..define.end as usize]
        .to_str_lossy()
        .into_owned()
}

/// The action at the cursor, if it prints something or opens a branch.
fn action_at(index: &Index, cursor: &Cursor) -> Option<Span> {
    let template = templates(index).find(|it| is_same_file(&it.file, &cursor.file))?.parsed();
    let mut extents: Vec<_> = template.guards.iter().map(|guard| guard.extent).collect();
    for body in template.defines.iter().map(|define| &define.body).chain([&template.body]) {
        ast::walk(&body.nodes, &mut |node| match node {
            Node::Action(pipeline, extent) if pipeline.variables.is_empty() => {
                extents.push(*extent)
            }
            Node::Template { extent, .. } => extents.push(*extent),
            _ => {}
        });
    }
    let extent = extents.into_iter().find(|extent| extent.range().contains(&cursor.offset))?;
    Some(Span::new(&cursor.file, extent.range()))
}

fn rendered(chart: &ChartUse, action: &Span) -> String {
    let Results { texts, taken, fault } = rendering::of_action(chart, action);
    let times = taken.iter().filter(|&&is_taken| is_taken).count();
    let show = |text: &String| {
        block("yaml", text.replace(UNKNOWN, "<unknown>").trim_start_matches(['\r', '\n']))
    };
    match (fault, &texts[..]) {
        (Some(fault), _) => {
            format!("Under the given values it fails:\n\n{}", block("text", &fault))
        }
        (_, [only]) if only.trim().is_empty() => {
            "Under the given values it renders nothing.".into()
        }
        (_, [_, ..]) => {
            format!("Renders as:\n\n{}", texts.iter().map(show).collect::<Vec<_>>().join("\n\n"))
        }
        _ if taken.is_empty() => {
            "The given values do not lead to any output of this action.".into()
        }
        _ if times == 0 => "Under the given values this branch is not taken.".into(),
        _ if times == taken.len() => "Under the given values this branch is taken.".into(),
        _ => {
            format!("Under the given values this branch is taken {times} of {} times.", taken.len())
        }
    }
}

/// More backticks than any run of them in the text, so that it stays text.
fn fence(text: &str, least: usize) -> String {
    let longest = text.split(|it| it != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}

fn code(text: &str) -> String {
    let (fence, gap) = (fence(text, 1), if text.contains('`') { " " } else { "" });
    format!("{fence}{gap}{}{gap}{fence}", text.replace(['\r', '\n'], " "))
}

fn block(language: &str, text: &str) -> String {
    let cut = |line: &str| match line.char_indices().nth(MOST_COLUMNS) {
        Some((end, _)) => format!("{}...", &line[..end]),
        None => line.to_owned(),
    };
    let mut lines = text.lines();
    let mut shown: Vec<String> = lines.by_ref().take(MOST_LINES).map(cut).collect();
    shown.extend(lines.next().map(|_| "...".to_owned()));
    let fence = fence(text, 3);
    format!("{fence}{language}\n{}\n{fence}", shown.join("\n"))
}
