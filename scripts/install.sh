#!/bin/sh
# Installs Weir from a built checkout or an unpacked archive, or with -u removes it.
# Usage: [PREFIX=/usr/local] [DESTDIR=DIR] install.sh [-u] [-b BUILD_FOLDER]
set -eu

root=$(dirname "$0")/..
build=$root/build
prefix=${PREFIX:-/usr/local}
action=install_weir

fail() {
	printf 'install.sh: %s\n' "$1" >&2
	exit 2
}

# Fluent Bit reads a relative Path from its working directory, and expands no variable there.
absolute_plugins_conf() {
	echo '[PLUGINS]'
	sed -n 's|^ *Path build/||p' "$root/conf/plugins.conf" | while read -r object; do
		printf '    Path %s\n' "$prefix/lib/weir/$object"
	done
}

# An example opens with the command that runs it in a checkout. Installed, that command works in any folder.
relocate_examples() {
	# The prefix is escaped once for the user's shell, and again for sed.
	place=$(printf '%s\n' "$prefix" | sed 's|[^[:alnum:]/._-]|\\&|g; s/[\\&|]/\\&/g')
	find "$target/share/weir/conf" -type f \( -name '*.conf' -o -name '*.yaml' \) -exec sed -E -i "/^#   /{
		s|([ =])(['\"]?)conf/|\\1$place/share/weir/\\2conf/|g
		s|build/samples/|weir-samples/|g
		s|([ =])build/weir |\\1$place/bin/weir |g
		s|([ =])build/|\\1$place/lib/weir/|g
		s|go run \\./cmd/loggen|$place/lib/weir/loggen|g
	}" {} +
}

# install(1) replaces a file and never writes into it, so a running Fluent Bit keeps the objects it has mapped.
install_weir() {
	[ -f "$build/weir" ] || fail "$build/weir does not exist; run make build"
	umask 022
	mkdir -p "$target/bin" "$target/lib/weir" "$target/share/weir"
	install -m 755 "$build/weir" "$target/bin/"
	install -m 755 "$build/loggen" "$target/lib/weir/"
	for object in "$build"/flb-filter_*.so; do
		install -m 644 "$object" "$target/lib/weir/"
		name=${object##*/flb-filter_}
		ln -sf "flb-filter_$name" "$target/lib/weir/out_$name"
	done
	for item in "$root/conf" "$root/docs" "$root"/LICENSE* "$root"/*.md; do
		[ ! -e "$item" ] || cp -R "$item" "$target/share/weir/"
	done
	absolute_plugins_conf >"$target/share/weir/conf/plugins.conf"
	relocate_examples
	chmod -R a+rX "$target/share/weir"
	printf 'Installed. Add this to the service section of your configuration:\n  plugins_file: %s\n' "$prefix/share/weir/conf/plugins.conf"
}

remove_weir() {
	rm -rf "$target/bin/weir" "$target/lib/weir" "$target/share/weir"
}

while getopts ub: option; do
	case $option in
	u) action=remove_weir ;;
	b) build=$OPTARG ;;
	*) fail 'the options are -u and -b BUILD_FOLDER' ;;
	esac
done
shift $((OPTIND - 1))
[ $# -eq 0 ] || fail "\"$1\" is not an option; to choose the place, set PREFIX"
case $prefix in
/*) prefix=${prefix%/} ;;
*) fail "PREFIX \"$prefix\" must be an absolute path, since plugins.conf names it" ;;
esac
target=${DESTDIR:-}$prefix
$action
