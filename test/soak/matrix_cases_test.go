package soak

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// matrixCase is a pipeline, and what befalls it. It runs without Weir, and with each use.
type matrixCase struct {
	input     matrixInput
	threaded  bool
	buffering buffering
	outputs   outputs
}

type matrixInput struct {
	name    string
	options []string
	// acknowledges is set if a sender can tell what the input did not take. A file waits by itself.
	acknowledges bool
	// cheap inputs can take a flood at little cost.
	cheap   bool
	connect func(folder string, port int) batchSender
}

var matrixInputs = []matrixInput{
	{"tail", []string{"path: in.log", "db: tail.db", "db.sync: 'off'", "read_from_head: true", "parser: json", "tag: app"}, true, true, newFileSender},
	{"forward", listening(), true, true, newForwardSender},
	{"tcp", listening("tag: app"), false, false, newTCPSender},
	{"http", listening(), true, false, newHTTPSender},
	{"syslog", listening("mode: tcp", "parser: syslog", "tag: app"), false, false, newSyslogSender},
	{"opentelemetry", listening(), true, false, newOTLPSender},
}

func listening(options ...string) []string {
	return append(options, "listen: 127.0.0.1", "port: ${PORT}")
}

type buffering struct {
	name, title string
	options     []string
	// limited inputs are paused by the host. storagePath gives the service one, and so Weir a journal.
	limited, storagePath bool
}

var (
	bufferings = []buffering{
		{"unlimited", "no limit", nil, false, false},
		{"limit", "`Mem_Buf_Limit`", []string{"mem_buf_limit: 1M"}, true, false},
		{"filesystem", "filesystem", []string{"storage.type: filesystem"}, false, true},
	}
	// Here the disk must stay as empty as it does without Weir.
	limitBesideStorage = buffering{"beside_storage", "`Mem_Buf_Limit`, beside a `storage.path`", []string{"mem_buf_limit: 1M"}, true, true}
)

type outputs string

const (
	healthyOutput outputs = "healthy"
	slowOutput    outputs = "slow"
	// downOutput refuses everything for a time, and then comes back.
	downOutput outputs = "down"
	// deadOutput stands beside a healthy one, where the records are counted. It stays dead until Fluent Bit has been stopped.
	deadOutput outputs = "dead"
)

func matrixCases() (cases []matrixCase) {
	for _, input := range matrixInputs {
		for _, threaded := range []bool{false, true} {
			for _, buffering := range bufferings {
				for _, outputs := range []outputs{healthyOutput, slowOutput, downOutput, deadOutput} {
					cases = append(cases, matrixCase{input, threaded, buffering, outputs})
				}
			}
			if input.cheap {
				cases = append(cases, matrixCase{input, threaded, limitBesideStorage, downOutput})
			}
		}
	}
	return cases
}

func (c matrixCase) String() string {
	mode := map[bool]string{false: "plain", true: "threaded"}[c.threaded]
	return strings.Join([]string{c.input.name, mode, c.buffering.name, string(c.outputs)}, "/")
}

// traffic returns how many records are sent, and over what time. A flood is far more
// than Weir's limits allow it to hold, so that reading past a limit shows in memory or on disk.
func (c matrixCase) traffic() (records int, over time.Duration) {
	switch {
	case !c.input.cheap || c.outputs != downOutput:
		return 2_000, 3 * time.Second
	case c.buffering.limited:
		return 24_000, time.Second
	}
	// Any faster, and the peak would be what a threaded input queues while the engine waits for a processor core.
	return 12_000, 4 * time.Second
}

// matrixUse is a configuration of one plugin that should drop nothing. The zero value is stock Fluent Bit.
type matrixUse struct {
	name, plugin string
	options      []string
	// missing returns how many of the wanted records the output cannot account for.
	missing func(r *receipts, wanted []bool) int
	// processor puts it under the input's processors, and not under filters.
	processor bool
	// dropsWhenQuiet is set if it rightly drops records when a busy machine holds the sender up for matrixQuiet.
	dropsWhenQuiet bool
}

const (
	matrixMaxMemory = 1 << 20
	// matrixQuiet is shorter than an outage, so a timeout that runs during a pause shows.
	matrixQuiet = "3s"
)

