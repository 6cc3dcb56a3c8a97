//! Found by the YAML parser, and in the text around a template's documents.

use std::ops::Range;

use helm::{Render, trail};
use source::{Span, line_around};

use crate::diagnostic::{Finding, Severity};
use crate::rules::chart::maintained;
use crate::rules::sites::read_finding;
use crate::rules::{Check, Family, Rule};

pub static RULE: Rule = Rule {
    name: "invalid-yaml",
    family: Family::Templates,
    severity: Severity::Error,
    summary: "A file, or a template's output, is not valid YAML",
    page: include_str!("../../../rules/invalid-yaml.md"),
    check: Check::Fault,
};

struct Flaw {
    severity: Severity,
    range: Range<usize>,
    message: &'static str,
    help: &'static str,
}

/// What an install trims away or cuts at, and what `helm lint`, which reads the output as it is,
/// stumbles over.
pub fn check_output(render: &Render) -> Vec<Finding> {
    let (root, mut findings) = (render.helm.root.chart, Vec::new());
    let linted: Vec<_> = maintained(root).map(std::ptr::from_ref).collect();
    for file in
        render.files.iter().filter(|it| linted.contains(&std::ptr::from_ref(it.instance.chart)))
    {
        let is_yaml = [".yaml", ".yml"].iter().any(|end| file.template.name.ends_with(end));
        let Some(output) = file.output.filter(|_| is_yaml) else { continue };
        let text = output.as_bytes().unwrap_or_default();
        for flaw in indented_start(text).into_iter().chain(crowded_markers(text)) {
            findings.extend(trail::field(root, output, flaw.range, trail::Blame::Setting).map(
                |trail| {
                    read_finding(&RULE, flaw.severity, trail.span, flaw.message.to_owned())
                        .with_help(flaw.help)
                },
            ));
        }
    }
    findings
}

/// For what follows the end of a document's top-level node.
pub fn skipped_text(line: Span) -> Finding {
    let message =
        "this line is indented less than its document's first, so it and all after it are skipped";
    Finding::new(RULE.id(), Severity::Warning, line, message)
}

fn indented_start(text: &[u8]) -> Option<Flaw> {
    let start = text.iter().position(|byte| !byte.is_ascii_whitespace())?;
    let line = line_around(text, start);
    let indent = &text[line.start..start];
    (!indent.is_empty()).then(|| Flaw {
        severity: if indent.contains(&b'\t') { Severity::Error } else { Severity::Warning },
        range: start..line.end,
        message: "the template's output starts with an indent",
        help: "start it in the first column; `{{-` trims the space before an action",
    })
}

/// The lines that start with `---` and go on with more than a comment.
fn crowded_markers(text: &[u8]) -> impl Iterator<Item = Flaw> {
    let starts =
        memchr::memmem::find_iter(text, "---").filter(|&at| at == 0 || text[at - 1] == b'\n');
    starts.filter_map(|at| {
        let end = line_around(text, at).end;
        let rest = text[at + 3..end].trim_ascii();
        let is_known = !rest.starts_with(source::UNKNOWN.as_bytes());
        (!rest.is_empty() && !rest.starts_with(b"#") && is_known).then_some(Flaw {
            severity: Severity::Error,
            range: at..at + 3,
            message: "text follows `---` on its line, which `helm lint` refuses",
            help: "a `{{-` or `-}}` after it may trim the line break",
        })
    })
}
