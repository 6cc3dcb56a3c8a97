//! What an API server makes of an object before it validates it.

mod pod;
mod resource;

use serde_json::{Map, Value as Json};

use crate::api::{ApiKind, Shape, Type};

type Fields = Map<String, Json>;

/// Go cannot tell these from their zero value. Other numbers and booleans are pointers.
const PLAIN_SCALARS: &[&str] = &[
    "failureThreshold",
    "globalDefault",
    "healthCheckNodePort",
    "hostIPC",
    "hostNetwork",
    "hostPID",
    "hostPort",
    "initialDelaySeconds",
    "minReadySeconds",
    "nodePort",
    "paused",
    "periodSeconds",
    "publishNotReadyAddresses",
    "readOnly",
    "stdin",
    "stdinOnce",
    "successThreshold",
    "targetPort",
    "timeoutSeconds",
    "tty",
];

/// Nor these from an empty struct.
const PLAIN_STRUCTS: &[&str] = &["metadata", "resources", "status"];

/// The object without the fields that say nothing, and with the server's defaults. What the server
/// allocates or admission adds is not among them. A custom resource is left as it is.
pub fn with_defaults(mut object: Json) -> Json {
    let text = |key: &str| object[key].as_str().unwrap_or_default();
    let schema = ApiKind::find(text("apiVersion"), text("kind")).and_then(ApiKind::schema);
    if let Some((schema, fields)) = schema.zip(object.as_object_mut()) {
        complete_struct(fields, schema);
    }
    object
}

fn complete_struct(fields: &mut Fields, schema: &Type) {
    let shape = |name: &str| schema.field(name).map(|field| &field.shape);
    fields.retain(|name, value| shape(name).is_some_and(|it| !says_nothing(name, value, it)));
    pod::fill(schema.name(), fields);
    resource::fill(schema.name(), fields);
    fields.retain(|name, value| {
        shape(name).into_iter().for_each(|shape| complete(value, shape));
        !(PLAIN_STRUCTS.contains(&name.as_str()) && value.as_object().is_some_and(Map::is_empty))
    });
}

fn complete(value: &mut Json, shape: &Shape) {
    match (value, shape) {
        (Json::Object(fields), Shape::Object(schema)) => complete_struct(fields, schema),
        (Json::Array(items), Shape::List(shape)) => {
            items.iter_mut().for_each(|item| complete(item, shape));
        }
        (Json::Object(entries), Shape::Map(shape)) => {
            entries.values_mut().for_each(|entry| complete(entry, shape));
        }
        _ => {}
    }
}

fn says_nothing(name: &str, value: &Json, shape: &Shape) -> bool {
    match value {
        Json::Null => true,
        // An empty class asks for a volume that has none.
        Json::String(text) => text.is_empty() && name != "storageClassName",
        Json::Array(items) => items.is_empty(),
        Json::Object(entries) => entries.is_empty() && matches!(shape, Shape::Map(_)),
        Json::Bool(_) | Json::Number(_) => {
            (*value == false || *value == 0) && PLAIN_SCALARS.contains(&name)
        }
    }
}

/// Sets a field that is absent, and gives what it then holds.
fn default<'f>(fields: &'f mut Fields, name: &str, value: impl Into<Json>) -> &'f mut Json {
    fields.entry(name).or_insert_with(|| value.into())
}

fn default_all(fields: &mut Fields, defaults: Json) {
    if let Json::Object(defaults) = defaults {
        for (name, value) in defaults {
            fields.entry(name).or_insert(value);
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_deployment_gets_its_strategy_and_its_pull_policies() {
        let images = ["web", "host:5000/web", "web:1", "web:latest", "web@sha256:0"];
        let containers = images.map(|image| json!({"image": image, "tty": false, "args": []}));
        let spec = json!({"template": {"spec": {"containers": containers}}});
        let stored =
            with_defaults(json!({"apiVersion": "apps/v1", "kind": "Deployment", "spec": spec}));
        assert_eq!(stored["spec"]["strategy"]["rollingUpdate"]["maxSurge"], "25%");
        let containers = stored["spec"]["template"]["spec"]["containers"].as_array().unwrap();
        let pulls: Vec<_> = containers.iter().map(|it| it["imagePullPolicy"] == "Always").collect();
        assert_eq!(pulls, [true, true, false, true, false]);
        assert_eq!((containers[0].get("tty"), containers[0].get("args")), (None, None));
        assert_eq!(with_defaults(stored.clone()), stored);
    }

    #[test]
    fn a_custom_resource_stays_as_it_is() {
        let object = json!({"apiVersion": "example.com/v1", "kind": "Job", "spec": {"a": null}});
        assert_eq!(with_defaults(object.clone()), object);
    }
}
