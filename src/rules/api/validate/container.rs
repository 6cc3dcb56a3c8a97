//! Containers: their names, ports, mounts and restart policies.

use kube::{Minors, formats};
use yaml::Node;

use super::{env, network, pod, probe, resources, security};
use crate::rules::api::server::{Fields, Server, repeats};
use crate::rules::api::{gated_field, sidecar_version};

pub fn all<'a>(spec: Node<'a>, server: &mut Server<'a, '_>) {
    server.unique(pod::containers(spec).map(|it| it.get("name")), "container name");
    for container in spec.get("initContainers").items() {
        common(container, spec, server);
        host_ports(std::iter::once(container), spec, server);
        init_container(container, spec, server);
    }
    for container in spec.get("containers").items() {
        common(container, spec, server);
        probe::all(container, spec, server);
        restart_policy(container, server);
    }
    host_ports(spec.get("containers").items(), spec, server);
}

fn common<'a>(container: Node<'a>, spec: Node<'a>, server: &mut Server<'a, '_>) {
    server.require_format(container, "name", "container name", formats::dns_label);
    server.require(container, "image");
    server.one_of(container.given("imagePullPolicy"), &["Always", "IfNotPresent", "Never"]);
    server.one_of(container.given("terminationMessagePolicy"), &["File", "FallbackToLogsOnError"]);
    ports(container.get("ports"), server);
    mounts(container, server);
    devices(container, spec, server);
    env::all(container, server);
    resources::requirements(container.get("resources"), server);
    resources::claims(container.at("resources.claims"), spec, server);
    security::of_container(container.get("securityContext"), spec, server);
    let policies = container.get("resizePolicy");
    for policy in policies.items() {
        server.require_one_of(policy, "resourceName", &["cpu", "memory"]);
        server.require_one_of(policy, "restartPolicy", &["NotRequired", "RestartContainer"]);
    }
    server.unique(policies.items().map(|it| it.get("resourceName")), "resource");
}

fn init_container<'a>(container: Node<'a>, spec: Node<'a>, server: &mut Server<'a, '_>) {
    let policy = container.get("restartPolicy");
    if sidecar_version::is_sidecar_policy(policy) {
        // On other minors, `sidecar-version` says it all.
        let with_sidecars = server.gate("SidecarContainers");
        return server.on(with_sidecars, |server| probe::all(container, spec, server));
    }
    restart_policy(container, server);
    for field in sidecar_version::sidecar_fields(container).filter(|_| !policy.is_unknown()) {
        let name = field.name();
        server
            .invalid(
                field,
                format!("an init container may have `{name}` only with `restartPolicy: Always`"),
            )
            .help(format!(
                "remove `{name}`, or make it a native sidecar, which needs Kubernetes 1.29"
            ));
    }
}

/// A container's own policy, where that does not make it a sidecar.
fn restart_policy<'a>(container: Node<'a>, server: &mut Server<'a, '_>) {
    let (policy, rules) = (container.get("restartPolicy"), container.get("restartPolicyRules"));
    if policy.is_set() {
        let is_init = container.parent().is_some_and(|list| list.name() == "initContainers");
        let (with_sidecars, with_rules) =
            (server.gate("SidecarContainers"), server.gate("ContainerRestartRules"));
        // Before the gate came, the field was kept for sidecars and so refused on others.
        let refused = if is_init { with_sidecars } else { with_sidecars & Minors::before(34) };
        let what = "`restartPolicy` on a container that is no sidecar";
        server.deferred(!refused, "the server drops it", |server| {
            gated_field::value(policy, what, "ContainerRestartRules", server);
        });
        server.on(with_rules, |server| server.one_of(policy, &["Always", "OnFailure", "Never"]));
    } else if !rules.is_empty() {
        server.on(server.kept(rules), |server| {
            server.require_when(container, "restartPolicy", "with `restartPolicyRules`");
        });
    }
    for rule in rules.items() {
        server.require_one_of(rule, "action", &["Restart", "RestartAllContainers"]);
        if rule.get("action").text() == "RestartAllContainers" {
            let gate = "RestartAllContainersOnContainerExits";
            gated_field::value(rule.get("action"), "`RestartAllContainers`", gate, server);
        }
        server.require(rule, "exitCodes");
        server.require_one_of(rule.get("exitCodes"), "operator", &["In", "NotIn"]);
    }
}

fn ports<'a>(ports: Node<'a>, server: &mut Server<'a, '_>) {
    for port in ports.items() {
        server.format(port.given("name"), "port name", formats::port_name);
        network::required_port_number(port, "containerPort", server);
        network::port_number(port.given("hostPort"), server);
        network::protocol(port.given("protocol"), server);
    }
    if ports.len() < 2 {
        return;
    }
    server.unique(ports.items().map(|port| port.get("name")), "port name");
    let key =
        |port: Node<'a>| Some((port.get("containerPort").as_int()?, network::protocol_of(port)));
    for (first, again) in repeats(ports.items(), key) {
        let number = again.get("containerPort");
        server
            .doubtful(number, format!("the container lists port {} twice", number.text()))
            .label(first.get("containerPort"), "first listed here")
            .help("server-side apply, which Helm 4 uses, refuses that; keep one");
    }
}

