//! Keeps the user's secrets out of what chartlint prints, which often ends up in a public log.

mod excerpt;
mod find;
mod scan;

use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
pub use excerpt::{around_mark, in_doubt};
use find::{Content, Secret};
use helm::{Install, SetKind};
use memchr::memmem;
use rustc_hash::FxHashMap;
use source::{SourceFile, Span};

use crate::config::{FILE_NAME, has_yaml_extension};
use crate::diagnostic::{Finding, Resource};
use crate::knowledge::credential::{has_password_inside, may_hold_one, only_points_at_one};

pub const MASK: &str = "***";

/// A secret shorter than this could be any word, so it is masked only where it stands as a value.
const DISTINCTIVE_LENGTH: usize = 6;

/// Masks the findings of one input.
pub struct Mask<'a> {
    install: &'a Install,
    /// Whether the files that findings point at are themselves what the user gave.
    is_manifests: bool,
    by_flag: Vec<Secret>,
    by_file: FxHashMap<String, Rc<FileSecrets>>,
}

#[derive(Default)]
struct FileSecrets {
    all: Vec<Secret>,
    /// For each, the furthest end of any up to it. One secret may lie inside another.
    ends: Vec<usize>,
}

impl FileSecrets {
    fn of(file: &SourceFile, content: Content) -> Self {
        let all = find::secrets(&file.bytes, content);
        let furthest = |end: &mut usize, secret: &Secret| {
            *end = secret.range.end.max(*end);
            Some(*end)
        };
        Self { ends: all.iter().scan(0, furthest).collect(), all }
    }

    fn within(&self, range: Range<usize>) -> impl Iterator<Item = &Secret> {
        let later = &self.all[self.ends.partition_point(|&end| end <= range.start)..];
        let near = later.iter().take_while(move |secret| secret.range.start < range.end);
        near.filter(move |secret| secret.range.end > range.start)
    }
}

/// What is masked of a manifest wherever a finding points.
pub fn secrets_in(file: &Arc<SourceFile>) -> Vec<Span> {
    let secrets = find::secrets(&file.bytes, Content::Manifests).into_iter();
    secrets.filter(|it| it.is_certain).map(|secret| Span::new(file, secret.range)).collect()
}

/// For a message that may quote a flag or a setting.
pub fn without_credentials(text: &str) -> String {
    replace(text, find::assigned(text))
}

/// The ranges are sorted by their starts.
fn replace(text: &str, ranges: impl IntoIterator<Item = Range<usize>>) -> String {
    let (mut masked, mut done) = (String::new(), 0);
    for range in ranges {
        if range.start >= done {
            masked.extend([&text[done..range.start], MASK]);
        }
        done = done.max(range.end);
    }
    masked + &text[done..]
}

/// The texts to look for.
struct Needles(Vec<String>);

impl<'a> Mask<'a> {
    pub fn new(install: &'a Install, is_manifests: bool) -> Self {
        let by_flag = install.sets.iter().flat_map(|(kind, text)| secrets_of_flag(*kind, text));
        Self { install, is_manifests, by_flag: by_flag.collect(), by_file: FxHashMap::default() }
    }

    /// For text that may quote the flags.
    pub fn text(&self, text: &str) -> String {
        Needles::new(self.by_flag.iter().filter(|secret| secret.is_certain)).mask(text)
    }

