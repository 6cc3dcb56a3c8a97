//! Reads every branch. A render that reaches the call reports it too, as an error.

use std::collections::BTreeMap;

use helm::HelperNames;
use source::Span;
use source::suggest::nearest;

use crate::diagnostic::{Finding, Severity};
use crate::reading::{Helper, Mention, Reading, Site};
use crate::rules::sites::{explained_by, explaining, lowered, read_finding};
use crate::rules::values::twin::is_slip;
use crate::rules::{Check, Family, Rule};

pub static RULE: Rule = Rule {
    name: "undefined-helper",
    family: Family::Templates,
    severity: Severity::Error,
    summary: "A template calls a helper that nothing defines",
    page: include_str!("../../../rules/undefined-helper.md"),
    check: Check::Chart(check),
};

fn check(reading: &Reading, findings: &mut Vec<Finding>) {
    let Reading { helpers, seen, .. } = reading;
    // Each call with whether it lies in a helper that nothing uses.
    let mut calls: BTreeMap<&[u8], Vec<(bool, Span)>> = BTreeMap::new();
    for mention in reading.mentions.iter().filter(|mention| helpers.get(mention.name).is_none()) {
        let is_offered =
            mention.chart.metadata.is_library() && std::ptr::eq(mention.chart, reading.root.chart);
        let is_idle =
            mention.within.is_some_and(|helper| !seen.called.contains(helper)) && !is_offered;
        calls.entry(mention.name).or_default().push((is_idle, mention.site.span()));
    }
    let names = HelperNames::of(helpers.iter().map(|(name, _)| name));
    let near = |name: &[u8]| names.nearest(&String::from_utf8_lossy(name));
    for &(name, site) in &seen.failed_calls {
        if !site.is_in_value() || near(name).is_some() {
            calls.entry(name).or_default().push((false, site.span()));
        }
    }
    for (name, mut calls) in calls {
        if seen.embedded_helpers.contains(name) || reading.root.may_define(name) {
            continue;
        }
        calls.sort();
        calls.dedup_by(|later, first| later.1 == first.1);
        let (near, name, is_idle) = (near(name), String::from_utf8_lossy(name), calls[0].0);
        let calls: Vec<Span> = calls.into_iter().map(|(_, span)| span).collect();
        let at = |span: &Span| Finding {
            help: near.map(|near| format!("did you mean `{near}`?")),
            topic: name.to_string(),
            ..read_finding(
                &RULE,
                Severity::Warning,
                span.clone(),
                format!("helper `{name}` is not defined"),
            )
        };
        let idle = is_idle.then_some("nothing calls the helper that it stands in");
        match (mistyped_define(reading, &names, &name), defined_elsewhere(reading, &name, near)) {
            (Some((written, helper)), _) if calls.len() > 1 => {
                let message = format!("this defines `{written}`, but the templates call `{name}`");
                let finding = Finding { message, ..at(&helper.span()) }
                    .with_help(format!("rename it to `{name}`"));
                findings.push(explained_by(lowered(finding, idle), calls, "called here"));
            }
            (Some((_, helper)), _) => findings.push(
                lowered(at(&calls[0]), idle).with_label(helper.span(), "nothing calls this one"),
            ),
            // Each call gets its note, since a render fails at each.
            (None, reason @ Some(_)) => {
                findings.extend(calls.iter().map(|call| lowered(at(call), reason)));
            }
            (None, None) => findings.push(explaining(lowered(at(&calls[0]), idle), calls)),
        }
    }
}

/// The user's own helper that nothing calls, and whose name is a slip away from `name`.
fn mistyped_define<'a>(
    reading: &Reading<'a>,
    names: &HelperNames<'a>,
    name: &str,
) -> Option<(&'a str, Helper<'a>)> {
    let near = names.for_search().iter().filter(|text| is_slip(name, text));
    let unused = near.filter_map(|&text| {
        let (written, helper) = (text.as_bytes(), reading.helpers.get(text.as_bytes())?);
        (helper.chart.is_own
            && helper.define.is_some()
            && !reading.seen.called.contains(written)
            && reading.mentions.iter().all(|mention| mention.name != written))
        .then_some((text, helper))
    });
    unused.min_by_key(|&(written, _)| (strsim::osa_distance(name, written), written))
}

/// Why another chart may define the helper. `near` is the likest name that is defined.
fn defined_elsewhere(reading: &Reading, name: &str, near: Option<&str>) -> Option<&'static str> {
    if nearest(name, near).is_some() {
        return None;
    }
    let root = reading.root;
    if root.chart.metadata.is_library() && near.is_none() {
        Some("a library may leave it for its users to define")
    } else if is_from_missing_library(reading, name) {
        Some("a dependency that is missing may define it")
    } else if has_own_switch(reading, name)
        || is_shown_in_docs(reading, name)
        || reading.counts_on_parent()
    {
        Some("it is left for a parent chart to define")
    } else {
        None
    }
}

/// Whether a dependency is missing, and several helpers are too under a prefix that is no chart's.
fn is_from_missing_library(reading: &Reading, name: &str) -> bool {
    let Some((prefix, _)) = name.split_once('.') else { return false };
    let is_kin = |other: &[u8]| {
        other != name.as_bytes()
            && other.split(|&byte| byte == b'.').next() == Some(prefix.as_bytes())
            && reading.helpers.get(other).is_none()
    };
    let instances = reading.root.all();
    instances.iter().any(|instance| instance.missing().next().is_some())
        && instances.iter().all(|instance| instance.chart.metadata.name != prefix)
        && reading.mentions.iter().any(|mention| is_kin(mention.name))
}

/// Whether a switch of the helper's name, off by default, guards each call and does nothing else.
fn has_own_switch(reading: &Reading, name: &str) -> bool {
    let (keys, reads) = (&reading.keys, &reading.seen.reads);
    let calls = reading.mentions.iter().filter(|mention| mention.name == name.as_bytes());
    let calls: Vec<&Mention> = calls.collect();
    let guards = |call: &Mention, read: Site| call.guard.is_some_and(|guard| guard.contains(read));
    let namesakes = keys.named(name.rsplit('.').next().unwrap_or_default());
    namesakes.iter().any(|&key| {
        let uses = || reads.iter().filter(move |read| read.0 == key).map(|read| read.1);
        keys[key].default_value().is_some_and(|value| value.as_bool() == Some(false))
            && !calls.is_empty()
            && calls.iter().all(|call| uses().any(|read| guards(call, read)))
            && uses().all(|read| calls.iter().any(|call| guards(call, read)))
    })
}

/// Whether values.yaml or the README shows the user how to define it.
fn is_shown_in_docs(reading: &Reading, name: &str) -> bool {
    let (chart, example) = (reading.root.chart, format!("define \"{name}\""));
    let readmes = chart.files.iter().filter(|(name, _)| name.eq_ignore_ascii_case("README.md"));
    let mut docs = readmes.map(|(_, file)| file).chain(chart.values.iter().map(|it| &it.file));
    docs.any(|file| memchr::memmem::find(&file.bytes, example.as_bytes()).is_some())
}
