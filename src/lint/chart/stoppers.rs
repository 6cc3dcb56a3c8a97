//! What in a render would stop Helm itself.

use helm::{KeyPath, blame};
use rustc_hash::FxHashSet;
use source::UNKNOWN;
use template::{Fault, FaultKind};
use value::Value;

use super::excuses::Excuses;
use crate::diagnostic::{Finding, Severity};

/// `has_defaults` says that the user gave no values.
pub fn find(excuses: &mut Excuses, has_defaults: bool) -> Vec<Finding> {
    let (rendered, render) = (excuses.rendered, excuses.rendered.render);
    // A chart may insist on values that it has no default for.
    let asks_for_values =
        |finding: Finding| Finding { severity: Severity::Note, limits_check: true, ..finding };
    let mut findings: Vec<Finding> = render
        .files
        .iter()
        .filter(|file| !file.instance.chart.is_own)
        .filter_map(|file| blame::syntax_error(file.template))
        .map(Finding::from)
        .collect();
    findings.extend(
        render
            .helm
            .root
            .all()
            .iter()
            .filter_map(|instance| instance.chart.schema.as_ref()?.problem())
            .map(Finding::from),
    );
    for violation in &render.violations {
        let is_blank =
            !violation.3.missing.is_empty() || blame::is_violator_blank(violation.2, &violation.3);
        findings.push(if is_blank && has_defaults {
            asks_for_values(blame::violation(violation).into())
        } else {
            blame::violation(violation).into()
        });
    }
    let mut causes = FxHashSet::default();
    let is_first = |fault: &&Fault| shared_cause(fault).is_none_or(|cause| causes.insert(cause));
    for fault in render.faults.iter().filter(|fault| !excuses.covers_fault(fault)).filter(is_first)
    {
        let finding = Finding::from(blame::fault(render, fault));
        findings.push(if blame::is_refusal(fault) && has_defaults {
            asks_for_values(finding)
        } else {
            Finding { limits_check: fault.kind == FaultKind::Limit, ..finding }
        });
    }
    for broken in &rendered.broken {
        let text =
            &broken.file.output.and_then(Value::as_bytes).unwrap_or_default()[broken.range.clone()];
        if memchr::memmem::find(text, UNKNOWN.as_bytes()).is_none()
            && !excuses.covers_broken(broken)
        {
            let finding = Finding::from(blame::invalid_yaml(
                render,
                broken.file,
                broken.range.clone(),
                &broken.error,
            ));
            findings.push(Finding { limits_check: excuses.scenario.is_empty(), ..finding });
        }
    }
    findings
}

/// What the reads of one nil map have in common: the call that they are in, or else their file.
fn shared_cause(fault: &Fault) -> Option<(usize, u32, Option<KeyPath>)> {
    let (unit, call) =
        fault.calls.last().map_or((fault.place.unit, 0), |call| (call.unit, call.start));
    let holder = blame::setting_of(*fault.values.first()?).map(|setting| setting.steps().into());
    (fault.kind == FaultKind::Field && (holder.is_some() || call > 0))
        .then(|| (std::ptr::from_ref(unit).addr(), call, holder))
}
