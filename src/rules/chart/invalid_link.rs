use go::url::Url;
use helm::field;
use yaml::Node;

use super::definition::Definition;
use crate::diagnostic::{Finding, Severity};
use crate::reading::Reading;
use crate::rules::{Check, Family, Rule};

pub static RULE: Rule = Rule {
    name: "invalid-link",
    family: Family::Chart,
    severity: Severity::Error,
    summary: "`helm lint` refuses a URL or an email address in Chart.yaml",
    page: include_str!("../../../rules/invalid-link.md"),
    check: Check::Chart(check),
};

/// Those that a maintainer's URL may have.
const SCHEMES: [&str; 7] = ["ftp://", "http://", "https://", "tcp://", "udp://", "ws://", "wss://"];

fn check(reading: &Reading, findings: &mut Vec<Finding>) {
    for definition in Definition::all(reading) {
        let is_given = |node: &Node| !node.text().is_empty();
        let of_maintainers = |name| {
            let entries = definition.field("maintainers").items();
            entries.map(move |entry| field(entry, name)).filter(is_given)
        };
        let mut report = |node, message: &str, help: &str| {
            findings.push(definition.finding(&RULE, node, message).with_help(help));
        };
        let icon = Some(definition.field("icon")).filter(is_given).map(|node| (node, "the icon"));
        let sources = definition.field("sources").items().map(|node| (node, "this source"));
        for (node, subject) in sources.chain(icon).filter(|it| !is_absolute_url(it.0.text())) {
            let help = "write all of it, as in `https://example.com/shop`";
            report(node, &format!("{subject} is not an absolute URL"), help);
        }
        for node in of_maintainers("email").filter(|node| !is_email(node.text())) {
            let help = "write one bare address, as in `ops@example.com`";
            report(node, "a maintainer's `email` is not an address", help);
        }
        for node in of_maintainers("url").filter(|node| !is_web_address(node.text())) {
            report(
                node,
                "a maintainer's `url` is not a URL",
                "write it as in `https://example.com/ops`",
            );
        }
    }
}

fn is_absolute_url(text: &str) -> bool {
    Url::parse_request(text.as_bytes()).is_ok_and(|url| !url.scheme.is_empty())
}

fn is_letter_or_digit(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '\u{A0}'..='\u{FFEF}')
}

/// Labels between dots, with `marks` only inside them. It may end in the dot of the root.
fn is_domain(text: &str, marks: &str) -> bool {
    text.strip_suffix('.').unwrap_or(text).split('.').all(|label| {
        label.starts_with(is_letter_or_digit)
            && label.ends_with(is_letter_or_digit)
            && label.chars().all(|it| is_letter_or_digit(it) || marks.contains(it))
    })
}

fn is_email(text: &str) -> bool {
    let Some((user, domain)) = text.rsplit_once('@') else { return false };
    let is_word = |word: &str| {
        let is_allowed = |it| is_letter_or_digit(it) || "!#$%&'*+-/=?^_`{|}~".contains(it);
        !word.is_empty() && word.chars().all(is_allowed)
    };
    let has_top_level = domain
        .trim_end_matches('.')
        .rsplit_once('.')
        .is_some_and(|(_, last)| last.trim_matches(|it: char| it.is_ascii_digit()) == last);
    user.split('.').all(is_word) && has_top_level && is_domain(domain, "-_~")
}

/// The scheme may be left out, if a dot or a port shows that a host is meant.
fn is_web_address(text: &str) -> bool {
    // Any other scheme passes for a part of the user's name.
    let from_user = || text.split_once("://").map(|it| it.1).filter(|rest| rest.contains('@'));
    let rest = SCHEMES.iter().find_map(|scheme| text.strip_prefix(scheme)).or_else(from_user);
    let rest = rest.unwrap_or(text);
    let is_host = |url: Url| {
        url.host.starts_with(b"[") || is_domain(&String::from_utf8_lossy(url.hostname()), "-_")
    };
    text.len() > 3
        && text.contains(['.', ':'])
        && !text.contains(|it: char| it.is_ascii_whitespace())
        && !rest.split('/').next().is_some_and(|authority| authority.ends_with(':'))
        && Url::parse(format!("http://{rest}").as_bytes()).is_ok_and(is_host)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// As `helm lint` 4.2 judges them.
    fn agrees(check: fn(&str) -> bool, taken: &[&str], refused: &[&str]) {
        taken.iter().for_each(|text| assert!(check(text), "{text}"));
        refused.iter().for_each(|text| assert!(!check(text), "{text}"));
    }

    #[test]
    fn absolute_urls() {
        agrees(
            is_absolute_url,
            &["file://logo.png", "data:image/png;base64,AA==", "https://a.io/b c", "a:b"],
            &[
                "",
                "/logo.png",
                "example.com/a",
                "git@example.com:a/b.git",
                "https://a b",
                "https://a.io/%zz",
            ],
        );
    }

    #[test]
    fn email_addresses() {
        agrees(
            is_email,
            &["a+b@example.com", "1+A@users.example.com.", "größe@bücher.de"],
            &[
                "ops",
                "a@localhost",
                "\"a\"@example.com",
                "a..b@example.com",
                "A <a@example.com>",
                "a@example.c1",
                "a@-b.io",
            ],
        );
    }

    #[test]
    fn web_addresses() {
        agrees(
            is_web_address,
            &[
                "example.com/ops",
                "https://example.com/@ops",
                "http://wiki",
                "wiki:80",
                "ssh://git@example.com",
                "mailto:a@example.com",
            ],
            &[
                "ops",
                "@ops",
                "git://example.com",
                "https://",
                "https://example.com/a b",
                "https://a..io",
                ".a.io",
            ],
        );
    }
}
