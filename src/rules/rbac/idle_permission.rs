//! The server takes any word in a role, so a slip there shows only when a request is forbidden.

use kube::api::{ApiResource, is_built_in_group, request_verbs};
use kube::{Minors, Object};
use source::suggest::nearest;
use yaml::Node;

use super::{covers, is_role, reaches};
use crate::diagnostic::Severity;
use crate::rules::{Check, Context, Family, Rule};

pub static RULE: Rule = Rule {
    name: "idle-permission",
    family: Family::Rbac,
    severity: Severity::Warning,
    summary: "A role names a verb or resource that does not exist, or the wrong group",
    page: include_str!("../../../rules/idle-permission.md"),
    check: Check::Object(check),
};

fn check<'a>(role: &Object<'a>, cx: &mut Context<'a>) {
    if !is_role(role) || role.node.document().has_unknown() {
        return;
    }
    for rule in role.node.get("rules").items().filter(|rule| rule.get("resources").is_list()) {
        let verbs = rule.get("verbs");
        verbs.items().for_each(|verb| check_verb(verb, verbs, cx));
        // Other verbs, such as `impersonate`, have resources that no server lists.
        if verbs.items().any(|it| it.text() == "*" || request_verbs().any(|verb| verb == it.text()))
        {
            rule.get("resources").items().for_each(|it| check_resource(role, rule, it, cx));
        }
    }
}

fn check_verb<'a>(verb: Node<'a>, all: Node, cx: &mut Context<'a>) {
    let word = verb.text();
    if request_verbs().any(|known| known == word) {
        return;
    }
    let meant = match word {
        "post" => Some("create"),
        "put" => Some("update"),
        _ => nearest(word, request_verbs()),
    };
    if let Some(meant) = meant.filter(|meant| !covers(all, meant)) {
        cx.report(&RULE, verb, format!("there is no verb `{word}`, so it grants nothing"))
            .help(format!("did you mean `{meant}`?"));
    }
}

fn check_resource<'a>(role: &Object<'a>, rule: Node<'a>, resource: Node<'a>, cx: &mut Context<'a>) {
    let groups = rule.get("apiGroups");
    let name = resource.text().split('/').next().unwrap_or_default();
    let homes = ApiResource::named(name);
    if covers(groups, "*") || groups.is_empty() || name == "*" {
        return;
    }
    if homes.is_empty() {
        return check_spelling(role, groups, resource, name, cx);
    }
    let grants = |home: &&ApiResource| reaches(role, home.group, resource.text());
    if homes.iter().all(|home| grants(&home)) {
        return;
    }
    let served = |homes: &mut dyn Iterator<Item = &ApiResource>| {
        homes.fold(Minors::NONE, |minors, home| minors | home.served())
    };
    let lacking =
        (served(&mut homes.iter()) - served(&mut homes.iter().filter(grants))) & cx.targets;
    let serves = |home: &&ApiResource| !(home.served() & lacking).is_empty();
    let Some(home) = homes.iter().find(serves) else { return };
    let is_slip = |group: &Node| {
        let group = group.text();
        nearest(group, [home.group]).is_some()
            || !exists(group) && !group.contains('.')
            || group.contains('/')
    };
    let slip = groups.items().find(|it| !exists(it.text()) && is_slip(it));
    // A custom resource may have the name of a built-in one.
    if slip.is_none() && groups.items().any(|it| !is_built_in_group(it.text())) {
        return;
    }
    let (mark, message) = match slip {
        Some(group) => (
            group,
            format!("there is no API group `{}`, so `{name}` are not granted", group.text()),
        ),
        None => {
            let listed: Vec<String> = groups.items().map(|it| format!("{:?}", it.text())).collect();
            (
                resource,
                format!(
                    "the group {} serves no `{name}`, so this grants nothing",
                    listed.join(" or ")
                ),
            )
        }
    };
    cx.report(&RULE, mark, message)
        .on(lacking)
        .help(format!("`{name}` are in the group {:?}", home.group))
        .cause(role.name);
}

fn exists(group: &str) -> bool {
    ApiResource::all().iter().any(|it| it.group == group)
}

/// A name that no built-in resource has, in a rule whose groups have one that is like it.
fn check_spelling<'a>(
    role: &Object,
    groups: Node,
    resource: Node<'a>,
    name: &str,
    cx: &mut Context<'a>,
) {
    if !groups.items().all(|it| exists(it.text())) {
        return;
    }
    let own = || ApiResource::all().iter().filter(|it| covers(groups, it.group));
    let is_near = |it: &&ApiResource| {
        it.kind.eq_ignore_ascii_case(name)
            || it.name.eq_ignore_ascii_case(name)
            || strsim::osa_distance(it.name, name) == 1
    };
    let subresource = &resource.text()[name.len()..];
    let meant = own().find(is_near).map(|it| (it.group, format!("{}{subresource}", it.name)));
    if let Some((_, meant)) = meant.filter(|(group, meant)| !reaches(role, group, meant)) {
        cx.report(&RULE, resource, format!("there is no resource `{name}`, so it grants nothing"))
            .help(format!("did you mean `{meant}`?"));
    }
}
