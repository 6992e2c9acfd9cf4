package runner_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"pgregory.net/rapid"

	"weir/pkg/delivery"
	"weir/pkg/operator/operatortest"
	"weir/pkg/operators/countwindow"
	"weir/pkg/operators/numericcounter"
	"weir/pkg/operators/sampling"
	"weir/pkg/operators/transaction"
	"weir/pkg/proptest"
	"weir/pkg/record"
	"weir/pkg/record/recordtest"
	"weir/pkg/runner"
	"weir/pkg/store"
)

var (
	sessions = instance{definition: transaction.Definition, options: "group_by k; end last true; timeout 30s"}
	counts   = instance{definition: numericcounter.Definition, options: "count_key n; pattern1 any 0; quantiles 0.5; aggregate all"}
)

// holders lose no record, and put each in one result.
var holders = []instance{
	sessions,
	{definition: transaction.Definition, options: "group_by k; end last true; timeout 30s; tag out"},
	{definition: transaction.Definition, options: "group_by k; end last true; timeout 30s", form: runner.Processor},
	{definition: transaction.Definition, options: "group_by k; end last true; max_keys 2"},
	{definition: countwindow.Definition, options: "size 3; key_fields k; keep_input false; within 30s"},
	{definition: sampling.Definition, options: "interval 1; hash_key k; keep last; hold 30s"},
}

func idOf(n int) string { return recordtest.Pack(fmt.Sprintf(`"r%d"`, n)) }

// counted adds up the counter's reports, and counts one that is repeated once.
func counted(chunks string) (sum int) {
	seen := map[string]bool{}
	record.NewReader(nil).Records(nil, []byte(chunks), func(r *record.Record) {
		if count, ok := (record.Path{record.KeyStep("any_count")}).Lookup(r.Body()).Number(); ok && !seen[string(r.Raw)] {
			seen[string(r.Raw)] = true
			sum += int(count.Float)
		}
	})
	return sum
}

// A kill comes at every point between a chunk's arrival and the commit of its input, and in deliveries.
func TestAKillLosesNothingAndRepeatsOnlyWhatWasUnderWay(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		in := rapid.SampledFrom(append(holders, counts)).Draw(t, "instance")
		s := newService(t)
		r := s.start(in)
		sent, reread := 0, 0
		var mayRepeat string // what was under way at a kill
		restart := func(disk map[string][]byte, underWay string) {
			s.killAt(disk)
			mayRepeat += underWay
			r = s.start(in)
		}
		for range rapid.IntRange(1, 20).Draw(t, "steps") {
			var bodies []string
			for _, kind := range rapid.SliceOfN(rapid.IntRange(0, 11), 1, 4).Draw(t, "records") {
				bodies = append(bodies, fmt.Sprintf(`{"id":"r%d","n":%d,"k":"k%d","last":%v}`, sent, sent, kind%3, kind > 8))
				sent++
			}
			chunk := string(operatortest.Chunk(s.now, bodies...))
			if rapid.Bool().Draw(t, "in a group") {
				grouped, _ := operatortest.InGroup(`{"service":"shop"}`, []byte(chunk))
				chunk = string(grouped)
			}
			out := filter(r, chunk)
			switch rapid.SampledFrom([]string{"", "", "before the host's write", "before the input's commit", "after it"}).Draw(t, "kill") {
			case "before the input's commit":
				s.stored.chunks = append(s.stored.chunks, out)
				fallthrough
			case "before the host's write":
				restart(s.disk(), chunk+out)
				reread += len(bodies)
				out = filter(r, chunk)
			case "after it":
				restart(s.disk(), out)
			}
			s.stored.chunks = append(s.stored.chunks, out)
			s.now += time.Duration(rapid.SampledFrom([]int{0, 1, 40}).Draw(t, "pause")) * time.Second
			switch rapid.SampledFrom([]string{"", "delivers", "is refused", "is killed", "is followed by a kill"}).Draw(t, "tick") {
			case "delivers":
				s.tick()
			case "is refused":
				_, _ = r.Tick(down)
			case "is followed by a kill":
				s.tick()
				restart(s.disk(), "")
			case "is killed":
				var disk map[string][]byte
				var taken delivered
				_, err := r.Tick(func(batch *delivery.Batch) (delivery.Receipt, error) {
					if disk == nil {
						disk = s.disk()
						return taken.send(batch)
					}
					return delivery.Receipt{}, nil
				})
				s.must(err)
				if disk != nil {
					s.stored.chunks = append(s.stored.chunks, taken.all())
					restart(disk, out+taken.all())
				}
			}
		}
		s.stop()
		all := s.stored.all()
		for n := range sent {
			if times := strings.Count(all, idOf(n)); times == 0 || times > 1+2*strings.Count(mayRepeat, idOf(n)) {
				t.Fatalf("record %d came out %d times\n%s", n, times, s.log())
			}
		}
		if in.definition.Name == counts.definition.Name {
			if got := counted(all); got < sent || got > sent+reread+counted(mayRepeat) {
				t.Fatalf("%d were counted of %d, of which %d were read twice", got, sent, reread)
			}
		}
		for _, chunk := range s.stored.chunks {
			reader := record.NewReader(nil)
			reader.Records(nil, []byte(chunk), func(*record.Record) {})
			if open, _ := reader.Unpaired(); len(open) > 0 {
				t.Fatalf("a chunk ends inside a group: %q", chunk)
			}
		}
		if left := s.files(); len(left) > 0 || strings.Contains(s.log(), "error") {
			t.Fatalf("the stop left %q\n%s", left, s.log())
		}
	})
}

