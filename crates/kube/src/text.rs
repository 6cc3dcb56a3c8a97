//! The free text that a release gives its programs: variables, arguments and files.

use std::cell::LazyCell;
use std::ops::Range;

use yaml::Node;

use super::{Container, Environment, Object, Pod, Release};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TextPlace {
    /// An `env` value, or one line under a key of a Secret or ConfigMap.
    Variable,
    Argument,
    /// A script or a configuration file.
    File,
}

pub struct Text<'t, 'a> {
    pub owner: &'t Object<'a>,
    /// The pod that it is written in. `None` in a Secret or ConfigMap.
    pub pod: Option<&'t Pod<'a>>,
    pub node: Node<'a>,
    pub place: TextPlace,
    /// The variable's name, the entry's key, or the flag before an argument.
    pub key: &'a str,
    /// Decoded, and with `$(VAR)` expanded.
    pub content: &'t str,
    /// Present if it was expanded.
    environment: Option<&'t Environment<'a>>,
}

impl<'a> Text<'_, 'a> {
    /// Where a range of the content is written: here, or in a variable that it expands. There is
    /// no range in text that is encoded or pieced together.
    pub fn source(&self, part: Range<usize>) -> (Node<'a>, Option<Range<usize>>) {
        if std::ptr::eq(self.content, self.node.text()) {
            return (self.node, Some(part));
        }
        let wanted = &self.content[part];
        let variables = self.environment.iter().flat_map(|all| all.variables.iter().rev());
        let expanded = variables
            .filter(|variable| self.node.text().contains(&format!("$({})", variable.name)))
            .map(|variable| variable.written());
        let mut holders = std::iter::once(self.node).chain(expanded);
        let found = holders.find_map(|node| Some((node, node.text().find(wanted)?)));
        found.map_or((self.node, None), |(node, at)| (node, Some(at..at + wanted.len())))
    }

    /// The port that goes with a host's variable, as `DB_PORT` does with `DB_HOST`.
    pub fn paired_port(&self) -> Option<Node<'a>> {
        let stem = self.key.strip_suffix("HOST").or(self.key.strip_suffix("HOSTNAME"))?;
        let is_port = |name: &str| matches!(name.strip_prefix(stem), Some("PORT" | "PORT_NUMBER"));
        let holder = self.node.parent().filter(|_| !stem.is_empty())?;
        match self.pod {
            Some(_) => {
                let mut entries = holder.parent()?.items();
                entries.rfind(|entry| is_port(entry.get("name").text())).map(|it| it.get("value"))
            }
            None => holder.entries().find(|(key, _)| is_port(key)).map(|(_, value)| value),
        }
    }
}

/// Keys and certificates hold no names, and are not worth decoding.
const OPAQUE_ENDINGS: [&str; 7] = [".crt", ".key", ".pem", ".jks", ".p12", ".gz", "password"];

impl<'a> Release<'a> {
    pub fn for_each_text(&self, mut visit: impl FnMut(&Text<'_, 'a>)) {
        for pod in &self.pods {
            self.for_each_text_of(pod, &mut visit);
        }
        for owner in self.of_kind("ConfigMap").chain(self.of_kind("Secret")) {
            let is_opaque = |key: &str| OPAQUE_ENDINGS.iter().any(|end| key.ends_with(end));
            for datum in owner.data().filter(|datum| !is_opaque(datum.key)) {
                let Some(content) = datum.text() else { continue };
                let (node, key, place) =
                    (datum.node, datum.key, place(&content, TextPlace::Variable));
                visit(&Text {
                    owner,
                    pod: None,
                    node,
                    place,
                    key,
                    content: &content,
                    environment: None,
                });
            }
        }
    }

    pub fn for_each_text_of(&self, pod: &Pod<'a>, visit: &mut impl FnMut(&Text<'_, 'a>)) {
        for container in pod.containers() {
            let all_variables = LazyCell::new(|| self.environment(pod, &container));
            for (key, node, usual_place) in written_texts(&container) {
                let environment = node.text().contains("$(").then(|| &*all_variables);
                let content = environment.map_or(node.text().into(), |all| all.expand(node.text()));
                let (owner, place) = (&pod.owner, place(&content, usual_place));
                visit(&Text {
                    owner,
                    pod: Some(pod),
                    node,
                    place,
                    key,
                    content: &content,
                    environment,
                });
            }
        }
    }
}

fn place(content: &str, of_one_line: TextPlace) -> TextPlace {
    if content.trim_end().contains('\n') { TextPlace::File } else { of_one_line }
}

fn written_texts<'a>(
    container: &Container<'a>,
) -> impl Iterator<Item = (&'a str, Node<'a>, TextPlace)> + use<'a> {
    let node = container.node;
    let variables = node.get("env").items();
    let variables =
        variables.map(|entry| (entry.get("name").text(), entry.get("value"), TextPlace::Variable));
    let words = node.get("command").items().chain(node.get("args").items());
    let arguments = words.scan("", |before, word| {
        let before = std::mem::replace(before, word.text());
        let is_flag = before.starts_with('-') && !before.contains('=');
        Some((if is_flag { before } else { "" }, word, TextPlace::Argument))
    });
    variables.chain(arguments).filter(|(_, node, _)| !node.text().is_empty())
}
