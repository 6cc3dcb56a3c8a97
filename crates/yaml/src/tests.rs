use super::*;

fn json(text: &str) -> String {
    parse_first(text.as_bytes()).map_or_else(
        |error| format!("{}: {}", error.offset, error.message),
        |document| document.root().to_json().to_string(),
    )
}

#[test]
fn scalars_are_typed_as_in_yaml_1_1() {
    assert_eq!(
        json("[yes, Off, 0644, 0x1F, 1_000, 08, 1:30, 1.50, ~, 'y', !!str 1]"),
        r#"[true,false,420,31,1000,8,"1:30",1.5,null,"y","1"]"#
    );
    assert_eq!(json("on: 1\n0x10: 2"), r#"{"true":1,"16":2}"#);
}

#[test]
fn block_collections_nest() {
    assert_eq!(
        json("a:\n- b: 1\n  c:\n- - d\ne: {f: [g, h: i]}\n? j\n: k"),
        r#"{"a":[{"b":1,"c":null},["d"]],"e":{"f":["g",{"h":"i"}]},"j":"k"}"#
    );
}

#[test]
fn scalars_fold() {
    assert_eq!(
        json("a: b\n  c\n\n  d\ne: \"f \n g\\\n h\"\ni: >-\n  j\n  k\n\n   l\nm: |+\n n\n\n"),
        r#"{"a":"b c\nd","e":"f gh","i":"j k\n\n l","m":"n\n\n"}"#
    );
}

#[test]
fn a_merge_overwrites_only_the_keys_before_it() {
    assert_eq!(
        json("- &m {a: 1, b: 1}\n- {a: 2, <<: *m, b: 2}"),
        r#"[{"a":1,"b":1},{"a":1,"b":2}]"#
    );
}

#[test]
fn the_last_duplicate_wins_and_is_recorded() {
    let document = parse_first(b"a: 1\nb: 2\na: 3").unwrap();
    assert_eq!(document.root().get("a").as_int(), Some(3));
    let pairs: Vec<_> =
        document.duplicates().map(|(lost, kept)| (lost.text(), kept.text())).collect();
    assert_eq!(pairs, [("1", "3")]);
}

#[test]
fn errors_point_at_the_text_that_does_not_fit() {
    assert!(json("a:\n    b: 1\n  c: 2").starts_with("14: this line's indentation"));
    assert!(json("a: b: c").starts_with("4: a key cannot start here"));
    assert!(json("a:\n\tb: 1").starts_with("3: a tab"));
    assert!(json(&"[".repeat(100_000)).contains("limit of 500 levels"));
}

#[test]
fn unknown_text_marks_only_what_it_could_belong_to() {
    let text = "a: ?\nb:\n  c: 1\n  ?\nd: x?\ne: {f: 1}".replace('?', source::UNKNOWN);
    let document = parse_first(text.as_bytes()).unwrap();
    let unknown = |path| document.root().at(path).is_unknown();
    assert!(unknown("a") && unknown("b") && unknown("b.more") && unknown("d"));
    assert!(!unknown("b.c") && !unknown("e.more") && !unknown("more"));
}

#[test]
fn a_part_of_a_scalar_is_found_in_the_source() {
    let document = parse_first(b"a: |\n  one\n  two\nb: \"x\\ty z\"").unwrap();
    let written = |key, part| &document.source()[document.root().get(key).range_of(part)];
    assert_eq!(written("a", 4..7), "two");
    assert_eq!(written("b", 2..5), "y z");
}

#[test]
fn only_a_json_manifest_has_json_escapes() {
    let text = br#"{"a": "\ud83d\ude00 \/ \u00e9\u0041 \ud83d\u0041"}"#;
    let (_, document) = parse_all(text).next().unwrap();
    assert_eq!(document.unwrap().root().get("a").text(), "😀 / éA \u{fffd}A");
    assert!(parse_first(text).is_err());
}
