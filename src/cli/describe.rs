//! The subcommands in which chartlint describes itself.

use clap::CommandFactory;
use clap::builder::PossibleValuesParser;
use clap_mangen::Man;

use super::arguments::Arguments;
use crate::config::{self, RuleName, family_name, rule_named};
use crate::failure::Failure;
use crate::rules::{self, Family, Rule};

pub fn page(name: RuleName) -> &'static str {
    rule_named(name.0).map_or("", |rule| rule.page)
}

/// The rules by family, and then by name.
pub fn families() -> Vec<(Family, Vec<&'static Rule>)> {
    let mut rules: Vec<_> = rules::all().collect();
    rules.sort_by_key(|rule| (rule.family, rule.name));
    let families = rules.chunk_by(|one, other| one.family == other.family);
    families.map(|rules| (rules[0].family, rules.to_vec())).collect()
}

pub fn rules() -> String {
    let width = rules::all().map(|rule| rule.name.len()).max().unwrap_or_default();
    let sections = families().into_iter().map(|(family, rules)| {
        let remark = if family == Family::Policy { " (off unless selected)" } else { "" };
        let rows = rules.iter().map(|Rule { name, severity, summary, .. }| {
            format!("  {name:width$}  {severity:7}  {summary}\n")
        });
        format!("{}{remark}\n{}", family_name(family), rows.collect::<String>())
    });
    sections.collect::<Vec<_>>().join("\n")
}

pub fn completions(shell: clap_complete::Shell) -> Vec<u8> {
    let rules = || rules::all().map(|rule| rule.name);
    let groups = families().into_iter().map(|(family, _)| &*family_name(family).leak());
    let selectors = PossibleValuesParser::new(rules().chain(groups).chain(["all", "default"]));
    // The real parsers suggest a near name, and so cannot list the names themselves.
    let mut command = Arguments::command()
        .mut_arg("select", |flag| flag.value_parser(selectors.clone()))
        .mut_arg("ignore", |flag| flag.value_parser(selectors))
        .mut_subcommand("explain", |explain| {
            explain.mut_arg("rule", |rule| rule.value_parser(PossibleValuesParser::new(rules())))
        });
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "chartlint", &mut script);
    script
}

pub fn manual() -> Result<Vec<u8>, Failure> {
    let mut roff = Vec::new();
    Man::new(Arguments::command()).render(&mut roff).map_err(Failure::new)?;
    // There is one page, so a subcommand is not a reference to another.
    let roff = String::from_utf8_lossy(&roff)
        .replace("(1)\n", "\n")
        .replace("\nchartlint\\-", "\nchartlint ");
    Ok(roff.into())
}

pub fn schema() -> String {
    format!("{:#}\n", *config::SCHEMA)
}
