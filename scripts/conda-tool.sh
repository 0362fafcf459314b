#!/bin/sh
# Provides a program in DIR/bin, unless it is on PATH: conda-tool.sh DIR NAME VERSION
set -eu

has() { command -v "$1" >/dev/null; }

has "$2" && exit
if ! has micromamba; then
  echo "Install $2, or micromamba to fetch it, then run this again." >&2
  exit 1
fi
if [ -d "$1/conda-meta" ]; then verb=install; else verb=create; fi
micromamba "$verb" --yes --quiet --prefix "$1" --override-channels --channel conda-forge "$2=$3"
