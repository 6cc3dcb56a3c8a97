//! Patches: which objects each entry reaches, and what it may not change there.

mod json;
mod merge;
mod schema;

use source::Span;

pub(crate) use merge::Merger;
pub(crate) use schema::CustomSchema;

use crate::layer::Step;
use crate::problem::{OmissionKind, ProblemKind, RemarkKind, Result};
use crate::resource::{Notes, Resource};
use crate::select::Selector;
use crate::tree::{Node, Text};

/// Stands among the annotations for those that kustomize keeps there, while a patch runs.
const NOTES: &str = "internal.config.kubernetes.io/notes";

enum Patch {
    Merge(Vec<Resource>),
    Json(Node),
}

#[derive(Clone, Copy, Default)]
struct Allowed {
    name: bool,
    kind: bool,
}

impl Step<'_, '_> {
    /// An entry of `patches`.
    pub fn patch(&mut self, entry: &Node) -> Result<()> {
        let allows = |key| entry.get("options").is_some_and(|options| options.flag(key));
        let allowed = Allowed { name: allows("allowNameChange"), kind: allows("allowKindChange") };
        match (self.load_patch(entry, "patch")?, entry.entry("target")) {
            (None, _) => {}
            (Some(Patch::Json(operations)), _) => self.patch_json(entry, &operations, true)?,
            (Some(Patch::Merge(patches)), None) => {
                patches.iter().for_each(|patch| self.merge_by_name(patch, allowed));
            }
            (Some(Patch::Merge(mut patches)), Some(target)) => {
                if patches.len() > 1 {
                    let message = "a patch with a `target` must be one document";
                    return Err(ProblemKind::Patch.at(&target.span, message));
                }
                let Some(patch) = patches.first_mut() else { return Ok(()) };
                stringify_marks(patch);
                for index in self.targets(entry)?.into_iter().rev() {
                    let version = self.layer.resources[index].node.get("apiVersion").cloned();
                    patch.node.remove("apiVersion");
                    version
                        .into_iter()
                        .for_each(|it| patch.node.set("apiVersion", &target.span, it));
                    self.merge_at(index, &patch.node, allowed);
                }
            }
        }
        Ok(())
    }

