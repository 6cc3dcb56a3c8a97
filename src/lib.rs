//! chartlint is a command. This library is its body, and has no other public interface.

mod cli;
mod config;
mod consumer;
mod diagnostic;
mod discover;
mod evaluate;
mod explore;
mod failure;
mod fix;
#[cfg(any(fuzzing, test))]
pub mod fuzz;
mod git;
mod gitops;
mod knowledge;
mod lint;
mod lsp;
mod mask;
mod reading;
mod report;
mod rules;
mod shell;
mod suppress;
mod triage;
mod upgrade;
mod watch;

pub use cli::run;
