#!/usr/bin/env bash
# Stands in for `pyenv exec PROGRAM ARGUMENT...` on a computer without pyenv, and chooses a version as it does.
set -eu

version=${PYENV_VERSION:-$(cat .python-version 2>/dev/null || cat "$PYENV_ROOT/version")}
export PATH="$PYENV_ROOT/versions/$version/bin:$PATH"
exec "$PYENV_ROOT/versions/$version/bin/$2" "${@:3}"
