//! Makes up the value that grants a wish, as a sensible user would give it.

use helm::{Key, KeyPath};
use serde_json::{Value as Json, json};
use value::{Cause, Setting};

use super::hints::Hints;
use super::samples;
use super::shapes::as_yaml_text;
use super::solve::{Want, Wish, is_empty};
use crate::evaluate::{Knob, Provenance, Scenario};
use crate::knowledge::words::{VOCABULARY, Words};

pub struct Inventor<'c> {
    pub hints: Hints<'c>,
}

pub fn same_type(left: &Json, right: &Json) -> bool {
    std::mem::discriminant(left) == std::mem::discriminant(right)
}

pub fn is_collection(json: &Json) -> bool {
    json.is_array() || json.is_object()
}

/// What values.yaml gives for a setting, or null.
pub fn default_of(setting: &Setting) -> Json {
    setting.written.and_then(|(_, node)| node).map_or(Json::Null, |node| node.to_json())
}

/// Some value of the same type as `like`.
pub fn plain(like: &Json, path: &KeyPath) -> Json {
    let word = samples::word(path);
    let stem = word.trim_start_matches("my-");
    match like {
        Json::Bool(_) => true.into(),
        Json::Number(_) => 1.into(),
        Json::Array(_) => json!([word, format!("{word}-2")]),
        Json::Object(_) => {
            json!({format!("example-{stem}"): "one", format!("example-{stem}-2"): "two"})
        }
        _ => word.into(),
    }
}

