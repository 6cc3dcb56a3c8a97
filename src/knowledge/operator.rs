//! What operators create, and what exists outside the input.

use std::sync::LazyLock;

use kube::Object;
use schemars::JsonSchema;
use serde::Deserialize;
use yaml::Node;

use super::glob;

#[derive(Debug, thiserror::Error)]
pub enum BadPattern {
    #[error("`{0}` is not a group and a kind, such as `example.com/Cluster`")]
    GroupKind(String),
    #[error("`{0}` is not a kind and a name, such as `Service/{{metadata.name}}-rw`")]
    Creation(String),
    #[error("`{0}` has a `{{` without a field's path and a `}}`")]
    Brace(String),
    #[error("`{0}` is not `Kind/name` or `Kind/namespace/name`, such as `Secret/registry-*`")]
    External(String),
}

/// What an operator creates for each object of a kind.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Operator {
    /// The group and kind that it acts on, such as `example.com/Cluster`.
    #[schemars(with = "String")]
    kind: GroupKind,
    /// Such as `Service/{metadata.name}-rw`. Braces hold a field's path, and `*` is any text.
    #[schemars(with = "Vec<String>")]
    creates: Vec<Creation>,
    /// It acts only on objects that have one of these annotations.
    #[serde(default)]
    annotated: Vec<String>,
    /// It creates them in other namespaces than the object's.
    #[serde(default)]
    any_namespace: bool,
    /// Where this is documented.
    #[serde(default, rename = "source")]
    _source: Option<String>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
struct GroupKind {
    group: String,
    kind: String,
}

impl TryFrom<String> for GroupKind {
    type Error = BadPattern;

    fn try_from(text: String) -> Result<Self, BadPattern> {
        let (group, kind) = text.split_once('/').unwrap_or(("", &text));
        if !is_kind(kind) {
            return Err(BadPattern::GroupKind(text));
        }
        Ok(Self { group: group.to_owned(), kind: kind.to_owned() })
    }
}

impl GroupKind {
    fn covers(&self, object: &Object) -> bool {
        glob::matches(&self.kind, object.kind) && glob::matches(&self.group, object.group())
    }
}

fn is_kind(text: &str) -> bool {
    text == "*"
        || (text.starts_with(|first: char| first.is_ascii_uppercase())
            && text.bytes().all(|byte| byte.is_ascii_alphanumeric()))
}

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
struct Creation {
    kind: String,
    name: Vec<Part>,
}

#[derive(Clone, Debug)]
enum Part {
    Text(String),
    /// Paths, of which the first that is set counts.
    Field(Vec<Vec<String>>),
}

impl TryFrom<String> for Creation {
    type Error = BadPattern;

    fn try_from(text: String) -> Result<Self, BadPattern> {
        let (kind, mut rest) = text
            .split_once('/')
            .filter(|(kind, name)| is_kind(kind) && *kind != "*" && !name.is_empty())
            .ok_or_else(|| BadPattern::Creation(text.clone()))?;
        let mut name = Vec::new();
        while let Some((before, after)) = rest.split_once('{') {
            let (field, after) = after
                .split_once('}')
                .filter(|(field, _)| !field.is_empty())
                .ok_or_else(|| BadPattern::Brace(text.clone()))?;
            name.push(Part::Text(before.to_owned()));
            name.push(Part::Field(field.split('|').map(steps).collect()));
            rest = after;
        }
        name.push(Part::Text(rest.to_owned()));
        Ok(Self { kind: kind.to_owned(), name })
    }
}

/// Splits `a.b[c.d]` into `a`, `b` and `c.d`.
fn steps(path: &str) -> Vec<String> {
    let (dotted, last) = path.split_once('[').unwrap_or((path, ""));
    let steps = dotted.split('.').chain([last.trim_end_matches(']')]);
    steps.map(str::trim).filter(|step| !step.is_empty()).map(str::to_owned).collect()
}

impl Creation {
    /// One name for each item of the lists on its paths, and none if a field is not set.
    fn names(&self, object: Node) -> Vec<String> {
        self.name.iter().fold(vec![String::new()], |starts, part| {
            let ends = match part {
                Part::Text(text) => vec![text.as_str()],
                Part::Field(paths) => {
                    let mut choices = paths.iter().map(|path| texts_at(object, path));
                    choices.find(|texts| !texts.is_empty()).unwrap_or_default()
                }
            };
            let joined =
                |start: &String| ends.iter().map(|end| format!("{start}{end}")).collect::<Vec<_>>();
            starts.iter().flat_map(joined).collect()
        })
    }
}

