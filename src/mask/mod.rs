//! Keeps the user's secrets out of what chartlint prints, which often ends up in a public log.

mod find;

use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use find::Secret;
use helm::{Install, SetKind};
use memchr::memmem;
use rustc_hash::FxHashMap;
use source::{SourceFile, Span};

use crate::config::has_yaml_extension;
use crate::diagnostic::Finding;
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
    by_file: FxHashMap<String, Rc<[Secret]>>,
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
        let mut given: Vec<_> =
            self.install.values_files.iter().map(|file| self.secrets_of(file)).collect();
        for span in &spans {
            let is_given = self.install.values_files.iter().any(|file| file.path == span.file.path);
            let secrets = self.secrets_of(&span.file);
            let near = surroundings(span);
            let first = secrets.partition_point(|secret| secret.range.end <= near.start);
            let shown = secrets[first..].iter().take_while(|secret| secret.range.start < near.end);
            let shown: Vec<_> = shown
                .filter(|secret| secret.is_certain || (is_given && is_in_secret))
                .cloned()
                .collect();
            hidden.extend(shown.iter().map(|secret| Span::new(&span.file, secret.range.clone())));
            if self.is_manifests {
                given.push(shown.into());
            }
        }
        let secrets = given.iter().flat_map(|secrets| secrets.iter()).chain(&self.by_flag);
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
        for text in
            labels.chain(&mut finding.help).chain(&mut finding.reason).chain([&mut finding.message])
        {
            *text = needles.mask(text);
        }
        hidden
    }

    fn secrets_of(&mut self, file: &Arc<SourceFile>) -> Rc<[Secret]> {
        let is_data = self.is_manifests
            || self.install.values_files.iter().any(|given| given.path == file.path)
            || (has_yaml_extension(file.path.as_ref()) && !is_template(file));
        let read = || if is_data { find::secrets(&file.bytes, "").into() } else { Rc::default() };
        Rc::clone(self.by_file.entry(file.path.clone()).or_insert_with(read))
    }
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
        let texts = match kind {
            SetKind::Json => {
                secrets.extend(find::secrets(value.as_bytes(), key));
                continue;
            }
            SetKind::File => {
                let path = Some(std::path::Path::new(&value)).filter(|path| path.is_file());
                path.and_then(|path| std::fs::read_to_string(path).ok()).into_iter().collect()
            }
            _ if matches!(&*value, "true" | "false" | "null") => continue,
            _ => vec![value.replace('\\', ""), value],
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
                let is_value = (before.ends_with(['`', '"', '\'', '=']) || before.ends_with(": "))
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
        let (mut masked, mut done) = (String::new(), 0);
        for range in self.find(text) {
            if range.start >= done {
                masked.extend([&text[done..range.start], MASK]);
            }
            done = done.max(range.end);
        }
        masked + &text[done..]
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
