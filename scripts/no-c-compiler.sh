#!/bin/sh
# Stands in for another system's C compiler and archiver, by leaving an empty file for each output.
# Build scripts insist on them, though a type check links nothing.
previous=
for word in "$@"; do
  case $previous in -o | /fo) : >"$word" ;; esac
  case $word in
    -Fo*) : >"${word#-Fo}" ;;
    -out:*) : >>"${word#-out:}" ;;
    *.a) : >>"$word" ;;
  esac
  previous=$word
done
