package soak

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"weir/pkg/record"
	. "weir/test/flbtest"
)

// killChunk is the most records in a chunk: those of a forward message, or those that fit tail's buffer.
const killChunk = 64

// killRecordSize is a little less than the bytes of a record in a chunk.
const killRecordSize = 512

// killSender is an input, and a way to give it a chunk of new records.
type killSender struct {
	name, input string
	start       func(t *testing.T, p *Pipeline, l *trail) (feed func() error)
}

var killedTail = killSender{"tail", "[INPUT]\nname tail\ntag app\npath app.log\ndb tail.db\nread_from_head on\nparser line\n",
	func(t *testing.T, p *Pipeline, l *trail) func() error {
		file, err := os.OpenFile(p.Path("app.log"), os.O_WRONLY|os.O_APPEND, 0)
		Must(t, err)
		t.Cleanup(func() { _ = file.Close() })
		return func() error {
			if l.underWay() > 10_000 { // a slow tail has enough to read
				return nil
			}
			_, err := file.WriteString(strings.Join(l.next(), "\n") + "\n")
			return err
		}
	}}

// killedForward sends a chunk until it is acknowledged.
var killedForward = killSender{"forward", ForwardInput, func(_ *testing.T, p *Pipeline, l *trail) func() error {
	var client *Client
	var unacknowledged []byte
	return func() (err error) {
		if client == nil {
			client, err = Connect(p.Port)
		}
		if err != nil {
			return err
		}
		if unacknowledged == nil {
			unacknowledged = Chunk(time.Now(), l.next()...)
		}
		if err := client.Try("app", unacknowledged); err != nil {
			client.Close()
			client = nil
			return err
		}
		unacknowledged = nil
		return nil
	}
}}

// runs is the runs of Fluent Bit in which a copy of a record passed each stage of the chain.
type runs [5]int

// trail numbers the records that are sent, and follows each copy that arrives. Copies with the same
// runs were repeated by Fluent Bit's output. Others show which kill repeated them.
type trail struct {
	mu      sync.Mutex
	copies  [][]runs // by number
	arrived int      // the records with at least one
	ledger  Ledger
}

// next returns new records. Each five are a request, and one request in three fails on its last.
func (l *trail) next() (bodies []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for range 50 {
		n := len(l.copies)
		l.copies = append(l.copies, nil)
		bodies = append(bodies, fmt.Sprintf(`{"n":%d,"request":"r%d","client":%d,"failed":%v,"text":"%0460d"}`, n, n/5, n%7, n%15 == 4, 0))
	}
	return bodies
}

// underWay returns how many records have been made and have not arrived.
func (l *trail) underWay() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.copies) - l.arrived
}

func (l *trail) take(tag string, chunk []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.ledger.Take(tag, chunk)
	record.NewReader(nil).Records([]byte(tag), chunk, func(r *record.Record) { l.arrive(r.Body(), runs{}) })
}

// arrive finds the numbered records in a result, however deep, and the stamps on the way to them.
func (l *trail) arrive(value record.Value, path runs) {
	for key, field := range value.Pairs() {
		if name, _ := key.Text(); strings.HasPrefix(string(name), "stage") {
			run, _ := field.Number()
			path[name[len("stage")]-'0'] = int(run.Float)
		}
	}
	for item := range value.Items() {
		l.arrive(item, path)
	}
	for key, field := range value.Pairs() {
		if !key.Is("n") {
			l.arrive(field, path)
		} else if n, _ := field.Number(); !slices.Contains(l.copies[n.Int], path) {
			l.copies[n.Int] = append(l.copies[n.Int], path)
			if len(l.copies[n.Int]) == 1 {
				l.arrived++
			}
		}
	}
}

type killTally struct {
	lost, uncounted              Numbers
	sent, repeated, countedAgain int
	// byKill is how many records the kill of each run has repeated.
	byKill map[int]int
}

// repeatedByOne returns how many records the median kill has repeated, and the worst.
func (t killTally) repeatedByOne(kills int) (usual, most int) {
	counts := slices.AppendSeq(make([]int, max(0, kills-len(t.byKill))), maps.Values(t.byKill))
	slices.Sort(counts)
	return counts[(len(counts)-1)/2], counts[len(counts)-1]
}

func (t killTally) whole() bool { return t.sent > 0 && len(t.lost)+len(t.uncounted) == 0 }

func (l *trail) tally() killTally {
	l.mu.Lock()
	defer l.mu.Unlock()
	t := killTally{sent: len(l.copies), lost: l.ledger.Missing(len(l.copies)), uncounted: l.ledger.Uncounted(len(l.copies)), byKill: map[int]int{}}
	for n, copies := range l.copies {
		t.countedAgain += max(l.ledger.Entry(n).Counted-1, 0)
		if len(copies) > 1 {
			t.repeated++
		}
		for _, kill := range killsThatRepeated(copies) {
			t.byKill[kill]++
		}
	}
	return t
}

// killsThatRepeated returns the runs in whose kill the copies of a record parted ways.
func killsThatRepeated(copies []runs) (kills []int) {
	slices.SortFunc(copies, func(a, b runs) int { return slices.Compare(a[:], b[:]) })
	for i := 1; i < len(copies); i++ {
		stage := 0
		for copies[i-1][stage] == copies[i][stage] {
			stage++
		}
		kills = append(kills, copies[i-1][stage])
	}
	slices.Sort(kills)
	return slices.Compact(kills)
}
