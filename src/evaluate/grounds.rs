//! The values that a finding rests on, as the origins of its text tell them.

use std::ops::Range;

use helm::KeyPath;
use kube::api::type_at;
use source::Span;
use template::{Source, Strand, span_of, trace};
use value::{Giver, Setting, Unit};
use yaml::Node;

use super::locate::shown_range;
use super::rendered::Rendered;
use super::scenario::is_invented_name;
use super::slips::Slip;
use crate::rules::{Claim, Harm, Mark};

/// How many entries of a collection are traced.
pub const MAX_ENTRIES: usize = 20;

#[derive(Clone, Default)]
pub struct Grounds {
    /// The settings in the marked text, or those that a failed action was given.
    pub marked: Vec<Use>,
    /// The settings in the text of its labels.
    pub evidence: Vec<Use>,
    /// The chart builds the marked text, from the release's name or from what stands in for it.
    pub is_built: bool,
    /// It holds a fact of the release or the chart, such as the name.
    pub has_builtin: bool,
    /// The marked text came with a whole collection of the values, as through `toYaml`.
    pub is_copied: bool,
    /// No function made a part of the marked text whose source could not be followed.
    pub is_traced: bool,
    /// The marked text holds a `${NAME}`.
    pub has_variable: bool,
    /// The actions in it that print a key which no values have.
    pub holes: Vec<Span>,
    pub slip: Option<Slip>,
    /// The setting that gives the kind of the object which does not take the marked key.
    pub kind: Option<KeyPath>,
    /// The Kubernetes type of the marked place, and of the list if the place is an item.
    pub place_type: Option<String>,
    pub list_type: Option<String>,
    /// The lines that printed the marked text, and that of its first label.
    pub way: Vec<Span>,
    pub other_way: Vec<Span>,
}

impl Grounds {
    /// Whether the marked text and its labels hold the same settings. What a chart prints twice
    /// clashes with itself, whatever it is.
    pub fn is_printed_twice(&self) -> bool {
        !self.marked.is_empty() && self.marked == self.evidence
    }
}

/// A setting that a template read.
#[derive(Clone, PartialEq)]
pub struct Use {
    pub path: KeyPath,
    /// It has no value: a values.yaml leaves it empty, at 0, or out.
    pub is_empty: bool,
    /// Its default only marks where a value goes, as `<name>`, `${NAME}` and `YOUR-HOST` do.
    pub is_placeholder: bool,
    /// Some file or flag has its key.
    pub is_written: bool,
    /// Its key was printed, and not its value.
    pub is_key: bool,
    /// What a values.yaml gives for it, if that is a boolean.
    pub default_switch: Option<bool>,
}

impl Use {
    pub fn of(setting: &Setting) -> Self {
        let default = setting.written.filter(|(written, _)| written.giver == Giver::Chart);
        let default = default.and_then(|(_, node)| node);
        Self {
            path: setting.steps().into(),
            is_empty: setting.written.is_none()
                || default.is_some_and(|node| {
                    (node.text().is_empty() && node.is_empty()) || node.as_int() == Some(0)
                }),
            is_placeholder: default.is_some_and(|it| is_placeholder(it.text()) || repeats_key(it)),
            is_written: setting.written.is_some(),
            is_key: false,
            default_switch: default.and_then(Node::as_bool),
        }
    }

    pub fn all_in(strands: &[Strand]) -> Vec<Self> {
        let of_strand = |strand: &Strand| match strand.source {
            Source::Setting { setting, is_key, .. } => Some(Self { is_key, ..Self::of(setting) }),
            _ => None,
        };
        let templates: Vec<Strand> = strands.iter().flat_map(template_of).collect();
        let mut uses: Vec<Self> = strands.iter().chain(&templates).filter_map(of_strand).collect();
        uses.dedup();
        uses
    }
}

fn is_placeholder(text: &str) -> bool {
    let marks = [("<", ">"), ("$<", ">"), ("${", "}"), ("__", "__"), ("@", "@")];
    let is_enclosed = |part: &str| {
        let mut names =
            marks.iter().filter_map(|(start, end)| part.strip_prefix(start)?.strip_suffix(end));
        names.any(|name| !name.is_empty())
    };
    let is_in_capitals =
        |word: &str| word.len() > 1 && word.bytes().all(|it| it.is_ascii_uppercase());
    let words = || text.split(['.', '-', '_', ':', '/']);
    (!text.contains('\n') && (is_enclosed(text) || text.split(['.', ':', '/']).any(is_enclosed)))
        || (words().count() > 1 && words().all(is_in_capitals))
        || is_prose(text)
}

/// As in `namespace: appNamespace`.
fn repeats_key(default: Node) -> bool {
    let (text, key) = (default.text(), default.name());
    let end = text.len().checked_sub(key.len()).filter(|&at| at > 0).and_then(|at| text.get(at..));
    end.is_some_and(|end| end.starts_with(char::is_uppercase) && end.eq_ignore_ascii_case(key))
}

/// As in `Please set the image`.
fn is_prose(text: &str) -> bool {
    let is_word = |word: &str| !word.is_empty() && word.bytes().all(|it| it.is_ascii_alphabetic());
    text.split(' ').count() > 2 && text.split(' ').all(is_word)
}

fn has_variable(text: &str) -> bool {
    let mut names = text.split("${").skip(1).filter_map(|rest| Some(rest.split_once('}')?.0));
    !text.contains('\n') && names.any(|name| name.starts_with(|it: char| it.is_ascii_uppercase()))
}

pub fn setting<'a>(strand: &Strand<'a>) -> Option<&'a Setting<'a>> {
    if let Source::Setting { setting, .. } = strand.source { Some(setting) } else { None }
}

