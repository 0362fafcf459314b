#!/bin/sh
# Provides DIR/bin/node, of version 22 or later, which the conformance suite needs: newer-node.sh DIR
set -eu

version=24.16.0
case $1 in
  /*) folder=$1 ;;
  *) folder=$PWD/$1 ;;
esac

is_new_enough() { "$1" -e 'process.exit(parseInt(process.versions.node) >= 22 ? 0 : 1)' 2>/dev/null; }

link() {
  mkdir -p "$folder/bin"
  ln -sf "$1" "$folder/bin/node"
}

from_conda_forge() {
  command -v micromamba >/dev/null &&
    micromamba create --yes --quiet --prefix "$folder" --override-channels --channel conda-forge "nodejs=$version"
}

from_npm() {
  rm -rf "$folder"
  npm install --prefix "$folder" --no-audit --no-fund "node@$version"
  link "$folder/node_modules/node/bin/node"
}

rm -rf "$folder"
if is_new_enough node; then
  link "$(node -p process.execPath)"
else
  from_conda_forge || from_npm
fi

is_new_enough "$folder/bin/node" && exit
echo "Node $version could not be installed. Put Node 22 or later first on PATH, then run this again." >&2
exit 1
