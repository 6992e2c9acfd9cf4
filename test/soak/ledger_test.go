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

// ledger numbers the records that are sent, and knows which of them Fluent Bit has acknowledged.
type ledger struct {
	Ledger
	mu    sync.Mutex
	acked []bool // by number
}

const (
	chunkRecords = 50
	padding      = "The quick brown fox jumps over the lazy dog, to make a record of an ordinary size."
)

// next returns a chunk of new records. Each five are a request, and one request in three fails on its last.
func (l *ledger) next() (chunk []byte, first int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	first = len(l.acked)
	for n := first; n < first+chunkRecords; n++ {
		chunk = msgp.AppendMapHeader(record.AppendHeader(chunk, time.Now().UnixNano()), 5)
		chunk = msgp.AppendInt(msgp.AppendString(chunk, "n"), n)
		chunk = msgp.AppendInt(msgp.AppendString(chunk, "request"), n/5)
		chunk = msgp.AppendInt(msgp.AppendString(chunk, "client"), n%7)
		chunk = msgp.AppendBool(msgp.AppendString(chunk, "failed"), n%15 == 4)
		chunk = msgp.AppendString(msgp.AppendString(chunk, "text"), padding)
		l.acked = append(l.acked, false)
	}
	return chunk, first
}

// feed sends a chunk every pause, connecting again whenever Fluent Bit closes the connection, until stop is called.
func (l *ledger) feed(port int, pause time.Duration) (stop func()) {
	return l.feedWith(port, func(bool) time.Duration { return pause })
}

// feedWhileItKeepsUp is feed, but slows down while nothing arrives. The engine does nothing else, not even a
// stop, until a threaded input's queue is empty, and on a busy machine a steady sender keeps it from that.
func (l *ledger) feedWhileItKeepsUp(port int, pause time.Duration) (stop func()) {
	arrived, since := 0, time.Now()
	return l.feedWith(port, func(connected bool) time.Duration {
		if total := l.Total(); total != arrived || !connected {
			arrived, since = total, time.Now()
		}
		if time.Since(since) > 2*time.Second {
			return 500 * time.Millisecond
		}
		return pause
	})
}

func (l *ledger) feedWith(port int, pause func(connected bool) time.Duration) (stop func()) {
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
			case <-time.After(pause(client != nil)):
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
		l.acked[first+n] = true
	}
	return nil
}

// balance is the state of a ledger. A record that was not acknowledged may arrive once, or not at all.
type balance struct {
	acked          int
	lost, repeated Numbers
	// miscounted records were counted more or less often than they arrived.
	miscounted Numbers
}

func (l *ledger) balance() (b balance) {
	l.mu.Lock()
	defer l.mu.Unlock()
	sent := len(l.acked)
	b.acked = len(l.Find(sent, func(n int, _ Entry) bool { return l.acked[n] }))
	b.lost = l.Find(sent, func(n int, e Entry) bool { return l.acked[n] && e.Arrived == 0 })
	b.repeated = l.Find(sent, func(_ int, e Entry) bool { return e.Arrived > 1 })
	b.miscounted = l.Find(sent, func(_ int, e Entry) bool { return e.Counted != e.Arrived })
	return b
}

// settle waits for what is still held, and then requires every record exactly once, and counted once.
func (l *ledger) settle(t *testing.T, flb *Process) balance {
	t.Helper()
	isWhole := func(b balance) bool { return len(b.lost)+len(b.miscounted) == 0 }
	for deadline := time.Now().Add(Patience); !isWhole(l.balance()) && time.Now().Before(deadline); {
		time.Sleep(200 * time.Millisecond)
	}
	flb.Stop()
	b := l.balance()
	if _, copies := l.MostCopies(); b.acked == 0 || !isWhole(b) || len(b.repeated) > 0 || copies > 1 {
		t.Errorf("of %d records acknowledged, %v are lost, %v repeated and %v miscounted; a report came %d times",
			b.acked, b.lost, b.repeated, b.miscounted, copies)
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

// allFour returns the plugins, each holding what the one before releases for as long as patience, and dropping nothing.
func allFour(patience string) []Options {
	return []Options{
		CountEach,
		Plugin("sampling", "interval 1", "hash_key request", "keep failed", "hold "+patience),
		Plugin("count_window", "size 3", "key_fields client", "keep_input off", "emit_partial on", "within "+patience),
		Plugin("transaction", "group_by size", "max_records 4", "tag joined", "timeout "+patience),
	}
}

// chain returns them as filters, which keep their state in folder unless that is empty.
func chain(patience, folder string) (sections string) {
	for _, plugin := range allFour(patience) {
		if folder != "" {
			plugin = plugin.With("store_file "+folder+"/"+plugin.Name(), "stats_dir "+folder)
		}
		sections += Filter(plugin.Name(), plugin.With("match app")[1:]...)
	}
	return sections
}
