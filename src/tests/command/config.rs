use crate::project::{Project, Run, pod};

#[test]
fn overrides_and_then_flags_win() {
    let project = Project::new();
    for name in ["new", "old", "vendor"] {
        project.write(&format!("{name}/a.yaml"), pod(name, "latest"));
    }
    project.configure(
        "k8s = '1.30'\nexclude = ['vendor']\nlevels.floating-tag = 'error'\n\
         [[override]]\npaths = ['o*']\nk8s = ['1.20', '1.21']\nlevels.floating-tag = 'note'\n",
    );
    assert_eq!(
        project.findings(""),
        ["new/a.yaml:8 error[floating-tag]", "old/a.yaml:8 note[floating-tag]"]
    );
    assert_eq!(project.json("old")["findings"][0]["k8s"], serde_json::json!(["1.20", "1.21"]));
    assert_eq!(project.json("old --k8s 1.33")["findings"][0]["k8s"], serde_json::json!(["1.33"]));
    project.run("old").ends(0, "Not shown: 1 note");
    project.run("old --fail-on note").ends(1, "note[floating-tag]");
    project.run("new --fail-on never").ends(0, "error[floating-tag]");
    project.run("vendor/a.yaml").ends(0, "Nothing to check");
    Run::of(project.command("").current_dir(project.path("new"))).ends(1, "error[floating-tag]");
}

#[test]
fn each_input_takes_the_nearest_file() {
    let project = Project::new();
    project.write("a/a.yaml", pod("a", "latest")).write("b/b.yaml", pod("b", "latest"));
    project.write("b/chartlint.toml", "select = []\n");
    assert_eq!(project.findings(""), ["a/a.yaml:8 warning[floating-tag]"]);
    assert_eq!(project.findings("--config chartlint.toml").len(), 2);
}

#[test]
fn the_narrower_name_wins_a_selection() {
    let project = Project::new();
    project.write("a.yaml", pod("a", "latest")).write("chartlint.toml", "");
    let is_found = |flags| project.findings(flags).iter().any(|it| it.contains("floating-tag"));
    assert!(!is_found("") && is_found("--select default,policy") && is_found("--select all"));
    assert!(is_found("--select floating-tag --ignore policy"));
    assert!(!is_found("--select policy --ignore floating-tag"));
    project.run("--select polcy").ends(2, "did you mean `policy`?");
}

#[test]
fn slips_are_shown_with_their_place() {
    let project = Project::new();
    for (text, place, says) in [
        ("exlude = []", ":3:1", "did you mean `exclude`?"),
        ("ignore = ['runs-as-rot']", ":3:11", "did you mean `runs-as-root`?"),
        ("[levels]\nflaoting-tag = 'note'", ":4:1", "did you mean `floating-tag`?"),
        ("k8s = 1.30", ":3:7", "put this in quotes"),
        ("exclude = ['a[']", ":3:12", "unclosed"),
        ("[[override]]\npaths = []\nhelm = 2", ":5:8", "use 3 or 4"),
        ("[[override]]\npaths = []\nformat = 'json'", ":5:1", "at the top of the file"),
        ("[[image]]\nmatch = 'a'\nneeds-envs = []", ":5:1", "did you mean `needs-env`?"),
        ("[[suppress]]\nrules = []\npaths = []", ":3:1", "lacks the key `reason`"),
    ] {
        let run = project.configure(text).run("");
        run.ends(2, &format!("chartlint.toml{place}"));
        run.ends(2, says);
    }
}

#[test]
fn each_deployment_is_linted_on_its_own() {
    let project = Project::new();
    project.chart("web", "").chart("db", "");
    project.write("web/prod.yaml", "tag: latest\n").write("env/test.yaml", "tag: v2\n");
    project.configure(
        "[[deployment]]\nname = 'prod'\nvalues = ['{chart}/prod.yaml']\n\
         [[deployment]]\nname = 'test'\npaths = ['db']\nvalues = ['env/test.yaml']\n",
    );
    let run = project.run("--k8s 1.30");
    run.ends(1, "Checked 2 charts, 2 deployments");
    run.ends(1, "reproduce: helm template web --kube-version 1.30.0 -f web/prod.yaml\n");
    assert_eq!(project.findings(""), ["web/prod.yaml:1 warning[floating-tag]"]);
    assert_eq!(project.inputs("env/test.yaml"), ["db", "db"]);
    project.run("--deployment test").ends(0, "1 deployment");
    project.run("--deployment tset").ends(2, "`tset`");
    project.run("web --set tag=v3").ends(0, "Checked 1 chart on");
}

