//! What an evaluation is asked for.

use kube::Minors;

use super::Scenario;
use crate::rules::{Family, RuleId};

/// How a chart learns of APIs.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum View {
    /// What the target serves, as under `helm install`.
    Served,
    /// What `helm template` claims.
    Claimed,
}

/// Which of the rules on whole releases run. They cost the most.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum Passes {
    #[default]
    All,
    /// Those on wiring, and on what the server refuses.
    Fitting,
    Only(Option<RuleId>),
}

impl Passes {
    pub fn include(self, rule: RuleId) -> bool {
        match self {
            Self::All => true,
            Self::Fitting => matches!(rule.family, Family::Wiring | Family::Api),
            Self::Only(only) => only == Some(rule),
        }
    }

    pub fn cover(self, other: Self) -> bool {
        match other {
            Self::Only(rule) => rule.is_none_or(|rule| self.include(rule)),
            _ => self == Self::All || self == other,
        }
    }
}

/// A scenario, and where it is rendered.
#[derive(Clone, Copy)]
pub struct Question<'q> {
    pub scenario: &'q Scenario,
    pub minors: Minors,
    /// Each render also stands for those of these minors that render alike.
    pub wider: Minors,
    pub view: View,
    pub passes: Passes,
}

impl<'q> Question<'q> {
    pub fn new(scenario: &'q Scenario, minors: Minors) -> Self {
        Self { scenario, minors, wider: Minors::NONE, view: View::Served, passes: Passes::All }
    }
}

#[test]
fn an_answer_serves_only_the_questions_whose_rules_it_ran() {
    let only =
        |name: &str| Passes::Only(crate::rules::all().find(|it| it.name == name).map(|it| it.id()));
    let (wiring, security) = (only("missing-volume"), only("secret-file-mode"));
    assert!([Passes::Fitting, wiring, security].into_iter().all(|it| Passes::All.cover(it)));
    assert!(Passes::Fitting.cover(wiring) && wiring.cover(Passes::Only(None)));
    assert!(!Passes::Fitting.cover(security) && !Passes::Fitting.cover(Passes::All));
    assert!(!wiring.cover(security) && !wiring.cover(Passes::Fitting));
}
