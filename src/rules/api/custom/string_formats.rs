//! The `format` of a string in a CRD's schema.

use go::url::Url;
use kube::formats;

/// A server ignores a format that it does not know.
pub fn allows(format: &str, text: &str) -> bool {
    match format.replace('-', "").as_str() {
        "byte" => !text.is_empty() && formats::is_base64(text),
        "datetime" => formats::time(&text.to_uppercase()).is_ok(),
        "date" => text.len() == 10 && text.parse::<jiff::civil::Date>().is_ok(),
        "duration" => is_duration(text),
        "ipv4" => formats::parse_ip(text).is_some() && text.contains('.'),
        "ipv6" => formats::parse_ip(text).is_some() && text.contains(':'),
        "cidr" => formats::parse_cidr(text).is_some(),
        "mac" => is_mac(text),
        "hostname" => !text.is_ascii() || is_hostname(text),
        "uri" => Url::parse_request(text.as_bytes()).is_ok(),
        "email" => is_mailbox(text),
        "uuid" => uuid_digits(text).is_some(),
        "uuid3" => uuid_digits(text).is_some_and(|digits| digits[12] == b'3'),
        "uuid4" => is_variant_uuid(text, b'4'),
        "uuid5" => is_variant_uuid(text, b'5'),
        "bsonobjectid" => is_hex(text, &[24]),
        "hexcolor" => is_hex(text.strip_prefix('#').unwrap_or(text), &[3, 6]),
        _ => true,
    }
}

fn is_hex(text: &str, lengths: &[usize]) -> bool {
    lengths.contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Each of its dashes may be left out.
fn uuid_digits(text: &str) -> Option<Vec<u8>> {
    let mut rest = text;
    for length in [8, 4, 4, 4] {
        let (_, after) =
            rest.split_at_checked(length).filter(|(group, _)| is_hex(group, &[length]))?;
        rest = after.strip_prefix('-').unwrap_or(after);
    }
    is_hex(rest, &[12]).then(|| text.replace('-', "").into_bytes())
}

fn is_variant_uuid(text: &str, version: u8) -> bool {
    uuid_digits(text).is_some_and(|digits| digits[12] == version && b"89abAB".contains(&digits[16]))
}

/// Of 6, 8 or 20 bytes.
fn is_mac(text: &str) -> bool {
    [(':', 2), ('-', 2), ('.', 4)].into_iter().any(|(separator, width)| {
        let mut groups = text.split(separator);
        matches!(groups.clone().count() * width / 2, 6 | 8 | 20)
            && groups.all(|it| is_hex(it, &[width]))
    })
}

/// A server takes a dash in a name without dots only as its second character.
fn is_hostname(text: &str) -> bool {
    let is_plain = |it: char| it.is_ascii_alphanumeric() || "$+<=>^`|~".contains(it);
    let is_label = |label: &str| {
        label.starts_with(is_plain)
            && label.len() <= 63
            && label.chars().all(|it| is_plain(it) || it == '-')
    };
    match text.rsplit_once('.') {
        None => is_label(text) && text.rfind('-').is_none_or(|at| at == 1),
        Some((labels, last)) => {
            text.len() <= 255
                && labels.split('.').all(|label| is_label(label) && !label.ends_with('-'))
                && (2..=63).contains(&last.len())
                && last.bytes().all(|byte| byte.is_ascii_alphabetic())
        }
    }
}

/// Go's form, or any text in which a number has a unit, such as `3 weeks`.
fn is_duration(text: &str) -> bool {
    const SHORT: [&str; 11] = ["ns", "us", "µs", "ms", "s", "m", "h", "hr", "d", "w", "wk"];
    const STEMS: [&str; 8] = ["nano", "micro", "milli", "sec", "min", "hour", "day", "week"];
    let starts_with_unit = |rest: &str| {
        let unit =
            rest.trim_start().split(|it: char| !it.is_alphabetic()).next().unwrap_or_default();
        let unit = unit.to_lowercase();
        SHORT.contains(&unit.as_str()) || STEMS.iter().any(|stem| unit.starts_with(stem))
    };
    go::duration::parse(text).is_some()
        || text.split(|it: char| it.is_ascii_digit()).skip(1).any(starts_with_unit)
}

/// One address, which may have a name before it or a comment after it.
fn is_mailbox(text: &str) -> bool {
    let in_brackets = text.rsplit_once('<').and_then(|(_, rest)| rest.split_once('>'));
    let address = match in_brackets {
        Some((address, _)) => address,
        None => text.rsplit_once('(').filter(|_| text.ends_with(')')).map_or(text, |it| it.0),
    };
    let is_dotted = |part: &str| {
        let is_special = |it: char| it.is_ascii_control() || " \"(),:;<>@[\\]".contains(it);
        part.split('.').all(|word| !word.is_empty() && !word.contains(is_special))
    };
    let is_between =
        |part: &str, open, close| part.len() > 2 && part.starts_with(open) && part.ends_with(close);
    address.trim().rsplit_once('@').is_some_and(|(user, domain)| {
        (is_dotted(user) || is_between(user, '"', '"'))
            && (is_dotted(domain) || is_between(domain, '[', ']'))
    })
}
