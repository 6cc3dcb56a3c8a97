use kube::{Pod, formats};

use crate::diagnostic::Severity;
use crate::rules::api::Fields;
use crate::rules::api::wording::quoted;
use crate::rules::{Check, Context, Family, Rule};

pub static RULE: Rule = Rule {
    name: "invalid-image",
    family: Family::Wiring,
    severity: Severity::Error,
    summary: "An image reference cannot be parsed, so the container never starts",
    page: include_str!("../../../rules/invalid-image.md"),
    check: Check::Pod(check),
};

fn check<'a>(pod: &Pod<'a>, cx: &mut Context<'a>) {
    for container in pod.containers() {
        let node = container.node.get("image");
        // An empty image is a `missing-field`, and on a Pod the server refuses blanks around one.
        let Some(image) = node.string().filter(|image| !image.is_empty()) else { continue };
        let is_refused = pod.owner.kind == "Pod" && image.trim() != image;
        let Err(reason) = formats::image(image) else { continue };
        // A blank is how one leaves the image to a trigger or a webhook, past the server's check.
        let is_placeholder = image == " " || (pod.is_embedded && formats::is_pattern(image));
        if is_refused || is_placeholder || cx.sources(node).uncertain {
            continue;
        }
        let help = if image.contains("%!") || image.contains("<nil>") {
            "`printf` got a number or nothing: give the value, and pass it through `toString`"
        } else {
            "write `[registry/]repository[:tag][@digest]`, or the pod fails with `InvalidImageName`"
        };
        let severity = if pod.is_embedded { Severity::Warning } else { Severity::Error };
        cx.report(&RULE, node, format!("{} is not a valid image: {reason}", quoted(image)))
            .severity(severity)
            .help(help);
    }
}
