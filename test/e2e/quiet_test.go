package e2e

import (
	"fmt"
	"os"
	"syscall"
	"testing"
	"time"

	. "weir/test/flbtest"
)

// Each request has two lines. Between them, the pipeline stands still for longer than the timeout.
func TestTimeInWhichNothingCanArriveIsNotQuiet(t *testing.T) {
	t.Parallel()
	const requests, standstill = 20, 4 * time.Second
	lines := func(first int, level string) (text string) {
		for k := range requests {
			text += fmt.Sprintf(`{"n":%d,"k":"r%d","level":%q}`+"\n", first+k, k, level)
		}
		return text
	}
	for name, u := range map[string]use{
		"hold":        {"sampling", "interval: 1000000", "hash_key: k", `keep: level == "error"`, "hold: 3s"},
		"transaction": {"transaction", "group_by: k", "end: level error", "timeout: 3s"},
		"window":      {"count_window", "key_fields: k", "size: 2", "within: 3s", "keep_input: false"},
	} {
		for _, cause := range []string{"paused", "frozen"} {
			t.Run(name+" "+cause, func(t *testing.T) {
				p := newPipeline(t)
				collector, got := downCollector(t)
				collector.Down.Store(cause == "paused")
				// The filler goes past the operator, and is what pauses the input.
				p.Write("in.log", lines(1, "info")+fmt.Sprintf(`{"n":%d,"pad":"%020000d"}`+"\n", 2*requests+1, 0))
				flb := p.YAML(pipelineOf(tailInput("in.log", "mem_buf_limit: 10K")+u.with("condition: k != nil").asFilter(), httpOutput(collector, "*"))).Start()
				flb.AwaitLog("paused (", 1)
				if cause == "frozen" {
					flb.AwaitLog("resume (", 1)
					flb.Freeze()
				}
				time.Sleep(standstill)
				file, err := os.OpenFile(p.Path("in.log"), os.O_APPEND|os.O_WRONLY, 0)
				Must(t, err)
				_, err = file.WriteString(lines(requests+1, "error"))
				Must(t, err)
				Must(t, file.Close())
				collector.Down.Store(false)
				flb.Signal(syscall.SIGCONT)
				Eventually(t, "all arrive", func() bool { return got.distinct() == 2*requests+1 })
				if name != "hold" {
					wantEqual(t, "whole results, and the filler", got.reasons[nil], requests+1)
					wantEqual(t, "timed out", got.reasons["timeout"], 0)
				}
			})
		}
	}
}
