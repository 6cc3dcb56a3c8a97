//! Most are found by rendering. This finds the fields that cannot be read under any values.

use std::collections::BTreeMap;

use helm::ROOT_FIELDS;
use source::suggest::nearest;

use crate::diagnostic::{Finding, Severity};
use crate::reading::{Holder, KeyId, Misread, Reading};
use crate::rules::sites::{explaining, lowered, read_finding};
use crate::rules::values::hole::HIDDEN_FEATURE;
use crate::rules::values::twin::Likeness;
use crate::rules::values::{mistyped_key, twin};
use crate::rules::{Check, Family, Remedy, Rule};

pub static RULE: Rule = Rule {
    name: "render-error",
    family: Family::Templates,
    severity: Severity::Error,
    summary: "A template fails when it runs",
    page: include_str!("../../../rules/render-error.md"),
    check: Check::Chart(check),
};

const UNSEEN: &str = "no render got here, and who does may give it";

/// What the failing operands that one edit mends have in common.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Slip {
    AbsentMap(KeyId),
    /// A helper is given the wrong dot by this call.
    WrongArgument(String),
    /// The dot of a `range` or a `with` is taken for the root, in this file unless the holder
    /// tells that.
    WrongDot(Holder, Option<String>),
}

impl Slip {
    fn of(reading: &Reading, misread: &Misread) -> Option<Self> {
        let (keys, name) = (&reading.keys, misread.field_name());
        // A guard that asks for `.proxy.Capabilities` knows that it is an option.
        let is_option = matches!(misread.holder, Holder::Setting(holder)
            if keys.find(holder, name).is_some_and(|key| keys[key].is_guard));
        let is_root_field = ROOT_FIELDS.contains(&name) && !is_option;
        // What a template puts into the values itself may be a root of its own.
        let is_made = |key| keys[key].is_open && !keys[key].is_scope && !keys[key].is_declared();
        Some(match (misread.holder, misread.caller) {
            (Holder::Setting(key), _) if is_root_field && keys.ancestry(key).any(is_made) => {
                return None;
            }
            (Holder::Setting(_), _) if !is_root_field => {
                Self::AbsentMap(reading.absent_map(misread)?)
            }
            (Holder::Setting(key), _) if !misread.site.is_own() && !is_handed_on(reading, key) => {
                return None;
            }
            (Holder::Setting(_) | Holder::Release, _) => Self::WrongDot(misread.holder, None),
            // The helper hands the same `dict` on to others.
            (Holder::Dict, _) if is_root_field => {
                Self::WrongDot(Holder::Dict, Some(misread.own_site().span().file.path.clone()))
            }
            (_, Some(caller)) => Self::WrongArgument(caller.span().to_string()),
            (_, None) => {
                Self::WrongDot(misread.holder, Some(misread.site.span().file.path.clone()))
            }
        })
    }
}

/// Whether the user's templates touch a value. Else a third party's helper made it the dot itself.
fn is_handed_on(reading: &Reading, key: KeyId) -> bool {
    let keys = &reading.keys;
    let holders: Vec<KeyId> = keys.ancestry(key).take_while(|&it| !keys[it].is_scope).collect();
    holders.is_empty()
        || reading.seen.reads.iter().any(|(read, site)| site.is_own() && holders.contains(read))
}

