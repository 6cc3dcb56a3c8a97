//! Whether each input works, version by version.

use kube::Minors;

use super::{Checked, Report};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    /// The version is no target of this input.
    Unchecked,
    Works,
    /// It has an error that the baseline knows.
    Known,
    FailsWithOtherValues,
    Fails,
}

impl Verdict {
    pub fn word(self) -> &'static str {
        match self {
            Self::Unchecked => "-",
            Self::Works => "ok",
            Self::Known => "known",
            Self::FailsWithOtherValues => "ok*",
            Self::Fails => "fails",
        }
    }
}

pub const FOOTNOTE: &str = "* works with the given values, but fails with others";

pub struct Row<'a> {
    pub input: &'a Checked,
    pub fails_on: Minors,
    pub may_fail_on: Minors,
}

pub fn rows(report: &Report) -> Vec<Row<'_>> {
    let row = |input| Row { input, fails_on: Minors::NONE, may_fail_on: Minors::NONE };
    let mut rows: Vec<Row> = report.inputs.iter().map(row).collect();
    for sighting in report.entries.iter().flat_map(|entry| &entry.sightings) {
        let row = &mut rows[sighting.input];
        let minors = if sighting.needs_values { &mut row.may_fail_on } else { &mut row.fails_on };
        *minors |= sighting.fails_on & row.input.targets;
    }
    rows
}

pub fn targets<'r>(rows: impl IntoIterator<Item = &'r Row<'r>>) -> Minors {
    rows.into_iter().fold(Minors::NONE, |all, row| all | row.input.targets)
}

impl Row<'_> {
    pub fn verdict(&self, minor: u8) -> Verdict {
        match minor {
            _ if !self.input.targets.contains(minor) => Verdict::Unchecked,
            _ if self.fails_on.contains(minor) => Verdict::Fails,
            _ if self.input.known_to_fail_on.contains(minor) => Verdict::Known,
            _ if self.may_fail_on.contains(minor) => Verdict::FailsWithOtherValues,
            _ => Verdict::Works,
        }
    }

    pub fn has_new_errors(&self) -> bool {
        !(self.fails_on | self.may_fail_on).is_empty()
    }

    pub fn differs_by_version(&self) -> bool {
        let mut verdicts = self.input.targets.iter().map(|minor| self.verdict(minor));
        verdicts.next().is_some_and(|first| verdicts.any(|verdict| verdict != first))
    }

    pub fn needs_footnote(&self) -> bool {
        self.input.targets.iter().any(|minor| self.verdict(minor) == Verdict::FailsWithOtherValues)
    }

    /// What the verdicts leave unsaid, or nothing.
    pub fn remark(&self) -> String {
        let needs = self.input.needs.map(|minor| format!("needs 1.{minor} or later"));
        let partly = self.input.is_partly_checked.then(|| "partly checked".to_owned());
        needs.into_iter().chain(partly).collect::<Vec<_>>().join(", ")
    }
}
