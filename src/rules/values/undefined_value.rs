use std::collections::BTreeMap;

use helm::{RELEASE_FIELDS, ROOT_FIELDS};
use source::suggest::nearest;

use super::misspelt;
use super::twin::{self, Likeness, Twin};
use crate::diagnostic::{Finding, Severity};
use crate::reading::{Holder, KeyId, Keys, Reading, Site};
use crate::rules::sites::{read_finding, with_other_places};
use crate::rules::{Check, Family, Rule};

pub static RULE: Rule = Rule {
    name: "undefined-value",
    family: Family::Values,
    severity: Severity::Warning,
    summary: "A template reads a value that the chart does not have, by a slip",
    page: include_str!("../../../rules/undefined-value.md"),
    check: Check::Chart(check),
};

/// Words that mark a value as an addition, which may well be left empty.
const ADDITIONS: [&str; 8] =
    ["additional", "extra", "args", "flags", "options", "opts", "prefix", "suffix"];

fn check(reading: &Reading, findings: &mut Vec<Finding>) {
    let Reading { keys, seen, .. } = reading;
    let (mut absent, mut misspelt) = (BTreeMap::<KeyId, Vec<Site>>::new(), BTreeMap::new());
    for &(key, site) in &seen.reads {
        if keys[key].is_declared() {
            misspelt.extend(misspelt::check(reading, key, site).map(|finding| (key, finding)));
        } else {
            let first_unknown = keys.ancestry(key).filter(|&key| !keys[key].is_known()).last();
            absent.entry(first_unknown.unwrap_or(key)).or_default().push(site);
        }
    }
    // `render-error` speaks for these.
    for key in seen.misreads.iter().filter_map(|misread| reading.absent_map(misread)) {
        absent.remove(&key);
    }
    findings.extend(misspelt.into_values());
    findings.extend(absent.into_iter().filter_map(|(key, sites)| slip(reading, key, sites)));
    stray_fields(reading, findings);
}

fn slip<'a>(reading: &Reading<'a>, key: KeyId, mut sites: Vec<Site<'a>>) -> Option<Finding> {
    let keys = &reading.keys;
    let is_name = !keys[key].is_any() && !ROOT_FIELDS.contains(&keys[key].name);
    if !is_name || keys.is_open(key) || reading.is_given(key) {
        return None;
    }
    sites.sort_by_key(|site| site.is_in_notes());
    let hole = hole(reading, key, &sites);
    let is_alike =
        |&other: &KeyId| other != key && twin::is_spelt_alike(keys[key].name, keys[other].name);
    // Most absent keys are documented options, and the search for twins is the costly part.
    if hole.is_none()
        && keys[key].is_known()
        && !keys[keys[key].parent?].children.iter().any(is_alike)
    {
        return None;
    }
    let twins = twin::all(keys, key);
    let twin = twins.iter().copied().find(|&twin| is_evidence(keys, key, twin, &twins));
    let (site, effect) = match hole {
        Some(site) => (site, "nothing is printed here"),
        None => twin.map(|_| (sites[0], "it is always empty"))?,
    };
    if twins.iter().any(|twin| stands_in(reading, key, twin.key)) {
        return None;
    }
    let path = keys.own_path(key);
    let message = format!("`{path}` is not in values.yaml, so {effect}");
    let finding = read_finding(&RULE, RULE.severity, site.span(), message);
    let finding = with_other_places(finding, sites.iter().map(|site| site.span()));
    Some(match twin.or(twins.first().copied().filter(|_| !keys[key].is_known())) {
        Some(twin) => twin.offer(keys, finding),
        None => finding.with_help("give it a default in values.yaml, or wrap it in `required`"),
    })
}

