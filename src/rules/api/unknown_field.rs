use kube::Minors;
use kube::api::{Field, Shape, Type};
use source::suggest;
use yaml::Node;

use super::decode::Level;
use super::server::{Fields, Server, Stray};
use super::wording::{joined, place, quoted};
use crate::diagnostic::Severity;
use crate::rules::{Check, Family, Remedy, Rule};

pub static RULE: Rule = Rule {
    name: "unknown-field",
    family: Family::Api,
    severity: Severity::Error,
    summary: "A field is misspelt, at the wrong level, or not in this Kubernetes version",
    page: include_str!("../../../rules/unknown-field.md"),
    check: Check::Object(super::submit),
};

/// Servers that can refuse an unknown field. Older ones drop it, but for them Helm and kubectl
/// check fields themselves.
const STRICT: Minors = Minors::since(25);

/// How far below a map a misplaced field's home is sought.
const SEARCH_DEPTH: usize = 2;

/// Fields that people carry over from an older API version or from a like type.
const FORMER_NAMES: &[(&str, &str, &str)] = &[
    ("IngressBackend", "serviceName", "service.name"),
    ("IngressBackend", "servicePort", "service.port"),
    ("IngressSpec", "backend", "defaultBackend"),
    ("ResourceMetricSource", "targetAverageUtilization", "target.averageUtilization"),
    ("ResourceMetricSource", "targetAverageValue", "target.averageValue"),
    ("DeploymentSpec", "updateStrategy", "strategy"),
    ("StatefulSetSpec", "strategy", "updateStrategy"),
    ("DaemonSetSpec", "strategy", "updateStrategy"),
    ("SecretVolumeSource", "name", "secretName"),
    ("PersistentVolumeClaimVolumeSource", "name", "claimName"),
    ("PersistentVolumeClaimSpec", "storageClass", "storageClassName"),
    ("ContainerPort", "port", "containerPort"),
    ("CustomResourceDefinitionSpec", "version", "versions[].name"),
    ("CustomResourceDefinitionSpec", "validation", "versions[].schema"),
];

/// The minors on which an unknown field fails the install. Dropping an empty one loses nothing.
pub fn refused_on(field: Node) -> Minors {
    if field.is_zero() { STRICT } else { Minors::ALL }
}

pub fn report<'a>(node: Node<'a>, level: &Level<'a, '_>, server: &mut Server<'a, '_>) {
    let (name, owner) = (node.name(), level.schema.name());
    let former = FORMER_NAMES.iter().find(|it| (it.0, it.1) == (owner, name)).map(|it| it.2);
    let near = suggest::nearest(name, level.schema.fields().iter().map(|field| field.name));
    let home = home(name, level);
    let remedy = match (former, &home) {
        (Some(now), _) => Some(Remedy::former(name, now)),
        (_, Some(home)) if near.is_none_or(|near| !near.eq_ignore_ascii_case(name)) => {
            Some(Remedy::level(&place(level.node), home))
        }
        _ => Remedy::slip(name, level.schema.fields().iter().map(|field| field.name)),
    };
    let is_of_item = former.is_none() && home.as_ref().is_some_and(|it| it.ends_with("[]"));
    let list = level.node.parent().filter(|it| it.is_list() && is_of_item);
    if list.is_some() {
        server.note_foreign_item(level.node, refused_on(node));
    }
    let cause = (former.is_some() || near.is_none()).then(|| cause_in(list.unwrap_or(level.node)));
    let help = match (former, near, home) {
        (Some(now), ..) => Some(format!("write it as `{now}`")),
        (_, Some(near), home) if home.is_none() || near.eq_ignore_ascii_case(name) => {
            Some(format!("did you mean `{near}`?"))
        }
        (.., Some(home)) if home.is_empty() => Some("it belongs at the top level".to_owned()),
        (.., home) => home.map(|home| format!("it belongs in `{home}`")),
    };
    let meant = former.and_then(|path| path.split(['.', '[']).next()).or(near).unwrap_or(name);
    let message = format!("{owner} has no field {}", quoted(name));
    let first = server.cx.reports.len();
    report_on(node, Minors::ALL, &RULE, message, help, server);
    for report in &mut server.cx.reports[first..] {
        (report.remedy, report.cause) = (remedy.clone(), cause.clone());
    }
    server.note_stray(Stray { node, meant, refused_on: refused_on(node) });
}

