//! The fields of a kustomization that change objects.

mod images;
mod metadata;
mod replacements;

pub(crate) use metadata::{Affix, NamespaceRule};

use crate::fields::Purpose;
use crate::layer::Step;

impl Step<'_, '_> {
    pub fn transform(&mut self) {
        let own = &self.folder.kustomization;
        self.old_merge_patches(own.items_at("patchesStrategicMerge"));
        for entry in own.items_at("patches") {
            let patched = self.patch(entry);
            self.builder.attempt(patched);
        }
        if let Some(namespace) = own.given("namespace") {
            self.set_namespace(
                namespace,
                &self.specs(&Purpose::Namespace),
                NamespaceRule::default(),
            );
        }
        if let Some(prefix) = own.given("namePrefix") {
            self.affix(Affix::Prefix, prefix, &self.specs(&Purpose::Prefix));
        }
        if let Some(suffix) = own.given("nameSuffix") {
            self.affix(Affix::Suffix, suffix, &self.specs(&Purpose::Suffix));
        }
        for entry in own.items_at("labels") {
            let labelled = self.label(entry);
            self.builder.attempt(labelled);
        }
        for (key, purpose) in
            [("commonLabels", Purpose::CommonLabels), ("commonAnnotations", Purpose::Annotations)]
        {
            own.get(key).into_iter().for_each(|pairs| self.mark(pairs, &self.specs(&purpose)));
        }
        for entry in own.items_at("patchesJson6902") {
            let patched = self.old_json_patch(entry, "patch");
            self.builder.attempt(patched);
        }
        for entry in own.items_at("replicas") {
            self.scale(entry, &self.specs(&Purpose::Replicas));
        }
        for entry in own.items_at("images").iter().chain(own.items_at("imageTags")) {
            self.set_image(entry, &self.specs(&Purpose::Images));
        }
        own.items_at("replacements").iter().for_each(|entry| self.replace(entry));
        for config in ["transformers", "validators"].map(|key| self.plugins(key)).concat() {
            let transformed = self.run_transformer(config);
            self.builder.attempt(transformed);
        }
    }
}
