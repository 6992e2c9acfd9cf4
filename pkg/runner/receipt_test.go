package runner_test

import (
	"fmt"
	"strings"
	"testing"

	"weir/pkg/operators/sampling"
	"weir/pkg/operators/transaction"
	"weir/pkg/record/recordtest"
	"weir/pkg/runner"
	"weir/pkg/store"
)

// inMemory is an input whose chunks a kill loses.
type inMemory struct {
	runner.Source
	runner  *runner.Runner
	receipt int
}

func (s *service) startInMemory(in instance) *inMemory {
	input := &inMemory{runner: s.start(in)}
	input.Receipt = func([]byte) runner.Receipt { return input.receipt }
	return input
}

func (in *inMemory) feed(bodies ...string) {
	in.runner.ProcessFrom(&in.Source, []byte("app"), []byte(recordtest.Entries(bodies...)), func([]byte) {})
	_, _ = in.runner.Tick(func(batch *runner.Batch) error {
		if batch.Made {
			batch.Receipt = in.receipt
		}
		return nil
	})
}

// request feeds the two records of one, in two chunks.
func (in *inMemory) request(n, padding int) {
	in.feed(fmt.Sprintf(`{"k":%d,"id":"r%d","pad":"%0*d"}`, n, n, padding, 0))
	in.feed(fmt.Sprintf(`{"k":%d,"last":true}`, n))
}

func TestAKillRepeatsExactlyTheResultsThatAreNotConfirmed(t *testing.T) {
	for _, holder := range holders[:3] { // in the chunk, under another tag, and as a processor
		s := newService(t)
		in := s.startInMemory(holder)
		in.request(1, 1)
		in.receipt++
		in.request(2, 1)
		if !in.runner.Confirm(func(_ []byte, receipt runner.Receipt) bool { return receipt == 0 }) {
			t.Errorf("%s: nothing is kept", holder.options)
		}
		s.kill()
		s.start(holder)
		s.stop()
		if all := s.stored.all(); strings.Contains(all, idOf(1)) || strings.Count(all, idOf(2)) != 1 {
			t.Errorf("%s: the restart delivered %q", holder.options, all)
		}
	}
}

func TestAResultOnTheHostsDiskIsInTheJournalOnlyFromAStopOn(t *testing.T) {
	for stops, want := range map[bool]int{false: 0, true: 1} {
		s := newService(t)
		r := s.start(holders[1])
		filter(r, recordtest.Entries(`{"k":1,"id":"r1","last":true}`))
		_, err := r.Tick(func(batch *runner.Batch) error {
			batch.Receipt, batch.SurvivesCrash = 1, true
			return nil
		})
		s.must(err)
		if stops {
			s.must(r.Stop(down))
		}
		s.kill()
		s.start(holders[1])
		s.stop()
		if got := strings.Count(s.stored.all(), idOf(1)); got != want {
			t.Errorf("stop %v: it was sent again %d times", stops, got)
		}
	}
}

func TestRecordsThatOnlyChangeTheirTagNeedNoReceipt(t *testing.T) {
	s := newService(t)
	in := s.startInMemory(instance{definition: sampling.Definition, options: "interval 1; add_prefix out"})
	in.feed(`{"n":1}`)
	if in.runner.Confirm(func([]byte, runner.Receipt) bool { return false }) || in.runner.Totals().Out != 1 {
		t.Errorf("it is kept, or has not left: %+v", in.runner.Totals())
	}
}

func TestTheNewestUnconfirmedResultsOutlastCompactionsWithinTheirLimit(t *testing.T) {
	const maxMemory, requests, padding = 1 << 20, 3000, 1000
	s := newService(t)
	in := s.startInMemory(instance{definition: transaction.Definition, options: "group_by k; end last true; tag out; max_memory 1M"})
	for n := range requests {
		in.request(n, padding)
	}
	s.kill()
	snapshot, err := store.Load(store.Disk, s.journal("transaction_0"))
	s.must(err)
	kept := len(snapshot.Queue)
	if size := kept * padding; size > maxMemory/4 || size < maxMemory/8 {
		t.Errorf("%d results are kept", kept)
	}
	for i, batch := range snapshot.Queue {
		if n := requests - kept + i; !strings.Contains(string(batch.Chunk), idOf(n)) {
			t.Fatalf("result %d of %d is not that of request %d", i, kept, n)
		}
	}
}
