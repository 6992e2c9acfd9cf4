package operatortest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"weir/pkg/operator"
	"weir/pkg/proptest"
	"weir/pkg/runner"
)

// CheckModel tests that an operator does what its model says: with a chunk for
// each record, with longer chunks, with restarts from a store_file, and under back-pressure.
func CheckModel(t *testing.T, definition operator.Definition, draw func(*Options) Scenario) {
	proptest.Check(t, func(t *rapid.T) {
		options := &Options{T: t}
		scenario := draw(options)
		form := rapid.SampledFrom([]runner.Form{runner.Offline, runner.Filter}).Draw(t, "form")
		steps := drawSteps(options, scenario.Fields, form == runner.Filter && rapid.Bool().Draw(t, "time_field"))
		end := steps[len(steps)-1].Arrived + rapid.SampledFrom(pauses).Draw(t, "last pause")*time.Second
		t.Log(options.text)
		for _, s := range steps {
			t.Logf("at %v, event time %v, restart %v: %s %v", s.Arrived, s.EventTime, s.restart, s.Tag, s.Object)
			scenario.Model.Tick(s.Arrived)
			scenario.Model.Record(s.Input)
		}
		scenario.Model.Tick(end)
		scenario.Model.Stop()

		var first string
		for _, way := range []func(*rapid.T, *Instance, []step){oneByOne, inChunks, withRestarts} {
			in := StartFollowed(t, form, definition, options.text)
			way(t, in, steps)
			in.Freeze(end - in.Now())
			in.Stop()
			got := in.Take()
			scenario.Model.Verify(t, got)
			checkNothingLeft(t, in, got, len(steps), scenario.Once)
			if set := asSet(got); first == "" {
				first = set
			} else if set != first {
				t.Fatalf("got:\n%sbut with a chunk for each record:\n%s", set, first)
			}
		}

		var pressure Pressure
		in := StartFollowed(t, form, pressure.Apply(definition), options.text)
		underPressure(t, in, steps, &pressure)
		in.Freeze(end - in.Now())
		in.Stop()
		got := in.Take()
		checkNothingLeft(t, in, got, len(steps), scenario.Once)
		// Groups that wait for room count toward max_keys, and so change which are evicted.
		if set := asSet(got); set != first && !options.limited && !scenario.Patient {
			t.Fatalf("got:\n%sbut with room for every result:\n%s", set, first)
		}
	})
}

func underPressure(t *rapid.T, in *Instance, steps []step, pressure *Pressure) {
	t.Log("with a host that often has no room")
	for _, s := range steps {
		pressure.Set(s.blocked)
		in.Freeze(s.Arrived - in.Now())
		in.FeedAt(s.Stamp, s.Tag, s.String())
	}
	pressure.Set(false)
}

func oneByOne(t *rapid.T, in *Instance, steps []step) {
	t.Log("with a chunk for each record")
	for _, s := range steps {
		in.Freeze(s.Arrived - in.Now())
		in.Tick()
		in.FeedAt(s.Stamp, s.Tag, s.String())
	}
}

// inChunks has no ticks either, so what is due must leave ahead of the next chunk.
func inChunks(t *rapid.T, in *Instance, steps []step) {
	t.Log("with longer chunks")
	var chunk []byte
	for i, s := range steps {
		chunk = append(chunk, Chunk(s.Stamp, s.String())...)
		if i == len(steps)-1 || s.cut || steps[i+1].Tag != s.Tag || steps[i+1].Arrived != s.Arrived {
			in.Freeze(s.Arrived - in.Now())
			in.FeedChunk(s.Tag, chunk)
			chunk = nil
		}
	}
}

// withRestarts leaves the instance with no store_file in use, so that its stop delivers.
func withRestarts(t *rapid.T, in *Instance, steps []step) {
	t.Log("with restarts")
	in.unfollow()
	store := request(in.request.Definition, in.request.Form, StoreOption(t)).Properties
	in.request.Properties = append(in.request.Properties, store...)
	in.Restart(0)
	for _, s := range steps {
		in.Freeze(s.Arrived - in.Now())
		if s.restart {
			in.Restart(0)
		}
		in.FeedAt(s.Stamp, s.Tag, s.String())
	}
	in.Restart(0)
	in.loseStore()
}

// loseStore makes saves fail, so that a stop delivers the state.
func (in *Instance) loseStore() {
	if err := os.RemoveAll(filepath.Dir(in.request.Value("store_file"))); err != nil {
		in.t.Fatalf("%v", err)
	}
}

func checkNothingLeft(t T, in *Instance, got []Output, records int, once bool) {
	if held := in.Totals().Held; held != 0 {
		t.Fatalf("%d records are held after the stop", held)
	}
	all := Describe(got)
	for i := 0; once && i < records; i++ {
		if times := strings.Count(all, idOf(i)); times != 1 {
			t.Fatalf("the record %s came out %d times:\n%s", idOf(i), times, all)
		}
	}
}

// CheckReplay tests that a file read at once, long after it was written, gives
// the results that its records gave when they were live.
func CheckReplay(t *testing.T, definition operator.Definition, draw func(*Options) Scenario) {
	proptest.Check(t, func(t *rapid.T) {
		options := &Options{T: t, Replay: true}
		scenario := draw(options)
		steps := drawSteps(options, scenario.Fields, true)
		t.Log(options.text)
		live, file := StartAs(t, runner.Filter, definition, options.text), Start(t, definition, options.text)
		file.Freeze(1000 * time.Hour)
		for _, s := range steps {
			t.Logf("at %v: %s %v", s.Arrived, s.Tag, s.Object)
			live.Wait(s.Arrived - live.Now())
			live.FeedAt(s.Stamp, s.Tag, s.String())
			file.FeedAt(s.Stamp, s.Tag, s.String())
		}
		live.Wait(scenario.Linger)
		live.Stop()
		file.Tick()
		file.Stop()
		if got, want := asSet(file.Take()), asSet(live.Take()); got != want {
			t.Fatalf("the file gave:\n%sthe live stream gave:\n%s", got, want)
		}
	})
}
