# Any file may belong to a chart, so chartlint gets them all and picks. `always_run` covers a commit
# that only deletes, and `verbose` shows warnings when the hook passes.
- id: chartlint
  name: chartlint
  description: Lint Helm charts and Kubernetes manifests. Builds chartlint from source.
  entry: chartlint --pre-commit
  # maturin builds with Cargo.lock, which `language: rust` would ignore.
  language: python
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  always_run: true
  require_serial: true
  verbose: true
  minimum_pre_commit_version: 3.2.0

- id: chartlint-system
  name: chartlint
  description: Lint Helm charts and Kubernetes manifests, with the chartlint on PATH.
  entry: chartlint --pre-commit
  language: system
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  always_run: true
  require_serial: true
  verbose: true
  minimum_pre_commit_version: 3.2.0