/// The ports that containers running at one time take on their node.
fn host_ports<'a>(
    containers: impl Iterator<Item = Node<'a>> + Clone,
    spec: Node<'a>,
    server: &mut Server<'a, '_>,
) {
    let ports = containers.flat_map(|container| container.get("ports").items());
    let is_on_host = spec.get("hostNetwork").is_true();
    let key = |port: Node<'a>, number: Node| {
        Some((number.as_int()?, network::protocol_of(port), port.get("hostIP").text()))
    };
    for (first, again) in repeats(ports.clone(), |port| key(port, port.given("hostPort"))) {
        let number = again.get("hostPort");
        server
            .invalid(number, format!("the host port {} is used twice", number.text()))
            .label(first.get("hostPort"), "first used here");
    }
    if !is_on_host {
        return;
    }
    let twice = repeats(ports.clone(), |port| key(port, port.get("containerPort")));
    let is_implied = |port: Node| !port.given("hostPort").is_set();
    for (first, again) in twice.into_iter().filter(|it| is_implied(it.0) || is_implied(it.1)) {
        // Since 1.28, the host port is filled in on pods alone, and not on their templates.
        let is_pod = spec.parent().is_some_and(|pod| pod.get("kind").text() == "Pod");
        let lenient = if is_pod { Minors::NONE } else { Minors::since(28) };
        server.deferred(lenient, super::workload::PODS_ARE_REFUSED, |server| {
            let number = again.get("containerPort");
            server
                .invalid(
                    number,
                    format!("with `hostNetwork`, port {} is used twice", number.text()),
                )
                .label(first.get("containerPort"), "first used here");
        });
    }
    let is_main =
        |port: &Node| port.path().rsplit('.').nth(1).is_some_and(|it| it.starts_with("containers"));
    for port in ports {
        let (host, own) = (port.given("hostPort"), port.get("containerPort"));
        if host.as_int().zip(own.as_int()).is_some_and(|(host, own)| host != own) && is_main(&port)
        {
            server
                .invalid(host, "with `hostNetwork`, `hostPort` must equal `containerPort`")
                .label(spec.get("hostNetwork"), "the pod shares the node's network");
        }
    }
}

/// Whether a mount's volume exists is for `missing-volume` to say.
fn mounts<'a>(container: Node<'a>, server: &mut Server<'a, '_>) {
    let mounts = container.get("volumeMounts");
    for mount in mounts.items() {
        server.require_all(mount, &["name", "mountPath"]);
        let (path, expression) = (mount.given("subPath"), mount.given("subPathExpr"));
        server.format(path, "`subPath`", formats::relative_path);
        server.format(expression, "`subPathExpr`", formats::relative_path);
        server.exclusive(path, expression);
        let propagation = mount.get("mountPropagation");
        server.one_of(propagation, &["None", "HostToContainer", "Bidirectional"]);
        if propagation.text() == "Bidirectional" {
            let privileged = container.at("securityContext.privileged");
            if !privileged.is_true() && !privileged.is_unknown() {
                server.invalid(
                    propagation,
                    "`Bidirectional` propagation needs a privileged container",
                );
            }
        }
        let recursive = mount.get("recursiveReadOnly");
        server.one_of(recursive, &["Disabled", "IfPossible", "Enabled"]);
        let is_plain = mount.get("readOnly").is_true() && matches!(propagation.text(), "" | "None");
        if matches!(recursive.text(), "IfPossible" | "Enabled") && !is_plain {
            server.invalid(
                recursive,
                "`recursiveReadOnly` needs `readOnly: true` and no propagation",
            );
        }
    }
    let devices = container.get("volumeDevices").items().map(|it| it.get("devicePath"));
    server.unique(mounts.items().map(|it| it.get("mountPath")).chain(devices), "mount path");
}

fn devices<'a>(container: Node<'a>, spec: Node<'a>, server: &mut Server<'a, '_>) {
    let devices = container.get("volumeDevices");
    server.unique(devices.items().map(|it| it.get("name")), "device");
    for device in devices.items() {
        server.require(device, "name");
        server.require_format(device, "devicePath", "device path", formats::path_without_parent);
        let name = device.get("name");
        let is_it = |it: &Node| it.get("name").text() == name.text();
        let is_claim =
            |it: Node| it.get("persistentVolumeClaim").is_set() || it.get("ephemeral").is_set();
        if container.get("volumeMounts").items().any(|it| is_it(&it)) {
            server.invalid(name, format!("`{}` is both a device and a mount", name.text()));
        } else if spec.get("volumes").items().find(is_it).is_some_and(|it| !is_claim(it)) {
            server.invalid(name, format!("the device `{}` must come from a claim", name.text()));
        }
    }
}
