package runner_test

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"weir/pkg/config"
	"weir/pkg/operator/operatortest"
	"weir/pkg/operators"
	"weir/pkg/record/recordtest"
	"weir/pkg/runner"
	"weir/pkg/store"
	"weir/pkg/store/storetest"
)

// FuzzOptions gives "name value; name value" to each operator. It must be
// refused in one line that names an option, or else run.
func FuzzOptions(f *testing.F) {
	forms := []runner.Form{runner.Filter, runner.OutputProcessor, runner.Output, runner.Offline, runner.Processor}
	for _, fixture := range fixtures {
		f.Add(fixture.options, uint8(0))
	}
	for form, seed := range []string{
		`interval 2; condition status >= 500 && field("$kubernetes['pod_name']") matches "^cart" || tag() in ["a", 1]`,
		`Interval 2 # why; keep any(items, .price * 2 > size ?? 0) ? level + "!" not contains path[1:3] : date(t) < now()`,
		"size 3; purge-size 1; within 1.5h; time_field t; time_format %d/%b/%Y:%H:%M:%S.%L %z; sink forward://[::1]:1",
		"count_key $.size; pattern1 a -1 1.5k; patternZ b 1m; unit hour; clock event; time_field t; weight_key duration",
		"start path ^/shop; end2 a b; end level (e|f); merge1 size sum; combined_output on; marker a b; max_memory 1K",
		"interval 1; store_file new/state; stats_dir new/stats; stats_metric1 slow duration > 0.1; id a; description b # c",
	} {
		f.Add(seed, uint8(form))
	}
	folder := f.TempDir()
	chunk := []byte(recordtest.Entries(recordtest.AccessLog, `{}`, `{"t":"14/Nov/2023:23:13:20.5 +0100","items":[{"price":1},null,{}],"k":1}`))
	f.Fuzz(func(t *testing.T, options string, form uint8) {
		t.Chdir(folder)
		var properties []config.Property
		for option := range strings.SplitSeq(options, ";") {
			name, value := config.CutWord(strings.TrimSpace(option))
			properties = append(properties, config.Property{Key: name, Value: value})
		}
		for _, definition := range operators.All {
			request := runner.Request{Definition: definition, Form: forms[int(form)%len(forms)], Properties: properties}
			plan, err := runner.Configure(request)
			if wrong := (*config.Error)(nil); err != nil {
				if strings.ContainsAny(err.Error(), "\r\n") || !errors.As(err, &wrong) && request.Form != runner.OutputProcessor {
					t.Fatalf("%s: %q", definition.Name, err)
				}
			} else if plan.StoreFile == "" && plan.StatsDir == "" {
				in := operatortest.StartAs(t, request.Form, definition, options)
				in.FeedChunk("app", chunk) // the harness fails on a panic, and on records that do not balance
				in.Freeze(time.Hour)
				in.Stop()
			}
		}
		if made, err := os.ReadDir(folder); err != nil || len(made) > 0 {
			t.Fatalf("files were made: %v (%v)", made, err)
		}
	})
}

// FuzzStore starts from any file, which must be resumed or set aside. With
// repair the checksum is made right, so that mutations reach what is behind it.
func FuzzStore(f *testing.F) {
	for i, fixture := range fixtures {
		f.Add(fixture.file(1).read(f), uint8(i), true)
		f.Add(fixture.file(2).read(f), uint8(i), true)
	}
	f.Add([]byte("WEIR\x00\x00\x00\x01\x81\xa5queue\xdd\xff\xff\xff\xff...."), uint8(0), true)
	f.Add([]byte("WEIR\x00\x00\x00\x02...."), uint8(0), false)
	f.Fuzz(func(t *testing.T, data []byte, which uint8, repair bool) {
		if repair {
			data = storetest.WithChecksums(data)
		}
		fixture, file := fixtures[int(which)%len(fixtures)], newStoreFile(t)
		file.write(t, data)
		_, err := store.Load(store.Disk, string(file))
		if err != nil && !errors.Is(err, store.ErrUnreadable) {
			t.Fatalf("Load: %v", err)
		}
		in := file.start(t, fixture.definition, fixture.options)
		_, statErr := os.Stat(string(file))
		setAside := statErr != nil
		if err != nil && !setAside || setAside && in.Totals().HeldBytes != 0 {
			t.Fatalf("Decode: %v; set aside: %v; %+v", err, setAside, in.Totals())
		}
		// State that is wrong in a way no check sees may give wrong results, but the instance goes on.
		process(in, "app", recordtest.Entries(fixture.resumed...))
		in.Freeze(time.Hour)
		if _, err := in.Runner.Stop(new(delivered).send); err != nil || in.QueuedBytes() != 0 {
			t.Fatalf("the stop left %d bytes (%v)", in.QueuedBytes(), err)
		}
		file.snapshot(t)
	})
}
