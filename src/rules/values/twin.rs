//! The key that was probably meant, where a template or the user names one that is not there.

use source::suggest::{differing_bytes, nearest};

use crate::diagnostic::Finding;
use crate::knowledge::words::VOCABULARY;
use crate::reading::{KeyId, Keys, Reading};
use crate::rules::Remedy;

/// The longest stretch of a name that a slip of the fingers spoils.
const MAX_SLIP_BYTES: usize = 5;

/// From the surest to the least sure.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Likeness {
    /// A sibling that differs only in case, dashes or underscores.
    Case,
    /// A sibling that is a few keystrokes away.
    Spelling,
    Synonym,
    /// The same name under another map.
    Level,
    /// A sibling whose name has all the words of the other.
    Words,
}

#[derive(Clone, Copy)]
pub struct Twin {
    pub key: KeyId,
    /// The key that it is like.
    of: KeyId,
    pub likeness: Likeness,
    /// Whether nothing reads it.
    pub is_unread: bool,
}

impl Twin {
    /// Whether values.yaml has it to no effect.
    pub fn is_lost(self, keys: &Keys) -> bool {
        self.is_unread && keys[self.key].is_declared()
    }

    /// It is the answer if no other key is as like.
    fn remedy(self, keys: &Keys) -> Option<Remedy> {
        let names = |key| keys.names(keys.scope_of(self.of), key);
        let rank =
            |it: &Self| (it.likeness, it.is_unread, distance(&names(self.of), &names(it.key)));
        let is_alone =
            all(keys, self.of).iter().all(|it| it.key == self.key || rank(it) != rank(&self));
        let is_sure = self.likeness <= Likeness::Spelling;
        is_alone.then(|| Remedy::fields(&names(self.of), &names(self.key), is_sure))
    }

    /// Names it in the help, and shows where it is written.
    pub fn offer(self, keys: &Keys, finding: Finding) -> Finding {
        let finding = finding.with_help(format!("did you mean `{}`?", keys.own_path(self.key)));
        let finding = finding.with_remedy(self.remedy(keys));
        let label = if self.is_unread { "nothing reads this key" } else { "this key is close" };
        match keys[self.key].written.first() {
            Some(written) => finding.with_label(written.key_span(), label),
            None => finding,
        }
    }
}

/// The words of a name such as `heapOptions` or `access_key`.
pub fn words(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        text = &text[text.bytes().position(|byte| byte.is_ascii_alphanumeric())?..];
        let ends = |pair: &[u8]| {
            !pair[1].is_ascii_alphanumeric()
                || pair[1].is_ascii_uppercase() && !pair[0].is_ascii_uppercase()
        };
        let length = text.as_bytes().windows(2).position(ends).map_or(text.len(), |at| at + 1);
        let word;
        (word, text) = text.split_at(length);
        Some(word)
    })
}

fn letters(name: &str) -> impl Iterator<Item = u8> {
    name.bytes().filter(u8::is_ascii_alphanumeric).map(|byte| byte.to_ascii_lowercase())
}

/// True of `relabellings` and `relabelings`, but not of `podAffinity` and `nodeAffinity`.
fn is_misspelling(name: &str, other: &str) -> bool {
    // Most pairs differ in a long stretch, which is cheap to see.
    if differing_bytes(name, other) > MAX_SLIP_BYTES {
        return false;
    }
    let [ours, theirs] = [name, other].map(|name| name.bytes().filter(u8::is_ascii_digit));
    if ours.ne(theirs) || nearest(name, [other]).is_none() {
        return false;
    }
    let [ours, theirs] =
        [name, other].map(|name| words(name).map(str::to_ascii_lowercase).collect::<Vec<_>>());
    let is_near = |(ours, theirs): (&String, &String)| {
        // Opposites differ at the start, as `include` and `exclude` do.
        let is_long = ours.len().min(theirs.len()) >= 5 && ours[..1] == theirs[..1];
        strsim::osa_distance(ours, theirs) <= 1 + usize::from(is_long)
    };
    if ours.len() == theirs.len() {
        ours.iter().zip(&theirs).all(is_near)
    } else {
        strsim::osa_distance(&ours.concat(), &theirs.concat()) <= 1
    }
}

