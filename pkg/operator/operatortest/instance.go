// Package operatortest drives an operator through the runner under a controlled
// clock, and holds the checks that every operator must pass.
package operatortest

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"weir/pkg/config"
	"weir/pkg/delivery"
	"weir/pkg/metrics"
	"weir/pkg/operator"
	"weir/pkg/runner"
)

// Epoch is where each instance's clock starts: a midnight, so every interval starts with it.
var Epoch = time.Date(2026, time.March, 1, 0, 0, 0, 0, time.UTC)

// T is what the harness needs of *testing.T or *rapid.T.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
	Cleanup(func())
}

// Instance is a running operator, and what has left it.
type Instance struct {
	*runner.Runner
	t        T
	request  runner.Request
	elapsed  atomic.Int64 // the saver reads the clock from its own goroutine
	outputs  []Output
	follower *follower // if the journal's view of the state is being checked

	logging  sync.Mutex
	problems []string
}

// request reads options written as "name value; name value".
func request(definition operator.Definition, form runner.Form, options string) runner.Request {
	r := runner.Request{Definition: definition, Form: form}
	for option := range strings.SplitSeq(options, ";") {
		if name, value := config.CutWord(strings.TrimSpace(option)); name != "" {
			r.Properties = append(r.Properties, config.Property{Key: name, Value: value})
		}
	}
	return r
}

// Start starts an instance in the offline form, where everything leaves in order.
func Start(t T, definition operator.Definition, options string) *Instance {
	t.Helper()
	return StartAs(t, runner.Offline, definition, options)
}

// StartAs starts an instance with options written as "name value; name value".
func StartAs(t T, form runner.Form, definition operator.Definition, options string) *Instance {
	t.Helper()
	in := &Instance{t: t, request: request(definition, form, options)}
	in.start()
	t.Cleanup(func() {
		if in.Runner != nil {
			in.Close()
		}
	})
	return in
}

func (in *Instance) start() {
	in.t.Helper()
	plan, err := runner.Configure(in.request)
	if err == nil {
		in.Runner, err = plan.Start(in.log, func() time.Time { return Epoch.Add(in.Now()) })
	}
	if err != nil {
		in.t.Fatalf("%v: %v", in.request.Properties, err)
	}
}

func (in *Instance) log(level runner.Level, message string) {
	in.logging.Lock()
	defer in.logging.Unlock()
	if level != runner.Info {
		in.problems = append(in.problems, message)
	}
}

// Problems returns the warnings and errors that have been logged, one to a line.
func (in *Instance) Problems() string {
	in.logging.Lock()
	defer in.logging.Unlock()
	return strings.Join(in.problems, "\n")
}

// Now returns the time since Epoch.
func (in *Instance) Now() time.Duration { return time.Duration(in.elapsed.Load()) }

// Feed gives the instance one chunk of JSON bodies, stamped now.
func (in *Instance) Feed(tag string, bodies ...string) { in.FeedAt(in.Now(), tag, bodies...) }

// FeedAt gives the instance one chunk of JSON bodies, stamped this long after Epoch.
func (in *Instance) FeedAt(stamp time.Duration, tag string, bodies ...string) {
	in.FeedChunk(tag, Chunk(stamp, bodies...))
}

// FeedChunk gives the instance a chunk, and delivers what that releases.
func (in *Instance) FeedChunk(tag string, chunk []byte) {
	// The chunk is only lent, so it is wiped before anything that was kept from it can leave.
	lentTag, lent := []byte(tag), append([]byte(nil), chunk...)
	if ready := Process(in.Runner, lentTag, lent); ready.Changed {
		chunk = append([]byte(nil), ready.Inline...)
	}
	clear(lentTag)
	clear(lent)
	if in.request.Form.Inline {
		in.outputs = appendOutputs(in.outputs, in.Now(), tag, chunk)
	}
	in.deliver()
}

// openChunk is the one chunk that all inline results join.
const openChunk = 1

// Process gives a runner a chunk from an input that buffers on disk.
func Process(r *runner.Runner, tag, chunk []byte) runner.Ready {
	return r.Process(runner.Arrival{Tag: tag, Chunk: chunk, Open: delivery.Receipt{Ticket: openChunk, Stored: true}})
}

