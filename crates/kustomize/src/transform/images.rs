//! An entry of `images`.

use std::collections::BTreeSet;

use super::metadata::need_scalar;
use crate::fields::{FieldSpec, Visitor};
use crate::layer::Step;
use crate::problem::{RemarkKind, Result};
use crate::select::regex;
use crate::tree::Node;

impl Step<'_, '_> {
    pub fn set_image(&mut self, entry: &Node, specs: &[FieldSpec]) {
        let (name, span) = (entry.text_at("name"), entry.span_at("name"));
        let pattern = format!("^{name}(:[a-zA-Z0-9_.{{}}-]*)?(@sha256:[a-zA-Z0-9_.{{}}-]*)?$");
        let Some(pattern) = self.builder.attempt(regex(&pattern, span)) else { return };
        let (mut is_found, mut others) = (false, BTreeSet::new());
        let update = &mut |image: &mut Node| {
            need_scalar(image)?;
            if pattern.is_match(image.text()) {
                is_found = true;
                retag(image, entry);
            } else if !is_found {
                others.insert(split(image.text()).0.to_owned());
            }
            Ok(())
        };
        self.each(entry.get("name").unwrap_or(entry), |resource| {
            if resource.kind() == "CustomResourceDefinition" {
                return Ok(());
            }
            // Most images are reached both ways, and so get a `tagSuffix` twice, as in kustomize.
            in_containers(&mut resource.node, update)?;
            specs.iter().try_for_each(|spec| spec.visit(&mut resource.node, None, update))
        });
        let others = || others.iter().map(String::as_str);
        if is_found {
            self.note_effect(span, None);
        } else if !others().chain([name]).any(|name| self.builder.is_opaque(name)) {
            let is_same_image = |other: &&str| other.rsplit('/').next() == name.rsplit('/').next();
            let nearest = source::suggest::nearest(name, others()).or(others().find(is_same_image));
            let (name, nearest) = (name.to_owned(), nearest.map(str::to_owned));
            self.note_effect(span, Some(RemarkKind::IdleImage { name, nearest }));
        }
    }
}

/// Visits the images of all lists of containers, wherever they lie.
fn in_containers(node: &mut Node, each: Visitor) -> Result<()> {
    node.items_mut().iter_mut().try_for_each(|item| in_containers(item, each))?;
    for entry in node.entries_mut() {
        in_containers(&mut entry.value, each)?;
        if matches!(entry.key.as_str(), "containers" | "initContainers") {
            let containers = entry.value.items_mut().iter_mut();
            containers.filter_map(|it| it.get_mut("image")).try_for_each(&mut *each)?;
        }
    }
    Ok(())
}

/// The name, the tag and the digest. A colon before the first slash starts a port.
fn split(image: &str) -> (&str, &str, &str) {
    let path = image.find('/').unwrap_or(0);
    let cut = |text: &'_ str, sign| text[path..].find(sign).map(|at| path + at);
    let (rest, digest) = cut(image, '@').map_or((image, ""), |at| (&image[..at], &image[at + 1..]));
    cut(rest, ':').map_or((rest, "", digest), |at| (&rest[..at], &rest[at + 1..], digest))
}

fn retag(image: &mut Node, entry: &Node) {
    let (name, tag, digest) = split(image.text());
    let (tag, digest) = match ["newTag", "digest", "tagSuffix"].map(|key| entry.text_at(key)) {
        ["", "", ""] => (tag.to_owned(), digest),
        ["", "", suffix] => ([tag, suffix].concat(), ""),
        [tag, digest, _] => (tag.to_owned(), digest),
    };
    let mut text = entry.given("newName").map_or(name, Node::text).to_owned();
    for (sign, part) in [(":", tag.as_str()), ("@", digest)] {
        if !part.is_empty() {
            text.extend([sign, part]);
        }
    }
    let cause =
        ["newTag", "digest", "tagSuffix", "newName"].iter().find_map(|key| entry.given(key));
    image.assign(Node::string(text, &cause.unwrap_or(image).span));
}