#[test]
fn the_example_in_the_manual_is_valid() {
    let page = include_str!("../../../docs/config.md");
    let example = page.split("```toml").nth(1).unwrap().split("```").next().unwrap();
    let project = Project::new();
    project.write("chartlint.toml", example).write("a.yaml", pod("a", "latest"));
    project.run("a.yaml").ends(1, "on Kubernetes 1.30 to 1.33");
}

#[test]
fn each_input_fails_at_its_own_level() {
    let project = Project::new();
    project.write("a/a.yaml", pod("a", "latest")).write("b/b.yaml", pod("b", "latest"));
    project.write("chartlint.toml", "select = ['floating-tag']");
    project.run("a b").ends(0, "2 warnings");
    project.run("a b --strict").ends(1, "2 warnings");
    project.run("a b --strict --fail-on error").ends(0, "2 warnings");
    project.write("a/chartlint.toml", "select = ['floating-tag']\nfail-on = 'warning'");
    project.run("a b").ends(1, "2 warnings");
    project.run("a b --fail-on error").ends(0, "2 warnings");
    project.write("a/a.yaml", pod("a", "v1")).run("a b").ends(0, "1 warning");
}

#[test]
fn a_deployment_that_matches_nothing_is_reported_at_its_line() {
    let project = Project::new();
    project.chart("web", "").chart("db", "").write("web/prod.yaml", "tag: v2\n").write(
        "chartlint.toml",
        "select = ['unmatched-deployment']\n[[deployment]]\nname = 'prod'\npaths = [\n'web',\n'wbe',\n'db']\nvalues = ['{chart}/prod.yaml']\n",
    );
    let lines = [6, 8].map(|line| format!("chartlint.toml:{line} warning[unmatched-deployment]"));
    assert_eq!(project.findings("--no-explore"), lines);
    assert_eq!(project.findings("web"), [""; 0]);
}

#[test]
fn a_configuration_stays_inside_its_repository() {
    let project = Project::new();
    project.write("inner/.git/config", "").chart("inner/web", "").write("x", "tag: s3cr3t\n");
    for setting in [
        "report = ['json=../x']",
        "report = ['json=.git/config']",
        "baseline = '../x'",
        "values = ['../x']",
        "values = ['{chart}/../../x']",
        "crds = ['..']",
        "set-file = ['a=web/values.yaml,tag=../x']",
        "set-file = ['tag={../x}']",
    ] {
        project
            .write("inner/chartlint.toml", setting)
            .run("inner")
            .ends(2, "only the command line");
    }
    assert_eq!(project.read("x"), "tag: s3cr3t\n");
    project.write("inner/chartlint.toml", "set-file = ['a=web/values.yaml,b=web/Chart.yaml']");
    project.run("inner -f x --report json=y").ends(0, "Checked 1 chart");
}

#[cfg(unix)]
#[test]
fn nor_does_a_link_lead_it_out() {
    for name in ["link", "chartlint-baseline.json", "chartlint.toml"] {
        let project = Project::new();
        project
            .write("inner/.git/HEAD", "")
            .write("inner/a.yaml", pod("a", "latest"))
            .write("x", "");
        project.write("inner/chartlint.toml", "report = ['json=link']");
        project.write(&format!("inner/{name}"), "").remove(&format!("inner/{name}"));
        std::os::unix::fs::symlink("../x", project.path("inner").join(name)).unwrap();
        project.run("inner --write-baseline").ends(2, "leads out of the repository");
        assert_eq!(project.read("x"), "");
    }
}
