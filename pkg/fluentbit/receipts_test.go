package fluentbit

import (
	"testing"
	"time"

	"weir/pkg/fluentbit/internal/abi"
)

func TestWhichResultsGetAReceipt(t *testing.T) {
	inMemory, onDisk := []*testInput{{}}, []*testInput{{durable: true}}
	for name, c := range map[string]struct {
		durable, atStop, restored, reportsOnce bool
		next                                   onward[*testInput]
		want                                   bool
	}{
		"in memory":                       {want: true},
		"on disk":                         {durable: true},
		"on disk at a stop":               {durable: true, atStop: true, want: true},
		"restored":                        {durable: true, restored: true, want: true},
		"to an emitter in memory":         {durable: true, next: onward[*testInput]{emitters: inMemory}, want: true},
		"to an emitter on disk":           {durable: true, next: onward[*testInput]{emitters: onDisk}},
		"to another journal":              {next: onward[*testInput]{journaled: true}, want: true},
		"to another journal, at the stop": {atStop: true, next: onward[*testInput]{journaled: true}},
		"a report":                        {reportsOnce: true},
		"the report of a stop":            {reportsOnce: true, atStop: true, want: true},
	} {
		courier := courier[*testInput]{reportsOnce: c.reportsOnce, onward: func(string) onward[*testInput] { return c.next }}
		f := courier.newFeeder(&testInput{durable: c.durable}, everyTag)
		if got := courier.receiptFor(f, f.input, []byte("app"), c.atStop, c.restored) != nil; got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestAReceiptWaitsOnlyForTheChunksOfItsTagThatWereThere(t *testing.T) {
	in, emitter := &testInput{listed: []abi.Chunk{{ID: 1, Tag: "other"}, {ID: 2, Tag: "app"}}}, &testInput{listed: []abi.Chunk{{ID: 2}}}
	r := &receipt[*testInput]{inputs: []*testInput{in, emitter}}
	hasLeft := func() bool { return newReview[*testInput](time.Now()).hasLeft([]byte("app"), r) }
	if hasLeft() {
		t.Error("it has left while its chunk is there")
	}
	in.listed = []abi.Chunk{{ID: 1, Tag: "other"}, {ID: 3, Tag: "app"}}
	if hasLeft() {
		t.Error("it has left while the emitter has it")
	}
	emitter.listed = nil
	if !hasLeft() {
		t.Error("it waits for another tag, or for a later chunk")
	}
}
