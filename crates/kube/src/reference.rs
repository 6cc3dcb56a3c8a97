//! The fields in which one object names another.

use yaml::Node;

use super::{Object, Pod, Release};

/// What follows when the object is not there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    /// The pod does not start.
    ToStart,
    /// The object that names it does nothing: a route, a binding, an autoscaler.
    ToWork,
    /// Things work without it, or it is usual to supply it apart, as a host's certificate.
    Loose,
}

#[derive(Clone, Copy)]
pub struct Reference<'a> {
    pub from: Object<'a>,
    pub kind: &'a str,
    pub name: Node<'a>,
    /// The field that gives the namespace, where there is one.
    pub namespace_field: Option<Node<'a>>,
    pub need: Need,
    pub is_optional: bool,
    /// A Service's port, by name or number.
    pub port: Option<Node<'a>>,
}

impl<'a> Reference<'a> {
    pub fn namespace(&self) -> &'a str {
        self.namespace_field.map_or(self.from.namespace, Node::text)
    }

    /// The keys that it reads from a Secret or ConfigMap.
    pub fn keys(&self) -> impl Iterator<Item = Node<'a>> + use<'a> {
        let holders = self.name.parent().into_iter();
        let holders = holders.flat_map(|holder| holder.get("items").items().chain([holder]));
        holders.map(|holder| holder.get("key")).filter(|key| !key.text().is_empty())
    }

    fn in_namespace(&mut self, field: Node<'a>) -> &mut Self {
        self.namespace_field = Some(field).filter(|field| !field.text().is_empty());
        self
    }

    fn on_port(&mut self, port: Node<'a>) {
        self.port = Some(port).filter(|port| !port.text().is_empty());
    }
}

/// Whether Kubernetes itself creates this object.
pub fn is_in_every_cluster(kind: &str, namespace: &str, name: &str) -> bool {
    match kind {
        "ServiceAccount" => name == "default",
        "ConfigMap" => name == "kube-root-ca.crt",
        "Service" => name == "kubernetes" || (namespace, name) == ("kube-system", "kube-dns"),
        "Role" => {
            name.starts_with("system:") || name == "extension-apiserver-authentication-reader"
        }
        "ClusterRole" => {
            name.starts_with("system:")
                || ["cluster-admin", "admin", "edit", "view"].contains(&name)
        }
        _ => false,
    }
}

struct Collector<'a, 'f> {
    from: Object<'a>,
    found: &'f mut Vec<Reference<'a>>,
}

