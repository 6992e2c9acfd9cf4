package metrics

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// run is a Recorder whose seconds and totals a test chooses.
type run struct {
	*Recorder
	t        *testing.T
	totals   Totals
	failures []error
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func startAt(t *testing.T, second int64, settings Settings) *run {
	t.Helper()
	r := &run{t: t, totals: Totals{Matched: make([]int64, len(settings.Matched))}}
	settings.ID = "a"
	settings.Sample = func() Totals { return r.totals }
	settings.Failed = func(err error) { r.failures = append(r.failures, err) }
	var err error
	r.Recorder, err = open(settings, time.Unix(second, 0))
	must(t, err)
	t.Cleanup(func() { _ = r.closeFiles() }) // some tests have closed them
	return r
}

func (r *run) stopAt(second int64) {
	r.writeThrough(second, true)
	must(r.t, r.closeFiles())
}

// feed takes in one record in each of some seconds.
func (r *run) feed(first, last int64) {
	for second := first; second <= last; second++ {
		r.totals.In++
		r.writeThrough(second, false)
	}
}

func pathOf(dir, suffix string) string { return filepath.Join(dir, "a"+suffix+".csv") }

// wantRows compares a file with rows that are separated by spaces.
func wantRows(t *testing.T, path, want string) {
	t.Helper()
	got, err := os.ReadFile(path)
	must(t, err)
	want = strings.ReplaceAll(want+" ", " ", "\n")
	if string(got) != want {
		t.Errorf("%s has %q, want %q", filepath.Base(path), got, want)
	}
}

func wantFiles(t *testing.T, dir string, want map[string]string) {
	t.Helper()
	for suffix, rows := range want {
		wantRows(t, pathOf(dir, suffix), rows)
	}
}

func TestEveryFileHasItsBusyAndIdleRows(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "not", "there")
	r := startAt(t, 100, Settings{Dir: dir, Matched: []string{"slow", "large"}})
	r.totals = Totals{
		In: 100, Out: 50, Used: 90, Passed: 40, Absorbed: 30, Dropped: 20, Evicted: 3, Errors: 4, Held: 17, Queued: 6,
		Restored: 7, ReadTime: 1100, WorkTime: 2200, SendTime: 3300, Matched: []int64{8, 9},
		PassedByKeep: 13, PassedByHash: 14, PassedByCount: 15, PassedByLimit: 16, MissingKey: 17, FailedHaving: 18, BytesIn: 19, BytesOut: 20, Lost: 21,
	}
	r.writeThrough(100, false)
	r.stopAt(101)
	want := map[string]string{
		In: "100,100 101,0", Out: "100,50 101,0", Rate: "100,90 101,0", Exec: "100,22 101,-1",
		SourceRate: "100,100 101,0", SourceExec: "100,11 101,-1", SinkRate: "100,50 101,0", SinkExec: "100,66 101,-1",
		Held: "100,17 101,17", Queued: "100,6 101,6", Passed: "100,40 101,0", Absorbed: "100,30 101,0",
		Dropped: "100,20 101,0", Evicted: "100,3 101,0", Errors: "100,4 101,0", Starts: "100,1 101,0",
		Restored: "100,7 101,0", ".slow": "100,8 101,0", ".large": "100,9 101,0",
		PassedByKeep: "100,13 101,0", PassedByHash: "100,14 101,0", PassedByCount: "100,15 101,0", PassedByLimit: "100,16 101,0",
		MissingKey: "100,17 101,0", FailedHaving: "100,18 101,0", BytesIn: "100,19 101,0", BytesOut: "100,20 101,0", Lost: "100,21 101,0",
	}
	wantFiles(t, dir, want)
	if entries, err := os.ReadDir(dir); err != nil || len(entries) != len(want) {
		t.Errorf("the folder has %d files, want %d (%v)", len(entries), len(want), err)
	}
}

func TestRowsFollowTheClockAndCloseWritesTheRest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir, first := t.TempDir(), time.Now().Unix()
		r, err := Start(Settings{Dir: dir, ID: "a"})
		must(t, err)
		counter, err := r.CountPerSecond("hits")
		must(t, err)
		var adders sync.WaitGroup
		for range 4 {
			adders.Go(func() {
				for range 1000 {
					counter.Add(1)
				}
			})
		}
		adders.Wait()
		time.Sleep(2500 * time.Millisecond)
		wantRows(t, pathOf(dir, ".hits"), fmt.Sprintf("%d,4000 %d,0", first, first+1))
		counter.Add(5)
		must(t, r.Close())
		wantRows(t, pathOf(dir, ".hits"), fmt.Sprintf("%d,4000 %d,0 %d,5", first, first+1, first+2))
	})
}

