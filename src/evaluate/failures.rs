//! What in a render would stop Helm itself.

use helm::{Key, KeyPath, ROOT_FIELDS, Render, RenderedFile, blame, trail};
use rustc_hash::FxHashSet;
use source::{UNKNOWN, line_around};
use template::{Decision, Fault, FaultKind, trace};
use value::{Cause, Data, Giver, Marks, Origin, Place, Setting, Step, Unit, Value};

use super::grounds::setting;
use super::rendered::{Broken, Rendered};
use super::{Grounds, Observation, Use, gaps, is_invented_name};
use crate::diagnostic::{Finding, Severity};
use crate::reading::is_in_call_of;
use crate::rules::chart::values_schema;
use crate::rules::{Claim, Refusal, check_templates};

/// How many calls a value is followed back through.
const MAX_DEPTH: usize = 8;

pub fn find(rendered: &Rendered) -> Vec<Observation> {
    let render = rendered.render;
    let foreign = render.files.iter().filter(|file| !file.instance.chart.is_own);
    let foreign: Vec<_> = foreign.map(|file| file.template).collect();
    let mut causes = FxHashSet::default();
    let is_first = |fault: &&Fault| shared_cause(fault).is_none_or(|cause| causes.insert(cause));
    check_templates(&foreign)
        .into_iter()
        .chain(values_schema::check_schemas(render))
        .map(|finding| Observation::plain(finding, Claim::Code))
        .chain(of_violations(render))
        .chain(render.faults.iter().filter(is_first).map(|fault| of_fault(render, fault)))
        .chain(rendered.broken.iter().filter_map(|broken| of_broken(render, broken)))
        .collect()
}

fn observation(finding: Finding, claim: Claim, marked: Vec<Use>) -> Observation {
    let labels = finding.labels.iter().map(|label| label.span.clone());
    let way = std::iter::once(finding.span.clone()).chain(labels).collect();
    Observation {
        grounds: Grounds { marked, way, ..Grounds::default() },
        ..Observation::plain(finding, claim)
    }
}

fn of_violations(render: &Render) -> impl Iterator<Item = Observation> {
    values_schema::check_values(render).map(|(finding, refusal, violator)| {
        observation(finding, Claim::Refusal(refusal), violator.map(Use::of).into_iter().collect())
    })
}

fn of_fault<'a>(render: &Render<'a>, fault: &Fault<'a>) -> Observation {
    let mut finding = Finding::from(blame::fault(render, fault));
    finding.limits_check = fault.kind == FaultKind::Limit;
    if let Unit::File(file) = fault.place.unit
        && matches!(fault.kind, FaultKind::Field | FaultKind::Form)
        && fault.within.is_some()
        && is_in_call_of("fail", &file.bytes[..fault.place.range().end])
    {
        finding.lower(Severity::Note, "the chart refuses these values here anyway");
    }
    let holder = fault.values.first().and_then(|it| blame::setting_of(*it)).map(Setting::steps);
    if fault.kind == FaultKind::Field
        && !render.helm.unknown_scopes.is_empty()
        && holder.as_ref().is_some_and(|steps| *steps == [Step::Key(b"global")])
    {
        finding.lower(Severity::Note, "a library that is not at hand may set the globals");
    }
    if holder.is_some() && fault.values[0].is_nil() && follows_unknown_loader(render, fault) {
        finding.lower(Severity::Note, "a library that is not at hand may set its defaults first");
    }
    let is_looked_up =
        fault.values.iter().any(|it| it.marks().has(Marks::CLUSTER)) && !blame::is_refusal(fault);
    if is_looked_up && render.request.is_upgrade {
        finding.lower(Severity::Note, "at an upgrade, `lookup` finds what the install created");
    }
    let is_only_by_flag = compares_numbers(fault) && fault.values.iter().any(is_tried_integer);
    if is_only_by_flag {
        finding.lower(Severity::Warning, "the same number in a values file works");
    }
    let operands = fault.values.iter().flat_map(|&value| match blame::setting_of(value) {
        Some(setting) => vec![Use::of(setting)],
        None if value.as_map().is_none() => Use::all_in(&trace(value, 0..usize::MAX)),
        None => Vec::new(),
    });
    let mut observation = observation(finding, claim_of(render, fault), operands.collect());
    if let Unit::Text(text) = fault.place.unit {
        observation.grounds.evidence = Use::all_in(&trace(*text, fault.place.range()));
    }
    let holder = observation.grounds.marked.first().filter(|it| it.is_empty);
    observation.cause = match fault.kind {
        _ if is_looked_up => Some("`lookup` finds nothing".to_owned()),
        FaultKind::UndefinedTemplate if is_of_subchart(render, &observation.finding.topic) => {
            Some("the chart that defines it is off".to_owned())
        }
        FaultKind::UndefinedTemplate => Some(observation.finding.topic.clone()),
        FaultKind::Field | FaultKind::Type(_) if !mistakes_root(fault) => holder
            .map(|it| absent_subchart(render, &it.path).unwrap_or_else(|| it.path.to_string())),
        FaultKind::Call(_) if is_only_by_flag => Some("a whole number by `--set`".to_owned()),
        _ => None,
    };
    observation
}

