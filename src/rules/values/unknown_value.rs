use helm::blame::setting_of;
use helm::{Chart, Instance, Key, KeyPath};
use source::Span;
use value::{Arena, Giver, Setting, Value};

use super::twin::{self, Likeness};
use crate::diagnostic::{Finding, Severity};
use crate::knowledge::words::{VOCABULARY, Words};
use crate::reading::{KeyId, Keys, Reading, has_anchor};
use crate::rules::{Check, Family, Rule};

pub static RULE: Rule = Rule {
    name: "unknown-value",
    family: Family::Values,
    severity: Severity::Warning,
    summary: "A value from `-f`, `--set` or an umbrella chart is never read",
    page: include_str!("../../../rules/unknown-value.md"),
    check: Check::Chart(check),
};

/// How many names two paths may differ in, for one to be the other in a wrong place.
const MAX_DISTANCE: usize = 2;
/// A shorter name starts many others by chance.
const MIN_STEM: usize = 4;

fn check(reading: &Reading, findings: &mut Vec<Finding>) {
    // A library has no templates that run.
    if reading.root.chart.metadata.is_library() {
        return;
    }
    visit(reading, reading.given.into(), &[Keys::TOP], findings);
    let (keys, arena) = (&reading.keys, Arena::new());
    for (subchart, values) in passed_down(&arena, reading.root.chart) {
        let readers = subchart.scope.iter().try_fold(vec![Keys::TOP], |above, name| {
            above.iter().all(|&key| !keys[key].is_read_whole).then(|| keys.readers(&above, name))
        });
        readers.inspect(|readers| visit(reading, values, readers, findings));
    }
}

/// What the user's own charts give each subchart in their values.yaml, the winning ones first.
pub fn passed_down<'a>(arena: &'a Arena, chart: &'a Chart) -> Vec<(&'a Instance<'a>, Value<'a>)> {
    let mut all = Vec::new();
    for parent in Instance::whole(arena, chart)
        .all()
        .into_iter()
        .filter(|it| it.chart.is_own && !it.children.is_empty())
    {
        let place = parent.values_origin.setting().and_then(|(_, setting)| setting.parent);
        let values =
            parent.chart.values.as_ref().and_then(|it| it.import(arena, Giver::Chart, place));
        // The values are written for the version that Chart.yaml asks for.
        let is_meant =
            |it: &&Instance| parent.chart.outdated().all(|(wanted, _)| wanted.name != it.name);
        let subcharts = parent.children.iter().filter(|it| !it.chart.metadata.is_library());
        let subcharts = subcharts.filter(is_meant);
        all.extend(subcharts.filter_map(|it| Some((it, values?.get(it.name)?))));
    }
    all
}

/// Where a setting's key is written. A flag has no place.
pub fn key_span(setting: &Setting) -> Option<Span> {
    let (written, node) = setting.written?;
    let ((file, offset), key) = (written.file?, node?.key().range());
    Some(Span::new(file, offset + key.start..offset + key.end).first_line())
}

/// `readers` are the keys by which templates read `value`.
fn visit(reading: &Reading, value: Value, readers: &[KeyId], findings: &mut Vec<Finding>) {
    let keys = &reading.keys;
    if readers.is_empty() || readers.iter().any(|&key| keys[key].is_read_whole) {
        return;
    }
    let item_readers = keys.readers(readers, "*");
    for &item in value.as_list().into_iter().flatten() {
        visit(reading, item, &item_readers, findings);
    }
    for (name, value) in value.as_map().into_iter().flat_map(|map| map.iter()) {
        let inner = keys.readers(readers, &String::from_utf8_lossy(name));
        if !inner.is_empty() {
            visit(reading, value, &inner, findings);
        } else if !value.is_nil() {
            findings.extend(unknown(reading, readers, value));
        }
    }
}

fn unknown(reading: &Reading, parents: &[KeyId], value: Value) -> Option<Finding> {
    let setting = setting_of(value)?;
    let node = setting.written.and_then(|(_, node)| node);
    if node.is_some_and(has_anchor) {
        return None;
    }
    let (mut below, mut inner) = (Vec::new(), value);
    while let Some((name, first)) = inner.as_map().and_then(|map| map.iter().next()) {
        below.push(std::str::from_utf8(name).unwrap_or_default());
        inner = first;
    }
    let stray = Stray { parents, path: setting.steps().into(), below, span: key_span(setting) };
    let mut finding = stray.report(reading, "no template reads it")?;
    let keys = &reading.keys;
    let defaults = parents
        .iter()
        .filter(|&&parent| !keys[parent].is_item)
        .filter_map(|&parent| keys.find(parent, stray.name()));
    let mut defaults = defaults.flat_map(|key| keys[key].written).map(|it| it.node);
    if node.is_some_and(|own| defaults.any(|it| it != own && it.to_json() == own.to_json())) {
        finding.lower(Severity::Note, "it only repeats the chart's default");
    } else if setting.giver() == Some(Giver::Chart)
        && !value.is_true()
        && (finding.help.is_none() || node.is_some_and(|it| it.as_bool().is_none()))
    {
        finding.lower(Severity::Note, "it asks for nothing");
    } else if node.is_some_and(|it| it.is_true())
        && parents.iter().all(|&parent| keys[parent].is_scope && parent != Keys::TOP)
        && Words::of(stray.name()).is(&VOCABULARY.switch)
    {
        finding.lower(Severity::Note, "the subchart has no `condition`, and is on anyway");
    }
    Some(finding)
}

/// A given key that the chart does nothing with.
pub struct Stray<'s> {
    /// The keys by which templates read the map that holds it.
    pub parents: &'s [KeyId],
    pub path: KeyPath,
    /// The way from it down to one of its values.
    pub below: Vec<&'s str>,
    pub span: Option<Span>,
}

