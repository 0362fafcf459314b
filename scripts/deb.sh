#!/bin/sh
# Packs the release binaries as TARGET/deb/tollbar_VERSION_ARCH.deb: deb.sh TARGET
set -eu
umask 022

binaries=$1/release
out=$1/deb
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
root=$work/debian/tollbar
share=$root/usr/share

put() { install -D -m 644 "$1" "$2"; }
completions() { "$binaries/tollbar" completions "$1" >"$work/completions" && put "$work/completions" "$2"; }

install -D --strip -t "$root/usr/bin" "$binaries/tollbar" "$binaries/tollbar-desktop"
put packaging/tollbar.service "$root/usr/lib/systemd/system/tollbar.service"
put packaging/apparmor/tollbar "$share/tollbar/apparmor/tollbar"
put packaging/tollbar-desktop.desktop "$share/applications/tollbar-desktop.desktop"
for icon in 32x32:32x32.png 128x128:128x128.png 256x256:128x128@2x.png 512x512:icon.png scalable:icon.svg; do
  put "icons/${icon#*:}" "$share/icons/hicolor/${icon%:*}/apps/tollbar-desktop.${icon##*.}"
done
completions bash "$share/bash-completion/completions/tollbar"
completions fish "$share/fish/vendor_completions.d/tollbar.fish"
completions zsh "$share/zsh/vendor-completions/_tollbar"
put LICENSE-MIT "$share/doc/tollbar/copyright"
find README.md CHANGELOG.md LICENSE-* docs -type f | while read -r page; do put "$page" "$share/doc/tollbar/$page"; done

# dpkg-shlibdeps only runs beside a debian/control.
touch "$work/debian/control"
install -D -t "$root/DEBIAN" packaging/debian/postinst packaging/debian/prerm
put packaging/debian/triggers "$root/DEBIAN/triggers"
depends=$(cd "$work" && dpkg-shlibdeps -O "$root"/usr/bin/*)
# A tilde sorts 1.0.0-rc.1 before 1.0.0.
version=$("$binaries/tollbar" --version | sed 's/.* //; s/-/~/')
cat packaging/debian/control - >"$root/DEBIAN/control" <<END
Version: $version
Architecture: $(dpkg --print-architecture)
Installed-Size: $(du -sk "$root/usr" | cut -f 1)
Depends: bubblewrap, ${depends#shlibs:Depends=}
END
(cd "$root" && find usr -type f -exec md5sum {} + >DEBIAN/md5sums)

rm -rf "$out"
mkdir -p "$out"
dpkg-deb --root-owner-group -Zxz -z3 --build "$root" "$out"
