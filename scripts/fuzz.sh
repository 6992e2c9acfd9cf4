#!/bin/sh
# Runs each fuzz target for $FUZZTIME (default 5m). Arguments go to "go test",
# such as -parallel 1. A failing input is saved under the package's testdata/fuzz.
set -eu
cd "$(dirname "$0")/.."

for target in record:FuzzChunk record:FuzzPath record:FuzzJSONText runner:FuzzOptions runner:FuzzStore store:FuzzJournal; do
	echo "== ${target#*:}"
	go test "./pkg/${target%:*}" -run '^$' -fuzz "^${target#*:}\$" -fuzztime "${FUZZTIME:-5m}" -fuzzminimizetime 20x "$@"
done
