package runner_test

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"weir/pkg/operator"
	"weir/pkg/operator/operatortest"
	"weir/pkg/operators"
	"weir/pkg/operators/countwindow"
	"weir/pkg/operators/numericcounter"
	"weir/pkg/operators/sampling"
	"weir/pkg/operators/transaction"
	"weir/pkg/record/recordtest"
	"weir/pkg/store"
)

var writeFixtures = flag.Bool("write-fixtures", false, "write the store files that testdata lacks")

// fixture is a store file, in each version of the format. Every later release must give the same results from them.
type fixture struct {
	name       string
	definition operator.Definition
	options    string
	// The file was saved at savedAt, after one chunk at the start and one then. Nothing had been delivered.
	first, second []string
	// A restored instance is given resumed, and then ten minutes.
	resumed, want []string
}

const savedAt = 70 * time.Second

var fixtures = []fixture{
	{
		name:       "numeric_counter",
		definition: numericcounter.Definition,
		options:    "count_key ms; pattern1 fast 0 100; group_by k; summary true; quantiles 0.5; keep_input false",
		first:      []string{`{"k":"a","ms":30}`},
		second:     []string{`{"k":"a","ms":21.25}`, `{"k":"b","ms":500}`, `{"k":"a","ms":21.25}`},
		resumed:    []string{`{"k":"a","ms":257.5}`},
		want: []string{
			`numcount {"k":"a","tag":"app","fast_count":1,"fast_rate":0.016666666666666666,"fast_percentage":100.0,` +
				`"unmatched_count":0,"unmatched_rate":0.0,"unmatched_percentage":0.0,"sum":30.0,"min":30.0,"max":30.0,"mean":30.0,"p50":30.0}`,
			`numcount {"k":"a","tag":"app","fast_count":2,"fast_rate":0.03333333333333333,"fast_percentage":66.66666666666667,` +
				`"unmatched_count":1,"unmatched_rate":0.016666666666666666,"unmatched_percentage":33.333333333333336,` +
				`"sum":300.0,"min":21.25,"max":257.5,"mean":100.0,"p50":21.25}`,
			`numcount {"k":"b","tag":"app","fast_count":0,"fast_rate":0.0,"fast_percentage":0.0,"unmatched_count":1,` +
				`"unmatched_rate":0.016666666666666666,"unmatched_percentage":100.0,"sum":500.0,"min":500.0,"max":500.0,"mean":500.0,"p50":500.0}`,
			`numcount {"k":"a","tag":"app","fast_count":0,"fast_rate":0.0,"unmatched_count":0,"unmatched_rate":0.0}`,
			`numcount {"k":"b","tag":"app","fast_count":0,"fast_rate":0.0,"unmatched_count":0,"unmatched_rate":0.0}`,
		},
	},
	{
		name:       "sampling_hold",
		definition: sampling.Definition,
		options:    "interval 3; hash_key trace; keep bad; hold 5m; rate_key w; add_prefix kept",
		first:      []string{`{"trace":"t1","bad":true}`, `{"trace":"t2","n":1}`},
		second:     []string{`{"trace":"t2","n":2}`, `{"trace":"000000000000000000ffffffffffffff"}`, `{"n":3}`, `{"n":4}`},
		resumed:    []string{`{"trace":"t1","n":5}`, `{"trace":"t2","bad":true}`, `{"n":6}`, `{"trace":"000000000000000000ffffffffffffff","bad":true}`},
		want: []string{
			`kept.app {"trace":"t1","bad":true,"w":1}`,
			`kept.app {"trace":"t1","n":5,"w":1}`,
			`kept.app {"trace":"t2","n":1,"w":1}`,
			`kept.app {"trace":"t2","n":2,"w":1}`,
			`kept.app {"trace":"t2","bad":true,"w":1}`,
			`kept.app {"n":6,"w":3}`,
			`kept.app {"trace":"000000000000000000ffffffffffffff","w":1}`,
			`kept.app {"trace":"000000000000000000ffffffffffffff","bad":true,"w":1}`,
		},
	},
	{
		name:       "sampling_budget",
		definition: sampling.Definition,
		options:    "interval 1; max_rate_per_min 1; rate_key w; add_prefix kept",
		first:      []string{`{"n":1}`},
		second:     []string{`{"n":2}`, `{"n":3}`, `{"n":4}`},
		want:       []string{`kept.app {"n":1,"w":1}`, `kept.app {"n":2,"w":1}`, `kept.app {"n":4,"w":2}`},
	},
	{
		name:       "transaction",
		definition: transaction.Definition,
		options:    "group_by k; end step done; timeout 5m; time_field t; tag whole",
		first:      []string{`{"k":1,"t":10}`, `{"k":2,"t":11,"step":"done"}`},
		second:     []string{`{"k":3,"t":12,"id":9007199254740993}`, `{"k":1,"t":13}`},
		resumed:    []string{`{"k":1,"t":12,"step":"done"}`},
		want: []string{
			`whole {"complete":true,"duration":0,"recs":[{"k":2,"t":11,"step":"done"}]}`,
			`whole {"complete":true,"duration":3000,"recs":[{"k":1,"t":10},{"k":1,"t":13},{"k":1,"t":12,"step":"done"}]}`,
			`whole {"complete":false,"reason":"timeout","duration":0,"recs":[{"k":3,"t":12,"id":9007199254740993}]}`,
		},
	},
	{
		name:       "count_window",
		definition: countwindow.Definition,
		options:    "size 2; key_fields k; within 5m; cooldown 5m; keep_input false; tag alert",
		first:      []string{`{"k":"a","n":1}`, `{"k":"a","n":2}`, `{"k":"b","n":3}`},
		second:     []string{`{"k":"c","n":4}`},
		resumed:    []string{`{"k":"a","n":5}`, `{"k":"b","n":6}`},
		want: []string{
			`alert {"keys":{"k":"a"},"size":2,"window":[{"k":"a","n":1},{"k":"a","n":2}]}`,
			`app {"k":"a","n":5}`,
			`alert {"keys":{"k":"b"},"size":2,"window":[{"k":"b","n":3},{"k":"b","n":6}]}`,
			`app {"k":"c","n":4}`,
		},
	},
}

