//! Bounds on values, so that a chart cannot use up the memory, the stack or the time.

use std::cell::Cell;

/// The longest string that a function may make.
pub const MAX_STRING_BYTES: usize = 64 << 20;
/// The longest list that a function may make, and the most values that it may visit.
pub const MAX_LIST_ITEMS: usize = 2_000_000;
/// How deep a function follows nested values, which may hold themselves.
pub const MAX_VALUE_DEPTH: usize = 500;

#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum LimitError {
    #[error("the result is longer than chartlint's limit of {} MiB", MAX_STRING_BYTES >> 20)]
    Bytes,
    #[error("this takes more than chartlint's limit of {MAX_LIST_ITEMS} items")]
    Items,
    #[error(
        "the value holds itself, or is deeper than chartlint's limit of {MAX_VALUE_DEPTH} levels"
    )]
    Depth,
}

/// To visit a value takes about as long as to handle so many bytes.
pub const BYTES_PER_VALUE: usize = 16;

thread_local!(static EFFORT: Cell<usize> = const { Cell::new(0) });

/// Counts work that a step hides, in bytes handled. One render runs on one thread.
pub fn spend(bytes: usize) {
    EFFORT.set(EFFORT.get().wrapping_add(bytes));
}

/// All that this thread has spent.
pub fn effort() -> usize {
    EFFORT.get()
}

pub fn check_bytes(length: usize) -> Result<(), LimitError> {
    if length > MAX_STRING_BYTES {
        // Some functions hide their errors, and could be called again and again.
        spend(MAX_STRING_BYTES);
        return Err(LimitError::Bytes);
    }
    Ok(())
}

pub fn check_items(count: usize) -> Result<(), LimitError> {
    if count > MAX_LIST_ITEMS {
        return Err(LimitError::Items);
    }
    Ok(())
}

/// Checks that text in YAML, JSON or TOML cannot hold too many values.
pub fn check_parsable(text: &[u8]) -> Result<(), LimitError> {
    let separators =
        b",\n[{".iter().map(|&byte| memchr::memchr_iter(byte, text).count()).sum::<usize>();
    spend(separators * 4 * BYTES_PER_VALUE);
    check_items(separators)
}

/// To be called for each value that a function follows.
pub fn check_depth(depth: usize) -> Result<(), LimitError> {
    spend(BYTES_PER_VALUE);
    if depth > MAX_VALUE_DEPTH {
        return Err(LimitError::Depth);
    }
    Ok(())
}
