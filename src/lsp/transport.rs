//! Messages on standard input and output. Unlike lsp-server's own, it outlives one that is not valid.

use std::io::{self, ErrorKind};
use std::thread::{self, JoinHandle};

use crossbeam_channel::unbounded;
use lsp_server::{Connection, Message};

use crate::cli::terminal;

/// The thread ends when the connection is dropped and all its messages are written.
pub fn stdio() -> (Connection, JoinHandle<io::Result<()>>) {
    let ((incoming, receiver), (sender, outgoing)) = (unbounded(), unbounded::<Message>());
    thread::spawn(move || {
        loop {
            match Message::read(&mut io::stdin().lock()) {
                Ok(Some(message)) => drop(incoming.send(message)),
                // The error quotes the whole message, which may hold a secret.
                Err(error) if error.kind() == ErrorKind::InvalidData => {
                    terminal::warn("a message that is not valid JSON-RPC is ignored");
                }
                Ok(None) | Err(_) => return,
            }
        }
    });
    let write = move || outgoing.iter().try_for_each(|it| it.write(&mut io::stdout().lock()));
    (Connection { sender, receiver }, thread::spawn(write))
}
