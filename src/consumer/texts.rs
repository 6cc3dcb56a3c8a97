//! A text that reaches the output, and there does not do what it says.

use bstr::ByteSlice;
use helm::Render;

use super::Subject;
use super::leaves::Leaf;
use crate::diagnostic::Finding;
use crate::rules::values::ineffective_value;
use crate::rules::values::misread_value::{self, Misreading};

/// What all templates print.
pub struct Output {
    text: Vec<u8>,
    images: Vec<String>,
}

impl Output {
    pub fn of(render: &Render) -> Self {
        let files = render.files.iter().filter(|file| !file.template.is_notes());
        let texts: Vec<&[u8]> = files.filter_map(|file| file.output?.as_bytes()).collect();
        let text = texts.join(&b'\n');
        let images = text.find_iter("image:").filter_map(|at| {
            let line = text[source::line_around(&text, at)].to_str().ok()?;
            let image = line.trim_start_matches([' ', '-']).strip_prefix("image:")?;
            Some(image.trim().trim_matches(['"', '\'']).to_owned())
        });
        Self { images: images.collect(), text }
    }

    /// The images that hold `text`, as what stands before it and after it.
    fn around(&self, text: &str) -> impl Iterator<Item = (&str, &str)> {
        self.images.iter().filter_map(move |image| image.split_once(text))
    }
}

pub fn check(subject: &Subject, leaf: &Leaf, output: &Output) -> Option<Finding> {
    let text = leaf.value.as_str().filter(|text| leaf.is_a_wish() && !text.contains('\n'))?;
    unexpanded(subject, leaf, text, output)
        .or_else(|| second_registry(subject, leaf, text, output))
        .or_else(|| tag_before_digest(subject, leaf, text, output))
}

/// An action that only Helm can run, in a value that the chart does not give to `tpl`.
fn unexpanded(subject: &Subject, leaf: &Leaf, text: &str, output: &Output) -> Option<Finding> {
    let action = &text[text.find("{{")?..text.find("}}")?.max(text.find("{{")?)];
    let is_for_helm = [".Release.", ".Values.", ".Chart."].iter().any(|it| action.contains(it));
    // A chart that deploys other charts hands their templates on.
    let is_handed_on =
        || ["kind: Application", "kind: HelmRelease"].iter().any(|it| output.text.contains_str(it));
    (is_for_helm && output.text.contains_str(action) && !is_handed_on())
        .then(|| misread_value::report(&subject.given(leaf), Misreading::Unexpanded))
}

fn is_given(subject: &Subject, text: &str) -> bool {
    subject.leaves.iter().any(|it| it.value.as_str().is_some_and(|own| own.contains(text)))
}

/// A repository with its registry, where the chart puts its own registry in front.
fn second_registry(subject: &Subject, leaf: &Leaf, text: &str, output: &Output) -> Option<Finding> {
    let (host, _) = text.split_once('/').filter(|(host, _)| host.contains('.'))?;
    let registry = output.around(text).find_map(|(before, _)| before.strip_suffix('/'))?;
    // A mirror may well keep images under the name of their first registry.
    let is_mirror = host != registry && is_given(subject, registry);
    let misreading = Misreading::SecondRegistry { host, registry };
    (!is_mirror).then(|| misread_value::report(&subject.given(leaf), misreading))
}

/// A new tag, where the chart still adds the digest of its own.
fn tag_before_digest(
    subject: &Subject,
    leaf: &Leaf,
    text: &str,
    output: &Output,
) -> Option<Finding> {
    leaf.default.as_ref()?.as_str().filter(|it| !it.is_empty())?;
    let mut tags = output.around(text).filter(|(before, _)| before.ends_with(':'));
    let digest = tags.find_map(|(_, after)| after.strip_prefix("@sha256:"))?;
    (!is_given(subject, digest)).then(|| ineffective_value::report_tag(&subject.given(leaf)))
}
