package runner_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"weir/pkg/delivery"
	"weir/pkg/keyed"
	"weir/pkg/operator"
	"weir/pkg/operator/operatortest"
	"weir/pkg/operators/countwindow"
	"weir/pkg/operators/numericcounter"
	"weir/pkg/operators/sampling"
	"weir/pkg/operators/transaction"
	"weir/pkg/record"
	"weir/pkg/record/recordtest"
	"weir/pkg/runner"
)

var errDown = errors.New("the output is down")

func down(*delivery.Batch) (delivery.Receipt, error) { return delivery.Receipt{}, errDown }

// delivered collects batches, for tests that look at them and not only at their records.
type delivered struct {
	chunks []string
}

func (d *delivered) send(batch *delivery.Batch) (delivery.Receipt, error) {
	d.chunks = append(d.chunks, string(batch.Chunk()))
	return delivery.Receipt{}, nil
}

func (d *delivered) all() string { return strings.Join(d.chunks, "") }

// process gives the instance a chunk without delivering, and returns what goes on in its place.
func process(in *operatortest.Instance, tag, chunk string) string {
	if ready := operatortest.Process(in.Runner, []byte(tag), []byte(chunk)); ready.Changed {
		return string(ready.Inline)
	}
	return chunk
}

func queued(t *testing.T, in *operatortest.Instance) *delivered {
	t.Helper()
	d := new(delivered)
	if err := in.Deliver(d.send); err != nil {
		t.Fatal(err)
	}
	return d
}

func expectProblem(t *testing.T, in *operatortest.Instance, want string) {
	t.Helper()
	if got := in.Problems(); strings.Count(got, want) != 1 || strings.Contains(got, "secret") {
		t.Errorf("want %q once, and no contents, in the log:\n%.2000s", want, got)
	}
}

func TestBadInputGoesOnAndLeavesItsNeighboursAlone(t *testing.T) {
	const header = recordtest.Header
	good := recordtest.Entries(`{"n":1}`)
	for name, c := range map[string]struct {
		entry, logged    string
		undecodable, cut bool
	}{
		"a cut chunk":            {header + "\x82\xa6secret\x01", "cut short", true, true},
		"a text of gigabytes":    {header + "\x81\xa1n\xdb\xff\xff\xff\xffsecret", "cut short", true, true},
		"a map of billions":      {header + "\xdf\xff\xff\xff\xff\xa6secret", "cut short", true, true},
		"a byte that is unused":  {"\xc1secret", "is not msgpack", true, true},
		"a body that is text":    {header + "\xa6secret", "body is not a map", true, false},
		"an entry without time":  {"\x91\xa6secret", "an entry is not", true, false},
		"nesting past the limit": {header + recordtest.Nested(record.MaxDepth+1), "nested more than 128", true, false},
		"nesting of millions":    {header + recordtest.Nested(2_000_000), "nested more than 128", true, false},
		"invalid UTF-8":          {header + "\x81\xa1n\xa7secret\xff", `field "n" is not valid UTF-8`, false, false},
		"NaN":                    {header + "\x81\xa1n\xca\x7f\xc0\x00\x00", `field "n" is not a number`, false, false},
		"a repeated key":         {header + "\x82\xa1n\xa6secret\xa1n\x65", `field "n" occurs more than once`, false, false},
	} {
		t.Run(name, func(t *testing.T) {
			chunk, neighbours := good+c.entry+good, good+good
			if c.cut {
				chunk = good + good + c.entry
			}
			const options = "count_key n; pattern1 low 0 10; aggregate all"
			filter := operatortest.StartAs(t, runner.Filter, numericcounter.Definition, options)
			wantInPlace, wantQueued := []string{chunk, chunk}, ""
			if c.undecodable { // it goes last, and nothing good may follow it in Fluent Bit's chunk
				wantInPlace, wantQueued = []string{neighbours + c.entry, c.entry}, neighbours
			}
			for _, want := range wantInPlace {
				if got := process(filter, "app", chunk); got != want {
					t.Errorf("in the chunk: %.200q", got)
				}
			}
			if d := queued(t, filter); d.all() != wantQueued {
				t.Errorf("queued: %.200q", d.chunks)
			}
			expectProblem(t, filter, c.logged)
			filter.Stop()
			if totals, low := filter.Totals(), filter.Take()[0].Fields()["low_count"]; low != 4.0 || totals.Errors != 2 || totals.Passed != 6 {
				t.Errorf("low_count is %v, with %+v", low, totals)
			}

			offline := operatortest.Start(t, numericcounter.Definition, options)
			process(offline, "app", chunk)
			offline.FeedChunk("app", []byte(good))
			var got []string
			for _, output := range offline.Take() {
				got = append(got, output.Raw)
			}
			if len(got) != 4 || strings.Join(got, "") != chunk+good {
				t.Errorf("offline: %.200q", got)
			}
		})
	}
}

