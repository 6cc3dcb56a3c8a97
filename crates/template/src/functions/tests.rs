//! What Helm cannot referee: limits, origins and repeatable dice. See also `testdata/helm`.

use std::cell::Cell;

use value::{Arena, Cause, ListType, Map, MapType, Origin, Setting, Step, Value};

use crate::function::{Call, Environment, Outcome};

fn environment() -> Environment {
    Environment {
        now: jiff::Timestamp::UNIX_EPOCH,
        random: Cell::new(7),
        fresh: false,
        used_stand_in: Cell::new(false),
    }
}

fn call_in<'a>(
    environment: &Environment,
    arena: &'a Arena,
    name: &str,
    arguments: &[Value<'a>],
) -> Outcome<'a> {
    let function = super::all().find(|function| function.name == name).expect(name);
    (function.body)(&Call { arena, arguments: arena.alloc_slice_copy(arguments), environment })
}

fn call<'a>(arena: &'a Arena, name: &str, arguments: &[Value<'a>]) -> Outcome<'a> {
    call_in(&environment(), arena, name, arguments)
}

fn assert_limit<'a>(arena: &'a Arena, name: &str, arguments: &[Value<'a>]) {
    let error = call(arena, name, arguments).err();
    assert!(matches!(error, Some(value::CallError::Limit(_))), "{name} gives {error:?}");
}

#[test]
fn each_function_has_a_recorded_answer() {
    let folder =
        std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../testdata/helm")).unwrap();
    let cases: String =
        folder.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap()).collect();
    let templates = cases.lines().filter(|line| line.contains("{{"));
    let words: Vec<&str> = templates.flat_map(|line| line.split([' ', '(', ')'])).collect();
    let names = super::all().map(|function| function.name);
    assert_eq!(names.filter(|name| !words.contains(name)).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn huge_results_meet_a_limit() {
    let (arena, huge) = (Arena::new(), Value::int(1 << 40));
    for name in ["until", "seq", "randAlpha", "randBytes"] {
        assert_limit(&arena, name, &[huge]);
    }
    for name in ["repeat", "indent", "nindent"] {
        assert_limit(&arena, name, &[huge, "a".into()]);
    }
    let long = Value::copied(&arena, "a".repeat(100_000));
    assert_limit(&arena, "replace", &["a".into(), long, long]);
    assert_limit(&arena, "regexReplaceAllLiteral", &["a".into(), long, long]);
    let lists = call(
        &arena,
        "chunk",
        &[Value::int(1), call(&arena, "until", &[Value::int(9999)]).unwrap()],
    );
    assert_limit(&arena, "uniq", &[lists.unwrap()]);
    assert_limit(&arena, "wrapWith", &[Value::int(1), long, long]);
}

#[test]
fn maps_that_hold_themselves_meet_a_limit() {
    let arena = Arena::new();
    let [first, second] = [(); 2].map(|()| {
        let map = Map::new(&arena);
        map.insert(b"self", map.into());
        Value::from(map)
    });
    for name in ["toString", "deepCopy", "mustToJson", "quote", "print"] {
        assert_limit(&arena, name, &[first]);
    }
    for name in ["deepEqual", "merge", "mergeOverwrite"] {
        assert_limit(&arena, name, &[first, second]);
    }
}

#[test]
fn lists_that_double_meet_a_limit() {
    let arena = Arena::new();
    let doubled =
        (0..60).fold(Value::NIL, |inner, _| Value::list(&arena, ListType::Any, [inner; 2]));
    assert_limit(&arena, "deepCopy", &[doubled]);
    assert_limit(&arena, "deepEqual", &[doubled, doubled]);
}

#[test]
fn absent_keys_keep_their_name() {
    let arena = Arena::new();
    let root = Origin::new(&arena, Cause::Setting(Setting { parent: None, written: None }));
    let map = Value::from(Map::of(&arena, MapType::Any, Some(root), []));
    let assert_names = |name, arguments: &[_], keys: &[&str]| {
        let origin = call(&arena, name, arguments).unwrap().origin.expect(name);
        let steps = keys.iter().map(|key| Step::Key(key.as_bytes()));
        assert!(origin.setting().expect(name).1.steps().into_iter().eq(steps), "{name}");
    };
    assert_names("dig", &["a".into(), "b".into(), Value::int(1), map], &["a", "b"]);
    for copier in ["deepCopy", "omit", "pick", "merge"] {
        let copy = call(&arena, copier, &[map]).unwrap();
        assert_names("get", &[copy, "a".into()], &["a"]);
        assert_names("index", &[copy, "a".into()], &["a"]);
    }
}

#[test]
fn random_text_repeats_unless_it_must_be_fresh() {
    let arena = Arena::new();
    let draw = |fresh| {
        let environment = Environment { fresh, ..environment() };
        call_in(&environment, &arena, "randAlphaNum", &[Value::int(32)]).unwrap().as_bytes()
    };
    assert_eq!(draw(false), draw(false));
    assert_ne!(draw(true), draw(true));
}

#[test]
fn a_stand_in_is_noted() {
    let (arena, environment) = (Arena::new(), environment());
    call_in(&environment, &arena, "genCA", &["ca".into(), Value::int(1)]).unwrap();
    assert!(environment.used_stand_in.get());
}