// Acknowledge tells a runner that the outputs have taken what Process returned.
func Acknowledge(r *runner.Runner) { r.Advance(delivered) }

var delivered = []delivery.Ack{{Ticket: openChunk, Outcome: delivery.Delivered}}

func (in *Instance) send(batch *delivery.Batch) (delivery.Receipt, error) {
	in.outputs = appendOutputs(in.outputs, in.Now(), string(batch.Tag), batch.Chunk())
	return delivery.Receipt{}, nil
}

func (in *Instance) deliver() {
	Acknowledge(in.Runner)
	in.check(in.Deliver(in.send))
	if in.follower != nil {
		in.follower.check(in.t)
	}
	if totals := in.Totals(); !balances(totals) {
		in.t.Fatalf("the records do not balance: %+v", totals)
	}
	if problems := in.Problems(); strings.Contains(problems, "internal error") {
		in.t.Fatalf("%s", problems)
	}
}

// QueuedBytes returns the size of the results that wait for delivery.
func (in *Instance) QueuedBytes() int {
	bytes, _ := in.Backlog()
	return bytes
}

func balances(t metrics.Totals) bool {
	return t.Held >= 0 && t.In+t.Restored == t.Passed+t.Absorbed+t.Dropped+t.Held
}

func (in *Instance) check(err error) {
	if err != nil {
		in.t.Fatalf("delivery failed: %v", err)
	}
}

// Freeze moves the clock without a tick, as if the process had been suspended.
func (in *Instance) Freeze(d time.Duration) { in.elapsed.Add(int64(d)) }

// Tick releases what is due, and returns how soon the instance wants the next tick.
func (in *Instance) Tick() time.Duration {
	ready, err := in.Runner.Tick(in.send)
	in.check(err)
	in.deliver()
	return ready.Wait
}

// Wait lets time pass, with a tick whenever the instance asks for one.
func (in *Instance) Wait(d time.Duration) {
	for wait := in.Tick(); d > 0; wait = in.Tick() {
		step := min(wait, d)
		in.Freeze(step)
		d -= step
	}
}

// Stop stops the instance, which still takes records afterwards.
func (in *Instance) Stop() {
	_, err := in.Runner.Stop(in.send)
	in.check(err)
	in.deliver()
}

// Restart stops the instance, and after the downtime starts another with the same options.
func (in *Instance) Restart(downtime time.Duration) {
	in.t.Helper()
	in.Stop()
	in.Close()
	in.Runner = nil
	in.Freeze(downtime)
	in.start()
	in.deliver()
}

// RestartWith stops the instance, and starts another with these options.
func (in *Instance) RestartWith(options string) {
	in.t.Helper()
	in.request = request(in.request.Definition, in.request.Form, options)
	in.Restart(0)
}

// Take returns what has left since it was last called.
func (in *Instance) Take() []Output {
	outputs := in.outputs
	in.outputs = nil
	return outputs
}

// Expect checks what has left since the last Take, each as "tag JSON".
func (in *Instance) Expect(want ...string) {
	in.t.Helper()
	if got, want := strings.Join(Lines(in.Take()), "\n"), strings.Join(want, "\n"); got != want {
		in.t.Fatalf("got:\n%s\nwant:\n%s", got, want)
	}
}

// StoreOption returns a store_file option for a new file. It is in memory where
// there is a folder for that, since every save is synced.
func StoreOption(t T) string {
	folder, err := os.MkdirTemp("/dev/shm", "weir")
	if err != nil {
		folder, err = os.MkdirTemp("", "weir")
	}
	if err != nil {
		t.Fatalf("%v", err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(folder) })
	return "; store_file " + filepath.Join(folder, "state")
}

// Refuses checks that each set of options stops the start, with a message that has the given text.
func Refuses(t *testing.T, form runner.Form, definition operator.Definition, messages map[string]string) {
	t.Helper()
	for options, want := range messages {
		if _, err := runner.Configure(request(definition, form, options)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got the error %v, want one with %q", options, err, want)
		}
	}
}

// Warns checks that each set of options starts with exactly the given warnings.
func Warns(t *testing.T, definition operator.Definition, warnings map[string]string) {
	t.Helper()
	for options, want := range warnings {
		if got := Start(t, definition, options).Problems(); got != want {
			t.Errorf("%s: got the warnings %q, want %q", options, got, want)
		}
	}
}
