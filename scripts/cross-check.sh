#!/bin/sh
# Type-checks the code for macOS and Windows, on Linux: cross-check.sh TARGET
set -eu

targets="aarch64-apple-darwin x86_64-pc-windows-msvc"
toolchain=$1/tools/rust
# conda-forge has both standard libraries for this version.
version=1.96.0

has_targets() {
  for target in $targets; do [ -d "$("$1" --print target-libdir --target "$target" 2>/dev/null)" ] || return; done
}

from_conda_forge() {
  command -v micromamba >/dev/null || return
  rm -rf "$toolchain"
  micromamba create --yes --quiet --prefix "$toolchain" --override-channels --channel conda-forge --no-deps \
    "rust=$version" "rust-std-$(rustc --print host-tuple)=$version" \
    "rust-std-aarch64-apple-darwin=$version" "rust-std-x86_64-pc-windows-msvc=$version=unix_0"
}

# shellcheck disable=SC2086
if has_targets rustc; then
  :
elif has_targets "$toolchain/bin/rustc" || from_conda_forge; then
  export RUSTC="$toolchain/bin/rustc"
elif ! rustup target add $targets; then
  echo "The standard libraries for $targets could not be installed. Install rustup or micromamba, then run this again." >&2
  exit 1
fi

stub=$PWD/scripts/no-c-compiler.sh
for target in $targets; do
  suffix=$(echo "$target" | tr - _)
  env "CC_$suffix=$stub" "CXX_$suffix=$stub" "AR_$suffix=$stub" "RC_$suffix=llvm-rc" \
    cargo check --workspace --locked --target "$target" --target-dir "$1/cross"
done
