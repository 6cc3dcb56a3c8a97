//! ConfigMaps and Secrets.

use kube::{Object, formats};
use yaml::Node;

use crate::rules::api::missing_field;
use crate::rules::api::server::{Fields, Server};

const MOST_BYTES: usize = 1024 * 1024;

pub fn config_map<'a>(object: &Object<'a>, server: &mut Server<'a, '_>) {
    let (text, binary) = (object.node.get("data"), object.node.get("binaryData"));
    entries(object, text, binary, server);
    for (key, value) in binary.entries().filter(|(key, _)| !text.get(key).is_absent()) {
        server
            .invalid(value.key(), format!("`{key}` is in both `data` and `binaryData`"))
            .label(text.get(key).key(), "also here");
    }
}

fn entries<'a>(
    object: &Object<'a>,
    text: Node<'a>,
    encoded: Node<'a>,
    server: &mut Server<'a, '_>,
) {
    server.keys(text, "key", formats::data_key);
    server.keys(encoded, "key", formats::data_key);
    let length = |map: Node| {
        map.entries().map(|(_, it)| it.text().trim_end_matches('=').len()).sum::<usize>()
    };
    if length(text) + length(encoded) * 3 / 4 > MOST_BYTES {
        let largest = if length(text) > length(encoded) { text } else { encoded };
        server.invalid(largest, format!("the {}'s data is over the limit of 1 MiB", object.kind));
    }
}

pub fn secret<'a>(object: &Object<'a>, server: &mut Server<'a, '_>) {
    let (text, encoded) = (object.node.get("stringData"), object.node.get("data"));
    entries(object, text, encoded, server);
    let is_readable = |map: Node| !map.is_unknown() && (map.is_map() || !map.is_set());
    if !is_readable(text) || !is_readable(encoded) {
        return;
    }
    let entry =
        |key: &str| Some(text.get(key)).filter(|it| !it.is_absent()).unwrap_or(encoded.get(key));
    let kind = object.node.get("type");
    let mut need = |what: &str, is_met: bool| {
        if !is_met {
            let message = format!("a Secret of type `{}` needs {what}", kind.text());
            server.cx.report(&missing_field::RULE, kind, message).topic(what);
        }
    };
    let has = |key: &str| !entry(key).is_absent();
    match kind.text().strip_prefix("kubernetes.io/").unwrap_or_default() {
        "tls" => need("the keys `tls.crt` and `tls.key`", has("tls.crt") && has("tls.key")),
        "basic-auth" => {
            need("the key `username` or `password`", has("username") || has("password"))
        }
        "ssh-auth" => need("a value for `ssh-privatekey`", !entry("ssh-privatekey").is_zero()),
        "service-account-token" => {
            let account = object.annotation("kubernetes.io/service-account.name");
            let is_named = !account.is_zero() || account.is_unknown();
            need("the annotation `kubernetes.io/service-account.name`", is_named);
        }
        name @ ("dockerconfigjson" | "dockercfg") => {
            let key = format!(".{name}");
            need(&format!("the key `{key}`"), has(&key));
            if has(&key) {
                json_object(entry(&key), server);
            }
        }
        _ => {}
    }
}

fn json_object<'a>(entry: Node<'a>, server: &mut Server<'a, '_>) {
    let Some(text) = entry.string().or((!entry.is_set()).then_some("")) else { return };
    let is_encoded = entry.parent().is_some_and(|map| map.name() == "data");
    let bytes = if is_encoded { formats::decode_base64(text) } else { Some(text.into()) };
    type Object = Option<serde_json::Map<String, serde_json::Value>>;
    if bytes.is_some_and(|bytes| serde_json::from_slice::<Object>(&bytes).is_err()) {
        server
            .invalid(entry, format!("`{}` does not hold a JSON object", entry.name()))
            .help("it must look like `{\"auths\": {...}}`, and in `data` be encoded once");
    }
}
