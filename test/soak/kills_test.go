package soak

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	. "weir/test/flbtest"
)

// What a kill may cost is the changes since the last save that was finished:
// storeInterval, and the time of a write, for which a busy machine is given a second.
const (
	storeInterval = 250 * time.Millisecond
	lossBound     = storeInterval + time.Second
)

func TestKills(t *testing.T) {
	lanes(t, scale(2, 5), func(t *testing.T, lane int) balance {
		l, random := newLedger(), rand.New(rand.NewPCG(3, uint64(lane)))
		output := NewCollector(t, l.take).Output()
		// Fluent Bit's own buffers are on disk too, as they must be for anything to survive a kill.
		configure := func(p *Pipeline, patience string) *Pipeline {
			return p.Classic(Service+QuickRetries+"storage.path buffer", ForwardInput+"storage.type filesystem",
				chain(patience, "state", "store_interval "+storeInterval.String()), output)
		}
		p := configure(New(t), "1h")
		var kills []time.Time
		for run := range scale(2, 20) {
			flb := p.Start()
			if restored := strings.Count(flb.Log(), "from store_file"); run > 0 && restored != 4 {
				t.Fatalf("%d of 4 store files were reopened", restored)
			}
			stopFeeding := l.feed(p.Port, 20*time.Millisecond)
			time.Sleep(2*lossBound + time.Duration(random.IntN(1e9)))
			flb.Kill()
			stopFeeding()
			kills = append(kills, time.Now())
		}
		flb := configure(p, "100ms").Start() // this releases everything

		// oldestHarm is the longest before a kill that a lost or repeated record was acknowledged.
		oldestHarm := func(b balance) (oldest time.Duration) {
			for _, n := range slices.Concat(b.lost, b.repeated) {
				if acked := l.ackedAt[n]; !acked.IsZero() {
					next, _ := slices.BinarySearchFunc(kills, acked, time.Time.Compare)
					oldest = max(oldest, kills[next].Sub(acked))
				}
			}
			return oldest
		}
		safe := 0 // the records that no kill can have taken from the counts
		for _, acked := range l.ackedAt {
			if next, _ := slices.BinarySearchFunc(kills, acked, time.Time.Compare); !acked.IsZero() && kills[next].Sub(acked) > lossBound {
				safe++
			}
		}
		withinBound := func(b balance) bool { return oldestHarm(b) <= lossBound && b.counted >= safe }
		for deadline := time.Now().Add(Patience); !withinBound(l.balance()) && time.Now().Before(deadline); {
			time.Sleep(200 * time.Millisecond)
		}
		time.Sleep(2 * time.Second) // for what is not lost, but later than the rest
		flb.Stop()
		b := l.balance()
		t.Logf("the oldest record lost or repeated came %v before a kill", oldestHarm(b).Round(time.Millisecond))
		if !withinBound(b) || b.counted > b.sent {
			t.Errorf("the harm is past the bound of %v; %d records were sent, %d were safe, and %d were counted", lossBound, b.sent, safe, b.counted)
		}
		return b
	})
}
