#!/usr/bin/env bash
# Inputs come through the environment, and each line of one is a single argument.
set -euo pipefail

arguments=(--format github)

# Adds each line of $2 that is not blank, with $1 before it.
add() {
  local line
  while read -r line; do
    line=${line%$'\r'}
    [[ -z $line ]] || arguments+=("$1$line")
  done <<<"$2"
}

add --k8s= "$INPUT_K8S"
add --values= "$INPUT_VALUES"
add --changed-since= "$INPUT_CHANGED_SINCE"
add --upgrade-from= "$INPUT_UPGRADE_FROM"
add --fail-on= "$INPUT_FAIL_ON"
add --config= "$INPUT_CONFIG"
add --report=sarif= "$INPUT_SARIF_FILE"
add "" "$INPUT_ARGS"
arguments+=(--)
add "" "$INPUT_PATHS"

exec "$CHARTLINT" "${arguments[@]}"
