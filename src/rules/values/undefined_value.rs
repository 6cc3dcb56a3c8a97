use std::collections::{BTreeMap, BTreeSet};

use helm::ROOT_FIELDS;

use super::twin::{self, Likeness, Twin};
use super::{hole, misspelt, mistyped_key, stray_field};
use crate::diagnostic::{Finding, Severity};
use crate::knowledge::words::{VOCABULARY, Words};
use crate::reading::{KeyId, Keys, Reading, Site};
use crate::rules::sites::{explaining, lowered, read_finding};
use crate::rules::{Check, Family, Rule};

pub static RULE: Rule = Rule {
    name: "undefined-value",
    family: Family::Values,
    severity: Severity::Warning,
    summary: "A template reads a value that the chart does not have, by a slip",
    page: include_str!("../../../rules/undefined-value.md"),
    check: Check::Chart(check),
};

const SHORT_NAME: usize = 5;
/// So many are a chart's habit, and no slip.
const MANY_BLANKS: usize = 3;

struct Absence {
    finding: Finding,
    /// It is a warning only because a manifest prints it, and no like key says that it is a slip.
    is_plain_blank: bool,
}

fn check(reading: &Reading, findings: &mut Vec<Finding>) {
    let Reading { keys, seen, .. } = reading;
    let (mut reads, mut misspelt) = (Vec::new(), BTreeMap::new());
    for &(key, site) in &seen.reads {
        if keys[key].is_declared() {
            misspelt.extend(misspelt::check(reading, key, site).map(|finding| (key, finding)));
        } else if !keys[key].is_retired && !reading.is_refusal(site) {
            reads.push((key, site));
        }
    }
    findings.extend(misspelt.into_values());
    let first_absent = |key| keys.ancestry(key).filter(|&key| !keys[key].is_declared()).last();
    let tops: BTreeSet<KeyId> = reads.iter().filter_map(|&(key, _)| first_absent(key)).collect();
    for top in tops {
        if let Some(finding) = mistyped_key::check(reading, top) {
            findings.push(finding);
            reads.retain(|&(key, _)| first_absent(key) != Some(top));
        }
    }
    let mut absent = BTreeMap::<KeyId, Vec<Site>>::new();
    for (key, site) in reads {
        let first_unknown = keys.ancestry(key).filter(|&key| !keys[key].is_known()).last();
        absent.entry(first_unknown.unwrap_or(key)).or_default().push(site);
    }
    // `render-error` speaks for these.
    for key in seen.misreads.iter().filter_map(|misread| reading.absent_map(misread)) {
        absent.remove(&key);
    }
    if reading.counts_on_parent() {
        absent.retain(|&key, _| !reading.is_absent_global(key));
    }
    let slips = absent.into_iter().filter_map(|(key, sites)| slip(reading, key, sites));
    let (plain, others): (Vec<_>, Vec<_>) = slips.partition(|it| it.is_plain_blank);
    let habit = (plain.len() >= MANY_BLANKS).then_some("the chart leaves many keys to its users");
    findings.extend(plain.into_iter().map(|it| lowered(it.finding, habit)));
    findings.extend(others.into_iter().map(|it| it.finding));
    stray_field::check(reading, findings);
}

