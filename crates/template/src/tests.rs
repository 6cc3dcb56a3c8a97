//! Seeded properties of parsing and tracing.

use std::cell::Cell;

use proptest::prelude::*;
use source::SourceFile;
use value::{Arena, Unit, Value};

use super::function::Environment;
use super::*;

struct NoHost;

impl Host<'_> for NoHost {}

static LIBRARY: std::sync::LazyLock<Library> = std::sync::LazyLock::new(Library::standard);

/// Runs a template, and hands its output and its number of faults to `check`.
fn with_output(text: &str, check: impl FnOnce(Option<Value>, usize)) {
    let (file, expansions) = (SourceFile::new("t", text.into()), Expansions::default());
    let (template, arena) = (parse(&file.bytes, &LIBRARY), Arena::new());
    let environment = Environment {
        now: jiff::Timestamp::UNIX_EPOCH,
        random: Cell::new(0),
        fresh: false,
        used_stand_in: Cell::new(false),
    };
    let mut evaluator =
        Evaluator::new(&arena, &NoHost, &LIBRARY, &expansions, environment, Mode::Curious);
    let code = Code {
        body: &template.body,
        template: &template,
        text: &file.bytes,
        unit: arena.alloc(Unit::File(&file)),
        first_guard: None,
    };
    evaluator.define(code);
    let output = evaluator.run(code, Value::NIL).ok().filter(|_| template.error.is_none());
    check(output, evaluator.faults.len());
}

/// Text in which every letter is literal. It may include the helpers numbered below `helpers`.
fn body(helpers: usize) -> impl Strategy<Value = String> {
    let pipes = prop::sample::select(vec![
        "",
        "| indent 2",
        "| nindent 4",
        "| trim",
        "| printf \"(%s)\"",
        "| default \"\"",
        "| squote",
        "| trunc 40",
    ]);
    let include = (0..helpers.max(1), pipes).prop_map(move |(number, pipe)| {
        if helpers == 0 {
            String::new()
        } else {
            format!("{{{{ include \"h{number}\" . {pipe} }}}}")
        }
    });
    let leaf = prop_oneof![
        "[a-zé: \n]{1,12}",
        "[a-z]{1,5}".prop_map(|word| format!("{{{{- \"{word}\" }}}}")),
        "[a-z]{1,5}".prop_map(|word| format!("{{{{ tpl `{word}{{{{ 1 }}}}{word}` . -}}}}")),
        "[a-z]{1,5}".prop_map(|word| format!("{{{{ list \"{word}\" 1 | join \",\" }}}}")),
        Just("{{/* note */}}".to_owned()),
        include,
    ];
    leaf.prop_recursive(3, 16, 4, |inner| {
        let opener =
            prop::sample::select(vec!["if true", "range 2", "with 1", "if false }}x{{ else"]);
        (opener, prop::collection::vec(inner, 1..4)).prop_map(|(opener, parts)| {
            format!("{{{{ {opener} }}}}{}{{{{ end }}}}", parts.concat())
        })
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn literal_output_maps_to_equal_source_text(first in body(0), second in body(1), main in body(2)) {
        let text = format!("{{{{ define \"h0\" }}}}{first}{{{{ end }}}}{{{{ define \"h1\" }}}}{second}{{{{ end }}}}{main}");
        with_output(&text, |output, faults| {
            let output = output.unwrap();
            let bytes = output.as_bytes().unwrap();
            assert_eq!(faults, 0);
            for at in (0..bytes.len()).filter(|&at| bytes[at].is_ascii_lowercase()) {
                let spans: Vec<_> = trace(output, at..at + 1).iter().filter_map(|strand| strand.source.span()).filter(|span| !span.range.is_empty()).collect();
                assert_eq!(spans.iter().flat_map(|span| span.text()).copied().collect::<Vec<u8>>(), [bytes[at]], "at {at}");
            }
        });
    }

    #[test]
    fn any_text_parses_or_has_an_error_inside_it(text in r#"(\{\{-? ?| ?-?\}\}|if |end|else|range |define |\$a|:=|\.b|[()|"`', ]|/\*|\*/|1|é){0,24}"#) {
        let template = parse(text.as_bytes(), &LIBRARY);
        prop_assert!(template.error.is_none_or(|error| error.extent.start as usize <= text.len()));
    }
}

#[test]
fn a_fault_leaves_the_rest_of_the_output() {
    with_output("a{{ include \"gone\" . | upper }}b{{ len 1 }}c", |output, faults| {
        assert_eq!(output.unwrap().as_str().unwrap().replace(source::UNKNOWN, "?"), "a?b?c");
        assert_eq!(faults, 2);
    });
}

#[test]
fn an_error_at_a_broken_last_character_lies_in_the_text() {
    let error = parse(b"{{ 1\xCD", &LIBRARY).error.unwrap();
    assert_eq!(error.extent.range(), 4..5);
}
