//! The form that the tables in `data/` share: rows of words, and `#` before a comment.

use std::str::SplitAsciiWhitespace;

use crate::Minors;

pub fn rows(table: &str) -> impl Iterator<Item = SplitAsciiWhitespace<'_>> {
    table.lines().filter(|line| !line.starts_with('#')).map(str::split_ascii_whitespace)
}

/// The first line of each block that follows a blank line, and the rest of it.
pub fn blocks(table: &str) -> impl Iterator<Item = (&str, &str)> {
    let mut starts = memchr::memmem::find_iter(table.as_bytes(), "\n\n").peekable();
    let blocks = std::iter::from_fn(move || {
        Some(&table[starts.next()? + 2..starts.peek().copied().unwrap_or(table.len())])
    });
    blocks.filter_map(|block| block.split_once('\n'))
}

/// Reads runs such as `-21,24-28,30-`. Anything else, such as `never`, is no minor.
pub fn minors(runs: &str) -> Minors {
    let run = |(first, last): (&str, &str)| {
        let first = first.parse().unwrap_or(Minors::OLDEST);
        Minors::between(first, last.parse().unwrap_or(Minors::NEWEST))
    };
    runs.split(',')
        .filter_map(|text| text.split_once('-'))
        .map(run)
        .fold(Minors::NONE, |a, b| a | b)
}

/// Reads the minor with which something began, or `-` if it has not.
pub fn since(minor: &str) -> Minors {
    minor.parse().map_or(Minors::NONE, Minors::since)
}