    /// The entries of `patchesStrategicMerge`.
    pub fn old_merge_patches<'e>(&mut self, entries: impl IntoIterator<Item = &'e Node>) {
        let (mut first, mut are_empty) = (None, true);
        for entry in entries {
            first.get_or_insert(entry);
            are_empty &= !self.old_merge_patch(entry);
        }
        if let Some(first) = first.filter(|_| are_empty) {
            self.builder.refuse(ProblemKind::Patch.at(&first.span, "these patches are all empty"));
        }
    }

    /// A file's name, or the patch itself. False if it is known to be empty.
    fn old_merge_patch(&mut self, entry: &Node) -> bool {
        let (mut patches, mut problems) = self.builder.objects(&Text::of_string(entry));
        if !problems.is_empty() && !entry.text().trim_end().contains('\n') {
            let Some(file) = self.builder.read_yaml(&self.folder.path, entry) else { return true };
            (patches, problems) = self.builder.objects(&Text::of_file(&file));
        }
        let is_empty = patches.is_empty() && problems.is_empty();
        problems.into_iter().for_each(|problem| self.builder.refuse(problem));
        for patch in &mut patches {
            stringify_marks(patch);
            self.merge_by_name(patch, Allowed::default());
        }
        !is_empty
    }

    /// An entry of `patchesJson6902`, whose text stands under `key`.
    pub fn old_json_patch(&mut self, entry: &Node, key: &str) -> Result<()> {
        let refuse = |message| Err(ProblemKind::Patch.at(&entry.span, message));
        if entry.get("target").is_none_or(|target| target.given("name").is_none()) {
            return refuse("this patch needs a `target` with a `name`");
        }
        match self.load_patch(entry, key)? {
            Some(Patch::Json(operations)) => self.patch_json(entry, &operations, false),
            Some(Patch::Merge(_)) => refuse("this patch must be a list of operations"),
            None => Ok(()),
        }
    }

    /// `None` if its file could not be read, which is logged.
    fn load_patch(&mut self, entry: &Node, key: &str) -> Result<Option<Patch>> {
        let file;
        let inline = entry.given(key).filter(|inline| !inline.text().trim().is_empty());
        let text = match (inline, entry.given("path")) {
            (Some(inline), None) => Text::of_string(inline),
            (None, Some(path)) => {
                let Some(read) = self.builder.read_yaml(&self.folder.path, path) else {
                    return Ok(None);
                };
                file = read;
                Text::of_file(&file)
            }
            _ => {
                let message = format!("a patch needs either `path` or `{key}`");
                return Err(ProblemKind::Patch.at(&entry.span, message));
            }
        };
        let (patches, problems) = self.builder.objects(&text);
        let Some(problem) = problems.into_iter().next() else {
            return Ok(Some(Patch::Merge(patches)));
        };
        match text.operations() {
            Ok(operations) if operations.is_list() => Ok(Some(Patch::Json(operations))),
            _ if self.builder.is_opaque(&text.lossy()) => {
                self.omit(OmissionKind::Opaque, entry.text_at("path"), &entry.span);
                Ok(None)
            }
            Err(as_list) if as_list.kind == ProblemKind::Patch => Err(as_list),
            _ => Err(problem),
        }
    }

    fn targets(&mut self, entry: &Node) -> Result<Vec<usize>> {
        let Some(target) = entry.entry("target") else {
            return Err(ProblemKind::Patch.at(&entry.span, "a JSON patch needs a `target`"));
        };
        let (selector, resources) = (Selector::read(&target.value)?, &self.layer.resources);
        let found: Vec<_> =
            (0..resources.len()).filter(|&index| selector.is_target(&resources[index])).collect();
        self.note_selection(&target.value, found.is_empty().then_some(RemarkKind::IdlePatch));
        Ok(found)
    }

    /// Logs whether a selector matched.
    pub fn note_selection(&mut self, selector: &Node, idle: Option<RemarkKind>) {
        if !selector.entries().iter().any(|field| self.builder.is_opaque(field.value.text())) {
            let field = if selector.given("name").is_some() { "name" } else { "kind" };
            self.note_effect(selector.span_at(field), idle);
        }
    }

    fn patch_json(&mut self, entry: &Node, operations: &Node, may_rename: bool) -> Result<()> {
        for index in self.targets(entry)? {
            let resource = &mut self.layer.resources[index];
            if may_rename {
                resource.remember_id();
            }
            if resource.has_notes() {
                resource.table_mut("annotations", &entry.span);
            }
            for operation in operations.items() {
                let spend = &mut |weight| self.builder.spend(weight, &operation.span);
                if let Err(problem) = json::apply(&mut resource.node, operation, spend) {
                    let label = format!("in {}", resource.id());
                    self.builder.refuse(problem.with_label(resource.name_span(), label));
                    break;
                }
            }
            resource.node.quote_in_flow(false);
            json::normalize(&mut resource.node);
            resource.stringify("annotations");
        }
        Ok(())
    }

    fn merge_by_name(&mut self, patch: &Resource, allowed: Allowed) {
        let (id, span) = (patch.id(), patch.name_span());
        match self.find_one(id, span) {
            Ok(Some(index)) => self.merge_at(index, &patch.node, allowed),
            Ok(None) => {
                let mut problem =
                    ProblemKind::NoTarget.at(span, format!("there is no {id} to patch"));
                let is_near = |it: &&Resource| it.kind() == id.gvk.kind && it.name() == id.name;
                if let Some(near) = self.layer.resources.iter().find(is_near) {
                    let key = if near.gvk() == id.gvk { "namespace" } else { "apiVersion" };
                    problem =
                        problem.with_label(near.name_span(), format!("this has another `{key}`"));
                }
                self.refuse_missing(id.name, problem);
            }
            Err(problem) => self.builder.refuse(problem),
        }
    }

    fn merge_at(&mut self, index: usize, patch: &Node, allowed: Allowed) {
        let spent = self.builder.spend(patch.weight(), &patch.span);
        if self.builder.attempt(spent).is_none() {
            return;
        }
        let resource = &mut self.layer.resources[index];
        if allowed.name || allowed.kind {
            resource.remember_id();
        }
        let kind = resource.node.get("kind").cloned().filter(|_| !allowed.kind);
        let [name, namespace] = ["name", "namespace"].map(|key| resource.meta(key).cloned());
        mark_notes(resource, &patch.span);
        let mut merger = Merger::new(self.builder.schema.as_ref());
        let is_kept = merger.merge_object(&mut resource.node, patch);
        let Merger { problems, remarks, .. } = merger;
        problems.into_iter().for_each(|problem| self.builder.refuse(problem));
        remarks.into_iter().for_each(|remark| self.builder.remark(remark));
        if !is_kept {
            self.layer.resources.remove(index);
            return;
        }
        if resource.meta_mut("annotations").and_then(|it| it.remove(NOTES)).is_none() {
            resource.notes = Notes::default();
        }
        kind.into_iter().for_each(|kind| resource.node.set("kind", &patch.span, kind));
        if !allowed.name {
            resource.set_meta("name", name);
        }
        resource
            .set_meta("namespace", namespace.filter(|it| !it.is_null() && !it.text().is_empty()));
    }
}

fn mark_notes(resource: &mut Resource, cause: &Span) {
    if resource.has_notes()
        && let Some(annotations) = resource.table_mut("annotations", cause)
    {
        annotations.set(NOTES, cause, Node::string("", cause));
    }
}

/// kustomize reads these as strings in some patches, where `null` then deletes nothing.
fn stringify_marks(patch: &mut Resource) {
    patch.stringify("labels");
    patch.stringify("annotations");
}
