//! Renames a value or a helper everywhere, or says why that would break the chart.

use std::collections::BTreeMap;
use std::path::PathBuf;

use lsp_types::{PrepareRenameResponse, WorkspaceEdit};
use rustc_hash::FxHashSet;
use source::{FileSystem, Span};

use super::charts::ChartUse;
use super::documents::{Cursor, identity};
use super::index::{ANY, Index, Occurrence, Role, Symbol, schema};
use super::navigate::{reach, symbols};
use super::rendering;
use super::requests::Context;
use crate::gitops::ChartSource;

#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("there is no value and no helper here")]
    Nothing,
    #[error(
        "a key that templates read as `.name` takes only letters, digits and `_`, and must be a string to YAML"
    )]
    BadKey,
    #[error("a helper's name must not be empty, or hold a quote, a backslash or a line break")]
    BadHelperName,
    #[error("Helm gives this key its name")]
    NamedByHelm,
    #[error("the name is taken, at {0}")]
    Taken(Span),
    #[error("it is also named at {0}, which is a third party's or in an archive")]
    NotOwn(Span),
    #[error("{0} reads `{1}` by the same name: rename it there to rename them all")]
    Shared(Span, String),
    #[error("a template computes names of helpers, and may compute this one")]
    Computed,
    #[error("`{0}` does not parse, so not all that it names is known")]
    Broken(String),
    #[error("the chart is too large for each use of it to be found")]
    TooLarge,
    #[error("that would change what `{0}` renders")]
    ChangesOutput(String),
}

pub fn prepare(cx: &Context, cursor: &Cursor) -> Option<PrepareRenameResponse> {
    let (_, index) = Index::around(cx, cursor)?;
    Some(PrepareRenameResponse::Range(cx.documents.range(&index.at(&cursor.span()).first()?.span)))
}

pub fn at(cx: &Context, cursor: &Cursor, name: &str) -> Result<WorkspaceEdit, Refusal> {
    let charts = reach(cx, cursor);
    // By file and offset.
    let mut places: BTreeMap<(PathBuf, usize), Span> = BTreeMap::new();
    for (chart, index, place) in &charts {
        for span in spans(index, place, name)? {
            let is_fetched = chart
                .release
                .as_ref()
                .is_some_and(|it| matches!(it.chart, ChartSource::Fetched(_)));
            if is_fetched
                || !index.renderer.chart.owns(&span)
                || cx.documents.location(&span).is_none()
            {
                return Err(Refusal::NotOwn(span));
            }
            places.insert((identity(&span.file), span.range.start), span);
        }
    }
    let renamed = with_edits(&cx.documents.files, &places, name);
    charts.iter().try_for_each(|(chart, ..)| prove(chart, &renamed))?;
    let edit = cx.documents.edit(places.values().map(|span| (span, name)));
    edit.filter(|_| !places.is_empty()).ok_or(Refusal::Nothing)
}

/// All that one chart has of the name at `place`.
fn spans(index: &Index, place: &Span, name: &str) -> Result<Vec<Span>, Refusal> {
    check_whole(index)?;
    let found = with_namesakes(index, index.at(place));
    let mut spans: Vec<Span> = found.iter().map(|it| it.span.clone()).collect();
    for symbol in symbols(&found).into_iter().collect::<FxHashSet<_>>() {
        let renamed = match symbol {
            Symbol::Helper(old) => renamed_helper(index, old, name)?,
            Symbol::Value(path) => {
                spans.extend(schema::mentions(index, path));
                renamed_value(path, name)?
            }
        };
        if let Some(other) = index
            .occurrences
            .iter()
            .find(|it| it.symbol == renamed && renamed != *symbol && it.role != Role::Read)
        {
            return Err(Refusal::Taken(other.span.clone()));
        }
    }
    if found.iter().any(|it| it.role == Role::Subchart) {
        return Err(Refusal::NamedByHelm);
    }
    check_unshared(index, &found)?;
    Ok(spans)
}