func TestAReloadSharesOneRow(t *testing.T) {
	settings := Settings{Dir: t.TempDir()}
	old := startAt(t, 100, settings)
	old.feed(100, 100)
	old.totals = Totals{In: 31, WorkTime: 30 * 100, Held: 5}
	old.stopAt(101)

	next := startAt(t, 101, settings)
	next.totals = Totals{In: 10, WorkTime: 10 * 500, Out: 2, SendTime: 14, Held: 8, Restored: 5}
	next.stopAt(101)

	startAt(t, 101, settings).stopAt(102)
	wantFiles(t, settings.Dir, map[string]string{
		In: "100,1 101,40 102,0", Exec: "100,0 101,200 102,-1", SinkExec: "100,-1 101,7 102,-1",
		Held: "100,0 101,0 102,0", Starts: "100,1 101,2 102,0", Restored: "100,0 101,5 102,0",
	})
}

func TestALaterStartLeavesTheSecondsBetweenWithoutRows(t *testing.T) {
	settings := Settings{Dir: t.TempDir()}
	startAt(t, 100, settings).stopAt(100)
	startAt(t, 105, settings).stopAt(105)
	wantRows(t, pathOf(settings.Dir, Starts), "100,1 105,1")
}

func TestMissedSecondsAreIdle(t *testing.T) {
	dir := t.TempDir()
	r := startAt(t, 100, Settings{Dir: dir})
	r.totals = Totals{In: 4, WorkTime: 40, Held: 3}
	r.writeThrough(102, false)
	wantFiles(t, dir, map[string]string{In: "100,4 101,0 102,0", Exec: "100,10 101,-1 102,-1", Held: "100,3 101,3 102,3"})
}

func TestAClockThatIsSetCostsNoCounts(t *testing.T) {
	dir := t.TempDir()
	r := startAt(t, 100, Settings{Dir: dir})
	for _, second := range []int64{100, 100, 101, 1_000_000, 50, 51} {
		r.feed(second, second)
	}
	wantRows(t, pathOf(dir, In), "100,1 101,2 1000000,1 50,1 51,1")
}

const rowSize = len("100,-1\n")

func TestFilesRotateTogetherAndOneOlderSetIsKept(t *testing.T) {
	dir := t.TempDir()
	r := startAt(t, 100, Settings{Dir: dir, MaxSize: 2 * rowSize, Matched: []string{"slow"}})
	r.feed(100, 104)
	wantRows(t, pathOf(dir, In)+RotatedSuffix, "102,1 103,1")
	wantRows(t, pathOf(dir, ".slow")+RotatedSuffix, "102,0 103,0")
	wantFiles(t, dir, map[string]string{In: "104,1", SinkExec: "104,-1", ".slow": "104,0"})
	if _, err := Start(r.settings); err == nil {
		t.Error("the new files are not locked")
	}
}

func TestASharedRowIsNotRotatedAway(t *testing.T) {
	dir := t.TempDir()
	// The full file of a metric that the run before the reload did not have.
	must(t, os.WriteFile(pathOf(dir, ".slow"), []byte("10,1\n11,1\n12,1\n13,1\n"), 0o644))
	old := startAt(t, 100, Settings{Dir: dir})
	old.totals.In = 5
	old.stopAt(100)
	startAt(t, 100, Settings{Dir: dir, MaxSize: 2 * rowSize, Matched: []string{"slow"}}).feed(100, 101)
	wantRows(t, pathOf(dir, In)+RotatedSuffix, "100,6")
	wantRows(t, pathOf(dir, In), "101,1")
}

func TestAFileThatCannotRotateDoesNotWipeTheOthers(t *testing.T) {
	dir := t.TempDir()
	must(t, os.Mkdir(pathOf(dir, SinkExec)+RotatedSuffix, 0o755))
	r := startAt(t, 100, Settings{Dir: dir, MaxSize: 3 * rowSize})
	r.feed(100, 105)
	wantRows(t, pathOf(dir, In)+RotatedSuffix, "100,1 101,1 102,1")
	wantRows(t, pathOf(dir, In), "103,1 104,1 105,1")
	if len(r.failures) != 1 {
		t.Errorf("failures: %v, want one", r.failures)
	}
}

func TestACutLastRowIsRemoved(t *testing.T) {
	for name, c := range map[string]struct{ before, want string }{
		"in the value":     {"99,7\n100,12", "99,7 100,1"},
		"in the second":    {"99,7\n10", "99,7 100,1"},
		"the only row":     {"99,", "100,1"},
		"by a power cut":   {"99,7\n" + strings.Repeat("\x00", 5000), "99,7 100,1"},
		"after a shared":   {"100,7\n101,", "100,8"},
		"after CRLF rows":  {"99,7\r\n100,2\r\n1", "99,7\r 100,3"},
		"after rows of CR": {"98,7\r99,2\r1", "98,7\r99,2\r100,1"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			must(t, os.WriteFile(pathOf(dir, In), []byte(c.before), 0o644))
			startAt(t, 100, Settings{Dir: dir}).feed(100, 100)
			wantRows(t, pathOf(dir, In), c.want)
		})
	}
}