impl<'a> Rendered<'a, '_> {
    /// But for the evidence.
    pub(super) fn grounds_of(&self, mark: &Mark, claim: &Claim) -> Grounds {
        let node = mark.node.nearest();
        // A rule may mark a key, or its entry.
        let entries = node.parent().into_iter().flat_map(Node::entries).map(|(_, entry)| entry);
        let entry = entries.take_while(|_| *claim == Claim::Key).find(|it| it.key() == node);
        let node = entry.unwrap_or(node);
        let is_about_key = *claim == Claim::Key && node.key() != node;
        let strands = match is_about_key {
            // A gate or an API may be about the value too.
            true if entry.is_none() && node.as_str().is_some() && !self.has_own_action(node) => {
                self.strands(node.document(), node.key().range().start..node.range().end)
            }
            true if entry.is_none() && self.is_explorers(node) => {
                self.strands(node.document(), node.range())
            }
            true => self.strands(node.document(), node.key().range()),
            // Only its keys make an item a map.
            false if *claim == Claim::Type && node.is_map() && node.key() == node => {
                self.heads_of(node)
            }
            false => self.strands_of(mark),
        };
        let marked = Use::all_in(&strands);
        let unset = strands.iter().filter(|it| setting(it).is_some_and(|it| it.written.is_none()));
        let mut grounds = Grounds {
            holes: unset.filter_map(|it| span_of(*it.way.last()?)).collect(),
            is_traced: !strands.iter().any(|it| matches!(it.source, Source::Computed)),
            has_variable: has_variable(node.text()),
            has_builtin: strands.iter().any(|it| matches!(it.source, Source::Builtin(_))),
            ..Grounds::default()
        };
        if is_about_key && self.has_left_its_parent(node, marked.first()) {
            grounds.slip = Some(Slip::Indentation);
        }
        let root = node.document().root();
        if is_about_key && [Some(root), Some(root.get("spec"))].contains(&node.parent()) {
            let strands = self.strands(node.document(), root.get("kind").range());
            grounds.kind = Use::all_in(&strands).pop().map(|it| it.path);
        }
        let place = if is_about_key { node.parent().unwrap_or(node) } else { node };
        grounds.place_type = type_of(place);
        if marked.is_empty() {
            return grounds;
        }
        grounds.list_type = place.parent().filter(|it| it.is_list()).and_then(type_of);
        let is_templated = strands.iter().any(|it| !template_of(it).is_empty());
        grounds.is_copied = is_templated || !self.has_own_action(node);
        // A template that names a mount after a value must name the volume so too.
        let is_word = |it: &Strand| matches!(&it.source, Source::Text(span) if span.text().iter().any(u8::is_ascii_alphabetic));
        let is_own_name =
            claim.lack().is_some_and(|it| it.harm == Harm::Refused) && strands.iter().any(is_word);
        grounds.is_built =
            !is_templated && (grounds.has_builtin || is_own_name || self.renames(&strands));
        if !is_about_key && !grounds.is_copied && self.is_misprinted(node, &strands, claim) {
            grounds.slip = Some(Slip::Printing);
        }
        Grounds { marked, ..grounds }
    }

    pub(super) fn strands_of(&self, mark: &Mark) -> Vec<Strand<'a>> {
        let node = mark.node.nearest();
        let own = match (node.is_empty(), &mark.part) {
            (true, None) if is_blank(node) => Some(with_blank(node)),
            // Which key a map lacks does not depend on the value of another.
            (false, _) if mark.node.is_absent() => None,
            _ => Some(shown_range(mark)),
        };
        let own = own.into_iter().flat_map(|range| self.strands(node.document(), range));
        self.heads_of(node).into_iter().chain(own).collect()
    }

    /// A collection is judged by how its entries start, as they may hold anything further in.
    fn heads_of(&self, node: Node) -> Vec<Strand<'a>> {
        let entries = node.items().chain(node.entries().map(|(_, value)| value)).take(MAX_ENTRIES);
        let heads = entries
            .map(|it| if is_blank(it) { with_blank(it) } else { shown_range(&it.key().into()) });
        heads.flat_map(|range| self.strands(node.document(), range)).collect()
    }

    /// Whether an object's kind or API is a word that was only tried.
    fn is_explorers(&self, node: Node) -> bool {
        let is_tried =
            |it: &Strand| setting(it).is_some_and(|it| it.giver() == Some(Giver::Explorer));
        matches!(node.name(), "kind" | "apiVersion")
            && is_invented_name(node.text())
            && self.strands(node.document(), node.range()).iter().any(is_tried)
    }
}

fn is_blank(node: Node) -> bool {
    node.is_empty() && node.text().is_empty()
}

/// A value that printed as nothing stands at the end of its line.
fn with_blank(node: Node) -> Range<usize> {
    node.key().range().start..node.range().end + 1
}

/// The text of a value that `tpl` ran to print a strand.
fn template_of<'a>(strand: &Strand<'a>) -> Vec<Strand<'a>> {
    let mut texts = strand.way.iter().filter_map(|place| match place.unit {
        Unit::Text(text) => Some(trace(*text, place.range())),
        Unit::File(_) => None,
    });
    texts.find(|it| it.iter().any(|it| setting(it).is_some())).unwrap_or_default()
}

pub fn type_of(node: Node) -> Option<String> {
    let way = std::iter::successors(Some(node), |node| node.parent());
    let mut steps: Vec<&str> =
        way.map(|it| if it.key() == it { "[]" } else { it.name() }).collect();
    steps.pop();
    steps.reverse();
    let root = node.document().root();
    type_at(root.get("apiVersion").text(), root.get("kind").text(), &steps)
}
