package soak

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"weir/pkg/operator/operatortest"
	. "weir/test/flbtest"
)

// keyedLoad is a chunk of 1,000 access records whose request ids can be rewritten in place.
type keyedLoad struct {
	chunk []byte
	ids   [][]byte
	sent  int
}

func newKeyedLoad() *keyedLoad {
	const before = "\xa7request\xd9\x20" // the key, and the header of 32 bytes of text
	load := &keyedLoad{chunk: operatortest.AccessChunks()[0]}
	for _, part := range bytes.Split(load.chunk, []byte(before))[1:] {
		load.ids = append(load.ids, part[:32])
	}
	return load
}

// send sends the next chunk, with ids that go round the given number of keys.
func (l *keyedLoad) send(client *Client, keys int) {
	for _, id := range l.ids {
		var number [16]byte
		binary.BigEndian.PutUint64(number[8:], uint64(l.sent%keys))
		hex.Encode(id, number[:])
		l.sent++
	}
	client.Send("app", l.chunk)
}

func TestFullRateKeepsMemoryFlat(t *testing.T) {
	p, load := New(t), newKeyedLoad()
	sections := strings.NewReplacer("int(n / 10)", "status", "16 ** (n % 10)", "size", "keep failed", "keep status >= 500").Replace(chain("300ms", "state"))
	flb := p.Classic(Service, ForwardInput, sections, Output("null")).Start()
	client := p.Dial()
	const parts = 5 // the first warms up
	var medians [parts]int
	for part := range medians {
		var samples []int
		for start := time.Now(); time.Since(start) < scale(10*time.Second, 10*time.Minute)/parts; {
			load.send(client, 1<<62)
			samples = append(samples, flb.Status("VmRSS")>>10)
		}
		slices.Sort(samples)
		medians[part] = samples[len(samples)/2]
	}
	t.Logf("%d records; the median memory of each fifth was %v MB", load.sent, medians)
	// What is held depends on the rate, which on a busy machine varies within a short run.
	if limit := slices.Max(medians[:2]) + scale(128, 32); medians[parts-1] > limit {
		t.Errorf("memory grew to %d MB", medians[parts-1])
	}
	flb.Stop()
	if report, err := exec.Command(Built(t, "weir"), "report", p.Path("state")).CombinedOutput(); err != nil {
		t.Errorf("the statistics do not balance: %v\n%s", err, report)
	}
}

func TestDistinctKeysKeepMemoryBounded(t *testing.T) {
	const defaultMaxMemory = 64
	records := scale(1_000_000, 10_000_000)
	run := func(filter string, keys int) (peak int, cost time.Duration) {
		p, load := New(t), newKeyedLoad()
		// Frequent flushes keep Fluent Bit's own buffer from hiding the plugin's memory.
		flb := p.Classic("[SERVICE]\nflush 0.02\ngrace 30", ForwardInput, filter, Output("null")).Start()
		client, before := p.Dial(), flb.CPU()
		for load.sent < records {
			load.send(client, keys)
		}
		defer flb.Stop()
		return flb.Status("VmHWM") >> 10, (flb.CPU() - before) / time.Duration(records)
	}
	baseline, _ := run("", records)
	for _, filter := range [][]string{
		{"numeric_counter", "count_key size", "pattern1 any 0", "group_by request"},
		{"sampling", "interval 10", "sample_unit request"},
		{"sampling", "interval 10", "hash_key request", "keep status > 999", "hold 30s"},
		{"transaction", "group_by request", "max_records 5"},
		{"count_window", "key_fields request", "size 5", "keep_input off"},
	} {
		section := Filter(filter[0], filter[1:]...)
		peak, cost := run(section, records)
		t.Logf("%v: the peak is %d MB over the %d MB without it", filter, peak-baseline, baseline)
		if peak-baseline >= defaultMaxMemory*5/2 {
			t.Error("that is not under 2.5 times max_memory")
		}
		if *full {
			_, usual := run(section, 1000)
			t.Logf("a record costs %v, and %v with a thousand keys: %.2f times", cost, usual, float64(cost)/float64(usual))
		}
	}
}
