package fluentbit

import (
	"os"
	"strconv"
	"time"

	"weir/pkg/config"
	"weir/pkg/fluentbit/internal/abi"
	"weir/pkg/record"
	"weir/pkg/runner"
	"weir/pkg/tap"
)

// Under weir test, the instances run as always, but by the test's clock. Taps stand between the filters, and show it the records.
var (
	// test is nil in any other Fluent Bit.
	test    *tap.Link
	timeNow = time.Now
	// tested is the drivers that a tap ticks. A test has no reload and no threaded input.
	tested []*driver
)

func init() {
	if folder := os.Getenv(tap.Variable); folder != "" {
		test = mustSucceed(tap.Open(folder))
		timeNow = test.Now
	}
}

// mustSucceed ends Fluent Bit, since a test that missed a record might pass.
func mustSucceed[T any](result T, err error) T {
	if err != nil {
		panic(err)
	}
	return result
}

func tell(e tap.Event) { mustSucceed(e, test.Write(e)) }

// roleOf returns what a filter is to do as a tap, or "".
func roleOf(properties []config.Property) string {
	if test == nil {
		return ""
	}
	return runner.Request{Properties: properties}.Value(tap.Option)
}

func joinTest(plan *runner.Plan, d *driver) {
	plan.Punctual = false
	plan.Dropped = func(e *record.Entry, reason string) {
		tell(tap.Event{Kind: tap.Dropped, Tag: e.Tag, Chunk: e.Raw, Reason: reason})
	}
	if d != nil {
		tested = append(tested, d)
	}
}

type tapFilter struct {
	engine *abi.Engine
	role   string
}

func (t tapFilter) Filter(_ abi.Input, tag, chunk []byte, replace func([]byte)) {
	switch t.role {
	case tap.Tick:
		for _, d := range tested {
			d.Tick()
			if wait, any := d.runner.Due(); any {
				tell(tap.Event{Kind: tap.Due, Number: int64(wait)})
			}
		}
	case tap.End:
		t.engine.DrainEmitters()
		t.engine.Flush()
		replace(nil)
	default:
		tell(tap.Event{Kind: tap.Seen, Number: mustSucceed(strconv.ParseInt(t.role, 10, 64)), Tag: tag, Chunk: chunk})
	}
}

func (tapFilter) Exit() {}
