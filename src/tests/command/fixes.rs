//! What `--fix` and `--diff` do to files, and how reports tell of fixes. The kinds of fix have
//! their cases in `testdata/fixes`.

use std::fs;

use serde_json::json;

use crate::project::{Project, Run, pod};

/// Its last line, the ninth, has a slip.
fn faulty() -> String {
    pod("shop", "v1") + "      imagePulPolicy: Always # é\n"
}

fn mended(text: &str) -> String {
    text.replace("PulP", "PullP")
}

fn project() -> Project {
    let project = Project::new();
    project.remove("chartlint.toml");
    project
}

#[test]
fn reports_tell_of_a_fix_and_write_nothing() {
    let project = project();
    project.write("pod.yaml", faulty());
    project.run("").ends(1, "1 finding is fixable with --fix.");
    let edit = json!({"file": "pod.yaml", "line": 9, "column": 7, "end_line": 9, "end_column": 21, "text": "imagePullPolicy"});
    let fix = json!({"safe": true, "title": "Write `imagePullPolicy`", "edits": [edit]});
    assert_eq!(project.json("")["findings"][0]["fix"], fix);
    let sarif: serde_json::Value =
        serde_json::from_str(&project.run("--format sarif").stdout).unwrap();
    let change = &sarif["runs"][0]["results"][0]["fixes"][0]["artifactChanges"][0];
    assert_eq!(change["artifactLocation"]["uri"], "pod.yaml");
    assert_eq!(change["replacements"][0]["deletedRegion"]["endColumn"], 21);
    assert_eq!(change["replacements"][0]["insertedContent"]["text"], "imagePullPolicy");
    assert_eq!(project.read("pod.yaml"), faulty());
    project.run("--fix").ends(0, "pod.yaml:9:7: fixed[unknown-field]: Write `imagePullPolicy`");
    assert_eq!(project.read("pod.yaml"), mended(&faulty()));
}

#[test]
fn a_patch_gives_what_fix_writes() {
    let Some(project) = Project::with_git() else { return };
    let text = faulty().replace('\n', "\r\n").trim_end().to_owned();
    project.remove("chartlint.toml").write("my pod.yaml", &text);
    let run = project.run("--diff");
    run.ends(1, "Would fix 1 finding in 1 file.");
    assert_eq!(project.read("my pod.yaml"), text);
    project.write("fix.patch", run.stdout).git("-c core.autocrlf=false apply fix.patch");
    assert_eq!(project.read("my pod.yaml"), mended(&text));
}

#[test]
fn a_patch_shows_no_secret() {
    let project = project();
    let secret = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: shop\nstringData:\n";
    project.write("secret.yaml", format!("{secret}  password: 73914628\n  token: t0p-s3cret\n"));
    for arguments in ["--diff", "--format json", "--format sarif", "--fix"] {
        let Run { stdout, stderr, .. } = project.run(arguments);
        assert!(!(stdout + &stderr).contains("73914628"), "{arguments}");
        assert_eq!(stderr.contains("only --fix can apply it"), arguments == "--diff");
    }
    assert!(project.read("secret.yaml").contains("password: \"73914628\"\n"));
}

#[test]
fn a_file_keeps_its_encoding_and_line_ends() {
    let old = "apiVersion: apps/v1beta2\nkind: DaemonSet\nmetadata: {name: a} # é\nspec:\n";
    let rest = "  template:\n    metadata:\n      labels:\n        a: b\n    spec: {containers: [{name: a, image: 'a:1'}]}\n";
    let new = old.replace("v1beta2", "v1") + "  selector:\n    matchLabels:\n      a: b\n";
    let forms: [fn(&str) -> Vec<u8>; 4] = [
        |text| text.replace('\n', "\r\n").into(),
        |text| format!("\u{FEFF}{text}").into(),
        |text| format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    for form in forms {
        let project = project();
        project
            .write("set.yaml", form(&format!("{old}{rest}")))
            .run("--fix")
            .ends(0, "Fixed 1 finding.");
        assert_eq!(fs::read(project.path("set.yaml")).unwrap(), form(&format!("{new}{rest}")));
    }
}

#[cfg(unix)]
#[test]
fn a_file_keeps_its_mode_and_its_links() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let project = project();
    project
        .chart("shop", "")
        .write("shop/files/pod.txt", faulty())
        .remove("shop/templates/pod.yaml");
    let (file, link) =
        (project.path("shop/files/pod.txt"), project.path("shop/templates/pod.yaml"));
    fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&file, &link).unwrap();
    project.run("--fix").ends(0, "Fixed 1 finding.");
    assert!(link.is_symlink());
    assert_eq!(project.read("shop/files/pod.txt"), mended(&faulty()));
    assert_eq!(fs::metadata(file).unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(fs::read_dir(project.path("shop/files")).unwrap().count(), 1);
}

#[test]
fn only_the_users_own_subcharts_are_edited() {
    for (repository, is_own) in [("https://charts.example.com", false), ("''", true)] {
        let project = project();
        let dependency =
            format!("dependencies: [{{name: db, version: 1.0.0, repository: {repository}}}]");
        let (file, text) = ("shop/charts/db/templates/pod.yaml", faulty().replace("shop", "db"));
        project.chart("shop", &dependency).chart("shop/charts/db", "").write(file, &text);
        assert_eq!(project.run("shop --fix --unsafe-fixes").status, i32::from(!is_own));
        assert_eq!(project.read(file), if is_own { mended(&text) } else { text });
    }
}

#[test]
fn an_archive_and_standard_input_are_not_fixed() {
    let project = project();
    project.chart("shop", "").write("shop/templates/pod.yaml", faulty()).pack("shop", "shop.tgz");
    let archive = fs::read(project.path("shop.tgz")).unwrap();
    project.run("shop.tgz --fix").ends(1, "imagePulPolicy");
    assert_eq!(fs::read(project.path("shop.tgz")).unwrap(), archive);
    project.run("- --fix").ends(2, "fixes need files");
    project.run("shop --fix -f -").ends(2, "fixes need files");
}

#[test]
fn what_the_baseline_knows_is_left() {
    let project = project();
    project.write("old.yaml", faulty()).run("--write-baseline").ends(0, "");
    let new = faulty().replace("shop", "cart");
    project.write("new.yaml", &new).run("--fix").ends(0, "Fixed 1 finding.");
    assert_eq!([project.read("old.yaml"), project.read("new.yaml")], [faulty(), mended(&new)]);
}

#[test]
fn a_kustomizations_resource_is_fixed() {
    let project = project();
    project
        .write("kustomization.yaml", "resources: [pod.yaml]\nnamePrefix: a-\n")
        .write("pod.yaml", faulty());
    project.run("--fix").ends(0, "Fixed 1 finding.");
    assert_eq!(project.read("pod.yaml"), mended(&faulty()));
}

#[test]
fn a_fix_that_breaks_other_values_is_held_back() {
    let project = project();
    let guarded = "      {{- if .Values.debgMode }}\n      stdin: maybe\n      {{- end }}\n";
    let template = faulty() + guarded;
    project.chart("shop", "").write("shop/values.yaml", "debugMode: false\n");
    project.write("shop/templates/pod.yaml", &template);
    project.write(
        "chartlint.toml",
        "explore = false\n[[deployment]]\nname = 'test'\nset = ['debugMode=true']\n",
    );
    project.run("--fix").ends(0, "its fix would bring `wrong-type`");
    assert_eq!(project.read("shop/templates/pod.yaml"), mended(&template));
}
