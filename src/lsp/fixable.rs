//! A finding whose fix is looked for, and proved, only when the editor asks for it.

use std::sync::{Arc, OnceLock};

use crate::diagnostic::Finding;
use crate::fix::{Effort, Fix, Fixer, may_have_fix};
use crate::report::{Entry, Report};

pub struct Fixable {
    fixer: Arc<Fixer>,
    finding: Finding,
    /// An editor asks again with each move of the cursor.
    fix: OnceLock<Option<Fix>>,
}

impl Fixable {
    pub fn of(report: &Report, Entry { finding, sightings, .. }: &Entry) -> Option<Self> {
        let fixer = report.fixers.get(sightings[0].input).filter(|_| may_have_fix(finding))?;
        Some(Self { fixer: Arc::clone(fixer), finding: finding.clone(), fix: OnceLock::new() })
    }

    pub fn fix(&self) -> Option<&Fix> {
        self.fix.get_or_init(|| self.fixer.fixes(&[&self.finding], Effort::Full).pop()?).as_ref()
    }
}
