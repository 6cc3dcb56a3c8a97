//! What a caller gets beside the text: origins, omissions, bounds, and builds from memory.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use chartlint_kustomize::{Build, Files, Found, Node, OmissionKind, Options, ProblemKind, build};
use source::{SourceFile, Span, normalize};

struct Memory(BTreeMap<PathBuf, Vec<u8>>);

impl Files for Memory {
    fn find(&self, path: &Path) -> io::Result<Found> {
        let first = self.0.range(path.to_owned()..).next().filter(|it| it.0.starts_with(path));
        let (first, _) = first.ok_or(io::ErrorKind::NotFound)?;
        Ok(Found { path: path.to_owned(), is_folder: first != path })
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        Ok(self.0[path].clone())
    }
}

impl Memory {
    fn new<T: AsRef<[u8]>>(files: impl IntoIterator<Item = (impl AsRef<Path>, T)>) -> Self {
        let file = |(name, text): (_, T)| (normalize(AsRef::as_ref(&name)), text.as_ref().into());
        Self(files.into_iter().map(file).collect())
    }

    /// Builds `top/app`, and reads nothing outside `top`.
    fn build_with<'a>(&'a self, change: impl FnOnce(&mut Options<'a>)) -> Build {
        let mut options = Options::new(self, Path::new("top"));
        change(&mut options);
        build(Path::new("top/app"), options)
    }

    fn build(&self) -> Build {
        self.build_with(|_| {})
    }
}

fn kinds(built: &Build) -> Vec<ProblemKind> {
    built.problems.iter().map(|problem| problem.kind).collect()
}

const ROOT: &str = "top/app/kustomization.yaml";
const SECRET: &str = "{apiVersion: v1, kind: Secret, metadata: {name: a}}";

const POD: &str = "\
apiVersion: v1
kind: Pod
metadata:
  name: web
spec:
  hostname: old
  containers:
    - name: web
      image: web:1
";

const OVERLAY: &str = r#"resources: [../base]
namespace: shop
images:
  - name: web
    newTag: two
patches:
  - patch: |
      apiVersion: v1
      kind: Pod
      metadata: {name: web}
      spec:
        hostname: patched
  - target: {kind: Pod}
    patch: "- {op: add, path: /spec/subdomain, value: added}"
configMapGenerator:
  - name: settings
    literals: [MODE=fast]
    envs: [a.env]
"#;

fn overlay(save: fn(&str) -> String) -> Build {
    let files = [
        (ROOT, OVERLAY),
        ("top/app/a.env", "# Why.\nLEVEL=high\n"),
        ("top/base/kustomization.yaml", "resources: [pod.yaml]"),
        ("top/base/pod.yaml", POD),
    ];
    Memory::new(files.map(|(name, text)| (name, save(text)))).build()
}

#[test]
fn each_key_and_value_leads_to_the_text_to_edit() {
    let windows = |text: &str| format!("\u{FEFF}{}", text.replace('\n', "\r\n"));
    assert_eq!(overlay(windows).text(), overlay(str::to_owned).text());
    for built in [overlay(str::to_owned), overlay(windows)] {
        let origin = |printed: &str| {
            let mut objects = built.objects.iter();
            let (object, at) = objects.find_map(|it| Some((it, it.text().find(printed)?))).unwrap();
            let span = object.origin_of(at..at + printed.len());
            format!("{span} {}", String::from_utf8_lossy(span.text()))
        };
        assert_eq!(origin("hostname"), "top/base/pod.yaml:6:3 hostname");
        assert_eq!(origin("patched"), "top/app/kustomization.yaml:12:19 patched");
        assert_eq!(origin("added"), "top/app/kustomization.yaml:14:55 added");
        assert_eq!(origin("web:two"), "top/app/kustomization.yaml:5:13 two");
        assert_eq!(origin("shop"), "top/app/kustomization.yaml:2:12 shop");
        assert_eq!(origin("MODE"), "top/app/kustomization.yaml:17:16 MODE");
        assert_eq!(origin("fast"), "top/app/kustomization.yaml:17:21 fast");
        assert_eq!(origin("high"), "top/app/a.env:2:7 high");
        assert_eq!(built.files.len(), 4);
        assert!(built.folders.iter().eq(&["top/app", "top/base"].map(|it| normalize(it.as_ref()))));
    }
}

