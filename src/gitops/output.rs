//! The objects that a release renders. Their places are found by rendering again.

use std::ops::Range;
use std::sync::Arc;

use helm::{Capabilities, Given, Install, Render, Renderer, Request, documents, trail};
use source::{FileSystem, Span};
use template::Mode;
use value::{Arena, Value};
use yaml::Document;

use super::applied::Delivery;
use super::{Applied, Release};

/// How releases are rendered, in all that they do not say themselves.
#[derive(Clone, Copy)]
pub struct Helm<'h> {
    pub files: &'h FileSystem,
    pub usual: &'h Install,
    /// The full version of the cluster, and its minor. `None` for what `helm template` claims.
    pub target: Option<(&'h str, u8)>,
}

pub struct Output {
    renderer: Renderer,
    install: Install,
    capabilities: Capabilities,
    release: Release,
}

/// A document at its place in the output of a template.
pub(super) struct Printed<'a> {
    pub document: Document,
    pub output: Value<'a>,
    pub offset: usize,
    template: usize,
}

impl Output {
    /// `None` if the chart is absent or cannot be loaded, which linting the release reports.
    pub fn of(release: &Release, helm: Helm) -> Option<Arc<Self>> {
        let (path, install) = (release.chart.path()?, release.install(helm.usual.clone()));
        let chart = helm::load_for(helm.files, path, path, &install).ok()?.chart?;
        let given = Given::new(&install, &mut Vec::new()).ok()?;
        let capabilities = match helm.target {
            Some((version, minor)) => {
                let serves = move |name: &str| kube::api::served_on(name).contains(minor);
                Capabilities::served(install.helm, version.to_owned(), serves)
            }
            None => Capabilities::claimed(install.helm, None),
        };
        let renderer = Renderer::new(chart, given, install.helm);
        Some(Arc::new(Self { renderer, install, capabilities, release: release.clone() }))
    }

    fn with_render<T>(&self, read: impl FnOnce(&Render) -> Option<T>) -> Option<T> {
        let arena = Arena::new();
        let request = Request {
            release_name: self.install.release_name(),
            namespace: self.install.namespace(),
            is_upgrade: false,
            capabilities: &self.capabilities,
            api_versions: &self.install.api_versions,
            invented: &[],
            mode: Mode::Tolerant,
        };
        read(&self.renderer.render(&arena, &request).ok()?)
    }

    /// What `read` makes of each document. `None` if Helm would fail, or lacks a dependency.
    pub(super) fn map<T>(&self, mut read: impl FnMut(Printed) -> Option<T>) -> Option<Vec<T>> {
        self.with_render(|render| {
            if !render.faults.is_empty() || !render.helm.unknown_scopes.is_empty() {
                return None;
            }
            let (mut all, mut allowance) = (Vec::new(), yaml::Allowance::default());
            for (template, file) in render.files.iter().enumerate() {
                let is_applied = !file.template.is_notes() && !file.template.is_partial();
                let Some(output) = file.output.filter(|_| is_applied) else { continue };
                let text = output.as_bytes().unwrap_or_default();
                for range in documents::split(text, self.install.helm) {
                    let document = documents::parse(&text[range.clone()]).ok()?;
                    allowance.take(Ok(&document)).ok()?;
                    all.extend(read(Printed { document, output, offset: range.start, template }));
                }
            }
            Some(all)
        })
    }

    /// But for those of its tests and of `crds/`, and before any post-renderer.
    pub fn objects(self: &Arc<Self>) -> Option<Vec<Arc<Applied>>> {
        let delivery =
            Delivery { namespace: self.release.namespace.clone(), ..Delivery::default() };
        self.map(|Printed { document, offset, template, .. }| {
            let is_applied = matches!(
                documents::role(document.root()),
                documents::Role::Resource | documents::Role::Hook { is_test: false }
            );
            let own = Arc::clone(self);
            let locate =
                move |it: Range<usize>| own.locate(template, offset + it.start..offset + it.end);
            (is_applied && document.root().is_map())
                .then(|| Applied::rendered(document, &delivery, Box::new(locate)))
        })
    }

    fn locate(&self, template: usize, range: Range<usize>) -> Span {
        let span = self.with_render(|render| {
            let output = render.files.get(template)?.output?;
            Some(trail::field(&self.renderer.chart, output, range, trail::Blame::Setting)?.span)
        });
        span.map_or_else(|| self.release.entry.clone(), |it| self.release.locate(&it).unwrap_or(it))
    }
}
