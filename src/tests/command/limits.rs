//! No chart can crash or hang a run, or read what lies outside it.

use std::io::Write;

use crate::project::{Project, pod};

/// With the default rules.
fn project() -> Project {
    let project = Project::new();
    project.write("chartlint.toml", "");
    project
}

#[track_caller]
fn assert_stops(template: &str, saying: &str) {
    let project = project();
    project.chart("shop", "").write("shop/templates/bad.yaml", template);
    let run = project.run_capped("shop --format short");
    run.ends(1, saying);
    run.ends(1, "shop/templates/bad.yaml:");
}

#[test]
fn endless_calls_stop() {
    assert_stops(
        r#"{{ define "a" }}{{ include "a" . }}{{ end }}{{ include "a" . }}"#,
        "limit of 1001 levels",
    );
    assert_stops(r#"{{ $_ := set . "t" "{{ tpl .t . }}" }}{{ tpl .t . }}"#, "limit of 4000 levels");
}

#[test]
fn calls_from_deep_blocks_stop() {
    let (open, close) = ("{{ if 1 }}".repeat(490), "{{ end }}".repeat(490));
    let call = r#"{{ include "a" . }}"#;
    assert_stops(
        &format!(r#"{{{{ define "a" }}}}{open}{call}{close}{{{{ end }}}}{call}"#),
        "limit of 20000 levels",
    );
}

#[test]
fn costly_functions_stop() {
    let calls = [
        r#"sha256sum $text"#,
        r#"has -1 $list"#,
        r#"toJson $pairs"#,
        r#"regexMatch "(a?){200}b" (trunc 2000 $text)"#,
    ];
    let start = r#"{{ $text := repeat 9000000 "a" }}{{ $list := until 500000 }}{{ $pairs := $text }}{{ range 60 }}{{ $pairs = list $pairs $pairs }}{{ end }}"#;
    for call in calls {
        assert_stops(
            &format!("{start}{{{{ range 9999 }}}}{{{{ $_ := {call} }}}}{{{{ end }}}}"),
            "256 MiB handled",
        );
    }
}

#[test]
fn output_that_each_caller_copies_stops() {
    let helper =
        r#"{{ if lt . 900 }}{{ include "a" (add1 .) }}{{ else }}{{ repeat 9000000 "a" }}{{ end }}"#;
    assert_stops(
        &format!(r#"{{{{ define "a" }}}}{helper}{{{{ end }}}}{{{{ include "a" 0 }}}}"#),
        "limit of 200 MiB",
    );
}

#[test]
fn huge_templates_stop() {
    let template = "{{ 1 }}".repeat(49_000);
    assert_stops(&template.repeat(2), "limit of 100000 actions and operands");
    let project = project();
    project.chart("shop", "");
    for number in 0..21 {
        project.write(&format!("shop/templates/{number}.yaml"), &template);
    }
    project.run_capped("shop --format short").ends(1, "limit of 2000000 actions and operands");
}

#[test]
fn huge_output_stops() {
    assert_stops(r#"a: [{{ repeat 2100000 "1," }}]"#, "keys and values than the limit of 2000000");
    assert_stops(r#"{{ repeat 60000 "---\n{}\n" }}"#, "documents than the limit of 50000");
    assert_stops(r#"{{ repeat 2100000 "1," | fromJson }}"#, "limit of 2000000 items");
    let variables = r#"      env: [{{ repeat 6000 "{name: A}," }}]"#;
    assert_stops(&(pod("a", "v1") + variables), "limit of 10000 values");
}

#[test]
fn huge_values_files_stop() {
    let levels = (1..18).map(|level| format!("a{level}: &a{level} [*a{0}, *a{0}]\n", level - 1));
    let (project, values) = (project(), format!("a0: &a0 x\n{}", levels.collect::<String>()));
    for chart in ["shop", "shop/charts/a", "shop/charts/b", "shop/charts/c", "shop/charts/d"] {
        project.chart(chart, "").write(&format!("{chart}/values.yaml"), &values);
    }

    project
        .run_capped("shop --no-explore --format short")
        .ends(1, "limit of 2000000 keys and values");
}

/// It takes no room on a disk that knows holes.
fn write_zeros(project: &Project, name: &str, bytes: u64) {
    std::fs::File::create(project.write(name, "").path(name)).unwrap().set_len(bytes).unwrap();
}

#[test]
fn huge_files_are_named() {
    let project = project();
    write_zeros(&project, "big.yaml", 3 << 30);
    write_zeros(&project, "big.tgz", 3 << 30);
    project.chart("shop", "");
    for arguments in ["big.yaml", "big.tgz", "shop -f big.yaml", "shop --set-file a=big.yaml"] {
        project.run_capped(arguments).ends(2, "limit of 104857600 bytes");
    }
    write_zeros(&project, "shop/big", 6 << 20);
    project
        .run_capped("shop --format short")
        .ends(1, "shop/big:1:1: error[chart-metadata]: this file is over Helm's limit of 5 MiB");
    (0..81).for_each(|number| write_zeros(&project, &format!("shop/{number}"), 5 << 20));
    project.run_capped("shop").ends(2, "limit of 400 MiB");
}

#[test]
fn too_many_subcharts_stop() {
    let project = project();
    for depth in 0..22 {
        project.chart(&format!("a{}", "/charts/a".repeat(depth)), "");
    }
    project.run_capped("a --no-explore --format short").ends(1, "limit of 20 levels");
    let names: Vec<_> = (0..2001).map(|number| format!("b/charts/c{number}/Chart.yaml")).collect();
    let files = names.iter().map(String::as_str).chain(["b/Chart.yaml"]);
    let metadata = b"{apiVersion: v2, name: c, version: 1.0.0}";
    project.write("b.tgz", archive(files.map(|name| (name, &metadata[..]))));
    project.run_capped("b.tgz --no-explore --format short").ends(1, "or 2000 charts");
}

#[test]
fn nested_loops_stop() {
    assert_stops(
        "{{ range 100000 }}{{ range 100000 }}{{ end }}{{ end }}",
        "limit of 5000000 steps",
    );
}

#[test]
fn huge_values_stop() {
    assert_stops(r#"{{ repeat 1000000000 "abc" }}"#, "limit of 64 MiB");
    assert_stops("{{ until 1000000000 }}", "limit of 2000000 items");
    assert_stops(
        r#"{{ $a := repeat 1000000 "a" }}{{ range 100 }}{{ $a }}{{ end }}"#,
        "limit of 64 MiB",
    );
}

#[test]
fn a_map_that_holds_itself_stops() {
    assert_stops(r#"{{ $_ := set .Values "a" .Values }}{{ .Values }}"#, "holds itself");
}

#[test]
fn deep_nesting_stops() {
    assert_stops(&format!("{{{{ {} }}}}", "(".repeat(100_000)), "limit of 500 levels");
    assert_stops(&format!("a: {}", "[".repeat(100_000)), "limit of 500 levels");
}

#[test]
fn growing_aliases_stop() {
    let levels = (1..40).map(|level| format!("a{level}: &a{level} [*a{0}, *a{0}]\n", level - 1));
    assert_stops(&format!("a0: &a0 x\n{}", levels.collect::<String>()), "limit of 1000000 nodes");
}

fn archive<'f>(files: impl IntoIterator<Item = (&'f str, &'f [u8])>) -> Vec<u8> {
    let mut tar = tar::Builder::new(Vec::new());
    for (name, content) in files {
        let mut header = tar::Header::new_gnu();
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_size(content.len() as u64);
        header.set_cksum();
        tar.append(&header, content).unwrap();
    }
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(&tar.into_inner().unwrap()).unwrap();
    gzip.finish().unwrap()
}

#[test]
fn bad_archives_are_named() {
    let large = vec![0; 6 << 20];
    let whole = archive([("shop/Chart.yaml", &b"name: shop"[..])]);
    let cases = [
        (b"plain text".to_vec(), "not a gzipped chart archive"),
        (whole[..whole.len() / 2].to_vec(), "not a gzipped chart archive"),
        (archive([("shop/../../Chart.yaml", &b""[..])]), "lies outside"),
        (archive([("shop/big", &large[..])]), "limit of 5 MiB"),
        (archive([("shop/big", &large[..5 << 20]); 21]), "limit of 100 MiB"),
        (archive(std::iter::repeat_n(("shop/a", &b""[..]), 100_001)), "100000 files"),
    ];
    for (bytes, saying) in cases {
        project().write("shop.tgz", bytes).run_capped("shop.tgz --format short").ends(1, saying);
    }
}

#[cfg(unix)]
#[test]
fn links_stay_inside_the_repository() {
    let (project, outside) = (project(), project());
    project.chart("shop", "").write("shared.txt", "inside");
    outside.write("key.txt", "outside");
    std::os::unix::fs::symlink(project.path("shared.txt"), project.path("shop/shared.txt"))
        .unwrap();
    assert_eq!(project.findings("shop"), Vec::<String>::new());
    std::os::unix::fs::symlink(outside.path("key.txt"), project.path("shop/key.txt")).unwrap();
    project.run("shop --format short").ends(1, "leaves the repository");
}

#[test]
fn a_chart_cannot_name_a_file_outside_it() {
    let project = project();
    let schema = format!(r#"{{"$ref": "file://{}"}}"#, project.path("no.json").display());
    project.chart("shop", "").write("no.json", "false").write("key.txt", "outside");
    project.write("shop/values.schema.json", schema.replace('\\', "/"));
    project.write(
        "shop/templates/a.yaml",
        r#"# {{ .Files.Get "../key.txt" }}{{ len (.Files.Glob "../*") }}."#,
    );
    let found = project.findings("shop --ignore missing-file");
    assert_eq!(found, ["shop/values.schema.json:1 note[values-schema]"]);
    project.run("render shop").ends(0, "# 0.");
}

#[test]
fn a_broken_chart_fails_whatever_rules_are_selected() {
    let breaks = [
        ("Chart.yaml", "["),
        ("values.yaml", "["),
        ("templates/a.yaml", "{{"),
        ("templates/a.yaml", "["),
    ];
    for (name, text) in breaks {
        let project = project();
        project.chart("shop", "").write(&format!("shop/{name}"), text);
        project.run("shop --select pod-security --format short").ends(1, &format!("shop/{name}:"));
    }
}