    /// Masks what the finding says, and gives the source text that its excerpts must not show.
    pub fn finding(&mut self, finding: &mut Finding) -> Vec<Span> {
        let spans: Vec<Span> = finding
            .labels
            .iter()
            .map(|label| &label.span)
            .chain([&finding.span])
            .cloned()
            .collect();
        // Any value may be a secret once a template puts it into a Secret.
        let is_in_secret = !self.is_manifests
            && match &finding.resource {
                Some(resource) => resource.kind == "Secret",
                None => spans.iter().any(|span| is_template_of_secret(&span.file)),
            };
        let mut hidden = Vec::new();
        let given: Vec<_> =
            self.install.values_files.iter().map(|file| self.secrets_of(&file.as_yaml())).collect();
        let mut shown: Vec<_> = finding.resource.iter().flat_map(wrapped_lines).collect();
        for span in &spans {
            let is_given = self.is_given(&span.file);
            let secrets = self.secrets_of(&span.file);
            for secret in secrets.within(surroundings(span)) {
                if secret.is_certain || (is_given && is_in_secret) {
                    hidden.push(Span::new(&span.file, secret.range.clone()));
                    // What a chart sets under a credential's name is often the name of a Secret.
                    if self.is_manifests || finding.limits_check {
                        shown.push(secret.clone());
                    }
                }
            }
        }
        let secrets =
            given.iter().flat_map(|secrets| &secrets.all).chain(&shown).chain(&self.by_flag);
        let needles = Needles::new(secrets.filter(|secret| secret.is_certain || is_in_secret));
        for span in &spans {
            let near = surroundings(span);
            let Ok(text) = std::str::from_utf8(&span.file.bytes[near.clone()]) else { continue };
            let found = needles.find(text).into_iter();
            hidden.extend(
                found.map(|at| Span::new(&span.file, near.start + at.start..near.start + at.end)),
            );
        }
        let labels = finding.labels.iter_mut().map(|label| &mut label.message);
        let names = finding.resource.iter_mut().flat_map(|it| [&mut it.kind, &mut it.name]);
        let remarks = finding.help.iter_mut().chain(&mut finding.reason);
        for text in labels
            .chain(remarks)
            .chain(names.filter(|it| it.contains(' ')))
            .chain([&mut finding.message])
        {
            *text = needles.mask(text);
        }
        hidden
    }

    fn is_given(&self, file: &SourceFile) -> bool {
        self.install.values_files.iter().any(|given| given.path == file.path)
    }

    fn secrets_of(&mut self, file: &Arc<SourceFile>) -> Rc<FileSecrets> {
        let content = match () {
            () if self.is_given(file) => Some(Content::Values("")),
            () if file.path.ends_with(FILE_NAME) => None,
            () if self.is_manifests => Some(Content::Manifests),
            () if is_template(file) => Some(Content::Template),
            () => has_yaml_extension(file.path.as_ref()).then_some(Content::Values("")),
        };
        let read = || Rc::new(content.map(|it| FileSecrets::of(file, it)).unwrap_or_default());
        Rc::clone(self.by_file.entry(file.path.clone()).or_insert_with(read))
    }
}

/// A line of a Secret's data that has strayed below its kind or its name becomes a part of that.
fn wrapped_lines(Resource { kind, name, .. }: &Resource) -> impl Iterator<Item = Secret> {
    let tails = [kind, name].into_iter().filter_map(|text| Some(text.split_once(' ')?.1));
    let tails = tails.filter(|_| find::may_be_secret(kind));
    tails.map(|tail| Secret { range: 0..0, text: tail.into(), is_certain: true })
}

fn is_template(file: &SourceFile) -> bool {
    file.path.split('/').any(|folder| folder == "templates")
}

fn is_template_of_secret(file: &SourceFile) -> bool {
    is_template(file) && memmem::find(&file.bytes, b"kind: Secret").is_some()
}

/// All that an excerpt of the span may show: its first line, and one on either side.
fn surroundings(span: &Span) -> Range<usize> {
    let line = span.file.line_around(span.range.start);
    let above = span.file.line_around(line.start.saturating_sub(2));
    above.start..span.file.line_around(line.end + 2).end
}