func (s *service) journal(name string) string {
	return filepath.Join(s.storage, ".weir", name+".journal")
}

func (s *service) journaled() (all string) {
	for _, data := range s.disk() {
		all += string(data)
	}
	return all
}

func TestOnlyWhatACrashWouldLoseIsWritten(t *testing.T) {
	for _, in := range []instance{sessions, counts, {definition: sampling.Definition, options: "interval 2; rate_key w"}} {
		s := newService(t)
		r := s.start(in)
		for range 2 {
			filter(r, recordtest.Entries(`{"k":1,"n":1,"text":"secret"}`, `{"k":1,"n":1,"text":"secret","last":true}`))
		}
		if journaled := s.journaled(); journaled == "" || strings.Contains(journaled, "secret") {
			t.Errorf("%s wrote %q", in.definition.Name, journaled)
		}
		if info, err := os.Stat(s.journal(in.definition.Name + "_0")); err != nil || info.Mode() != 0o600 {
			t.Errorf("got %v, %v", info, err)
		}
	}
}

func TestResultsInAChunkAreConfirmedSoon(t *testing.T) {
	s := newService(t)
	r := s.start(sessions)
	filter(r, recordtest.Entries(`{"k":1}`))
	if wait := operatortest.Process(r, []byte("app"), []byte(recordtest.Entries(`{"k":1,"last":true}`))).Wait; wait > 100*time.Millisecond {
		t.Errorf("the next tick is in %v", wait)
	}
}

func TestWhatTheHostDidNotTakeStaysForTheNextStart(t *testing.T) {
	s := newService(t)
	r := s.start(sessions)
	filter(r, recordtest.Entries(`{"k":1,"id":"r1"}`))
	if _, err := r.Stop(down); err == nil || r.Saves() {
		t.Errorf("got %v; saves: %v", err, r.Saves())
	}
	s.close()
	want := fmt.Sprintf("1 results, so they stay in %q", s.journal("transaction_0"))
	if !strings.Contains(s.log(), want) || strings.Contains(s.log(), "lost") {
		t.Errorf("want %q in:\n%s", want, s.log())
	}
	s.start(sessions)
	s.stop()
	if left, _ := os.ReadDir(s.storage); strings.Count(s.stored.all(), idOf(1)) != 1 || len(left) > 0 {
		t.Errorf("delivered %q, and left %v", s.stored.all(), left)
	}
}

func TestAJournalIsFoundAfterTheConfigurationIsEdited(t *testing.T) {
	edited := func(alias, place, options string) instance {
		return instance{definition: transaction.Definition, options: options, alias: alias, place: place}
	}
	plain, named, other := edited("", "a", "group_by k"), edited("visits", "a", "group_by k"), edited("", "b", "group_by j")
	for name, c := range map[string]struct {
		before instance
		after  []instance // the last is the one from before
	}{
		"no edit":               {plain, []instance{plain}},
		"a filter added before": {plain, []instance{other, plain}},
		"an Alias added":        {plain, []instance{named}},
		"another Match":         {plain, []instance{edited("", "b", "group_by k")}},
		"other options":         {plain, []instance{edited("", "a", "group_by j")}},
		"all but the Alias":     {named, []instance{other, edited("visits", "c", "group_by i")}},
	} {
		s := newService(t)
		filter(s.start(c.before), recordtest.Entries(`{"k":1,"id":"r1"}`))
		s.kill()
		s.start(c.after...)
		restored := s.running[len(c.after)-1].Totals().Restored
		s.stop()
		if restored != 1 || strings.Count(s.stored.all(), idOf(1)) != 1 || len(s.files()) > 0 {
			t.Errorf("%s: restored %d, delivered %q, and left %q", name, restored, s.stored.all(), s.files())
		}
	}
}

