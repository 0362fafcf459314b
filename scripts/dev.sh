#!/bin/sh
# Runs a debug build of the app on Vite's development server, and ends that server with it.
set -eu

(cd ui && exec node_modules/.bin/vite --clearScreen false) &
vite=$!
trap 'kill "$vite"' EXIT
trap 'exit 130' INT TERM

cargo run --locked -p tollbar-desktop --no-default-features
