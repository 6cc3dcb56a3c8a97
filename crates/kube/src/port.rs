//! The ports of Services and pods.

use yaml::Node;

use super::{Object, Pod};

impl<'a> Object<'a> {
    /// Knative has a kind of the same name.
    pub fn is_service(&self) -> bool {
        self.kind == "Service" && self.group().is_empty()
    }

    /// Whether it is a Service whose name resolves to its pods, so that no port is translated.
    pub fn is_headless(&self) -> bool {
        self.spec().get("clusterIP").text() == "None"
    }

    /// Whether it is a Service that only gives another host a name.
    pub fn is_alias(&self) -> bool {
        self.spec().get("type").text() == "ExternalName"
    }

    pub fn service_ports(&self) -> impl ExactSizeIterator<Item = Node<'a>> + Clone + use<'a> {
        self.spec().get("ports").items()
    }

    /// Whether a Service may have a port of this name or number.
    pub fn may_have_port(&self, port: &str) -> bool {
        self.is_alias() || may_hold(self.spec().get("ports"), "port", port)
    }
}

/// Where a Service's port leads: a name or a number.
pub fn target_port(service_port: Node) -> Node {
    let target = service_port.get("targetPort");
    if matches!(target.text(), "" | "0") { service_port.get("port") } else { target }
}

impl<'a> Pod<'a> {
    /// The items of its containers' `ports`.
    pub fn declared_ports(&self) -> impl Iterator<Item = Node<'a>> + use<'a> {
        self.containers().flat_map(|container| container.node.get("ports").items())
    }

    /// Whether a container may declare a port of this name or number.
    pub fn may_declare_port(&self, port: &str) -> bool {
        self.is_embedded
            || self.spec.get("containers").is_unknown()
            || self.containers().any(|each| may_hold(each.node.get("ports"), "containerPort", port))
    }
}

fn may_hold(ports: Node, number_field: &str, port: &str) -> bool {
    let fits = |field: Node| field.is_unknown() || field.text() == port;
    // One that is left blank is yet to be given.
    let may_be_it = |number: Node| fits(number) || (!number.is_absent() && !number.is_set());
    ports.is_unknown()
        || ports.items().any(|item| fits(item.get("name")) || may_be_it(item.get(number_field)))
}