/// Whether a like key shows that `key` is a slip, and no optional value.
fn is_evidence(keys: &Keys, key: KeyId, twin: Twin, twins: &[Twin]) -> bool {
    let is_lost = twin.is_unread && keys[twin.key].is_declared();
    if keys[key].is_known() {
        return twin.likeness == Likeness::Case && is_lost;
    }
    let is_listed = keys[key].parent.is_some_and(|parent| keys.lists_entries(parent));
    // One word, such as `name`, is a part of too many names.
    let words = twin::words(keys[twin.key].name).count();
    match twin.likeness {
        Likeness::Case | Likeness::Spelling | Likeness::Synonym => true,
        Likeness::Level if twin.is_unread => is_listed,
        Likeness::Level => {
            let [path, other] = [key, twin.key].map(|key| keys.names(Keys::TOP, key));
            let is_alone =
                twins.iter().filter(|twin| twin.likeness == Likeness::Level).count() == 1;
            let is_close = words > 1 && twin::distance(&path, &other) == 1 || words > 3 && is_alone;
            // `{{ with .key }}{{ . }}{{ end }}` is how a chart offers an option of its own.
            let is_option = keys[key].is_guard && keys[key].is_read_whole;
            is_listed && is_close && !is_option
        }
        Likeness::Words => is_listed && is_lost && words > 1,
    }
}

/// Whether a template takes either key on purpose, as charts do with a key's old name.
fn stands_in(reading: &Reading, key: KeyId, twin: KeyId) -> bool {
    let is_under = |inner, outer| reading.keys.ancestry(inner).any(|above| above == outer);
    let mut pairs = reading.seen.stand_ins.iter();
    pairs.any(|&(absent, other)| is_under(absent, key) && is_under(other, twin))
}

/// The read that is printed as nothing, where something is needed.
fn hole<'a>(reading: &Reading<'a>, key: KeyId, sites: &[Site<'a>]) -> Option<Site<'a>> {
    let (keys, holes) = (&reading.keys, reading.seen.holes.get(&key)?);
    let is_addition = |word: &str| ADDITIONS.iter().any(|known| known.eq_ignore_ascii_case(word));
    // A key under a string or a list fails the render, which says so itself.
    let holder = keys[keys[key].parent?].default_value();
    if twin::words(keys[key].name).any(is_addition)
        || holder.is_some_and(|value| value.is_set() && !value.is_map())
    {
        return None;
    }
    let is_optional =
        keys[key].is_tested || keys[key].is_known() || !keys.lists_entries(keys[key].parent?);
    let holes = holes.iter().filter(|hole| hole.is_reached || !is_optional);
    let hole = holes.min_by_key(|hole| hole.site.is_in_notes())?;
    Some(sites.iter().copied().find(|&site| hole.site.contains(site)).unwrap_or(hole.site))
}

/// Fields that the root or `.Release` does not have, such as `.Release.name`.
fn stray_fields(reading: &Reading, findings: &mut Vec<Finding>) {
    let mut strays: BTreeMap<(Holder, &str), Vec<Site>> = BTreeMap::new();
    for misread in
        reading.seen.misreads.iter().filter(|misread| !misread.is_fatal && misread.site.is_own())
    {
        // A helper may look for optional arguments beside the root's fields.
        if misread.holder == Holder::Release || misread.caller.is_none() {
            strays.entry((misread.holder, misread.field_name())).or_default().push(misread.site);
        }
    }
    for ((holder, name), sites) in strays {
        let is_value = reading.root.default_at(&[name]).is_some();
        let (holder, meant) = match holder {
            Holder::Release => {
                ("`.Release`", nearest(name, RELEASE_FIELDS).map(|near| format!(".Release.{near}")))
            }
            _ if is_value => ("the chart's root", Some(format!(".Values.{name}"))),
            _ => ("the chart's root", nearest(name, ROOT_FIELDS).map(|near| format!(".{near}"))),
        };
        let message = format!("{holder} has no `.{name}`, so it is always empty");
        let mut finding = read_finding(&RULE, RULE.severity, sites[0].span(), message);
        finding.help = meant.map(|meant| format!("did you mean `{meant}`?"));
        findings.push(with_other_places(finding, sites.iter().map(|site| site.span())));
    }
}
