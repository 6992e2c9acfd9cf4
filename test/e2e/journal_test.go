package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"weir/pkg/store"
	. "weir/test/flbtest"
)

const withStorage = Service + "storage.path buffer\n"

func journalOf(p *Pipeline, id string) string { return p.Path("buffer/.weir/" + id + ".journal") }

func awaitHeld(t *testing.T, path string, records int) {
	t.Helper()
	Eventually(t, "the journal has the records", func() bool {
		snapshot, _ := store.Load(store.Disk, path)
		return snapshot != nil && snapshot.Held == int64(records) && snapshot.Results() == 0
	})
}

func wantEachOnce(t *testing.T, results Results, count int) {
	t.Helper()
	all := strings.Join(results.JSON(), "\n")
	for n := 1; n <= count; n++ {
		if times := strings.Count(all, fmt.Sprintf("line-%d-", n)); times != 1 {
			t.Fatalf("line %d of %d arrived %d times", n, count, times)
		}
	}
}

func weirState(t *testing.T, args ...string) string {
	t.Helper()
	output, err := exec.Command(Built(t, "weir"), append([]string{"state"}, args...)...).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return string(output)
}

func TestAKillLosesNothingThatTailHasCommitted(t *testing.T) {
	const lines = 7600
	for name, filter := range map[string][]string{
		"transaction":                 {"transaction", "group_by log.id", "timeout 1h"},
		"hold":                        {"sampling", "interval 10", "hash_key log.id", "keep log.failed", "hold 1h"},
		"transaction with store_file": {"transaction", "group_by log.id", "timeout 1h", "store_file state", "store_interval 1h"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPipeline(t)
			var log strings.Builder
			for n := 1; n <= lines; n++ {
				fmt.Fprintf(&log, `{"id":"r%d","text":"line-%d-"}`+"\n", n%500, n)
			}
			p.Write("app.log", log.String())
			const input = "[INPUT]\nname tail\ntag app\npath app.log\ndb tail.db\nread_from_head on\nstorage.type filesystem"
			flb := p.Classic(withStorage, input, Filter(filter[0], filter[1:]...), FileOutput).Start()
			path := journalOf(p, filter[0]+"_0")
			if strings.Contains(name, "store_file") {
				path = p.Path("state")
			}
			awaitHeld(t, path, lines)
			appendLine(t, p.Path("app.log"), `{"failed":true}`) // it passes through, after tail has committed the others
			p.Await("app", 1)
			flb.Kill()

			flb = p.Start()
			wantLogged(t, flb, fmt.Sprintf("restored 500 groups, %d held records", lines))
			flb.Stop()
			results := p.Output()
			if path == p.Path("state") {
				results = ParseLines(t, []byte(weirState(t, "--drain", "-T", path)))
			}
			wantEachOnce(t, results, lines)
			if _, err := os.Stat(p.Path("buffer/.weir")); err == nil && path != p.Path("state") {
				t.Error("the stop left the journal's folder")
			}
		})
	}
}

func appendLine(t *testing.T, path, line string) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	Must(t, err)
	_, err = file.WriteString(line + "\n")
	Must(t, err)
	Must(t, file.Close())
}

func TestAnOutputHasAJournal(t *testing.T) {
	p := newPipeline(t)
	flb := p.Classic(withStorage, ForwardInput, Output("transaction", "group_by k", "timeout 1h", "sink file:results")).Start()
	p.Dial().SendJSON("app", `{"k":1,"text":"line-1-"}`, `{"k":2,"text":"line-2-"}`)
	awaitHeld(t, journalOf(p, "transaction_0"), 2)
	flb.Kill()
	p.Start().Stop()
	results, err := os.ReadFile(p.Path("results"))
	Must(t, err)
	wantEachOnce(t, ParseLines(t, results), 2)
}

func TestAProcessorHasAJournal(t *testing.T) {
	p := newPipeline(t).YAML(`
service: {flush: 0.2, storage.path: buffer}
pipeline:
  inputs:
    - name: forward
      listen: 127.0.0.1
      port: ${PORT}
      storage.type: filesystem
      processors:
        logs:
          - {name: transaction, group_by: k, timeout: 1h}
  outputs:
    - {name: file, match: "*", path: out, format: msgpack}
`)
	flb := p.Start()
	p.Dial().SendJSON("app", `{"k":1,"text":"line-1-"}`, `{"k":2,"text":"line-2-"}`)
	flb.Kill()
	p.Start().Stop()
	wantEachOnce(t, p.Output(), 2)
}

func TestAReloadSaysWhatItLeavesInAStoreFile(t *testing.T) {
	for name, after := range map[string]string{
		"the filter is removed": "",
		"the file is renamed":   Filter("transaction", "group_by k", "store_file other"),
	} {
		t.Run(name, func(t *testing.T) {
			p, flb, client := startWith(t, Filter("transaction", "group_by k", "store_file state"))
			client.SendJSON("app", `{"k":1,"text":"line-1-"}`, `{"k":1,"text":"line-2-"}`)
			configure(p, after)
			flb.Reload()
			wantLogged(t, flb, `2 held records and 1 groups stay in "state"`, "weir state --drain")
			wantEachOnce(t, ParseLines(t, []byte(weirState(t, "--drain", "-T", p.Path("state")))), 2)
		})
	}
}

func TestAJournalWithoutItsFilterIsReported(t *testing.T) {
	p := newPipeline(t)
	flb := p.Classic(withStorage, ForwardInput, Filter("transaction", "group_by k"), FileOutput).Start()
	p.Dial().SendJSON("app", `{"k":1,"text":"line-1-"}`)
	flb.Kill()
	flb = p.Classic(withStorage, ForwardInput, Filter("sampling", "interval 2"), FileOutput).Start()
	flb.AwaitLog(`in which transaction "transaction_0" left 1 held records`, 1)
	wantEachOnce(t, ParseLines(t, []byte(weirState(t, "--drain", "--remove", "-T", journalOf(p, "transaction_0")))), 1)
	flb.Stop()
	left, _ := filepath.Glob(p.Path("buffer/.weir/*"))
	wantEqual(t, "files left", len(left), 0)
}
