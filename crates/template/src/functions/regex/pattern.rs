//! Compiled patterns, kept for all renders of a thread.

use std::borrow::Cow;
use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use value::CallError;
use value::limits;

use super::dialect;

/// From this length of text on, the full engine's speed repays its slow compiler.
const LONG_TEXT: usize = 8 << 10;
/// What compiling for the full engine counts as at most, in bytes handled.
const MOST_COMPILING_EFFORT: usize = 4 << 20;
const MAX_CACHED: usize = 100;

pub type Groups = Vec<Option<Range<usize>>>;
type Compiled = Result<Rc<Pattern>, PatternError>;

#[derive(Clone, Debug, thiserror::Error)]
#[error("`{pattern}` is not a valid pattern: {reason}")]
pub struct PatternError {
    pattern: String,
    reason: String,
}

impl From<PatternError> for CallError {
    fn from(error: PatternError) -> Self {
        Self::argument(error)
    }
}

pub struct Pattern {
    engine: Engine,
    /// The index of each named group.
    names: Vec<(String, usize)>,
    /// About how long it would be with its counted repeats written out.
    size: usize,
}

enum Engine {
    /// Compiles in microseconds, and knows no Unicode tables.
    Lite(regex_lite::Regex),
    Full(regex::Regex),
}

/// The same offsets as `content`, with one character for each byte that is not UTF-8.
pub fn searchable(content: &[u8]) -> Cow<'_, str> {
    str::from_utf8(content).map(Cow::Borrowed).unwrap_or_else(|_| {
        let chunks = content.utf8_chunks();
        chunks
            .map(|chunk| chunk.valid().to_owned() + &"\x1a".repeat(chunk.invalid().len()))
            .collect()
    })
}

fn expanded_size(source: &str) -> usize {
    let counts = source.split('{').skip(1).filter_map(|rest| rest.split_once('}'));
    let counts = counts.flat_map(|(counts, _)| counts.split(',').flat_map(str::parse::<usize>));
    source.len() * counts.max().unwrap_or(1).clamp(1, 1000)
}

impl Pattern {
    /// The pattern, compiled in the way that suits a search in `content`.
    pub fn cached(source: &[u8], content: &[u8]) -> Compiled {
        thread_local! {
            static CACHES: RefCell<[FxHashMap<Vec<u8>, Compiled>; 2]> = RefCell::default();
        }

        let is_demanding = content.len() > LONG_TEXT || !content.is_ascii();
        CACHES.with_borrow_mut(|caches| {
            let cache = &mut caches[usize::from(is_demanding)];
            if let Some(compiled) = cache.get(source) {
                return compiled.clone();
            }
            if cache.len() >= MAX_CACHED {
                cache.clear();
            }
            let compiled = Self::compile(source, is_demanding).map(Rc::new);
            cache.entry(source.to_vec()).or_insert(compiled).clone()
        })
    }

    fn compile(source: &[u8], is_demanding: bool) -> Result<Self, PatternError> {
        let invalid = |reason: &str| PatternError {
            pattern: String::from_utf8_lossy(source).into_owned(),
            reason: reason.to_owned(),
        };
        let source = str::from_utf8(source).map_err(|_| invalid("it is not UTF-8"))?;
        let size = expanded_size(source);
        limits::spend(size * 16);
        let translation = dialect::translate(source).map_err(invalid)?;
        let lite = (!is_demanding).then(|| regex_lite::Regex::new(&translation.text));
        let engine = match lite {
            Some(Ok(lite)) => Engine::Lite(lite),
            _ => {
                // `\b` is ASCII in Go and in the small engine, which cannot be told so.
                let text = translation.text.replace(r"\b", r"(?-u:\b)").replace(r"\B", r"(?-u:\B)");
                limits::spend((size * 4000).min(MOST_COMPILING_EFFORT));
                Engine::Full(regex::Regex::new(&text).map_err(|error| {
                    invalid(error.to_string().rsplit("error: ").next().unwrap_or_default())
                })?)
            }
        };
        Ok(Self { engine, names: translation.names, size })
    }

    fn find_at(&self, text: &str, start: usize) -> Option<Range<usize>> {
        let found = match &self.engine {
            Engine::Lite(regex) => regex.find_at(text, start).map(|found| found.range()),
            Engine::Full(regex) => regex.find_at(text, start).map(|found| found.range()),
        };
        // The small engine may try every part of the pattern on each byte.
        let per_byte = if matches!(self.engine, Engine::Lite(_)) { 4 + self.size / 2 } else { 4 };
        limits::spend(
            (found.as_ref().map_or(text.len(), |found| found.end) - start + 1) * per_byte,
        );
        found
    }

    /// As in Go, an empty match right after another match does not count.
    pub fn find_all(&self, text: &str) -> impl Iterator<Item = Range<usize>> {
        let (mut start, mut last_end) = (0, None);
        std::iter::from_fn(move || {
            while start <= text.len() {
                let found = self.find_at(text, start)?;
                let next = text[found.end..].chars().next().map_or(1, char::len_utf8);
                start = found.end + if found.is_empty() { next } else { 0 };
                if last_end.replace(found.end) != Some(found.end) {
                    return Some(found);
                }
            }
            None
        })
    }

    pub fn groups_at(&self, text: &str, start: usize) -> Groups {
        let groups = match &self.engine {
            Engine::Lite(regex) => regex.captures_at(text, start).map(|groups| {
                groups.iter().map(|group| group.map(|found| found.range())).collect()
            }),
            Engine::Full(regex) => regex.captures_at(text, start).map(|groups| {
                groups.iter().map(|group| group.map(|found| found.range())).collect()
            }),
        };
        groups.unwrap_or_default()
    }

    pub fn group_index(&self, name: &str) -> Option<usize> {
        let number = name.parse().ok().filter(|_| name == "0" || !name.starts_with('0'));
        number.or_else(|| self.names.iter().find(|named| named.0 == name).map(|named| named.1))
    }
}
