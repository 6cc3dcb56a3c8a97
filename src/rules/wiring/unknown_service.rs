use kube::{Need, Object, Release, ordinal};

use super::hosts::{Host, addresses, is_variable};
use super::missing_name::{Evidence, Missing};
use super::{MOST_MATCHES, not_headless, port_numbers, titled};
use crate::diagnostic::Severity;
use crate::rules::{Check, Context, Family, Rule};

pub static RULE: Rule = Rule {
    name: "unknown-service",
    family: Family::Wiring,
    severity: Severity::Warning,
    summary: "A host name, a route or a webhook leads to a Service that is not there",
    page: include_str!("../../../rules/unknown-service.md"),
    check: Check::Release(check),
};

/// The text is read once, so this also has the ports of what it finds checked.
fn check<'a>(release: &Release<'a>, cx: &mut Context<'a>) {
    let evidence = Evidence::new(release, cx);
    for reference in release.object_references.iter().filter(|it| it.kind == "Service") {
        let name = reference.name.text();
        if !name.is_empty() && release.find("Service", reference.namespace(), name).is_none() {
            evidence.report(&RULE, &Missing::of(reference), cx);
        }
    }
    release.for_each_text(|text| {
        for address in addresses(text) {
            port_numbers::check_address(text, &address, release, cx);
            let Some(host) = Host::read(text, address, release) else { continue };
            match release.find("Service", host.namespace(), host.name()) {
                Some(service) => {
                    check_pod_name(&host, &service, release, cx);
                    not_headless::check_host(&host, &service, release, cx);
                    port_numbers::check_host(&host, &service, release, cx);
                }
                None => report_host(&host, &evidence, cx),
            }
        }
    });
}

fn report_host<'a>(host: &Host<'_, 'a>, evidence: &Evidence<'_, 'a>, cx: &mut Context<'a>) {
    let (release, name) = (evidence.release, host.name());
    let is_set = |name| release.named("StatefulSet", name).next().is_some();
    // A pod knows itself by its bare name, and its peers often learn it.
    let is_pod = host.namespace.is_none() && ordinal(name).is_some_and(|(set, _)| is_set(set));
    let is_anywhere = host.namespace.as_ref().is_some_and(|it| is_variable(host.part(it)));
    if is_pod
        || (is_anywhere && release.named("Service", name).next().is_some())
        || host.is_never_resolved()
    {
        return;
    }
    let missing = Missing {
        from: host.text.owner,
        subject: host.subject(),
        kind: "Service",
        namespace: host.namespace(),
        name,
        port: host.port(),
        need: Need::ToWork,
        mark: host.main_mark(),
        name_mark: host.mark(&host.service),
        namespace_mark: host.namespace.as_ref().map(|range| host.mark(range)),
        is_in_text: true,
        is_guess: host.is_guess(),
    };
    if !host.is_bare_word() || evidence.has_own_words(&missing) {
        evidence.report(&RULE, &missing, cx);
    }
}

/// A StatefulSet's pod has a name only under the Service that its `serviceName` gives.
fn check_pod_name<'a>(
    host: &Host<'_, 'a>,
    service: &Object<'a>,
    release: &Release<'a>,
    cx: &mut Context<'a>,
) {
    let Some(range) = &host.pod else { return };
    let pod = host.part(range);
    let Some((set_name, number)) = pod.rsplit_once('-') else { return };
    let is_numbered = ordinal(pod).is_some() || (is_variable(number) && !number.is_empty());
    if !is_numbered || is_variable(set_name) || release.may_hide("StatefulSet") {
        return;
    }
    let (fault, evidence, help) = match release.find("StatefulSet", service.namespace, set_name) {
        Some(set) => {
            let (governor, replicas) = (set.spec().get("serviceName"), set.spec().get("replicas"));
            let is_fixed = set.spec().get("ordinals").is_absent()
                && release.of_kind("HorizontalPodAutoscaler").next().is_none();
            let is_beyond =
                |count: &i64| *count > 0 && number.parse().is_ok_and(|it: i64| it >= *count);
            if governor.text() != service.name && !governor.is_unknown() {
                let fault = format!("which has no name under {}", titled(service));
                (
                    fault,
                    governor,
                    format!("set `serviceName` to `{}`, or use that Service here", service.name),
                )
            } else if let Some(count) = replicas.as_int().filter(|it| is_fixed && is_beyond(it)) {
                let fault = format!("but the last pod of {} is number {}", titled(&set), count - 1);
                (fault, replicas, "build the list of pods from the number of replicas".to_owned())
            } else {
                return;
            }
        }
        None => {
            let mut owners = release.pods_behind(service).take(MOST_MATCHES).map(|pod| pod.owner);
            let Some(set) = owners.find(|owner| owner.kind == "StatefulSet") else { return };
            let is_address = set_name.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-');
            if is_address || (is_variable(number) && set.name.starts_with(set_name)) {
                return;
            }
            let fault = "which no StatefulSet creates".to_owned();
            (fault, set.metadata().get("name"), format!("did you mean `{}-{number}`?", set.name))
        }
    };
    if !host.is_never_resolved() && !cx.sources(host.mark(range)).is_chosen() {
        cx.report(
            &RULE,
            host.main_mark(),
            format!("{} names pod `{pod}`, {fault}", host.subject()),
        )
        .label(evidence, "the StatefulSet says this")
        .help(help);
    }
}
