//! `chartlint render`.

use std::io;

use helm::OutputOptions;

use super::arguments::RenderArguments;
use super::{Status, terminal};
use crate::config::Loader;
use crate::diagnostic::Finding;
use crate::failure::Failure;
use crate::mask::Mask;
use crate::report;

pub fn run(arguments: &RenderArguments) -> Result<Status, Failure> {
    let path = &arguments.chart;
    path.metadata().map_err(|error| Failure::io("read", path, &error))?;
    let install = Loader::default().install(&[&arguments.helm], Some(path))?;
    let output = OutputOptions {
        include_crds: arguments.include_crds,
        skip_tests: arguments.skip_tests,
        no_hooks: arguments.no_hooks,
        show_only: arguments.show_only.clone(),
    };
    let version = arguments.k8s.as_deref().map(with_patch);
    match helm::template(path, &install, version.as_deref(), &output) {
        Ok(printed) => {
            if printed.has_stand_in {
                terminal::warn("the output holds a stand-in key or certificate: do not install it");
            }
            terminal::print(&printed.text).map(|()| Status::Passed)
        }
        Err(problems) => {
            let (mut mask, look) = (Mask::new(&install, false), terminal::look(&io::stderr()));
            for mut finding in problems.into_iter().map(Finding::from) {
                let hidden = mask.finding(&mut finding);
                terminal::remark(&report::lone_finding(&finding, &hidden, look));
            }
            Ok(Status::Findings)
        }
    }
}

/// A chart sees `1.28` as `1.28.0`.
fn with_patch(version: &str) -> String {
    let is_number = |part: &str| part.parse::<u32>().is_ok();
    match version.trim_start_matches('v').split_once('.') {
        Some((major, minor)) if is_number(major) && is_number(minor) => format!("{version}.0"),
        _ => version.to_owned(),
    }
}
