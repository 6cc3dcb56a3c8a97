//! The part of `unknown-port` that is about numbers. A program may listen on a port that its pod
//! does not declare, so a number needs more evidence than a name.

use kube::{Address, Object, Pod, Release, Text, target_port};
use yaml::Node;

use super::hosts::{self, Host};
use super::unknown_port::{RULE, probed_ports, selected_pods};
use super::{MOST_MATCHES, listed, titled};
use crate::knowledge::words::Words;
use crate::rules::{Context, Harm, Mark, Remedy};

/// Checks the port of a host whose Service is known.
pub fn check_host<'a>(
    host: &Host<'_, 'a>,
    service: &Object<'a>,
    release: &Release<'a>,
    cx: &mut Context<'a>,
) {
    let is_alone = host.address.host.len() == host.text.content.len();
    let paired =
        || host.text.paired_port().filter(|port| is_alone && port.text().parse::<u16>().is_ok());
    let (port, mark): (&str, Mark) = match (&host.address.port, paired()) {
        (Some(range), _) => (host.part(range), host.mark(range)),
        (None, Some(port)) => (port.text(), port.into()),
        (None, None) => return,
    };
    let pods = || release.pods_behind(service).take(MOST_MATCHES);
    let leads_to_pod = service.is_headless() || host.pod.is_some();
    let is_open = if leads_to_pod {
        service.service_ports().any(|it| target_port(it).text() == port)
            || (service.may_have_port(port)
                && pods().all(|pod| Translation::of(service, pod, port).is_none()))
            || pods().next().is_none()
            || pods().any(|pod| may_listen(pod, port, host.text.node, release))
    } else {
        release.all("Service", service.namespace, service.name).any(|it| it.may_have_port(port))
    };
    if is_open
        || host.is_never_resolved()
        || (host.is_guess() && Words::of(host.text.key).has(&["image", "images"]))
    {
        return;
    }
    let (ports, label): (Vec<Node>, _) = match leads_to_pod {
        true => (
            pods().flat_map(Pod::declared_ports).map(|it| it.get("containerPort")).collect(),
            "the name leads straight to a pod, with these ports",
        ),
        false => (service.service_ports().map(|it| it.get("port")).collect(), "its ports are here"),
    };
    let sources = cx.sources(mark.clone());
    let name = cx.sources(host.mark(&host.service));
    // A default that names the release means a neighbour, also where the chart's Service has that name.
    let is_neighbour = sources.default_value
        && name.release_name
        && !name.chart_name
        && release.name == Some(service.name)
        && pods().any(|pod| pod.owner.node == host.text.owner.node);
    if sources.uncertain || is_neighbour || name.is_chosen() {
        return;
    }
    let mut numbers: Vec<&str> = ports.iter().map(|port| port.text()).collect();
    numbers.sort_unstable();
    numbers.dedup();
    let holder = if leads_to_pod { "the pods of " } else { "" };
    let verb = if leads_to_pod { "do not declare" } else { "does not have" };
    let message =
        format!("{} names port {port}, which {holder}{} {verb}", host.subject(), titled(service));
    let list = ports.first().and_then(|port| port.parent()?.parent());
    let report = cx.report(&RULE, mark, message);
    report.lacks(port, Harm::LeadsNowhere).cause(format!("{} {port}", titled(service)));
    report
        .label(list.unwrap_or(service.spec()), label)
        .label(host.main_mark(), "the Service is named here");
    if !numbers.is_empty() {
        report.help(format!("use {}", listed(numbers, "or")));
    }
}

