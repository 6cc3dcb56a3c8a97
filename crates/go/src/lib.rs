//! The parts of Go's standard library whose exact behaviour shows in a chart's output.

pub mod duration;
pub mod number;
pub mod text;
pub mod url;
pub mod versions;

pub const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
pub const WEEKDAYS: [&str; 7] =
    ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];
