//! Which rules are on, and at which level.

use std::collections::BTreeMap;
use std::str::FromStr;

use source::suggest;

use super::Slip;
use super::options::CheckOptions;
use super::words::Parsed;
use crate::diagnostic::{Finding, Severity};
use crate::rules::{self, Family, Rule};

/// The name of a rule that exists.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RuleName(pub &'static str);

/// A rule, or a group of them. The narrower ones sort last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Selector {
    All,
    Default,
    Family(Family),
    Rule(&'static str),
}

pub fn rule_named(name: &str) -> Option<&'static Rule> {
    rules::all().find(|rule| rule.name == name).or_else(|| rules::own::named(name))
}

pub fn family_name(family: Family) -> String {
    format!("{family:?}").to_lowercase()
}

fn unknown<'n>(what: &'static str, name: &str, others: impl Iterator<Item = &'n str>) -> Slip {
    let mut names: Vec<&str> = others.collect();
    for rule in rules::all().chain(rules::own::defined()) {
        names.push(rule.name);
    }
    let near = suggest::nearest(name, names).map(String::from);
    Slip::UnknownName { what, name: name.into(), near }
}

impl FromStr for RuleName {
    type Err = Slip;

    fn from_str(name: &str) -> Result<Self, Slip> {
        let rule = rule_named(name).ok_or_else(|| unknown("rule", name, std::iter::empty()))?;
        Ok(Self(rule.name))
    }
}

impl FromStr for Selector {
    type Err = Slip;

    fn from_str(name: &str) -> Result<Self, Slip> {
        let name = name.trim();
        if let Some(rule) = rule_named(name) {
            return Ok(Self::Rule(rule.name));
        }
        let families =
            rules::all().map(|rule| (family_name(rule.family), Self::Family(rule.family)));
        let mut groups: BTreeMap<String, Self> = families.collect();
        groups.extend([("all".to_owned(), Self::All), ("default".to_owned(), Self::Default)]);
        let group = groups.get(&name.to_lowercase()).copied();
        group.ok_or_else(|| unknown("rule or family", name, groups.keys().map(String::as_str)))
    }
}

impl Selector {
    fn covers(self, rule: &str) -> bool {
        let family = || rule_named(rule).map(|rule| rule.family);
        match self {
            Self::All => true,
            Self::Default => family() != Some(Family::Policy),
            Self::Family(wanted) => family() == Some(wanted),
            Self::Rule(name) => name == rule,
        }
    }
}

#[derive(Clone)]
pub struct Selection {
    /// The last choice that covers a rule says whether it is on.
    choices: Vec<(Selector, bool)>,
    levels: BTreeMap<&'static str, Severity>,
}

impl Default for Selection {
    fn default() -> Self {
        Self { choices: vec![(Selector::Default, true)], levels: BTreeMap::new() }
    }
}

impl Selection {
    /// `select` starts afresh. Within one layer the narrower name wins, and `ignore` wins a tie.
    pub fn add(&mut self, layer: &CheckOptions) {
        if layer.select.is_some() {
            self.choices.clear();
        }
        let selected = layer.select.iter().flatten().map(|Parsed(selector)| (*selector, true));
        let ignored = layer.ignore.iter().map(|Parsed(selector)| (*selector, false));
        let mut choices: Vec<_> = selected.chain(ignored).collect();
        choices.sort_by_key(|(selector, _)| *selector);
        self.choices.extend(choices);
        self.levels.extend(layer.levels.iter().map(|(name, level)| (name.0.0, (*level).into())));
    }

    pub fn turn_off(&mut self, rule: &'static str) {
        self.choices.push((Selector::Rule(rule), false));
    }

    fn choice(&self, rule: &str) -> Option<bool> {
        self.choices.iter().rev().find(|(selector, _)| selector.covers(rule)).map(|(_, on)| *on)
    }

    pub fn is_on(&self, rule: &str) -> bool {
        self.choice(rule) == Some(true)
    }

    /// The finding at the user's level, if its rule is on. One that says that the input was only
    /// partly checked bears on every rule, so only `ignore` drops it.
    pub fn apply(&self, mut finding: Finding) -> Option<Finding> {
        finding.severity = self.levels.get(finding.rule.name).copied().unwrap_or(finding.severity);
        self.choice(finding.rule.name).unwrap_or(finding.limits_check).then_some(finding)
    }
}
