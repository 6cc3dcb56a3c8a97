//! `.Files` gives nothing for a path that the chart lacks, and Helm does not say so.

use helm::{Dialect, Glob};
use source::suggest::nearest;
use template::ast::{Command, Node, Pipeline};

use crate::diagnostic::{Finding, Severity};
use crate::reading::{Reading, Script, function_of};
use crate::rules::sites::{lowered, read_finding};
use crate::rules::{Check, Family, Rule};

pub static RULE: Rule = Rule {
    name: "missing-file",
    family: Family::Templates,
    severity: Severity::Warning,
    summary: "`.Files.Get` or `.Files.Glob` finds nothing",
    page: include_str!("../../../rules/missing-file.md"),
    check: Check::Chart(check),
};

/// A call of a method of `.Files` with a constant.
struct Request<'r, 'a> {
    script: &'r Script<'a>,
    command: &'a Command,
    path: &'a str,
    is_pattern: bool,
    /// The template allows for an empty answer.
    is_optional: bool,
}

fn check(reading: &Reading, findings: &mut Vec<Finding>) {
    let mut requests = Vec::new();
    // A library's helpers are given the files of the chart that uses it.
    let scripts = reading.scripts.iter().filter(|script| !script.chart.metadata.is_library());
    for script in scripts.filter(|script| script.mentions(".Files.")) {
        script.each_pipeline(|node, pipeline| requests.extend(Request::of(script, node, pipeline)));
    }
    let charts = reading.root.chart.all();
    for request in requests.iter().filter(|request| !request.is_optional) {
        // A helper may be called with another chart's dot.
        let is_asked = |chart: &&&helm::Chart| {
            std::ptr::eq(**chart, request.script.chart) || request.script.file.is_partial()
        };
        let mut files = charts.iter().filter(is_asked).flat_map(|chart| &chart.files);
        let glob = Glob::new(request.path, Dialect::Files).filter(|_| request.is_pattern);
        let fits = |name: &str| glob.as_ref().map_or(name == request.path, |it| it.matches(name));
        let is_tested = || requests.iter().any(|it| it.is_optional && it.path == request.path);
        if !files.any(|(name, _)| fits(name)) && !is_tested() {
            findings.push(report(request, fits));
        }
    }
}

impl<'r, 'a> Request<'r, 'a> {
    fn of(script: &'r Script<'a>, node: &Node, pipeline: &'a Pipeline) -> Option<Self> {
        let command = pipeline.commands.first()?;
        let ([.., holder, method], [path]) = (&command.head.fields[..], &command.arguments[..])
        else {
            return None;
        };
        let is_pattern = match (script.text(*holder), script.text(*method)) {
            ("Files", "Get" | "GetBytes" | "Lines") => false,
            ("Files", "Glob") => true,
            _ => return None,
        };
        let is_optional = match node {
            Node::Control(control) => control.keyword != template::ast::Keyword::Range,
            Node::Action(whole, _) => {
                let has_fallback =
                    |it| matches!(function_of(it), Some("default" | "coalesce" | "required"));
                !whole.variables.is_empty() || whole.commands.iter().any(has_fallback)
            }
            _ => false,
        };
        let path = std::str::from_utf8(path.string(script.source())?).ok()?;
        Some(Self { script, command, path, is_pattern, is_optional })
    }
}

fn report(request: &Request, fits: impl Fn(&str) -> bool) -> Finding {
    let Request { script, path, is_pattern, .. } = *request;
    let names = || script.chart.files.iter().map(|(name, _)| &**name);
    let last = |path: &'_ str| path.rsplit('/').next().unwrap_or_default().to_owned();
    let help = if script
        .chart
        .templates
        .iter()
        .any(|it| fits(&it.name) || it.name.strip_prefix("templates/").is_some_and(&fits))
    {
        Some("`.Files` leaves out `templates/`: move it to another folder".to_owned())
    } else if is_pattern {
        let folder = path.rsplit_once('/').map_or("", |(folder, _)| folder);
        let folders = names().filter_map(|name| Some(name.rsplit_once('/')?.0));
        nearest(folder, folders).map(|near| format!("did you mean the folder `{near}`?"))
    } else {
        let near = nearest(path, names()).or_else(|| names().find(|name| last(name) == last(path)));
        near.map(|near| format!("did you mean `{near}`?"))
    };
    let message = match is_pattern {
        true => format!("no file of the chart matches `{path}`"),
        false => format!("the chart has no file `{path}`, so this gives nothing"),
    };
    let excuse = (is_pattern && help.is_none()).then_some("the folder may be for users to fill");
    let help =
        help.unwrap_or_else(|| "add it, or check that `.helmignore` does not hide it".into());
    let finding = read_finding(&RULE, RULE.severity, script.span(request.command.extent), message);
    lowered(finding.with_help(help), excuse)
}