impl Stray<'_> {
    pub fn name(&self) -> &str {
        if let Some(Key::Name(name)) = self.path.0.last() { name } else { "" }
    }

    pub fn report(&self, reading: &Reading, evidence: &str) -> Option<Finding> {
        let (keys, chart) = (&reading.keys, reading.root.chart);
        let meant = self.meant(keys);
        // One file of globals often serves many charts.
        let is_global = keys.ancestry(self.parents[0]).any(|key| key == Keys::GLOBAL);
        if is_global && meant.is_none_or(|(likeness, _)| likeness > Likeness::Spelling) {
            return None;
        }
        let place = |key: KeyId| {
            let mut places = keys[key].written.iter().map(|written| written.key_span());
            places.find(|place| Some(place) != self.span.as_ref())
        };
        let offered =
            self.parents.iter().find_map(|&parent| place(keys.find(parent, self.name())?));
        let close = offered.clone().or_else(|| place(meant?.1));
        let span = self.span.clone().or_else(|| close.clone().filter(|span| chart.owns(span)));
        let span = span.unwrap_or_else(|| chart.metadata.span.clone());
        let message = format!("`{}` is given, but {evidence}", self.path);
        let mut finding = Finding::new(RULE.id(), RULE.severity, span, message);
        finding.topic = self.path.to_string();
        if let Some((likeness, key)) = meant {
            let is_sibling = keys[key].parent.is_some_and(|it| self.parents.contains(&it));
            let path = match likeness {
                _ if is_sibling => {
                    let holder = &self.path.0[..self.path.0.len() - 1];
                    KeyPath([holder, &[Key::Name(keys[key].name.into())]].concat()).to_string()
                }
                Likeness::Level => keys.path(Keys::TOP, self.follow(keys, key)),
                _ => keys.path(Keys::TOP, key),
            };
            let is_dotted = self.name().contains('.') && !is_sibling;
            let nesting = if is_dotted { " A dot in a key does not nest it" } else { "" };
            finding.help = Some(format!("did you mean `{path}`?{nesting}"));
        }
        let label = match offered {
            Some(_) => "the chart offers it, but does not use it",
            None => "this key is close",
        };
        let read = || {
            let (_, key) = meant?;
            Some(reading.seen.reads.iter().find(|(it, _)| *it == key)?.1.span())
        };
        Some(
            close
                .or_else(read)
                .into_iter()
                .fold(finding, |finding, span| finding.with_label(span, label)),
        )
    }

    /// The key below `key` that has the names which the user wrote below theirs, or else `key`.
    fn follow(&self, keys: &Keys, key: KeyId) -> KeyId {
        self.below.iter().try_fold(key, |key, name| keys.find(key, name)).unwrap_or(key)
    }

    /// A key that is read, beside this one or under the same name a step or two away.
    pub fn meant(&self, keys: &Keys) -> Option<(Likeness, KeyId)> {
        let name = self.name();
        let path =
            self.path.0.iter().map(|key| if let Key::Name(name) = key { &**name } else { "*" });
        let path: Vec<&str> = path.collect();
        let is_read = |&key: &KeyId| {
            let is_itself = keys[key].name == name
                && keys[key].parent.is_some_and(|it| self.parents.contains(&it));
            !keys[key].is_any() && !keys.is_unread(key) && !is_itself
        };
        let nested = name.split('.').try_fold(self.parents[0], |key, name| keys.find(key, name));
        let nested = nested.filter(is_read).map(|key| (Likeness::Case, 0, key));
        let siblings =
            self.parents.iter().flat_map(|&it| &keys[it].children).copied().filter(is_read);
        let is_longer = |other: &str| {
            (name.len() >= MIN_STEM && other.starts_with(name)).then_some(Likeness::Words)
        };
        let likeness = |other| twin::likeness(name, other).or_else(|| is_longer(other));
        let siblings = siblings.filter_map(|key| Some((likeness(keys[key].name)?, 0, key)));
        let namesakes =
            keys.named(name).iter().copied().filter(|&key| !keys[key].is_item).filter(is_read);
        let mut namesakes: Vec<_> = namesakes
            .map(|key| (Likeness::Level, twin::distance(&path, &keys.names(Keys::TOP, key)), key))
            .filter(|&(_, distance, _)| distance <= MAX_DISTANCE)
            .collect();
        let scope = keys.scope_of(self.parents[0]);
        namesakes
            .retain(|&(.., key)| keys.ancestry(key).any(|it| it == scope || it == Keys::GLOBAL));
        // A name that many maps have, such as `enabled`, points at none of them.
        if namesakes.len() > MAX_DISTANCE {
            namesakes.retain(|&(_, distance, _)| distance < MAX_DISTANCE);
        }
        // A key that has more of what the user wrote, above or below, beats one that is spelt alike.
        let rank = |&(likeness, distance, key): &(Likeness, usize, KeyId)| {
            let fits = likeness <= Likeness::Spelling || self.follow(keys, key) != key;
            let ends = keys.ancestry(key).zip(path.iter().rev());
            let shared = ends.take_while(|&(key, name)| keys[key].name == *name).count();
            let starts = keys.names(Keys::TOP, key).into_iter().zip(&path);
            let shared = (shared, starts.take_while(|(own, name)| own == *name).count());
            (!fits, distance == MAX_DISTANCE, likeness, std::cmp::Reverse(shared), key)
        };
        let (likeness, _, key) =
            nested.into_iter().chain(siblings).chain(namesakes).min_by_key(rank)?;
        Some((likeness, key))
    }
}