impl<'a> Collector<'a, '_> {
    fn add(&mut self, kind: &'a str, name: Node<'a>, need: Need) -> Option<&mut Reference<'a>> {
        if name.is_absent() || name.is_unknown() {
            return None;
        }
        let optional = name.parent()?.get("optional");
        let is_optional = optional.is_true() || optional.is_unknown();
        let from = self.from;
        let reference =
            Reference { from, kind, name, namespace_field: None, need, is_optional, port: None };
        self.found.push(reference);
        self.found.last_mut()
    }

    /// A map with `name`, and perhaps `namespace` and `port`.
    fn add_service(&mut self, service: Node<'a>) {
        if let Some(reference) = self.add("Service", service.get("name"), Need::ToWork) {
            reference.in_namespace(service.get("namespace")).on_port(service.get("port"));
        }
    }

    fn add_pod(&mut self, pod: &Pod<'a>) {
        let account = pod.spec.get("serviceAccountName");
        let account = if account.is_set() { account } else { pod.spec.get("serviceAccount") };
        if !account.text().is_empty() {
            self.add("ServiceAccount", account, Need::ToStart);
        }
        self.add_pull_secrets(pod.spec);
        for container in pod.containers() {
            for source in container.node.get("envFrom").items() {
                self.add("Secret", source.get("secretRef").get("name"), Need::ToStart);
                self.add("ConfigMap", source.get("configMapRef").get("name"), Need::ToStart);
            }
            let sources = container.node.get("env").items().map(|entry| entry.get("valueFrom"));
            for source in sources.filter(|source| source.is_set()) {
                self.add("Secret", source.get("secretKeyRef").get("name"), Need::ToStart);
                self.add("ConfigMap", source.get("configMapKeyRef").get("name"), Need::ToStart);
            }
        }
        for volume in pod.spec.get("volumes").items() {
            self.add_volume(pod, volume);
        }
    }

    fn add_pull_secrets(&mut self, holder: Node<'a>) {
        for secret in holder.get("imagePullSecrets").items() {
            self.add("Secret", secret.get("name"), Need::ToWork);
        }
    }

    fn add_volume(&mut self, pod: &Pod<'a>, volume: Node<'a>) {
        let name = volume.get("name").text();
        if pod.claim_template(name).is_some() {
            return;
        }
        // The kubelet skips a volume that no container mounts. The scheduler still wants a claim.
        let mut mounts = pod.containers().flat_map(|each| each.node.get("volumeMounts").items());
        let is_mounted = mounts.any(|mount| mount.get("name").text() == name);
        let need = if is_mounted { Need::ToStart } else { Need::Loose };
        self.add("Secret", volume.get("secret").get("secretName"), need);
        self.add("ConfigMap", volume.get("configMap").get("name"), need);
        let claim = volume.get("persistentVolumeClaim").get("claimName");
        self.add("PersistentVolumeClaim", claim, Need::ToStart);
        for source in volume.get("projected").get("sources").items() {
            self.add("Secret", source.get("secret").get("name"), need);
            self.add("ConfigMap", source.get("configMap").get("name"), need);
        }
    }

    fn add_ingress(&mut self, spec: Node<'a>) {
        let paths = spec.get("rules").items().flat_map(|rule| rule.at("http.paths").items());
        let defaults = [spec.get("defaultBackend"), spec.get("backend")];
        for backend in paths.map(|path| path.get("backend")).chain(defaults) {
            let either = |paths: &[&str]| {
                paths.iter().map(|path| backend.at(path)).find(|node| node.is_set())
            };
            let port = either(&["service.port.number", "service.port.name", "servicePort"]);
            // The AWS load balancer controller reads such a backend from an annotation.
            if let Some(name) = either(&["service.name", "serviceName"])
                && port.is_none_or(|port| port.text() != "use-annotation")
                && let Some(reference) = self.add("Service", name, Need::ToWork)
            {
                reference.port = port;
            }
        }
        for tls in spec.get("tls").items() {
            self.add("Secret", tls.get("secretName"), Need::Loose);
        }
    }

    fn add_binding(&mut self, binding: Node<'a>) {
        let role = binding.get("roleRef");
        self.add(role.get("kind").text(), role.get("name"), Need::ToWork);
        let subjects = binding.get("subjects").items();
        for subject in subjects.filter(|subject| subject.get("kind").text() == "ServiceAccount") {
            if let Some(reference) = self.add("ServiceAccount", subject.get("name"), Need::ToWork) {
                reference.in_namespace(subject.get("namespace"));
            }
        }
    }

    fn add_gateway_parts(&mut self, spec: Node<'a>) {
        let backends = spec.get("rules").items().flat_map(|rule| rule.get("backendRefs").items());
        for backend in backends {
            if matches!(backend.get("kind").text(), "" | "Service") {
                self.add_service(backend);
            }
        }
        let listeners = spec.get("listeners").items();
        for certificate in listeners.flat_map(|each| each.at("tls.certificateRefs").items()) {
            if matches!(certificate.get("kind").text(), "" | "Secret")
                && let Some(reference) = self.add("Secret", certificate.get("name"), Need::Loose)
            {
                reference.in_namespace(certificate.get("namespace"));
            }
        }
    }

    /// A map with `name`, and a `kind` that has a default.
    fn add_typed(&mut self, target: Node<'a>, usual_kind: &'a str) {
        let kind = target.get("kind").as_str().unwrap_or(usual_kind);
        self.add(kind, target.get("name"), Need::ToWork);
    }

    fn add_object(&mut self) {
        let (node, spec) = (self.from.node, self.from.spec());
        match (self.from.kind, self.from.group()) {
            ("Ingress", "networking.k8s.io" | "extensions") => self.add_ingress(spec),
            ("RoleBinding" | "ClusterRoleBinding", _) => self.add_binding(node),
            ("ServiceAccount", "") => self.add_pull_secrets(node),
            ("HorizontalPodAutoscaler", _) | ("ScaledObject", "keda.sh") => {
                self.add_typed(spec.get("scaleTargetRef"), "Deployment");
            }
            ("VerticalPodAutoscaler", _) => self.add_typed(spec.get("targetRef"), "Deployment"),
            ("Certificate", "cert-manager.io") => self.add_typed(spec.get("issuerRef"), "Issuer"),
            ("Route", "route.openshift.io") => self.add_service(spec.get("to")),
            ("APIService", _) => self.add_service(spec.get("service")),
            ("CustomResourceDefinition", _) => {
                self.add_service(spec.at("conversion.webhook.clientConfig.service"));
            }
            ("ValidatingWebhookConfiguration" | "MutatingWebhookConfiguration", _) => {
                for webhook in node.get("webhooks").items() {
                    self.add_service(webhook.at("clientConfig.service"));
                }
            }
            ("StatefulSet", "apps") => {
                self.add("Service", spec.get("serviceName"), Need::Loose);
            }
            (_, "gateway.networking.k8s.io") => self.add_gateway_parts(spec),
            _ => {}
        }
    }
}

impl<'a> Pod<'a> {
    pub fn references(&self) -> Vec<Reference<'a>> {
        let mut found = Vec::new();
        Collector { from: self.owner, found: &mut found }.add_pod(self);
        found
    }
}

pub(super) fn outside_pods<'a>(objects: &[Object<'a>]) -> Vec<Reference<'a>> {
    let mut found = Vec::new();
    for object in objects {
        Collector { from: *object, found: &mut found }.add_object();
    }
    found
}

impl<'a> Release<'a> {
    pub fn references(&self) -> Vec<Reference<'a>> {
        let mut found = self.object_references.clone();
        for pod in &self.pods {
            Collector { from: pod.owner, found: &mut found }.add_pod(pod);
        }
        found
    }
}
