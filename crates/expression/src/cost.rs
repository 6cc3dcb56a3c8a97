//! Bounds one evaluation by its work, so that every machine stops at the same point.

use std::cell::Cell;

use cel::ExecutionError;

/// A server allows an expression a cost of a million, and a step of a loop costs at least 1.
pub const MAX_STEPS: u64 = 1_000_000;
/// Functions on lists are not counted, so an expression may not make up a long one.
pub const MAX_RANGE: usize = 10_000;
/// Ten characters cost 1 there.
const MAX_SIZE: usize = 10 * MAX_STEPS as usize;

thread_local! {
    static SPENT: Cell<usize> = const { Cell::new(0) };
}

pub fn reset() {
    SPENT.set(0);
}

/// Counts characters that are built or searched. No operator absorbs the error.
pub fn spend(size: usize) -> Result<(), ExecutionError> {
    SPENT.set(SPENT.get().saturating_add(size));
    match SPENT.get() > MAX_SIZE {
        true => Err(ExecutionError::IterationBudgetExceeded { limit: MAX_STEPS }),
        false => Ok(()),
    }
}
