#!/bin/sh
# Installs Tollbar by each route, outside the checkout, and runs tests/install on it: install-check.sh TARGET
# The cargo routes install the last commit, without changes that have not been committed.
set -eu

work=$(mktemp -d)
# Cargo names its own copies of a repository after it.
name=tollbar-install-check
forget_source() { rm -rf "${work:?}/$name" "${CARGO_HOME:-$HOME/.cargo}"/git/*/"$name"-*; }
trap 'forget_source; rm -rf "$work"' EXIT
trap 'exit 130' INT TERM

check() {
  folder=$1
  shift
  TOLLBAR_BIN_DIR=$folder npm --prefix tests test -- --config install/vitest.config.ts "$@"
}

dpkg-deb --raw-extract "$1"/deb/tollbar_*.deb "$work/deb"
check "$work/deb/usr/bin"

git clone --quiet . "$work/$name"
for package in tollbar tollbar-desktop; do
  # In the checkout's own target folder, cargo would take the clone's crates for the checkout's.
  cargo install --debug --locked --git "file://$work/$name" --root "$work/cargo" --target-dir "$1/install" "$package"
done
forget_source
check "$work/cargo/bin" first-sale
