//! The command line.

mod arguments;
mod baselining;
mod check;
mod describe;
mod earlier;
mod gather;
mod hook;
mod init;
mod jobs;
mod mend;
mod offers;
mod output;
mod overwrite;
mod own_names;
mod progress;
mod reach;
#[cfg(test)]
mod reference;
mod releases;
mod render;
mod settle;
pub mod terminal;
mod together;
mod upgrades;
mod upkeep;
mod watch;
pub mod workers;

use std::process::ExitCode;

pub use arguments::LintArguments;
use arguments::{Arguments, Command};
pub use check::{Examined, Setup, examine, expand_shorthands};
use rayon::ThreadPool;
pub use releases::find_charts;

use crate::failure::Failure;

#[derive(Clone, Copy)]
pub enum Status {
    Passed = 0,
    Findings = 1,
    /// chartlint could not do its job.
    Failed = 2,
}

/// Runs chartlint with the process's arguments.
pub fn run() -> ExitCode {
    // Its threads start, and read the tables, while the arguments are parsed.
    let pool = workers::pool().inspect(|pool| pool.spawn(read_tables));
    let status = Arguments::of_process().and_then(|arguments| dispatch(arguments, pool));
    let status = status.unwrap_or_else(|failure| {
        terminal::complain(&failure);
        Status::Failed
    });
    ExitCode::from(status as u8)
}

fn read_tables() {
    helm::library(helm::HelmVersion::default());
    kube::api::prepare();
    crate::knowledge::prepare();
}

fn dispatch(arguments: Arguments, pool: Result<ThreadPool, Failure>) -> Result<Status, Failure> {
    terminal::choose_colour(arguments.color);
    let text = match arguments.command {
        None if arguments.lint.watch => return watch::run(&pool?, arguments.lint),
        None => return workers::run(pool?, || check::run(arguments.lint)),
        Some(Command::Render(arguments)) => return workers::run(pool?, || render::run(&arguments)),
        Some(Command::Lsp { config, charts, .. }) => {
            let arguments = LintArguments { config, charts, ..Default::default() };
            let was_shut_down = crate::lsp::serve(pool?, arguments)?;
            // The protocol asks for status 1 after an `exit` that no `shutdown` came before.
            return Ok(if was_shut_down { Status::Passed } else { Status::Findings });
        }
        Some(Command::Init) => return init::run(),
        Some(Command::Explain { rule, .. }) => describe::page(rule).into(),
        Some(Command::Rules) => describe::rules().into(),
        Some(Command::Completions { shell }) => describe::completions(shell),
        Some(Command::Man) => describe::manual()?,
        Some(Command::Schema) => describe::schema().into(),
    };
    terminal::print(&text)?;
    Ok(Status::Passed)
}