/// Checks what needs no Service's name: a port that is written twice, and `localhost`.
pub fn check_address<'a>(
    text: &Text<'_, 'a>,
    address: &Address,
    release: &Release<'a>,
    cx: &mut Context<'a>,
) {
    let Some(range) = address.port.clone() else { return };
    let (host, port) = (&text.content[address.host.clone()], &text.content[range.clone()]);
    let mark = |range| {
        let (node, part) = text.source(range);
        Mark { node, part }
    };
    if let Some(second) = address.repeated_port(text.content) {
        let name = host.split('.').next().unwrap_or_default();
        // With an address in front, this is how a tunnel or a published port is written.
        if release.named("Service", name).next().is_some() {
            let message =
                format!("{} has its port twice, in `{host}:{port}:{port}`", hosts::subject(text));
            cx.report(&RULE, mark(second), message)
                .help("the host already ends in a port; remove this one");
        }
    }
    let is_local = host == "localhost" || host == "127.0.0.1" || host.ends_with(".localhost");
    let Some(pod) = text.pod.filter(|pod| is_local && !pod.may_declare_port(port)) else { return };
    let container = std::iter::successors(Some(text.node), |node| node.parent())
        .find(|node| pod.containers().any(|container| container.node == *node));
    let services = release.services_of(pod);
    // A proxy that takes a Service's traffic passes it on to a port that it need not declare.
    let translation = services
        .filter_map(|service| Translation::of(service, pod, port))
        .find(|it| it.container() != container);
    if let Some(translation) = translation.filter(|_| !may_listen(pod, port, text.node, release)) {
        translation.report(
            mark(range),
            &format!("{} reaches its own pod on", hosts::subject(text)),
            cx,
        );
    }
}

/// The ports on which a network policy admits traffic.
pub fn admitted_ports<'a>(policy: &Object<'a>) -> impl Iterator<Item = Node<'a>> + use<'a> {
    let rules = policy.spec().get("ingress").items();
    rules.flat_map(|rule| rule.get("ports").items()).map(|port| port.get("port"))
}

/// Finds a Service's port where the pod's belongs: in a target, a probe or a network policy.
pub fn check_services<'a>(release: &Release<'a>, cx: &mut Context<'a>) {
    for service in release.of_kind("Service").filter(|service| !service.is_headless()) {
        check_targets(service, release, cx);
        for pod in selected_pods(service, release) {
            for container in pod.containers() {
                for port in probed_ports(&container).filter(|port| port.as_int().is_some()) {
                    if let Some(translation) = Translation::of(service, pod, port.text())
                        && translation.container() == Some(container.node)
                        && !pod.may_declare_port(port.text())
                        && !is_told(pod, port.text(), port, release)
                    {
                        translation.report(
                            port.into(),
                            &format!("{} probes", titled(&pod.owner)),
                            cx,
                        );
                    }
                }
            }
        }
    }
    for policy in release.of_kind("NetworkPolicy") {
        let admits = |declared: Node| {
            let names = [declared.get("name"), declared.get("containerPort")];
            admitted_ports(policy)
                .any(|port| port.is_unknown() || names.iter().any(|it| it.text() == port.text()))
        };
        for pod in selected_pods(policy, release) {
            for port in admitted_ports(policy)
                .filter(|port| port.as_int().is_some() && !pod.may_declare_port(port.text()))
            {
                let mut translations =
                    release.services_of(pod).filter_map(|it| Translation::of(it, pod, port.text()));
                if let Some(translation) = translations.find(|it| !admits(it.declared)) {
                    translation.report(
                        port.into(),
                        &format!("{} admits traffic to", titled(policy)),
                        cx,
                    );
                }
            }
        }
    }
}

