//! The tests whose result is known before the script runs, as a template's output often makes it.

use source::UNKNOWN;

use super::Command;

/// Whether the command succeeds, if its words alone decide that.
pub fn of(command: &Command) -> Option<bool> {
    let words: Vec<&str> = command.words.iter().map(|word| word.text.as_str()).collect();
    match words[..] {
        ["true" | ":"] => Some(true),
        ["false"] => Some(false),
        ["test" | "[[", ref test @ ..] | ["[", ref test @ .., "]"] => holds(test),
        _ => None,
    }
}

fn holds(test: &[&str]) -> Option<bool> {
    if test.iter().any(|word| word.contains(UNKNOWN)) {
        return None;
    }
    match *test {
        ["!", ref rest @ ..] => holds(rest).map(|holds| !holds),
        ["-z", text] => Some(text.is_empty()),
        ["-n", text] | [text] => Some(!text.is_empty()),
        [text, "=" | "==", pattern] => matches(text, pattern),
        [text, "!=", pattern] => matches(text, pattern).map(|holds| !holds),
        [left, operator, right] => {
            let order = left.parse::<i64>().ok()?.cmp(&right.parse().ok()?);
            Some(match operator {
                "-eq" => order.is_eq(),
                "-ne" => order.is_ne(),
                "-lt" => order.is_lt(),
                "-le" => order.is_le(),
                "-gt" => order.is_gt(),
                "-ge" => order.is_ge(),
                _ => return None,
            })
        }
        _ => None,
    }
}

/// Not known for a pattern with wildcards, which quotes may have made plain.
pub fn matches(text: &str, pattern: &str) -> Option<bool> {
    let is_plain = !pattern.contains(['*', '?', '[']) && !pattern.contains(UNKNOWN);
    (is_plain && !text.contains(UNKNOWN)).then(|| text == pattern)
}
