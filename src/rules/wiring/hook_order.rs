use kube::{Clue, Need, Object, Pod, Release, TextPlace};

use super::hosts::{Host, addresses};
use super::titled;
use crate::diagnostic::Severity;
use crate::rules::{Check, Context, Family, Mark, Rule};

pub static RULE: Rule = Rule {
    name: "hook-order",
    family: Family::Wiring,
    severity: Severity::Warning,
    summary: "A hook needs an object that does not exist yet, or a pod needs a hook that is gone",
    page: include_str!("../../../rules/hook-order.md"),
    check: Check::Release(check),
};

/// When the objects that are no hooks are created.
const INSTALL: &str = "install";

/// A release's life. What an event creates is there for later ones, unless it is deleted.
const EVENTS: [&str; 10] = [
    "pre-install",
    INSTALL,
    "post-install",
    "pre-upgrade",
    "post-upgrade",
    "pre-rollback",
    "post-rollback",
    "test",
    "pre-delete",
    "post-delete",
];

#[derive(Clone, Copy, PartialEq)]
enum Gap {
    /// It is no hook, and is created after the hook that needs it.
    NotInstalled,
    /// It is no hook, and is deleted before the hook that needs it.
    Uninstalled,
    /// It is a hook of the same event that comes later.
    Outweighed,
    /// It is a hook of later events only.
    OtherEvent,
    /// It is a hook of an earlier event, and Helm deleted it.
    CleanedUp,
}

fn events<'a>(object: &Object<'a>) -> impl Iterator<Item = &'a str> + use<'a> {
    let hooks = object.hooks().map(|hook| if hook.starts_with("test") { "test" } else { hook });
    hooks.chain(object.hooks().next().is_none().then_some(INSTALL))
}

fn weight(hook: &Object) -> i64 {
    hook.annotation("helm.sh/hook-weight").text().parse().unwrap_or(0)
}

/// Why `needed` is not there while `user` runs at an event.
fn gap(user: &Object, event: &str, needed: &Object) -> Option<Gap> {
    let moment = |event: &str| EVENTS.iter().position(|known| *known == event);
    let now = moment(event)?;
    if needed.hooks().next().is_none() {
        return match event {
            "pre-install" => Some(Gap::NotInstalled),
            "post-delete" if !needed.is_kept() => Some(Gap::Uninstalled),
            _ => None,
        };
    }
    let is_deleted =
        needed.annotation("helm.sh/hook-delete-policy").text().contains("hook-succeeded");
    let was_created = events(needed).any(|earlier| moment(earlier).is_some_and(|then| then < now));
    if was_created && !is_deleted {
        return None;
    }
    if events(needed).any(|own| own == event) {
        // Helm sorts by weight, then by name, then by kind, where pods come last.
        let is_later = (weight(needed), needed.name) > (weight(user), user.name);
        return is_later.then_some(Gap::Outweighed);
    }
    Some(if was_created { Gap::CleanedUp } else { Gap::OtherEvent })
}

fn check<'a>(release: &Release<'a>, cx: &mut Context<'a>) {
    let annotations = |object: &Object<'a>| object.metadata().get("annotations");
    if release.objects.iter().all(|object| object.hooks().next().is_none())
        || release.objects.iter().any(|object| annotations(object).is_unknown())
    {
        return;
    }
    for pod in &release.pods {
        let is_hook = pod.owner.hooks().next().is_some();
        // Helm waits only for a Job or a Pod. Other hooks start when they can.
        if is_hook && !matches!(pod.owner.kind, "Job" | "Pod") {
            continue;
        }
        for reference in
            pod.references().iter().filter(|it| it.need != Need::Loose && !it.is_optional)
        {
            let variants =
                release.all(reference.kind, reference.namespace(), reference.name.text());
            let is_certain = is_hook && reference.need == Need::ToStart;
            check_need(pod, reference.name.into(), variants.collect(), is_certain, cx);
        }
        if is_hook {
            check_permissions(pod, release, cx);
            check_hosts(pod, release, cx);
        }
    }
}

