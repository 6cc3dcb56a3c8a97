# shellcheck shell=bash
# What the steps that install chartlint or run its integrations share. Each works in $scratch.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/chartlint-ci
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir -p "$cache"

# These steps test that a build works, not how fast it runs, and they share the dependencies.
export CARGO_TARGET_DIR=$cache/install-target
export CARGO_PROFILE_RELEASE_LTO=off CARGO_PROFILE_RELEASE_OPT_LEVEL=0
export CARGO_PROFILE_RELEASE_CODEGEN_UNITS=64

export GIT_AUTHOR_NAME=ci GIT_AUTHOR_EMAIL=ci@example.invalid
export GIT_COMMITTER_NAME=ci GIT_COMMITTER_EMAIL=ci@example.invalid

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# Puts these Python packages on PATH.
use_python_tools() {
  [[ -x $cache/integrations/bin/pip ]] || python3 -m venv "$cache/integrations"
  "$cache/integrations/bin/pip" install --quiet --disable-pip-version-check "$@"
  PATH=$cache/integrations/bin:$PATH
}

# Puts a program of conda-forge on PATH. Usage: use_conda_package FOLDER PROGRAM PACKAGE=VERSION
use_conda_package() {
  [[ -x $cache/$1/bin/$2 ]] ||
    micromamba create --yes --quiet --prefix "$cache/$1" --override-channels --channel conda-forge "$3"
  PATH=$cache/$1/bin:$PATH
}

# Makes a git repository of a folder.
commit_all() {
  git -C "$1" init --quiet
  git -C "$1" add --all
  git -C "$1" commit --quiet --message "Add everything"
}

# Copies this checkout, as it is now, into a repository of its own at $1.
snapshot() {
  mkdir -p "$1"
  git -C "$root" ls-files -z --cached --others --exclude-standard |
    tar -C "$root" --null --ignore-failed-read --files-from - -cf - | tar -C "$1" -xf -
  commit_all "$1"
}