fn texts_at<'a>(node: Node<'a>, path: &[String]) -> Vec<&'a str> {
    match path.split_first() {
        _ if node.is_list() => node.items().flat_map(|item| texts_at(item, path)).collect(),
        Some((step, rest)) => texts_at(node.get(step), rest),
        None if node.is_unknown() => vec!["*"],
        None => [node.text()].into_iter().filter(|text| !text.is_empty()).collect(),
    }
}

/// An object that exists outside the input: `Kind/name` or `Kind/namespace/name`, in which `*`
/// is any text.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
pub struct External {
    kind: String,
    namespace: String,
    name: String,
}

impl TryFrom<String> for External {
    type Error = BadPattern;

    fn try_from(text: String) -> Result<Self, BadPattern> {
        let parts: Vec<&str> = text.split('/').collect();
        let [kind, namespace, name] = match parts[..] {
            [kind, name] => [kind, "*", name],
            [kind, namespace, name] => [kind, namespace, name],
            _ => [""; 3],
        }
        .map(str::to_owned);
        if !is_kind(&kind) || namespace.is_empty() || name.is_empty() {
            return Err(BadPattern::External(text));
        }
        Ok(Self { kind, namespace, name })
    }
}

/// An object that an operator will create.
pub struct Created<'a> {
    pub kind: &'a str,
    /// It may hold a `*`.
    pub name: String,
    /// The object that it is created for.
    pub cause: Object<'a>,
    pub is_in_any_namespace: bool,
}

impl Created<'_> {
    pub fn is_named(&self, name: &str) -> bool {
        glob::matches(&self.name, name)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct BuiltIn {
    passive: Vec<GroupKind>,
    operator: Vec<Operator>,
}

pub(super) static BUILT_IN: LazyLock<BuiltIn> = LazyLock::new(|| {
    toml::from_str(include_str!("../../rules/operators.toml")).expect("a test reads this file")
});

/// The user's entries and the built-in ones.
#[derive(Clone, Default)]
pub struct Operators {
    user: Vec<Operator>,
    external: Vec<External>,
}

impl Operators {
    pub fn new(user: Vec<Operator>, external: Vec<External>) -> Self {
        Self { user, external }
    }

    /// Whether the user says that this object exists.
    pub fn is_external(&self, kind: &str, namespace: &str, name: &str) -> bool {
        self.external.iter().any(|external| {
            glob::matches(&external.kind, kind)
                && glob::matches(&external.namespace, namespace)
                && glob::matches(&external.name, name)
        })
    }

    fn acting_on<'s>(&'s self, object: &Object) -> impl Iterator<Item = &'s Operator> {
        let all = self.user.iter().chain(&BUILT_IN.operator);
        all.filter(|operator| operator.kind.covers(object))
    }

    pub fn created_for<'a>(&'a self, object: &Object<'a>) -> impl Iterator<Item = Created<'a>> {
        let is_asked = |operator: &&Operator| {
            operator.annotated.is_empty()
                || operator.annotated.iter().any(|key| object.annotation(key).is_set())
        };
        self.acting_on(object).filter(is_asked).flat_map(move |operator| {
            operator.creates.iter().flat_map(move |creation| {
                creation.names(object.node).into_iter().map(move |name| Created {
                    kind: &creation.kind,
                    name,
                    cause: *object,
                    is_in_any_namespace: operator.any_namespace,
                })
            })
        })
    }

    /// Whether it is a custom resource whose operator may create anything.
    pub fn is_unfamiliar(&self, object: &Object) -> bool {
        !object.is_built_in()
            && !object.group().ends_with(".k8s.io")
            && !BUILT_IN.passive.iter().any(|kind| kind.covers(object))
            && self.acting_on(object).next().is_none()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_built_in_entry_has_a_source() {
        for operator in &BUILT_IN.operator {
            let source = operator._source.as_deref().unwrap_or_default();
            assert!(source.starts_with("https://"), "{:?}", operator.kind);
        }
    }

    #[test]
    fn malformed_entries_are_refused() {
        for text in ["registry", "secret/registry", "Secret/", "Secret/a/b/c"] {
            assert!(External::try_from(text.to_owned()).is_err(), "{text}");
        }
        for text in ["{metadata.name}", "Service/{metadata.name", "Service/{}"] {
            assert!(Creation::try_from(text.to_owned()).is_err(), "{text}");
        }
        assert!(GroupKind::try_from("example.com/v1/Cluster".to_owned()).is_err());
    }
}
