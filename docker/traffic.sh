#!/bin/sh
# Writes a web shop's log until SIGTERM, dealing its lines in turn to
# /nodes/1/app.jsonl, /nodes/2/app.jsonl and so on.
# It prints $GUIDE at the start and then once a minute, since the results scroll it away.
# Usage: traffic.sh NODES
set -eu

# Docker makes a missing folder as root, which would keep the user from removing the statistics.
chown --reference=/owned-by-user /stats

if [ -n "${GUIDE:-}" ]; then
	while printf '\n%s\n' "$GUIDE"; do sleep 60; done &
fi

pipe=$(mktemp -u)
mkfifo "$pipe"
loggen app -follow -seed "$(date +%s)" -o "$pipe" &
generator=$!
trap 'kill "$generator"' TERM INT
# shellcheck disable=SC2016 # split sets FILE
split --number="r/$1" --unbuffered --numeric-suffixes=1 --suffix-length=1 \
	--filter='cat >>"$FILE/app.jsonl"' "$pipe" /nodes/ &
# A signal ends the first wait. The second lets the requests under way finish.
wait $! || wait $!
