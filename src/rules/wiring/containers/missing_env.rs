use std::ops::Range;

use kube::{Container, Environment, Release, Variable, variable_references};
use source::suggest::nearest;
use yaml::Node;

use crate::diagnostic::Severity;
use crate::knowledge::glob;
use crate::knowledge::image::AnyOf;
use crate::rules::workload::steps::arguments;
use crate::rules::{Check, Context, Family, Remedy, Rule, Settings};

pub static RULE: Rule = Rule {
    name: "missing-env",
    family: Family::Wiring,
    severity: Severity::Warning,
    summary: "A variable that is used, or that an image needs, and is not defined",
    page: include_str!("../../../../rules/missing-env.md"),
    check: Check::Release(check),
};

fn check<'a>(release: &Release<'a>, cx: &mut Context<'a>) {
    for pod in &release.pods {
        for container in pod.containers() {
            let values = container.node.get("env").items().map(|entry| entry.get("value"));
            let has_references =
                values.chain(expanded_last(&container)).any(|it| it.text().contains("$("));
            let needs = needs(&container, cx.settings);
            if has_references || !needs.is_empty() {
                let environment = release.environment(pod, &container);
                check_references(release, &container, &environment, cx);
                check_needs(&container, needs, &environment, cx);
            }
        }
    }
}

/// The fields that are expanded once all variables are defined.
fn expanded_last<'a>(container: &Container<'a>) -> impl Iterator<Item = Node<'a>> + use<'a> {
    arguments(container).chain(container.mounts().map(|mount| mount.node.get("subPathExpr")))
}

fn check_references<'a>(
    release: &Release<'a>,
    container: &Container<'a>,
    environment: &Environment<'a>,
    cx: &mut Context<'a>,
) {
    let variables = &environment.variables;
    let values = variables.iter().map(|variable| variable.entry.get("value")).enumerate();
    for (position, node) in
        values.chain(expanded_last(container).map(|node| (variables.len(), node)))
    {
        let (earlier, later) = variables.split_at(position);
        for (range, name) in variable_references(node.text()) {
            if is_meant_as_text(&node.text()[..range.start])
                || earlier.iter().any(|variable| variable.name == name)
            {
                continue;
            }
            if let Some(late) = later.iter().skip(1).find(|variable| variable.name == name) {
                cx.report(
                    &RULE,
                    (node, range),
                    format!("`$({name})` is used before `{name}` is defined, so it stays as text"),
                )
                .label(late.entry, "it is defined here")
                .help(format!("move `{name}` above `{}`", later[0].name));
            } else if environment.is_complete
                && is_variable_name(name)
                && !is_service_link(release, name)
            {
                report_undefined(container, node, range, name, earlier, cx);
            }
        }
    }
}

/// A script escapes what is to reach another program as text, and its comments do nothing.
fn is_meant_as_text(before: &str) -> bool {
    let line = before.rsplit('\n').next().unwrap_or_default();
    before.ends_with('\\') || line.trim_start().starts_with("# ")
}

/// Anything else is likely a shell's command substitution.
fn is_variable_name(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_uppercase())
        && name
            .bytes()
            .all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_')
}

/// The kubelet defines variables for each Service of the namespace.
fn is_service_link(release: &Release, name: &str) -> bool {
    let is_service = |prefix: &str| {
        let service = prefix.to_lowercase().replace('_', "-");
        service == "kubernetes"
            || release.may_hide("Service")
            || release.named("Service", &service).next().is_some()
    };
    let words: Vec<&str> = name.split('_').collect();
    words.windows(2).any(|pair| matches!(pair, ["SERVICE", "HOST" | "PORT"]))
        || words.windows(3).any(|three| matches!(three, ["PORT", _, "TCP" | "UDP" | "SCTP"]))
        || name.strip_suffix("_PORT").is_some_and(is_service)
}

fn report_undefined<'a>(
    container: &Container<'a>,
    node: Node<'a>,
    range: Range<usize>,
    name: &str,
    defined: &[Variable<'a>],
    cx: &mut Context<'a>,
) {
    let help = match nearest(name, defined.iter().map(|variable| &*variable.name)) {
        Some(near) => format!("did you mean `$({near})`?"),
        None => format!(
            "define `{name}` in `env`: the variables of the image and the shell do not count"
        ),
    };
    let (severity, result) = match node.name() {
        "subPathExpr" => (Severity::Error, "the kubelet will not start it"),
        _ => (Severity::Warning, "it stays as text"),
    };
    let message =
        format!("`$({name})` names no variable of container `{}`, so {result}", container.name);
    let remedy = Remedy::slip(name, defined.iter().map(|variable| &*variable.name));
    cx.report(&RULE, (node, range), message)
        .severity(severity)
        .topic(name)
        .cause(node.text())
        .help(help)
        .remedy(remedy);
}

fn needs<'a>(container: &Container, settings: &'a Settings) -> &'a [AnyOf] {
    let (command, args) = (container.node.get("command"), container.node.get("args"));
    if !command.is_empty() || command.is_unknown() {
        return &[];
    }
    let first_argument = args.items().next().map_or("", Node::text);
    settings.images.needed_variables(container.node.get("image").text(), first_argument)
}

fn check_needs<'a>(
    container: &Container<'a>,
    needs: &[AnyOf],
    environment: &Environment<'a>,
    cx: &mut Context<'a>,
) {
    let defined = || environment.variables.iter().map(|variable| &*variable.name);
    for names in needs.iter().map(AnyOf::names).filter(|_| environment.is_complete) {
        let Some(first) = names.first() else { continue };
        if names.iter().any(|pattern| defined().any(|name| glob::matches(pattern, name))) {
            continue;
        }
        let spelled: Vec<&str> = names
            .iter()
            .map(String::as_str)
            .filter(|it| *it == first || !it.contains('*'))
            .collect();
        let help = match nearest(first, defined()) {
            Some(near) => format!("did you mean it where `{near}` is set?"),
            None => format!("set `{}` in `env`", spelled.join("` or `")),
        };
        let message =
            format!("container `{}` does not set `{first}`, which its image needs", container.name);
        cx.report(&RULE, container.node, message)
            .topic(first)
            .label(container.node.get("image"), "this image")
            .help(help);
    }
}
