use serde_json::json;

use super::{CONFIG, Editor, HELPERS, STORE, STORE_VALUES, VALUES, shop};

#[test]
fn definitions_are_found_through_blocks_variables_helpers_and_subcharts() {
    let project = shop();
    let mut editor = Editor::new(&project);
    let size = [format!("{VALUES}:14:size"), format!("{STORE_VALUES}:1:size")];
    for (name, marked, place) in [
        (CONFIG, ".w^eb.greeting", "1:web"),
        (CONFIG, "{{ .gre^eting", "3:greeting"),
        (CONFIG, "{{ .^name }}", "6:name"),
        (CONFIG, "$host.path^", "7:path"),
        (HELPERS, ".page.co^lour", "4:colour"),
        (STORE, "global.zo^ne", "11:zone"),
    ] {
        assert_eq!(editor.places("definition", name, marked), [format!("{VALUES}:{place}")]);
    }
    assert_eq!(editor.places("definition", CONFIG, "\"si^ze\""), size);
    assert_eq!(editor.places("definition", VALUES, "si^ze"), size[1..]);
    assert_eq!(
        editor.places("definition", CONFIG, "é {{ include \"^shop"),
        [format!("{HELPERS}:2:shop.name")]
    );
    // A block that has no end yet.
    editor.write(CONFIG, "{{ with .Values.web }}{{ .Values. \n{{ .colour }}");
    assert_eq!(editor.places("definition", CONFIG, ".col^our"), [format!("{VALUES}:4:colour")]);
}

#[test]
fn references_cross_subcharts() {
    let project = shop();
    let mut editor = Editor::new(&project);
    let of_size = [format!("{STORE}:6:size"), format!("{CONFIG}:16:size")];
    assert_eq!(editor.places("references", STORE_VALUES, "^size"), of_size);
    assert_eq!(editor.places("references", VALUES, "^enabled"), ["my shop/Chart.yaml:5:enabled"]);
    let of_name = [4, 7].map(|line| format!("{CONFIG}:{line}:shop.name"));
    assert_eq!(editor.places("references", HELPERS, "shop.^name"), of_name);
}

#[test]
fn a_jump_into_an_archive_opens_a_copy_and_nothing_in_it_is_renamed() {
    let project = shop();
    project.pack("my shop/charts/store", "my shop/charts/store-1.0.0.tgz");
    let mut editor = Editor::new(project.remove("my shop/charts/store"));
    let found = editor.places("definition", VALUES, "^size");
    assert!(
        found.len() == 1 && found[0].ends_with("store-1.0.0.tgz/values.yaml:1:size"),
        "{found:?}"
    );
    let refusal = editor.at("rename", VALUES, "^size", json!({"newName": "room"})).unwrap_err();
    assert!(refusal.message.contains("in an archive"), "{}", refusal.message);
    editor.ask("shutdown", json!(null)).unwrap();
    editor.exit();
    assert!(!project.path(found[0].split(':').next().unwrap()).exists());
}

#[test]
fn hover_shows_defaults_comments_and_output() {
    let project = shop();
    let mut editor = Editor::new(&project);
    for (name, marked, shown) in [
        (CONFIG, "web.gr^eeting", "```yaml\n# What the first page says.\ngreeting: welcome\n```"),
        (CONFIG, "greeting | qu^ote", "```yaml\n\"welcome\"\n```"),
        (CONFIG, "sh^op.name", "{{/* The start of each name. */}}\n{{- define \"shop.name\" -}}"),
        (CONFIG, "inc^lude", "release-name-shop"),
        (CONFIG, "wi^th", "this branch is taken"),
        (HELPERS, "{{ .Rel^ease", "```yaml\nrelease-name\n```"),
    ] {
        let hover = editor.hover(name, marked);
        assert!(hover.contains(shown), "{marked}: {hover}");
    }
    assert_eq!(editor.hover(CONFIG, "ki^nd"), "");
    editor.open(VALUES).replace(VALUES, "teal", "\"```\"");
    assert!(editor.hover(VALUES, "^colour").contains("````yaml\ncolour: \"```\"\n````"));
}

#[test]
fn a_rename_reaches_each_file_that_has_the_name() {
    let project = shop();
    let schema = r##"{"properties": {"size": {}}, "allOf": [{"$ref": "#/$defs/a"}], "$defs": {"a": {"required": ["size"]}}}"##;
    let (given, schema_name) =
        ("my shop/values-test.yaml", "my shop/charts/store/values.schema.json");
    project.write(given, "\u{FEFF}cache: {\"size\": tiny}\n").write(schema_name, schema);
    let mut editor = Editor::new(&project);
    let edit =
        editor.open(given).at("rename", STORE, ".si^ze", json!({"newName": "room"})).unwrap();
    assert_eq!(editor.apply(&edit), [STORE, schema_name, STORE_VALUES, CONFIG, given, VALUES]);
    assert_eq!(editor.text(given), "\u{FEFF}cache: {\"room\": tiny}\n");
    assert_eq!(editor.text(schema_name), schema.replace("size", "room"));
    let edit = editor.at("rename", CONFIG, "shop.^name", json!({"newName": "shop.title"})).unwrap();
    assert_eq!(editor.apply(&edit), [HELPERS, CONFIG]);
    assert_eq!(
        editor.text(CONFIG),
        project.read(CONFIG).replace("\"size", "\"room").replace("shop.name", "shop.title")
    );
}

#[test]
fn a_library_is_renamed_in_the_charts_that_use_it() {
    let project = shop();
    let uses_it = "dependencies: [{name: common, version: 1.0.0, repository: file://../common}]\n";
    project
        .chart("common", "type: library\n")
        .write("common/templates/_a.tpl", "{{ define \"common.a\" }}a{{ end }}");
    for chart in ["one", "two"] {
        project
            .chart(chart, uses_it)
            .write(&format!("{chart}/templates/NOTES.txt"), "{{ template \"common.a\" }}");
    }
    let mut editor = Editor::new(&project);
    let edit = editor
        .at("rename", "one/templates/NOTES.txt", "^common", json!({"newName": "common.b"}))
        .unwrap();
    assert_eq!(
        editor.apply(&edit),
        ["common/templates/_a.tpl", "one/templates/NOTES.txt", "two/templates/NOTES.txt"]
    );
}

#[test]
fn a_rename_that_would_break_the_chart_is_refused() {
    let project = shop();
    project.write(
        "my shop/templates/NOTES.txt",
        "{{ include \"shop.colour\" (dict \"page\" .Values.cache) }}",
    );
    let mut editor = Editor::new(&project);
    for (marked, name, reason) in [
        ("^greeting", "colour", "the name is taken"),
        ("^greeting", "my-key", "only letters"),
        ("^greeting", "on", "a string to YAML"),
        ("^team", "group", "would change what `shop/templates/config.yaml` renders"),
        ("^colour", "hue", "reads `cache.colour` by the same name"),
        ("^cache", "store", "Helm gives"),
        ("^global", "shared", "Helm gives"),
        ("wel^come", "a", "no value"),
    ] {
        let refusal = editor.at("rename", VALUES, marked, json!({"newName": name})).unwrap_err();
        assert!(refusal.message.contains(reason), "{marked}: {}", refusal.message);
    }
}