var (
	stockUse = matrixUse{name: "stock", missing: (*receipts).notArrived}

	counterUse = matrixUse{name: "counter", plugin: "numeric_counter", missing: (*receipts).notArrivedOrCounted,
		options: []string{"count_key: n", "pattern1: any 0", "aggregate: all", "count_interval: 1s"}}
	// Each request fails on its last line, so all of it is to pass.
	holdUse = matrixUse{name: "sampling_hold", plugin: "sampling", missing: (*receipts).notArrivedOfFailedRequests, dropsWhenQuiet: true,
		options: []string{"interval: 1000000", "hash_key: request", `keep: step == "last"`, "hold: " + matrixQuiet}}
	transactionOptions = []string{"group_by: request", "end: step ^last$", "timeout: " + matrixQuiet}
	transactionTagUse  = matrixUse{name: "transaction_tag", plugin: "transaction", missing: (*receipts).notArrived,
		options: slices.Concat(transactionOptions, []string{"tag: joined"})}

	matrixUses = []matrixUse{
		counterUse,
		{name: "counter_only", plugin: "numeric_counter", missing: (*receipts).notCounted,
			options: slices.Concat(counterUse.options, []string{"keep_input: false"})},
		holdUse,
		{name: "sampling_prefix", plugin: "sampling", missing: (*receipts).notArrived, options: []string{"interval: 1", "add_prefix: sampled"}},
		{name: "transaction", plugin: "transaction", missing: (*receipts).notArrived, options: transactionOptions},
		transactionTagUse,
		{name: "window_batch", plugin: "count_window", missing: (*receipts).notArrived,
			options: []string{"size: 5", "key_fields: request", "keep_input: false", "emit_partial: true", "within: " + matrixQuiet}},
		// Copies count toward the input's limit like any records. Few are made, so that the load stays comparable.
		{name: "window_copy", plugin: "count_window", missing: (*receipts).notArrivedOrCopied,
			options: []string{"size: 2", "purge_size: 1", fmt.Sprintf("condition: n %% %d == 0", copyEvery)}},
		asProcessor(counterUse),
		asProcessor(holdUse),
		asProcessor(transactionTagUse),
	}
)

func asProcessor(use matrixUse) matrixUse {
	use.name, use.processor = "processor_"+use.name, true
	return use
}

// doorman is a stock filter in front of Weir. It writes down the number of each record that Fluent Bit has taken in.
var doorman = []string{"name: lua", "call: note", `code: 'local f = io.open("entered", "a"); f:setvbuf("line"); ` +
	`function note(tag, time, record) f:write(record.n, "\n"); return 0, 0, 0 end'`}

// configuration returns the YAML of a run, with an http output for each port.
func (c matrixCase) configuration(use matrixUse, ports []int) string {
	var text strings.Builder
	item := func(indent string, lines ...string) {
		fmt.Fprintf(&text, "%s- %s\n", indent, strings.Join(lines, "\n  "+indent))
	}
	filters := [][]string{doorman}
	if use.plugin != "" {
		filters = append(filters, slices.Concat([]string{"name: " + use.plugin, "max_memory: 1M", "emitter_mem_buf_limit: 256K"}, use.options))
	}

	// A stop waits out the whole grace period for an output that is dead.
	grace := map[bool]int{false: 30, true: 3}[c.outputs == deadOutput]
	fmt.Fprintf(&text, "service:\n  flush: 0.2\n  grace: %d\n  scheduler.base: 1\n  scheduler.cap: 2\n", grace)
	if c.buffering.storagePath {
		text.WriteString("  storage.path: storage\n")
	}
	text.WriteString("parsers:\n")
	item("  ", "name: json", "format: json")
	item("  ", "name: syslog", "format: regex", `regex: '^<14>(?<n>\d+) (?<request>\w+) (?<step>\w+) (?<text>.*)'`, "types: n:integer")
	text.WriteString("pipeline:\n  inputs:\n")
	item("    ", slices.Concat([]string{"name: " + c.input.name, fmt.Sprint("threaded: ", c.threaded)}, c.input.options, c.buffering.options)...)
	if use.processor {
		text.WriteString("      processors:\n        logs:\n")
		for _, filter := range filters {
			item("          ", filter...)
		}
	} else {
		text.WriteString("  filters:\n")
		for _, filter := range filters {
			item("    ", slices.Concat(filter, []string{"match: '*'"})...)
		}
	}
	text.WriteString("  outputs:\n")
	for _, port := range ports {
		item("    ", "name: http", "match: '*'", "host: 127.0.0.1", fmt.Sprint("port: ", port), "format: msgpack",
			"header_tag: Tag", "retry_limit: no_limits", "workers: 1", "log_response_payload: false")
	}
	return text.String()
}
