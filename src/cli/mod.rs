//! The command line.

mod arguments;
mod check;
mod describe;
mod gather;
mod hook;
mod init;
mod jobs;
mod known;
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
mod terminal;
mod upgrades;
mod upkeep;
mod workers;

use std::process::ExitCode;

use arguments::{Arguments, Command};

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
    let status = Arguments::of_process().and_then(dispatch).unwrap_or_else(|failure| {
        terminal::complain(&failure);
        Status::Failed
    });
    ExitCode::from(status as u8)
}

fn dispatch(arguments: Arguments) -> Result<Status, Failure> {
    terminal::choose_colour(arguments.color);
    let text = match arguments.command {
        None => return workers::run(|| check::run(arguments.lint)),
        Some(Command::Render(arguments)) => return workers::run(|| render::run(&arguments)),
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
