//! What reading finds in small charts, before any rule weighs it.

use std::fs;

use helm::{Given, Install, Renderer};
use source::FileSystem;
use value::Arena;

use super::keys::Key;
use super::{Holder, Keys, Parsed, Reading, read};

fn with_reading(values: &str, template: &str, look: impl FnOnce(&Reading)) {
    let folder = tempfile::tempdir().unwrap();
    let (path, install) = (folder.path(), Install::default());
    fs::create_dir(path.join("templates")).unwrap();
    fs::write(path.join("Chart.yaml"), "{apiVersion: v2, name: shop, version: 1.0.0}").unwrap();
    fs::write(path.join("values.yaml"), values).unwrap();
    fs::write(path.join("templates/all.yaml"), template).unwrap();
    let loaded = helm::load(&FileSystem::default(), path, path, install.helm).unwrap();
    let given = Given::new(&install, &mut Vec::new()).unwrap();
    let renderer = Renderer::new(loaded.chart.unwrap(), given, install.helm);
    look(&read(&Arena::new(), &Parsed::default(), &renderer));
}

fn key<'r, 'a>(reading: &'r Reading<'a>, path: &str) -> Option<&'r Key<'a>> {
    let id = path.split('.').try_fold(Keys::TOP, |parent, name| reading.keys.find(parent, name))?;
    Some(&reading.keys[id])
}

fn is_read(reading: &Reading, path: &str) -> bool {
    key(reading, path).is_some_and(|key| key.is_read)
}

#[test]
fn a_read_is_followed_through_each_way_to_pass_a_value() {
    let ways = [
        "{{ .Values.image.tag }}",
        "{{ with .Values.image }}{{ .tag }}{{ end }}",
        "{{ $image := .Values.image }}{{ $image.tag }}",
        "{{ range .Values.ports }}{{ $.Values.image.tag }}{{ end }}",
        "{{ index .Values `image` `tag` }}",
        "{{ define `tag` }}{{ .it.tag }}{{ end }}{{ include `tag` (dict `it` .Values.image) }}",
        "{{ if .Values.debug }}{{ else }}{{ if .Values.other }}{{ .Values.image.tag }}{{ end }}{{ end }}",
    ];
    for way in ways {
        with_reading("image: {tag: a, policy: b}\nports: []\ndebug: true", way, |reading| {
            assert!(is_read(reading, "image.tag"), "{way}");
            assert!(!is_read(reading, "image.policy"), "{way}");
        });
    }
}

#[test]
fn a_template_in_a_value_is_read_too() {
    with_reading(
        "host: '{{ .Values.domain }}'\ndomain: a\nidle: b",
        "{{ tpl .Values.host . }}",
        |it| {
            assert!(is_read(it, "domain") && !is_read(it, "idle"));
        },
    );
}

#[test]
fn a_printed_map_is_read_whole_and_a_tested_one_is_not() {
    let template = "{{ toYaml .Values.printed }}{{ if .Values.tested }}x{{ end }}";
    with_reading("printed: {a: 1}\ntested: {a: 1}", template, |reading| {
        assert!(key(reading, "printed").unwrap().is_read_whole);
        let tested = key(reading, "tested").unwrap();
        assert!(tested.is_guard && !tested.is_read_whole);
    });
}

#[test]
fn an_absent_key_is_a_hole_unless_it_has_a_default() {
    with_reading("a: 1", "x: {{ .Values.bare }}\ny: {{ .Values.soft | default 1 }}", |reading| {
        let holes: Vec<_> = reading.seen.holes.keys().map(|&it| reading.keys[it].name).collect();
        assert_eq!(holes, ["bare"]);
        assert!(key(reading, "soft").unwrap().has_fallback);
    });
}

#[test]
fn a_field_that_the_release_lacks_is_a_misread() {
    with_reading("", "{{ .Release.Name }}-{{ .Release.Nmae }}", |reading| {
        let [misread] = &reading.seen.misreads[..] else { panic!("there is not exactly one") };
        assert!(misread.holder == Holder::Release);
        assert_eq!(misread.field_name(), "Nmae");
    });
}

#[test]
fn helpers_count_as_called_only_from_a_file_and_recursion_ends() {
    let template = "
        {{ define `loop` }}{{ include `loop` . }}{{ include `absent` . }}{{ end }}
        {{ define `idle` }}{{ include `behind` . }}{{ end }}
        {{ define `behind` }}{{ end }}
        {{ include `loop` . }}";
    with_reading("", template, |Reading { seen, .. }| {
        let is_called = |name: &str| seen.called.contains(name.as_bytes());
        assert!(is_called("loop") && !is_called("idle") && !is_called("behind"));
        assert!(seen.failed_calls.iter().any(|(name, _)| *name == b"absent"));
        assert!(!seen.is_partial);
    });
}
