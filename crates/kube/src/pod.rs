//! Pods and their containers, wherever a kind keeps them.

use yaml::Node;

use super::Object;

#[derive(Clone, Copy)]
pub struct Pod<'a> {
    pub owner: Object<'a>,
    /// The pod's own metadata, which may be absent.
    pub metadata: Node<'a>,
    pub spec: Node<'a>,
    /// Found by its shape inside a custom resource, whose operator may add to it.
    pub is_embedded: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ContainerRole {
    Init,
    /// An init container with `restartPolicy: Always`.
    Sidecar,
    Main,
}

#[derive(Clone, Copy)]
pub struct Container<'a> {
    pub node: Node<'a>,
    pub name: &'a str,
    pub role: ContainerRole,
    pub pod_spec: Node<'a>,
}

/// How many values one pod may hold. The rules compare its variables and mounts with each other.
pub const MAX_POD_VALUES: usize = 10_000;

impl<'a> Object<'a> {
    pub fn pods(&self) -> Vec<Pod<'a>> {
        let mut pods = self.pods_of_any_size();
        pods.retain(|pod| pod.spec.weight() <= MAX_POD_VALUES);
        pods
    }

    pub fn oversized_pod(&self) -> Option<Pod<'a>> {
        let pods = (self.node.weight() > MAX_POD_VALUES).then(|| self.pods_of_any_size())?;
        pods.into_iter().find(|pod| pod.spec.weight() > MAX_POD_VALUES)
    }

    fn pods_of_any_size(&self) -> Vec<Pod<'a>> {
        let pod = |template: Node<'a>, is_embedded| Pod {
            owner: *self,
            metadata: template.get("metadata"),
            spec: template.get("spec"),
            is_embedded,
        };
        if !self.is_built_in() {
            let mut templates = Vec::new();
            find_templates(self.spec(), &mut templates);
            return templates.into_iter().map(|template| pod(template, true)).collect();
        }
        let template = match self.kind {
            "Pod" => self.node,
            "PodTemplate" => self.node.get("template"),
            "CronJob" => self.spec().at("jobTemplate.spec.template"),
            "Deployment"
            | "StatefulSet"
            | "DaemonSet"
            | "ReplicaSet"
            | "ReplicationController"
            | "Job" => self.spec().get("template"),
            _ => return Vec::new(),
        };
        template.get("spec").is_map().then(|| pod(template, false)).into_iter().collect()
    }
}

fn find_templates<'a>(node: Node<'a>, found: &mut Vec<Node<'a>>) {
    let is_container = |item: Node| item.get("name").is_set() || item.get("image").is_set();
    if node.get("spec").get("containers").items().any(is_container) {
        found.push(node);
        return;
    }
    for child in node.items().chain(node.entries().map(|(_, value)| value)) {
        find_templates(child, found);
    }
}

impl<'a> Pod<'a> {
    /// In the order in which they start.
    pub fn containers(&self) -> impl Iterator<Item = Container<'a>> + use<'a> {
        let pod_spec = self.spec;
        let init = pod_spec.get("initContainers").items().map(|node| {
            match node.get("restartPolicy").text() {
                "Always" => (node, ContainerRole::Sidecar),
                _ => (node, ContainerRole::Init),
            }
        });
        let main = pod_spec.get("containers").items().map(|node| (node, ContainerRole::Main));
        init.chain(main).filter(|(node, _)| node.is_map()).map(move |(node, role)| Container {
            node,
            name: node.get("name").text(),
            role,
            pod_spec,
        })
    }

    pub fn labels(&self) -> Node<'a> {
        self.metadata.get("labels")
    }

    pub fn is_for_windows(&self) -> bool {
        self.spec.at("os.name").text() == "windows"
    }

    /// Whether its users, root included, are not those of the node.
    pub fn has_own_users(&self) -> bool {
        self.spec.get("hostUsers").as_bool() == Some(false)
    }

    pub fn volume(&self, name: &str) -> Option<Node<'a>> {
        self.spec.get("volumes").items().find(|volume| volume.get("name").text() == name)
    }

    /// A StatefulSet's claim template, which gives each pod a volume of its name.
    pub fn claim_template(&self, name: &str) -> Option<Node<'a>> {
        self.owner
            .spec()
            .get("volumeClaimTemplates")
            .items()
            .find(|claim| claim.at("metadata.name").text() == name)
    }
}

impl<'a> Container<'a> {
    /// A field of the security context that the container may inherit from its pod.
    pub fn effective(&self, field: &str) -> Node<'a> {
        let own = self.node.get("securityContext").get(field);
        if own.is_set() || own.is_unknown() {
            own
        } else {
            self.pod_spec.get("securityContext").get(field)
        }
    }
}