/// Whether `long` has each word of `short`, and more.
fn has_all_words(long: &str, short: &str) -> bool {
    let mut wanted = words(short).peekable();
    let has_letter = |letter: u8| long.bytes().any(|byte| byte.eq_ignore_ascii_case(&letter));
    short.len() < long.len()
        && letters(short).all(has_letter)
        && wanted.peek().is_some()
        && wanted.all(|word| words(long).any(|other| other.eq_ignore_ascii_case(word)))
}

/// Whether two names differ at most in case, dashes and underscores.
pub fn is_spelt_alike(name: &str, other: &str) -> bool {
    letters(name).eq(letters(other))
}

/// Whether one name is the other, mistyped.
pub fn is_slip(name: &str, other: &str) -> bool {
    is_spelt_alike(name, other) || is_misspelling(name, other)
}

/// How the name of a sibling is like `name`.
pub fn likeness(name: &str, other: &str) -> Option<Likeness> {
    if is_spelt_alike(name, other) {
        Some(Likeness::Case)
    } else if VOCABULARY.are_synonyms(name, other) {
        Some(Likeness::Synonym)
    } else if is_misspelling(name, other) {
        Some(Likeness::Spelling)
    } else {
        (has_all_words(name, other) || has_all_words(other, name)).then_some(Likeness::Words)
    }
}

/// How many names of two paths have no match in the other.
pub fn distance(path: &[&str], other: &[&str]) -> usize {
    let unmatched =
        |these: &[&str], those: &[&str]| these.iter().filter(|name| !those.contains(name)).count();
    unmatched(path, other) + unmatched(other, path)
}

/// The known keys that are like `key`, the likeliest first.
pub fn all(keys: &Keys, key: KeyId) -> Vec<Twin> {
    let (name, Some(parent)) = (keys[key].name, keys[key].parent) else { return Vec::new() };
    let is_other = |&other: &KeyId| other != key && keys[other].is_known() && !keys[other].is_any();
    let siblings = keys[parent].children.iter().copied().filter(is_other);
    let siblings = siblings.filter_map(|other| Some((other, likeness(name, keys[other].name)?)));
    let (scope, path) = (keys.scope_of(parent), keys.names(Keys::TOP, key));
    let namesakes = if keys.lists_entries(parent) { keys.named(name) } else { &[] };
    let namesakes = namesakes.iter().copied().filter(is_other).filter(|&other| {
        let there = keys.names(Keys::TOP, other);
        // The longer a name, the less likely it is that two keys share it by chance. The level
        // of a key in a comment is a guess.
        let reach = match keys[other].is_declared() {
            true => words(name).count(),
            false => usize::from(there.len() < path.len()),
        };
        !keys[other].is_item
            && distance(&path, &there) <= reach
            && keys.scope_of(other) == scope
            && keys.ancestry(key).all(|above| above != other)
    });
    let mut twins: Vec<Twin> = siblings
        .chain(namesakes.map(|other| (other, Likeness::Level)))
        .map(|(twin, likeness)| Twin {
            key: twin,
            of: key,
            likeness,
            is_unread: keys.is_unread(twin),
        })
        .collect();
    twins.sort_by_cached_key(|twin| {
        let is_close = twin.likeness == Likeness::Case;
        (
            !is_close,
            !twin.is_unread,
            twin.likeness,
            distance(&path, &keys.names(Keys::TOP, twin.key)),
        )
    });
    twins
}

/// Whether a template takes either key on purpose, as charts do with a key's old name.
pub fn stands_in(reading: &Reading, key: KeyId, twin: KeyId) -> bool {
    let is_under = |inner, outer| reading.keys.ancestry(inner).any(|above| above == outer);
    let mut pairs = reading.seen.stand_ins.iter();
    pairs.any(|&(absent, other)| is_under(absent, key) && is_under(other, twin))
}

pub fn of(keys: &Keys, key: KeyId) -> Option<Twin> {
    all(keys, key).into_iter().next()
}

#[test]
fn names_split_into_words() {
    let split = |name| words(name).collect::<Vec<_>>();
    assert_eq!(split("kafkaHeapOptions"), ["kafka", "Heap", "Options"]);
    assert_eq!(split("aws_access-key"), ["aws", "access", "key"]);
    assert_eq!(split("é baseURLé"), ["base", "URL"]);
}
