//! Image references, as the kubelet parses them.

use super::{Checked, ensure};

const LONGEST_NAME: usize = 255;
const LONGEST_TAG: usize = 128;

pub fn image(text: &str) -> Checked {
    ensure(!text.contains(char::is_whitespace), "it may not contain a space")?;
    ensure(!text.contains("://"), "it may not start with a scheme such as `https://`")?;
    let (rest, digest) = text.split_once('@').map_or((text, None), |it| (it.0, Some(it.1)));
    let (registry, rest) = match rest.split_once('/') {
        Some((first, rest)) if is_registry(first) => (Some(first), rest),
        _ => (None, rest),
    };
    let (repository, tag) = rest.split_once(':').map_or((rest, None), |it| (it.0, Some(it.1)));
    registry.map_or(Ok(()), check_registry)?;
    check_repository(repository)?;
    tag.map_or(Ok(()), check_tag)?;
    digest.map_or(Ok(()), check_digest)
}

/// Any other first part is a folder on Docker Hub.
fn is_registry(first: &str) -> bool {
    first.contains(['.', ':']) || first.contains(char::is_uppercase)
}

fn check_registry(registry: &str) -> Checked {
    let (host, port) = match registry.rsplit_once(':') {
        Some((host, port)) if !registry.ends_with(']') => (host, port),
        _ => (registry, "0"),
    };
    let is_label = |label: &str| {
        !(label.is_empty() || label.starts_with('-') || label.ends_with('-'))
            && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
    };
    let is_host = host.split('.').all(is_label) || (host.starts_with('[') && host.ends_with(']'));
    let is_port = !port.is_empty() && port.bytes().all(|byte| byte.is_ascii_digit());
    // What is no host may still be a folder, such as `my_team.eu`.
    let is_valid = (is_host && is_port) || check_repository(registry).is_ok();
    ensure(is_valid, "its registry must be a host name, with a port or without")
}

fn check_repository(repository: &str) -> Checked {
    ensure(!repository.is_empty(), "its repository is empty")?;
    ensure(!repository.contains(char::is_uppercase), "its repository must be in lower case")?;
    ensure(repository.len() <= LONGEST_NAME, "its repository is too long")?;
    let is_plain = |it: char| it.is_ascii_alphanumeric();
    let is_joint = |it: &str| matches!(it, "." | "_" | "__") || it.bytes().all(|byte| byte == b'-');
    repository.split('/').try_for_each(|part| {
        ensure(!part.is_empty(), "it has a `/` too many")?;
        let is_word = part.starts_with(is_plain)
            && part.ends_with(is_plain)
            && part.split(is_plain).all(is_joint);
        ensure(is_word, "its repository must be letters and digits, joined by `.`, `_`, `-` or `/`")
    })
}

fn check_tag(tag: &str) -> Checked {
    ensure(!tag.is_empty(), "its tag is empty")?;
    ensure(!tag.contains(':'), "it has two tags, or a digest without `@`")?;
    let is_allowed = |it: char| it.is_ascii_alphanumeric() || matches!(it, '_' | '.' | '-');
    if let Some(other) = tag.chars().find(|it| !is_allowed(*it)) {
        return Err(format!("its tag may not contain `{other}`").into());
    }
    ensure(!tag.starts_with(['.', '-']), "its tag may not start with `.` or `-`")?;
    ensure(tag.len() <= LONGEST_TAG, "its tag is too long")
}

fn check_digest(digest: &str) -> Checked {
    let is_digest = digest.split_once(':').is_some_and(|(algorithm, hex)| {
        matches!((algorithm, hex.len()), ("sha256", 64) | ("sha384", 96) | ("sha512", 128))
            && hex.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
    });
    ensure(is_digest, "its digest must be `sha256:` and 64 hexadecimal digits")
}
