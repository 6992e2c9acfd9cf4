#!/bin/sh
# Packs a build as an archive and, given nfpm, as a .deb and an .rpm, with checksums.
# Run it at the top of the repository.
# Usage: dist.sh BUILD_FOLDER DIST_FOLDER [ABSOLUTE_PATH_OF_NFPM]
set -eu
umask 022

go=${GO:-go}
build=$1
dist=$(mkdir -p "$2" && cd "$2" && pwd)
nfpm=${3:-}
root=$PWD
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
		./plugins/... ./cmd/... >"$work/modules"
	sort -u "$work/modules" | while read -r module folder; do
		printf '==== %s\n\n' "$module"
		cat "$folder"/LICENSE*
		echo
	done
}

# The archive is the part of a built checkout that install.sh reads.
make_archive() {
	mkdir -p "$tree/build" "$tree/scripts"
	cp -P "$build"/flb-filter_*.so "$build"/out_*.so "$build/weir" "$build/loggen" "$tree/build/"
	cp scripts/install.sh "$tree/scripts/"
	cp -R conf docs LICENSE "$tree/"
	find . -maxdepth 1 -name '*.md' -exec cp {} "$tree/" \;
	linked_licenses >"$tree/LICENSE.libraries"
	tar -C "$work" --sort=name --owner=0 --group=0 --numeric-owner --mode=a+rX -czf "$dist/$name.tar.gz" "$name"
}

make_packages() {
	PREFIX=/usr DESTDIR=$work "$tree/scripts/install.sh" >/dev/null
	plugins=$(cd plugins && echo * | sed 's/ /, /g')
	cd "$work"
	for packager in deb rpm; do
		WEIR_VERSION=$version WEIR_ARCH=$arch WEIR_GLIBC=$glibc WEIR_PLUGINS=$plugins \
			"$nfpm" package --config "$root/scripts/nfpm.yaml" --packager "$packager" --target "$dist" >/dev/null
	done
}

make_archive
[ -z "$nfpm" ] || make_packages
cd "$dist"
sha256sum weir[-_]"$version"[-_]* >SHA256SUMS
cat SHA256SUMS
