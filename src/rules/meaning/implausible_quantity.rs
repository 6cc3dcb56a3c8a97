use kube::{Object, Quantity};
use yaml::Node;

use crate::diagnostic::Severity;
use crate::rules::{Check, Context, Family, Remedy, Rule};

pub static RULE: Rule = Rule {
    name: "implausible-quantity",
    family: Family::Values,
    severity: Severity::Warning,
    summary: "An amount of CPU, memory or storage has no unit, or the wrong one",
    page: include_str!("../../../rules/implausible-quantity.md"),
    check: Check::Object(check),
};

/// No program runs in less, and no volume is smaller.
const FEW_BYTES: f64 = 1e6;
const GIB: f64 = (1 << 30) as f64;
/// Of nested maps and lists.
const MAX_DEPTH: usize = 12;

fn check<'a>(object: &Object<'a>, cx: &mut Context<'a>) {
    if object.kind != "CustomResourceDefinition" {
        visit(object.spec(), 0, cx);
    }
}

/// Custom resources hold requests and claims in the form that built-in kinds do.
fn visit<'a>(node: Node<'a>, depth: usize, cx: &mut Context<'a>) {
    for (name, inner) in node.entries().filter(|_| depth < MAX_DEPTH) {
        match name {
            "resources" if inner.is_map() => {
                for amounts in ["requests", "limits"].map(|it| inner.get(it)) {
                    amounts.entries().for_each(|(resource, amount)| judge(resource, amount, cx));
                }
            }
            "emptyDir" => judge("storage", inner.get("sizeLimit"), cx),
            "capacity" if depth == 0 => judge("storage", inner.get("storage"), cx),
            _ => visit(inner, depth + 1, cx),
        }
    }
    node.items().for_each(|item| visit(item, depth + 1, cx));
}

/// In cores or bytes.
fn size(node: Node) -> Option<f64> {
    Quantity::scaled(node.text(), 6).filter(|it| *it > 0).map(|millionths| millionths as f64 / 1e6)
}

fn judge<'a>(resource: &str, node: Node<'a>, cx: &mut Context<'a>) {
    let Some(amount) = size(node) else { return };
    let text = node.text();
    let number = text.trim_end_matches(char::is_alphabetic);
    let (unit, is_small) = (&text[number.len()..], number.parse().is_ok_and(|it: f64| it < 32.0));
    // A large machine is asked for with cores and memory in proportion.
    let beside = |other: &str| {
        size(node.parent()?.get(other)).filter(|&it| other == "cpu" || it >= FEW_BYTES)
    };
    let is_many_cores = match beside("memory") {
        Some(memory) => {
            amount >= 10.0 && memory / amount < GIB / if amount < 100.0 { 16.0 } else { 2.0 }
        }
        None => amount >= 100.0,
    };
    let cores = beside("cpu").or_else(|| size(node.parent()?.parent()?.at("requests.cpu")));
    let is_much_memory =
        amount >= GIB * cores.map_or(2000.0, |it| (200.0 * it).clamp(100.0, 2000.0));
    let (fault, meant) = match (resource, unit) {
        ("cpu", "") if is_many_cores => (format!("{text} whole cores"), "m"),
        ("cpu", "m") if amount < 0.001 => ("less than a thousandth of a core".into(), ""),
        ("cpu", _) if is_many_cores => (format!("{amount} cores"), if is_small { "" } else { "m" }),
        ("memory", "G" | "Gi") if is_much_memory => (format!("{number} gigabytes"), "Mi"),
        ("memory", "T" | "Ti") if is_much_memory => (format!("{number} terabytes"), "Gi"),
        // A claim on a file system that has no size asks for a token amount.
        ("storage", "") if text == "1" => return,
        ("memory" | "storage" | "ephemeral-storage", _) if amount < FEW_BYTES => match unit {
            "m" => (format!("{number} thousandths of a byte"), "Mi"),
            "" if is_small || resource == "storage" => (format!("{number} bytes"), "Gi"),
            "" => (format!("{number} bytes"), "Mi"),
            _ if resource == "memory" => (format!("{number} kilobytes"), "Mi"),
            _ => return,
        },
        _ => return,
    };
    cx.report(&RULE, node, format!("`{}: {text}` means {fault}", node.name()))
        .help(format!("did you mean `{number}{meant}`?"))
        .remedy(Remedy::guess(text, &format!("{number}{meant}")))
        .topic(resource);
}
