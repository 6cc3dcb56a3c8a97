//! Fields that the root or `.Release` does not have, such as `.Release.name`.

use std::collections::BTreeMap;

use bstr::ByteSlice;
use helm::{RELEASE_FIELDS, ROOT_FIELDS};
use source::suggest::nearest;

use super::undefined_value::RULE;
use crate::diagnostic::Finding;
use crate::reading::{Holder, Reading, Site};
use crate::rules::Remedy;
use crate::rules::sites::{explaining, lowered, read_finding};

pub fn check(reading: &Reading, findings: &mut Vec<Finding>) {
    let mut strays: BTreeMap<(Holder, &str), Vec<Site>> = BTreeMap::new();
    for misread in
        reading.seen.misreads.iter().filter(|misread| !misread.is_fatal && misread.site.is_own())
    {
        // A helper may look for optional arguments beside the root's fields.
        // `release-time` reports the one field that Helm 2 had.
        let is_retired = misread.holder == Holder::Release && misread.field_name() == "Time";
        if !is_retired && (misread.holder == Holder::Release || misread.caller.is_none()) {
            strays.entry((misread.holder, misread.field_name())).or_default().push(misread.site);
        }
    }
    for ((holder, name), sites) in strays {
        let is_value = reading.root.default_at(&[name]).is_some();
        let remedy = match holder {
            Holder::Release => Remedy::slip(name, RELEASE_FIELDS),
            _ if is_value => Some(Remedy::fields(&[name], &["Values", name], true)),
            _ => Remedy::slip(name, ROOT_FIELDS),
        };
        let is_read_too = |site: &Site| {
            let (before, after) = site.surroundings();
            let is_namesake = |word: &[u8]| {
                let path = word.split(|byte| b")}|".contains(byte)).next().unwrap_or(word);
                path.contains_str(".Values.") && path.ends_with_str(format!(".{name}"))
            };
            [before, after].iter().flat_map(|it| it.split(u8::is_ascii_whitespace)).any(is_namesake)
        };
        let excuse = (holder != Holder::Release && sites.iter().all(is_read_too))
            .then_some("the same line falls back on the value of that name");
        let (holder, meant) = match holder {
            Holder::Release => {
                ("`.Release`", nearest(name, RELEASE_FIELDS).map(|near| format!(".Release.{near}")))
            }
            _ if is_value => ("the chart's root", Some(format!(".Values.{name}"))),
            _ => ("the chart's root", nearest(name, ROOT_FIELDS).map(|near| format!(".{near}"))),
        };
        let message = format!("{holder} has no `.{name}`, so it is always empty");
        let mut finding =
            read_finding(&RULE, RULE.severity, sites[0].span(), message).with_remedy(remedy);
        finding.help = meant.map(|meant| format!("did you mean `{meant}`?"));
        findings.push(explaining(lowered(finding, excuse), sites.iter().map(|site| site.span())));
    }
}
