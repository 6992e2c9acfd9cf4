package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

type outcome struct {
	status         int
	stdout, stderr string
}

func weir(stdin string, args ...string) outcome {
	var stdout, stderr strings.Builder
	status := command(args, strings.NewReader(stdin), &stdout, &stderr)
	return outcome{status, stdout.String(), stderr.String()}
}

func (o outcome) want(t *testing.T, status int, stdout string, inStderr ...string) {
	t.Helper()
	if o.status != status || o.stdout != stdout || len(inStderr) == 0 && o.stderr != "" {
		t.Errorf("got %+v\nwant status %d and\n%s", o, status, stdout)
	}
	for _, text := range inStderr {
		if !strings.Contains(o.stderr, text) {
			t.Errorf("stderr lacks %q:\n%s", text, o.stderr)
		}
	}
}

func numberedLines(count int) string {
	var lines strings.Builder
	for n := 1; n <= count; n++ {
		fmt.Fprintf(&lines, `{"n":%d}`+"\n", n)
	}
	return lines.String()
}

func fileOf(t *testing.T, content string) string {
	return writeFile(t, filepath.Join(t.TempDir(), "in.jsonl"), content)
}

var passAll = []string{"run", "-F", "sampling", "-p", "interval=1"}

func TestRunChainsPluginsInOrder(t *testing.T) {
	weir(numberedLines(5), "run", "-F", "sampling", "-p", "interval=2", "-p", "pick=last", "--filter=Count-Window", "--prop", "size=2").
		want(t, exitOK, `{"n":2}`+"\n"+`{"n":4}`+"\n"+`{"size":2,"window":[{"n":2},{"n":4}]}`+"\n")
}

func TestRunTagsAndMatches(t *testing.T) {
	got := weir(numberedLines(2), "run", "-T", "-t", "web", "-F", "count_window", "-p", "size=2",
		"-F", "sampling", "-m", "web", "-p", "interval=9")
	if !strings.HasPrefix(got.stdout, `{"tag":"window.web","time":`) || strings.Count(got.stdout, "\n") != 1 {
		t.Errorf("got %+v", got)
	}
}

func TestEachFileIsADocument(t *testing.T) {
	weir("{\"n\":3}\n", "run", fileOf(t, numberedLines(1)), "-F", "transaction", "-p", "timeout=document", "-p", "end=n 9", "-").
		want(t, exitOK, `{"complete":false,"reason":"document","duration":0,"recs":[{"n":1}]}`+"\n"+
			`{"complete":false,"reason":"document","duration":0,"recs":[{"n":3}]}`+"\n", "end has never matched")
}

func TestJSONThatIsNoObjectGoesOnWithAWarning(t *testing.T) {
	weir("\"text\"\n[1]\n", "run", "-F", "sampling", "-p", "interval=5").want(t, exitOK, "\"text\"\n[1]\n", "body is not a map")
}

func TestWrongUsage(t *testing.T) {
	for message, args := range map[string][]string{
		"name at least one plugin":                          {"run"},
		"they are count_window, numeric_counter, sampling":  {"run", "-F", "grep"},
		"put it after the -F":                               {"run", "-p", "a=b"},
		"write OPTION=VALUE":                                {"run", "-F", "sampling", "-p", "interval"},
		`sampling_1: option interval "0": must be a number`: append(passAll, "-F", "sampling", "-p", "interval=0"),
		"sampling_0 uses it too":                            append(passAll, "-p", "store_file=s", "-F", "sampling", "-p", "interval=1", "-p", "store_file=s"),
		`unknown command "frobnicate"`:                      {"frobnicate"},
		`"lua" is not a plugin`:                             {"help", "lua"},
		"Available Commands":                                {},
	} {
		weir("", args...).want(t, exitUsage, "", message)
	}
}

func TestStateAndStatisticsLastFromRunToRun(t *testing.T) {
	folder := t.TempDir()
	args := []string{"run", "-F", "count_window", "-p", "size=3", "-p", "time_field=n", "-p", "keep_input=no", "-p", "store_file=" + folder + "/state", "-p", "stats_dir=" + folder}
	weir(numberedLines(2), args...).want(t, exitOK, "")
	weir(numberedLines(1), args...).want(t, exitOK, `{"size":3,"window":[{"n":1},{"n":2},{"n":1}]}`+"\n")
	if got := weir("", "report", folder); got.status != exitOK || !strings.Contains(got.stdout, "count_window_0") {
		t.Errorf("got %+v", got)
	}
}

func TestAReplayLetsNoKeyCloseAnother(t *testing.T) {
	weir(`{"k":"a","t":100}`+"\n"+`{"k":"b","t":1000}`+"\n"+`{"k":"a","t":101}`+"\n",
		"run", "-F", "transaction", "-p", "group_by=k", "-p", "time_field=t", "-p", "timeout=5s", "-p", "combined_output=on").
		want(t, exitOK, `{"complete":false,"reason":"shutdown","duration":1000,"k":"a","t":[100,101]}`+"\n"+
			`{"complete":false,"reason":"shutdown","duration":0,"k":"b","t":1000}`+"\n")
}

func TestProgressIsErasedByAMessageAndShownOnlyOnATerminal(t *testing.T) {
	var screen strings.Builder
	messages := newConsole(&screen)
	messages.shown = time.Time{}
	messages.Progress("reading", 1, 4<<20)
	messages.showsProgress = true
	messages.Progress("reading", 1<<20, 4<<20)
	messages.Printf("hello")
	if want := eraseLine + "reading: 25% of 4 MB" + eraseLine + "weir: hello\n"; screen.String() != want {
		t.Errorf("got %q", screen.String())
	}
}

func TestAMatchThatFitsNothingIsAWarning(t *testing.T) {
	weir("{}", append(passAll, "-m", "web.*")...).want(t, exitOK, "{}\n", `sampling_0: match "web.*" fits no tag that came, such as ["log"]`)
	weir("", append(passAll, "-m", "web.*")...).want(t, exitOK, "")
}
