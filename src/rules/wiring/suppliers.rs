//! Who else may create what the release lacks: an operator, or one of its own programs.
//! Nothing here is worked out until a name is missing.

use std::cell::OnceCell;

use kube::{LONGEST_CONFIG, Object, Release};
use rustc_hash::{FxHashMap, FxHashSet};
use yaml::Node;

use super::mentions::Mentions;
use crate::knowledge::operator::{Created, Operators};
use crate::rules::Context;

pub struct Suppliers<'r, 'a> {
    release: &'r Release<'a>,
    operators: &'a Operators,
    created: OnceCell<Creations<'a>>,
    unfamiliar: OnceCell<Unfamiliar<'a>>,
    /// The resources and verbs that any role of the release grants.
    grants: OnceCell<FxHashSet<(&'a str, &'a str)>>,
    /// The words in variables, arguments and files.
    mentions: OnceCell<Mentions<'a>>,
    /// The `resourceNames` of roles.
    singled_out: OnceCell<FxHashSet<&'a str>>,
}

#[derive(Default)]
struct Creations<'a> {
    by_name: FxHashMap<String, Vec<Created<'a>>>,
    patterns: FxHashMap<&'a str, Vec<Created<'a>>>,
}

/// Custom resources of which nothing is known.
#[derive(Default)]
struct Unfamiliar<'a> {
    names: FxHashSet<&'a str>,
    texts: FxHashSet<&'a str>,
}

impl<'r, 'a> Suppliers<'r, 'a> {
    pub fn new(release: &'r Release<'a>, cx: &Context<'a>) -> Self {
        Self {
            release,
            operators: &cx.settings.operators,
            created: OnceCell::new(),
            unfamiliar: OnceCell::new(),
            grants: OnceCell::new(),
            mentions: OnceCell::new(),
            singled_out: OnceCell::new(),
        }
    }

    fn created(&self) -> &Creations<'a> {
        self.created.get_or_init(|| {
            let mut all = Creations::default();
            for created in self.release.objects.iter().flat_map(|it| self.operators.created_for(it))
            {
                if created.name.contains('*') {
                    all.patterns.entry(created.kind).or_default().push(created);
                } else {
                    all.by_name.entry(created.name.clone()).or_default().push(created);
                }
            }
            all
        })
    }

    fn unfamiliar(&self) -> &Unfamiliar<'a> {
        self.unfamiliar.get_or_init(|| {
            let mut all = Unfamiliar::default();
            for object in self.release.objects.iter().filter(|it| self.operators.is_unfamiliar(it))
            {
                all.names.insert(object.name);
                collect_texts(object.node, &mut all.texts);
            }
            all
        })
    }

    /// Whether the user says that it exists, or an operator is known to create it.
    pub fn supplies(&self, kind: &str, namespace: &str, name: &str) -> bool {
        self.operators.is_external(kind, namespace, name) || {
            let Creations { by_name, patterns } = self.created();
            by_name.get(name).into_iter().chain(patterns.get(kind)).flatten().any(|created| {
                created.kind == kind
                    && created.is_named(name)
                    && (created.is_in_any_namespace
                        || self.release.is_same_namespace(created.cause.namespace, namespace))
            })
        }
    }

    /// What operators create under a name that is known in full.
    pub fn all_created(&self) -> impl Iterator<Item = &Created<'a>> {
        self.created().by_name.values().flatten()
    }

    /// Whether there are signs that an unknown operator creates it.
    pub fn may_supply(&self, name: &str) -> bool {
        let Unfamiliar { names, texts } = self.unfamiliar();
        texts.contains(name)
            || name
                .match_indices('-')
                .any(|(at, _)| names.contains(&name[..at]) || names.contains(&name[at + 1..]))
    }

    /// Whether a program of the release is told this very name, and may create such an object.
    pub fn may_create(&self, kind: &str, name: &str) -> bool {
        kind != "Service" && self.grants(kind, &["create"]) && self.is_mentioned(name)
    }

    /// Whether a program of the release may add keys to it.
    pub fn may_fill(&self, object: &Object) -> bool {
        self.grants(object.kind, &["create", "update", "patch"]) && self.is_mentioned(object.name)
    }

    /// Whether an operator, or a program of the release, may add pods or Services that a selector matches.
    pub fn may_add(&self, kind: &str) -> bool {
        self.created().patterns.contains_key(kind)
            || self.all_created().any(|created| created.kind == kind)
            || !self.unfamiliar().names.is_empty()
            || (kind == "Pod" && self.grants(kind, &["create"]))
    }

    /// Whether a program of the release may label pods, as it does a cluster's leader.
    pub fn may_label_pods(&self) -> bool {
        self.grants("Pod", &["update", "patch"])
    }

    fn grants(&self, kind: &str, verbs: &[&str]) -> bool {
        let grants = self.grants.get_or_init(|| {
            let of_kinds = |kinds: [&'static str; 2]| {
                kinds.into_iter().flat_map(|it| self.release.of_kind(it))
            };
            let mut grants = FxHashSet::default();
            for rule in
                of_kinds(["Role", "ClusterRole"]).flat_map(|role| role.node.get("rules").items())
            {
                for resource in rule.get("resources").items() {
                    grants.extend(
                        rule.get("verbs").items().map(|verb| (resource.text(), verb.text())),
                    );
                }
            }
            let mut roles = of_kinds(["RoleBinding", "ClusterRoleBinding"])
                .map(|it| it.node.at("roleRef.name"));
            if roles.any(|role| matches!(role.text(), "cluster-admin" | "admin" | "edit")) {
                grants.insert(("*", "*"));
            }
            grants
        });
        let plural = format!("{}s", kind.to_ascii_lowercase());
        let allows =
            |resource| verbs.iter().chain(&["*"]).any(|verb| grants.contains(&(resource, verb)));
        allows(&plural) || allows("*")
    }

    fn is_mentioned(&self, name: &str) -> bool {
        let mentions = self.mentions.get_or_init(|| {
            let mut texts = Vec::new();
            self.release.for_each_text(|text| texts.push(text.node.text()));
            texts.retain(|text| text.len() <= LONGEST_CONFIG);
            Mentions::new(texts)
        });
        let rules = self.release.of_kind("Role").flat_map(|role| role.node.get("rules").items());
        let singled_out =
            || rules.flat_map(|rule| rule.get("resourceNames").items()).map(Node::text).collect();
        mentions.has(name) || self.singled_out.get_or_init(singled_out).contains(name)
    }
}

fn collect_texts<'a>(node: Node<'a>, texts: &mut FxHashSet<&'a str>) {
    texts.extend(node.as_str());
    for child in node.items().chain(node.entries().map(|(_, value)| value)) {
        collect_texts(child, texts);
    }
}