func (f fixture) file(version int) storeFile {
	return storeFile(filepath.Join("testdata", fmt.Sprint("v", version), f.name+".store"))
}

// chunk stamps a sampler's records with the present, since its limits follow their time.
func (f fixture) chunk(now time.Duration, bodies []string) string {
	if f.definition.Samples {
		return string(operatortest.Chunk(now, bodies...))
	}
	return recordtest.Entries(bodies...)
}

// save returns the file that this release writes for the fixture.
func (f fixture) save(t *testing.T) (data []byte) {
	t.Run("saving", func(t *testing.T) {
		t.Chdir(t.TempDir()) // the file has its own path among its options
		in := storeFile("state").start(t, f.definition, f.options)
		process(in, "app", f.chunk(0, f.first))
		in.Freeze(savedAt)
		process(in, "app", f.chunk(savedAt, f.second))
		if _, err := in.Runner.Stop(nil); err != nil || in.Totals().Queued == 0 {
			t.Fatalf("got %v, with %+v", err, in.Totals())
		}
		closeInstance(in)
		data = storeFile("state").read(t)
	})
	return data
}

func (f fixture) resume(t *testing.T, data []byte) {
	file := newStoreFile(t)
	in := file.start(t, f.definition, f.options)
	in.Freeze(savedAt)
	in.Stop() // so that the restart has nothing to save over the file
	file.write(t, data)
	in.Restart(0)
	in.FeedChunk("app", []byte(recordtest.Entries(f.resumed...)))
	in.Wait(10 * time.Minute)
	in.Expect(f.want...)
	if in.Problems() != "" || in.Totals().Held != 0 {
		t.Errorf("logged %q, with %+v", in.Problems(), in.Totals())
	}
}

func TestSavedFilesResume(t *testing.T) {
	for _, f := range fixtures {
		t.Run(f.name, func(t *testing.T) {
			fresh := f.save(t)
			f.resume(t, fresh)
			if _, err := os.Stat(string(f.file(store.Version))); *writeFixtures && errors.Is(err, os.ErrNotExist) {
				f.file(store.Version).write(t, fresh)
			}
			for version := 1; version <= store.Version; version++ {
				f.resume(t, f.file(version).read(t))
			}
		})
	}
}

// Release 0.1.0 wrote these files after two records, under options that are now refused or mean something else.
func TestStateSavedUnderOldSpellingsIsDeliveredWhole(t *testing.T) {
	both := []string{`"n":5,`, `"n":50,`}
	present := map[string]string{
		"transaction": "group_by other", "numeric_counter": "count_key other; summary true",
		"count_window": "size 9", "sampling": "interval 9; sample_unit other",
	}
	for name, want := range map[string][]string{
		"end_expression":       both,
		"common_offsets":       both,
		"placeholder_key":      both,
		"placeholder_hash_key": both,
		"sample_unit_list":     {`"n":50,`}, // the first passed
		"pattern_without_name": {`"app_unmatched_count":2,`},
		"group_by_expression":  {`"a_count":1,`, `"b_count":1,`},
		"group_by_tag_part":    {`"k":"a"`, `"p50":5`},
		"group_by_overflow":    {`"sum":55`},
		"tag_variable":         {`"sum":55`},
	} {
		file := newStoreFile(t)
		file.write(t, storeFile("testdata/v1/respelled/"+name+".store").read(t))
		definition, _ := operators.Find(file.snapshot(t).Plugin)
		in := file.start(t, definition, present[definition.Name])
		in.Tick()
		got := strings.Join(operatortest.Lines(in.Take()), "\n")
		for _, text := range want {
			if strings.Count(got, text) != 1 || in.Totals().Held != 0 {
				t.Errorf("%s: want %s once in %s\n%s", name, text, got, in.Problems())
			}
		}
	}
}

// Release 0.2.0 was killed with a record held, a result in a chunk in memory, and one in a chunk that was being stored.
func TestAJournalOfVersion2OpensWholeAfterAKill(t *testing.T) {
	s := newService(t)
	s.killAt(map[string][]byte{s.journal("transaction_0"): storeFile("testdata/v2/killed.journal").read(t)})
	s.start(instance{definition: transaction.Definition, options: "group_by k; end last true; timeout 1h"})
	s.stop()
	for n := 1; n <= 3; n++ {
		if strings.Count(s.stored.all(), idOf(n)) != 1 {
			t.Errorf("record %d is not once in %q\n%s", n, s.stored.all(), s.log())
		}
	}
}
