//! Whether a policy or a binding applies to the creation of an object.

use expression::{Content, Data};
use yaml::Node;

use super::stored::Stored;
use crate::rules::api::custom::version_of;

#[derive(Clone, Copy, PartialEq)]
pub enum Match {
    Yes,
    No,
    /// It depends on this, which is not known.
    Open(&'static str),
}

impl From<bool> for Match {
    fn from(holds: bool) -> Self {
        if holds { Self::Yes } else { Self::No }
    }
}

impl Match {
    pub fn and(self, other: impl FnOnce() -> Self) -> Self {
        match (self, (self != Self::No).then(other)) {
            (Self::Open(_), Some(Self::No)) => Self::No,
            (Self::Yes, Some(other)) => other,
            _ => self,
        }
    }
}

/// The rules of `matchConstraints` or `matchResources`, without their selectors.
pub fn by_rules(constraints: Node, stored: &Stored, resource: &str) -> Match {
    let (object, version) = (stored.object, version_of(&stored.object));
    let scope = if stored.is_namespaced() { "Namespaced" } else { "Cluster" };
    let lists = |rule: Node, key: &str, word: &str| {
        rule.get(key).items().any(|it| [word, "*", "*/*"].contains(&it.text()))
    };
    let covers = |rule: &Node| {
        let names = rule.get("resourceNames");
        lists(*rule, "operations", "CREATE")
            && lists(*rule, "apiGroups", object.group())
            && (lists(*rule, "resources", resource)
                || lists(*rule, "resources", &format!("{resource}/*")))
            && ["", "*", scope].contains(&rule.get("scope").text())
            && (names.is_empty()
                || (stored.template.is_none() && names.items().any(|it| it.text() == object.name)))
    };
    let is_exact = constraints.get("matchPolicy").text() == "Exact";
    let has_version = |rule: Node| lists(rule, "apiVersions", version);
    let rules = |key| constraints.get(key).items().filter(covers);
    if rules("excludeResourceRules").any(|rule| !is_exact || has_version(rule)) {
        Match::No
    } else if constraints.get("resourceRules").is_empty() || rules("resourceRules").any(has_version)
    {
        Match::Yes
    } else if !is_exact && rules("resourceRules").next().is_some() {
        Match::Open("the object in another API version")
    } else {
        Match::No
    }
}

/// An absent or empty selector matches all.
pub fn by_labels(selector: Node, object: &Data) -> Match {
    let label = |key: &str| {
        let step = |data, key| match (Data::get(data, key), &data.content) {
            (None, Content::Map(fields)) => fields.hidden.map_or(Ok(None), Err),
            (_, Content::Unknown(what)) => Err(*what),
            (found, _) => Ok(found),
        };
        let mut path = ["metadata", "labels", key].into_iter();
        let found =
            path.try_fold(Some(object), |data, key| data.map_or(Ok(None), |it| step(it, key)))?;
        match found.map(|it| &it.content) {
            Some(Content::Text(text)) => Ok(Some(&**text)),
            Some(Content::Unknown(what)) => Err(*what),
            other => Ok(other.map(|_| "")),
        }
    };
    let equal = selector
        .get("matchLabels")
        .entries()
        .map(|(key, wanted)| label(key).map(|value| value == Some(wanted.text())));
    let meets = selector.get("matchExpressions").items().map(|expression| {
        let value = label(expression.get("key").text())?;
        let is_listed = expression.get("values").items().any(|it| Some(it.text()) == value);
        Ok(match expression.get("operator").text() {
            "In" => is_listed,
            "NotIn" => !is_listed,
            "Exists" => value.is_some(),
            _ => value.is_none(),
        })
    });
    equal
        .chain(meets)
        .fold(Match::Yes, |all, one| all.and(|| one.map_or_else(Match::Open, Match::from)))
}
