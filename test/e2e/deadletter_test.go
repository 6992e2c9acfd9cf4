package e2e

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	ot "weir/pkg/operator/operatortest"
	"weir/pkg/record"
	. "weir/test/flbtest"
)

func deadLetters(t *testing.T, folder string) []string {
	paths, err := filepath.Glob(filepath.Join(folder, "*"))
	Must(t, err)
	return paths
}

// Fluentd reads an entry as [time, record], and takes a group marker for a record.
func TestSinkMetadataFalseSendsPlainEntries(t *testing.T) {
	p := newPipeline(t)
	receiver, _ := startReceiver(t, ForwardInput)
	configure(p, Output("sampling", "interval 1", forwardTo(receiver), "sink_metadata false")).Start()
	header, body := record.AppendHeader(nil, 5e9+6), ot.Pack(`{"id":9007199254740993}`)
	grouped, _ := ot.InGroup(`{"resource":{}}`, slices.Concat(header[:12], ot.Pack(`{"trace":"abc"}`), body))
	p.Dial().Send("app", grouped)
	receiver.Await("app", 1)
	// The file output of Fluent Bit writes a chunk as it came.
	if got, want := receiver.Chunks()["app"], slices.Concat([]byte{0x92}, header[2:12], body); !bytes.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAResultOverTheReceiversLimitIsSetAsideUntilItFits(t *testing.T) {
	t.Parallel()
	const storage = "storage.path buffer\n"
	for name, c := range map[string]struct{ option, first, second, folder string }{
		"store_file":            {option: "store_file state", folder: "state.dead-letters"},
		"its own folder":        {option: "sink_dead_letter_dir letters", folder: "letters/all"},
		"storage.path":          {first: storage, second: storage, folder: "buffer/.weir/weir-dead-letters-all-*"},
		"temporary":             {folder: "weir-dead-letters-all-*"},
		"storage.path is added": {second: storage, folder: "weir-dead-letters-all-*"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPipeline(t)
			p.Env["TMPDIR"] = p.Dir
			receiver, receiving := startReceiver(t, defaultForwardInput)
			output, folder := Output("sampling", "id all", "interval 1", forwardTo(receiver), c.option), c.folder
			flb := p.Classic(Service+c.first, ForwardInput, output).Start()
			p.Dial().SendJSON("app", slices.Concat(numbered(1, 10), padded(11, 11, 1, 7_000_000), numbered(12, 20))...)
			receiver.Await("app", 19)
			flb.AwaitLog("is set aside", 1)
			flb.Stop()
			wantLogged(t, flb, "Buffer_Max_Size")
			letters := deadLetters(t, p.Path(folder))
			if len(letters) != 1 {
				t.Fatalf("the dead letters are %v", letters)
			}
			info, err := os.Stat(letters[0])
			Must(t, err)
			wantEqual(t, "the file's mode", info.Mode().Perm(), 0o600)

			receiving.Stop()
			receiver.Classic(Service, ForwardInput, FileOutput).Start()
			p.Classic(Service+c.second, ForwardInput, output).Start()
			newTally().add(receiver.Await("app", 20)).wantEachOnce(t, 20)
			Eventually(t, "the file is removed", func() bool { return len(deadLetters(t, p.Path(folder))) == 0 })
		})
	}
}

func TestABatchOverASmallReceiverLimitArrivesInParts(t *testing.T) {
	p := newPipeline(t)
	receiver, _ := startReceiver(t, defaultForwardInput+"buffer_chunk_size 32K\nbuffer_max_size 64K")
	p.Classic(Service, ForwardInput, Output("sampling", "interval 1", forwardTo(receiver), "sink_dead_letter_dir letters")).Start()
	p.Dial().SendJSON("app", padded(1, 1000, 1, 1000)...)
	newTally().add(receiver.Await("app", 1000)).wantEachOnce(t, 1000)
	wantEqual(t, "dead letters", len(deadLetters(t, p.Path("letters"))), 0)
}

func TestAPausedReceiverIsNotTakenForOneThatRefuses(t *testing.T) {
	p, receiver := newPipeline(t), New(t)
	arrived := make(chan Results, 1000)
	collector := NewCollector(t, func(tag string, chunk []byte) { arrived <- Decode(tag, chunk) })
	collector.Down.Store(true)
	receiving := receiver.Classic(Service+QuickRetries, ForwardInput+"mem_buf_limit 10K", collector.Output()).Start()
	flb := p.Classic(Service, ForwardInput,
		Output("sampling", "interval 1", forwardTo(receiver), "sink_timeout 300ms", "sink_dead_letter_dir letters")).Start()
	client := p.Dial()
	client.SendJSON("app", padded(1, 1, 1, 20_000)...)
	receiving.AwaitLog("paused", 1)
	client.SendJSON("app", padded(2, 2, 1, 20_000)...)
	flb.AwaitLog("the sink is down", 1)
	time.Sleep(3 * time.Second) // many more tries
	collector.Down.Store(false)
	var bodies string
	Eventually(t, "both arrive", func() bool {
		for len(arrived) > 0 {
			bodies += fmt.Sprint((<-arrived).JSON())
		}
		return strings.Contains(bodies, `"n":1,`) && strings.Contains(bodies, `"n":2,`)
	})
	wantEqual(t, "folders of dead letters", len(deadLetters(t, p.Path("letters"))), 0)
}

func TestAWindowOfLargeRecordsFitsADefaultForwardReceiver(t *testing.T) {
	inBothForms(t, func(t *testing.T, f form) {
		p := newPipeline(t)
		receiver, _ := startReceiver(t, defaultForwardInput)
		sections := Output("count_window", "size 100", forwardTo(receiver), "store_file state")
		if f == asFilter {
			sections = Filter("count_window", "size 100", "keep_input false") + forwardOutput(receiver)
		}
		p.Classic(Service+QuickRetries, ForwardInput, sections).Start()
		client := p.Dial()
		for n := 0; n < 200; n += 20 {
			client.SendJSON("app", padded(n+1, n+20, 1, 70_000)...)
		}
		Eventually(t, "all arrive", func() bool { return receiver.Output().Sum("size") >= 200 })
		newTally().add(receiver.Output()).wantEachOnce(t, 200)
	})
}
