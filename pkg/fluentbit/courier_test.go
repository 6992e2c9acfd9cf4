package fluentbit

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"weir/pkg/config"
	"weir/pkg/fluentbit/internal/abi"
	"weir/pkg/operators/transaction"
	"weir/pkg/record/recordtest"
	"weir/pkg/runner"
)

// These test the courier's decisions. What the host makes of them is tested in a real Fluent Bit, by test/e2e.

type testInput struct {
	name                 string
	paused, durable      bool
	limit, bytes, chunks int
	listed               []abi.Chunk
	inFlight, retrying   int
}

func (in *testInput) Paused() bool            { return in.paused }
func (in *testInput) Limit() int              { return in.limit }
func (in *testInput) Durable() bool           { return in.durable }
func (in *testInput) Backlog() (int, int)     { return in.bytes, in.chunks }
func (in *testInput) Tasks() (int, int)       { return in.inFlight, in.retrying }
func (in *testInput) Chunks(bool) []abi.Chunk { return in.listed }
func (in *testInput) ReviewLimits()           {}

// bench is a courier with a transaction operator, and the records that it has sent each way.
type bench struct {
	courier[*testInput]
	runner  *runner.Runner
	clock   time.Time
	ways    map[string]int
	refuses bool
	reports int
}

func newBench(t *testing.T, options ...string) *bench {
	b := &bench{clock: time.Unix(1e9, 0), ways: map[string]int{}}
	b.courier = courier[*testInput]{appender: b, flush: func() {}, report: func(string, error) { b.reports++ }, window: 100_000}
	b.own = b.newFeeder(&testInput{name: "own"}, reach{})
	request := runner.Request{Definition: transaction.Definition, Form: runner.Filter}
	for _, option := range append(options, "group_by n", "timeout 1s") {
		key, value := config.CutWord(option)
		request.Properties = append(request.Properties, config.Property{Key: key, Value: value})
	}
	plan, err := runner.Configure(request)
	if err == nil {
		b.runner, err = plan.Start(func(runner.Level, string) {}, func() time.Time { return b.clock })
	}
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func (b *bench) note(way string, in *testInput, entries abi.Entries) error {
	if b.refuses {
		return abi.ErrRefused
	}
	b.ways[way+" "+in.name] += entries.Records
	in.bytes += len(entries.Chunk)
	in.chunks++
	return nil
}

func (b *bench) Return(to *testInput, e abi.Entries) error   { return b.note("to", to, e) }
func (b *bench) CarryFor(in *testInput, e abi.Entries) error { return b.note("for", in, e) }
func (b *bench) Carry(e abi.Entries) error                   { return b.note("to", b.own.input, e) }

var everyTag = reach{ownTags: true, newTags: true}

func (b *bench) add(in *testInput, to reach) *feeder[*testInput] {
	b.feeders = append(b.feeders, b.newFeeder(in, to))
	return b.feeders[len(b.feeders)-1]
}

// feed opens transactions of one record of a kilobyte each.
func (b *bench) feed(f *feeder[*testInput], tag string, records int) {
	for n := range records {
		chunk := recordtest.Entries(fmt.Sprintf(`{"n":%d,"pad":%q}`, n, strings.Repeat("x", 1000)))
		b.runner.ProcessFrom(&f.Source, []byte(tag), []byte(chunk), func([]byte) {})
	}
}

func (b *bench) tick(after time.Duration) error {
	b.clock = b.clock.Add(after)
	b.beginRound(b.clock)
	_, err := b.runner.Tick(b.send)
	return err
}

func (b *bench) want(t *testing.T, ways string) {
	t.Helper()
	if got := fmt.Sprint(b.ways); got != "map["+ways+"]" {
		t.Errorf("got %s, want %s", got, ways)
	}
}

func TestEachResultGoesToItsOwnInputAndAPausedOneWaitsAlone(t *testing.T) {
	b := newBench(t, "tag joined")
	first, second := &testInput{name: "a", paused: true}, &testInput{name: "b"}
	b.feed(b.add(first, everyTag), "a", 2)
	b.feed(b.add(second, everyTag), "b", 3)
	if err := b.tick(2 * time.Second); !errors.Is(err, runner.ErrLater) {
		t.Errorf("got %v", err)
	}
	b.want(t, "to b:3")
	first.paused = false
	_ = b.tick(0)
	b.want(t, "to a:2 to b:3")
}

func TestWhatCannotReturnStillCountsAgainstItsInput(t *testing.T) {
	for option, want := range map[string]string{"tag joined": "for a:1", "marker x": "to a:1"} {
		b := newBench(t, option)
		b.feed(b.add(&testInput{name: "a"}, reach{ownTags: true, routed: true}), "a", 1)
		_ = b.tick(2 * time.Second)
		b.want(t, want)
	}
}

func TestABurstNeverReachesItsInputsLimit(t *testing.T) {
	b, in := newBench(t), &testInput{name: "a", limit: 80_000}
	b.feed(b.add(in, everyTag), "a", 500)
	_ = b.tick(2 * time.Second)
	if in.bytes == 0 || in.bytes > in.limit/2 {
		t.Errorf("at first the input has %d bytes", in.bytes)
	}
	for range 10 {
		_ = b.tick(time.Second)
	}
	if in.bytes <= in.limit/2 || in.bytes >= in.limit {
		t.Errorf("with its outputs stalled the input has %d bytes", in.bytes)
	}
	for range 20 {
		in.bytes, in.chunks = 0, 0
		_ = b.tick(time.Millisecond)
	}
	b.want(t, "to a:500")
}

func TestResultsOverHalfTheLimitPassTheirInputByOneAtATime(t *testing.T) {
	b, in := newBench(t), &testInput{name: "a", limit: 1500}
	b.feed(b.add(in, everyTag), "a", 3)
	_ = b.tick(2 * time.Second)
	b.want(t, "to own:1")
	b.own.input.chunks = 0
	_ = b.tick(time.Millisecond)
	b.want(t, "to own:2")
	b.own.input.retrying = 1
	_ = b.tick(time.Millisecond)
	b.want(t, "to a:1 to own:2")
}

func TestABurstGoesOnBesideAnOutputThatTakesNothing(t *testing.T) {
	b, in := newBench(t), &testInput{name: "a", limit: 0}
	b.feed(b.add(in, everyTag), "a", 3000)
	_ = b.tick(2 * time.Second)
	if first := b.ways["to a"]; first == 0 || first == 3000 {
		t.Errorf("%d results left at once", first)
	}
	for range 5 {
		_ = b.tick(patience)
	}
	b.want(t, "to a:3000")
}

func TestNoMoreChunksAreInFlightThanTheHostBears(t *testing.T) {
	b, in := newBench(t), &testInput{name: "a"}
	f := b.add(in, everyTag)
	for n := range mostInFlight + 1000 {
		b.feed(f, fmt.Sprint("tag", n), 1)
	}
	b.beginStop(1 << 30)
	for range 20 {
		_ = b.tick(time.Second)
		in.inFlight = in.chunks
	}
	b.want(t, fmt.Sprint("to a:", mostInFlight))
}

func TestWhereAStopSendsWhatWasHeld(t *testing.T) {
	for want, c := range map[string]struct {
		ownOnDisk, canSave bool
		to                 reach
	}{
		"to a:1":   {false, false, everyTag},
		"to own:1": {true, false, everyTag},
		"for a:1":  {true, false, reach{routed: true}},
		"":         {false, true, everyTag},
	} {
		b := newBench(t)
		b.own.Durable, b.canSave = c.ownOnDisk, c.canSave
		b.feed(b.add(&testInput{name: "a", paused: true}, c.to), "a", 1)
		b.beginStop(1 << 20)
		_ = b.tick(2 * time.Second)
		b.want(t, want)
	}
}

func TestOnlyAnAppendThatSplitsIsEverGivenUp(t *testing.T) {
	for splits, want := range map[bool]int{false: 0, true: 1} {
		b := newBench(t)
		b.feed(b.add(&testInput{name: "a"}, reach{ownTags: true, splits: splits}), "a", 1)
		b.refuses = true
		for range 2 * mostFailures {
			_ = b.tick(2 * time.Second)
		}
		if queued := b.runner.Totals().Queued; b.reports != want || queued != int64(1-want) {
			t.Errorf("splits %v: %d reports, and %d results wait", splits, b.reports, queued)
		}
	}
}
