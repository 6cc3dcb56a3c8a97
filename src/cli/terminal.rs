//! Standard output and standard error.

use std::io::{self, IsTerminal, Write};
use std::sync::OnceLock;

use clap::ColorChoice;

use crate::failure::Failure;
use crate::report::{self, Look};

static COLOUR: OnceLock<ColorChoice> = OnceLock::new();

/// The flag wins, then `NO_COLOR`, then `FORCE_COLOR`.
pub fn choose_colour(flag: Option<ColorChoice>) {
    let setting = |name| std::env::var_os(name).filter(|value| !value.is_empty());
    let forced = setting("FORCE_COLOR").map(|value| value != "0" && value != "false");
    COLOUR.get_or_init(|| match (flag.unwrap_or_default(), forced) {
        (flag @ (ColorChoice::Always | ColorChoice::Never), _) => flag,
        _ if setting("NO_COLOR").is_some() => ColorChoice::Never,
        (_, Some(true)) => ColorChoice::Always,
        (_, None) if setting("TERM").is_none_or(|term| term != "dumb") => ColorChoice::Auto,
        _ => ColorChoice::Never,
    });
}

/// How text should look on a stream.
pub fn look(stream: &impl IsTerminal) -> Look {
    let colour = match COLOUR.get().copied().unwrap_or_default() {
        ColorChoice::Auto => stream.is_terminal(),
        choice => choice == ColorChoice::Always,
    };
    let size = stream.is_terminal().then(terminal_size::terminal_size).flatten();
    Look { colour, width: size.map(|(width, _)| usize::from(width.0)) }
}

/// A reader that has gone, such as `head`, has all that it wanted.
pub fn print(bytes: &[u8]) -> Result<(), Failure> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::new(format!("cannot write the output: {error}")))
        }
        _ => Ok(()),
    }
}

/// Writes to standard error. If that fails, there is nowhere left to say so.
pub fn remark(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}

pub fn complain(failure: &Failure) {
    remark(&report::failure(failure, look(&io::stderr())));
}

pub fn warn(message: &str) {
    remark(&report::warning(message, look(&io::stderr())));
}