fn secrets_of_flag(kind: SetKind, text: &str) -> Vec<Secret> {
    let mut pairs: Vec<(&str, String)> = Vec::new();
    for piece in text.split(',') {
        let is_open =
            |value: &str| matches!(kind, SetKind::Json | SetKind::Literal) || value.ends_with('\\');
        match (pairs.last_mut(), piece.split_once('=')) {
            (Some((_, value)), pair) if pair.is_none() || is_open(value) => {
                value.extend([",", piece])
            }
            (_, Some((key, value))) if !text.starts_with('{') => {
                pairs.push((key, value.to_owned()))
            }
            _ => pairs.push(("", piece.to_owned())),
        }
    }
    let mut secrets = Vec::new();
    for (key, value) in pairs.into_iter().filter(|(key, _)| !only_points_at_one(key)) {
        let texts: Vec<String> = match kind {
            SetKind::Json => {
                secrets.extend(find::secrets(value.as_bytes(), Content::Values(key)));
                continue;
            }
            SetKind::File => {
                let path = Some(std::path::Path::new(&value)).filter(|path| path.is_file());
                path.and_then(|path| std::fs::read_to_string(path).ok()).into_iter().collect()
            }
            _ if matches!(&*value, "true" | "false" | "null") => continue,
            // Helm reads what follows a bare comma as another key, and may quote that.
            _ => value
                .split(',')
                .map(String::from)
                .chain([value.replace('\\', ""), value.clone()])
                .collect(),
        };
        secrets.extend(texts.into_iter().map(|text| Secret {
            is_certain: may_hold_one(key) || has_password_inside(&text),
            range: 0..0,
            text,
        }));
    }
    secrets
}

impl Needles {
    fn new<'s>(secrets: impl Iterator<Item = &'s Secret>) -> Self {
        let mut needles = Vec::new();
        for Secret { text, .. } in secrets {
            needles.extend(text.lines().map(|line| line.trim().to_owned()));
            // YAML takes what follows one of these signs for a name, and its errors quote that.
            let name = text.strip_prefix(['*', '&', '!']).unwrap_or_default();
            let is_of_name =
                |letter: &char| letter.is_ascii_alphanumeric() || "_-".contains(*letter);
            needles.push(name.chars().take_while(is_of_name).collect());
            needles.push(text.escape_debug().to_string());
            needles.push(BASE64_STANDARD.encode(text));
        }
        needles.retain(|needle| !needle.is_empty());
        Self(needles)
    }

    fn find(&self, text: &str) -> Vec<Range<usize>> {
        let mut found = Vec::new();
        for needle in &self.0 {
            let is_distinctive = needle.len() >= DISTINCTIVE_LENGTH
                && (needle.len() >= 2 * DISTINCTIVE_LENGTH
                    || !needle.bytes().all(|byte| byte.is_ascii_lowercase()));
            // A message may cut a long value short, so a distinctive start is enough.
            let head = needle
                .char_indices()
                .nth(2 * DISTINCTIVE_LENGTH)
                .map_or(&**needle, |(at, _)| &needle[..at]);
            for (start, _) in text.match_indices(head) {
                let pairs = text[start..].chars().zip(needle.chars());
                let end = start
                    + pairs
                        .take_while(|(ours, theirs)| ours == theirs)
                        .map(|(letter, _)| letter.len_utf8())
                        .sum::<usize>();
                let (before, after) = (&text[..start], &text[end..]);
                let is_whole = end - start == needle.len() || after.starts_with(['…', '.']);
                let is_value = (before.ends_with(['`', '"', '\'', '=', '&'])
                    || before.ends_with(": "))
                    && (after.is_empty() || after.starts_with(['`', '"', '\'', ',', '\n', '\r']));
                if is_whole && (is_distinctive || is_value) {
                    found.push(start..end);
                }
            }
        }
        found.sort_by_key(|range| range.start);
        found
    }

    fn mask(&self, text: &str) -> String {
        replace(text, self.find(text))
    }
}

#[test]
fn flags_give_up_their_secrets_but_no_plain_words() {
    let sets = [
        (SetKind::Typed, r"user=bob,db.password=admin,api.token=t0p\,s3cret-and-quite-long"),
        (SetKind::Json, r#"auth={"user":"eve","password":"Hunter22"}"#),
    ];
    let install =
        Install { sets: sets.map(|(kind, text)| (kind, text.into())).into(), ..Install::default() };
    let mask = Mask::new(&install, false);
    assert_eq!(mask.text(sets[0].1), "user=bob,db.password=***,api.token=***");
    assert_eq!(
        mask.text("the admin of `eve` gave `admin`, xHunter22"),
        "the admin of `eve` gave `***`, x***"
    );
    assert_eq!(mask.text("`t0p,s3cret-and-q…` or SHVudGVyMjI="), "`***…` or ***");
}
