name: Release

# A version tag makes a draft release. A run by hand only builds the bundles.
on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions: {}

defaults:
  run:
    shell: bash

jobs:
  bundle:
    strategy:
      fail-fast: false
      matrix:
        include:
          # The oldest Ubuntu with WebKitGTK 4.1, so that the package installs on newer systems too.
          - { os: ubuntu-22.04, files: target/deb/*.deb }
          - { os: macos-15, bundle: dmg, files: target/release/bundle/dmg/*.dmg }
          - { os: macos-15-intel, bundle: dmg, files: target/release/bundle/dmg/*.dmg }
          - { os: windows-2025, bundle: nsis, exe: .exe, files: target/release/bundle/nsis/*.exe }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-node@820762786026740c76f36085b0efc47a31fe5020 # v7.0.0
        with:
          node-version: 24
          package-manager-cache: false
      - name: Install Rust
        run: rustup toolchain install 1.95.0 --profile minimal --no-self-update && rustup default 1.95.0

      - name: Build the Debian package
        if: runner.os == 'Linux'
        run: make deb
      - name: Build the bundle
        if: runner.os != 'Linux'
        env:
          BUNDLE: ${{ matrix.bundle }}
          EXE: ${{ matrix.exe }}
        run: |
          npm --prefix packaging ci --no-audit --no-fund
          npm --prefix ui ci --no-audit --no-fund
          npm --prefix ui run build
          cargo build --release --workspace --locked
          # Tauri takes a second binary only under a name that ends with its platform.
          cp "target/release/tollbar$EXE" "target/release/tollbar-$(rustc --print host-tuple)$EXE"
          packaging/node_modules/.bin/tauri bundle --ci --bundles "$BUNDLE" --config packaging/tauri.bundle.json

      - name: Check that the tag is the version
        if: github.ref_type == 'tag'
        run: test "$(target/release/tollbar --version)" = "tollbar ${GITHUB_REF_NAME#v}"
      - name: Make a first sale
        env:
          TOLLBAR_DATA_DIR: ${{ runner.temp }}/tollbar
          TOLLBAR_KEYCHAIN: "off"
        run: |
          target/release/tollbar server add docs --sample docs
          target/release/tollbar price set docs search_docs 0.01
          target/release/tollbar try docs search_docs '{"query": "refunds"}'
          target/release/tollbar audit
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: ${{ matrix.os }}
          path: ${{ matrix.files }}
          if-no-files-found: error

  # The only job that can write, and it runs none of the project's code.
  draft:
    if: github.ref_type == 'tag'
    needs: bundle
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          merge-multiple: true
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum -- * > "$RUNNER_TEMP/SHA256SUMS"
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes ./* "$RUNNER_TEMP/SHA256SUMS"