func TestInstancesThatAreAlikeKeepTheirOwnJournals(t *testing.T) {
	s, twin := newService(t), sessions
	twin.alias = "twin"
	s.start(twin, twin, twin)
	for i, r := range s.running {
		filter(r, strings.Repeat(recordtest.Entries(`{"k":1}`), i+1))
	}
	s.kill()
	s.start(twin, twin, twin)
	for i, r := range s.running {
		if held := r.Totals().Held; held != int64(i+1) {
			t.Errorf("instance %d has %d records", i, held)
		}
	}
}

func TestAJournalThatNoInstanceClaimsIsReportedOnce(t *testing.T) {
	s := newService(t)
	filter(s.start(sessions, holders[4]), recordtest.Entries(`{"k":1}`, `{"k":1}`))
	s.tick()
	s.kill()
	s.start(counts, counts)
	s.tick()
	want := fmt.Sprintf(`no instance has claimed the journal %q, in which transaction "transaction_0" left 2 held records`, s.journal("transaction_0"))
	eventually(t, "it is reported", func() bool { return strings.Contains(s.log(), want) })
	s.stop()
	// The window's journal had nothing in it.
	if left := s.files(); strings.Count(s.log(), "no instance has claimed") != 1 || len(left) != 1 {
		t.Errorf("left %q, and logged:\n%s", left, s.log())
	}
}

func TestJournalOffWritesNothingUnderStoragePath(t *testing.T) {
	s, in := newService(t), sessions
	in.options += "; journal off"
	filter(s.start(in), recordtest.Entries(`{"k":1}`))
	if left := s.files(); len(left) > 0 {
		t.Errorf("wrote %q", left)
	}
}

func TestJournalOffWritesStoreFileAtItsInterval(t *testing.T) {
	for interval, want := range map[string]int64{"1h": 1, "1ms": 2} {
		file := newStoreFile(t)
		in := file.start(t, transaction.Definition, "group_by k; journal off; store_interval "+interval)
		in.Feed("app", `{"k":1}`)
		in.Feed("app", `{"k":1}`)
		time.Sleep(2 * time.Millisecond)
		in.Tick()
		if held := file.snapshot(t).Held; held != want {
			t.Errorf("%s: the file has %d records, want %d", interval, held, want)
		}
	}
}

func TestADeliveredReportIsStruckOffEvenWithJournalOff(t *testing.T) {
	file := newStoreFile(t)
	in := file.start(t, numericcounter.Definition, counts.options+"; journal off; store_interval 1h")
	in.Feed("app", `{"n":1}`)
	in.Restart(0)
	in.Tick()
	before := file.read(t)
	in.Freeze(time.Minute)
	in.Tick()
	for data, want := range map[string]int{string(before): 1, string(file.read(t)): 0} {
		s, copied := newService(t), newStoreFile(t)
		copied.write(t, []byte(data))
		s.now = time.Hour
		s.start(instance{definition: counts.definition, options: counts.options + "; store_file " + string(copied)})
		s.tick()
		if got := counted(s.stored.all()); got != want {
			t.Errorf("a crash would report %d, want %d", got, want)
		}
	}
}

func TestAJournalNeedsAPlace(t *testing.T) {
	s := newService(t)
	plan := s.plan(instance{definition: transaction.Definition, options: "group_by k; journal on"}, 0)
	plan.StoragePath = ""
	if _, err := plan.Start(s.note, time.Now); err == nil || !strings.Contains(err.Error(), "give the service a storage.path") {
		t.Errorf("got %v", err)
	}
}

// fillingDisk is the real disk, but has no room while full is set.
type fillingDisk struct {
	store.FS
	full *atomic.Bool
}

type fillingFile struct {
	store.File
	full *atomic.Bool
}