/// A target that no pod declares, beside a declared port that it must have been meant for.
fn check_targets<'a>(service: &Object<'a>, release: &Release<'a>, cx: &mut Context<'a>) {
    let pods = || selected_pods(service, release);
    for port in service.service_ports() {
        let target = target_port(port);
        // A peer that announces its node's port learns the number as it starts.
        if target.as_int().is_none_or(|number| port.get("nodePort").as_int() == Some(number))
            || pods().any(|pod| may_listen(pod, target.text(), target, release))
        {
            continue;
        }
        let Some(pod) = pods().find(|pod| !pod.is_short_lived()) else { continue };
        let is_served = |declared: &Node| {
            let names = [declared.get("name").text(), declared.get("containerPort").text()];
            let mut ports = release
                .services_of(pod)
                .filter(|it| !it.is_headless())
                .flat_map(Object::service_ports);
            ports.any(|port| names.contains(&target_port(port).text()))
        };
        let is_only = service.service_ports().len() == 1 && pod.declared_ports().count() == 1;
        let is_meant = |declared: &Node| {
            let (name, own) = (declared.get("name").text(), port.get("name").text());
            (name == own && !own.is_empty()) || (is_only && (name.is_empty() || own.is_empty()))
        };
        let Some(declared) = pod.declared_ports().find(|it| is_meant(it) && !is_served(it)) else {
            continue;
        };
        let number = declared.get("containerPort");
        let message = format!(
            "{} sends traffic to port {}, which {} does not declare",
            titled(service),
            target.text(),
            titled(&pod.owner)
        );
        let better = Some(declared.get("name")).filter(|name| name.is_set()).unwrap_or(number);
        cx.report(&RULE, target, message)
            .lacks(target.text(), Harm::LeadsNowhere)
            .label(number, "no Service leads to this port")
            .help(format!("set `targetPort: {}`", better.text()));
    }
}

/// Whether there is any sign, other than `doubted`, that a pod listens on a port.
fn may_listen<'a>(pod: &Pod<'a>, port: &str, doubted: Node<'a>, release: &Release<'a>) -> bool {
    pod.may_declare_port(port)
        || pod.declared_ports().next().is_none()
        || pod.containers().flat_map(|it| probed_ports(&it)).any(|it| it.text() == port)
        || is_told(pod, port, doubted, release)
}

/// Whether a number stands in a pod's variables, arguments or ConfigMaps, other than in `doubted`.
fn is_told<'a>(pod: &Pod<'a>, port: &str, doubted: Node<'a>, release: &Release<'a>) -> bool {
    let has_number = |node: Node<'a>| {
        node != doubted
            && node.text().split(|letter: char| !letter.is_ascii_digit()).any(|it| it == port)
    };
    let mut is_in_pod = false;
    release.for_each_text_of(pod, &mut |text| is_in_pod |= has_number(text.node));
    let references = pod.references().into_iter().filter(|it| it.kind == "ConfigMap");
    let mut sources =
        references.filter_map(|it| release.find(it.kind, it.namespace(), it.name.text()));
    is_in_pod || sources.any(|source| source.data().any(|datum| has_number(datum.node)))
}

/// A Service's port that leads to another number in the pod.
struct Translation<'a> {
    service: Object<'a>,
    outer: Node<'a>,
    /// The item of the container's `ports`.
    declared: Node<'a>,
}

impl<'a> Translation<'a> {
    fn of(service: &Object<'a>, pod: &Pod<'a>, number: &str) -> Option<Self> {
        let port = service.service_ports().find(|port| port.get("port").text() == number)?;
        let target = target_port(port).text();
        let is_target = |it: &Node| {
            [it.get("name"), it.get("containerPort")].iter().any(|it| it.text() == target)
        };
        let declared = pod.declared_ports().find(is_target).filter(|_| target != number)?;
        Some(Self { service: *service, outer: port.get("port"), declared })
    }

    fn container(&self) -> Option<Node<'a>> {
        self.declared.parent()?.parent()
    }

    fn report(&self, mark: Mark<'a>, action: &str, cx: &mut Context<'a>) {
        let inner = self.declared.get("containerPort");
        let message = format!(
            "{action} port {}, which is that of {} and not the pod's",
            self.outer.text(),
            titled(&self.service)
        );
        cx.report(&RULE, mark, message)
            .at_action()
            .label(inner, "the pod listens here")
            .label(self.outer, "only the Service has this port")
            .remedy(Remedy::guess(self.outer.text(), inner.text()))
            .help(format!("use the container's port, {}", inner.text()));
    }
}
