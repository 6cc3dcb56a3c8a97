//! A patch's `target`, and a replacement's `select` and `reject`.

use regex_lite::Regex;
use source::Span;

use crate::kinds::Gvk;
use crate::problem::{ProblemKind, Result};
use crate::resource::{Id, Resource};
use crate::tree::Node;

/// Compiles a pattern of Go's, in which a brace that starts no count is a letter.
pub(crate) fn regex(pattern: &str, written: &Span) -> Result<Regex> {
    let mut pieces = pattern.split('{');
    let mut escaped = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let is_count = piece.split_once('}').is_some_and(|(count, _)| {
            count.starts_with(|c: char| c.is_ascii_digit())
                && count.bytes().all(|byte| byte.is_ascii_digit() || byte == b',')
        });
        escaped.extend([if is_count || escaped.ends_with('\\') { "{" } else { r"\{" }, piece]);
    }
    Regex::new(&escaped).map_err(|error| {
        ProblemKind::Field.at(written, format!("this is not a regular expression: {error}"))
    })
}

/// Matches the whole of a text. One that is left out matches any.
struct Pattern(Option<Regex>);

impl Pattern {
    fn read(field: Option<&Node>) -> Result<Self> {
        let compile = |field: &Node| regex(&format!("^(?:{})$", field.text()), &field.span);
        field.map(compile).transpose().map(Self)
    }

    fn matches(&self, text: &str) -> bool {
        self.0.as_ref().is_none_or(|regex| regex.is_match(text))
    }
}

pub(crate) struct Selector {
    gvk: Gvk<Pattern>,
    name: Pattern,
    namespace: Pattern,
    labels: Vec<Requirement>,
    annotations: Vec<Requirement>,
}

impl Selector {
    pub fn read(node: &Node) -> Result<Self> {
        let pattern = |key| Pattern::read(node.given(key));
        let requirements = |key| node.given(key).map_or(Ok(Vec::new()), Requirement::read_all);
        Ok(Self {
            gvk: Gvk {
                group: pattern("group")?,
                version: pattern("version")?,
                kind: pattern("kind")?,
            },
            name: pattern("name")?,
            namespace: pattern("namespace")?,
            labels: requirements("labelSelector")?,
            annotations: requirements("annotationSelector")?,
        })
    }

    fn matches_kind(&self, gvk: Gvk<&str>) -> bool {
        self.gvk.kind.matches(gvk.kind)
            && self.gvk.group.matches(gvk.group)
            && self.gvk.version.matches(gvk.version)
    }

    /// A patch finds an object by its first or its present name, and none between them.
    pub fn is_target(&self, resource: &Resource) -> bool {
        let ids = [resource.id(), resource.first_id()];
        self.matches_kind(ids[0].gvk)
            && ids.iter().any(|id| self.name.matches(id.name))
            && ids.iter().any(|id| self.namespace.matches(id.namespace))
            && self.matches_marks(resource)
    }

    /// A replacement finds it by any name, and by its namespace as that is written.
    pub fn matches_an_id(&self, resource: &Resource) -> bool {
        let present = Id { namespace: resource.namespace(), ..resource.id() };
        resource.earlier_ids().chain([present]).any(|id| {
            self.matches_kind(id.gvk)
                && self.name.matches(id.name)
                && self.namespace.matches(id.namespace)
        })
    }

    pub fn matches_marks(&self, resource: &Resource) -> bool {
        let meets = |requirements: &[Requirement], key| {
            requirements.iter().all(|it| it.is_met(resource.meta(key)))
        };
        meets(&self.labels, "labels") && meets(&self.annotations, "annotations")
    }

    /// Under `reject`, the id and the selectors each suffice.
    pub fn rejects(&self, resource: &Resource) -> bool {
        let Gvk { group, version, kind } = &self.gvk;
        let has_id =
            [group, version, kind, &self.name, &self.namespace].iter().any(|it| it.0.is_some());
        let has_marks = !self.labels.is_empty() || !self.annotations.is_empty();
        (has_id && self.matches_an_id(resource)) || (has_marks && self.matches_marks(resource))
    }
}

/// One term of a label selector.
struct Requirement {
    key: String,
    test: Test,
    is_negated: bool,
}

enum Test {
    Exists,
    Among(Vec<String>),
    Compares(std::cmp::Ordering, i64),
}

impl Requirement {
    fn read_all(selector: &Node) -> Result<Vec<Self>> {
        let mut is_in_set = false;
        let terms = selector.text().split(|c| {
            is_in_set = c == '(' || (is_in_set && c != ')');
            c == ',' && !is_in_set
        });
        let refuse = |term: &str| {
            ProblemKind::Field.at(&selector.span, format!("`{term}` is not a term of a selector"))
        };
        terms.map(str::trim).map(|term| Self::read(term).ok_or_else(|| refuse(term))).collect()
    }

    fn read(term: &str) -> Option<Self> {
        let is_letter = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
        let (is_absent, term) =
            term.strip_prefix('!').map_or((false, term), |it| (true, it.trim()));
        let (key, rest) =
            term.split_at(term.find(|c| !is_letter(c) && c != '/').unwrap_or(term.len()));
        let among = |values: &str| {
            let values: Vec<_> = values.split(',').map(|value| value.trim().to_owned()).collect();
            values.iter().all(|value| value.chars().all(is_letter)).then_some(Test::Among(values))
        };
        let set = |text: &str| among(text.trim().strip_prefix('(')?.strip_suffix(')')?);
        let rest = rest.trim();
        let operator =
            ["==", "=", "!=", "in", "notin", "<", ">"].into_iter().find(|it| rest.starts_with(it));
        let operand = rest[operator.map_or(0, str::len)..].trim();
        let (test, is_negated) = match operator {
            None if rest.is_empty() => (Test::Exists, is_absent),
            _ if is_absent => return None,
            Some("==" | "=") => (among(operand)?, false),
            Some("!=") => (among(operand)?, true),
            Some("in") => (set(operand)?, false),
            Some("notin") => (set(operand)?, true),
            Some("<") => (Test::Compares(std::cmp::Ordering::Less, operand.parse().ok()?), false),
            Some(_) => (Test::Compares(std::cmp::Ordering::Greater, operand.parse().ok()?), false),
            None => return None,
        };
        (!key.is_empty()).then(|| Self { key: key.to_owned(), test, is_negated })
    }

    fn is_met(&self, table: Option<&Node>) -> bool {
        let value = table.and_then(|table| table.get(&self.key)).map(Node::text);
        let passes = value.is_some_and(|value| match &self.test {
            Test::Exists => true,
            Test::Among(values) => values.iter().any(|known| known == value),
            Test::Compares(order, bound) => {
                value.parse().is_ok_and(|it: i64| it.cmp(bound) == *order)
            }
        });
        passes != self.is_negated
    }
}
