//! One kustomization's work, in kustomize's order.

use std::hash::BuildHasher;
use std::path::Path;

use rustc_hash::{FxBuildHasher, FxHashMap};
use source::{SourceFile, Span};

use crate::builder::{Builder, Folder};
use crate::fields::{self, Config, FieldSpec, Purpose};
use crate::files::{Found, is_remote};
use crate::kustomization::{CONFIGURATION, Rigour, is_component};
use crate::patch::CustomSchema;
use crate::problem::{OmissionKind, Problem, ProblemKind, Remark, RemarkKind, Result};
use crate::resource::{Id, Resource};
use crate::tree::{Node, Text};

const MAX_NESTING: usize = 64;

/// The resources of a kustomization and of all below it.
#[derive(Default)]
pub(crate) struct Layer {
    pub resources: Vec<Resource>,
    pub config: Config,
    pub vars: Vec<Node>,
    /// An object that is not here may be in what was left out, or could not be read.
    pub is_partial: bool,
}

/// A kustomization at work on a layer. A component works on that of its user.
pub(crate) struct Step<'s, 'a> {
    pub builder: &'s mut Builder<'a>,
    pub folder: &'s Folder<'s>,
    pub layer: &'s mut Layer,
}

impl Step<'_, '_> {
    pub fn accumulate(&mut self) {
        let own = &self.folder.kustomization;
        self.adopt_schema();
        for entry in own.items_at("resources").iter().chain(own.items_at("bases")) {
            self.include(entry);
        }
        self.drop_duplicates();
        self.configure();
        self.generate();
        for entry in own.items_at("components") {
            self.use_component(entry);
        }
        self.transform();
        own.items_at("vars").iter().for_each(|var| self.declare(var));
    }

    fn adopt_schema(&mut self) {
        let Some(openapi) = self.folder.kustomization.get("openapi") else { return };
        let entry = openapi.given("path");
        if let Some(version) = openapi.given("version")
            && (entry.is_some() || version.text() != "v1.21.2")
        {
            let message = "`version` can only be `v1.21.2`, and only without `path`";
            self.builder.refuse(ProblemKind::Field.at(&version.span, message));
        }
        if let Some(document) =
            entry.and_then(|it| self.builder.read_settings(&self.folder.path, it))
        {
            let keeps_built_in = self.builder.has_read_objects;
            self.builder.schema.get_or_insert_with(|| CustomSchema::new(document, keeps_built_in));
        }
    }

    fn configure(&mut self) {
        let Folder { path, kustomization, .. } = self.folder;
        for entry in kustomization.items_at("configurations") {
            if let Some(mut file) = self.builder.read_settings(path, entry)
                && self.builder.check(&mut file, CONFIGURATION, Rigour::KnownFields)
            {
                self.add_specs(fields::configured(&file));
            }
        }
        if self.layer.config.is_fresh {
            self.builder.attempt(self.layer.config.narrow());
        }
        for entry in kustomization.items_at("crds") {
            if let Some(file) = self.builder.read_settings(path, entry) {
                self.add_specs(fields::of_definitions(&file));
            }
        }
    }

    fn add_specs(&mut self, specs: Vec<(Purpose, FieldSpec)>) {
        for (purpose, spec) in specs {
            self.builder.attempt(self.layer.config.add(purpose, spec));
        }
    }

    /// Adds the objects of a file or of a base.
    pub fn include(&mut self, entry: &Node) {
        let Some(found) = self.locate(entry) else { return };
        if !found.is_folder {
            let included = self.include_file(found, entry);
            self.or_partial(included);
            return;
        }
        let folder = self.enter(found, entry, false);
        let Some(folder) = self.or_partial(folder) else { return };
        let mut base = Layer::default();
        Step { builder: self.builder, folder: &folder, layer: &mut base }.accumulate();
        self.layer.resources.append(&mut base.resources);
        self.layer.is_partial |= base.is_partial;
        self.add_specs(base.config.added);
        if self.layer.config.is_fresh {
            self.builder.attempt(self.layer.config.narrow());
        }
        base.vars.into_iter().for_each(|var| self.add_var(var));
    }

    fn use_component(&mut self, entry: &Node) {
        let Some(folder) = self.locate(entry).map(|found| self.enter(found, entry, true)) else {
            return;
        };
        if let Some(folder) = self.or_partial(folder) {
            Step { builder: self.builder, folder: &folder, layer: self.layer }.accumulate();
            self.builder.attempt(self.layer.config.narrow());
        }
    }

    fn locate(&mut self, entry: &Node) -> Option<Found> {
        let found = match entry.text() {
            "" => Err(ProblemKind::Field.at(&entry.span, "this entry is empty")),
            name => self.builder.find(&self.folder.path, name, &entry.span),
        };
        if is_remote(entry.text()) && found.is_err() {
            self.omit(OmissionKind::Remote, entry.text(), &entry.span);
            return None;
        }
        self.or_partial(found)
    }

    fn include_file(&mut self, found: Found, entry: &Node) -> Result<()> {
        let (path, bytes) = self.builder.read_found(&self.folder.path, found, &entry.span)?;
        let file = SourceFile::decoded(path, bytes);
        let (mut resources, problems) = self.builder.objects(&Text::of_file(&file));
        self.builder.has_placeholder |= resources.is_empty();
        if !problems.is_empty() && self.builder.is_opaque(&Text::of_file(&file).lossy()) {
            self.omit(OmissionKind::Opaque, entry.text(), &entry.span);
        } else {
            for problem in problems {
                self.or_partial::<()>(Err(problem.with_label(&entry.span, "it is listed here")));
            }
        }
        let origin = format!("path: {}\n", self.folder.relative_to_root(entry.text()).display());
        resources.iter_mut().for_each(|resource| resource.origin.clone_from(&origin));
        self.layer.resources.append(&mut resources);
        Ok(())
    }

