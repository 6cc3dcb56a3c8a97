//! Security contexts, and the namespaces that a pod shares with its node. Settings that
//! contradict each other are for `conflicting-security-context`.

use kube::{Minors, formats};
use yaml::Node;

use crate::rules::api::gated_field;
use crate::rules::api::server::Server;

const LINUX_ONLY: &[&str] = &[
    "allowPrivilegeEscalation",
    "appArmorProfile",
    "capabilities",
    "fsGroup",
    "fsGroupChangePolicy",
    "privileged",
    "procMount",
    "readOnlyRootFilesystem",
    "runAsGroup",
    "runAsUser",
    "seLinuxOptions",
    "seccompProfile",
];

/// The sysctls of each namespace that a pod may share with its node.
const NAMESPACED_SYSCTLS: &[(&str, &[&str])] = &[
    ("hostNetwork", &["net."]),
    ("hostIPC", &["kernel.shm", "kernel.msg", "kernel.sem", "fs.mqueue."]),
];

pub fn of_pod<'a>(spec: Node<'a>, server: &mut Server<'a, '_>) {
    let context = spec.get("securityContext");
    common(context, spec, server);
    id(context.get("fsGroup"), server);
    context.get("supplementalGroups").items().for_each(|group| id(group, server));
    server.one_of(context.get("fsGroupChangePolicy"), &["Always", "OnRootMismatch"]);
    server.one_of(context.get("supplementalGroupsPolicy"), &["Merge", "Strict"]);
    let relabelling = context.get("seLinuxChangePolicy");
    server.one_of(relabelling, &["Recursive", "MountOption"]);
    if relabelling.text() == "MountOption" {
        gated_field::value(relabelling, "`MountOption`", "SELinuxMount", server);
    }
    sysctls(context.get("sysctls"), spec, server);
    if spec.get("hostPID").is_true() && spec.get("shareProcessNamespace").is_true() {
        server.exclusive(spec.get("hostPID"), spec.get("shareProcessNamespace"));
    }
    if spec.at("os.name").text() == "windows" {
        let shared =
            [spec.get("hostPID"), spec.get("hostIPC")].into_iter().filter(|it| it.is_true());
        server.on(server.kept(spec.get("os")), |server| {
            for field in shared.chain([spec.get("hostUsers"), spec.get("shareProcessNamespace")]) {
                server.forbid(field, "on a Windows pod");
            }
        });
    }
    let users = spec.get("hostUsers");
    if users.as_bool() == Some(false) {
        for key in
            ["hostNetwork", "hostPID", "hostIPC"].into_iter().filter(|it| spec.get(it).is_true())
        {
            let allowed = if key == "hostNetwork" {
                server.gate("UserNamespacesHostNetworkSupport")
            } else {
                Minors::NONE
            };
            server
                .invalid(users, format!("`hostUsers: false` rules out `{key}`"))
                .topic(key)
                .on(!allowed);
        }
    }
}

fn sysctls<'a>(sysctls: Node<'a>, spec: Node<'a>, server: &mut Server<'a, '_>) {
    for sysctl in sysctls.items() {
        server.require_format(sysctl, "name", "sysctl name", formats::sysctl_name);
        let name = sysctl.get("name");
        if name.text().contains('/') {
            server
                .invalid(name, "a sysctl name may not contain `/` before 1.25")
                .on(Minors::before(25));
        }
        let is_shared = |(key, prefixes): &&(&str, &[&str])| {
            spec.get(key).is_true() && prefixes.iter().any(|it| name.text().starts_with(it))
        };
        if let Some((key, _)) = NAMESPACED_SYSCTLS.iter().find(is_shared) {
            server.deferred(Minors::before(29), "the kubelet refuses the pod", |server| {
                server.invalid(name, format!("a pod with `{key}` may not set `{}`", name.text()));
            });
        }
    }
    server.unique(sysctls.items().map(|it| it.get("name")), "sysctl");
}

pub fn of_container<'a>(context: Node<'a>, spec: Node<'a>, server: &mut Server<'a, '_>) {
    common(context, spec, server);
    let mount = context.get("procMount");
    if !mount.is_set() || mount.text() == "Default" {
        return;
    }
    gated_field::reset(mount, "a `procMount` other than `Default`", "ProcMountType", server);
    server.one_of(mount, &["Default", "Unmasked"]);
    let users = spec.get("hostUsers");
    if mount.text() == "Unmasked" && users.as_bool() != Some(false) && !users.is_unknown() {
        server
            .invalid(mount, "`procMount: Unmasked` needs `hostUsers: false`")
            .on(Minors::since(30));
    }
}

fn common<'a>(context: Node<'a>, spec: Node<'a>, server: &mut Server<'a, '_>) {
    if !context.is_map() {
        return;
    }
    id(context.get("runAsUser"), server);
    id(context.get("runAsGroup"), server);
    profile(context.get("seccompProfile"), server);
    profile(context.get("appArmorProfile"), server);
    let local = context.at("seccompProfile.localhostProfile");
    server.format(local, "seccomp profile", formats::relative_path);
    let system = spec.at("os.name");
    server.on(server.kept(system), |server| match system.text() {
        "linux" => server.forbid(context.get("windowsOptions"), "on a Linux pod"),
        "windows" => {
            LINUX_ONLY.iter().for_each(|key| server.forbid(context.get(key), "on a Windows pod"))
        }
        _ => {}
    });
    if context.at("windowsOptions.runAsUserName").is_set() {
        server.require(context.get("windowsOptions"), "runAsUserName");
    }
    let host_process = context.at("windowsOptions.hostProcess");
    if host_process.is_true() && !spec.get("hostNetwork").is_true() {
        server.invalid(host_process, "`hostProcess` needs `hostNetwork: true`");
    }
}

fn id<'a>(id: Node<'a>, server: &mut Server<'a, '_>) {
    server.within(id, 0..=i32::MAX.into());
}

fn profile<'a>(profile: Node<'a>, server: &mut Server<'a, '_>) {
    server.require_one_of(profile, "type", &["RuntimeDefault", "Localhost", "Unconfined"]);
    let local = profile.get("localhostProfile");
    match profile.get("type").text() {
        "Localhost" if !local.is_set() || profile.name() == "appArmorProfile" => {
            server.require_when(profile, "localhostProfile", "when `type` is `Localhost`");
        }
        "RuntimeDefault" | "Unconfined" => server.forbid(local, "unless `type` is `Localhost`"),
        _ => {}
    }
}
