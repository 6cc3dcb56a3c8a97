//! The Pod Security Standards, as the admission plugin applies each of their versions.

use kube::{Container, Minors, Pod};
use yaml::Node;

use crate::rules::PodSecurityLevel;

const BASELINE_CAPABILITIES: &[&str] = &[
    "AUDIT_WRITE",
    "CHOWN",
    "DAC_OVERRIDE",
    "FOWNER",
    "FSETID",
    "KILL",
    "MKNOD",
    "NET_BIND_SERVICE",
    "SETFCAP",
    "SETGID",
    "SETPCAP",
    "SETUID",
    "SYS_CHROOT",
];

const RESTRICTED_VOLUMES: &[&str] = &[
    "configMap",
    "csi",
    "downwardAPI",
    "emptyDir",
    "ephemeral",
    "image",
    "persistentVolumeClaim",
    "projected",
    "secret",
];

/// Each with the first minor that allows it.
const SYSCTLS: &[(&str, u8)] = &[
    ("kernel.shm_rmid_forced", 0),
    ("net.ipv4.ip_local_port_range", 0),
    ("net.ipv4.ip_unprivileged_port_start", 0),
    ("net.ipv4.ping_group_range", 0),
    ("net.ipv4.tcp_syncookies", 0),
    ("net.ipv4.ip_local_reserved_ports", 27),
    ("net.ipv4.tcp_fin_timeout", 29),
    ("net.ipv4.tcp_keepalive_intvl", 29),
    ("net.ipv4.tcp_keepalive_probes", 29),
    ("net.ipv4.tcp_keepalive_time", 29),
    ("net.ipv4.tcp_rmem", 32),
    ("net.ipv4.tcp_wmem", 32),
    ("net.ipv4.tcp_notsent_lowat", 37),
    ("net.ipv4.tcp_slow_start_after_idle", 37),
];

const SELINUX_TYPES: &[(&str, u8)] = &[
    ("", 0),
    ("container_init_t", 0),
    ("container_kvm_t", 0),
    ("container_t", 0),
    ("container_engine_t", 31),
];

const HANDLERS: &[&str] = &[
    "livenessProbe",
    "readinessProbe",
    "startupProbe",
    "lifecycle.postStart",
    "lifecycle.preStop",
];

fn not_allowed(table: &[(&str, u8)], node: Node) -> Minors {
    let entry = table.iter().find(|(name, _)| *name == node.text());
    entry.map_or(Minors::ALL, |(_, first)| Minors::before(*first))
}

/// One thing for which admission refuses a pod.
pub struct Violation<'a> {
    pub node: Node<'a>,
    pub what: String,
    /// The container that lacks `what`. With none, `what` is forbidden.
    pub lacking_in: Option<&'a str>,
    pub minors: Minors,
}

pub fn violations<'a>(
    pod: &Pod<'a>,
    level: PodSecurityLevel,
    targets: Minors,
) -> Vec<Violation<'a>> {
    if level == PodSecurityLevel::Privileged {
        return Vec::new();
    }
    let is_restricted = level == PodSecurityLevel::Restricted;
    let mut check = LevelCheck { pod, targets, is_restricted, found: Vec::new() };
    check.pod_fields();
    check.annotations();
    check.volumes();
    check.shared_fields(pod.spec.get("securityContext"));
    for container in pod.containers() {
        check.shared_fields(container.node.get("securityContext"));
        check.host_access(&container);
        check.capabilities(&container);
        if is_restricted {
            check.required_fields(&container);
        }
    }
    check.found
}

struct LevelCheck<'j, 'a> {
    pod: &'j Pod<'a>,
    targets: Minors,
    is_restricted: bool,
    found: Vec<Violation<'a>>,
}

