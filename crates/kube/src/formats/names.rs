//! The kinds of name that Kubernetes tells apart.

use super::{Checked, Format, ensure};

fn at_most(text: &str, most: usize) -> Checked {
    if text.len() > most {
        return Err(format!("it has {} characters, and {most} are allowed", text.len()).into());
    }
    Ok(())
}

/// Letters, digits and `punctuation`.
fn made_of(text: &str, punctuation: &str) -> Checked {
    let is_allowed =
        |byte: u8| byte.is_ascii_alphanumeric() || punctuation.bytes().any(|it| it == byte);
    match text.bytes().position(|byte| !is_allowed(byte)).and_then(|at| text[at..].chars().next()) {
        None => ensure(!text.is_empty(), "a part of it is empty"),
        Some(' ') => Err("it may not contain a space".into()),
        Some(other) => Err(format!("it may not contain `{}`", other.escape_debug()).into()),
    }
}

/// With `punctuation` only inside.
fn word(text: &str, punctuation: &str) -> Checked {
    made_of(text, punctuation)?;
    let is_plain = |it: char| it.is_ascii_alphanumeric();
    ensure(text.starts_with(is_plain), "it must start with a letter or digit")?;
    ensure(text.ends_with(is_plain), "it must end with a letter or digit")
}

fn lower_case(text: &str) -> Checked {
    ensure(!text.bytes().any(|byte| byte.is_ascii_uppercase()), "it may not have capital letters")
}

pub fn dns_label(text: &str) -> Checked {
    word(text, "-").and(lower_case(text)).and(at_most(text, 63))
}

pub fn dns_label_from_letter(text: &str) -> Checked {
    dns_label(text)?;
    ensure(!text.starts_with(|it: char| it.is_ascii_digit()), "it must start with a letter")
}

pub fn subdomain(text: &str) -> Checked {
    word(text, "-.").and(lower_case(text)).and(at_most(text, 253))?;
    let is_torn = |pair: &[u8]| matches!(pair, b".." | b".-" | b"-.");
    ensure(
        !text.as_bytes().windows(2).any(is_torn),
        "each `.` must stand between letters or digits",
    )
}

/// A subdomain, which may end in the dot of the root.
pub fn domain(text: &str) -> Checked {
    subdomain(text.strip_suffix('.').unwrap_or(text))
}

/// A subdomain, or `*.` before one.
pub fn host(text: &str) -> Checked {
    let rest = text.strip_prefix("*.").unwrap_or(text);
    ensure(!rest.contains('*'), "a wildcard must be the whole first part, as in `*.example.com`")?;
    subdomain(rest)
}

/// A name that only has to fit in a URL.
pub fn path_segment(text: &str) -> Checked {
    ensure(!text.contains(['/', '%']), "it may not contain `/` or `%`")?;
    ensure(!matches!(text, "." | ".."), "it may not be `.` or `..`")
}

/// `name` or `example.com/name`.
pub fn qualified_name(text: &str) -> Checked {
    let Some((prefix, name)) = text.split_once('/') else {
        return word(text, "-_.").and(at_most(text, 63));
    };
    subdomain(prefix).map_err(|reason| format!("before the `/`, {reason}"))?;
    word(name, "-_.").and(at_most(name, 63)).map_err(|it| format!("after the `/`, {it}").into())
}

/// As a qualified name, but in any case.
pub fn annotation_key(text: &str) -> Checked {
    qualified_name(text).or_else(|_| qualified_name(&text.to_lowercase()))
}

pub fn label_value(text: &str) -> Checked {
    if text.is_empty() { Ok(()) } else { word(text, "-_.").and(at_most(text, 63)) }
}

pub fn port_name(text: &str) -> Checked {
    word(text, "-").and(lower_case(text)).and(at_most(text, 15))?;
    ensure(!text.contains("--"), "it may not contain `--`")?;
    ensure(text.bytes().any(|byte| byte.is_ascii_lowercase()), "it must contain a letter")
}

/// A key of a ConfigMap or Secret.
pub fn data_key(text: &str) -> Checked {
    made_of(text, "-_.").and(at_most(text, 253))?;
    ensure(text != "." && !text.starts_with(".."), "it may not be `.` or start with `..`")
}

/// What servers ask of a variable's name without `RelaxedEnvironmentVariableValidation`.
pub fn strict_env_name(text: &str) -> Checked {
    data_key(text)?;
    ensure(!text.starts_with(|it: char| it.is_ascii_digit()), "it may not start with a digit")
}

pub fn env_name(text: &str) -> Checked {
    let is_allowed = |byte| matches!(byte, b' '..=b'~') && byte != b'=';
    ensure(text.bytes().all(is_allowed), "it may have only printable ASCII, and no `=`")
}

pub fn header_name(text: &str) -> Checked {
    made_of(text, "-")
}

pub fn sysctl_name(text: &str) -> Checked {
    lower_case(text).and(at_most(text, 253))?;
    text.split(['.', '/']).try_for_each(|part| word(part, "-_"))
}

/// A CSI driver's name.
pub fn driver_name(text: &str) -> Checked {
    subdomain(&text.to_lowercase()).and(at_most(text, 63))
}

/// `example.com/some/path`, which names a controller.
pub fn domain_path(text: &str) -> Checked {
    let (domain, path) = text.split_once('/').ok_or("it must look like `example.com/name`")?;
    subdomain(domain).and(made_of(path, "/-._~%!$&'()*+,;=:"))
}

/// The start of a name, which may end in `-`.
pub fn prefix_of(format: Format, text: &str) -> Checked {
    text.strip_suffix('-').map_or_else(|| format(text), |stem| format(&format!("{stem}a")))
}
