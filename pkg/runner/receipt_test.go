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
	runner *runner.Runner
}

func (s *service) startInMemory(in instance) *inMemory {
	return &inMemory{Source: runner.Source{Receipt: new(runner.Receipt)}, runner: s.start(in)}
}

func (in *inMemory) feed(bodies ...string) {
	in.runner.ProcessFrom(&in.Source, []byte("app"), []byte(recordtest.Entries(bodies...)), func([]byte) {})
	_, _ = in.runner.Tick(func(batch *runner.Batch) error {
		batch.Receipt = in.Receipt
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
		first := in.Receipt
		in.Receipt = new(runner.Receipt)
		in.request(2, 1)
		first.Confirmed = true
		if !first.Used || !in.runner.Confirm() {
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

func TestRecordsThatOnlyChangeTheirTagNeedNoReceipt(t *testing.T) {
	s := newService(t)
	in := s.startInMemory(instance{definition: sampling.Definition, options: "interval 1; add_prefix out"})
	in.feed(`{"n":1}`)
	if in.Receipt.Used || in.runner.Confirm() || in.runner.Totals().Out != 1 {
		t.Errorf("got %+v, with %+v", in.runner.Totals(), in.Receipt)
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
