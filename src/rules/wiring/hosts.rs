//! Reads an address as a name in the cluster's DNS.

use std::ops::Range;

use kube::{Address, Clue, Release, Text, TextPlace, ordinal};
use source::UNKNOWN;

use crate::knowledge::words::{VOCABULARY, Words};
use crate::rules::Mark;
use crate::rules::workload::recent::Recent;

pub fn addresses(Text { content, key, .. }: &Text) -> Vec<Address> {
    thread_local!(static FOUND: Recent<Address> = Recent::default());
    FOUND.with(|found| found.recall(content, key, || Address::all_in(content, key)))
}

/// `[pod.]service[.namespace[.svc[.domain]]]`, as ranges of a text.
pub struct Host<'h, 'a> {
    pub text: &'h Text<'h, 'a>,
    pub address: Address,
    pub pod: Option<Range<usize>>,
    pub service: Range<usize>,
    pub namespace: Option<Range<usize>>,
    /// It ends in `.svc` or a cluster's domain, so it can only be a Service.
    pub is_full: bool,
}

/// How far back from a host its line is read.
const LONGEST_LINE: usize = 500;
/// How many words and gaps `DNS.1 = ` has.
const MAX_FIELD_PARTS: usize = 6;

impl<'h, 'a> Host<'h, 'a> {
    /// `None` for a name outside the cluster, or one that a shell completes.
    pub fn read(text: &'h Text<'h, 'a>, address: Address, release: &Release) -> Option<Self> {
        // A URL's scheme, as in `postgresql+psycopg://`, is no host.
        let rest = text.content[address.host.end..]
            .trim_start_matches(|it: char| it == '+' || it.is_ascii_alphanumeric());
        let before = &text.content[..address.host.start];
        let is_file = before.ends_with('/') && !before.ends_with("//");
        let is_prose = text.place == TextPlace::Variable
            && address.port.is_none()
            && before.ends_with(' ')
            && before.chars().all(|it| it.is_alphabetic() || it == ' ');
        if rest.starts_with("://") || is_file || is_prose {
            return None;
        }
        let name = text.content[address.host.clone()].trim_end_matches('.');
        let mut start = address.host.start;
        let labels: Vec<Range<usize>> = name
            .split('.')
            .map(|label| {
                let range = start..start + label.len();
                start = range.end + 1;
                range
            })
            .collect();
        let label = |index: usize| &text.content[labels[index].clone()];
        let is_service = |index| release.named("Service", label(index)).next().is_some();
        let is_own = |index| release.name.is_some_and(|name| label(index).starts_with(name));
        let is_namespace = |index| {
            release.has_namespace(label(index)) || matches!(label(index), "default" | "kube-system")
        };
        let is_pod_of = |index| {
            (ordinal(label(0)).is_some() || is_variable(label(0)))
                && (is_service(index) || is_own(index))
        };
        let svc = (2..labels.len()).find(|&index| label(index) == "svc");
        let (service, has_namespace) = match (svc, labels.len()) {
            (Some(index), _) => (index - 2, true),
            (None, 1) => (0, false),
            (None, 2) if is_pod_of(1) => (1, false),
            (None, 2) if is_namespace(1) => (0, true),
            (None, 3) if is_namespace(2) && is_pod_of(1) => (1, true),
            _ => return None,
        };
        let is_label =
            |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-';
        let name = label(service);
        let is_name = name.starts_with(|first: char| first.is_ascii_lowercase())
            && name.bytes().all(is_label)
            && !name.ends_with('-')
            && !matches!(
                name,
                "localhost"
                    | "true"
                    | "false"
                    | "yes"
                    | "no"
                    | "on"
                    | "off"
                    | "null"
                    | "none"
                    | "auto"
            );
        is_name.then(|| Self {
            text,
            address,
            pod: (service == 1).then(|| labels[0].clone()),
            service: labels[service].clone(),
            namespace: has_namespace.then(|| labels[service + 1].clone()),
            is_full: svc.is_some(),
        })
    }