/// A hook's account is of no use before its bindings and their roles exist.
fn check_permissions<'a>(pod: &Pod<'a>, release: &Release<'a>, cx: &mut Context<'a>) {
    let account = pod.spec.get("serviceAccountName");
    let own = release.find("ServiceAccount", pod.owner.namespace, account.text());
    if own.is_none_or(|own| own.hooks().next().is_none()) {
        return;
    }
    let binds = |binding: &&Object| {
        binding.node.get("subjects").items().any(|it| it.get("name").text() == account.text())
    };
    let bindings: Vec<&Object> = release
        .of_kind("RoleBinding")
        .chain(release.of_kind("ClusterRoleBinding"))
        .filter(binds)
        .collect();
    let roles = bindings.iter().flat_map(|binding| {
        let role = binding.node.get("roleRef");
        release.all(role.get("kind").text(), binding.namespace, role.get("name").text())
    });
    let roles: Vec<&Object> = roles.collect();
    if !check_need(pod, account.into(), bindings, false, cx) {
        check_need(pod, account.into(), roles, false, cx);
    }
}

fn check_hosts<'a>(pod: &Pod<'a>, release: &Release<'a>, cx: &mut Context<'a>) {
    release.for_each_text_of(pod, &mut |text| {
        for address in addresses(text) {
            // A bare name in an argument is as often one to put in a certificate.
            let is_reached = address.port.is_some()
                || address.clue == Clue::Url
                || (text.place == TextPlace::Variable && text.key.ends_with("HOST"));
            if let Some(host) = Host::read(text, address, release)
                .filter(|it| is_reached && !it.is_never_resolved())
            {
                let services = release.all("Service", host.namespace(), host.name());
                check_need(pod, host.main_mark(), services.collect(), false, cx);
            }
        }
    });
}

/// Reports an event at which a pod runs and none of the objects that would serve it exists.
fn check_need<'a>(
    pod: &Pod<'a>,
    mark: Mark<'a>,
    any_of: Vec<&Object<'a>>,
    is_certain: bool,
    cx: &mut Context<'a>,
) -> bool {
    let user = &pod.owner;
    let Some(needed) = any_of.first() else { return false };
    let is_upgrade = cx.is_upgrade();
    let ahead = events(user).filter(|event| !is_upgrade || !event.ends_with(INSTALL));
    let mut gaps = ahead.filter(|event| any_of.iter().all(|it| gap(user, event, it).is_some()));
    let Some((event, gap)) = gaps.find_map(|event| Some((event, gap(user, event, needed)?))) else {
        return false;
    };
    let (fact, field, help) = match gap {
        Gap::NotInstalled => (
            "is created only after it",
            None,
            format!(
                "make the {} a `pre-install` hook of lower weight, or run this at `post-install`",
                needed.kind
            ),
        ),
        Gap::Uninstalled => (
            "is deleted before it",
            None,
            format!(
                "make the {} a `post-delete` hook of lower weight, or run this at `pre-delete`",
                needed.kind
            ),
        ),
        Gap::Outweighed => (
            "is a later hook of that event",
            Some("helm.sh/hook-weight"),
            format!("give the {} a `helm.sh/hook-weight` below {}", needed.kind, weight(user)),
        ),
        Gap::OtherEvent => (
            "is a hook of later events only",
            Some("helm.sh/hook"),
            format!(
                "create the {} at `{}` too",
                needed.kind,
                if event == INSTALL { "pre-install" } else { event }
            ),
        ),
        Gap::CleanedUp => (
            "Helm deletes once its own hooks succeed",
            Some("helm.sh/hook-delete-policy"),
            "remove `hook-succeeded` from its `helm.sh/hook-delete-policy`".to_owned(),
        ),
    };
    let who = match event {
        INSTALL => titled(user),
        _ => format!("the `{event}` hook {}", titled(user)),
    };
    // Without `--wait`, a workload's pods just start once a later hook has run.
    let is_delay =
        event == INSTALL && events(needed).any(|it| it == "post-install") && gap == Gap::OtherEvent;
    let severity = match (is_delay, is_certain && event != "test") {
        (true, _) => Severity::Note,
        (false, true) => Severity::Error,
        (false, false) => Severity::Warning,
    };
    let cause = field.map(|field| needed.annotation(field)).filter(|field| field.is_set());
    let report = cx.report(&RULE, mark, format!("{who} needs {}, which {fact}", titled(needed)));
    // The edit is to the hook that runs too early, or else to the one that a workload needs.
    let edited = if event == INSTALL { needed } else { user };
    report.severity(severity).help(help).cause(format!("{} {event}", titled(edited)));
    // A switch that makes it anew is for upgrades.
    if event == INSTALL && gap == Gap::OtherEvent && events(needed).eq(["pre-upgrade"]) {
        report.by_choice();
    }
    report.label(
        cause.unwrap_or(needed.metadata().get("name")),
        format!("this {} is not there in time", needed.kind),
    );
    if event != INSTALL {
        report.label(user.annotation("helm.sh/hook"), "the hook runs at these events");
    }
    true
}
