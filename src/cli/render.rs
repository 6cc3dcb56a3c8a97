//! `chartlint render`.

use std::io;
use std::path::Path;

use helm::{Install, OutputOptions};
use source::{normalize, repository_root};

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
    let version = arguments.k8s.as_deref().map(with_patch);
    if is_kustomization(path) {
        return build(arguments, &install, version.as_deref());
    }
    let output = OutputOptions {
        include_crds: arguments.include_crds,
        skip_tests: arguments.skip_tests,
        no_hooks: arguments.no_hooks,
        show_only: arguments.show_only.clone(),
    };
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

fn is_kustomization(folder: &Path) -> bool {
    let holds = |name: &&str| folder.join(name).is_file();
    kustomize::FILE_NAMES.iter().any(holds) && !holds(&"Chart.yaml")
}

/// Prints what `kustomize build` prints, and nothing if a part of that is not known.
fn build(
    arguments: &RenderArguments,
    install: &Install,
    kube_version: Option<&str>,
) -> Result<Status, Failure> {
    let RenderArguments { chart: root, include_crds, skip_tests, no_hooks, show_only, .. } =
        arguments;
    let has_values = !install.values_files.is_empty() || !install.sets.is_empty();
    let has_release = install.release_name.is_some() || install.namespace.is_some();
    let is_for_chart = has_values || has_release || !install.api_versions.is_empty();
    if is_for_chart || *include_crds || *skip_tests || *no_hooks || !show_only.is_empty() {
        return Err(Failure::new(
            "of the flags for charts, a kustomization takes only `--helm` and `--k8s`",
        ));
    }
    // Bases lie beside their overlays, so without a repository no smaller folder will do.
    let absolute = normalize(root);
    let top = repository_root(root).or_else(|| absolute.ancestors().last().map(Path::to_path_buf));
    let disk = source::FileSystem::default();
    let options = kustomize::Options::new(&disk, top.as_deref().unwrap_or(root));
    let build =
        kustomize::build(root, kustomize::Options { helm: install.helm, kube_version, ..options });
    if build.problems.is_empty() && build.omissions.is_empty() {
        return terminal::print(build.text().as_bytes()).map(|()| Status::Passed);
    }
    for kustomize::Problem { span, message, help, labels, .. } in build.problems {
        let labels = labels.iter().map(|label| format!("{}: {}", label.span, label.message));
        let help: Vec<_> = labels.chain(help).collect();
        let failure = Failure::new(format!("{span}: {message}"));
        terminal::complain(&if help.is_empty() {
            failure
        } else {
            failure.with_help(help.join("; "))
        });
    }
    for omission in build.omissions {
        terminal::complain(&Failure::new(format!("{}: {omission}", omission.span)));
    }
    Ok(Status::Findings)
}

/// A chart sees `1.28` as `1.28.0`.
fn with_patch(version: &str) -> String {
    let is_number = |part: &str| part.parse::<u32>().is_ok();
    match version.trim_start_matches('v').split_once('.') {
        Some((major, minor)) if is_number(major) && is_number(minor) => format!("{version}.0"),
        _ => version.to_owned(),
    }
}