func (d fillingDisk) Create(name string) (store.File, error) {
	file, err := d.FS.Create(name)
	return fillingFile{file, d.full}, err
}

func (f fillingFile) Write(data []byte) (int, error) {
	if f.full.Load() {
		written, _ := f.File.Write(data[:len(data)/2])
		return written, syscall.ENOSPC
	}
	return f.File.Write(data)
}

func TestThePipelineGoesOnWhileTheDiskIsFull(t *testing.T) {
	var full atomic.Bool
	runner.UseFiles(t, fillingDisk{store.Disk, &full})
	s, in := newService(t), sessions
	in.options += "; store_interval 1ms"
	r := s.start(in)
	filter(r, recordtest.Entries(`{"k":1,"id":"r1"}`))
	full.Store(true)
	if out := filter(r, recordtest.Entries(`{"k":2,"id":"r2"}`, `{"k":1,"last":true}`)); !strings.Contains(out, idOf(1)) {
		t.Errorf("got %q", out)
	}
	if log := s.log(); !strings.Contains(log, "a crash would lose the records and counts taken from now on") || !strings.Contains(log, "no space left") {
		t.Errorf("logged:\n%s", log)
	}
	full.Store(false)
	eventually(t, "the journal is written again", func() bool {
		s.tick()
		return strings.Contains(s.log(), "is written again")
	})
	s.kill()
	s.start(in)
	s.stop()
	if all := s.stored.all(); strings.Contains(all, idOf(1)) || strings.Count(all, idOf(2)) != 1 {
		t.Errorf("after a kill, got %q", all)
	}
}

func TestTheJournalIsCompactedWithABacklogAndOpenGroups(t *testing.T) {
	const maxMemory, records = 1 << 20, 30_000
	runner.WithoutGoroutines(t) // or a quick disk would end each compaction before the test could see it
	s := newService(t)
	in := instance{definition: transaction.Definition, options: "group_by k; max_records 20; tag out; max_memory 1M"}
	r := s.start(in)
	largest := 0
	for n := 0; n < records; n += 50 {
		var bodies []string
		for i := n; i < n+50; i++ {
			bodies = append(bodies, fmt.Sprintf(`{"k":%d,"n":%d,"text":"%0200d"}`, i%97, i, 0))
		}
		filter(r, recordtest.Entries(bodies...))
		if _, full := r.Backlog(); full {
			s.tick()
		}
		size := 0
		for _, path := range s.files() {
			if info, err := os.Stat(path); err == nil {
				size += int(info.Size())
			}
		}
		largest = max(largest, size)
		if _, err := os.Stat(s.journal("transaction_0") + ".next"); err == nil && n%200 == 0 {
			s.kill()
			r = s.start(in)
		} else if n%300 == 0 {
			r.Sync()
		}
	}
	s.stop()
	arrivals := make([]int, records)
	record.NewReader(nil).Records(nil, []byte(s.stored.all()), func(r *record.Record) {
		for member := range (record.Path{record.KeyStep("recs")}).Lookup(r.Body()).Items() {
			n, _ := record.Path{record.KeyStep("n")}.Lookup(member).Number()
			arrivals[n.Int]++
		}
	})
	for n, times := range arrivals {
		if times != 1 {
			t.Fatalf("record %d came out %d times", n, times)
		}
	}
	if kills := strings.Count(s.log(), "restored"); largest > 4*maxMemory || kills == 0 {
		t.Errorf("the files had %d bytes, and %d kills came in a compaction", largest, kills)
	}
}

func TestDamageInTheMiddleCostsWhatFollowsAndIsReported(t *testing.T) {
	s := newService(t)
	r := s.start(sessions)
	for n := range 3 {
		filter(r, recordtest.Entries(fmt.Sprintf(`{"k":1,"id":"r%d"}`, n)))
	}
	disk := s.disk()
	data := disk[s.journal("transaction_0")]
	data[strings.Index(string(data), idOf(1))]++
	s.killAt(disk)
	restored := s.start(sessions).Totals().Restored
	s.stop()
	if left := s.files(); restored != 1 || len(left) != 1 || !strings.Contains(s.log(), fmt.Sprintf("a copy is kept as %q", left[0])) {
		t.Errorf("restored %d, left %q, and logged:\n%s", restored, left, s.log())
	}
}

