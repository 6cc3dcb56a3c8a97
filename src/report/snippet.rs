//! Moves the values of a long `reproduce` line into a values file.

use helm::{Assignment, Given, Install, Key, SetKind};
use serde_json::Value as Json;
use source::SourceFile;
use value::Arena;
use value::encode::{YamlStyle, yaml};

/// Not `values.yaml`, which would be saved over the chart's own.
pub const FILE_NAME: &str = "reproduce.yaml";

/// Flags of up to this many characters are read at a glance.
const READABLE: usize = 80;

/// What Helm takes in place of a finding's flags.
#[derive(Debug, PartialEq)]
pub struct Snippet {
    pub flags: Vec<String>,
    pub yaml: String,
}

impl Snippet {
    /// `None` if the flags are short, or if a file would give other values beside those of
    /// `install`: it merges maps that a flag replaces, and it loses against every flag.
    pub fn of(flags: &[String], install: &Install) -> Option<Self> {
        if flags.join(" ").len() <= READABLE {
            return None;
        }
        let (mut by_flags, mut by_file) = (install.clone(), install.clone());
        let (mut kept, mut values) = (vec!["-f".to_owned(), FILE_NAME.to_owned()], Json::Null);
        let mut words = flags.iter();
        while let Some(word) = words.next() {
            let kinds = [SetKind::Json, SetKind::Typed, SetKind::String];
            let Some(kind) = kinds.into_iter().find(|kind| kind.flag() == word) else {
                kept.push(word.clone());
                continue;
            };
            let set = (kind, words.next()?.clone());
            let alone = Install { sets: vec![set.clone()], ..Install::default() };
            match &given(&alone)?.assignments[..] {
                [assignment] if fits_a_file(assignment) => put(&mut values, assignment)?,
                _ => {
                    kept.extend([word.clone(), set.1.clone()]);
                    by_file.sets.push(set.clone());
                }
            }
            by_flags.sets.push(set);
        }
        let yaml = to_yaml(value::from_json(&Arena::new(), &values))?;
        by_file.values_files.push(SourceFile::new(FILE_NAME, yaml.clone().into()));
        let is_equivalent = !values.is_null() && merged(&by_file)? == merged(&by_flags)?;
        is_equivalent.then_some(Self { flags: kept, yaml })
    }
}

/// An integer of `--set` is an `int64`, and every number of a file a `float64`.
fn fits_a_file(assignment: &Assignment) -> bool {
    let is_whole = assignment.path.0.iter().all(|key| matches!(key, Key::Name(_)));
    let is_typed = assignment.value.is_number() || assignment.value.is_array();
    is_whole && (assignment.kind == SetKind::Json || !is_typed)
}

fn put(mut place: &mut Json, assignment: &Assignment) -> Option<()> {
    for key in &assignment.path.0 {
        match key {
            Key::Name(name) if place.is_null() || place.is_object() => place = &mut place[name],
            _ => return None,
        }
    }
    place.clone_from(&assignment.value);
    Some(())
}

fn given(install: &Install) -> Option<Given> {
    Given::new(install, &mut Vec::new()).ok()
}

fn merged(install: &Install) -> Option<String> {
    to_yaml(given(install)?.import(&Arena::new(), &[]).ok()?.into())
}

fn to_yaml(value: value::Value) -> Option<String> {
    String::from_utf8(yaml(value, YamlStyle::Compact, &mut |_, _, _| {}).ok()?).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    const LONG: &str = r#"--set a.on=true --set-string a.port=80 --set a.count=2 --is-upgrade --set-json a.hosts=[{"name":"yes","weight":1}]"#;

    fn snippet(flags: &str, install: &Install) -> Option<Snippet> {
        Snippet::of(&flags.split(' ').map(String::from).collect::<Vec<_>>(), install)
    }

    #[test]
    fn an_integer_stays_a_flag() {
        let Snippet { flags, yaml } = snippet(LONG, &Install::default()).unwrap();
        assert_eq!(flags.join(" "), "-f reproduce.yaml --set a.count=2 --is-upgrade");
        assert_eq!(
            yaml,
            "a:\n  hosts:\n  - name: \"yes\"\n    weight: 1\n  \"on\": true\n  port: \"80\"\n"
        );
    }

    #[test]
    fn short_flags_and_those_that_beat_a_given_one_stay() {
        assert_eq!(snippet("--set a.on=true", &Install::default()), None);
        let sets = vec![(SetKind::Typed, "a.on=false".into())];
        assert_eq!(snippet(LONG, &Install { sets, ..Install::default() }), None);
    }
}
