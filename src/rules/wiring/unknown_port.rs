use kube::{Container, Object, Pod, Release, Selector, target_port};
use yaml::Node;

use super::suppliers::Suppliers;
use super::{MOST_MATCHES, likeness, listed, port_numbers, titled};
use crate::diagnostic::Severity;
use crate::rules::{Check, Context, Family, Harm, Remedy, Rule};

pub static RULE: Rule = Rule {
    name: "unknown-port",
    family: Family::Wiring,
    severity: Severity::Warning,
    summary: "A port's name or number is not one that the Service or the pod has",
    page: include_str!("../../../rules/unknown-port.md"),
    check: Check::Release(check),
};

/// The ports in free text are found by `unknown-service`'s pass.
fn check<'a>(release: &Release<'a>, cx: &mut Context<'a>) {
    for reference in &release.object_references {
        let Some(port) = reference.port else { continue };
        let services = release.all("Service", reference.namespace(), reference.name.text());
        if let Some(holder) = Holder::services(services, port) {
            holder.report(&reference.from, port, cx);
        }
    }
    for pod in release.pods.iter().filter(|pod| !pod.is_embedded) {
        for container in pod.containers() {
            for port in probed_ports(&container).filter(|port| is_name(*port)) {
                if let Some(holder) = Holder::container(&container, port) {
                    holder.report(&pod.owner, port, cx);
                }
            }
        }
    }
    for object in release.objects.iter().filter(|_| !release.may_hide_labels()) {
        let spec = object.spec();
        let mut check_on_pods = |ports: &mut dyn Iterator<Item = Node<'a>>| {
            for port in ports.filter(|port| is_name(*port)) {
                if let Some(holder) = Holder::pods(selected_pods(object, release), port) {
                    holder.report(object, port, cx);
                }
            }
        };
        match object.kind {
            "Service" => check_on_pods(&mut object.service_ports().map(target_port)),
            "PodMonitor" => {
                check_on_pods(
                    &mut spec.get("podMetricsEndpoints").items().map(|it| it.get("port")),
                );
            }
            "NetworkPolicy" => check_on_pods(&mut port_numbers::admitted_ports(object)),
            "ServiceMonitor" => check_service_monitor(object, release, cx),
            _ => {}
        }
    }
    port_numbers::check_services(release, cx);
}

fn is_name(port: Node) -> bool {
    port.as_str().is_some_and(|text| text.bytes().any(|byte| byte.is_ascii_alphabetic()))
}

/// The ports of a container's probes and lifecycle hooks.
pub fn probed_ports<'a>(container: &Container<'a>) -> impl Iterator<Item = Node<'a>> + use<'a> {
    let node = container.node;
    let probes = ["startupProbe", "readinessProbe", "livenessProbe"].map(|probe| node.get(probe));
    let handlers = probes.into_iter().chain(node.get("lifecycle").entries().map(|(_, hook)| hook));
    let actions = handlers.flat_map(|handler| handler.entries().map(|(_, action)| action));
    actions.map(|action| action.get("port")).filter(|port| port.is_set())
}

fn watches(monitor: &Object, namespace: &str, release: &Release) -> bool {
    monitor
        .monitors(namespace)
        .unwrap_or_else(|| release.is_same_namespace(monitor.namespace, namespace))
}

/// The pods that a Service, a budget, a policy or a pod monitor applies to.
pub fn selected_pods<'r, 'a>(
    object: &'r Object<'a>,
    release: &'r Release<'a>,
) -> impl Iterator<Item = &'r Pod<'a>> {
    let own = Some(object.namespace).filter(|own| object.monitors(own).is_none());
    let matching = object.pod_selector().into_iter().flat_map(move |it| release.pods_in(own, it));
    matching.filter(|pod| watches(object, pod.owner.namespace, release)).take(MOST_MATCHES)
}

pub fn monitored_services<'r, 'a>(
    monitor: &'r Object<'a>,
    release: &'r Release<'a>,
) -> impl Iterator<Item = &'r Object<'a>> {
    let selector = Selector::new(monitor.spec().get("selector"));
    let matching = selector.into_iter().flat_map(|it| release.services_matching(it));
    matching.filter(|service| watches(monitor, service.namespace, release)).take(MOST_MATCHES)
}

fn check_service_monitor<'a>(monitor: &Object<'a>, release: &Release<'a>, cx: &mut Context<'a>) {
    let services = || monitored_services(monitor, release);
    for endpoint in monitor.spec().get("endpoints").items() {
        let (port, target) = (endpoint.get("port"), endpoint.get("targetPort"));
        let has_name = |service: &Object<'a>| {
            let names = || service.service_ports().map(|it| it.get("name"));
            service.spec().get("ports").is_unknown()
                || names().any(|it| it.is_unknown() || it.text() == port.text())
        };
        // A monitor's `port` is always a name, even when it is written in digits.
        let holder = if !port.text().is_empty() {
            (!services().any(has_name)).then(|| Holder::of_services(services().collect())).flatten()
        } else if is_name(target) {
            Holder::pods(services().flat_map(|service| selected_pods(service, release)), target)
        } else {
            None
        };
        // The endpoint may be for a Service that an operator adds.
        let is_slip = |it: &Holder| {
            let names = it.ports.iter().map(|port| port.get("name").text());
            likeness::closest(port.text(), names).is_some()
                || !Suppliers::new(release, cx).may_add("Service")
        };
        if let Some(holder) = holder.filter(is_slip) {
            holder.report(monitor, if port.text().is_empty() { target } else { port }, cx);
        }
    }
}

