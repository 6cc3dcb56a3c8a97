//! A port or a path that one place takes from the values, and another has fixed.
//!
//! The two agree under these values, so no other rule speaks until a user changes the one.

use kube::{Container, Object, Pod, Release, target_port, within};
use yaml::Node;

use super::unknown_port::{monitored_services, probed_ports, selected_pods};
use crate::diagnostic::Severity;
use crate::rules::workload::steps::arguments;
use crate::rules::{Check, Context, Family, Mark, Rule};

pub static RULE: Rule = Rule {
    name: "hardcoded-copy",
    family: Family::Wiring,
    severity: Severity::Warning,
    summary: "A port or a path comes from the values in one place, and is fixed in another",
    page: include_str!("../../../rules/hardcoded-copy.md"),
    check: Check::Release(check),
};

fn check<'a>(release: &Release<'a>, cx: &mut Context<'a>) {
    if release.name.is_none() {
        return;
    }
    for reference in &release.object_references {
        if let Some(port) = reference.port
            && let Some(service) =
                release.find("Service", reference.namespace(), reference.name.text())
        {
            check_service_port(port, &service, cx);
        }
    }
    for monitor in release.of_kind("ServiceMonitor") {
        for port in monitor.spec().get("endpoints").items().map(|it| it.get("port")) {
            if let Some(service) =
                monitored_services(monitor, release).find(|it| it.may_have_port(port.text()))
            {
                check_service_port(port, service, cx);
            }
        }
    }
    for service in release.of_kind("Service") {
        for target in service.service_ports().map(target_port) {
            for container in selected_pods(service, release).take(1).flat_map(Pod::containers) {
                check_port(target, &container, cx);
            }
        }
    }
    for container in release.pods.iter().flat_map(Pod::containers) {
        probed_ports(&container).for_each(|port| check_port(port, &container, cx));
        check_paths(&container, cx);
    }
}

fn check_service_port<'a>(port: Node<'a>, service: &Object<'a>, cx: &mut Context<'a>) {
    let mut own = service.service_ports().flat_map(|it| [it.get("port"), it.get("name")]);
    if let Some(own) = own.find(|it| it.is_set() && it.text() == port.text())
        && let Some(setting) = setting_behind(port.into(), own, cx)
    {
        report(port.into(), own, "the Service's port", &setting, cx);
    }
}

/// The setting that gives `original`, if `copy` is a constant of a template.
fn setting_behind<'a>(
    copy: Mark<'a>,
    original: impl Into<Mark<'a>>,
    cx: &Context<'a>,
) -> Option<String> {
    let fixed = cx.sources(copy);
    if !fixed.literal || !fixed.settings.is_empty() {
        return None;
    }
    let source = cx.sources(original);
    let [setting] = &source.settings[..] else { return None };
    // Who gives a whole list of ports or mounts keeps the rest in step, and a default's key stays.
    let is_changed_alone = !source.literal && !source.has_key && !setting.contains('[');
    (source.default_value && is_changed_alone).then(|| setting.clone())
}

/// The variables and arguments that a container is given.
fn given<'a>(container: &Container<'a>) -> impl Iterator<Item = Node<'a>> + use<'a> {
    arguments(container).chain(container.node.get("env").items().map(|entry| entry.get("value")))
}

/// A declared port moves nothing, so it counts only where the program is given it too.
fn check_port<'a>(port: Node<'a>, container: &Container<'a>, cx: &mut Context<'a>) {
    let digits = port.text();
    let mut declared = container.node.get("ports").items().map(|it| it.get("containerPort"));
    let Some(declared) = declared.find(|it| port.as_int().is_some() && it.text() == digits) else {
        return;
    };
    let is_told = |node: &Node| {
        node.text()
            .strip_suffix(digits)
            .is_some_and(|lead| lead.is_empty() || lead.ends_with([':', '=']))
    };
    for told in given(container).filter(is_told) {
        let end = told.text().len();
        if let Some(setting) = setting_behind(port.into(), (told, end - digits.len()..end), cx)
            && cx.sources(declared).settings.contains(&setting)
        {
            return report(
                port.into(),
                told,
                "the port that the container listens on",
                &setting,
                cx,
            );
        }
    }
}

/// A variable or a flag whose whole value is a path in a mounted folder.
fn check_paths<'a>(container: &Container<'a>, cx: &mut Context<'a>) {
    let may_be_path = |text: &str| text.contains('/') && !text.contains([' ', '\n']);
    for node in given(container).filter(|it| may_be_path(it.text())) {
        let start = node.text().find("=/").map_or(0, |at| at + 1);
        let path = &node.text()[start..];
        let Some((mount, _)) = container.mount_of(path) else { continue };
        let folder = mount.node.get("mountPath");
        if path.starts_with(mount.path) && within(mount.path, "/") != Some("") {
            let copy: Mark = (node, start..start + mount.path.len()).into();
            if let Some(setting) = setting_behind(copy.clone(), folder, cx) {
                report(copy, folder, "the mount's path", &setting, cx);
            }
        }
    }
}

fn report<'a>(
    copy: Mark<'a>,
    original: Node<'a>,
    subject: &str,
    setting: &str,
    cx: &mut Context<'a>,
) {
    let text = copy.node.text();
    let fixed = copy.part.clone().map_or(text, |part| &text[part]);
    let message = format!("`{fixed}` is fixed here, but {subject} comes from `{setting}`");
    cx.report(&RULE, copy, message)
        .label(original, "who changes this breaks the other")
        .help("take both from the same value")
        .cause(setting);
}
