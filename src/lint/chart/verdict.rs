//! What one scenario shows.

use helm::{KeyPath, blame};
use kube::{Minors, Release};

use super::rendered::{Placed, Rendered};
use crate::diagnostic::Finding;
use crate::lint::locate;
use crate::rules::{Absent, Report};

/// A finding of one scenario, before the scenarios are compared.
#[derive(Clone)]
pub struct Suspect {
    pub finding: Finding,
    pub absent: Option<Absent>,
    pub excused_by: &'static [&'static str],
}

impl Suspect {
    pub fn of(mut report: Report, rendered: &Rendered) -> Option<Self> {
        let (absent, excused_by) = (report.absent.take(), report.excused_by);
        Some(Self { finding: locate::finding(report, rendered)?, absent, excused_by })
    }
}

impl From<Finding> for Suspect {
    fn from(finding: Finding) -> Self {
        Self { finding, absent: None, excused_by: &[] }
    }
}

#[derive(Default)]
pub struct Verdict {
    pub suspects: Vec<Suspect>,
    /// The chart's `fail`, `required` or schema refused the values.
    pub is_refused: bool,
    /// Invented values that do not fit their place, each with the type there if it is known.
    pub misfits: Vec<(KeyPath, Option<String>)>,
    /// The kind and name of each object.
    pub objects: Vec<(String, String)>,
    /// How many documents did not parse, and how many actions failed.
    pub broken: usize,
    pub faults: usize,
    /// The hash of each document.
    pub documents: Vec<u64>,
    /// The minors that were checked.
    pub minors: Minors,
    /// `helm template` would render it differently, as it claims other APIs.
    pub depends_on_apis: bool,
    /// What its renders and their checks cost, in steps.
    pub work: usize,
    /// A render was cut short.
    pub hit_limit: bool,
}

impl Verdict {
    /// Notes what a render made. Its objects are those of the first target.
    pub fn take_stock(
        &mut self,
        rendered: &Rendered,
        from_templates: &[Placed],
        release: &Release,
    ) {
        let faults = rendered.render.faults.iter().filter(|fault| !blame::is_refusal(fault));
        self.faults = self.faults.max(faults.count());
        self.broken = self.broken.max(rendered.broken.len());
        self.hit_limit |= rendered.is_cut;
        if self.documents.is_empty() {
            self.objects =
                release.objects.iter().map(|it| (it.kind.to_owned(), it.name.to_owned())).collect();
            self.documents = from_templates.iter().map(|placed| placed.parsed.hash).collect();
        }
    }

    /// Whether it has this fault, at this level or a graver one.
    pub fn shows(&self, finding: &Finding) -> bool {
        let mut findings = self.suspects.iter().map(|suspect| &suspect.finding);
        findings.any(|own| own.severity >= finding.severity && own.is_same_fault(finding))
    }
}
