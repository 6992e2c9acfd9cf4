package bench

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "weir/test/flbtest"
)

// use is a filter, or none, with its options.
type use struct {
	name, plugin string
	// options are separated by semicolons.
	options string
	// kept and made are how many records pass through, and how many results are made, for each that comes in.
	kept, made float64
}

const noFilter = "no filter"

var nothing = use{name: noFilter, kept: 1}

const (
	countRanges = "count_key log.ms; pattern1 fast 0 50; pattern2 middle 50 200; pattern3 slow 200; aggregate all; "
	byRequest   = "group_by log.trace_id; end log.phase ^end$; "
	byClient    = "size 5; key_fields log.client; "
	// At the speed of a benchmark, this hold buffers about as much as one of five seconds does on a busy node.
	tailSampling = `interval 10; hash_key log.trace_id; keep log.level == "error"; hold 50ms; max_memory 256M; `
)

var (
	plainCounter     = use{"counter: ranges", "numeric_counter", countRanges, 1, 0}
	plainSampling    = use{"sampling: 1 in 10", "sampling", "interval 10", 0, 0.1}
	plainTransaction = use{"transaction: list", "transaction", byRequest, 0, 0.2}
	plainWindow      = use{"window: tumbling", "count_window", byClient + "keep_input false; emit_partial false", 0, 0.2}
)

var uses = []use{
	plainCounter,
	{"counter: percentiles by pod", "numeric_counter", "count_key log.ms; group_by kubernetes.pod_name; quantiles 0.5 0.99", 1, 0},
	{"counter: event time", "numeric_counter", countRanges + "clock event; time_field log.time; unit hour", 1, 0},
	{"counter: condition", "numeric_counter", countRanges + `when kubernetes.namespace_name == "shop" && log.status < 500`, 1, 0},
	{"counter: condition with a function", "numeric_counter", countRanges + `when lower(log.level) != "debug"`, 1, 0},
	{"counter: condition with a regex", "numeric_counter", countRanges + `when not (log.message matches "(?i)timeout|refused|panic")`, 1, 0},
	{"counter: computed field", "numeric_counter", "field1 class int(log.status / 100); group_by class", 1, 0},
	{"counter: histogram metric by pod", "numeric_counter", "metric_name ms; count_key log.ms; buckets 5 10 25 50 100 250 500 1000; group_by kubernetes.pod_name", 1, 0},
	plainSampling,
	{"sampling: rate limit by pod", "sampling", "interval 1; sample_unit kubernetes.pod_name; max_rate_per_min 10; rate_key rate", 0, 0},
	{"sampling: hash", "sampling", "interval 10; hash_key log.trace_id; rate_key rate", 0, 0.1},
	{"sampling: hold", "sampling", tailSampling + "rate_key rate", 0, 0.118},
	{"sampling: deduplicate", "sampling", "deduplicate 1m", 0, anyShare},
	{"sampling: budget", "sampling", "budget_per_min 10M; share_by kubernetes.pod_name; rate_key rate", 0, anyShare},
	{"sampling: budget of 2,000 tenants", "sampling", "budget_per_min 10M; share_by log.client; rate_key rate", 0, anyShare},
	{"sampling: dry run of a budget", "sampling", "budget_per_min 10M; share_by kubernetes.pod_name; dry_run true", 1, 0},
	{"sampling: lines around an error", "sampling", `interval 10; keep log.level == "error"; keep_before 5; keep_after 2`, 0, 0.125},
	{"sampling: dropped_tag", "sampling", "interval 10; dropped_tag cheap; reason_key why", 0, 1},
	{"sampling: 100 rules, none true", "sampling", "rules_file " + rulesFile, 1, 0},
	plainTransaction,
	{"transaction: combined", "transaction", byRequest + "combined_output true", 0, 0.2},
	{"transaction: own tag and common fields", "transaction", byRequest + "tag requests; common_fields kubernetes.pod_name log.client", 0, 0.2},
	{"transaction: having", "transaction", byRequest + `having any(recs, .log.message startsWith "upstream")`, 0, 0.004},
	plainWindow,
	{"window: beside the input", "count_window", byClient, 1, 0.2},
	{"window: sliding by half", "count_window", "size 10; purge_size 5; key_fields log.client", 1, 0.19},
	{"window: alert that fires often", "count_window", byClient + "within 1h; tag alert", 1, 0.2},
	{"window: alert with a cooldown", "count_window", byClient + "within 1h; cooldown 1h", 1, 0.01},
}

const rulesFile = "rules.yaml"

// writeRules writes rules of the forms that teams write, which no record meets.
func (s shape) writeRules(t testing.TB, folder string) {
	forms := []string{
		`kubernetes.namespace_name == "team%d"`, `kubernetes.namespace_name == "team%d" && log.level == "debug"`,
		`kubernetes.pod_name startsWith "batch%d-"`, `log.message contains "health check %d"`, `log.status == 1%03d || log.client in ["a", "b"]`,
	}
	text := "rules:\n"
	for n := range 100 {
		text += fmt.Sprintf("- {name: r%d, drop: true, when: '%s'}\n", n, s.fields.Replace(fmt.Sprintf(forms[n%len(forms)], n)))
	}
	Must(t, os.WriteFile(filepath.Join(folder, rulesFile), []byte(text), 0o644))
}

// stockFilter shows what any filter costs in a form. Under processors, that is mostly Fluent Bit's own counting.
var stockFilter = use{"Fluent Bit's grep, which passes all", "grep", "exclude absent x", 1, 0}

var usesFlag = flag.String("uses", "", "a regular expression for the uses that Features, Command and Alone measure")

// chosen returns those of the uses that -uses names.
func chosen(all []use) []use {
	wanted := regexp.MustCompile(*usesFlag)
	return slices.DeleteFunc(slices.Clone(all), func(u use) bool { return !wanted.MatchString(u.name) })
}

// on returns the use with its fields named as the shape has them.
func (u use) on(t testing.TB, s shape) use {
	u.options = s.fields.Replace(u.options)
	if u.has("rules_file") {
		folder := t.TempDir()
		s.writeRules(t, folder)
		u.options = "rules_file " + filepath.Join(folder, rulesFile)
	}
	return u
}

// properties returns the options as names and values.
func (u use) properties() (all [][2]string) {
	for option := range strings.SplitSeq(u.options, ";") {
		name, value, found := strings.Cut(strings.TrimSpace(option), " ")
		if found {
			all = append(all, [2]string{name, value})
		}
	}
	return all
}

func (u use) has(option string) bool {
	return slices.ContainsFunc(u.properties(), func(property [2]string) bool { return property[0] == option })
}

func (u use) isWeirs() bool {
	return slices.ContainsFunc(uses, func(own use) bool { return own.plugin == u.plugin })
}

func namesOf(all ...use) (names []string) {
	for _, u := range all {
		names = append(names, u.name)
	}
	return names
}
