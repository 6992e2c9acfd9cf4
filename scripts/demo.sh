#!/bin/sh
# Runs a generated log through conf/fluent-bit.conf, and shows the results.
# Run it at the top of the repository. It leaves its files in BUILD_FOLDER/demo.
# Usage: demo.sh BUILD_FOLDER
set -eu

requests=2000
shown=3
config=$PWD/conf/fluent-bit.conf
build=$(cd "$1" && pwd)
work=$build/demo

fail() {
	printf 'demo: %s\n' "$1" >&2
	exit 1
}

# A stop would pass all that sampling still holds, so the demo waits until it has decided on every line.
lines_decided() {
	cat "$work"/stats/keep_failures.PASSED.csv "$work"/stats/keep_failures.DROPPED.csv 2>/dev/null |
		awk -F, '{ sum += $2 } END { print sum + 0 }'
}

# await_sampling PID fails if that process ends first.
await_sampling() {
	seconds=0
	while [ "$(lines_decided)" -lt "$lines" ]; do
		kill -0 "$1" 2>/dev/null && [ $((seconds += 1)) -le 60 ] || return 1
		sleep 1
	done
}

run_in_fluent_bit() {
	ln -s "$build" "$work/build" # conf/plugins.conf looks there
	"$1" -w "$work" -c "$config" >"$work/results.jsonl" 2>"$work/fluent-bit.log" &
	pid=$!
	trap 'kill "$pid" 2>/dev/null' EXIT
	trap 'exit 1' INT TERM
	if ! { await_sampling "$pid" && kill "$pid" && wait "$pid"; }; then
		cat "$work/fluent-bit.log" >&2
		fail 'Fluent Bit did not get through the log; its messages are above'
	fi
	trap - EXIT
	rm "$work/build"
}

# Each [FILTER] of the configuration becomes a -F with its -p flags.
run_without_fluent_bit() {
	section=
	while read -r key value; do
		case $section:$key in
		*:'['*) section=$key ;;
		*: | *:'#'*) ;;
		'[FILTER]:Name') set -- "$@" -F "$value" ;;
		'[FILTER]':*) set -- "$@" -p "$key=$value" ;;
		esac
	done <"$config"
	{ cat "$work/app.jsonl" && await_sampling $$; } | (cd "$work" && "$build/weir" run -t app "$@" >results.jsonl)
}

# show TITLE FIELD prints the first results that have the field, shortened for the screen.
show() {
	count=$(grep -c "\"$2\":" "$work/results.jsonl") || fail "no results for $1"
	printf '\n%s (%s in all)\n' "$1" "$count"
	grep -m "$shown" "\"$2\":" "$work/results.jsonl" | sed -E 's/(\.[0-9]{2})[0-9]+([,}])/\1\2/g; s/^(.{200}).+/\1 .../; s/^/  /'
}

rm -rf "$work"
"${GO:-go}" run ./cmd/loggen app -n "$requests" -o "$work/app.jsonl"
lines=$(($(wc -l <"$work/app.jsonl")))
printf '\nA web shop logged %s requests in %s lines, such as:\n' "$requests" "$lines"
head -n "$shown" "$work/app.jsonl" | sed 's/^/  /'

if fluent_bit=$(command -v "${FLUENT_BIT:-fluent-bit}"); then
	printf '\nRunning conf/fluent-bit.conf in %s.\n' "$("$fluent_bit" --version | head -n 1)"
	run_in_fluent_bit "$fluent_bit"
elif [ -n "${FLUENT_BIT:-}" ]; then
	fail "FLUENT_BIT is \"$FLUENT_BIT\", which is not a program"
else
	printf '\nRunning the filters of conf/fluent-bit.conf with weir run: fluent-bit is not on PATH, and FLUENT_BIT is not set.\n'
	run_without_fluent_bit
fi

show 'numeric_counter: how long the requests took' messages
show 'count_window: an alert for each client that failed five logins in a minute' window
show 'sampling, then transaction: every failed request and one in 100 of the rest, each as one record' complete
printf '\nAll the results are in %s. For the statistics, run: %s\n' "$1/demo/results.jsonl" "$1/weir report $1/demo/stats"