    pub fn part(&self, range: &Range<usize>) -> &'h str {
        &self.text.content[range.clone()]
    }

    pub fn mark(&self, range: &Range<usize>) -> Mark<'a> {
        let (node, part) = self.text.source(range.clone());
        Mark { node, part }
    }

    /// The whole host, or its Service's name where the rest is written elsewhere.
    pub fn main_mark(&self) -> Mark<'a> {
        Some(self.mark(&self.address.host))
            .filter(|mark| mark.part.is_some())
            .unwrap_or_else(|| self.mark(&self.service))
    }

    pub fn name(&self) -> &'h str {
        self.part(&self.service)
    }

    /// One that a shell fills in is taken for the pod's own.
    pub fn namespace(&self) -> &'h str {
        let written = self.namespace.as_ref().map(|range| self.part(range));
        written.filter(|name| !is_variable(name)).unwrap_or(self.text.owner.namespace)
    }

    pub fn port(&self) -> Option<&'h str> {
        self.address.port.as_ref().map(|range| self.part(range))
    }

    /// What holds it, as a message's first words.
    pub fn subject(&self) -> String {
        subject(self.text)
    }

    /// Whether the word may be something other than a host.
    pub fn is_guess(&self) -> bool {
        let is_variable = self.text.place == TextPlace::Variable && self.text.pod.is_some();
        let is_keyed =
            self.address.clue == Clue::Key && (is_variable || self.address.port.is_some());
        !(self.is_full || is_keyed || self.address.clue == Clue::Url)
    }

    /// Whether it is a bare word under a key that as often names a module or a role.
    pub fn is_bare_word(&self) -> bool {
        let is_bare = self.address.clue == Clue::Key
            && self.address.port.is_none()
            && self.service == self.address.host;
        let before = self.text.content[..self.address.host.start]
            .trim_end_matches(['=', ':', ' ', '"', '\'']);
        let key = before
            .rsplit([' ', '\n'])
            .next()
            .filter(|it| self.text.place != TextPlace::Variable && !it.is_empty());
        is_bare && Words::of(key.unwrap_or(self.text.key)).ends_with(&VOCABULARY.role)
    }

    /// Whether nothing looks it up in DNS: it is only listed, or the text or the pod defines it.
    pub fn is_never_resolved(&self) -> bool {
        let (content, name) = (self.text.content, self.name());
        let before = &content[..self.address.host.start];
        let recent = before.char_indices().rev().take(LONGEST_LINE);
        let start = recent.take_while(|(_, letter)| *letter != '\n').last();
        let line = start.map_or("", |(at, _)| &before[at..]);
        // The names in a certificate are written `DNS:a`, `DNS.1 = a` and `CN=a`.
        let fields = line.split(|it: char| !it.is_ascii_alphanumeric());
        let in_certificate =
            fields.rev().take(MAX_FIELD_PARTS).any(|it| matches!(it, "DNS" | "CN"));
        let aliases = self.text.pod.iter().flat_map(|pod| pod.spec.get("hostAliases").items());
        let mut aliases = aliases.flat_map(|alias| alias.get("hostnames").items());
        Words::of(&format!("{} {line}", self.text.key)).has(&VOCABULARY.listing)
            || in_certificate
            || [";", "//", "<!--"].iter().any(|comment| line.trim_start().starts_with(comment))
            || aliases.any(|alias| alias.text() == name)
            || (self.namespace.is_none()
                && self.text.place == TextPlace::File
                && self
                    .text
                    .owner
                    .data()
                    .any(|it| it.node.text().contains(&format!("upstream {name}"))))
    }
}

pub fn subject(text: &Text) -> String {
    match (text.pod, text.place) {
        (None, _) => format!("`{}` in {}", text.key, super::titled(text.owner)),
        (Some(_), TextPlace::Variable) => {
            format!("`{}` of {}", text.key, super::titled(text.owner))
        }
        (Some(_), _) => format!("the command of {}", super::titled(text.owner)),
    }
}

/// Whether a shell or the kubelet fills in a part of it.
pub fn is_variable(label: &str) -> bool {
    label.is_empty() || label.contains(['$', '%', '*']) || label.contains(UNKNOWN)
}
