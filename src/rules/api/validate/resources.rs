//! Requests and limits.

use kube::{Minors, Quantity, formats};
use source::suggest;
use yaml::Node;

use crate::rules::Remedy;
use crate::rules::api::server::{Fields, Server};

const STANDARD: [&str; 3] = ["cpu", "memory", "ephemeral-storage"];

/// A device or the like, which comes in whole numbers.
fn is_extended(name: &str) -> bool {
    name.contains('/') && !name.contains("kubernetes.io/")
}

fn is_huge_pages(name: &str) -> bool {
    name.starts_with("hugepages-")
}

pub fn requirements<'a>(resources: Node<'a>, server: &mut Server<'a, '_>) {
    let (limits, requests) = (resources.get("limits"), resources.get("requests"));
    let all = limits.entries().chain(requests.entries());
    all.clone().for_each(|(name, value)| amount(name, value, server));
    for (name, request) in requests.entries() {
        let limit = limits.get(name);
        let must_equal = is_extended(name) || is_huge_pages(name);
        if must_equal && limit.is_absent() && !limit.is_unknown() {
            server.invalid(
                request,
                format!("a request for `{name}` needs a limit of the same amount"),
            );
        }
        let Some((wanted, most)) = Quantity::of(request).zip(Quantity::of(limit)) else { continue };
        let relation = match wanted {
            _ if must_equal && wanted != most => "differs from",
            _ if wanted > most => "is above",
            _ => continue,
        };
        let (asked, allowed) = (request.text(), if limit.is_set() { limit.text() } else { "0" });
        server
            .invalid(
                request,
                format!("the `{name}` request of {asked} {relation} its limit of {allowed}"),
            )
            .label(limit, "the limit");
    }
    if let Some((_, pages)) = all.clone().find(|(name, _)| is_huge_pages(name))
        && !all.clone().any(|(name, _)| matches!(name, "cpu" | "memory"))
    {
        server.invalid(pages.key(), "huge pages need a request or limit for `cpu` or `memory` too");
    }
}

/// A pod's own resources, which must hold those of its containers.
pub fn of_pod<'a>(spec: Node<'a>, server: &mut Server<'a, '_>) {
    spec.get("overhead").entries().for_each(|(name, value)| amount(name, value, server));
    let resources = spec.get("resources");
    requirements(resources, server);
    for (key, amounts) in ["limits", "requests"].map(|key| (key, resources.get(key))) {
        for (name, own) in amounts.entries() {
            if name == "ephemeral-storage" || name.contains('/') {
                server.invalid(own.key(), format!("`{name}` can be set only on a container"));
            }
            let of_container = |it: Node| Quantity::of(it.get("resources").get(key).get(name));
            let parts = spec.get("containers").items().filter_map(of_container);
            let (needed, whose) = match key {
                "limits" => (parts.max(), "the limit of a container"),
                _ => (parts.reduce(Quantity::plus), "the requests of its containers"),
            };
            if Quantity::of(own).is_some_and(|own| Some(own) < needed) {
                server.invalid(own, format!("the pod's `{name}` is below {whose}"));
            }
        }
    }
}

pub fn name<'a>(name: &str, key: Node<'a>, server: &mut Server<'a, '_>) {
    if name.starts_with("requests.") && is_extended(name) {
        server.invalid(key, "only in a quota may a resource's name start with `requests.`");
    } else if name.contains('/') {
        server.format_text(key, name, "resource name", formats::qualified_name);
    } else if !STANDARD.contains(&name) && !is_huge_pages(name) {
        let help = suggest::nearest(name, STANDARD).map_or_else(
            || {
                "use `cpu`, `memory`, `ephemeral-storage`, or a name such as `nvidia.com/gpu`"
                    .to_owned()
            },
            |near| format!("did you mean `{near}`?"),
        );
        server
            .invalid(key, format!("a container has no resource `{name}`"))
            .help(help)
            .remedy(Remedy::slip(name, STANDARD));
    }
}

fn amount<'a>(name: &str, value: Node<'a>, server: &mut Server<'a, '_>) {
    self::name(name, value.key(), server);
    not_negative(value, server);
    let Some(amount) = Quantity::of(value) else { return };
    let page = name.strip_prefix("hugepages-").and_then(Quantity::parse);
    if page.is_some_and(|page| !amount.is_multiple_of(page)) {
        server
            .invalid(value, format!("`{name}` must be a whole number of pages"))
            .on(Minors::since(21));
    }
    if is_extended(name) && !amount.is_whole() {
        server.invalid(value, format!("`{name}` must be a whole number"));
    }
    if matches!(name, "memory" | "ephemeral-storage") {
        bytes(value, server);
    }
}

pub fn not_negative<'a>(value: Node<'a>, server: &mut Server<'a, '_>) {
    if Quantity::of(value).is_some_and(|amount| amount < Quantity::ZERO) {
        server.invalid(value, format!("`{}` may not be negative", value.name()));
    }
}

pub fn positive<'a>(value: Node<'a>, server: &mut Server<'a, '_>) {
    if value.is_set() && Quantity::of(value).is_some_and(|amount| amount <= Quantity::ZERO) {
        server.invalid(value, format!("`{}` must be above 0", value.name()));
    }
}

/// Warns of `512m`, which is half a byte.
pub fn bytes<'a>(value: Node<'a>, server: &mut Server<'a, '_>) {
    if let Some(number) = value.as_str().and_then(|text| text.strip_suffix('m'))
        && Quantity::of(value).is_some_and(|amount| amount > Quantity::ZERO)
        && number.len() <= 5
    {
        server
            .doubtful(value, format!("`{number}m` counts thousandths of a byte"))
            .help(format!("did you mean `{number}Mi`?"));
    }
}

pub fn claims<'a>(claims: Node<'a>, spec: Node<'a>, server: &mut Server<'a, '_>) {
    for claim in claims.items() {
        let (name, declared) = (claim.get("name"), spec.get("resourceClaims"));
        let may_be_it =
            |it: Node| it.get("name").text() == name.text() || it.get("name").is_unknown();
        if server.require(claim, "name")
            && name.string().is_some()
            && !declared.is_unknown()
            && !declared.items().any(may_be_it)
        {
            server.invalid(name, format!("the pod's `resourceClaims` has no `{}`", name.text()));
        }
    }
}
