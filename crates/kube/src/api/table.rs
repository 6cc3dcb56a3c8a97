//! The form that the tables in `data/` share: rows of words, and `#` before a comment.

use std::str::SplitAsciiWhitespace;

use crate::Minors;

pub fn rows(table: &str) -> impl Iterator<Item = SplitAsciiWhitespace<'_>> {
    table.lines().filter(|line| !line.starts_with('#')).map(str::split_ascii_whitespace)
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