/// Whether a fault is in a file that starts with a call of a helper that is not at hand.
fn follows_unknown_loader<'a>(render: &Render<'a>, fault: &Fault<'a>) -> bool {
    let has_fault = |file: &&RenderedFile| {
        let own = &file.template.file.path;
        places_of(fault).any(|it| matches!(it.unit, Unit::File(file) if file.path == *own))
    };
    let mut files = render.files.iter().filter(has_fault);
    // An action that fails prints unknown text too.
    let fails = |action: Place<'a>| {
        let mut places = render.faults.iter().flat_map(places_of);
        places.any(|it| {
            std::ptr::eq(it.unit, action.unit) && action.range().contains(&it.range().start)
        })
    };
    files.any(|file| {
        file.instance.missing().next().is_some() && unknown_start(file).is_some_and(|it| !fails(it))
    })
}

fn places_of<'f, 'a>(fault: &'f Fault<'a>) -> impl Iterator<Item = &'f Place<'a>> {
    fault.calls.iter().chain([&fault.place])
}

/// The first action of a file whose output starts with unknown text.
fn unknown_start<'a>(file: &RenderedFile<'a>) -> Option<Place<'a>> {
    let Cause::Output { pieces, .. } = &file.output?.origin?.cause else { return None };
    let first = pieces.iter().find(|it| it.value.is_some())?;
    file.text()?.trim_ascii_start().starts_with(UNKNOWN.as_bytes()).then_some(first.place)
}

/// Whether a subchart defines a helper, or one that is not at hand may, also if it is off.
fn is_of_subchart(render: &Render, helper: &str) -> bool {
    let charts = render.helm.root.chart.all();
    let mut defines =
        charts.iter().flat_map(|it| &it.templates).flat_map(|it| &it.parsed().defines);
    let mut dependencies = charts.iter().flat_map(|chart| {
        let all = chart.metadata.dependencies().iter();
        all.filter(|it| chart.subcharts.iter().all(|own| own.metadata.name != it.name))
    });
    defines.any(|it| *it.name == *helper.as_bytes())
        || dependencies.any(|it| helper.split('.').next() == Some(&it.name))
}

/// The subchart that is off, and would have given defaults for this path.
fn absent_subchart(render: &Render, path: &KeyPath) -> Option<String> {
    let (root, Some(Key::Name(key))) = (render.helm.root, path.0.first()) else { return None };
    let is_dependency = root.chart.metadata.dependencies().iter().any(|it| it.key() == key);
    (is_dependency && root.child(key.as_bytes()).is_none()).then(|| key.to_string())
}

fn compares_numbers(fault: &Fault) -> bool {
    matches!(fault.kind, FaultKind::Call("eq" | "ne" | "lt" | "le" | "gt" | "ge"))
        && fault.values.iter().all(|value| matches!(value.data, Data::Int(..) | Data::Float(_)))
}

/// Only `--set` gives an integer, where a values file gives a float.
fn is_tried_integer(value: &Value) -> bool {
    matches!(value.data, Data::Int(..))
        && value
            .origin
            .and_then(Origin::setting)
            .is_some_and(|(_, it)| it.giver() == Some(Giver::Explorer))
}

fn claim_of<'a>(render: &Render<'a>, fault: &Fault<'a>) -> Claim {
    if blame::is_refusal(fault) {
        let around =
            std::iter::successors(fault.within, |&at| render.decisions[at as usize].within);
        let guards = around.map(|at| render.decisions[at as usize].value);
        let asks_cluster = guards.chain(fault.values.iter().copied()).any(|it| asks_cluster(it, 0))
            || fault.within.is_some_and(|guard| follows_search(render, guard as usize));
        return Claim::Refusal(if asks_cluster {
            Refusal::OfCluster
        } else {
            Refusal::AsksForValues
        });
    }
    let is_code = match fault.kind {
        FaultKind::Form | FaultKind::Limit => true,
        // A name that is made from values is right for other values.
        FaultKind::UndefinedTemplate => {
            let name = fault.values[0];
            name.origin.is_none()
                || (name.is_true()
                    && trace(name, 0..usize::MAX).iter().all(|it| {
                        matches!(fault.place.unit, Unit::Text(_)) || setting(it).is_none()
                    }))
        }
        _ => compares_numbers(fault) || mistakes_root(fault),
    };
    if is_code { Claim::Code } else { Claim::Action }
}

