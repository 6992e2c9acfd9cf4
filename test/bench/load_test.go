package bench

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/tinylib/msgp/msgp"

	"weir/pkg/operator/operatortest"
	"weir/pkg/record"
	. "weir/test/flbtest"
)

// load is what a Fluent Bit is sent in one turn: some rounds of the same batches.
type load struct {
	batches [][]byte
	rounds  int
	otlp    bool
	marks   [][]byte // the starts of the trace ids, inside batches
	round   uint32
}

func (s shape) load(batchRecords, rounds int) *load {
	l := &load{batches: s.batches(batchRecords), rounds: rounds, otlp: s.json == nil}
	mark := []byte(roundMark)
	if l.otlp {
		mark, _ = hex.DecodeString(roundMark)
	}
	for _, rest := range l.batches {
		for at := bytes.Index(rest, mark); at >= 0; at = bytes.Index(rest, mark) {
			l.marks = append(l.marks, rest[at:at+len(mark)])
			rest = rest[at+len(mark):]
		}
	}
	return l
}

// accessLoad returns flat access records, with padding more bytes in one field.
func accessLoad(batchRecords, padding, rounds int) *load {
	l, records := &load{rounds: rounds}, 0
	record.NewReader(nil).Records(nil, slices.Concat(operatortest.AccessChunks()...), func(r *record.Record) {
		records++
		if (records-1)%batchRecords == 0 {
			l.batches = append(l.batches, nil)
		}
		agent, _ := record.Path{record.KeyStep("agent")}.Lookup(r.Body()).Text()
		last := &l.batches[len(l.batches)-1]
		*last = r.AppendWithField(*last, "agent", msgp.AppendString(nil, string(agent)+strings.Repeat("x", padding)))
	})
	return l
}

func (l *load) records() int { return l.rounds * roundRecords }

// renew gives the requests new trace ids, so that those of the round before fall quiet.
func (l *load) renew() {
	l.round++
	number := binary.BigEndian.AppendUint32(nil, l.round)
	if !l.otlp {
		number = hex.AppendEncode(nil, number)
	}
	for _, mark := range l.marks {
		copy(mark, number)
	}
}

// sender connects to a pipeline's input. Its function returns once a whole turn has been through the filters.
func (l *load) sender(b *testing.B, p *Pipeline) (send func()) {
	sendRound := l.postRound(b, p)
	if !l.otlp {
		sendRound = l.forwardRound(b, p.Dial())
	}
	return func() {
		for round := range l.rounds {
			l.renew()
			sendRound(round == l.rounds-1)
		}
	}
}

func (l *load) forwardRound(b *testing.B, client *Client) func(isLast bool) {
	return func(isLast bool) {
		unconfirmed := l.batches
		if isLast {
			unconfirmed = l.batches[:len(l.batches)-1]
		}
		// A write of 1,000 records keeps the number of reads from depending on the filter's speed.
		for batches := range slices.Chunk(unconfirmed, max(1, len(l.batches)*1000/roundRecords)) {
			Must(b, client.Write("app", batches...))
		}
		if isLast {
			client.Send("app", l.batches[len(l.batches)-1])
		}
	}
}

func (l *load) postRound(b *testing.B, p *Pipeline) func(bool) {
	return func(bool) {
		for _, batch := range l.batches {
			response, err := http.Post(fmt.Sprintf("http://127.0.0.1:%d/v1/logs", p.Port), "application/x-protobuf", bytes.NewReader(batch))
			Must(b, err)
			answer, _ := io.ReadAll(response.Body) // the status decides
			Must(b, response.Body.Close())
			if response.StatusCode/100 != 2 {
				b.Fatalf("the opentelemetry input answered %s: %s", response.Status, answer)
			}
		}
	}
}
