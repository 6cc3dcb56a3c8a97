//! chartlint is a command. This library is its body, and has no other public interface.

mod chart;
mod cli;
mod config;
mod diagnostic;
mod discover;
mod encode;
mod explore;
mod failure;
#[cfg(any(fuzzing, test))]
pub mod fuzz;
mod go;
mod knowledge;
mod kube;
mod lint;
mod mask;
mod reading;
mod report;
mod rules;
mod shell;
mod source;
mod suggest;
mod suppress;
mod template;
mod value;
mod versions;
mod yaml;

pub use cli::run;