/// What lacks a port.
struct Holder<'a> {
    title: String,
    /// Where its ports are, or should be.
    list: Node<'a>,
    ports: Vec<Node<'a>>,
}

impl<'a> Holder<'a> {
    fn services<'r>(services: impl Iterator<Item = &'r Object<'a>>, port: Node) -> Option<Self>
    where
        'a: 'r,
    {
        let lacking = services.map(|it| (!it.may_have_port(port.text())).then_some(it));
        Self::of_services(lacking.collect::<Option<_>>()?)
    }

    fn of_services(services: Vec<&Object<'a>>) -> Option<Self> {
        let first = services.iter().min_by_key(|service| service.is_headless())?;
        let ports = services.iter().flat_map(|service| service.service_ports()).collect();
        Some(Self { title: titled(first), list: first.spec().get("ports"), ports })
    }

    fn pods<'r>(pods: impl Iterator<Item = &'r Pod<'a>>, port: Node) -> Option<Self>
    where
        'a: 'r,
    {
        let lacking = pods.map(|pod| (!pod.may_declare_port(port.text())).then_some(pod));
        let pods: Vec<&Pod> = lacking.collect::<Option<_>>()?;
        let pod = pods.iter().find(|pod| !pod.is_short_lived())?;
        let ports: Vec<Node> = pod.declared_ports().collect();
        let list =
            ports.first().and_then(|port| port.parent()).unwrap_or(pod.spec.get("containers"));
        Some(Self { title: titled(&pod.owner), list, ports })
    }

    fn container(container: &Container<'a>, port: Node) -> Option<Self> {
        let list = container.node.get("ports");
        let fits = |name: Node| name.is_unknown() || name.text() == port.text();
        (!list.is_unknown() && !list.items().any(|item| fits(item.get("name")))).then(|| Self {
            title: format!("its container `{}`", container.name),
            list,
            ports: list.items().collect(),
        })
    }

    fn report(&self, from: &Object<'a>, port: Node<'a>, cx: &mut Context<'a>) {
        let wanted = port.text();
        let sources = cx.sources(port);
        let names = || self.ports.iter().map(|port| port.get("name")).filter(|name| name.is_set());
        let is_word = is_name(port);
        if sources.uncertain {
            return;
        }
        let by_number = self
            .ports
            .iter()
            .find(|it| it.get("port").text() == wanted)
            .map(|it| it.get("name").text());
        let near = by_number.or_else(|| likeness::closest(wanted, names().map(Node::text)));
        let is_probe = from.pods().len() == 1;
        let mut choices: Vec<&str> = match is_word || from.kind.ends_with("Monitor") {
            true => names().map(Node::text).collect(),
            false => self.ports.iter().map(|port| port.get("port").text()).collect(),
        };
        choices.sort_unstable();
        choices.dedup();
        let help = match near.filter(|near| !near.is_empty()) {
            Some(near) => format!("did you mean `{near}`?"),
            None if choices.is_empty() => "declare the port under that name".to_owned(),
            None => format!("declare the port, or use {}", listed(choices, "or")),
        };
        // A spare port does no harm in a policy, or in a headless Service, whose clients reach the
        // pods directly. It is a slip only if another was meant.
        let is_spare = near.is_none() && (from.kind == "NetworkPolicy" || from.is_headless());
        let message =
            format!("{} names port `{wanted}`, which {} does not have", titled(from), self.title);
        let report = cx.report(&RULE, port, message);
        report.severity(if is_spare { Severity::Note } else { Severity::Warning });
        report.lacks(wanted, Harm::LeadsNowhere);
        // To declare it would mend all who name it, but a slip is mended where it stands.
        if near.is_none() && self.list.parent().is_some_and(|it| it.name() == "spec") {
            report.cause(format!("{} {wanted}", self.title));
        }
        let is_alone = |near: &&str| {
            likeness::closest(wanted, names().map(Node::text).filter(|it| it != near)).is_none()
        };
        report.remedy(near.filter(is_alone).map(|near| Remedy::word(wanted, near)));
        report.label(self.list, "the ports are declared here").help(help);
        if let Some(selector) =
            Some(from.spec().get("selector")).filter(|it| it.is_set() && !is_probe)
        {
            report.label(selector, "this selects it");
        }
    }
}
