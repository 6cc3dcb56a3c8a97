//! Tells keys from values by the look of each line, for text that need not be YAML.

use std::ops::Range;

use bstr::ByteSlice;

/// Text that is neither a key nor punctuation: a value, a comment, or who knows what.
pub struct Word<'t> {
    pub range: Range<usize>,
    pub text: &'t [u8],
    /// Empty where it stands behind no key and in no list.
    pub key: &'t str,
    /// The key of the map that `key` is in.
    pub parent: &'t str,
}

impl Word<'_> {
    pub fn unquoted(&self) -> String {
        self.text.to_str_lossy().trim_matches(['"', '\'']).to_owned()
    }

    /// A template's action is code, and its values come from elsewhere.
    pub fn is_action(&self) -> bool {
        self.text.starts_with(b"{{") || self.text.contains_str("{{")
    }
}

/// The words in a range of whole lines.
pub fn words(text: &[u8], range: Range<usize>) -> Vec<Word<'_>> {
    let mut scanner = Scanner { text, at: 0, end: 0, open: Vec::new(), words: Vec::new() };
    let mut start = range.start;
    for line in text[range].split_inclusive(|byte| b"\r\n".contains(byte)) {
        (scanner.at, scanner.end) = (start, start + line.trim_ascii_end().len());
        scanner.line();
        start += line.len();
    }
    scanner.words
}

struct Scanner<'t> {
    text: &'t [u8],
    at: usize,
    /// Of the line.
    end: usize,
    /// The keys that the line is indented under, each with its column.
    open: Vec<(usize, &'t str)>,
    words: Vec<Word<'t>>,
}

impl<'t> Scanner<'t> {
    fn rest(&self) -> &'t [u8] {
        &self.text[self.at..self.end]
    }

    fn skip_blanks(&mut self) {
        self.at = self.end - self.rest().trim_ascii_start().len();
    }

    fn skip_sign(&mut self, sign: &str) -> bool {
        let rest = self.rest().strip_prefix(sign.as_bytes());
        let is_alone = rest.is_some_and(|rest| rest.first().is_none_or(u8::is_ascii_whitespace));
        if is_alone {
            self.at += sign.len();
            self.skip_blanks();
        }
        is_alone
    }

    fn line(&mut self) {
        let (start, mut is_item) = (self.at, false);
        self.skip_sign("---");
        self.skip_blanks();
        while self.skip_sign("-") {
            is_item = true;
        }
        if self.rest().is_empty() || self.rest().starts_with(b"#") || self.rest().starts_with(b"{{")
        {
            return self.take(self.rest().len(), ["", ""]);
        }
        let column = self.at - start;
        self.open.truncate(self.open.partition_point(|(indent, _)| *indent < column));
        let key = self.key();
        self.open.extend(key.map(|key| (column, key)));
        let mut keys =
            self.open.iter().rev().map(|(_, key)| *key).filter(|_| is_item || key.is_some());
        let keys = [keys.next(), keys.next()].map(Option::unwrap_or_default);
        match self.rest() {
            [b'|' | b'>', b'-' | b'+'] | [b'|' | b'>'] => {}
            [b'{' | b'[' | b'}' | b']', ..] if !self.rest().starts_with(b"{{") => self.flow(keys),
            rest => {
                let code = &rest[..rest.find(" #").unwrap_or(rest.len())];
                self.take(code.strip_suffix(b",").unwrap_or(code).len(), keys);
                self.skip_sign(",");
                self.take(self.rest().len(), ["", ""]);
            }
        }
    }

    fn flow(&mut self, mut keys: [&'t str; 2]) {
        let (mut outer, mut follows_key) = (Vec::new(), false);
        while let Some(&byte) = self.rest().first() {
            match byte {
                b'{' | b'[' if !self.rest().starts_with(b"{{") => outer.push((keys, byte)),
                b'}' | b']' => keys = outer.pop().map_or(["", ""], |(keys, _)| keys),
                b',' | b' ' | b'\t' => {}
                _ => {
                    let holder = outer.last().copied().unwrap_or_default();
                    let key = if follows_key { None } else { self.key() };
                    follows_key = key.is_some();
                    match key {
                        Some(key) => keys = [key, holder.0[0]],
                        None => {
                            self.take(flow_length(self.rest()), keys);
                            // In a map, what follows a value has no key yet.
                            keys = if holder.1 == b'[' { holder.0 } else { ["", ""] };
                        }
                    }
                    continue;
                }
            }
            self.at += 1;
            follows_key = false;
        }
    }

    fn key(&mut self) -> Option<&'t str> {
        let rest = self.rest();
        let quotes = usize::from(matches!(rest.first(), Some(b'"' | b'\'')));
        let is_of_name = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_-./".contains(byte);
        let name = &rest[quotes..quotes + rest[quotes..].iter().take_while(is_of_name).count()];
        let after =
            rest[quotes + name.len()..].strip_prefix(&rest[..quotes])?.strip_prefix(b":")?;
        if name.is_empty()
            || (quotes == 0 && after.first().is_some_and(|it| !it.is_ascii_whitespace()))
        {
            return None;
        }
        self.at = self.end - after.trim_ascii_start().len();
        name.to_str().ok()
    }

    fn take(&mut self, length: usize, [key, parent]: [&'t str; 2]) {
        let text = self.rest()[..length].trim_ascii_end();
        if !text.is_empty() {
            self.words.push(Word { range: self.at..self.at + text.len(), text, key, parent });
        }
        self.at += length;
        self.skip_blanks();
    }
}

/// How long the value is that starts a part of a `[…]` or a `{…}`.
fn flow_length(text: &[u8]) -> usize {
    let end = match text {
        [b'{', b'{', ..] => text.find("}}").map(|at| at + 2),
        [b'#', ..] => None,
        [quote @ (b'"' | b'\''), ..] => {
            (1..text.len()).find(|&at| text[at] == *quote && text[at - 1] != b'\\').map(|at| at + 1)
        }
        _ => text.find_byteset(",]}"),
    };
    end.unwrap_or(text.len())
}

#[test]
fn each_word_knows_its_keys() {
    let text = "a:\n  b: 1 # c\n  d:\n  - e=f\nwrapped\ng: {h: [i, 'j, k'], l: {{ m }}, n}\n\"o\": \"p\",\n";
    let described = words(text.as_bytes(), 0..text.len()).into_iter();
    let described: Vec<_> =
        described.map(|it| format!("{}.{}={}", it.parent, it.key, &text[it.range])).collect();
    assert_eq!(
        described.join(" | "),
        "a.b=1 | .=# c | a.d=e=f | .=wrapped | g.h=i | g.h='j, k' | g.l={{ m }} | .=n | .o=\"p\""
    );
}
