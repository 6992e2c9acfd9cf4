package soak

import (
	"flag"
	"sync"
	"testing"
	"time"

	"github.com/tinylib/msgp/msgp"

	"weir/pkg/record"
	. "weir/test/flbtest"
)

var full = flag.Bool("full", false, "run at full scale")

func scale[T any](small, large T) T {
	if *full {
		return large
	}
	return small
}

// ledger numbers the records that are sent, and counts how often each arrives.
type ledger struct {
	mu       sync.Mutex
	ackedAt  []time.Time // by number; zero if Fluent Bit did not acknowledge it
	arrivals []int
	counts   map[string]float64 // numeric_counter's results, by their bytes
	reports  int
}

func newLedger() *ledger { return &ledger{counts: map[string]float64{}} }

const (
	chunkRecords = 50
	padding      = "The quick brown fox jumps over the lazy dog, to make a record of an ordinary size."
)

// next returns a chunk of new records. Each five are a request, and one request in three fails on its last.
func (l *ledger) next() (chunk []byte, first int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	first = len(l.ackedAt)
	for n := first; n < first+chunkRecords; n++ {
		chunk = msgp.AppendMapHeader(record.AppendHeader(chunk, time.Now().UnixNano()), 5)
		chunk = msgp.AppendInt(msgp.AppendString(chunk, "n"), n)
		chunk = msgp.AppendInt(msgp.AppendString(chunk, "request"), n/5)
		chunk = msgp.AppendInt(msgp.AppendString(chunk, "client"), n%7)
		chunk = msgp.AppendBool(msgp.AppendString(chunk, "failed"), n%15 == 4)
		chunk = msgp.AppendString(msgp.AppendString(chunk, "text"), padding)
		l.ackedAt, l.arrivals = append(l.ackedAt, time.Time{}), append(l.arrivals, 0)
	}
	return chunk, first
}

// feed sends a chunk every pause, connecting again whenever Fluent Bit closes the connection, until stop is called.
func (l *ledger) feed(port int, pause time.Duration) (stop func()) {
	stopped, done := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(done)
		var client *Client
		for {
			if client == nil {
				client, _ = Connect(port) // Fluent Bit may be down
			}
			if client != nil && l.send(client) != nil {
				client.Close()
				client = nil
			}
			select {
			case <-stopped:
				if client != nil {
					client.Close()
				}
				return
			case <-time.After(pause):
			}
		}
	}()
	return func() { close(stopped); <-done }
}

func (l *ledger) send(client *Client) error {
	chunk, first := l.next()
	if err := client.Try("app", chunk); err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for n := range chunkRecords {
		l.ackedAt[first+n] = time.Now()
	}
	return nil
}

func (l *ledger) take(tag string, chunk []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	record.NewReader(nil).Records([]byte(tag), chunk, func(r *record.Record) {
		if tag != "numcount" {
			l.arrive(r.Body())
			return
		}
		count, _ := record.Path{record.KeyStep("any_count")}.Lookup(r.Body()).Number()
		l.counts[string(r.Raw)] = count.Float
		l.reports++
	})
}

// arrive finds the numbered records in a result, however deep.
func (l *ledger) arrive(value record.Value) {
	for item := range value.Items() {
		l.arrive(item)
	}
	for key, field := range value.Pairs() {
		if n, _ := field.Number(); key.Is("n") {
			l.arrivals[n.Int]++
		} else {
			l.arrive(field)
		}
	}
}

// balance is the state of a ledger. A record that was not acknowledged may arrive once, or not at all.
type balance struct {
	sent, acked, arrived, counted int
	lost, repeated                []int
	repeatedReports               int
}

func (l *ledger) balance() (b balance) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for n, times := range l.arrivals {
		b.sent++
		b.arrived += min(times, 1)
		if acked := !l.ackedAt[n].IsZero(); acked {
			b.acked++
			if times == 0 {
				b.lost = append(b.lost, n)
			}
		}
		if times > 1 {
			b.repeated = append(b.repeated, n)
		}
	}
	for _, count := range l.counts {
		b.counted += int(count)
	}
	b.repeatedReports = l.reports - len(l.counts)
	return b
}

// settle waits for what is still held, and then requires every record exactly once, and counted once.
func (l *ledger) settle(t *testing.T, flb *Process) balance {
	t.Helper()
	isWhole := func(b balance) bool { return len(b.lost) == 0 && b.counted == b.arrived }
	for deadline := time.Now().Add(Patience); !isWhole(l.balance()) && time.Now().Before(deadline); {
		time.Sleep(200 * time.Millisecond)
	}
	flb.Stop()
	b := l.balance()
	if b.acked == 0 || !isWhole(b) || len(b.repeated)+b.repeatedReports > 0 {
		t.Errorf("of %d records acknowledged, %d are lost and %d repeated; %d arrived and %d were counted; %d reports are repeated",
			b.acked, len(b.lost), len(b.repeated), b.arrived, b.counted, b.repeatedReports)
	}
	return b
}

// lanes runs a test on several pipelines at once, and logs their sum.
func lanes(t *testing.T, count int, test func(t *testing.T, lane int) balance) {
	Binary(t)
	var mu sync.Mutex
	var total balance
	t.Cleanup(func() {
		t.Logf("%d records acknowledged, %d lost, %d repeated", total.acked, len(total.lost), len(total.repeated))
	})
	for lane := range count {
		t.Run("", func(t *testing.T) {
			t.Parallel()
			b := test(t, lane)
			mu.Lock()
			defer mu.Unlock()
			total.acked += b.acked
			total.lost, total.repeated = append(total.lost, b.lost...), append(total.repeated, b.repeated...)
		})
	}
}

// chain returns all four as filters, each holding what the one before releases, and dropping nothing.
// They hold for as long as patience, and keep their state in folder unless that is empty.
func chain(patience, folder string, options ...string) (sections string) {
	for _, filter := range [][]string{
		{"numeric_counter", "count_key n", "pattern1 any 0", "aggregate all", "count_interval 1s"},
		{"sampling", "interval 1", "hash_key request", "keep failed", "hold " + patience},
		{"count_window", "size 3", "key_fields client", "keep_input off", "emit_partial on", "within " + patience},
		{"transaction", "group_by size", "max_records 4", "tag joined", "timeout " + patience},
	} {
		own := append(filter[1:], "match app")
		if folder != "" {
			own = append(own, "store_file "+folder+"/"+filter[0], "stats_dir "+folder)
		}
		sections += Filter(filter[0], append(own, options...)...)
	}
	return sections
}