fn check(reading: &Reading, findings: &mut Vec<Finding>) {
    let mut slips: BTreeMap<Slip, Vec<&Misread>> = BTreeMap::new();
    let counts = |it: &&Misread| it.is_fatal && !it.site.is_in_call_of("fail");
    for misread in reading.seen.misreads.iter().filter(counts) {
        if let Some(slip) = Slip::of(reading, misread) {
            slips.entry(slip).or_default().push(misread);
        }
    }
    for (slip, mut misreads) in slips {
        misreads.sort_by_key(|misread| (misread.caller.is_some(), !misread.site.is_own()));
        let finding = match slip {
            Slip::AbsentMap(key) => match absent_map(reading, key, &misreads) {
                Some(finding) => {
                    let is_parents = reading.is_absent_global(key) && reading.counts_on_parent();
                    lowered(finding, is_parents.then_some("a parent chart gives its globals"))
                }
                None => continue,
            },
            Slip::WrongArgument(_) | Slip::WrongDot(..) => wrong_dot(reading, misreads[0]),
        };
        // With the wrong dot, it is the call that needs the edit.
        let place = |misread: &&Misread| match slip {
            Slip::WrongDot(..) => misread.caller.unwrap_or(misread.site).span(),
            _ => misread.own_site().span(),
        };
        let mut finding = explaining(finding, misreads.iter().map(place));
        if !finding.explains.is_empty() {
            finding.explains = misreads.iter().map(|misread| misread.own_site().span()).collect();
        }
        findings.push(finding);
    }
    findings.extend(reading.seen.stopped_at.map(|site| {
        let message = "the templates are too many or too deep to read to the end, so values are only partly checked";
        Finding { limits_check: true, topic: "reading".into(), ..read_finding(&RULE, Severity::Note, site.span(), message.into()) }
    }));
}

fn absent_map<'a>(reading: &Reading<'a>, key: KeyId, misreads: &[&Misread<'a>]) -> Option<Finding> {
    let (keys, first) = (&reading.keys, misreads[0]);
    let twin = twin::of(keys, key);
    let is_lost = twin.is_some_and(|twin| twin.is_lost(keys));
    // Only a render tells whether a helper for many components gets that far with this one.
    let is_shared = !is_lost && misreads.iter().all(|misread| reading.serves_others(misread.site));
    if is_shared || mistyped_key::check(reading, key).is_some() {
        return None;
    }
    let path = keys.own_path(key);
    let message = format!("`{}` fails, since the values have no `{path}`", first.site.text());
    let finding = read_finding(&RULE, Severity::Warning, first.own_site().span(), message);
    let is_hidden = misreads.iter().all(|misread| reading.is_hidden_feature(key, misread.switch));
    let doubt = match () {
        () if is_lost || twin.is_some_and(|it| it.likeness <= Likeness::Spelling) => None,
        () if is_hidden => Some(HIDDEN_FEATURE),
        () => Some(UNSEEN),
    };
    let finding = lowered(finding, doubt);
    Some(match twin {
        Some(twin) => twin.offer(keys, finding),
        None => {
            finding.with_help(format!("give `{path}` a default in values.yaml, or guard this line"))
        }
    })
}

fn wrong_dot(reading: &Reading, misread: &Misread) -> Finding {
    let (keys, operand, field) = (&reading.keys, misread.site.text(), misread.field_name());
    let holder = match misread.holder {
        Holder::Root => "the chart's root".to_owned(),
        Holder::Release => "`.Release`".to_owned(),
        Holder::Setting(key) if keys[key].is_scope => "`.Values`".to_owned(),
        Holder::Setting(key) => format!("the value `{}`", keys.own_path(key)),
        Holder::Dict => "the `dict` that it is given".to_owned(),
        Holder::Scalar => "a string or a number".to_owned(),
    };
    let message = format!("`{operand}` fails, since {holder} has no `.{field}`");
    let mut finding = read_finding(&RULE, Severity::Warning, misread.own_site().span(), message);
    if let Some(caller) = misread.caller {
        finding = finding
            .with_label(caller.span(), "called from here")
            .with_label(misread.site.span(), "it fails here");
        finding.help = Some("check what the call passes to the helper".into());
    }
    if let Some(near) = nearest(field, ROOT_FIELDS).filter(|_| misread.holder == Holder::Root) {
        finding.help = Some(format!("did you mean `.{near}`?"));
        finding = finding.with_remedy(Remedy::slip(field, ROOT_FIELDS));
    } else if ROOT_FIELDS.contains(&field) && operand[1..].starts_with(field) {
        finding.help = Some(format!(
            "the dot is not the chart's root here: inside `range` and `with` write `${operand}`, and pass `$` to a helper"
        ));
    }
    finding
}