/// The fields of one collection that are no typing slips were meant for another level or version.
pub fn cause_in(holder: Node) -> String {
    let [kind, name] = ["kind", "metadata.name"].map(|it| holder.document().root().at(it).text());
    format!("{kind}/{name} {}", holder.path())
}

/// Reports a field that `minors` do not have.
pub fn report_on<'a>(
    node: Node<'a>,
    minors: Minors,
    rule: &'static Rule,
    message: String,
    help: Option<String>,
    server: &mut Server<'a, '_>,
) {
    let refused = refused_on(node);
    for (severity, among) in [(Severity::Error, refused), (Severity::Warning, !refused)] {
        server.on(minors & among, |server| {
            server.cx.report(rule, node.key(), &message).severity(severity).help = help.clone();
        });
    }
    server.note_dropped(node, minors);
}

/// The entry whose key is a slip of `key`, in a map that lacks `key`.
pub fn slip_of<'a>(key: &str, map: Node<'a>) -> Option<Node<'a>> {
    let names = map.entries().map(|(name, _)| name);
    map.get(key).is_absent().then(|| suggest::nearest(key, names))?.map(|name| map.get(name))
}

pub fn report_slip<'a>(slip: Node<'a>, meant: &'a str, server: &mut Server<'a, '_>) {
    let message = format!("an object has no field {}", quoted(slip.name()));
    let report = server.cx.report(&RULE, slip.key(), message);
    report.help(format!("did you mean `{meant}`?")).remedy(Remedy::word(slip.name(), meant));
    server.note_stray(Stray { node: slip, meant, refused_on: Minors::ALL });
}

/// The nearest place that has a field of this name: around the map, or below what is around it.
fn home(name: &str, level: &Level) -> Option<String> {
    let levels = std::iter::successors(Some(level), |level| level.outer).zip(0..);
    let homes = levels.filter_map(|(level, height)| {
        let below = |depth| Some((depth, way_down(name, level.schema, level.node, depth)?));
        let (depth, way) = (0..=SEARCH_DEPTH).find_map(below)?;
        let is_taken = depth == 0 && !level.node.get(name).is_absent();
        (!is_taken).then(|| (height + depth, depth, joined(&place(level.node), &way)))
    });
    homes.min().filter(|(distance, ..)| *distance <= 2 * SEARCH_DEPTH).map(|(.., path)| path)
}

/// A way of `depth` steps to a type with this field. Of several, only one counts that is in
/// use, or that the name starts with.
fn way_down(name: &str, schema: &Type, node: Node, depth: usize) -> Option<String> {
    if depth == 0 {
        return schema.field(name).map(|_| String::new());
    }
    let way = |field: &Field| {
        let child = node.get(field.name);
        let (inner, child, brackets) = match &field.shape {
            Shape::List(item) => (&**item, child.items().next().unwrap_or(child), "[]"),
            shape => (shape, child, ""),
        };
        let Shape::Object(inner) = inner else { return None };
        let rest = way_down(name, inner, child, depth - 1)?;
        Some((
            child.is_set() || name.starts_with(field.name),
            joined(&format!("{}{brackets}", field.name), &rest),
        ))
    };
    let is_written = |field: &&Field| !matches!(field.name, "status" | "managedFields");
    let mut ways: Vec<_> = schema.fields().iter().filter(is_written).filter_map(way).collect();
    if ways.len() > 1 {
        ways.retain(|(is_likely, _)| *is_likely);
    }
    ways.into_iter().next().map(|(_, way)| way)
}
