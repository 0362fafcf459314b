# Ends one server's processes when its input closes, which happens however Tollbar ends.
# Input: the process group, on one line. $1: the variable that marks the server's environment.
trap '' HUP INT TERM
read -r group
read -r _

# A process that left the group, as a headless browser does, still carries the mark. Linux only.
marked() {
  for file in $(grep -lsxzF -- "$1" /proc/[0-9]*/environ); do
    file=${file#/proc/}
    echo "${file%/environ}"
  done
}

# Succeeds if any process was there to be signalled.
signal() {
  found=1
  for target in ${group:+"-$group"} $(marked "$2"); do
    kill -s "$1" -- "$target" && found=0
  done
  return $found
}

signal TERM "$1" || exit 0
for pause in 0.02 0.08 0.2 0.3 0.4; do
  sleep "$pause"
  signal 0 "$1" || exit 0
done
signal KILL "$1"
