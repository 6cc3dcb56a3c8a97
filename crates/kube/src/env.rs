//! A container's environment, as the kubelet builds it.

use std::borrow::Cow;
use std::hash::{Hash, Hasher};
use std::ops::Range;

use source::UNKNOWN;
use yaml::Node;

use super::{Container, Datum, Pod, Release};

pub struct Variable<'a> {
    pub name: Cow<'a, str>,
    /// The item of `env` or `envFrom` that defines it.
    pub entry: Node<'a>,
    /// The entry of a Secret or ConfigMap that it is read from.
    pub datum: Option<Datum<'a>>,
    /// With `$(VAR)` expanded, and [`UNKNOWN`] for what only a running pod knows.
    pub value: Cow<'a, str>,
}

impl<'a> Variable<'a> {
    /// Where its value is written. Absent for a `valueFrom` that leads out of the release.
    pub fn written(&self) -> Node<'a> {
        self.datum.map_or(self.entry.get("value"), |datum| datum.node)
    }
}

pub struct Environment<'a> {
    /// Those of `envFrom`, then those of `env`. Of two with one name, the later wins.
    pub variables: Vec<Variable<'a>>,
    /// False when there may be more: from a source outside the release, an operator, or a part
    /// that could not be rendered.
    pub is_complete: bool,
}

/// What a program would see of it.
impl Hash for Environment<'_> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.variables.iter().for_each(|it| (&it.name, &it.value).hash(hasher));
    }
}

impl<'a> Environment<'a> {
    pub fn get(&self, name: &str) -> Option<&Variable<'a>> {
        self.variables.iter().rev().find(|variable| variable.name == name)
    }

    /// Expands `$(VAR)` as in `command` and `args`. One that is undefined stays as it is.
    pub fn expand<'t>(&self, text: &'t str) -> Cow<'t, str> {
        let (mut expanded, mut done) = (String::new(), 0);
        for (range, name) in variable_references(text) {
            if let Some(variable) = self.get(name).filter(|_| expanded.len() < LONGEST_VALUE) {
                expanded.push_str(&text[done..range.start].replace("$$", "$"));
                expanded.push_str(&variable.value);
                done = range.end;
            }
        }
        if done == 0 && !text.contains("$$") {
            return text.into();
        }
        (expanded + &text[done..].replace("$$", "$")).into()
    }
}

/// Linux runs no program with a longer variable. It bounds values that double each other.
const LONGEST_VALUE: usize = 128 * 1024;

/// Each `$(NAME)` in a text, with its range. `$$(NAME)` is none.
pub fn variable_references(text: &str) -> impl Iterator<Item = (Range<usize>, &str)> {
    let mut at = 0;
    std::iter::from_fn(move || {
        loop {
            let start = at + memchr::memchr(b'$', &text.as_bytes()[at..])?;
            match text.as_bytes().get(start + 1)? {
                b'(' => {
                    at = start + text[start..].find(')')? + 1;
                    return Some((start..at, &text[start + 2..at - 1]));
                }
                b'$' => at = start + 2,
                _ => at = start + 1,
            }
        }
    })
}

impl<'a> Release<'a> {
    pub fn environment(&self, pod: &Pod<'a>, container: &Container<'a>) -> Environment<'a> {
        let (sources, entries) = (container.node.get("envFrom"), container.node.get("env"));
        let is_complete = !(pod.is_embedded || sources.is_unknown() || entries.is_unknown());
        let mut environment = Environment { variables: Vec::new(), is_complete };
        let namespace = pod.owner.namespace;
        let holder = |entry: Node<'a>, fields: [&str; 2]| {
            ["ConfigMap", "Secret"].into_iter().zip(fields).find_map(|(kind, field)| {
                let reference = Some(entry.get(field)).filter(|reference| reference.is_set())?;
                Some((self.find(kind, namespace, reference.get("name").text())?, reference))
            })
        };
        let text = |datum: Option<Datum<'a>>| {
            datum.and_then(|datum| datum.text()).unwrap_or_else(|| UNKNOWN.to_string().into())
        };
        for entry in sources.items() {
            let source = holder(entry, ["configMapRef", "secretRef"]).map(|(source, _)| source);
            environment.is_complete &= source.is_some_and(|source| source.has_all_keys());
            let prefix = entry.get("prefix").text();
            for datum in source.iter().flat_map(|source| source.data()) {
                let name = match prefix {
                    "" => datum.key.into(),
                    _ => format!("{prefix}{}", datum.key).into(),
                };
                let datum = Some(datum);
                environment.variables.push(Variable { name, entry, datum, value: text(datum) });
            }
        }
        for entry in entries.items() {
            let (name, from) = (entry.get("name"), entry.get("valueFrom"));
            environment.is_complete &= !name.is_unknown();
            let datum = holder(from, ["configMapKeyRef", "secretKeyRef"])
                .and_then(|(source, reference)| source.datum(reference.get("key").text()));
            let value = if !from.is_set() {
                environment.expand(entry.get("value").text())
            } else if from.at("fieldRef.fieldPath").text() == "metadata.namespace" {
                namespace.into()
            } else {
                text(datum)
            };
            environment.variables.push(Variable { name: name.text().into(), entry, datum, value });
        }
        environment
    }
}

#[test]
fn a_doubled_dollar_escapes_a_reference() {
    let names = |text| variable_references(text).map(|(_, name)| name).collect::<Vec<_>>();
    assert_eq!(names("$(A):$$(B):$$$(C):$D:$(E"), ["A", "C"]);
}