func TestRepeatsOfAProblemAreLoggedAsACountAtTheEnd(t *testing.T) {
	in := operatortest.Start(t, sampling.Definition, "interval 1")
	in.Feed("app", `1`, `2`, `3`)
	in.Restart(0)
	expectProblem(t, in, "(2 more times")
}

func TestAHugeRecordIsHeldOrGoesOn(t *testing.T) {
	huge := `{"text":"` + strings.Repeat("secret....", 1<<20) + `"}`
	in := operatortest.StartAs(t, runner.Filter, countwindow.Definition, "size 2; keep_input false; max_size 32M")
	in.Feed("app", huge, `{"n":1}`)
	if got := in.Take(); len(got) != 1 || got[0].JSON != `{"size":2,"window":[`+huge+`,{"n":1}]}` {
		t.Errorf("under the default max_memory: %.200s", got)
	}
	in = operatortest.StartAs(t, runner.Filter, countwindow.Definition, "size 2; keep_input false; max_size 32M; max_memory 16M")
	in.Feed("app", `{"n":1}`, huge, `{"n":2}`)
	in.Tick() // the chunk had no room for the window
	if got := in.Take(); len(got) != 2 || got[0].JSON != huge || got[1].JSON != `{"size":2,"window":[{"n":1},{"n":2}]}` || in.Totals().Errors != 1 {
		t.Errorf("over half of max_memory: %.200s", got)
	}
	expectProblem(t, in, "too large to buffer")
}

func TestWhatFluentBitCannotDecodeGoesLastAndUnchanged(t *testing.T) {
	deepest, tooDeep := recordtest.Nested(record.HostMaxDepth), recordtest.Header+recordtest.Nested(record.HostMaxDepth+1)
	for _, options := range []string{"interval 1", "interval 1; rate_key w", "interval 1; add_prefix x"} {
		in := operatortest.StartAs(t, runner.Filter, sampling.Definition, options)
		got := process(in, "app", tooDeep+recordtest.Header+deepest)
		if all := queued(t, in).all() + got; !strings.HasSuffix(got, tooDeep) || strings.Count(all, recordtest.Header) != 2 {
			t.Errorf("%s: %q", options, all)
		}
	}
}

func TestAfterAnUndecodableEntryItsTagGoesToANewChunk(t *testing.T) {
	in := operatortest.StartAs(t, runner.Filter, sampling.Definition, "interval 1")
	good := recordtest.Entries(`{"n":1}`)
	process(in, "app", recordtest.Entries(`"text"`))
	if same, other := process(in, "app", good), process(in, "other", good); same != "" || other != good {
		t.Errorf("in place: %q, and %q for another tag", same, other)
	}
	var sent []string
	err := in.Deliver(runner.Sink(func(b *delivery.Batch) error {
		sent = append(sent, fmt.Sprint(b.NewChunk, string(b.Chunk())))
		return nil
	}))
	if later := process(in, "app", good); err != nil || later != good || len(sent) != 1 || sent[0] != "true"+good {
		t.Errorf("delivered %q (%v), and then %q stayed in place", sent, err, later)
	}
}

