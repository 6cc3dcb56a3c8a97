use kube::Minors;
use kube::api::{Field, Gate, Type};
use yaml::Node;

use super::server::{Fields, Server};
use super::unknown_field;
use crate::diagnostic::Severity;
use crate::rules::{Check, Claim, Family, Rule};

pub static RULE: Rule = Rule {
    name: "gated-field",
    family: Family::Api,
    severity: Severity::Warning,
    summary: "A field or value needs a newer Kubernetes, or a feature gate that is off",
    page: include_str!("../../../rules/gated-field.md"),
    check: Check::InOtherPass,
};

/// Reports the targets on which a field does nothing, and gives the minors that have it.
pub fn check<'a>(
    node: Node<'a>,
    field: &Field,
    owner: &Type,
    server: &mut Server<'a, '_>,
) -> Minors {
    let (name, targets) = (field.name, server.cx.targets);
    let on = field.gate.map_or(Minors::ALL, |gate| server.cx.settings.feature_gates.on(gate));
    if (targets - (field.minors & on)).is_empty() {
        return field.minors;
    }
    let first = field.minors.oldest().unwrap_or(Minors::OLDEST);
    let (too_old, too_new) = (Minors::before(first), Minors::since(first) - field.minors);
    if let Some(removal) = too_new.oldest() {
        let message = format!("{} has no field `{name}` since 1.{removal}", owner.name());
        unknown_field::report_on(node, too_new, &unknown_field::RULE, message, None, server);
    }
    let Some(gate) = field.gate else {
        let message = format!("{} has no field `{name}` before 1.{first}", owner.name());
        unknown_field::report_on(node, too_old, &unknown_field::RULE, message, None, server);
        return field.minors;
    };
    let message = format!("`{name}` needs {}", gate.requirement());
    let help = help(field, first);
    unknown_field::report_on(node, too_old, &RULE, message.clone(), Some(help.clone()), server);
    // `hostUsers` asks for its feature by being false.
    let counts_when_empty = name == "hostUsers" || field.is_refused_when_off;
    if !node.is_zero() || (counts_when_empty && node.is_set()) {
        let (severity, minors) = if field.is_refused_when_off {
            // Where such a map is unknown, losing it leaves its parent empty.
            let affected = if node.is_map() { !too_new } else { field.minors };
            (Severity::Error, affected - on)
        } else {
            (Severity::Warning, field.minors - on)
        };
        // Whether a chart may count on a gate is one question.
        let report = server.cx.report(&RULE, node.key(), &message);
        report.severity(severity).help(help).on(minors).cause(message);
    }
    server.note_dropped(node, !on);
    field.minors
}

fn help(field: &Field, first: u8) -> String {
    let effect = if field.is_refused_when_off { "refuses the object" } else { "drops it silently" };
    let before = match first {
        Minors::OLDEST => String::new(),
        _ => format!(", and before 1.{first} the field is unknown"),
    };
    format!("without the gate the server {effect}{before}; set it only where the cluster has it")
}

/// Reports a value that servers refuse unless a gate is on. `what` names it.
pub fn value<'a>(node: Node<'a>, what: &str, gate: &'static str, server: &mut Server<'a, '_>) {
    report_value(node, what, gate, Severity::Error, server);
}

/// Reports a value that servers put back to its default unless a gate is on.
pub fn reset<'a>(node: Node<'a>, what: &str, gate: &'static str, server: &mut Server<'a, '_>) {
    report_value(node, what, gate, Severity::Warning, server);
    server.note_dropped(node, !server.gate(gate));
}

fn report_value<'a>(
    node: Node<'a>,
    what: &str,
    gate: &'static str,
    severity: Severity,
    server: &mut Server<'a, '_>,
) {
    server.on(server.kept(node) - server.gate(gate), |server| {
        let message = format!("{what} needs {}", Gate::named(gate).requirement());
        // Who gives such a value asks for the feature.
        let is_given = !node.text().is_empty() && server.cx.sources(node).given_value;
        let claim = if is_given { Claim::Value } else { Claim::Key };
        server.cx.report(&RULE, node, message).severity(severity).claim(claim);
    });
}
