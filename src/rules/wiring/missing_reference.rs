use kube::{Need, Object, Reference, Release};
use source::suggest;
use yaml::Node;

use super::missing_name::{Evidence, Missing};
use super::{likeness, listed, titled};
use crate::diagnostic::Severity;
use crate::rules::{Check, Context, Family, Harm, Remedy, Rule};

pub static RULE: Rule = Rule {
    name: "missing-reference",
    family: Family::Wiring,
    severity: Severity::Warning,
    summary: "An object names a Secret, ConfigMap, key, account, role, claim or workload that is not there",
    page: include_str!("../../../rules/missing-reference.md"),
    check: Check::Release(check),
};

fn check<'a>(release: &Release<'a>, cx: &mut Context<'a>) {
    let evidence = Evidence::new(release, cx);
    for reference in &release.references() {
        let (kind, name) = (reference.kind, reference.name.text());
        if kind == "Service" || !is_kind(kind) || name.is_empty() || reference.is_optional {
            continue;
        }
        let holders = || release.all(kind, reference.namespace(), name);
        let Some(holder) = holders().next() else {
            evidence.report(&RULE, &Missing::of(reference), cx);
            continue;
        };
        for key in reference.keys().filter(|_| reference.need == Need::ToStart) {
            if holders().all(|it| it.datum(key.text()).is_none() && it.has_all_keys()) {
                report_key(reference, key, holder, &evidence, cx);
            }
        }
    }
}

/// Whether an annotation lists a key, which a controller then generates.
fn orders_key(holder: &Object, key: &str) -> bool {
    let mut orders = holder.metadata().get("annotations").entries();
    orders
        .any(|(name, keys)| name.contains('/') && keys.text().split(',').any(|it| it.trim() == key))
}

/// A kind that is no word is a placeholder in the values.
fn is_kind(kind: &str) -> bool {
    !kind.is_empty() && kind.bytes().all(|byte| byte.is_ascii_alphanumeric())
}

fn report_key<'a>(
    reference: &Reference<'a>,
    key: Node<'a>,
    holder: &Object<'a>,
    evidence: &Evidence<'_, 'a>,
    cx: &mut Context<'a>,
) {
    if evidence.suppliers.supplies(holder.kind, holder.namespace, holder.name)
        || orders_key(holder, key.text())
    {
        return;
    }
    let keys = || holder.data().map(|datum| datum.key);
    let near = suggest::nearest(key.text(), keys()).or(likeness::closest(key.text(), keys()));
    // A slip is mended where it is read, and all other keys where the object is written.
    let slip = near.map_or("", |_| key.text());
    let help = match near {
        Some(near) => format!("did you mean `{near}`?"),
        None if keys().count() <= 5 => {
            format!("add the key; it has only {}", listed(keys(), "and"))
        }
        None => "add the key, or read it only where it is written".to_owned(),
    };
    let message = format!(
        "{} reads key `{}`, which {} lacks",
        titled(&reference.from),
        key.text(),
        titled(holder)
    );
    let data = holder.data().next().and_then(|datum| datum.node.parent());
    let harm = if reference.from.hooks().eq(["pre-upgrade"]) {
        Harm::LeadsNowhere
    } else {
        Harm::PodFails
    };
    cx.report(&RULE, key, message)
        .lacks(key.text(), harm)
        .remedy(Remedy::slip(key.text(), keys()))
        .cause(format!("{}/{}/{slip}", holder.kind, holder.name))
        .severity(if evidence.suppliers.may_fill(holder) {
            Severity::Note
        } else {
            Severity::Error
        })
        .label(data.unwrap_or(holder.node), "its keys are here")
        .label(reference.name, format!("the {} is named here", holder.kind))
        .help(help);
}
