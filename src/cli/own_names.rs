//! A flag may name a team's own rule, which is only known once the team's files are read.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::builder::NonEmptyStringValueParser;
use clap::{Arg, Command};
use source::normalize;

use crate::config::{Configs, PolicyFiles};
use crate::failure::Failure;

/// Reads the rules that these arguments bring, without asking whether each name is a rule's.
pub fn learn(command: Command, words: &[OsString]) -> Result<(), Failure> {
    let any_name = |arg: Arg| arg.value_parser(NonEmptyStringValueParser::new());
    let command = command.mut_arg("select", any_name).mut_arg("ignore", any_name);
    let command = command.mut_subcommand("explain", |explain| explain.mut_arg("rule", any_name));
    let Ok(matches) = command.try_get_matches_from(words) else { return Ok(()) };
    let matches = matches.subcommand_matches("explain").unwrap_or(&matches);
    let paths = |id: &str| -> Vec<PathBuf> {
        matches.try_get_many(id).ok().flatten().into_iter().flatten().cloned().collect()
    };
    PolicyFiles::default().read(&paths("policy"))?;
    let mut configs = Configs::new(paths("config").first().map(PathBuf::as_path))?;
    paths("paths").iter().try_for_each(|path| configs.of(&normalize(path)).map(drop))
}
