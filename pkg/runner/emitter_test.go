package runner_test

import (
	"strings"
	"testing"
	"time"

	"weir/pkg/operator/operatortest"
	"weir/pkg/operators/sampling"
	"weir/pkg/record/recordtest"
	"weir/pkg/runner"
)

const largestChunk = 3584 << 10

func paddedEntries(count int) string {
	return recordtest.Entries(operatortest.Numbered(`{"k":1,"n":%d,"pad":"`+strings.Repeat("x", 10<<10)+`"}`, 1, count)...)
}

func TestNothingOvertakesABurst(t *testing.T) {
	in := operatortest.StartAs(t, runner.Filter, sampling.Definition, "interval 2; hash_key k; hold 1h; keep failed")
	held, failure, later := paddedEntries(500), recordtest.Entries(`{"k":1,"failed":true}`), recordtest.Entries(`{"k":1}`)
	process(in, "app", held)
	in.Freeze(time.Minute)
	inChunk := process(in, "app", failure)
	if inChunk != "" {
		t.Errorf("the chunk has grown to %d bytes", len(inChunk))
	}
	if process(in, "app", later) != "" || process(in, "other", later) != later {
		t.Error("the tag's next record, and no other tag's, must follow by the queue")
	}
	if inChunk+queued(t, in).all() != held+failure+later {
		t.Error("the records are not whole and in order")
	}
	if process(in, "app", later) != later {
		t.Error("after the delivery, records must stay in their chunk again")
	}
}

func TestALargeChunkThatDoesNotGrowStaysWhole(t *testing.T) {
	for form, options := range map[runner.Form]string{runner.Filter: "interval 2; keep n > 1", runner.OutputProcessor: "interval 1; rate_key w"} {
		in := operatortest.StartAs(t, form, sampling.Definition, options)
		if got := process(in, "app", paddedEntries(500)); len(got) < largestChunk || in.QueuedBytes() > 0 {
			t.Errorf("%s: %d bytes in the chunk, %d in the queue", options, len(got), in.QueuedBytes())
		}
	}
}