func TestGroupMarkersFollowTheirRecords(t *testing.T) {
	a, b, end := recordtest.GroupStart(`{"g":"a"}`), recordtest.GroupStart(`{"g":"b"}`), recordtest.GroupEnd
	n := func(numbers ...int) (entries string) {
		for _, number := range numbers {
			entries += recordtest.Entries(fmt.Sprintf(`{"n":%d}`, number))
		}
		return entries
	}
	for _, c := range []struct {
		options, chunk, inPlace, queued string
		records                         int64
	}{
		{"interval 1", a + n(1) + end + n(2), a + n(1) + end + n(2), "", 2},
		{"interval 2", a + n(1, 2, 3, 4) + end, a + n(2, 4) + end, "", 4},
		{"interval 2", a + n(1) + end + b + n(2, 3) + end + n(4), b + n(2) + end + n(4), "", 4},
		{"interval 9; keep n < 3", a + n(1) + end + b + n(2, 3) + end, a + n(1) + end + b + n(2) + end, "", 3},
		{"interval 1; add_prefix x", a + n(1, 2) + end + n(3) + b + n(4) + end, "", a + n(1, 2) + end + n(3) + b + n(4) + end, 4},
		{"interval 2", n(1, 2) + end, n(2) + end, "", 2},
	} {
		in := operatortest.StartAs(t, runner.Filter, sampling.Definition, c.options+"; pick last")
		if got, d := process(in, "app", c.chunk), queued(t, in); got != c.inPlace || d.all() != c.queued || in.Totals().In != c.records {
			t.Errorf("%s on %q:\nin place %q\nqueued %q\n%d records", c.options, c.chunk, got, d.all(), in.Totals().In)
		}
	}
}

// faulty is a transaction operator that panics in the method that *broken names.
type faulty struct {
	operator.Settings
	operator.Operator
	broken *string
}

func startFaulty(t *testing.T, options string) (in *operatortest.Instance, broken *string) {
	broken = new(string)
	definition := transaction.Definition
	definition.NewSettings = func(fields *record.Fields) operator.Settings {
		return faulty{Settings: transaction.Definition.NewSettings(fields), broken: broken}
	}
	return operatortest.StartAs(t, runner.Filter, definition, "group_by k"+options), broken
}

func (f faulty) Build(env operator.Env) operator.Operator {
	f.Operator = f.Settings.Build(env)
	return f
}

func (f faulty) enter(method string) {
	if strings.Contains(*f.broken, method) {
		panic("secret")
	}
}

func (f faulty) Process(now operator.Now, r *record.Record, out operator.Emitter) operator.Fate {
	if strings.Contains(string(r.Raw), "secret") {
		f.enter("Process")
	}
	return f.Operator.Process(now, r, out)
}

func (f faulty) Due(now operator.Now) time.Duration {
	f.enter("Due")
	return f.Operator.Due(now)
}

func (f faulty) Expire(now operator.Now, out operator.Emitter) {
	f.enter("Expire")
	f.Operator.Expire(now, out)
}

func (f faulty) Drain(now operator.Now, out operator.Emitter) bool {
	f.enter("Drain")
	return f.Operator.Drain(now, out)
}

func (f faulty) State(now operator.Now, m *keyed.Codec) {
	f.enter("State")
	f.Operator.State(now, m)
}

func TestAfterAPanicInProcessTheRecordGoesOn(t *testing.T) {
	in, broken := startFaulty(t, "")
	*broken = "Process"
	if got := process(in, "app", recordtest.Entries(`{"k":1}`, `{"k":"secret"}`, `{"k":1}`)); got != recordtest.Entries(`{"k":"secret"}`) {
		t.Errorf("in the chunk: %q", got)
	}
	if totals := in.Totals(); totals.Held != 2 || totals.Passed != 1 || totals.Errors != 1 {
		t.Errorf("%+v", totals)
	}
	expectProblem(t, in, "faulty.enter")
}

