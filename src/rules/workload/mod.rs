//! What the rules on containers share: who a container runs as, what it runs, and which files
//! it names.

pub mod paths;
pub mod recent;
pub mod steps;
pub mod user;
