//! A text that a schema's pattern takes.

use regex_syntax::hir::{Class, Hir, HirKind};

/// A longer one is no value that a user would give.
const MAX_BYTES: usize = 512;

/// It repeats each part as seldom as it may, but at least once.
pub fn sample(pattern: &str) -> Option<String> {
    let mut text = String::new();
    write(&regex_syntax::parse(pattern).ok()?, &mut text)?;
    Some(text)
}

fn write(part: &Hir, text: &mut String) -> Option<()> {
    match part.kind() {
        HirKind::Empty | HirKind::Look(_) => {}
        HirKind::Literal(literal) => text.push_str(std::str::from_utf8(&literal.0).ok()?),
        HirKind::Class(Class::Unicode(class)) => {
            let has =
                |letter: &char| class.iter().any(|it| (it.start()..=it.end()).contains(letter));
            text.push(('a'..='z').chain('1'..='9').chain('!'..='~').find(has)?);
        }
        HirKind::Class(Class::Bytes(_)) => return None,
        HirKind::Repetition(many) => {
            let count = (many.min as usize).clamp(1, MAX_BYTES + 1);
            (0..count).try_for_each(|_| write(&many.sub, text))?;
        }
        HirKind::Capture(group) => write(&group.sub, text)?,
        HirKind::Concat(parts) => parts.iter().try_for_each(|it| write(it, text))?,
        // Many patterns also take the empty default.
        HirKind::Alternation(choices) => {
            write(choices.iter().find(|it| it.properties().maximum_len() != Some(0))?, text)?;
        }
    }
    (text.len() <= MAX_BYTES).then_some(())
}

#[test]
fn a_sample_matches_its_pattern_unless_that_is_too_long() {
    for pattern in [r"^https?://[^/]+$", r"^$|^[0-9A-F]{8}-\d{2}$", r"^(dev|prod)(-\w+)*$"] {
        let text = sample(pattern).unwrap();
        assert!(!text.is_empty() && regex_lite::Regex::new(pattern).unwrap().is_match(&text));
    }
    assert_eq!(sample("((a{900}){900}){900}"), None);
}
