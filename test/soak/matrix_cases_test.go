package soak

import (
	"fmt"
	"slices"
	"strings"

	. "weir/test/flbtest"
)

// The factors of the matrix.
const (
	outageFactor = iota
	eventFactor
	useFactor
	formFactor
	inputFactor
	threadFactor
	bufferingFactor
	journalFactor
	retryFactor
	receiverFactor
	memoryFactor
	patienceFactor
	factorCount
)

// factors has the values of each. No two have the same name.
var factors = [factorCount][]string{
	// one_down is an output beside the one at which the records are counted.
	outageFactor:    {"up", "down", "one_down"},
	eventFactor:     {"run_on", "stop", "reload", "kill"},
	useFactor:       {"counter", "counter_only", "hold", "prefix", "transaction", "transaction_tag", "transaction_copy", "window"},
	formFactor:      {"filter", "processor"},
	inputFactor:     {"tail", "forward", "tcp", "http", "syslog", "opentelemetry"},
	threadFactor:    {"plain", "threaded"},
	bufferingFactor: {"memory", "mem_buf_limit", "filesystem"},
	journalFactor:   {"no_journal", "storage_path", "store_file"},
	retryFactor:     {"one_retry", "no_limits"},
	receiverFactor:  {"ample", "body_limit", "connection_limit", "narrow_link", "total_limit_size"},
	// What a long timeout leaves held is a twelfth, nine tenths or thrice max_memory.
	memoryFactor:   {"roomy", "near_max", "over_max"},
	patienceFactor: {"long_timeout", "short_timeout"},
}

// matrixCase is a pipeline and what befalls it, as the index of a value for each factor.
type matrixCase [factorCount]int

func (c matrixCase) value(factor int) string { return factors[factor][c[factor]] }

// has reports whether the case has one of the values.
func (c matrixCase) has(values ...string) bool {
	for f := range c {
		if slices.Contains(values, c.value(f)) {
			return true
		}
	}
	return false
}

func (c matrixCase) String() string {
	var values []string
	for f := range c {
		values = append(values, c.value(f))
	}
	return strings.Join(values, ",")
}

func (c matrixCase) needsStoragePath() bool {
	return c.has("storage_path", "filesystem", "total_limit_size")
}

// possible leaves out what cannot be set up, and the ends that nothing held can outlive without a journal.
func (c matrixCase) possible() bool {
	if c.has("no_journal") && (c.needsStoragePath() || c.has("kill") || c.has("stop") && c.has("down")) {
		return false
	}
	return !c.has("connection_limit") || c.has("forward", "http") // it takes many tags to make many chunks
}

func (c matrixCase) input() Input {
	return map[string]Input{"tail": Tail, "forward": Forward, "tcp": TCP, "http": HTTP, "syslog": Syslog, "opentelemetry": OpenTelemetry}[c.value(inputFactor)]
}

func (c matrixCase) limits() Limits {
	return map[string]Limits{
		"body_limit":       {Body: 1 << 20},
		"connection_limit": {Requests: 100, Latency: 2 * batchTime},
		"narrow_link":      {Bandwidth: narrowLink},
	}[c.value(receiverFactor)]
}

func (c matrixCase) maxMemory() int {
	return map[string]int{"roomy": 64 << 20, "near_max": 6 << 20, "over_max": 2 << 20}[c.value(memoryFactor)]
}

func (c matrixCase) patience() string {
	return map[string]string{"long_timeout": "1h", "short_timeout": "2s"}[c.value(patienceFactor)]
}

// copyEvery is the share of the records that transaction_copy copies. It is few, so that the load stays comparable.
const copyEvery = 8

// plugin returns Weir's options. It drops nothing, though counter_only passes only reports.
func (c matrixCase) plugin(patience string) Options {
	transaction := Plugin("transaction", "group_by request", "end_when last", "timeout "+patience)
	plugin := map[string]Options{
		"counter":          CountEach,
		"counter_only":     CountEach.With("keep_input false"),
		"hold":             Plugin("sampling", "interval 1", "hash_key request", "keep last", "hold "+patience),
		"prefix":           Plugin("sampling", "interval 1", "add_prefix sampled"),
		"transaction":      transaction,
		"transaction_tag":  transaction.With("tag joined.$TAG"),
		"transaction_copy": transaction.With("tag copy.$TAG", "keep_input true", fmt.Sprintf("field1 copied n %% %d == 0 ? request : nil", copyEvery), "group_by copied"),
		"window":           Plugin("count_window", fmt.Sprint("size ", requestLines), "key_fields request", "keep_input false", "emit_partial true", "within "+patience),
	}[c.value(useFactor)].With(fmt.Sprint("max_memory ", c.maxMemory()))
	if c.has("store_file") {
		plugin = plugin.With("store_file held/state")
	}
	return plugin
}

// doorman is a stock filter in front of Weir. It writes down the number of each record that Fluent Bit has taken in.
var doorman = Plugin("lua", "call note", `code local f = io.open("entered", "a"); f:setvbuf("line"); `+
	`function note(tag, time, record) f:write(record.n, "\n"); return 0, 0, 0 end`)

// config returns the pipeline, with the given plugins behind the doorman.
func (c matrixCase) config(collectors []*Collector, plugins ...Options) Config {
	only := func(condition bool, option string) string { return map[bool]string{true: option}[condition] }
	config := Config{
		Service: Options{"flush 0.2", "grace 3", "hot_reload on", "scheduler.base 1", "scheduler.cap 2"}.With(only(c.needsStoragePath(), "storage.path state")),
		Inputs: []Options{c.input().With(fmt.Sprint("threaded ", c.has("threaded")),
			only(c.has("mem_buf_limit"), "mem_buf_limit 1M"), only(c.has("filesystem"), "storage.type filesystem"))},
	}
	for _, plugin := range append([]Options{doorman}, plugins...) {
		if c.has("processor") {
			config.Processors = append(config.Processors, plugin)
		} else {
			config.Filters = append(config.Filters, plugin.With("match *"))
		}
	}
	// With one connection and one retry, Fluent Bit itself gives up on any chunk that meets another twice.
	oneConnection := c.has("narrow_link") && c.has("no_limits")
	for _, collector := range collectors {
		config.Outputs = append(config.Outputs, collector.Options().With("workers 1", only(c.has("no_limits"), "retry_limit no_limits"),
			only(c.has("total_limit_size"), "storage.total_limit_size 3M"), only(oneConnection, "net.max_worker_connections 1")))
	}
	return config
}
