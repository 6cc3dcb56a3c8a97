//! The keys of Secrets and ConfigMaps, and the text under them.

use std::borrow::Cow;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use yaml::Node;

use super::Object;

/// One entry of a Secret or a ConfigMap.
#[derive(Clone, Copy)]
pub struct Datum<'a> {
    pub key: &'a str,
    pub node: Node<'a>,
    /// It is written in base64, so a range of its text is no range of its node's.
    pub is_encoded: bool,
}

impl<'a> Datum<'a> {
    /// What a container reads, unless that is binary or cannot be decoded.
    pub fn text(&self) -> Option<Cow<'a, str>> {
        if !self.is_encoded {
            return Some(self.node.text().into());
        }
        let bytes = BASE64_STANDARD.decode(self.node.text().replace(['\r', '\n'], "")).ok()?;
        String::from_utf8(bytes).ok().map(Cow::Owned)
    }
}

impl<'a> Object<'a> {
    /// The map of plain entries and that of encoded ones. A plain entry wins.
    fn data_maps(&self) -> [(Node<'a>, bool); 2] {
        let (plain, encoded) =
            if self.kind == "Secret" { ("stringData", "data") } else { ("data", "binaryData") };
        [(self.node.get(plain), false), (self.node.get(encoded), true)]
    }

    /// The entries of a Secret or a ConfigMap.
    pub fn data(&self) -> impl Iterator<Item = Datum<'a>> + use<'a> {
        let maps @ [(plain, _), _] = self.data_maps();
        maps.into_iter()
            .flat_map(|(map, is_encoded)| {
                map.entries().map(move |(key, node)| Datum { key, node, is_encoded })
            })
            .filter(move |datum| !datum.is_encoded || plain.get(datum.key).is_absent())
    }

    pub fn datum(&self, key: &str) -> Option<Datum<'a>> {
        self.data_maps().into_iter().find_map(|(map, is_encoded)| {
            let node = map.get(key);
            (!node.is_absent()).then(|| Datum { key: node.name(), node, is_encoded })
        })
    }

    /// Whether [`Object::data`] is all that a pod will find. It is not when a part could not be
    /// rendered, or when the object is a shell that something else fills: it has no entries, or
    /// it holds an account's token.
    pub fn has_all_keys(&self) -> bool {
        let maps = self.data_maps();
        let is_hidden = |map: Node| {
            map.is_unknown() || map.entries().any(|(_, value)| value.key().is_unknown())
        };
        maps.iter().any(|(map, _)| !map.is_empty())
            && !maps.iter().any(|(map, _)| is_hidden(*map))
            && self.node.get("type").text() != "kubernetes.io/service-account-token"
    }
}
