//! The deployments that deploy nothing.

use std::ops::Range;
use std::path::Path;

use source::Span;

use super::options::in_chart;
use super::{Config, Deployment};
use crate::diagnostic::Finding;
use crate::rules::values::unmatched_deployment;

impl Config {
    /// `charts` are all that this file configures under the folders that `was_searched`.
    pub fn unmatched_deployments(
        &self,
        charts: &[&Path],
        was_searched: impl Fn(&Path) -> bool,
    ) -> Vec<Finding> {
        let Some(source) = &self.source else { return Vec::new() };
        let mut findings = Vec::new();
        for deployment in &self.deployments {
            let mut report = |(place, fault): (Range<usize>, String)| {
                let span = Span::new(source, place).first_line();
                findings.push(unmatched_deployment::report(span, &deployment.name, &fault));
            };
            let Some(paths) = &deployment.paths else {
                if was_searched(&self.folder) {
                    let no_chart = (deployment.places.table.clone(), "there is no chart".into());
                    let fault = charts.is_empty().then_some(no_chart);
                    fault
                        .or_else(|| missing_values(deployment, charts))
                        .into_iter()
                        .for_each(report);
                }
                continue;
            };
            for (glob, place) in paths.each().zip(&deployment.places.paths) {
                let mut matched = charts.to_vec();
                matched.retain(|chart| glob.cover(self.relative(chart)));
                if !glob.stems().all(|stem| was_searched(&self.folder.join(stem))) {
                    continue;
                }
                if matched.is_empty() {
                    report((place.clone(), "this path matches no chart".into()));
                } else {
                    missing_values(deployment, &matched).into_iter().for_each(&mut report);
                }
            }
        }
        findings
    }
}

/// The first values file that leaves none of the charts to deploy.
fn missing_values(deployment: &Deployment, charts: &[&Path]) -> Option<(Range<usize>, String)> {
    let mut left = charts.to_vec();
    let mut values = deployment.layer.helm.values.iter().zip(&deployment.places.values);
    let (_, place) = values.find(|(path, _)| {
        left.retain(|chart| in_chart(path, chart).exists());
        left.is_empty()
    })?;
    let fault = match charts {
        [chart] => format!("`{}` has no such file", source::display_path(chart)),
        _ => "none of its charts has this file".into(),
    };
    Some((place.clone(), fault))
}
