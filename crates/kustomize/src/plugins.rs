//! `generators`, `transformers` and `validators`: the built-in ones run, and others are left out.

use crate::fields::FieldSpec;
use crate::kustomization::{GENERATOR_PLUGIN, PATCH_PLUGIN, PLUGIN, Rigour};
use crate::layer::{Layer, Step};
use crate::problem::{OmissionKind, ProblemKind, Result};
use crate::transform::{Affix, NamespaceRule};
use crate::tree::{Node, Text};

impl Step<'_, '_> {
    /// The configurations of built-in plugins that a list holds or names.
    pub fn plugins(&mut self, list: &str) -> Vec<Node> {
        let (mut inline, mut named) = (Vec::new(), Layer::default());
        for entry in self.folder.kustomization.items_at(list) {
            match self.builder.objects(&Text::of_string(entry)) {
                (configs, problems) if problems.is_empty() => inline.extend(configs),
                _ => Step { builder: self.builder, folder: self.folder, layer: &mut named }
                    .include(entry),
            }
        }
        self.layer.is_partial |= named.is_partial;
        let mut configs = Vec::new();
        for mut config in inline.into_iter().chain(named.resources).map(|it| it.node) {
            let shape = match config.text_at("kind") {
                _ if config.text_at("apiVersion") != "builtin" => None,
                "ValueAddTransformer" | "IAMPolicyGenerator" => None,
                "PatchTransformer" | "PatchJson6902Transformer" => Some(PATCH_PLUGIN),
                "ConfigMapGenerator" | "SecretGenerator" => Some(GENERATOR_PLUGIN),
                _ => Some(PLUGIN),
            };
            match shape {
                Some(shape) if self.builder.check(&mut config, shape, Rigour::Loose) => {
                    configs.push(config);
                }
                _ => {
                    self.omit(OmissionKind::Plugin, config.text_at("kind"), config.span_at("kind"))
                }
            }
        }
        configs
    }

    pub fn run_generator(&mut self, mut config: Node) -> Result<()> {
        let kind = config.text_at("kind").to_owned();
        match kind.strip_suffix("Generator") {
            Some(kind @ ("ConfigMap" | "Secret")) => {
                for key in ["name", "namespace"] {
                    let own = config.get("metadata").and_then(|metadata| metadata.given(key));
                    if let Some(own) = own.filter(|_| config.given(key).is_none()).cloned() {
                        config.set(key, &own.span.clone(), own);
                    }
                }
                self.generate_one(kind, &config, None)
            }
            Some("HelmChartInflation") => self.inflate(&config, config.given("chartHome"), None),
            _ => unknown(&config, "generator"),
        }
    }

    pub fn run_transformer(&mut self, config: Node) -> Result<()> {
        let specs = FieldSpec::read_all(config.items_at("fieldSpecs"));
        let field = |key| config.get(key).into_iter();
        match config.text_at("kind") {
            "LabelTransformer" => field("labels").for_each(|it| self.mark(it, &specs)),
            "AnnotationsTransformer" => field("annotations").for_each(|it| self.mark(it, &specs)),
            "ImageTagTransformer" => field("imageTag").for_each(|it| self.set_image(it, &specs)),
            "ReplicaCountTransformer" => field("replica").for_each(|it| self.scale(it, &specs)),
            kind @ ("PrefixTransformer" | "SuffixTransformer" | "PrefixSuffixTransformer") => {
                if config.get("fieldSpecs").is_none() {
                    let message = format!("a {kind} needs `fieldSpecs`");
                    return Err(ProblemKind::Field.at(config.span_at("kind"), message));
                }
                for (key, side) in [("prefix", Affix::Prefix), ("suffix", Affix::Suffix)] {
                    let affix = config.given(key).filter(|_| kind.to_lowercase().contains(key));
                    affix.into_iter().for_each(|affix| self.affix(side, affix, &specs));
                }
            }
            "NamespaceTransformer" => {
                let rule = namespace_rule(&config)?;
                let namespace = field("metadata").filter_map(|it| it.given("namespace"));
                namespace.for_each(|namespace| self.set_namespace(namespace, &specs, rule));
            }
            "PatchTransformer" => self.patch(&config)?,
            "PatchJson6902Transformer" => self.old_json_patch(&config, "jsonOp")?,
            "PatchStrategicMergeTransformer" => {
                let patches = config.items_at("paths").iter().chain(config.given("patches"));
                self.old_merge_patches(patches);
            }
            "ReplacementTransformer" => {
                config.items_at("replacements").iter().for_each(|entry| self.replace(entry));
            }
            "HashTransformer" => self.add_hashes(),
            _ => unknown(&config, "transformer")?,
        }
        Ok(())
    }
}

fn unknown(config: &Node, role: &str) -> Result<()> {
    let message = format!("`{}` is no built-in {role}", config.text_at("kind"));
    Err(ProblemKind::Field.at(config.span_at("kind"), message))
}

fn namespace_rule(config: &Node) -> Result<NamespaceRule> {
    let subjects = match config.text_at("setRoleBindingSubjects") {
        "" | "defaultOnly" => NamespaceRule::default().subjects,
        "allServiceAccounts" => Some(("kind", "ServiceAccount")),
        "none" => None,
        _ => {
            let message = "this must be `defaultOnly`, `allServiceAccounts` or `none`";
            return Err(ProblemKind::Field.at(config.span_at("setRoleBindingSubjects"), message));
        }
    };
    Ok(NamespaceRule { unset_only: config.flag("unsetOnly"), subjects })
}
