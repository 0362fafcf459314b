#!/bin/sh
# Provides actionlint and ShellCheck in DIR/bin, unless both are on PATH: workflow-tools.sh DIR
set -eu

has() { command -v "$1" >/dev/null; }

has actionlint && has shellcheck && exit
if ! has micromamba; then
  echo "Install actionlint and ShellCheck, or micromamba to fetch them, then run this again." >&2
  exit 1
fi
rm -rf "$1"
micromamba create --yes --quiet --prefix "$1" --override-channels --channel conda-forge actionlint=1.7.12 shellcheck=0.11.0
