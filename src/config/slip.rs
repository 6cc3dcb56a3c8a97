//! What is wrong with the value of an option.

use std::fmt;

#[derive(Debug, PartialEq)]
pub enum Slip {
    /// `what` is what the name should have been, such as `rule`.
    UnknownName {
        what: &'static str,
        name: String,
        near: Option<String>,
    },
    UnknownHelm(u8),
    NoReportFile,
    UnknownFormat {
        name: String,
        known: Vec<String>,
    },
}

impl fmt::Display for Slip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UnknownName { what, name, near: Some(near) } => {
                write!(f, "`{name}` is not a {what}: did you mean `{near}`?")
            }
            Self::UnknownName { what, name, near: None } => {
                write!(f, "`{name}` is not a {what}: `chartlint rules` lists them")
            }
            Self::UnknownHelm(major) => write!(f, "Helm {major} is not known: use 3 or 4"),
            Self::NoReportFile => f.write_str("write FORMAT=FILE, such as `sarif=chartlint.sarif`"),
            Self::UnknownFormat { name, known } => {
                write!(f, "`{name}` is not a format: use one of {}", known.join(", "))
            }
        }
    }
}

impl std::error::Error for Slip {}
