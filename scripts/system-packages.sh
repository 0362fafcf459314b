#!/bin/sh
# Makes sure that the system has what a make target needs: system-packages.sh build|check|test|deb|install-check|cross-check
# Installs what is missing on Debian and Ubuntu, and names it anywhere else.
set -eu

packages=""
missing=""

has() { command -v "$1" >/dev/null 2>&1; }
has_library() { pkg-config --exists "$1"; }
has_libfaketime() { find /usr/lib/ /usr/lib64/ -maxdepth 3 -name libfaketimeMT.so.1 | grep -q .; }

# need PACKAGE DESCRIPTION CHECK...
need() {
  package=$1 description=$2
  shift 2
  "$@" >/dev/null 2>&1 && return
  packages="$packages $package"
  missing="$missing
  $description (Debian: $package)"
}

fail() {
  echo "$1" >&2
  exit 1
}

has cargo || fail "Rust is missing. Install it with rustup, then run this again."
has npm || fail "Node is missing. Install Node 20.19 or later, with npm, then run this again."

need build-essential "a C toolchain" has cc
if [ "$(uname)" = Linux ]; then
  need pkg-config "pkg-config" has pkg-config
  need libwebkit2gtk-4.1-dev "WebKitGTK 4.1 with its headers" has_library webkit2gtk-4.1
  need libdbus-1-dev "D-Bus with its headers" has_library dbus-1
  need bubblewrap "bubblewrap" has bwrap
fi

if [ "${1:-}" = test ]; then
  [ "$(uname)" = Linux ] || fail "The black-box tests need Linux. Elsewhere, run: cargo test --workspace"
  need webkit2gtk-driver "WebKitWebDriver" has WebKitWebDriver
  need xvfb "Xvfb" has Xvfb
  need chromium "Chromium" has chromium
  need dbus-daemon "D-Bus" has dbus-daemon
  need gnome-keyring "GNOME Keyring" has gnome-keyring-daemon
  need dbus-bin "dbus-send" has dbus-send
  need openbox "Openbox" has openbox
  need wmctrl "wmctrl" has wmctrl
  need age "age" has age
  need b3sum "b3sum" has b3sum
  need strace "strace" has strace
  need wrk "wrk" has wrk
  need sqlite3 "the SQLite shell" has sqlite3
  need util-linux "prlimit" has prlimit
  need iproute2 "ip" sh -c "PATH=\$PATH:/usr/sbin:/sbin command -v ip"
  need libfaketime "libfaketime" has_libfaketime
  need openssh-client "the SSH client" has ssh
  need openssh-server "sshd" test -x /usr/sbin/sshd
  need libnss-wrapper "nss_wrapper" sh -c "/sbin/ldconfig -p | grep libnss_wrapper"
  need nginx "nginx" test -x /usr/sbin/nginx
  need openssl "OpenSSL" has openssl
  need python3-venv "Python 3 with venv" python3 -c "import ensurepip"
  if has python3 && ! python3 -c "import sys; sys.exit(sys.version_info < (3, 11))"; then
    fail "The Python SDK's tests need Python 3.11 or later. Put one first on PATH as python3, then run this again."
  fi
fi

if [ "${1:-}" = test ] || [ "${1:-}" = check ]; then
  need curl "curl" has curl
  if ! cargo fmt --version >/dev/null 2>&1 || ! cargo clippy --version >/dev/null 2>&1; then
    has rustup || fail "rustfmt or clippy is missing. Install both, then run this again."
    rustup component add rustfmt clippy
  fi
fi

case ${1:-} in
  deb) need dpkg-dev "dpkg-shlibdeps" has dpkg-shlibdeps ;;
  cross-check) need llvm "llvm-rc" has llvm-rc ;;
  install-check)
    need git "Git" has git
    need webkit2gtk-driver "WebKitWebDriver" has WebKitWebDriver
    need xvfb "Xvfb" has Xvfb
    need desktop-file-utils "desktop-file-validate" has desktop-file-validate
    need systemd "systemd-analyze" has systemd-analyze
    ;;
esac

[ -n "$packages" ] || exit 0
echo "These are missing:$missing" >&2
has apt-get || fail "Install them with your package manager, then run this again."

sudo=""
if [ "$(id -u)" != 0 ]; then
  has sudo || fail "Run this as root, then try again: apt-get install$packages"
  echo "Installing them with sudo apt-get, which may ask for your password." >&2
  sudo=sudo
fi

# Debian starts a server as it installs it. The tests run their own on loopback, so these would only open ports.
units=""
case $packages in *openssh-server*) units="$units ssh.service ssh.socket" ;; esac
case $packages in *nginx*) units="$units nginx.service" ;; esac
if [ -n "$units" ] && [ -d /run/systemd/system ]; then
  echo "These system services will be left off:$units" >&2
  trap '$sudo systemctl unmask --runtime $units; $sudo systemctl disable $units || true' EXIT
  trap 'exit 130' INT TERM
  # shellcheck disable=SC2086
  $sudo systemctl mask --runtime $units
elif [ -n "$units" ]; then
  echo "Your system may start these once they are installed, though the tests do not need it to:$units" >&2
fi

# One unreachable source fails the update, though the others may hold all that is needed.
$sudo apt-get update || true
# shellcheck disable=SC2086
$sudo env DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends $packages
