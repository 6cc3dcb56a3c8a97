//! Images that may be other bytes tomorrow.

use kube::Pod;

use crate::diagnostic::Severity;
use crate::rules::{Check, Context, Family, Rule};

pub static RULE: Rule = Rule {
    name: "floating-tag",
    family: Family::Policy,
    severity: Severity::Warning,
    summary: "An image has no tag, or one that moves",
    page: include_str!("../../../rules/floating-tag.md"),
    check: Check::Pod(check),
};

const MOVING_TAGS: &[&str] = &[
    "canary", "dev", "develop", "edge", "head", "latest", "lts", "main", "master", "nightly",
    "stable",
];

fn check<'a>(pod: &Pod<'a>, cx: &mut Context<'a>) {
    for container in pod.containers() {
        let node = container.node.get("image");
        let image = node.text();
        if image.is_empty() || image.contains('@') {
            continue;
        }
        // A colon before the last slash is that of a registry's port.
        let tag = image.rsplit_once(':').map(|(_, tag)| tag).filter(|tag| !tag.contains('/'));
        let (part, message) = match tag {
            None => (0..image.len(), format!("image `{image}` has no tag, which means `latest`")),
            Some(tag) if is_moving(tag) => (
                image.len() - tag.len()..image.len(),
                format!("image `{image}` has a tag that moves"),
            ),
            Some(_) => continue,
        };
        cx.report(&RULE, (node, part), message).help("name a version or a digest");
    }
}

/// `latest-alpine` and `pg16-latest` move, but `main-4f2a91c` does not.
fn is_moving(tag: &str) -> bool {
    let has_moving_word = tag.split('-').any(|word| MOVING_TAGS.contains(&word));
    tag.split('-').any(|word| word == "latest")
        || (has_moving_word && !tag.contains(|letter: char| letter.is_ascii_digit()))
}
