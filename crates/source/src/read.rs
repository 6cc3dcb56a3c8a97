//! Reads what may have no end, such as a device or a pipe.

use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::path::Path;

/// Helm's limit for a whole chart.
pub const MAX_BYTES: u64 = 100 << 20;

pub fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    Ok(read_file_within(path, MAX_BYTES)?.0)
}

/// With the file's state from before it was read.
pub(crate) fn read_file_within(path: &Path, limit: u64) -> io::Result<(Vec<u8>, Metadata)> {
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    Ok((read_within(file, metadata.len(), limit)?, metadata))
}

pub fn read_stream(stream: impl Read, expected_size: u64) -> io::Result<Vec<u8>> {
    read_within(stream, expected_size, MAX_BYTES)
}

fn read_within(stream: impl Read, expected_size: u64, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if expected_size <= limit {
        bytes.reserve(expected_size as usize + 1);
        stream.take(limit + 1).read_to_end(&mut bytes)?;
    }
    if expected_size.max(bytes.len() as u64) > limit { Err(too_large(limit)) } else { Ok(bytes) }
}

pub(crate) fn too_large(limit: u64) -> io::Error {
    io::Error::new(io::ErrorKind::FileTooLarge, format!("it is over the limit of {limit} bytes"))
}
