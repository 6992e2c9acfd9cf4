package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	ot "weir/pkg/operator/operatortest"
	. "weir/test/flbtest"
)

func TestASilenceIsToldAfterAStopAReloadAndAKill(t *testing.T) {
	t.Parallel()
	for name, interrupt := range map[string]func(*Pipeline, *Process){
		"stop":   func(p *Pipeline, flb *Process) { flb.Stop(); p.Start() },
		"reload": func(_ *Pipeline, flb *Process) { flb.Reload() },
		"kill":   func(p *Pipeline, flb *Process) { flb.Kill(); p.Start() },
	} {
		t.Run(name, func(t *testing.T) {
			p := newPipeline(t)
			flb := p.Classic(Service+"\nstorage.path storage\n", ForwardInput,
				Filter("numeric_counter", "match app", "group_by pod", "silent_after 4s", "having silent", "tag silent"), FileOutput).Start()
			p.Dial().SendJSON("app", `{"pod":"a"}`)
			interrupt(p, flb)
			wantEqual(t, "pod", p.Await("silent", 1)[0].Fields()["pod"], "a")
		})
	}
}

// The file's input stays paused, since its output is down. So only the other input's pod is known to be silent.
func TestAPausedInputIsNotTakenForSilence(t *testing.T) {
	p := newPipeline(t)
	p.Write("in.log", strings.Join(ot.Numbered(`{"pod":"waits","n":%d}`, 1, 50000), "\n")+"\n")
	flb := p.Classic(Service, ForwardInput, "[INPUT]\nname tail\ntag app.file\npath in.log\nread_from_head on\nmem_buf_limit 10K\n",
		Filter("numeric_counter", "match app*", "silent_after 1s", "having silent", "tag silent"),
		Output("http", "match app.file", "host 127.0.0.1", fmt.Sprint("port ", FreePort(t)), "retry_limit no_limits"), FileOutput).Start()
	flb.AwaitLog("paused (mem buf overlimit", 1)
	p.Dial().SendJSON("app.net", `{}`)
	p.Await("silent", 1)
	time.Sleep(time.Second)
	flb.Kill()
	results := p.Output().Tagged("silent")
	wantEqual(t, "results", len(results), 1)
	wantEqual(t, "tag", results[0].Fields()["tag"], "app.net")
}

// The job's line is in a file that is never read, since other records have paused the input.
func TestAJobIsNotMissedBehindAnInputThatHasFedNothing(t *testing.T) {
	p := newPipeline(t)
	p.Write("in.log", strings.Repeat("noise\n", 200000)+"finished\n")
	flb := p.Classic(Service, "[INPUT]\nname tail\ntag job.*\npath in.log\nread_from_head on\nmem_buf_limit 10K\n",
		Filter("numeric_counter", "match job.*.backup.log", "silent_after 2s", "having silent", "tag silent"),
		Filter("numeric_counter", "match unfed", "silent_after 3s", "having silent", "tag control"),
		Output("http", "match job.*", "host 127.0.0.1", fmt.Sprint("port ", FreePort(t)), "retry_limit no_limits"), FileOutput).Start()
	p.Await("control", 1)
	flb.Kill()
	wantEqual(t, "results", len(p.Output().Tagged("silent")), 0)
}

func TestACooldownLastsOverAStopInAJournal(t *testing.T) {
	p := newPipeline(t).Classic(Service+"\nstorage.path storage\n", ForwardInput, Filter("count_window", "size 1", "key_fields k", "cooldown 1h"), FileOutput)
	for _, bodies := range [][]string{{`{"k":1}`}, {`{"k":1}`, `{"k":2}`}} {
		flb := p.Start()
		p.Dial().SendJSON("app", bodies...)
		flb.Stop()
	}
	wantJSON(t, p.Output().Tagged("window.*"), `{"keys":{"k":1},"size":1,"window":[{"k":1}]}`, `{"keys":{"k":2},"size":1,"window":[{"k":2}]}`)
}
