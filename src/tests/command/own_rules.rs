use crate::project::{Project, pod};

const RULE: &str = "[[rule]]\nname = \"pinned\"\neach = \"container\"\nlevel = \"error\"\n";
const POLICY: &str = "\
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: no-pods}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
  validations:
    - expression: |
        object.kind != 'Pod' ||
        object.spec.hostNetwork
";

fn with_rule(rest: &str) -> Project {
    let project = Project::new();
    project.write("chartlint.toml", format!("{RULE}{rest}\n")).write("a.yaml", pod("a", "v1"));
    project
}

#[test]
fn a_rule_is_explained_and_goes_into_the_baseline() {
    let project = with_rule("require = \"container.image.contains('@')\"");
    project.run("explain pinned").ends(0, "Each container must meet");
    project.run("explain piined").ends(2, "did you mean `pinned`");
    assert_eq!(project.findings("--select pinned"), ["a.yaml:8 error[pinned]"]);
    project.run("--write-baseline").ends(0, "Wrote 1 finding");
    project.run("").ends(0, "1 in the baseline");
}

#[test]
fn a_rule_that_cannot_run_names_its_place() {
    with_rule("require = '''true &&\n  contaner.image != ''\n'''")
        .run("")
        .ends(2, "chartlint.toml:6:3");
    with_rule("require = 'true'\nkinds = ['pods']").run("").ends(2, "did you mean `Pod`");
    with_rule(&format!("require = 'true'\n{RULE}require = 'true'")).run("").ends(2, "two rules");
    let taken = RULE.replace("pinned", "host-mount") + "require = 'true'";
    Project::new().write("chartlint.toml", taken).run("").ends(2, "choose another name");
}

#[test]
fn a_policy_from_a_flag_or_the_configuration_is_a_rule() {
    let project = Project::new();
    project.write("policies/p.yaml", POLICY).write("a.yaml", pod("a", "v1"));
    project.run("explain no-pods --policy policies").ends(0, "policies/p.yaml:3");
    project.write("chartlint.toml", "levels = {no-pods = \"warning\"}");
    assert_eq!(project.findings("a.yaml --policy policies"), ["a.yaml:5 warning[no-pods]"]);
    project.write("chartlint.toml", "policy = [\"policies\"]");
    assert_eq!(project.findings("a.yaml --policy policies"), ["a.yaml:5 error[no-pods]"]);
    project.run("a.yaml --ignore no-pods").ends(0, "");
}

#[test]
fn a_policy_that_cannot_run_names_its_place() {
    let project = Project::new();
    project.write("a.yaml", pod("a", "v1"));
    let run = |policy: String| project.write("p.yaml", policy).run("a.yaml --policy p.yaml");
    run(POLICY.replace("object.spec", "objekt.spec")).ends(2, "p.yaml:10:9");
    run(POLICY.replace("validations", "validation")).ends(2, "did you mean `validations`");
    run(pod("a", "v1")).ends(2, "holds no ValidatingAdmissionPolicy");
    let binding = "kind: ValidatingAdmissionPolicyBinding\nspec: {policyName: no-pod, validationActions: [Warn]}";
    run(format!("{POLICY}---\n{binding}")).ends(2, "did you mean `no-pods`");
}
