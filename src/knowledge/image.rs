//! What images need.

use std::fmt;
use std::sync::{Arc, LazyLock};

use schemars::JsonSchema;
use serde::Deserialize;

use super::glob;

/// What is known about an image. For each key, the first entry that matches and has it counts.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct Image {
    /// A pattern with `*` and `?` for the image, without tag or digest, or a list of them.
    #[serde(rename = "match")]
    patterns: AnyOf,
    /// The first version that the entry holds for, such as `0.8`.
    since: Option<String>,
    /// The variables that its entrypoint needs. An inner list means any one of these.
    needs_env: Option<Vec<AnyOf>>,
    /// The program for which the entrypoint needs them. `args` that start another need none.
    program: Option<String>,
    /// The files that must be mounted. An inner list means any one of these.
    needs_files: Option<Vec<AnyOf>>,
    /// Whether it works only with more rights than the baseline Pod Security Standard gives.
    needs_privileges: Option<bool>,
    /// The folders that it writes to.
    writes: Option<Vec<String>>,
    /// Its `USER`: a number or a name.
    user: Option<User>,
    /// Where these facts can be checked.
    #[expect(dead_code, reason = "it is for the reader")]
    source: Option<String>,
}

/// A name, or a list of names of which one is enough.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a string or a list of strings")]
pub enum AnyOf {
    One(String),
    Several(Vec<String>),
}

impl AnyOf {
    pub fn names(&self) -> &[String] {
        match self {
            Self::One(name) => std::slice::from_ref(name),
            Self::Several(names) => names,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a user's number or name")]
pub enum User {
    Id(u32),
    Name(String),
}

impl User {
    pub fn id(&self) -> Option<u32> {
        match self {
            Self::Id(id) => Some(*id),
            Self::Name(name) if name == "root" => Some(0),
            Self::Name(name) => name.parse().ok(),
        }
    }
}

impl fmt::Display for User {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Id(id) => write!(f, "user {id}"),
            Self::Name(name) => write!(f, "user `{name}`"),
        }
    }
}

pub(super) static BUILT_IN: LazyLock<Vec<Image>> =
    LazyLock::new(|| super::tables(include_str!("../../rules/images.toml")));

/// The user's entries, which win, and the built-in ones.
#[derive(Clone, Default)]
pub struct Images {
    user: Arc<[Image]>,
}

impl Images {
    pub fn new(user: Vec<Image>) -> Self {
        Self { user: user.into() }
    }

    pub fn user(&self, image: &str) -> Option<&User> {
        self.find(image, |entry| entry.user.as_ref())
    }

    /// What the entrypoint needs, given the first of `args`.
    pub fn needed_variables(&self, image: &str, first_argument: &str) -> &[AnyOf] {
        let starts = |program: &str| {
            first_argument.is_empty()
                || first_argument.starts_with('-')
                || first_argument == program
        };
        self.find(image, |entry| Some((entry.needs_env.as_deref()?, entry.program.as_deref())))
            .filter(|(_, program)| program.is_none_or(starts))
            .map_or(&[], |(needs, _)| needs)
    }

    pub fn needed_files(&self, image: &str) -> &[AnyOf] {
        self.find(image, |entry| entry.needs_files.as_deref()).unwrap_or_default()
    }

    pub fn needs_privileges(&self, image: &str) -> bool {
        self.find(image, |entry| entry.needs_privileges).unwrap_or_default()
    }

    pub fn written_folders(&self, image: &str) -> &[String] {
        self.find(image, |entry| entry.writes.as_deref()).unwrap_or_default()
    }

    fn find<'s, T>(&'s self, image: &str, fact: impl Fn(&'s Image) -> Option<T>) -> Option<T> {
        let reference = Reference::new(image);
        let mut entries = self.user.iter().chain(BUILT_IN.iter());
        entries.find_map(|entry| fact(entry).filter(|_| entry.covers(&reference)))
    }
}

impl Image {
    fn covers(&self, reference: &Reference) -> bool {
        let fits = |pattern: &String| {
            glob::matches(pattern, &reference.full_name) || glob::matches(pattern, reference.name)
        };
        let is_too_old = |since: &str| {
            version(reference.tag).next().is_some() && version(reference.tag).lt(version(since))
        };
        self.patterns.names().iter().any(fits) && !self.since.as_deref().is_some_and(is_too_old)
    }
}

/// The numbers that a tag starts with. A line such as `3.6` sorts before `3.6.6`.
fn version(tag: &str) -> impl Iterator<Item = u64> {
    let numbers = tag.trim_start_matches('v').split('-').next().unwrap_or_default();
    numbers.split('.').map_while(|number| number.parse().ok())
}

struct Reference<'i> {
    name: &'i str,
    /// With the registry and the `library/` that a short name stands for.
    full_name: String,
    tag: &'i str,
}

impl<'i> Reference<'i> {
    fn new(image: &'i str) -> Self {
        let tagged = image.split('@').next().unwrap_or_default();
        let (name, tag) =
            tagged.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).unwrap_or((tagged, ""));
        let short = name.strip_prefix("docker.io/").unwrap_or(name);
        let registry = match short.split_once('/') {
            None => "docker.io/library/",
            Some((host, _)) if host.contains(['.', ':']) || host == "localhost" => "",
            Some(_) => "docker.io/",
        };
        Self { name, full_name: [registry, short].concat(), tag }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn user(entries: &str, image: &str) -> Option<u32> {
        Images::new(crate::knowledge::tables(entries)).user(image)?.id()
    }

    #[test]
    fn short_names_and_mirrors_match() {
        for image in ["busybox", "docker.io/busybox:1@sha256:0", "cache:5000/library/busybox"] {
            assert_eq!(user("", image), Some(0), "{image}");
        }
        assert_eq!(user("", "example.com/team/busybox:1"), None);
    }

    #[test]
    fn the_users_entry_wins_from_its_version() {
        let entries = "[[image]]\nmatch = 'busybox'\nsince = '1.10'\nuser = 7";
        assert_eq!(user(entries, "busybox:v1.10.2-musl"), Some(7));
        assert_eq!(user(entries, "busybox:latest"), Some(7));
        assert_eq!(user(entries, "busybox:1.9"), Some(0));
    }
}