func TestTwoInstancesCannotShareAFile(t *testing.T) {
	r := startAt(t, 100, Settings{Dir: t.TempDir()})
	r.feed(100, 100)
	settings := r.settings
	for _, settings.ID = range []string{"a", "a_source"} {
		if _, err := Start(settings); err == nil || !strings.Contains(err.Error(), "give each its own id") {
			t.Errorf("the id %s: %v, want a refusal", settings.ID, err)
		}
	}
	r.stopAt(101)
	wantFiles(t, settings.Dir, map[string]string{In: "100,1 101,0", SourceRate: "100,1 101,0"})
	next, err := Start(settings)
	if err != nil {
		t.Fatalf("the refused start, or the stopped run, kept a lock: %v", err)
	}
	must(t, next.Close())
}

func TestAFailedWriteCostsOnlyThatRow(t *testing.T) {
	dir := t.TempDir()
	r := startAt(t, 100, Settings{Dir: dir})
	r.feed(100, 100)
	readOnly, err := os.Open(pathOf(dir, In))
	must(t, err)
	defer readOnly.Close()
	in := r.columns[0].file
	writable := in.file
	in.file = readOnly
	r.feed(101, 101)
	in.file = writable
	r.feed(102, 102)
	wantFiles(t, dir, map[string]string{In: "100,1 102,1", SourceRate: "100,1 101,1 102,1"})
	var failure *fs.PathError
	if len(r.failures) != 1 || !errors.As(r.failures[0], &failure) || failure.Path != pathOf(dir, In) {
		t.Errorf("failures: %v, want one that names the file", r.failures)
	}
}

func TestBadSettingsCreateNothing(t *testing.T) {
	sample := func() Totals { return Totals{} }
	for want, settings := range map[string]Settings{
		`the id "../a b" must be`:     {ID: "../a b"},
		`the id "" must be`:           {},
		`the name "x/y" must be`:      {ID: "a", Sample: sample, Matched: []string{"x/y"}},
		`"held" is the name of a sta`: {ID: "a", Sample: sample, Matched: []string{"held"}},
		"need a Sample":               {ID: "a", Matched: []string{"slow"}},
	} {
		settings.Dir = filepath.Join(t.TempDir(), "new")
		if _, err := Start(settings); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		if _, err := os.Stat(settings.Dir); err == nil {
			t.Errorf("%s: the folder was created", want)
		}
	}
}

func TestCountPerSecondRefusesBadNames(t *testing.T) {
	r := startAt(t, 100, Settings{Dir: t.TempDir(), Matched: []string{"slow"}})
	for name, want := range map[string]string{
		"slow": "an earlier metric", "Rate": "standard file", "a.b": "must be a letter", strings.Repeat("x", 101): "up to 99",
	} {
		if counter, err := r.CountPerSecond(name); counter != nil || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, %v, want %q", name, counter, err, want)
		}
	}
}

func TestASamplersFlowsHaveARowEveryTenSecondsAndAtTheEnd(t *testing.T) {
	for dryRun, files := range map[bool]map[string]string{
		false: {".BY-GROUP": "", BytesDropped: "108,70 109,0 110,0 111,0", BytesWouldDrop: "108,0 109,0 110,0 111,0"},
		true:  {".BY-GROUP-DRY-RUN": "", BytesDropped: "108,0 109,0 110,0 111,0", BytesWouldDrop: "108,70 109,0 110,0 111,0"},
	} {
		dir := t.TempDir()
		r := startAt(t, 108, Settings{Dir: dir, Samples: true})
		groups := []Flow{{"shop", Amount{3, 100}, Amount{1, 30}, Amount{2, 70}}, {Name: `=cmd("a,b")`, In: Amount{1, 5}}, {Name: "idle"}}
		r.totals.Sampled = Sampled{All: groups[0], Groups: groups, DryRun: dryRun}
		r.feed(108, 110)
		groups[1].Out = Amount{1, 5}
		r.stopAt(111)
		for suffix, rows := range files {
			if rows == "" {
				files[suffix] = `109,shop,3,100,1,30,2,70 109,"'=cmd(""a,b"")",1,5,0,0,0,0 111,"'=cmd(""a,b"")",0,0,1,5,0,0`
			}
		}
		wantFiles(t, dir, files)
	}
}
