//! A values.yaml, or a file given with `-f`.

use std::sync::Arc;

use bstr::ByteSlice;
use source::Severity;
use source::{SourceFile, Span};
use value::{Arena, Giver, Importer, Map, MapType, Origin, Step, Written};
use yaml::Document;

use super::HelmVersion;
use crate::{Problem, ProblemKind};

#[derive(Clone)]
pub struct ValuesFile {
    pub file: Arc<SourceFile>,
    /// Each with its offset in the file.
    pub documents: Arc<[(usize, Document)]>,
    /// It did not parse, so any value may be in it.
    pub is_broken: bool,
}

/// A YAML error in a file that is not a template.
pub fn yaml_problem(file: &Arc<SourceFile>, offset: usize, error: &yaml::Error) -> Problem {
    let rest_of_line =
        |at: usize| Span::new(file, offset + at..file.line_around(offset + at).end).first_line();
    let mut problem = Problem::new(
        ProblemKind::Yaml,
        Severity::Error,
        rest_of_line(error.offset),
        &error.message,
    );
    problem.limits_check = true;
    let start =
        file.line_around(offset + error.context.unwrap_or(error.offset).min(error.offset)).start;
    if file.bytes[start..file.line_around(offset + error.offset).end].contains_str("\u{A0}") {
        problem = problem
            .with_help("there is a no-break space (U+00A0) here, which YAML reads as a letter");
    }
    if let Some(context) = error
        .context
        .map(rest_of_line)
        .filter(|context| context.range.end < problem.span.range.start)
    {
        problem = problem.with_label(context, "it continues what starts here");
    }
    problem
}

impl ValuesFile {
    pub fn parse(file: &Arc<SourceFile>, helm: HelmVersion, problems: &mut Vec<Problem>) -> Self {
        let (saved, file) = (file, file.as_yaml());
        // Helm 4 ends each line with the single byte of a line feed, which leaves half a character.
        if helm == HelmVersion::V4 && !Arc::ptr_eq(saved, &file) && !saved.bytes.ends_with(b"\n") {
            let span = Span::new(&file, 0..file.bytes.len()).first_line();
            let message = "Helm 4 cannot read values in UTF-16";
            let problem = Problem::new(ProblemKind::Yaml, Severity::Error, span, message);
            problems.push(problem.with_help("save the file as UTF-8"));
        }
        let (mut documents, known) = (Vec::new(), problems.len());
        let ranges = match helm {
            HelmVersion::V3 => vec![std::ops::Range { start: 0, end: file.bytes.len() }],
            HelmVersion::V4 => yaml::split_documents(&file.bytes),
        };
        let mut allowance = yaml::Allowance::default();
        for range in ranges {
            if allowance.is_spent() {
                break;
            }
            let (offset, parsed) = (range.start, yaml::parse_first(&file.bytes[range]));
            let document = allowance.take(parsed.as_ref()).and(parsed);
            match document {
                Ok(document) if document.root().is_map() => documents.push((offset, document)),
                Ok(document) if !document.root().is_set() => {}
                Ok(document) => {
                    let error = yaml::Error {
                        message: "values must be a map of keys".into(),
                        offset: document.root().range().start,
                        context: None,
                    };
                    problems.push(yaml_problem(&file, offset, &error));
                }
                Err(error) => problems.push(yaml_problem(&file, offset, &error)),
            }
        }
        Self { file, documents: documents.into(), is_broken: problems.len() > known }
    }

    pub fn size(&self) -> usize {
        self.documents.iter().map(|(_, document)| document.size()).sum()
    }

    /// A fresh copy of its values, as the settings under `parent`.
    pub fn import<'a>(
        &'a self,
        arena: &'a Arena,
        giver: Giver,
        parent: Option<(&'a Origin<'a>, Step<'a>)>,
    ) -> Option<&'a Map<'a>> {
        let maps = self.documents.iter().filter_map(|(offset, document)| {
            let written = arena.alloc(Written { giver, file: Some((&self.file, *offset)) });
            Importer { arena, written }.yaml(parent, document.root()).as_map()
        });
        maps.reduce(|earlier, later| overlay(earlier, later))
    }
}

/// Lays a later file's values over an earlier one's.
pub fn overlay<'a>(earlier: &'a Map<'a>, later: &'a Map<'a>) -> &'a Map<'a> {
    debug_assert_eq!(earlier.map_type, MapType::Any);
    for (key, value) in later.iter() {
        match (earlier.get(key).and_then(|known| known.as_map()), value.as_map()) {
            (Some(known), Some(map)) => drop(overlay(known, map)),
            _ => earlier.insert(key, value),
        }
    }
    earlier
}
