//! The built-in types that can be told by their shape inside a custom resource.

use kube::api::{Scalar, Type};
use kube::{Object, formats};
use yaml::Node;

use crate::diagnostic::Severity;
use crate::rules::api::server::Server;
use crate::rules::api::{decode, missing_field, unknown_field, validate, wrong_type};
use crate::rules::{Report, Rule};

/// The reports from `first_report` on are those that the CRD gave.
pub fn check<'a>(object: &Object<'a>, first_report: usize, server: &mut Server<'a, '_>) {
    let first_own = server.cx.reports.len();
    label_selectors(object.spec(), server);
    for pod in object.pods() {
        if let (Some(template), Some(schema)) = (pod.spec.parent(), Type::named("core/v1.PodSpec"))
        {
            decode::object(pod.spec, schema, server);
            validate::pod::template_metadata(template, server);
            validate::pod::spec_in(template, server);
        }
    }
    let own = server.cx.reports.split_off(first_own);
    let is_unknown = |it: &Report| it.rule.id() == unknown_field::RULE.id();
    let strange = own.iter().filter(|it| is_unknown(it) && it.help.is_none());
    // A map with fields of the operator's own may have any others.
    let extended: Vec<_> = strange.map(|it| it.mark.node.parent()).collect();
    let is_added = |it: &Report| is_unknown(it) && extended.contains(&it.mark.node.parent());
    for mut report in own.into_iter().filter(|it| outlasts_operator(it) && !is_added(it)) {
        let is_same_place = |it: &Report| it.mark.node.key() == report.mark.node.key();
        if !server.cx.reports[first_report..first_own].iter().any(is_same_place) {
            // The server takes the resource. It is the operator that fails, later.
            report.severity(Severity::Warning);
            server.cx.reports.push(report);
        }
    }
}

/// An operator fills in what is missing, may have fields of its own, and may expand placeholders.
fn outlasts_operator(report: &Report) -> bool {
    let is = |rule: &'static Rule| report.rule.id() == rule.id();
    let is_misplaced = report.help.is_some();
    !is(&missing_field::RULE)
        && (is_misplaced || !is(&unknown_field::RULE))
        && !formats::is_pattern(report.mark.node.text())
}

/// Whatever the kind, `matchLabels` maps strings to strings.
fn label_selectors<'a>(node: Node<'a>, server: &mut Server<'a, '_>) {
    for child in node.items().chain(node.entries().map(|(_, value)| value)) {
        if child.name() == "matchLabels" {
            let scalars =
                child.entries().map(|(_, value)| value).filter(|it| !it.text().is_empty());
            scalars.for_each(|value| wrong_type::check_scalar(value, Scalar::String, server));
        } else {
            label_selectors(child, server);
        }
    }
}
