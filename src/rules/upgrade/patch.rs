//! What is stored once Helm has sent an object over an older one.
//!
//! Helm 3 patches three ways and Helm 4 applies on the server. Both remove what the old manifest had
//! and the new one lacks, and both leave what the server filled in.

use helm::HelmVersion;
use serde_json::Value as Json;

/// Helm 3's patch clears all that it does not name in these.
const CLEARED_BY_PATCH: [&str; 2] = ["strategy", "volumes"];

/// `stored` is what the server made of `old`.
pub fn apply(stored: &Json, old: &Json, new: &Json, helm: HelmVersion) -> Json {
    match (stored, new) {
        (Json::Object(stored), Json::Object(new)) => {
            let is_left = |key: &String| old.get(key).is_none();
            let left = stored.iter().filter(|(key, _)| is_left(key));
            let mut fields: serde_json::Map<_, _> =
                left.map(|(key, value)| (key.clone(), value.clone())).collect();
            for (key, value) in new {
                let is_replaced = helm == HelmVersion::V3
                    && (value.is_null() || CLEARED_BY_PATCH.contains(&key.as_str()));
                match stored.get(key).filter(|_| !is_replaced) {
                    // A null does not take a field from the server.
                    Some(_) if value.is_null() => None,
                    Some(was) => fields.insert(key.clone(), apply(was, &old[key], value, helm)),
                    None => fields.insert(key.clone(), value.clone()),
                };
            }
            fields.into()
        }
        (Json::Array(_), Json::Array(items)) => {
            let merged = |item: &Json| match (namesake(stored, item), namesake(old, item)) {
                (Some(stored), Some(old)) => apply(stored, old, item, helm),
                _ => item.clone(),
            };
            items.iter().map(merged).collect()
        }
        _ => new.clone(),
    }
}

fn namesake<'j>(list: &'j Json, item: &Json) -> Option<&'j Json> {
    let name = item.get("name")?;
    list.as_array()?.iter().find(|other| other["name"] == *name)
}
