package delivery

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"testing"

	ot "weir/pkg/operator/operatortest"
	"weir/pkg/record"
	. "weir/test/flbtest"
)

// These tests show that the defaults of the output form drop nothing.

func TestTheOutputFormSendsWindowsThatNeverFill(t *testing.T) {
	variants(t, func(s *scene) {
		s.needsWeir()
		s.connect(Forward, Limits{})
		window := Plugin("count_window", "match *", "key_fields request", "size 7", "keep_input false", "sink file:sink.jsonl", "id first", "stats_dir stats")
		switch {
		case s.is("within"):
			window = window.With("within 200ms")
		case s.is("max_keys"):
			window = window.With("max_keys 3")
		}
		s.Outputs = []Options{window}
		s.start()
		s.hand(traffic{records: 100, requests: 10})
		s.interrupt()
		s.flb.Stop()
		lines, err := os.ReadFile(s.Path("sink.jsonl"))
		Must(s.t, err)
		for _, r := range ParseLines(s.t, lines) {
			s.taken.Take(r.Tag, Chunk(r.Time, r.JSON))
		}
		s.wantAll()
	}, "", "reload", "within", "max_keys")
}

// Fluentd reads an entry as [time, record]. It acknowledges and drops one with metadata, and takes a group marker for a record.
func TestTheForwardSinkSendsMetadataOnlyIfAsked(t *testing.T) {
	variants(t, func(s *scene) {
		s.needsWeir()
		receiver := New(s.t)
		receiver.Classic(Service, ForwardInput, FileOutput).Start()
		header, body := record.AppendHeader(nil, 5e9+6), ot.Pack(`{"n":1}`)
		sent, _ := ot.InGroup(`{"resource":{}}`, slices.Concat(header[:12], ot.Pack(`{"trace":"abc"}`), body))
		option, want := "", slices.Concat([]byte{0x92}, header[2:12], body)
		if s.is("asked") {
			option, want = "sink_metadata true", sent
		}
		s.Classic(Service, ForwardInput, Output("sampling", "interval 1", fmt.Sprint("sink forward://127.0.0.1:", receiver.Port), option)).Start()
		s.Dial().Send("app", sent)
		receiver.Await("app", 1)
		if got := receiver.Chunks()["app"]; !bytes.Equal(got, want) { // the file output writes a chunk as it came
			s.t.Errorf("got %q, want %q", got, want)
		}
	}, "", "asked")
}