    fn enter<'f>(&mut self, found: Found, entry: &Node, as_component: bool) -> Result<Folder<'f>>
    where
        Self: 'f,
    {
        let (name, span, parent) = (entry.text(), &entry.span, self.folder);
        let refuse =
            |kind: ProblemKind, fault: &str| Err(kind.at(span, format!("`{name}` {fault}")));
        if !found.is_folder {
            return refuse(ProblemKind::Field, "is a file, and a component is a folder");
        } else if Path::new(name).is_absolute() {
            return refuse(ProblemKind::Outside, "is absolute, which a folder may not be");
        } else if parent.chain().any(|user| user.path.starts_with(&found.path)) {
            return refuse(
                ProblemKind::Cycle,
                "is or holds a folder that uses it: that is a cycle",
            );
        } else if parent.chain().count() >= MAX_NESTING {
            let fault = format!("is nested past chartlint's limit of {MAX_NESTING} kustomizations");
            return refuse(ProblemKind::Limit, &fault);
        }
        let known = self.builder.build.problems.len();
        let kustomization = self.builder.kustomization(&found.path, span)?;
        self.layer.is_partial |= self.builder.build.problems.len() > known;
        self.builder.build.folders.insert(found.path.clone());
        if is_component(&kustomization) != as_component {
            let (is, list) = if as_component { ("no", "resources") } else { ("a", "components") };
            let problem = ProblemKind::Field.at(span, format!("`{name}` is {is} Component"));
            return Err(problem.with_help(format!("list it under `{list}`")));
        }
        let relative = parent.relative_to_root(name);
        Ok(Folder { path: found.path, relative, kustomization, parent: Some(parent) })
    }

    /// Reports each object whose id an earlier one has, and goes on without it.
    pub fn drop_duplicates(&mut self) {
        let mut places: FxHashMap<u64, usize> = FxHashMap::default();
        let mut kept: Vec<Resource> = Vec::with_capacity(self.layer.resources.len());
        for resource in self.layer.resources.drain(..) {
            let id = resource.id();
            let place = *places.entry(FxBuildHasher.hash_one(id)).or_insert(kept.len());
            match kept[place..].iter().find(|first| first.id() == id) {
                Some(first) => self.builder.refuse(resource.clash(first)),
                None => kept.push(resource),
            }
        }
        self.layer.resources = kept;
    }

    /// The place of the one object that has or had this id.
    pub fn find_one(&self, id: Id, entry: &Span) -> Result<Option<usize>> {
        self.only(entry, &id, |it| it.ids().any(|known| known == id))
    }

    /// The place of the object that fits, unless several do.
    pub fn only(
        &self,
        entry: &Span,
        wanted: &dyn std::fmt::Display,
        fits: impl Fn(&Resource) -> bool,
    ) -> Result<Option<usize>> {
        let mut found = self.layer.resources.iter().enumerate().filter(|(_, it)| fits(it));
        match (found.next(), found.next()) {
            (Some((_, one)), Some((_, other))) => Err(ProblemKind::Ambiguous
                .at(entry, format!("more than one object fits {wanted}"))
                .with_label(one.name_span(), format!("{} does", one.id()))
                .with_label(other.name_span(), format!("{} does", other.id()))),
            (only, _) => Ok(only.map(|(index, _)| index)),
        }
    }

    /// Refuses an entry that names no object, unless the object may be in what is not known.
    pub fn refuse_missing(&mut self, name: &str, problem: Problem) {
        if !self.layer.is_partial {
            let names = self.layer.resources.iter().flat_map(Resource::ids).map(|id| id.name);
            self.builder.refuse(problem.suggesting(name, names));
        }
    }

    /// Logs whether an entry that may match nothing did match.
    pub fn note_effect(&mut self, entry: &Span, idle: Option<RemarkKind>) {
        let span = entry.first_line();
        match idle {
            None => drop(self.builder.build.effective.insert(span)),
            Some(_) if self.layer.is_partial || self.builder.has_placeholder => {}
            Some(kind) => self.builder.remark(Remark { kind, span }),
        }
    }

    pub fn omit(&mut self, kind: OmissionKind, name: &str, span: &Span) {
        self.builder.omit(kind, name, span);
        self.layer.is_partial = true;
    }

    /// Logs a problem that may have cost the layer an object.
    pub fn or_partial<T>(&mut self, result: Result<T>) -> Option<T> {
        self.layer.is_partial |= result.as_ref().is_err_and(|it| it.kind != ProblemKind::Duplicate);
        self.builder.attempt(result)
    }

    /// Changes each resource. A problem with one does not stop the others.
    pub fn each(&mut self, cause: &Node, mut change: impl FnMut(&mut Resource) -> Result<()>) {
        let spent = self.builder.spend(cause.weight() * self.layer.resources.len(), &cause.span);
        if self.builder.attempt(spent).is_some() {
            for resource in &mut self.layer.resources {
                let changed = change(resource);
                self.builder.attempt(changed.map_err(|it| it.with_label(&cause.span, "for this")));
            }
        }
    }

    pub fn specs(&self, purpose: &Purpose) -> Vec<FieldSpec> {
        self.layer.config.specs(purpose).cloned().collect()
    }
}