impl Inventor<'_> {
    /// Adds a wish to a scenario. False where no sensible value grants it.
    pub fn grant(&self, wish: &Wish, scenario: &mut Scenario) -> bool {
        let (setting, want) = match wish {
            Wish::Setting { setting, want } => (*setting, want),
            Wish::Upgrade => return self.turn_on(Knob::Upgrade, scenario),
            // The built-in APIs come and go with the targets.
            Wish::Api(name) => {
                return !kube::api::is_built_in_group(name.split('/').next().unwrap_or_default())
                    && self.turn_on(Knob::Api((*name).to_owned()), scenario);
            }
        };
        let path = KeyPath::from(setting.steps());
        // A template asks for such keys when it indexes by an unset value, or looks for the root.
        if path
            .0
            .iter()
            .any(|key| matches!(key, Key::Name(name) if name.is_empty() || name == "Values"))
        {
            return false;
        }
        // A flag leaves no text to read, but the default shows that it set a switch.
        let is_flag = setting.written.is_some_and(|(_, node)| node.is_none());
        let is_switch =
            is_flag && self.hints.default_at(&path.0).is_some_and(|it| it.as_bool().is_some());
        let written =
            || if is_switch { (*want == Want::Falsy).into() } else { default_of(setting) };
        let present = scenario.value_at(&path).cloned().unwrap_or_else(written);
        let Some((value, provenance)) = self
            .value(&path, Some(setting), &present, want)
            .filter(|(value, _)| *value != present || value.is_f64())
        else {
            return false;
        };
        if scenario.holder(&path).is_none() && path.0.iter().any(|key| matches!(key, Key::Index(_)))
        {
            // A flag replaces a list whole, so the rest of it must be given too.
            let Some((list, items)) = outermost_list(setting) else { return false };
            scenario.set(Knob::Value(list), items, Provenance::Offered);
        }
        let takes_list = *want == Want::Truthy && (present.is_array() || value.is_array());
        if takes_list && let Some(volumes) = self.volumes_beside(setting, &path) {
            let provenance = if present.is_array() { Provenance::Shaped } else { provenance };
            for (path, api_type) in [(volumes, "[]Volume"), (path, "[]VolumeMount")] {
                let sample = samples::typed(api_type, &path).unwrap_or_default();
                scenario.set(Knob::Value(path), sample, provenance);
            }
            return true;
        }
        // An override of what the cluster serves is the user's own word against the targets.
        let overrules = Words::of(&path.to_string()).has(&VOCABULARY.overruling);
        scenario.set(
            Knob::Value(path),
            value,
            if overrules { Provenance::Doubtful } else { provenance },
        );
        true
    }

    fn turn_on(&self, knob: Knob, scenario: &mut Scenario) -> bool {
        let is_new = scenario.get(&knob).is_none();
        scenario.set(knob, true.into(), Provenance::Offered);
        is_new
    }

    fn value(
        &self,
        path: &KeyPath,
        setting: Option<&Setting>,
        present: &Json,
        want: &Want,
    ) -> Option<(Json, Provenance)> {
        match want {
            Want::Truthy => Some(self.truthy(path, setting, present)),
            Want::Falsy => Some(match present {
                Json::Bool(_) => (false.into(), Provenance::Offered),
                Json::Number(_) => (0.into(), Provenance::Doubtful),
                Json::String(_) => ("".into(), Provenance::Doubtful),
                Json::Array(_) => (json!([]), Provenance::Doubtful),
                _ => (Json::Null, Provenance::Doubtful),
            }),
            Want::Equal(wanted) => {
                // A template may compare the text of a boolean or a number.
                let parsed = wanted
                    .as_str()
                    .and_then(|text| serde_json::from_str(text).ok())
                    .filter(|parsed| same_type(parsed, present));
                // A template that searches a value's text names only a part of what a user gives.
                let is_fragment = wanted.as_str().is_some_and(|text| {
                    is_collection(present)
                        || text.ends_with([':', '/', '='])
                        || !text.contains(char::is_alphanumeric) && text != "-"
                });
                let clears = is_empty(wanted) && !wanted.is_boolean() && !wanted.is_number();
                Some((
                    parsed.unwrap_or_else(|| wanted.clone()),
                    if clears || is_fragment { Provenance::Doubtful } else { Provenance::Offered },
                ))
            }
            Want::Copy(other) => Some((other.clone(), Provenance::Doubtful)),
            Want::Unequal(unwanted) => {
                let mut known = self
                    .hints
                    .allowed(path)
                    .into_iter()
                    .chain(samples::choices(path))
                    .chain(self.hints.examples(path, setting));
                let other = known.find(|other| other != unwanted && same_type(other, unwanted));
                // A default that is a phrase stands for any text, and is no word of a set.
                let is_phrase =
                    present == unwanted && present.as_str().is_some_and(|it| it.contains(' '));
                let provenance = if is_phrase { Provenance::Guessed } else { Provenance::Doubtful };
                Some(other.map_or_else(
                    || (samples::word(path).into(), provenance),
                    |other| (other, Provenance::Offered),
                ))
            }
            Want::Length(count) => {
                let (value, provenance) = if is_empty(present) {
                    self.truthy(path, setting, present)
                } else {
                    (present.clone(), Provenance::Offered)
                };
                let items = value.as_array()?;
                Some((
                    items.iter().cycle().take(*count).cloned().collect(),
                    if *count > items.len() { Provenance::Doubtful } else { provenance },
                ))
            }
            Want::Kind(kind) => {
                let like = match kind.as_str() {
                    "string" => json!(""),
                    "bool" => json!(false),
                    "float64" => return Some((json!(1.0), Provenance::Doubtful)),
                    "int" | "int64" => json!(0),
                    "slice" | "[]interface {}" => json!([]),
                    "map" | "map[string]interface {}" => json!({}),
                    _ => return None,
                };
                Some((self.truthy(path, setting, &like).0, Provenance::Doubtful))
            }
        }
    }

    /// A true value of the type of `like`, or of any type if that is null.
    pub fn truthy(
        &self,
        path: &KeyPath,
        setting: Option<&Setting>,
        like: &Json,
    ) -> (Json, Provenance) {
        // `existingSecret: false` stands for a name.
        if like.is_boolean()
            && Words::of(samples::last_name(path)).goes_on_after(&["existing".into()])
        {
            return (samples::word(path).into(), Provenance::Guessed);
        }
        if like.is_boolean()
            || (is_empty(like)
                && !is_collection(like)
                && Words::of(samples::last_name(path)).goes_on_after(&VOCABULARY.verb))
        {
            return (true.into(), Provenance::Offered);
        }
        if let Some(allowed) = self.hints.allowed(path).into_iter().find(|value| !is_empty(value)) {
            return (allowed, Provenance::Offered);
        }
        let declared = self.declared_type(path).filter(|_| like.is_null());
        let like = declared.as_ref().unwrap_or(like);
        let fits = |value: &&Json| {
            like.is_null() || same_type(value, like) || (like.is_string() && value.is_number())
        };
        let (named, examples) = (samples::named(path), self.hints.examples(path, setting));
        // The example of a scalar is often a placeholder, but it does show the type.
        let is_usable = |example: &&Json| {
            !example.is_string() || example.as_str().is_some_and(|text| text.contains('\n'))
        };
        match (examples.iter().filter(fits).find(is_usable), named.iter().find(fits)) {
            (Some(example), sample) if is_collection(example) || sample.is_none() => (
                example.clone(),
                if sample.is_some_and(|sample| same_type(sample, example)) {
                    Provenance::Offered
                } else {
                    Provenance::Guessed
                },
            ),
            (_, Some(sample))
                if like.is_null()
                    && is_collection(sample)
                    && examples.iter().any(Json::is_string) =>
            {
                (plain(like, path), Provenance::Guessed)
            }
            (_, Some(sample)) => {
                // A default of `{}` may well stand for a list.
                let is_disputed = like.is_null()
                    || named.iter().chain(&examples).any(|other| !same_type(other, sample));
                (
                    sample.clone(),
                    if is_collection(sample) && is_disputed {
                        Provenance::Guessed
                    } else if sample.is_boolean() {
                        Provenance::Offered
                    } else {
                        Provenance::Shaped
                    },
                )
            }
            // A string where a list of objects belongs holds their YAML.
            _ => (
                named
                    .first()
                    .filter(|sample| like.is_string() && sample[0].is_object())
                    .map_or_else(|| plain(like, path), as_yaml_text),
                Provenance::Guessed,
            ),
        }
    }

    /// An empty value of the type that the schema gives.
    fn declared_type(&self, path: &KeyPath) -> Option<Json> {
        let declared = &self.hints.schema(path)?["type"];
        let names = declared.as_array().map_or(std::slice::from_ref(declared), Vec::as_slice);
        names.iter().find_map(|name| match name.as_str()? {
            "string" => Some(json!("")),
            "boolean" => Some(json!(false)),
            "integer" | "number" => Some(json!(0)),
            "array" => Some(json!([])),
            "object" => Some(json!({})),
            _ => None,
        })
    }

    /// The blank list of volumes that goes with a list of mounts. A user gives both.
    fn volumes_beside(&self, mounts: &Setting, path: &KeyPath) -> Option<KeyPath> {
        let name = format!("{}Volumes", samples::last_name(path).strip_suffix("VolumeMounts")?);
        let parent = &path.0[..path.0.len() - 1];
        let volumes = KeyPath([parent, &[Key::Name(name.clone())]].concat());
        let is_blank = match self.hints.default_at(&volumes.0) {
            Some(default) => !default.is_set() || default.is_list() && default.is_empty(),
            None => mounts.written.is_none() && self.hints.commented(mounts, &name).is_some(),
        };
        (is_blank && parent.iter().all(|key| matches!(key, Key::Name(_)))).then_some(volumes)
    }
}

/// The default list that a setting lies in.
fn outermost_list(setting: &Setting) -> Option<(KeyPath, Json)> {
    let parents = std::iter::successors(Some(setting), |setting| {
        if let Cause::Setting(parent) = &setting.parent?.0.cause { Some(parent) } else { None }
    });
    let list = parents
        .filter(|parent| {
            parent.written.and_then(|(_, node)| node).is_some_and(|node| node.is_list())
        })
        .last()?;
    Some((list.steps().into(), default_of(list)))
}
