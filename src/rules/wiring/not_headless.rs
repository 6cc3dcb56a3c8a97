//! A pod's own name under a Service that has an address of its own.

use kube::{Object, Release};

use super::hosts::Host;
use super::titled;
use crate::diagnostic::Severity;
use crate::rules::{Check, Context, Family, Rule};

/// It is found in `unknown-service`'s pass over the text.
pub static RULE: Rule = Rule {
    name: "not-headless",
    family: Family::Wiring,
    severity: Severity::Warning,
    summary: "A pod's DNS name is used under a Service that is not headless",
    page: include_str!("../../../rules/not-headless.md"),
    check: Check::InOtherPass,
};

pub fn check_host<'a>(
    host: &Host<'_, 'a>,
    service: &Object<'a>,
    release: &Release<'a>,
    cx: &mut Context<'a>,
) {
    let Some(pod) = host.pod.as_ref().map(|range| host.part(range)) else { return };
    if service.is_headless() || service.spec().get("clusterIP").is_unknown() {
        return;
    }
    let is_governed = |set: &&Object| {
        set.spec().get("serviceName").text() == service.name
            && pod.strip_prefix(set.name).is_some_and(|rest| rest.starts_with('-'))
    };
    let Some(set) = release.of_kind("StatefulSet").find(is_governed) else { return };
    if !host.is_never_resolved() {
        let message = format!(
            "the pods of {} are reached by name, but {} is not headless",
            titled(set),
            titled(service)
        );
        cx.report(&RULE, set.spec().get("serviceName").key(), message)
            .label(host.main_mark(), "a pod's name is used here")
            .label(service.spec(), "this has no `clusterIP: None`")
            .help("name a Service with `clusterIP: None`: only then must the cluster's DNS know each pod");
    }
}