impl<'a> LevelCheck<'_, 'a> {
    fn add(&mut self, node: Node<'a>, what: &str, lacking_in: Option<&'a str>, minors: Minors) {
        let minors = minors & self.targets;
        if !minors.is_empty() && !node.is_unknown() {
            self.found.push(Violation { node, what: what.to_owned(), lacking_in, minors });
        }
    }

    fn forbid(&mut self, node: Node<'a>, what: &str, minors: Minors) {
        self.add(node, what, None, minors);
    }

    /// Forbids a field as it is written.
    fn forbid_value(&mut self, node: Node<'a>, minors: Minors) {
        if !minors.is_empty() {
            let parent = node
                .parent()
                .map(Node::name)
                .filter(|name| name.ends_with("Profile") || name.ends_with("Options"));
            let prefix = parent.map(|name| format!("{name}.")).unwrap_or_default();
            self.forbid(node, &format!("`{prefix}{}: {}`", node.name(), node.text()), minors);
        }
    }

    fn forbid_true(&mut self, node: Node<'a>) {
        if node.is_true() {
            self.forbid_value(node, Minors::ALL);
        }
    }

    fn require(&mut self, container: &Container<'a>, node: Node<'a>, what: &str, minors: Minors) {
        // An operator may fill in what is left out.
        if node.is_set() || !self.pod.is_embedded {
            self.add(node, what, Some(container.name), minors);
        }
    }

    /// The minors on which the restricted level checks a Linux field that it knows since `first`.
    fn linux_only(&self, first: u8) -> Minors {
        match (self.is_restricted, self.pod.is_for_windows()) {
            (false, _) => Minors::NONE,
            (true, false) => Minors::since(first),
            (true, true) => Minors::between(first, 24),
        }
    }

    /// The minors on which a baseline check counts, given that a restricted one replaces it.
    fn unless_replaced(&self, first: u8) -> Minors {
        if self.is_restricted { Minors::before(first) } else { Minors::ALL }
    }

    /// A user namespace lifts some checks.
    fn unless_own_users(&self) -> Minors {
        if self.pod.has_own_users() { Minors::before(35) } else { Minors::ALL }
    }

    fn pod_fields(&mut self) {
        for field in ["hostNetwork", "hostPID", "hostIPC"] {
            self.forbid_true(self.pod.spec.get(field));
        }
        for sysctl in self.pod.spec.at("securityContext.sysctls").items() {
            let name = sysctl.get("name");
            self.forbid(name, &format!("the sysctl `{}`", name.text()), not_allowed(SYSCTLS, name));
        }
    }

    fn annotations(&mut self) {
        for (key, value) in self.pod.metadata.get("annotations").entries() {
            let is_confined =
                value.text() == "runtime/default" || value.text().starts_with("localhost/");
            let is_seccomp = key == "seccomp.security.alpha.kubernetes.io/pod"
                || key
                    .strip_prefix("container.seccomp.security.alpha.kubernetes.io/")
                    .is_some_and(|name| self.pod.containers().any(|it| it.name == name));
            let is_apparmor = key.starts_with("container.apparmor.security.beta.kubernetes.io/");
            if is_apparmor && !is_confined && !value.text().is_empty() {
                self.forbid_value(value, Minors::ALL);
            } else if is_seccomp && !is_confined && value.text() != "docker/default" {
                self.forbid_value(value, Minors::before(19));
            }
        }
    }

    fn volumes(&mut self) {
        for volume in self.pod.spec.get("volumes").items() {
            for (kind, source) in
                volume.entries().filter(|(kind, it)| *kind != "name" && it.is_map())
            {
                if kind == "hostPath" || self.is_restricted && !RESTRICTED_VOLUMES.contains(&kind) {
                    let what = format!("the `{kind}` volume `{}`", volume.get("name").text());
                    self.forbid(source, &what, Minors::ALL);
                }
            }
        }
    }

    /// The fields that both a pod's and a container's security context have.
    fn shared_fields(&mut self, context: Node<'a>) {
        self.forbid_true(context.at("windowsOptions.hostProcess"));
        let seccomp = Minors::since(19) & self.unless_replaced(19) | self.linux_only(19);
        for (field, minors) in [("seccompProfile", seccomp), ("appArmorProfile", Minors::ALL)] {
            let kind = context.get(field).get("type");
            if context.get(field).is_map() && !matches!(kind.text(), "RuntimeDefault" | "Localhost")
            {
                self.forbid_value(kind, minors);
            }
        }
        for (field, value) in context.get("seLinuxOptions").entries() {
            match field {
                "type" => self.forbid_value(value, not_allowed(SELINUX_TYPES, value)),
                "user" | "role" if !value.text().is_empty() => {
                    self.forbid_value(value, Minors::ALL)
                }
                _ => {}
            }
        }
        let (user, non_root) = (context.get("runAsUser"), context.get("runAsNonRoot"));
        if self.is_restricted && user.as_int() == Some(0) {
            self.forbid_value(user, Minors::since(23) & self.unless_own_users());
        }
        if self.is_restricted && non_root.as_bool() == Some(false) {
            self.forbid_value(non_root, self.unless_own_users());
        }
    }

    fn host_access(&mut self, container: &Container<'a>) {
        let context = container.node.get("securityContext");
        self.forbid_true(context.get("privileged"));
        let proc_mount = context.get("procMount");
        if proc_mount.is_set() && proc_mount.text() != "Default" {
            let minors = if self.is_restricted { Minors::ALL } else { self.unless_own_users() };
            self.forbid_value(proc_mount, minors);
        }
        for port in container.node.get("ports").items().map(|port| port.get("hostPort")) {
            if port.as_int().is_some_and(|number| number != 0) {
                self.forbid_value(port, Minors::ALL);
            }
        }
        for handler in HANDLERS.iter().map(|path| container.node.at(path)) {
            for host in ["httpGet.host", "tcpSocket.host"].map(|path| handler.at(path)) {
                if !host.text().is_empty() {
                    let what = format!("`host: {}` in `{}`", host.text(), handler.name());
                    self.forbid(host, &what, Minors::since(34));
                }
            }
        }
    }

    fn capabilities(&mut self, container: &Container<'a>) {
        for added in container.node.at("securityContext.capabilities.add").items() {
            let minors = match added.text() {
                "NET_BIND_SERVICE" => continue,
                name if BASELINE_CAPABILITIES.contains(&name) => self.linux_only(22),
                _ => self.unless_replaced(22) | self.linux_only(22),
            };
            self.forbid(added, &format!("the capability `{}`", added.text()), minors);
        }
    }

    fn required_fields(&mut self, container: &Container<'a>) {
        let context = container.node.get("securityContext");
        let escalation = context.get("allowPrivilegeEscalation");
        if escalation.as_bool() != Some(false) {
            self.require(
                container,
                escalation,
                "allowPrivilegeEscalation: false",
                self.linux_only(8),
            );
        }
        let dropped = context.at("capabilities.drop");
        if !dropped.items().any(|item| item.text() == "ALL" || item.is_unknown()) {
            self.require(container, dropped, "capabilities.drop: [ALL]", self.linux_only(22));
        }
        for (field, what, minors) in [
            ("runAsNonRoot", "runAsNonRoot: true", self.unless_own_users()),
            ("seccompProfile", "seccompProfile.type: RuntimeDefault", self.linux_only(19)),
        ] {
            let effective = container.effective(field);
            if !effective.is_set() && !effective.is_unknown() {
                self.require(container, context.get(field), what, minors);
            }
        }
    }
}
