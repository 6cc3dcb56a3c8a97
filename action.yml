name: chartlint
description: Lint Helm charts and Kubernetes manifests, and annotate the lines to edit
author: the chartlint authors
branding:
  icon: anchor
  color: blue

inputs:
  paths:
    description: Charts, manifests or folders of both, one a line
    default: .
  k8s:
    description: Kubernetes versions, such as 1.28, 1.28,1.33 or 1.27..1.33
    default: ""
  values:
    description: Values files, one a line
    default: ""
  changed-since:
    description: Lint only what differs from this git revision (needs fetch-depth 0)
    default: ""
  upgrade-from:
    description: Also check helm upgrade from this git revision (needs fetch-depth 0) or chart
    default: ""
  fail-on:
    description: The least level that fails the step (error, warning, note or never)
    default: ""
  config:
    description: The configuration, if not the nearest chartlint.toml
    default: ""
  sarif-file:
    description: Where to write a SARIF report
    default: ""
  args:
    description: Further arguments, one a line
    default: ""
  binary:
    description: An installed chartlint, to use instead of this action's own version
    default: ""

runs:
  using: composite
  steps:
    - name: Install chartlint
      id: install
      shell: bash
      env:
        INPUT_BINARY: ${{ inputs.binary }}
        ACTION_REPOSITORY: ${{ github.action_repository }}
        ACTION_REF: ${{ github.action_ref }}
      run: bash "$GITHUB_ACTION_PATH/.github/action/install.sh"

    - name: Run chartlint
      shell: bash
      env:
        CHARTLINT: ${{ steps.install.outputs.binary }}
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_K8S: ${{ inputs.k8s }}
        INPUT_VALUES: ${{ inputs.values }}
        INPUT_CHANGED_SINCE: ${{ inputs.changed-since }}
        INPUT_UPGRADE_FROM: ${{ inputs.upgrade-from }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_SARIF_FILE: ${{ inputs.sarif-file }}
        INPUT_ARGS: ${{ inputs.args }}
      run: bash "$GITHUB_ACTION_PATH/.github/action/lint.sh"
