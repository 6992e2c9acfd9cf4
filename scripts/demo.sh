#!/bin/sh
# Runs generated logs through a budget and through conf/fluent-bit.conf, and shows what was gained.
# Run it at the top of the repository. It leaves its files in BUILD_FOLDER/demo.
# Usage: demo.sh BUILD_FOLDER
set -eu

requests=2000
config=$PWD/conf/fluent-bit.conf
build=$(cd "$1" && pwd)
work=$build/demo
log=$work/app.jsonl
results=$work/results.jsonl

fail() {
	printf 'demo: %s\n' "$1" >&2
	exit 1
}

lines_decided() {
	cat "$work"/stats/keep_failures.PASSED.csv "$work"/stats/keep_failures.DROPPED.csv 2>/dev/null |
		awk -F, '{ sum += $2 } END { print sum + 0 }'
}

# A stop would pass all that sampling still holds, so this waits until it has decided on every line.
# It fails if the process $1 ends first.
await_sampling() {
	seconds=0
	while [ "$(lines_decided)" -lt "$lines" ]; do
		seconds=$((seconds + 1))
		kill -0 "$1" 2>/dev/null && [ "$seconds" -le 60 ] || return 1
		sleep 1
	done
}

run_in_fluent_bit() {
	ln -s "$build" "$work/build" # conf/plugins.conf looks there
	"$1" -w "$work" -c "$config" >"$results" 2>"$work/messages.log" &
	pid=$!
	trap 'kill "$pid" 2>/dev/null' EXIT
	trap 'exit 1' INT TERM
	if ! { await_sampling "$pid" && kill "$pid" && wait "$pid"; }; then
		cat "$work/messages.log" >&2
		fail 'Fluent Bit did not get through the log; its messages are above'
	fi
	trap - EXIT
	rm "$work/build"
}

# Here time passes only with the lines, so one more line from that evening lets sampling decide on the last requests.
run_without_fluent_bit() {
	sed -n '$s/^\({"time":"[0-9-]*T\).*/\123:00:00Z"}/p' "$log" | cat "$log" - |
		"$build/weir" run -c "$config" --summary >"$results" 2>"$work/messages.log" ||
		fail "weir run failed; see $work/messages.log"
}

# grouped NUMBER prints it as 7,835.
grouped() {
	echo "$1" | sed -E ':more; s/([0-9])([0-9]{3})($|,)/\1,\2\3/; t more'
}

# show TITLE FILE TEXT MOST prints the first lines that have the text, with decimals and windows shortened.
show() {
	grep -qF "$3" "$2" || fail "no line of $2 has $3"
	printf '\n%s\n' "$1"
	grep -m "$4" -F "$3" "$2" | sed -E 's/(\.[0-9]{2})[0-9]+([,}])/\1\2/g; s/("window":\[).+/\1 .../; s/^/  /'
}

# failed_ids FILE prints the id of each request whose status is 500 or more.
failed_ids() {
	sed -n '/"status":5[0-9][0-9]/s/.*"request_id":"\([^"]*\)".*/\1/p' "$1" | sort -u
}

# count PATTERN FILE... prints how many lines have the pattern.
count() {
	pattern=$1
	shift
	cat "$@" | grep -cE "$pattern" || true
}

# weir run replays a log in its own time, so five minutes take seconds and give what live traffic would.
show_budget() {
	node=$work/node
	budget=1M
	"$build/loggen" node -n 90000 -o "$node"
	echo "A node's 30 pods logged for five minutes, through an error storm. With budget_per_min $budget, in weir run:"
	CONTAINERS=$node BUDGET=$budget "$build/weir" run -c conf/recipes/node-budget.yaml --summary "$node" >"$node.jsonl" 2>"$node.log" ||
		fail "weir run failed; see $node.log"
	quiet='(audit|billing|kube-system)'
	rare='"msg":"the (replica|certificate|connection pool|write-ahead log|failover) '
	awk '$1 == "in" || $1 == "out" { gsub(",", ""); bytes[$1] = $3 }
		END { printf "  %.1f MB became %.1f MB, which saves %.0f%%.\n", bytes["in"] / 2^20, bytes["out"] / 2^20, 100 - 100 * bytes["out"] / bytes["in"] }' "$node.log"
	printf '  The three quiet namespaces kept %s of their %s lines.\n' "$(grouped "$(count "\"namespace_name\":\"$quiet\"" "$node.jsonl")")" \
		"$(grouped "$(count . "$node"/*_audit_* "$node"/*_billing_* "$node"/*_kube-system_*)")"
	printf '  %s of the %s rare lines inside the storm passed.\n\n' "$(count "$rare" "$node.jsonl")" "$(count "$rare" "$node"/*)"
}

rm -rf "$work"
show_budget
"$build/loggen" app -n "$requests" -o "$log"
lines=$(($(wc -l <"$log")))
printf 'A web shop logged %s requests in %s lines.\n' "$(grouped "$requests")" "$(grouped "$lines")"

if fluent_bit=$(command -v "${FLUENT_BIT:-fluent-bit}"); then
	printf 'Running conf/fluent-bit.conf in %s.\n' "$("$fluent_bit" --version | head -n 1)"
	run_in_fluent_bit "$fluent_bit"
	statistics="run $1/weir report $1/demo/stats"
elif [ -n "${FLUENT_BIT:-}" ]; then
	fail "FLUENT_BIT is \"$FLUENT_BIT\", which is not a program"
else
	echo 'Running conf/fluent-bit.conf with weir run, because fluent-bit is not on PATH.'
	run_without_fluent_bit
	statistics="see $1/demo/messages.log"
fi

failed_ids "$log" >"$work/failed"
failed=$(($(wc -l <"$work/failed")))
kept=$(($(failed_ids "$results" | comm -12 - "$work/failed" | wc -l)))
example=$(head -n 1 "$work/failed")

show 'Before: the lines of one failed request.' "$log" "$example" 20
show 'After: sampling kept the request, and transaction made it one record.' "$results" "$example" 1
show 'numeric_counter still counts every request, ten seconds at a time.' "$results" '"messages":' 1
show 'count_window raised an alert for five failed logins in a minute.' "$results" '"window":' 1

printf '\nThe results are in %s. For the statistics, %s\n\n' "$1/demo/results.jsonl" "$statistics"
[ "$kept" -eq "$failed" ] || fail "only $kept of $failed failed requests were kept"
printf '%s lines became %s records, and all %s failed requests were kept.\n' \
	"$(grouped "$lines")" "$(grouped $(($(wc -l <"$results"))))" "$(grouped "$failed")"
