//! Runs the binary as a user would, on small projects in a temporary folder.

mod baseline;
mod changes;
mod config;
mod fixes;
mod formats;
mod gitops;
mod init;
mod inputs;
mod limits;
mod lsp;
mod own_rules;
mod project;
mod readme;
mod saved_files;
mod secrets;
mod suppressions;
mod together;
mod untrusted;
mod upgrades;
mod watch;
