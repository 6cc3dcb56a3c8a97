//! The JSON Schema of chartlint.toml, which also tells which keys are misspelt.

use std::sync::{Arc, LazyLock};

use schemars::generate::SchemaSettings;
use serde_json::Value as Json;
use source::suggest;
use source::{SourceFile, Span};
use toml::de::DeValue;

use super::Config;
use crate::failure::Failure;

pub static SCHEMA: LazyLock<Json> = LazyLock::new(|| {
    SchemaSettings::draft07().into_generator().into_root_schema_for::<Config>().to_value()
});

pub fn check_keys(root: &DeValue, source: &Arc<SourceFile>) -> Result<(), Failure> {
    check(root, &SCHEMA, source)
}

fn check(value: &DeValue, schema: &Json, source: &Arc<SourceFile>) -> Result<(), Failure> {
    let referred = schema["$ref"].as_str().and_then(|target| SCHEMA.pointer(target.get(1..)?));
    let schema = referred.unwrap_or(schema);
    if let Some(items) = value.as_array() {
        return items.iter().try_for_each(|item| check(item.get_ref(), &schema["items"], source));
    }
    let (Some(table), Some(known)) = (value.as_table(), schema["properties"].as_object()) else {
        return Ok(());
    };
    for (key, value) in table {
        let name: &str = key.get_ref();
        if let Some(schema) = known.get(name) {
            check(value.get_ref(), schema, source)?;
            continue;
        }
        let dashed = name.replace('_', "-");
        let help = match suggest::nearest(name, known.keys().map(String::as_str)) {
            _ if SCHEMA["properties"].get(&dashed).is_some() && !known.contains_key(&dashed) => {
                format!("put `{dashed}` at the top of the file, above the first table")
            }
            Some(near) => format!("did you mean `{near}`?"),
            None => {
                format!("the keys are {}", known.keys().cloned().collect::<Vec<_>>().join(", "))
            }
        };
        let failure = Failure::new(format!("unknown key `{name}`"));
        return Err(failure.at(Span::new(source, key.span())).with_help(help));
    }
    Ok(())
}