fn check_whole(index: &Index) -> Result<(), Refusal> {
    let templates = index
        .renderer
        .chart
        .own_templates()
        .filter(|it| it.parsed().error.is_some())
        .map(|it| &it.file);
    match templates.chain(index.values_files().filter(|it| it.is_broken).map(|it| &it.file)).next()
    {
        Some(file) => Err(Refusal::Broken(file.path.clone())),
        None if index.is_cut_short => Err(Refusal::TooLarge),
        None => Ok(()),
    }
}

/// One written key has several paths under aliases, anchors and imports, and they go together.
fn with_namesakes<'i>(index: &'i Index, here: Vec<&'i Occurrence>) -> Vec<&'i Occurrence> {
    let mut meant: FxHashSet<&Symbol> = symbols(&here).into_iter().collect();
    loop {
        let (count, found) = (meant.len(), index.of_any(&Vec::from_iter(meant.iter().copied())));
        let written: FxHashSet<&Span> =
            found.iter().filter(|it| it.role != Role::Read).map(|it| &it.span).collect();
        meant.extend(
            index.occurrences.iter().filter(|it| written.contains(&it.span)).map(|it| &it.symbol),
        );
        if meant.len() == count {
            return found;
        }
    }
}

/// A helper or a loop may read, by one `.name`, the keys of several maps.
fn check_unshared(index: &Index, found: &[&Occurrence]) -> Result<(), Refusal> {
    let renamed: FxHashSet<&Span> = found.iter().map(|it| &it.span).collect();
    let meant: FxHashSet<&Symbol> = symbols(found).into_iter().collect();
    for read in
        index.occurrences.iter().filter(|it| it.role == Role::Read && renamed.contains(&it.span))
    {
        let has_wildcard =
            matches!(&read.symbol, Symbol::Value(path) if path.iter().any(|key| key == ANY));
        let left = match has_wildcard {
            true => {
                index.of_any(&[&read.symbol]).into_iter().find(|it| !renamed.contains(&it.span))
            }
            false => Some(read).filter(|it| !meant.contains(&it.symbol)),
        };
        if let Some(left) = left {
            return Err(Refusal::Shared(read.span.clone(), left.symbol.to_string()));
        }
    }
    Ok(())
}

fn renamed_helper(index: &Index, old: &str, name: &str) -> Result<Symbol, Refusal> {
    let may_give = |(start, end): &(String, String)| {
        !(start.is_empty() && end.is_empty()) && old.starts_with(start) && old.ends_with(end)
    };
    if name.is_empty() || name.contains(|it: char| "\"`\\".contains(it) || it.is_control()) {
        Err(Refusal::BadHelperName)
    } else if index.computed_names.iter().any(may_give) {
        Err(Refusal::Computed)
    } else {
        Ok(Symbol::Helper(name.into()))
    }
}

fn renamed_value(path: &[String], name: &str) -> Result<Symbol, Refusal> {
    let is_word = name.chars().all(|it| it.is_alphanumeric() || it == '_')
        && !name.starts_with(char::is_numeric);
    if path == ["global"] {
        Err(Refusal::NamedByHelm)
    } else if !is_word || !matches!(yaml::resolve_plain(name), yaml::Plain::String) {
        Err(Refusal::BadKey)
    } else {
        Ok(Symbol::Value([&path[..path.len() - 1], &[name.into()]].concat().into()))
    }
}

fn with_edits(
    files: &FileSystem,
    places: &BTreeMap<(PathBuf, usize), Span>,
    name: &str,
) -> FileSystem {
    let mut texts: BTreeMap<&PathBuf, Vec<u8>> = BTreeMap::new();
    for ((path, _), span) in places.iter().rev() {
        texts
            .entry(path)
            .or_insert_with(|| span.file.bytes.clone())
            .splice(span.range.clone(), name.bytes());
    }
    texts.into_iter().fold(files.clone(), |files, (path, text)| files.with(path, text))
}

/// A key of a map that is printed whole is a part of the output.
fn prove(chart: &ChartUse, renamed: &FileSystem) -> Result<(), Refusal> {
    let [before, after] =
        [&chart.options.files, renamed].map(|files| rendering::outputs(chart, files));
    let changed =
        before.keys().chain(after.keys()).find(|path| before.get(*path) != after.get(*path));
    changed.map_or(Ok(()), |path| Err(Refusal::ChangesOutput(path.clone())))
}
