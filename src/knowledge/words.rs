//! The whole words in a value's key, and what `rules/words.toml` knows of them.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Vocabulary {
    pub switch: Vec<String>,
    pub verb: Vec<String>,
    pub making: Vec<String>,
    pub bringing: Vec<String>,
    pub outside: Vec<String>,
    pub security: Vec<String>,
    pub platform: Vec<String>,
    pub role: Vec<String>,
    pub listing: Vec<String>,
    pub naming: Vec<String>,
    pub routing: Vec<String>,
    pub overruling: Vec<String>,
    synonyms: Vec<Vec<String>>,
    pub additions: Vec<String>,
    kinds: BTreeMap<String, Vec<String>>,
}

pub static VOCABULARY: LazyLock<Vocabulary> = LazyLock::new(|| {
    toml::from_str(include_str!("../../rules/words.toml")).expect("a test reads this file")
});

impl Vocabulary {
    pub fn are_synonyms(&self, name: &str, other: &str) -> bool {
        let has = |group: &[String], name| group.iter().any(|word| word == name);
        self.synonyms.iter().any(|group| has(group, name) && has(group, other))
    }

    /// The phrases for a kind of object, in the singular and the plural.
    pub fn for_kind(&self, kind: &str) -> Vec<String> {
        let own = kind.to_ascii_lowercase();
        let others = self.kinds.get(kind).into_iter().flatten().cloned();
        [format!("{own}s"), own].into_iter().chain(others).collect()
    }
}

/// A name in lower case without its separators, and where its words start.
pub struct Words {
    letters: String,
    starts: Vec<usize>,
}

impl Words {
    pub fn of(name: &str) -> Self {
        let bytes = name.as_bytes();
        let (mut letters, mut starts) = (String::with_capacity(name.len()), Vec::with_capacity(8));
        for (at, letter) in bytes.iter().enumerate().filter(|it| it.1.is_ascii_alphanumeric()) {
            let before = at.checked_sub(1).map_or(b' ', |before| bytes[before]);
            // Capitals in a row are one word, but for a last one that starts the next.
            let starts_word = letter.is_ascii_uppercase()
                && (!before.is_ascii_uppercase()
                    || bytes.get(at + 1).is_some_and(u8::is_ascii_lowercase));
            starts
                .extend((starts_word || !before.is_ascii_alphanumeric()).then_some(letters.len()));
            letters.push(char::from(letter.to_ascii_lowercase()));
        }
        starts.push(letters.len());
        Self { letters, starts }
    }

    fn has_at(&self, start: usize, phrase: &str) -> bool {
        self.letters[start..].starts_with(phrase) && self.starts.contains(&(start + phrase.len()))
    }

    pub fn has(&self, phrases: &[impl AsRef<str>]) -> bool {
        self.starts.iter().any(|&at| phrases.iter().any(|phrase| self.has_at(at, phrase.as_ref())))
    }

    /// Whether more words follow one of the phrases at its start.
    pub fn goes_on_after(&self, phrases: &[String]) -> bool {
        phrases.iter().any(|phrase| self.has_at(0, phrase) && phrase.len() < self.letters.len())
    }

    /// The phrases that it ends with.
    pub fn endings(&self) -> impl Iterator<Item = &str> {
        self.starts.iter().map(|&at| &self.letters[at..])
    }

    pub fn ends_with(&self, phrases: &[impl AsRef<str>]) -> bool {
        self.endings().any(|end| phrases.iter().any(|phrase| phrase.as_ref() == end))
    }

    pub fn is(&self, phrases: &[String]) -> bool {
        phrases.contains(&self.letters)
    }

    /// The whole name as a phrase.
    pub fn into_phrase(self) -> String {
        self.letters
    }
}

#[test]
fn only_whole_words_count() {
    assert!(!Words::of("accessLog.enabled").has(&["ssl"]));
    assert!(Words::of("podSecurityContext.enabled").has(&VOCABULARY.security));
    assert!(Words::of("service.external_IPs").ends_with(&["externalips"]));
    assert!(!Words::of("transport").ends_with(&["port"]));
    assert!(Words::of("useTLS").goes_on_after(&VOCABULARY.verb));
    assert!(!Words::of("USERNAME_CLAIM").goes_on_after(&VOCABULARY.verb));
    assert!(Words::of("useTLSSecret").has(&["tls"]));
    assert!(!Words::of("username").goes_on_after(&VOCABULARY.verb));
}
