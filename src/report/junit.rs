//! `junit`: a suite for each input, and a case for each finding.

use rustc_hash::FxHashMap;

use super::escape::xml;
use super::{Entry, Report};

#[derive(Default)]
struct Suite {
    cases: Vec<String>,
    failures: usize,
    errors: usize,
}

pub fn write(report: &Report) -> String {
    let suite = |name| (name, Suite::default());
    let mut suites: Vec<_> = report.inputs.iter().map(|input| suite(xml(&input.title()))).collect();
    // GitLab keeps one case of each name.
    let mut seen: FxHashMap<String, usize> = FxHashMap::default();
    let mut unique =
        |name: String| match seen.entry(name.clone()).and_modify(|it| *it += 1).or_insert(1) {
            1 => name,
            count => format!("{name} ({count})"),
        };
    for entry in report.shown() {
        let (name, suite) = &mut suites[entry.sightings[0].input];
        let fails = report.is_failed_by(entry);
        suite.cases.push(case(report, entry, name, fails, &mut unique));
        suite.failures += usize::from(fails);
    }
    for (name, suite) in suites.iter_mut().filter(|(_, suite)| suite.cases.is_empty()) {
        let case = unique(format!("chartlint on {name}"));
        suite.cases.push(format!("    <testcase name=\"{case}\" classname=\"{name}\"/>\n"));
    }
    if !report.failures.is_empty() {
        let cases = report.failures.iter().map(|failure| {
            let message = xml(&failure.message);
            let case = unique(message.clone());
            format!("    <testcase name=\"{case}\" classname=\"chartlint\"><error message=\"{message}\"/></testcase>\n")
        });
        suites.push((
            "chartlint".into(),
            Suite { cases: cases.collect(), failures: 0, errors: report.failures.len() },
        ));
    }
    let counts = |suites: &[(String, Suite)]| {
        let sum = |count: fn(&Suite) -> usize| {
            suites.iter().map(|(_, suite)| count(suite)).sum::<usize>()
        };
        let (tests, failures, errors) =
            (sum(|it| it.cases.len()), sum(|it| it.failures), sum(|it| it.errors));
        format!("tests=\"{tests}\" failures=\"{failures}\" errors=\"{errors}\"")
    };
    let mut text = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n".to_owned();
    text += &format!("<testsuites name=\"chartlint\" {}>\n", counts(&suites));
    for entry @ (name, suite) in &suites {
        text += &format!("  <testsuite name=\"{name}\" {}>\n", counts(std::slice::from_ref(entry)));
        text += &(suite.cases.concat() + "  </testsuite>\n");
    }
    text + "</testsuites>\n"
}

/// A finding below `--fail-on` is a case that passes, so that the report agrees with the status.
fn case(
    report: &Report,
    entry: &Entry,
    suite: &str,
    fails: bool,
    unique: impl FnOnce(String) -> String,
) -> String {
    let finding = &entry.finding;
    let (file, start) = (xml(&report.hosted_path(&finding.span)), finding.span.start());
    let (rule, level, details) = (finding.rule.name, finding.severity, xml(&report.details(entry)));
    let body = if fails {
        format!(
            "<failure type=\"{level}\" message=\"{}\">{details}</failure>",
            xml(&finding.message)
        )
    } else {
        format!("<system-out>{level}: {details}</system-out>")
    };
    let (line, column) = (start.line, start.column);
    let name = unique(format!("{rule} at {file}:{line}:{column}"));
    format!(
        "    <testcase name=\"{name}\" classname=\"{suite}\" file=\"{file}\" line=\"{line}\">\n      \
         {body}\n    </testcase>\n"
    )
}
