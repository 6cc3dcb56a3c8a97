# The form of Helm 3, which Helm 4 reads too.
name: chartlint
version: 0.1.0
usage: lint a chart with chartlint
description: Lint Helm charts and Kubernetes manifests, with no cluster or network.
platformCommand:
  - command: ${HELM_PLUGIN_DIR}/helm-plugin/run
hooks:
  install: '"$HELM_PLUGIN_DIR/helm-plugin/install"'
  update: '"$HELM_PLUGIN_DIR/helm-plugin/install"'
