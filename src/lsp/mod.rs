//! The language server. It asks the command line's own code for findings, on a file system in which
//! the editor's buffers stand over the disk.

mod actions;
mod board;
mod charts;
mod complete;
mod documents;
mod fixable;
mod hover;
mod index;
mod linter;
mod navigate;
mod positions;
mod rename;
mod rendering;
mod requests;
mod server;
mod suppression;
mod target;
mod transport;

use serde_json::json;

use crate::cli::LintArguments;
use crate::failure::Failure;

/// Serves one editor on standard input and output. Says whether it asked for a shutdown first.
pub fn serve(pool: rayon::ThreadPool, arguments: LintArguments) -> Result<bool, Failure> {
    let (connection, writer) = transport::stdio();
    let started = connection.initialize_start();
    let (id, _) =
        started.map_err(|error| Failure::new(format!("no editor began a session: {error}")))?;
    let info = json!({"name": "chartlint", "version": env!("CARGO_PKG_VERSION")});
    let answer = json!({"capabilities": requests::capabilities(), "serverInfo": info});
    // The notification `initialized` follows, and needs nothing done.
    drop(connection.sender.send(lsp_server::Response::new_ok(id, answer).into()));
    let was_shut_down = server::Server::new(connection, pool, arguments)?.run();
    // An editor that has gone needs no last words.
    drop(writer.join());
    Ok(was_shut_down)
}