func TestANewStoreFileTakesOverTheJournal(t *testing.T) {
	s := newService(t)
	isJournal := func(name string) bool { return strings.HasSuffix(name, ".journal") }
	before := instance{definition: transaction.Definition, options: "group_by k", alias: "orders"}
	filter(s.start(before), recordtest.Entries(`{"k":1,"id":"r1"}`))
	after := before
	after.options += "; store_file " + s.storage + "/orders.store"
	for range 2 {
		s.kill()
		if held := s.start(after).Totals().Held; held != 1 || slices.ContainsFunc(s.files(), isJournal) {
			t.Fatalf("%d held, with the files %q", held, s.files())
		}
	}
}

func TestTheRestOfAFailedRequestPassesAfterAStop(t *testing.T) {
	s := newService(t)
	in := instance{definition: sampling.Definition, options: "interval 1000000; hash_key k; keep failed; hold 6s"}
	filter(s.start(in), recordtest.Entries(`{"k":"a","failed":true}`))
	s.stop()
	s.now += time.Hour
	r := s.start(in)
	filter(r, recordtest.Entries(`{"k":"a","id":"r1"}`))
	s.now += 7 * time.Second
	s.tick()
	filter(r, recordtest.Entries(`{"k":"b","id":"r2"}`))
	s.now += 7 * time.Second
	s.tick()
	s.stop()
	if all := s.stored.all(); !strings.Contains(all, idOf(1)) || strings.Contains(all, idOf(2)) || len(s.files()) > 0 {
		t.Errorf("delivered %q, and left %q", all, s.files())
	}
}

func TestTheJournalTakesOverAStoreFileThatIsNoLongerNamed(t *testing.T) {
	s, saving := newService(t), sessions
	saving.options += "; store_file " + string(newStoreFile(t))
	filter(s.start(saving), recordtest.Entries(`{"k":1,"id":"r1"}`))
	s.stop()
	s.start(counts)
	s.tick()
	eventually(t, "it is reported", func() bool { return strings.Contains(s.log(), "left 1 held records") })
	s.stop()
	s.start(sessions)
	s.stop()
	if left, _ := os.ReadDir(s.storage); strings.Count(s.stored.all(), idOf(1)) != 1 || len(left) > 0 {
		t.Errorf("delivered %q, and left %v", s.stored.all(), left)
	}
}

func TestAStoreFileAmongTheHostsChunksGetsANameThatItSkips(t *testing.T) {
	s, in := newService(t), instance{definition: countwindow.Definition}
	file := storeFile(filepath.Join(s.storage, "weir", "state"))
	s.must(os.Mkdir(filepath.Dir(string(file)), 0o700))
	file.write(t, withTwoHeld(t).read(t))
	in.options = batchOfThree + "; store_file " + string(file)
	for range 2 {
		held := s.start(in).Totals().Held
		s.stop()
		if left := s.files(); held != 2 || slices.ContainsFunc(left, func(path string) bool { return filepath.Base(path)[0] != '.' }) {
			t.Errorf("%d held, with the files %q", held, left)
		}
	}
}

// stallingDisk is the real disk, but each write waits while stalled is locked.
type stallingDisk struct {
	store.FS
	stalled *sync.RWMutex
}

type stallingFile struct {
	store.File
	stalled *sync.RWMutex
}

func (d stallingDisk) Create(name string) (store.File, error) {
	file, err := d.FS.Create(name)
	return stallingFile{file, d.stalled}, err
}

func (f stallingFile) Write(data []byte) (int, error) {
	f.stalled.RLock()
	defer f.stalled.RUnlock()
	return f.File.Write(data)
}

func TestAStalledDiskHoldsUpNoInputThatNeedsNone(t *testing.T) {
	for _, commit := range []runner.Commit{runner.Awaited, runner.Behind} {
		var stalled sync.RWMutex
		runner.UseFiles(t, stallingDisk{store.Disk, &stalled})
		s, source := newService(t), &runner.Source{Commit: commit}
		r := s.start(sessions)
		held := func() int64 { return storeFile(s.journal("transaction_0")).snapshot(t).Held }
		feed := func() {
			r.Process(runner.Arrival{Source: source, Tag: []byte("app"), Chunk: []byte(recordtest.Entries(`{"k":1}`))})
			s.tick()
		}
		s.tick()
		stalled.Lock()
		for range 100 {
			feed()
		}
		stalled.Unlock()
		eventually(t, "the journal has caught up", func() bool { s.tick(); return held() == 100 })
	}
}