func TestAfterAPanicInAReleaseWhatIsHeldIsDeliveredOrCounted(t *testing.T) {
	for methods, wantDelivered := range map[string]int{"Expire": 2, "Due": 2, "Expire Drain": 0} {
		in, broken := startFaulty(t, "")
		in.Feed("app", `{"k":"held"}`, `{"k":"held too"}`)
		*broken = methods
		in.Freeze(time.Minute)
		var d delivered
		if _, err := in.Runner.Tick(d.send); err != nil || strings.Count(d.all(), "held") != wantDelivered {
			t.Errorf("%s: delivered %q (%v)", methods, d.chunks, err)
		}
		expectProblem(t, in, "an internal error was contained")
		if wantDelivered == 0 {
			expectProblem(t, in, "2 held records are lost")
		}
		*broken = ""
		process(in, "app", recordtest.Entries(`{"k":"later"}`))
		if _, err := in.Runner.Stop(d.send); err != nil || !strings.Contains(d.all(), "later") || in.Totals().Held != 0 {
			t.Errorf("%s: afterwards %q (%v), %+v", methods, d.chunks, err, in.Totals())
		}
	}
}

func TestAfterAPanicInASaveTheStopDelivers(t *testing.T) {
	in, broken := startFaulty(t, operatortest.StoreOption(t))
	in.Feed("app", `{"k":"held"}`)
	*broken = "State"
	var d delivered
	if _, err := in.Runner.Stop(d.send); err != nil || !strings.Contains(d.all(), "held") {
		t.Errorf("delivered %q (%v)", d.chunks, err)
	}
	expectProblem(t, in, "an internal error was contained")
}

func TestFailedDeliveryKeepsOrder(t *testing.T) {
	in := operatortest.StartAs(t, runner.Filter, sampling.Definition, "interval 1; add_prefix x")
	var want string
	for round := range 5 {
		chunk := recordtest.Entries(operatortest.Numbered(`{"n":%d}`, 10*round, 10*round+9)...)
		process(in, "app", chunk)
		want += chunk
		if _, err := in.Runner.Tick(down); !errors.Is(err, errDown) {
			t.Fatalf("got %v", err)
		}
	}
	if totals := in.Totals(); totals.Queued != 50 || totals.Out != 0 {
		t.Errorf("while down: %+v", totals)
	}
	var d delivered
	tries := 0
	everyOther := func(batch *delivery.Batch) (delivery.Receipt, error) {
		tries++
		if tries%2 == 0 {
			return down(batch)
		}
		return d.send(batch)
	}
	for in.Deliver(everyOther) != nil {
	}
	if totals := in.Totals(); d.all() != want || totals.Out != 50 || in.QueuedBytes() != 0 {
		t.Errorf("delivered %q, with %+v", d.chunks, totals)
	}
}

func TestResultsThatWaitCountTowardTheLimit(t *testing.T) {
	stateAfterFlood := func(send runner.Send) int {
		in := operatortest.StartAs(t, runner.Output, transaction.Definition, "group_by k; max_memory 64K")
		for _, body := range operatortest.Numbered(`{"k":%d}`, 1, 2000) {
			process(in, "app", recordtest.Entries(body))
			_ = in.Deliver(send)
			if _, full := in.Backlog(); full && in.QueuedBytes() > 32<<10 {
				break // as the output form would
			}
		}
		totals := in.Totals()
		if totals.Out+totals.Queued+totals.Held != totals.In {
			t.Errorf("records are missing: %+v", totals)
		}
		return int(totals.HeldBytes) - in.QueuedBytes()
	}
	if up, blocked := stateAfterFlood(new(delivered).send), stateAfterFlood(down); up < 60<<10 || up > 64<<10 || blocked > 33<<10 {
		t.Errorf("the state takes %d bytes with the output up, and %d with it down", up, blocked)
	}
}

func TestWhatIsLostAtExitIsLoggedWithItsCount(t *testing.T) {
	in := operatortest.StartAs(t, runner.Filter, transaction.Definition, "group_by k")
	in.Feed("app", `{"k":1}`, `{"k":2}`)
	if _, err := in.Runner.Stop(down); !errors.Is(err, errDown) {
		t.Errorf("got %v", err)
	}
	closeInstance(in)
	expectProblem(t, in, "neither delivered nor saved: 2 results")
}

// closeInstance closes the instance before the end of its test.
func closeInstance(in *operatortest.Instance) {
	in.Close()
	in.Runner = nil
}
