name: Release

on:
  push:
    tags: ["v[0-9]*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      matrix:
        include:
          - { target: x86_64-unknown-linux-musl, runner: ubuntu-24.04 }
          - { target: aarch64-unknown-linux-musl, runner: ubuntu-24.04-arm }
          - { target: x86_64-apple-darwin, runner: macos-latest }
          - { target: aarch64-apple-darwin, runner: macos-latest }
          - { target: x86_64-pc-windows-msvc, runner: windows-latest }
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Check that the tag is the crate's version
        run: grep -q "^version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - name: Build the binary and the wheel
        run: |
          rustup target add "$TARGET"
          # The allocator of the Linux builds is written in C.
          [[ $RUNNER_OS != Linux ]] || { sudo apt-get update && sudo apt-get install -y musl-tools; }
          tags=()
          # A static binary runs under either C library.
          [[ $RUNNER_OS != Linux ]] || tags=(--compatibility manylinux2014 musllinux_1_2)
          pipx run maturin build --release --target "$TARGET" --out dist ${tags[@]+"${tags[@]}"}
      - name: Pack the binary
        run: .github/pack.sh "target/$TARGET/release" "$TARGET" dist
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - name: Add the completions, the manual page and the schema
        run: |
          tar -xzf dist/chartlint-x86_64-unknown-linux-musl.tar.gz chartlint
          ./chartlint man > dist/chartlint.1
          ./chartlint schema > dist/chartlint.schema.json
          for shell in bash zsh fish; do ./chartlint completions "$shell" > "dist/chartlint.$shell"; done
          (cd dist && sha256sum -- *) > SHA256SUMS
      - name: Create the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes dist/* SHA256SUMS