fn slip<'a>(reading: &Reading<'a>, key: KeyId, mut sites: Vec<Site<'a>>) -> Option<Absence> {
    let keys = &reading.keys;
    let is_name = !keys[key].is_any() && !ROOT_FIELDS.contains(&keys[key].name);
    if !is_name || keys.is_open(key) || keys[key].is_retired || reading.is_given(key) {
        return None;
    }
    sites.sort_by_key(|site| site.is_in_notes());
    let holes = hole::all(reading, key);
    let is_alike =
        |&other: &KeyId| other != key && twin::is_spelt_alike(keys[key].name, keys[other].name);
    // Most absent keys are documented options, and the search for twins is the costly part.
    if holes.is_empty()
        && keys[key].is_known()
        && !keys[keys[key].parent?].children.iter().any(is_alike)
    {
        return None;
    }
    // A library's values.yaml shows what its users write, so its keys stand a level too deep.
    if holes.is_empty()
        && reading.instance(keys.scope_of(key)).chart.metadata.is_library()
        && keys.scope_of(key) != Keys::TOP
    {
        return None;
    }
    let twins = twin::all(keys, key);
    let twin = twins.iter().copied().find(|&twin| is_evidence(keys, key, twin, &twins));
    let (site, effect) = match holes.first() {
        Some(hole) => {
            let read = sites.iter().copied().find(|&site| hole.site.contains(site));
            (read.unwrap_or(hole.site), "nothing is printed here")
        }
        None => twin.map(|_| (sites[0], "it is always empty"))?,
    };
    if twins.iter().any(|twin| twin::stands_in(reading, key, twin.key)) {
        return None;
    }
    let excuse = match twin {
        Some(twin)
            if twin.likeness == Likeness::Spelling
                && !twin.is_unread
                && sites.iter().all(|site| site.opens_field(keys[key].name)) =>
        {
            Some("it is named after the field that it fills, and the like key is read too")
        }
        Some(twin)
            if twin.likeness == Likeness::Spelling
                && !twin.is_unread
                && sites.iter().any(|site| site.text().starts_with("hasKey ")) =>
        {
            Some("the template asks whether it is there, and the like key is read too")
        }
        Some(twin) if twin.is_lost(keys) || twin.likeness <= Likeness::Spelling => None,
        _ if sites.iter().all(|&site| reading.serves_others(site)) => {
            Some("this line serves several components, and others have the key")
        }
        // Where the server needs the field, the render says so.
        Some(twin)
            if twin.likeness == Likeness::Level
                && !holes.is_empty()
                && holes.iter().all(|it| hole::is_whole_value(it)) =>
        {
            Some("left empty, the field reads as not set, and the like key is read elsewhere")
        }
        Some(twin) => {
            let is_optional = keys[key].has_fallback
                || keys[key].is_tested
                || keys[key].is_guard
                || keys[key].is_read_whole;
            let is_option = holes.is_empty()
                && is_optional
                && !is_distinctive(keys, key)
                && !is_name_left_unused(keys, key, &sites);
            (is_option && twin.likeness == Likeness::Level).then_some(
                "the template allows for its absence, and the like key is read elsewhere",
            )
        }
        None => hole::excuse(reading, key, &holes),
    };
    let path = keys.own_path(key);
    let message = format!("`{path}` is not in values.yaml, so {effect}");
    let finding = lowered(read_finding(&RULE, RULE.severity, site.span(), message), excuse);
    let finding = explaining(finding, sites.iter().map(|site| site.span()));
    let is_plain_blank = twin.is_none()
        && excuse.is_none()
        && (reading.root.chart.values.is_none() || holes.iter().all(|it| hole::is_plain(it)));
    let finding = match twin.or(twins.first().copied().filter(|_| !keys[key].is_known())) {
        Some(twin) => twin.offer(keys, finding),
        None => finding.with_help("give it a default in values.yaml, or wrap it in `required`"),
    };
    Some(Absence { finding, is_plain_blank })
}

/// Whether a like key shows that `key` is a slip, and no optional value.
fn is_evidence(keys: &Keys, key: KeyId, twin: Twin, twins: &[Twin]) -> bool {
    let is_lost = twin.is_lost(keys);
    if keys[key].is_known() {
        return twin.likeness == Likeness::Case && is_lost;
    }
    let is_listed = keys[key].parent.is_some_and(|parent| keys.lists_entries(parent));
    // One word, such as `name`, is a part of too many names.
    let words = twin::words(keys[twin.key].name).count();
    let [path, other] = [key, twin.key].map(|key| keys.names(Keys::TOP, key));
    let distance = twin::distance(&path, &other);
    match twin.likeness {
        Likeness::Case | Likeness::Synonym => true,
        // A short word in a comment is often prose.
        Likeness::Spelling => keys[twin.key].is_declared() || keys[key].name.len() > SHORT_NAME,
        Likeness::Level if twin.is_unread => {
            // Components share the names of their options, so one beside it says little.
            let is_in_line =
                path.iter().zip(&other).take_while(|(ours, theirs)| ours == theirs).count()
                    >= path.len().min(other.len()) - 1;
            let is_near = is_lost && (is_in_line || words > 2) || distance < words;
            let is_same_tail = path.ends_with(&other) || other.ends_with(&path);
            is_listed && is_near && (is_in_line || is_same_tail || !keys[key].is_guard)
        }
        Likeness::Level => {
            let is_alone =
                twins.iter().filter(|twin| twin.likeness == Likeness::Level).count() == 1;
            let is_close = words > 1 && distance == 1 || is_distinctive(keys, key) && is_alone;
            // `{{ with .key }}{{ . }}{{ end }}` is how a chart offers an option of its own.
            let is_option = keys[key].is_guard && keys[key].is_read_whole;
            is_listed && is_close && !is_option
        }
        Likeness::Words => {
            let is_option = keys[key].is_guard && twin::words(keys[key].name).count() == 1;
            is_listed && is_lost && words > 1 && !is_option
        }
    }
}

/// Whether a key that names an object of the user's is only asked for, and never printed.
fn is_name_left_unused(keys: &Keys, key: KeyId, sites: &[Site]) -> bool {
    Words::of(keys[key].name).goes_on_after(&VOCABULARY.bringing)
        && sites.iter().all(|site| site.is_in_call_of("if"))
}

/// Whether its name is too long for two keys to share it by chance.
fn is_distinctive(keys: &Keys, key: KeyId) -> bool {
    twin::words(keys[key].name).count() > 3
}
