//! Keeps users' text from being read as anything but text.

use std::fmt::Write;

use source::UNKNOWN;

/// Whether a character steers a terminal or the direction of text, or is not allowed in XML.
pub fn is_unsafe(letter: char) -> bool {
    letter.is_control()
        || matches!(letter, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}' | '\u{FFFE}' | '\u{FFFF}')
}

/// One line, in which unsafe characters are spelt out.
pub fn line(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for letter in text.replace(UNKNOWN, "?").chars() {
        if is_unsafe(letter) {
            safe.extend(letter.escape_default());
        } else {
            safe.push(letter);
        }
    }
    safe
}

/// Breaks up what CI runners obey in a log: a line that starts with `::`, and `##[` or `##vso[`
/// anywhere.
pub fn log(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        if line.trim_start().starts_with("::") {
            safe.push('\\');
        }
        safe.push_str(line);
    }
    safe.replace("##[", r"##\[").replace("##vso[", r"##vso\[")
}

/// The same JSON value, in a spelling that is safe in a terminal and in a log.
pub fn json(value: &impl serde::Serialize) -> String {
    let text = serde_json::to_string_pretty(value).expect("reports have only text as keys");
    let mut safe = String::with_capacity(text.len() + 1);
    for letter in text.replace("##", r"#\u0023").chars() {
        if letter != '\n' && is_unsafe(letter) {
            let _ = write!(safe, "\\u{:04x}", u32::from(letter));
        } else {
            safe.push(letter);
        }
    }
    safe + "\n"
}

/// For an element or an attribute.
pub fn xml(text: &str) -> String {
    let lines: Vec<String> = text.split('\n').map(line).collect();
    let replacements = [
        ("&", "&amp;"),
        ("<", "&lt;"),
        (">", "&gt;"),
        ("\"", "&quot;"),
        ("##", "#&#35;"),
        ("\n", "&#10;"),
    ];
    replacements.iter().fold(lines.join("\n"), |text, (from, to)| text.replace(from, to))
}

/// For a cell of a table. Text in backticks stays code. A word with `@`, `:` or `www.` becomes
/// code as well, as GitHub would make a link of it.
pub fn markdown(text: &str) -> String {
    let text = line(text);
    let pieces: Vec<&str> = text.split('`').collect();
    let mut safe = String::new();
    for (index, piece) in pieces.iter().enumerate() {
        if index % 2 == 1 && index + 1 < pieces.len() {
            safe += &code(piece);
            continue;
        }
        for word in piece.split_inclusive(' ') {
            let bare = word.trim_end_matches([' ', ':']);
            if bare.contains(['@', ':']) || bare.to_lowercase().contains("www.") {
                safe += &(code(bare) + &word[bare.len()..]);
            } else {
                safe += &entities(word);
            }
        }
    }
    safe
}

/// Code in a cell of a table. Markdown is still read between the tags, hence the entities.
pub fn code(text: &str) -> String {
    format!("<code>{}</code>", entities(&line(text)))
}

fn entities(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for letter in text.chars() {
        if "&<>[]\\`*_~|$!#".contains(letter) {
            let _ = write!(safe, "&#{};", u32::from(letter));
        } else {
            safe.push(letter);
        }
    }
    safe
}

/// A word of a POSIX shell command.
pub fn shell_word(word: &str) -> String {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "_-./=,:@+".contains(letter);
    if !word.is_empty() && word.chars().all(is_plain) {
        return word.to_owned();
    }
    if !word.contains(is_unsafe) {
        return format!("'{}'", word.replace('\'', r"'\''"));
    }
    let bytes = word.bytes().flat_map(u8::escape_ascii).map(char::from);
    format!("$'{}'", bytes.collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shell_words_are_quoted_only_where_needed() {
        assert_eq!(shell_word("a.b=true"), "a.b=true");
        assert_eq!(shell_word("a[0]=it's $HOME"), r"'a[0]=it'\''s $HOME'");
        assert_eq!(shell_word("a='b\nc"), r"$'a=\'b\nc'");
        assert_eq!(shell_word(""), "''");
    }

    #[test]
    fn markdown_keeps_only_code() {
        assert_eq!(
            markdown("`a|b` <i> @all `"),
            "<code>a&#124;b</code> &#60;i&#62; <code>@all</code> "
        );
    }

    #[test]
    fn json_keeps_its_value() {
        let text = "###[error]\u{9b}\u{202e}\n";
        assert_eq!(json(&text), "\"#\\u0023#[error]\\u009b\\u202e\\n\"\n");
        assert_eq!(serde_json::from_str::<String>(&json(&text)).unwrap(), text);
    }
}
