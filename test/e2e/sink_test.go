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

func startReceiver(t *testing.T, input string) (*Pipeline, *Process) {
	receiver := New(t).Classic(Service, input, FileOutput)
	return receiver, receiver.Start()
}

func forwardTo(receiver *Pipeline) string {
	return fmt.Sprint("sink forward://127.0.0.1:", receiver.Port)
}

func TestTheDefaultSinkIsStdoutAndGetsOnlyResults(t *testing.T) {
	_, flb, client := startWith(t, Output("count_window", "size 2", "condition n < 4"))
	client.Send("app", Chunk(time.Unix(7, 5), numbered(1, 4)...))
	flb.Stop()
	wantEqual(t, "stdout", flb.Stdout(), `{"tag":"window.app","time":7.000000005,"record":{"size":2,"window":[{"n":1},{"n":2}]}}`+"\n")
}

func TestARotatedFileIsReopened(t *testing.T) {
	p, _, client := startWith(t, asOutput.section("sampling", "interval 1"))
	client.SendJSON("app", `{"n":1}`)
	asOutput.await(t, p, "app", 1)
	Must(t, os.Rename(p.Path("sink.jsonl"), p.Path("old.jsonl")))
	client.SendJSON("app", `{"n":2}`)
	Eventually(t, "the file is there again", func() bool { _, err := os.Stat(p.Path("sink.jsonl")); return err == nil })
	wantJSON(t, asOutput.await(t, p, "app", 1), `{"n":2}`)
}

func TestAnotherFluentBitReceivesTimesMetadataAndGroups(t *testing.T) {
	t.Parallel()
	for _, transport := range []string{"tcp", "unix"} {
		t.Run(transport, func(t *testing.T) {
			p := newPipeline(t)
			socket := filepath.Join(os.TempDir(), fmt.Sprintf("weir-%d-%d.sock", os.Getpid(), p.Port)) // a socket's path must be short
			t.Cleanup(func() { os.Remove(socket) })
			receiver, _ := startReceiver(t, map[string]string{"tcp": ForwardInput, "unix": "[INPUT]\nname forward\nunix_path " + socket}[transport])
			sink := map[string]string{"tcp": forwardTo(receiver), "unix": "sink forward+unix://" + socket}[transport] + "\nsink_metadata true"
			configure(p, Output("sampling", "interval 1", sink)).Start()
			withMetadata := slices.Concat(record.AppendHeader(nil, 5e9+6)[:12], ot.Pack(`{"trace":"abc"}`), ot.Pack(`{"id":9007199254740993}`))
			grouped, marker := ot.InGroup(`{"resource":{}}`, withMetadata)
			p.Dial().Send("app", grouped, Chunk(time.Unix(7, 8), `{"n":2}`))
			got := receiver.Await("app", 2)
			wantEqual(t, "the first record, byte for byte", bytes.Equal(got[0].Entry.Raw, withMetadata), true)
			wantEqual(t, "its group", string(got[0].Entry.Group), marker)
			wantEqual(t, "the second record", got[1].JSON+fmt.Sprint(got[1].Time.UnixNano()), `{"n":2}7000000008`)
		})
	}
}

func TestAReceiverThatRestartsMidRunLosesNothing(t *testing.T) {
	p := newPipeline(t)
	receiver, receiving := startReceiver(t, ForwardInput)
	flb := p.Classic(Service+QuickRetries, ForwardInput, Output("transaction", "end n 0$", "timeout 1h", forwardTo(receiver),
		"workers 1", "retry_limit no_limits", "emitter_mem_buf_limit 10K", "stats_dir stats", "id t")).Start()
	client, sent := p.Dial(), 0
	send := func() {
		client.SendJSON("app", numbered(sent+1, sent+1000)...)
		sent += 1000
		time.Sleep(50 * time.Millisecond)
	}
	for len(receiver.Output()) == 0 {
		send()
	}
	receiving.Stop()
	for !strings.Contains(flb.Log(), "retry in") { // the queue is full, and chunks are refused
		send()
	}
	receiver.Start()
	send()
	Eventually(t, "all arrive", func() bool { return len(receiver.Output()) >= sent/10 })
	flb.Stop()
	newTally().add(receiver.Output()).wantEachOnce(t, sent)
	wantEqual(t, "records taken in, the refused not twice", columnSum(t, p, "t.IN"), sent)
	wantLogged(t, flb, "the sink is down", "the sink is up again")
}

func TestWhatTheSinkDoesNotTakeAtExit(t *testing.T) {
	t.Parallel()
	start := func(t *testing.T, options string) (p, receiver *Pipeline, flb *Process) {
		receiver = New(t).Classic(Service, ForwardInput, FileOutput)
		p, flb, client := startWith(t, Output("transaction", "group_by n", "end n [12]", forwardTo(receiver), "sink_timeout 300ms", options))
		client.SendJSON("app", numbered(1, 3)...)
		flb.Stop()
		return p, receiver, flb
	}
	t.Run("is logged with its count", func(t *testing.T) {
		_, _, flb := start(t, "")
		wantLogged(t, flb, "lost at exit, neither delivered nor saved: 3 results")
	})
	t.Run("is saved", func(t *testing.T) {
		p, receiver, _ := start(t, "store_file state")
		receiver.Start()
		flb := p.Start()
		wantEqual(t, "results", len(receiver.Await("app", 2)), 2)
		wantLogged(t, flb, "1 held records and 2 results")
	})
}

func TestResultsRoutedBackIntoTheSameFluentBitDoNotLoop(t *testing.T) {
	p := newPipeline(t)
	p.Env["RESULTS_PORT"], p.Env["STATE_DIR"] = fmt.Sprint(FreePort(t)), "state"
	flb := p.UseExample("output-loopback.conf").Start()
	p.Dial().SendJSON("app.web", `{"request_id":"a"}`, `{"request_id":"a","event":"end"}`, `{"request_id":"b"}`)
	Eventually(t, "the result is printed", func() bool { return flb.Stdout() != "" })
	flb.Stop()
	flb = p.Start()
	p.Dial().SendJSON("app.web", `{"request_id":"b","event":"end"}`)
	Eventually(t, "the resumed result is printed", func() bool { return flb.Stdout() != "" })
	flb.Stop()
	wantEqual(t, "results", strings.Count(flb.Stdout(), `"recs":[{"request_id":"b"},{"request_id":"b","event":"end"}]`), 1)
	wantEqual(t, "lines", strings.Count(flb.Stdout(), "\n"), 1)
}
