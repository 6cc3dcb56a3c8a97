use source::Span;
use yaml::{Document, Node};

use crate::diagnostic::{Finding, Severity};
use crate::rules::{Check, Claim, Family, Rule};

pub static RULE: Rule = Rule {
    name: "duplicate-key",
    family: Family::Templates,
    severity: Severity::Warning,
    summary: "A map has one key twice, so the first value is lost",
    page: include_str!("../../../rules/duplicate-key.md"),
    check: Check::Fault,
};

/// The two values of one key.
#[derive(Clone, Copy)]
pub struct Duplicate<'a> {
    pub lost: Node<'a>,
    pub kept: Node<'a>,
    /// A second object starts here, and stands for all of its keys.
    is_seam: bool,
}

/// Whether two objects stand in it, so that the keys of both are mixed.
pub fn joins_objects(document: &Document) -> bool {
    find(document).iter().any(|it| it.is_seam)
}

pub fn find(document: &Document) -> Vec<Duplicate<'_>> {
    // Unknown text may hold the `else` that keeps two keys apart.
    let pairs =
        document.duplicates().filter(|(lost, kept)| !lost.key().is_unknown() && !kept.is_unknown());
    let is_on_top = |node: Node| node.parent() == Some(document.root());
    let repeats = |key| pairs.clone().any(|(_, kept)| is_on_top(kept) && kept.name() == key);
    let is_joined = repeats("kind") && repeats("metadata");
    let all =
        pairs.map(|(lost, kept)| Duplicate { lost, kept, is_seam: is_joined && is_on_top(kept) });
    let (seams, mut found): (Vec<_>, Vec<_>) = all.partition(|it| it.is_seam);
    found.extend(seams.into_iter().min_by_key(|it| it.kept.key().range().start));
    found
}

impl Duplicate<'_> {
    pub fn is_same(self) -> bool {
        self.lost.to_json() == self.kept.to_json()
    }

    pub fn claim(self) -> Claim {
        Claim::Clash { are_rivals: !self.is_seam && !can_merge(self.lost, self.kept) }
    }

    pub fn report(self, later: Span, earlier: Span) -> Finding {
        let finding = |message: String| {
            Finding::new(RULE.id(), RULE.severity, later, message)
                .with_label(earlier, "it is first set here")
        };
        if self.is_seam {
            return finding("two objects stand in one document, so the first one is lost".into())
                .with_help("write `---` before each object");
        }
        let effect =
            if self.is_same() { "strict parsers refuse that" } else { "the first one is lost" };
        finding(format!("`{}` stands twice in one map: {effect}", self.kept.name()))
    }
}

/// Whether one value could say all that both do. Two maps with a key in common each describe the
/// whole thing.
fn can_merge(one: Node, other: Node) -> bool {
    let has_no_common_key = || one.entries().all(|(key, _)| other.get(key).is_absent());
    (one.is_list() && other.is_list())
        || (one.is_map() && other.is_map() && has_no_common_key())
        || !one.is_set()
        || !other.is_set()
        || one.to_json() == other.to_json()
}
