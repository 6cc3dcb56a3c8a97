//! Reads what may have no end, such as a device or a pipe.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// Helm's limit for a whole chart.
pub const MAX_BYTES: u64 = 100 << 20;

pub fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    let size = file.metadata()?.len();
    read_stream(file, size)
}

pub fn read_stream(stream: impl Read, expected_size: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if expected_size <= MAX_BYTES {
        bytes.reserve(expected_size as usize + 1);
        stream.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
    }
    if expected_size.max(bytes.len() as u64) > MAX_BYTES {
        let message = format!("it is over the limit of {MAX_BYTES} bytes");
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
    }
    Ok(bytes)
}
