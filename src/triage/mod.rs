//! Decides which findings count.
