use source::Span;
use source::suggest::nearest;

use super::finding;
use crate::diagnostic::{Finding, Severity};
use crate::rules::{Check, Family, Rule};

pub static RULE: Rule = Rule {
    name: "unresolved-ref",
    family: Family::Gitops,
    severity: Severity::Warning,
    summary: "A Flux or Argo CD object names a source, a dependency or values that are not there",
    page: include_str!("../../../rules/unresolved-ref.md"),
    check: Check::Fault,
};

/// An object that one of Flux's names, and that nothing brings to the cluster.
pub struct Awaited<'a> {
    /// The kind and the name of the object that waits.
    pub holder: [&'a str; 2],
    pub kind: &'a str,
    /// Empty if it is not known.
    pub namespace: &'a str,
    pub name: &'a str,
    pub span: Span,
    /// The namespace and the place of one with this name.
    pub namesake: Option<(&'a str, Span)>,
    /// The names that this kind has in the namespace.
    pub beside: Vec<&'a str>,
    /// All objects of its kind that the cluster gets are known.
    pub are_all_known: bool,
}

pub fn of_object(awaited: Awaited) -> Finding {
    let Awaited { holder: [holder_kind, holder], kind, namespace, name, span, .. } = awaited;
    let place = match namespace {
        "" => "the cluster".to_owned(),
        _ => format!("namespace `{namespace}`"),
    };
    let message = format!(
        "{holder_kind} `{holder}` waits for {kind} `{name}`, which nothing here puts in {place}"
    );
    let mut found = finding(&RULE, span, message);
    if let Some((namespace, span)) = awaited.namesake {
        return found
            .with_label(span.first_line(), format!("this one is in `{namespace}`"))
            .with_help(format!("write `namespace: {namespace}`"));
    }
    found.help = suggestion(name, awaited.beside);
    if found.help.is_none() && !awaited.are_all_known {
        found.lower(Severity::Note, "it may come to the cluster in another way");
    }
    found
}

/// For an entry of `valuesFrom`. `holder` is the kind and the name of what has the `keys`.
pub fn of_key(key: &str, span: Span, [kind, name]: [&str; 2], keys: &[&str]) -> Finding {
    finding(&RULE, span, format!("{kind} `{name}` has no key `{key}`"))
        .with_help(format!("set `valuesKey` to one of its keys: `{}`", keys.join("`, `")))
}

/// For `$label/` in the values files of an Application.
pub fn of_source(label: &str, span: Span, labels: Vec<&str>) -> Finding {
    let found = finding(&RULE, span, format!("no source has `ref: {label}`"));
    Finding { help: suggestion(label, labels), ..found }
}

fn suggestion(name: &str, candidates: Vec<&str>) -> Option<String> {
    nearest(name, candidates).map(|meant| format!("did you mean `{meant}`?"))
}