#[test]
fn the_build_goes_on_without_what_it_would_fetch_or_run() {
    let root = "
resources: [https://example.com/a.yaml, 'github.com/a/b?ref=v1', git@example.com:a/b, a.yaml]
helmCharts: [{name: c, repo: https://example.com}]
generators: ['{apiVersion: a/v1, kind: Decrypt, metadata: {name: a}}']
patches: [{patch: '{kind: Pod, metadata: {name: remote}}'}]
images: [{name: remote, newTag: a}]";
    let built = Memory::new([(ROOT, root), ("top/app/a.yaml", SECRET)]).build();
    use OmissionKind::{Chart, Plugin, Remote};
    let omitted: Vec<_> = built.omissions.iter().map(|omission| omission.kind).collect();
    assert_eq!(omitted, [Remote, Remote, Remote, Chart, Plugin]);
    assert!(built.is_partial);
    assert_eq!((built.objects.len(), built.problems, built.remarks), (1, vec![], vec![]));
}

#[test]
fn the_restriction_can_be_lifted_but_the_top_folder_holds() {
    let files = Memory::new([
        (ROOT, "resources: [../a.yaml, ../../b.yaml]"),
        ("top/a.yaml", SECRET),
        ("b.yaml", POD),
    ]);
    assert_eq!(kinds(&files.build()), [ProblemKind::Outside; 2]);
    let built = files.build_with(|options| options.is_unrestricted = true);
    assert_eq!((kinds(&built), built.objects.len()), (vec![ProblemKind::Outside], 1));
}

#[cfg(unix)]
#[test]
fn a_link_does_not_lead_out_of_the_top_folder() {
    let folder = tempfile::tempdir().unwrap();
    let top = folder.path().join("top");
    std::fs::create_dir(&top).unwrap();
    std::fs::write(folder.path().join("outside.yaml"), SECRET).unwrap();
    std::fs::write(top.join("kustomization.yaml"), "resources: [link.yaml]").unwrap();
    std::os::unix::fs::symlink("../outside.yaml", top.join("link.yaml")).unwrap();
    let disk = source::FileSystem::default();
    let options = Options::new(&disk, &top);
    let built = build(&top, Options { is_unrestricted: true, ..options });
    assert_eq!((kinds(&built), built.objects.len()), (vec![ProblemKind::Outside], 0));
}

#[test]
fn a_caller_adds_fields_or_gives_the_whole_kustomization() {
    let file = SourceFile::new("flux.yaml", "{namespace: given, resources: [a.yaml]}".into());
    let document = yaml::parse_first(&file.bytes).unwrap();
    let additions = Node::from_yaml(document.root(), &|range| Span::new(&file, range));
    let own = [(ROOT, "{namespace: own, resources: [b.yaml]}"), ("top/app/b.yaml", POD)];
    for count in [0, 2] {
        let files = Memory::new(own[..count].iter().copied().chain([("top/app/a.yaml", SECRET)]));
        let built = files.build_with(|options| options.additions = Some(additions.clone()));
        assert_eq!(built.text().matches("namespace: given").count(), 1 + count / 2);
        let at = built.objects[0].text().find("given").unwrap();
        assert_eq!(built.objects[0].origin_of(at..at + 5).to_string(), "flux.yaml:1:13");
    }
}

#[test]
fn opaque_text_is_unknown_and_no_problem() {
    let root = "
resources: [whole.yaml]
secretGenerator: [{name: a, literals: ['a=ENC[x]', b=plain]}]";
    let files = Memory::new([(ROOT, root), ("top/app/whole.yaml", "data: ENC[y]")]);
    let built = files.build_with(|options| options.is_opaque = &|text| text.contains("ENC["));
    let data = format!("a: {}\n  b: cGxhaW4=\n", chartlint_kustomize::UNKNOWN_WORD);
    assert!(built.text().contains(&data), "{}", built.text());
    assert_eq!((kinds(&built), built.omissions[0].kind), (vec![], OmissionKind::Opaque));
}

#[test]
fn what_grows_without_end_is_refused() {
    let chain = |length: usize, uses: &str| {
        let level = |at: usize| {
            let uses = uses.replace("NEXT", &format!("../{}", at + 1));
            (format!("top/{at}/kustomization.yaml"), format!("resources: [{uses}]"))
        };
        let ends =
            [(ROOT.into(), "resources: [../0]".into()), (level(length).0, "resources: []".into())];
        Memory::new((0..length).map(level).chain(ends)).build()
    };
    assert_eq!(kinds(&chain(100, "NEXT")), [ProblemKind::Limit]);
    assert_eq!(kinds(&chain(40, "NEXT, NEXT")), [ProblemKind::Limit]);

    let patched = |operations: String| {
        let root = format!(
            "{{resources: [a.yaml], patches: [{{target: {{}}, patch: '--- [{operations}]'}}]}}"
        );
        let object = format!("{{kind: A, metadata: {{name: a}}, a: [{}]}}", "x".repeat(1 << 20));
        Memory::new([(ROOT, root), ("top/app/a.yaml", object)]).build()
    };
    let doubled = patched("{op: copy, from: /a, path: /a/-},".repeat(40));
    assert_eq!(kinds(&doubled), [ProblemKind::Limit]);
    let wrap = "{op: add, path: /b, value: []}, {op: move, from: /a, path: /b/-}, {op: move, from: /b, path: /a},";
    assert_eq!(kinds(&patched(wrap.repeat(450))), [ProblemKind::Limit]);
}
