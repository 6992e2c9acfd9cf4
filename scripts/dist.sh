#!/bin/sh
# Packs a build as an archive and a .deb, with checksums. Run it at the top of the repository.
# Usage: dist.sh BUILD_FOLDER DIST_FOLDER
set -eu
umask 022

go=${GO:-go}
build=$1
dist=$2
version=$(sed -n 's/^const Version = "\(.*\)"$/\1/p' pkg/runner/version.go)
# These two are read from the build itself, so a package cannot claim what its files are not.
arch=$("$go" version -m "$build/weir" | sed -n 's/.*GOARCH=//p')
glibc=$(readelf -V "$build"/flb-filter_*.so | sed -n 's/.*Name: GLIBC_\([0-9.]*\).*/\1/p' | sort -V | tail -n 1)

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
name=weir-$version-linux-$arch
tree=$work/$name

linked_licenses() {
	CGO_ENABLED=1 "$go" list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' \
		./plugins/... ./cmd/weir >"$work/modules"
	sort -u "$work/modules" | while read -r module folder; do
		printf '==== %s\n\n' "$module"
		cat "$folder"/LICENSE*
		echo
	done
}

# The archive is the part of a built checkout that install.sh reads.
make_archive() {
	mkdir -p "$tree/build" "$tree/scripts"
	cp -P "$build"/flb-filter_*.so "$build"/out_*.so "$build/weir" "$tree/build/"
	cp scripts/install.sh "$tree/scripts/"
	cp -R conf docs LICENSE "$tree/"
	find . -maxdepth 1 -name '*.md' -exec cp {} "$tree/" \;
	linked_licenses >"$tree/LICENSE.libraries"
	tar -C "$work" --sort=name --owner=0 --group=0 --numeric-owner --mode=a+rX -czf "$dist/$name.tar.gz" "$name"
}

make_deb() {
	PREFIX=/usr DESTDIR=$work/deb "$tree/scripts/install.sh" >/dev/null
	install -D -m 644 LICENSE "$work/deb/usr/share/doc/weir/copyright"
	mkdir "$work/deb/DEBIAN"
	cat >"$work/deb/DEBIAN/control" <<-END
		Package: weir
		Version: $version
		Architecture: $arch
		Maintainer: The Weir authors
		Installed-Size: $(du -sk "$work/deb/usr" | cut -f 1)
		Depends: libc6 (>= $glibc)
		Enhances: fluent-bit
		Section: admin
		Priority: optional
		Description: stream operators for Fluent Bit
		 The plugins $(cd plugins && echo * | sed 's/ /, /g'),
		 and the weir command, which runs them on a file.
	END
	dpkg-deb --root-owner-group -Zgzip --build "$work/deb" "$dist/weir_${version}_$arch.deb" >/dev/null
}

mkdir -p "$dist"
make_archive
if command -v dpkg-deb >/dev/null; then
	make_deb
else
	echo 'dist.sh: dpkg-deb is not installed, so there is no .deb' >&2
fi
cd "$dist"
sha256sum weir[-_]"$version"[-_]* >SHA256SUMS
cat SHA256SUMS