/// Whether a guard tests no setting, and follows a block on what `lookup` found. It then tests a
/// variable, such as a count, that the block would have set.
fn follows_search<'a>(render: &Render<'a>, guard: usize) -> bool {
    let own = &render.decisions[guard];
    let is_search = |it: &Decision<'a>| {
        it.within == own.within
            && std::ptr::eq(it.place.unit, own.place.unit)
            && it.value.marks().has(Marks::CLUSTER)
    };
    !has_setting(own.value, 0) && render.decisions[..guard].iter().any(is_search)
}

fn has_setting(value: Value, depth: usize) -> bool {
    blame::setting_of(value).is_some()
        || match value.origin.map(|origin| &origin.cause) {
            Some(Cause::Call { arguments, .. }) => {
                depth == MAX_DEPTH || arguments.iter().any(|&it| has_setting(it, depth + 1))
            }
            _ => false,
        }
}

/// Whether a value comes from `lookup`, or from asking which APIs there are.
fn asks_cluster(value: Value, depth: usize) -> bool {
    value.marks().has(Marks::CLUSTER)
        || (value.marks().has(Marks::VERSION)
            && match value.origin.filter(|_| depth < MAX_DEPTH).map(|origin| &origin.cause) {
                Some(Cause::Call { name: "semverCompare", .. }) => false,
                Some(Cause::Call { name, arguments, .. }) if *name != "Has" => {
                    arguments.iter().any(|&argument| asks_cluster(argument, depth + 1))
                }
                _ => true,
            })
}

/// The line that does not parse and the one before it are its marked text.
fn of_broken<'a>(render: &Render<'a>, broken: &Broken<'a, '_>) -> Option<Observation> {
    let output = render.output(broken.file)?;
    let text = output.as_bytes()?;
    if gaps::may_explain(&text[broken.range.clone()], &broken.error) {
        return None;
    }
    let at = (broken.range.start + broken.error.offset).min(broken.range.end.saturating_sub(1));
    let line = line_around(text, at);
    let before = line_around(text, text[..line.start].trim_ascii_end().len());
    let problem = blame::invalid_yaml(render, broken.file, broken.range.clone(), &broken.error);
    let marked = Use::all_in(&trace(output, before.start..line.end));
    let mut observation = observation(problem.into(), Claim::Layout, marked);
    let is_whole_map = text[line.clone()].starts_with(b"map[");
    let word = std::str::from_utf8(text[line].trim_ascii()).unwrap_or_default();
    let span = &observation.finding.span;
    // An empty collection breaks each line that prints it without a guard.
    let blank =
        observation.grounds.marked.last().filter(|it| it.is_empty && ["{}", "[]"].contains(&word));
    // What a helper prints too far in breaks at whichever of its lines comes first.
    let is_included = span.file.path != broken.file.template.file.path;
    let context = broken.error.context.map(|start| broken.range.start + start);
    let continued = context
        .filter(|start| is_included && before.contains(start))
        .and_then(|start| trail::layout(render.helm.root.chart, output, start..before.end));
    let span = continued.as_ref().map_or(span, |it| &it.span);
    let line = || format!("{}:{}", span.file.path, span.start().line);
    observation.cause = Some(blank.map_or_else(line, |it| it.path.to_string()));
    observation.grounds.is_copied =
        (!word.contains([' ', ':']) && is_invented_name(word)) || is_whole_map;
    Some(observation)
}

/// What the reads of one nil map have in common: the call that they are in, or else their file.
fn shared_cause(fault: &Fault) -> Option<(usize, u32, Option<KeyPath>)> {
    let (unit, call) =
        fault.calls.last().map_or((fault.place.unit, 0), |call| (call.unit, call.start));
    let holder = blame::setting_of(*fault.values.first()?).map(|setting| setting.steps().into());
    (fault.kind == FaultKind::Field && (holder.is_some() || call > 0))
        .then(|| (std::ptr::from_ref(unit).addr(), call, holder))
}

pub fn is_root_field(name: &[u8]) -> bool {
    ROOT_FIELDS.iter().any(|field| field.as_bytes() == name)
}

/// Whether a fault comes from taking something else for the chart's root, which no value mends.
pub fn mistakes_root(fault: &Fault) -> bool {
    let name = fault
        .values
        .get(1)
        .filter(|_| fault.kind == FaultKind::Field)
        .and_then(|name| name.as_bytes());
    // A key that the values have is their own, whatever it is named after.
    let holder = fault.values.first().and_then(|&value| blame::setting_of(value));
    let steps = holder.filter(|it| it.written.is_none()).map(Setting::steps).unwrap_or_default();
    name.is_some_and(is_root_field)
        || steps.iter().any(|step| matches!(step, Step::Key(key) if is_root_field(key)))
}
