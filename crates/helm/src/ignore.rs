//! `.helmignore`, which is not `.gitignore`: `**` is an error, and `!x` ignores all but `x`.

use std::sync::Arc;

use source::{Severity, SourceFile, Span};

use super::glob::{Dialect, Glob};
use crate::{Problem, ProblemKind};

struct Pattern {
    glob: Glob,
    negated: bool,
    only_folders: bool,
    /// It is matched against the whole path, and not the last name alone.
    anchored: bool,
}

#[derive(Default)]
pub struct Ignore(Vec<Pattern>);

impl Ignore {
    pub fn parse(file: &Arc<SourceFile>, problems: &mut Vec<Problem>) -> Self {
        let decoded = file.as_yaml();
        if !Arc::ptr_eq(file, &decoded) {
            let span = Span::new(&decoded, 0..decoded.bytes.len()).first_line();
            let message = "Helm cannot read a `.helmignore` in UTF-16, so it ignores nothing";
            let problem = Problem::new(ProblemKind::Metadata, Severity::Warning, span, message);
            problems.push(problem.with_help("save the file as UTF-8"));
            return Self::default();
        }
        let (mut patterns, mut start) = (Vec::new(), 0);
        for line in file.bytes.split(|&byte| byte == b'\n') {
            let text = String::from_utf8_lossy(line.trim_ascii());
            let rule = text.strip_prefix('!').unwrap_or(&text);
            let name = rule.strip_suffix('/').unwrap_or(rule);
            match Glob::new(name.strip_prefix('/').unwrap_or(name), Dialect::Path)
                .filter(|_| !text.contains("**"))
            {
                _ if text.is_empty() || text.starts_with('#') => {}
                Some(glob) => patterns.push(Pattern {
                    glob,
                    negated: rule != text,
                    only_folders: name != rule,
                    anchored: name.contains('/'),
                }),
                None => {
                    let span = Span::new(file, start..start + line.len()).first_line();
                    let help = "`.helmignore` knows `*`, `?` and `[a-z]`, but not `**`";
                    problems.push(
                        Problem::metadata(span, format!("Helm refuses the pattern `{text}`"))
                            .with_help(help),
                    );
                }
            }
            start += line.len() + 1;
        }
        Self(patterns)
    }

    pub fn ignores(&self, path: &str, is_folder: bool) -> bool {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        let is_hidden_template = folder == "templates" && name.starts_with('.');
        is_hidden_template
            || self.0.iter().any(|pattern| {
                let fits = (is_folder || !pattern.only_folders)
                    && pattern.glob.matches(if pattern.anchored { path } else { name });
                fits != pattern.negated
            })
    }
}
