//! The secrets that a kustomization holds outside any Secret.

use std::sync::Arc;

use bstr::ByteSlice;
use source::{SourceFile, Span};
use yaml::Node;

/// The literals of `secretGenerator`, the patches of Secrets, and the values of an env file.
pub fn secrets_in(file: &Arc<SourceFile>) -> Vec<Span> {
    let mut found = Vec::new();
    // Most large files are bundles of whole objects, and need not be parsed again.
    let has_any = ["secretGenerator", "patch:"].iter().any(|key| file.bytes.contains_str(key))
        || !file.bytes.contains_str("apiVersion");
    for (offset, document) in yaml::parse_all(if has_any { &file.bytes } else { b"" }) {
        let Ok(document) = document else { continue };
        let root = document.root();
        let span =
            |node: Node| Span::new(file, offset + node.range().start..offset + node.range().end);
        let literals =
            root.get("secretGenerator").items().flat_map(|it| it.get("literals").items());
        found.extend(
            literals.map(span).chain(root.as_str().map(|_| span(root))).flat_map(after_signs),
        );
        let patches =
            [root.get("patches"), root.at("spec.patches")].into_iter().flat_map(Node::items);
        let of_secrets = patches.filter(|it| {
            it.at("target.kind").text() == "Secret"
                || it.get("patch").text().contains("kind: Secret")
        });
        found.extend(of_secrets.map(|it| it.get("patch")).filter(|it| it.is_set()).map(span));
    }
    found
}

/// What follows the first `=` of each line.
fn after_signs(span: Span) -> Vec<Span> {
    let mut start = span.range.start;
    let values = span.text().lines_with_terminator().filter_map(|line| {
        let own = start;
        start += line.len();
        Some(Span::new(&span.file, own + line.find_byte(b'=')? + 1..own + line.trim_end().len()))
    });
    values.filter(|value| !value.range.is_empty()).collect()
}
