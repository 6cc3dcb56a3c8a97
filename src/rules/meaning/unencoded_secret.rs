//! Plain text that happens to be valid base64.

use kube::Object;

use crate::diagnostic::Severity;
use crate::rules::{Check, Context, Family, Rule};

pub static RULE: Rule = Rule {
    name: "unencoded-secret",
    family: Family::Values,
    severity: Severity::Warning,
    summary: "A word stands in a Secret's `data` without base64, so a pod reads other bytes",
    page: include_str!("../../../rules/unencoded-secret.md"),
    check: Check::Object(check),
};

fn check<'a>(secret: &Object<'a>, cx: &mut Context<'a>) {
    if secret.kind != "Secret" || !secret.is_built_in() {
        return;
    }
    for datum in secret.data().filter(|it| it.is_encoded && is_typed_word(it.node.text())) {
        if datum.text().is_none() {
            let message =
                format!("`{}` is a plain word, which is decoded as if it were base64", datum.key);
            cx.report(&RULE, datum.node, message)
                .at_action()
                .help("encode it, as `b64enc` does, or put it under `stringData`");
        }
    }
}

/// Such as `changeme` or `Admin123`. Any other length the server refuses, and the base64 of a key
/// has capitals further in.
fn is_typed_word(text: &str) -> bool {
    let letters = text.trim_end_matches(|it: char| it.is_ascii_digit()).as_bytes();
    text.len().is_multiple_of(4)
        && matches!(letters, [first, rest @ ..] if first.is_ascii_alphabetic()
            && rest.len() >= 3
            && rest.iter().all(u8::is_ascii_lowercase))
}
