//! The grammars of values.

mod address;
mod cron;
mod image;
mod names;

use std::borrow::Cow;

pub use address::{cidr, has_leading_zeros, ip, parse_cidr, parse_ip};
use base64::Engine;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};
pub use cron::schedule;
pub use image::image;
pub use names::*;

/// What is wrong with a text, as in "it may not contain `_`".
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Malformed(Cow<'static, str>);

impl From<&'static str> for Malformed {
    fn from(reason: &'static str) -> Self {
        Self(reason.into())
    }
}

impl From<String> for Malformed {
    fn from(reason: String) -> Self {
        Self(reason.into())
    }
}

pub type Checked = Result<(), Malformed>;
pub type Format = fn(&str) -> Checked;

pub fn ensure(holds: bool, reason: &'static str) -> Checked {
    if holds { Ok(()) } else { Err(reason.into()) }
}

pub fn time(text: &str) -> Checked {
    let has_seconds = text.get(10..11) == Some("T") && text.get(16..17) == Some(":");
    let is_time = has_seconds && text.parse::<jiff::Timestamp>().is_ok();
    ensure(is_time, "it must look like `2024-01-31T12:00:00Z`")
}

/// As Go reads it: padded, and with line breaks anywhere.
pub fn is_base64(text: &str) -> bool {
    let mut symbols = text.bytes().filter(|byte| !matches!(byte, b'\r' | b'\n'));
    let is_digit = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/');
    let digits = symbols.clone().take_while(is_digit).count();
    let padding = symbols.clone().count() - digits;
    (digits + padding).is_multiple_of(4)
        && padding <= 2
        && symbols.by_ref().skip(digits).all(|byte| byte == b'=')
}

pub fn decode_base64(text: &str) -> Option<Vec<u8>> {
    let config = GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true);
    let engine = GeneralPurpose::new(&base64::alphabet::STANDARD, config);
    engine.decode(text.replace(['\r', '\n'], "")).ok()
}

/// Whether text in a custom resource is a pattern, or a placeholder that its operator fills in.
pub fn is_pattern(text: &str) -> bool {
    text.contains(['*', '?', '{', '$', '|', '(']) || text.starts_with(['!', '<', '>'])
}

/// A path inside a volume.
pub fn relative_path(text: &str) -> Checked {
    ensure(!text.starts_with('/'), "it may not start with `/`")?;
    path_without_parent(text)
}

/// The name of a file that the kubelet writes into a volume.
pub fn file_path(text: &str) -> Checked {
    relative_path(text)?;
    ensure(!text.starts_with(".."), "it may not start with `..`")
}

pub fn path_without_parent(text: &str) -> Checked {
    ensure(text.split('/').all(|step| step != ".."), "it may not contain `..`")
}

pub fn absolute_path(text: &str) -> Checked {
    ensure(text.starts_with('/'), "it must start with `/`")
}

/// The number in text such as `25%`.
pub fn percentage(text: &str) -> Option<i64> {
    text.strip_suffix('%').filter(|it| it.bytes().all(|byte| byte.is_ascii_digit()))?.parse().ok()
}
