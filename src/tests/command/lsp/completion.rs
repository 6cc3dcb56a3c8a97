use super::{CONFIG, Editor, HELPERS, STORE, shop};

#[track_caller]
fn assert_among(offered: Vec<String>, wanted: &str) {
    assert!(offered.iter().any(|it| it == wanted), "no `{wanted}` in {offered:?}");
}

#[test]
fn values_are_completed_wherever_the_dot_is() {
    let project = shop();
    let mut editor = Editor::new(&project);
    let helper = "{{ define \"shop.colour\" }}{{ .page.^ }}{{ end }}";
    assert_eq!(editor.offers(HELPERS, helper), ["colour", "greeting"]);
    assert_eq!(editor.offers(HELPERS, &helper.replace(".page", "")), ["page"]);
    for (marked, wanted) in [
        ("é: {{ .Values.web.^\nb: {{ .Values.hosts }}", &["colour", "greeting"][..]),
        ("{{ with .Values.web }}\n{{ if eq (lower .gr^", &["colour", "greeting"]),
        ("{{ range .Values.hosts }}{{ .^ }}{{ end }}", &["name", "path"]),
        ("{{ range $h := .Values.hosts }}{{ $h.p^ath }}{{ end }}", &["name", "path"]),
        ("{{ range .Values.hosts }}{{ $.Values.cache.^ }}{{ end }}", &["enabled", "port", "size"]),
        ("{{ index .Values.labels \"^\" }}", &["team"]),
        ("{{ $a := 1 }} $b {{ $^ }}", &["a"]),
        ("{{ .Template.^ }}", &["BasePath", "Name"]),
        ("{{/* .Values.^ */}}", &[]),
    ] {
        assert_eq!(editor.offers(CONFIG, marked), wanted, "{marked}");
    }
    assert_eq!(editor.offers(STORE, "{{ .Values.global.^"), ["zone"]);
}

#[test]
fn helpers_and_functions_are_completed() {
    let project = shop();
    let mut editor = Editor::new(&project);
    assert_eq!(editor.offers(CONFIG, "{{- include \"shop.^"), ["shop.name", "shop.colour"]);
    assert_among(editor.offers(CONFIG, "{{ .Values.web | toY^ }}"), "toYaml");
    assert_among(editor.offers(CONFIG, "{{- ra^"), "range");
}

#[test]
fn fields_are_completed_by_their_place_in_the_object() {
    let project = shop();
    let crd = "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, spec: {group: example.com, \
        names: {kind: Till}, versions: [{name: v1, schema: {openAPIV3Schema: {properties: {spec: {properties: {float: {}}}}}}}]}}";
    let mut editor = Editor::new(project.write("my shop/crds/till.yaml", crd));
    let pod = "apiVersion: v1\nkind: Pod\nspec:\n  {{- if .Values.web }}\n  containers:\n  - name: a\n    image^";
    assert_among(editor.offers(CONFIG, pod), "imagePullPolicy");
    assert_among(
        editor.offers("service.yaml", "apiVersion: v1\nspec:\n  ports:\n    - ^\nkind: Service\n"),
        "targetPort",
    );
    assert_among(
        editor.offers(CONFIG, "apiVersion: {{ include \"a\" . }}\nkind: Ingress\nspec:\n  ^"),
        "rules",
    );
    assert_among(
        editor.offers(
            CONFIG,
            "apiVersion: monitoring.coreos.com/v1\nkind: ServiceMonitor\nspec:\n  ^",
        ),
        "endpoints",
    );
    assert_eq!(
        editor.offers(CONFIG, "apiVersion: example.com/v1\nkind: Till\nspec:\n  ^"),
        ["float"]
    );
    assert_eq!(editor.offers(CONFIG, "apiVersion: v1\nkind: ConfigMap\ndata:\n  ^"), [""; 0]);
}

#[test]
fn a_charts_keys_are_completed_in_values_files_and_releases() {
    let project = shop();
    let mut editor = Editor::new(&project);
    assert_eq!(editor.offers("my shop/values-test.yaml", "web:\n  gr^\n"), ["colour", "greeting"]);
    assert_eq!(editor.offers("my shop/values-test.yaml", "a: [\nhosts:\n- ^"), ["name", "path"]);
    assert_eq!(
        editor.offers("my shop/ci/a-values.yaml", "cache:\n  ^"),
        ["enabled", "port", "size"]
    );
    let release = "\
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: shop, namespace: flux-system}
spec:
  interval: 1h
  chart:
    spec: {chart: ./my shop, sourceRef: {kind: GitRepository, name: flux-system}}
  values:
    web:
      col^
";
    assert_eq!(editor.offers("apps/shop.yaml", release), ["colour", "greeting"]);
    editor.write("apps/shop.yaml", &release.replace('^', "our: red"));
    assert_eq!(
        editor.places("definition", "apps/shop.yaml", "co^lour"),
        ["my shop/values.yaml:4:colour"]
    );
}
