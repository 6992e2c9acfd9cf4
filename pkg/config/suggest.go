package config

import (
	"fmt"
	"slices"
	"strings"
)

// longestCompared keeps a huge name from costing time in distance.
const longestCompared = 128

// otherNames is what an option is called in Fluent Bit's and Fluentd's plugins, or in another
// of Weir's. Each row is names for one thing, of which a plugin has at most a few.
var otherNames = [][]string{
	{"time_field", "time_key", "timestamp_key", "timestamp_field", "time", "timestamp"},
	{"time_zone", "time_offset", "timezone", "tz", "utc_offset", "zone"},
	{"time_format", "time_fmt", "format"},
	{"group_by", "key_fields", "sample_unit", "key", "keys", "key_field", "group", "by", "labels", "label_field", "partition_by"},
	{"message_key", "log_key", "message_field", "msg_key", "key_content"},
	{"count_key", "value_field", "value_key", "value", "count_field"},
	{"hash_key", "hash_field", "trace_key", "trace_id"},
	{"rate_key", "weight_key", "weight_field", "rate_field"},
	{"count_interval", "interval", "flush_interval", "flush_interval_sec", "interval_sec", "period"},
	{"interval", "rate", "sample_rate", "sampling_rate", "every"},
	{"max_rate_per_min", "rate_limit", "limit", "max_rate", "throttle"},
	{"when", "where", "filter", "if", "regex", "exclude"},
	{"timeout", "within", "hold", "ttl", "expire_after", "decision_wait"},
	{"size", "window", "window_size", "count", "threshold"},
	{"store_file", "db", "checkpoint", "state_file"},
	{"max_memory", "mem_buf_limit", "memory_limit"},
	{"keep_input", "keep", "discard_logs"},
	{"tag", "add_prefix", "new_tag", "output_tag"},
}

// shares is what people call the part of the records that sampling should pass.
var shares = []string{"percentage", "percent", "sampling_percentage", "sample_percentage", "probability", "ratio", "fraction"}

const shareFix = "interval N passes one record in N, so write interval 10 for 10%"

// suggest says what the user may have meant by an unknown name.
func suggest(options []Option, name string) string {
	stem := strings.TrimRight(name, "0123456789")
	var names []string
	for i := range options {
		option := &options[i]
		if option.Numbered && stem == option.Name {
			return fmt.Sprintf("number it from %s to %s", option.NameOf(1), option.NameOf(maxNumbered))
		}
		if slices.Contains(option.Aliases, name) {
			return "here it is called " + option.NameOf(1)
		}
		names = append(names, option.NameOf(1))
	}
	if slices.Contains(shares, name) && slices.Contains(names, "interval") {
		return shareFix
	}
	for _, row := range otherNames {
		own := slices.IndexFunc(row, func(other string) bool { return slices.Contains(names, other) })
		if own >= 0 && slices.Contains(row, name) {
			return "here it is called " + row[own]
		}
	}
	if nearest, isClose := Nearest(name, names); isClose {
		return "the nearest is " + nearest
	}
	return "weir help lists each plugin's options"
}

// Nearest returns the candidate that is most like a name, and whether it is so close
// that it was probably meant. It returns the first of several that are equally near.
func Nearest(name string, candidates []string) (nearest string, isClose bool) {
	name = simplified(name)
	least := 0
	for i, candidate := range candidates {
		other := simplified(candidate)
		edits := distance(name, other)
		near := isMisspelling(name, other, edits) || hasWords(other, name) || lastName(other) == lastName(name)
		if i == 0 || near && !isClose || near == isClose && edits < least {
			nearest, isClose, least = candidate, near, edits
		}
	}
	return nearest, isClose
}

var separators = strings.NewReplacer("-", "_", " ", "_", "/", "_", "@", "")

var lettersOnly = strings.NewReplacer("_", "", ".", "")

func simplified(name string) string {
	return separators.Replace(strings.ToLower(name[:min(len(name), longestCompared)]))
}

func lastName(path string) string { return path[strings.LastIndexByte(path, '.')+1:] }

// isMisspelling allows more edits in a longer name. A shared parent does not make two names alike.
func isMisspelling(a, b string, edits int) bool {
	const mostEdits = 3
	return edits <= min(mostEdits, max(len(lastName(a)), len(lastName(b)))/3) || lettersOnly.Replace(a) == lettersOnly.Replace(b)
}

// hasWords reports whether a name's words stand together in a longer one, as memory does in max_memory.
func hasWords(longer, name string) bool { return strings.Contains("_"+longer+"_", "_"+name+"_") }

// distance counts the characters to insert, delete, change or swap with a neighbour, to turn a into b.
func distance(a, b string) int {
	earlier, previous, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		earlier, previous, row = previous, row, earlier
		row[0] = i + 1
		for j := range len(b) {
			changed := previous[j]
			if a[i] != b[j] {
				changed++
			}
			row[j+1] = min(changed, previous[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], earlier[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
